# shellcheck shell=bash
# bash completion for wattle(8)

_wattle_flags() {
    local daemon='--kubeconfig --namespace --run-dir --metrics-addr --workers --agents
        --log-format --log-level --zap-log-level'
    case $1 in
    agent) echo "$daemon --manifests --node-name --host-root --state-dir --allow-msr --on-exit
        --originals" ;;
    operator) echo "$daemon --enable-leader-election --agent-image" ;;
    status | explain) echo --output --run-dir ;;
    plan) echo --filename --output --node-name --namespace --host-root --allow-msr ;;
    restore) echo --defaults --output --host-root --run-dir --allow-msr ;;
    uninstall) echo --kubeconfig --namespace --operator --timeout ;;
    esac
}

_wattle() {
    local word=${COMP_WORDS[COMP_CWORD]} flag=${COMP_WORDS[COMP_CWORD - 1]} offer

    # bash splits --flag=value into three words.
    [[ $word == = ]] && word=
    [[ $flag == = ]] && flag=${COMP_WORDS[COMP_CWORD - 2]}

    if ((COMP_CWORD == 1)); then
        offer=(-W 'agent operator status explain plan restore uninstall --help --version')
    else
        case $flag in
        -f | --filename | --kubeconfig) offer=(-f) ;;
        --manifests | --host-root | --run-dir | --state-dir) offer=(-d) ;;
        -o | --output | --log-format) offer=(-W 'text json') ;;
        --log-level | --zap-log-level) offer=(-W 'debug info warning error') ;;
        --on-exit) offer=(-W 'keep restore') ;;
        --originals) offer=(-W 'found defaults') ;;
        --node-name | --namespace | --metrics-addr | --workers | --agents | --agent-image | \
            --operator | --timeout) offer=(-W '') ;;
        *) offer=(-W "$(_wattle_flags "${COMP_WORDS[1]}") --help") ;;
        esac
    fi
    [[ ${offer[0]} == -W ]] || compopt -o filenames 2>/dev/null
    mapfile -t COMPREPLY < <(compgen "${offer[@]}" -- "$word")
}

complete -F _wattle wattle
