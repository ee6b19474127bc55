# shellcheck shell=bash
# bash completion for wattle(8)

_wattle_flags() {
    local daemon='--kubeconfig --namespace --run-dir --metrics-addr --workers --agents
        --log-format --log-level --zap-log-level'
    local query='--filename --kubeconfig --group --output'
    case $1 in
    agent) echo "$daemon --manifests --node-name --host-root --state-dir --allow-msr --on-exit
        --originals" ;;
    operator) echo "$daemon --enable-leader-election --agent-image" ;;
    status | explain) echo --output --run-dir ;;
    plan) echo --filename --output --node-name --namespace --host-root --allow-msr ;;
    restore) echo --defaults --output --host-root --run-dir --allow-msr ;;
    uninstall) echo --kubeconfig --namespace --operator --timeout ;;
    topology) echo show fit pad diff wait ;;
    'topology show') echo "$query --max-allocatable" ;;
    'topology fit') echo "$query --scope --policy --zones" ;;
    'topology pad') echo "$query --leave --zone" ;;
    'topology diff') echo --output --group --consumed --qos --scope ;;
    'topology wait') echo --output --group --kubeconfig --timeout ;;
    esac
}

_wattle() {
    local word=${COMP_WORDS[COMP_CWORD]} flag=${COMP_WORDS[COMP_CWORD - 1]} offer
    local command=${COMP_WORDS[1]}
    [[ $command == topology ]] && ((COMP_CWORD > 2)) && command+=" ${COMP_WORDS[2]}"

    # bash splits --flag=value into three words.
    [[ $word == = ]] && word=
    [[ $flag == = ]] && flag=${COMP_WORDS[COMP_CWORD - 2]}

    if ((COMP_CWORD == 1)); then
        offer=(-W 'agent operator status explain plan restore uninstall topology --help --version')
    else
        case $flag in
        -f | --filename | --kubeconfig) offer=(-f) ;;
        --manifests | --host-root | --run-dir | --state-dir) offer=(-d) ;;
        -o | --output | --log-format) offer=(-W 'text json') ;;
        --log-level | --zap-log-level) offer=(-W 'debug info warning error') ;;
        --on-exit) offer=(-W 'keep restore') ;;
        --originals) offer=(-W 'found defaults') ;;
        --group) offer=(-W 'k8s crane') ;;
        --scope) offer=(-W 'zone node') ;;
        --max-allocatable | --policy | --zones | --leave | --zone | --consumed | --qos)
            offer=(-W '') ;;
        --node-name | --namespace | --metrics-addr | --workers | --agents | --agent-image | \
            --operator | --timeout) offer=(-W '') ;;
        *) offer=(-W "$(_wattle_flags "$command") --help") ;;
        esac
    fi
    [[ ${offer[0]} == -W ]] || compopt -o filenames 2>/dev/null
    mapfile -t COMPREPLY < <(compgen "${offer[@]}" -- "$word")
}

complete -F _wattle wattle
