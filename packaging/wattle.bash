# shellcheck shell=bash
# bash completion for wattle(8). It offers what the program's own --help lists.

_wattle() {
    local word=${COMP_WORDS[COMP_CWORD]} flag=${COMP_WORDS[COMP_CWORD - 1]} offer help value
    local command=("${COMP_WORDS[@]:1:COMP_CWORD > 1}")
    [[ ${command[0]} == topology ]] && ((COMP_CWORD > 2)) && command+=("${COMP_WORDS[2]}")
    help=$("${COMP_WORDS[0]}" "${command[@]}" --help 2>/dev/null)

    # bash splits --flag=value into three words.
    [[ $word == = ]] && word=
    [[ $flag == = ]] && flag=${COMP_WORDS[COMP_CWORD - 2]}

    value=$(awk -v flag="$flag" '/^  -/ && $NF !~ /^-/ && ($1 == flag "," || $(NF - 1) == flag) {
        print $NF }' <<<"$help")
    case $value in
    FILE | PATH) offer=(-f) ;;
    DIR) offer=(-d) ;;
    LEVEL) offer=(-W 'debug info warning error') ;;
    *'|'*) offer=(-W "${value//|/ }") ;;
    ?*) offer=(-W '') ;;
    *)
        offer=(-W "--help $(awk -v depth=$((${#command[@]} + 1)) '
            /^  [a-z]/ { print $depth }
            /^  -/ { print $1 ~ /,$/ ? $2 : $1 }
            /--version/ && depth == 1 { print "--version" }' <<<"$help")")
        ;;
    esac
    [[ ${offer[0]} == -W ]] || compopt -o filenames 2>/dev/null
    mapfile -t COMPREPLY < <(compgen "${offer[@]}" -- "$word" | sort -u)
}

complete -F _wattle wattle
