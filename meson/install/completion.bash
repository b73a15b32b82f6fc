# shellcheck shell=bash
# Bash completion for orchestrate. The options come from the program's own --help.

_orchestrate() {
    local word=${COMP_WORDS[COMP_CWORD]} before=${COMP_WORDS[COMP_CWORD - 1]} choices='' files=()
    # Bash makes three words of --policy=split.
    if [[ $word == = ]]; then
        word=''
    elif [[ $before == = ]]; then
        before=${COMP_WORDS[COMP_CWORD - 2]}
    fi

    case $before in
    --policy) choices='auto fast split redundant single ensemble share' files=(-f -X '!*.cfg') ;;
    --devices) choices='cpu cpu:0 cpu:1 cuda:0 cuda:1' ;;
    --tiers) choices='f16s f32 df64 f64 f64-precise' ;;
    --vary) choices='mirror-x mirror-y mirror-z' ;;
    --out) files=(-d) ;;
    --machine) files=(-f -X '!*.json') ;;
    --model) files=(-f -X '!*.so') ;;
    --threads | --set | --max-time | --members | --seed | --inject) ;;
    bench) choices='throttle link gemm solver' ;;
    *)
        if [[ $word == -* ]]; then
            choices=$("$1" --help 2>/dev/null | sed -n 's/^  \(--[a-z-]*\).*/\1/p')
        else
            ((COMP_CWORD > 1)) || choices='plan devices routes bench audit selftest'
            files=(-f -X '!*.cfg')
        fi
        ;;
    esac

    local earlier=''
    [[ $word != *,* ]] || earlier=${word%,*},
    mapfile -t COMPREPLY < <(
        compgen -P "$earlier" -W "$choices" -- "${word##*,}"
        ((${#files[@]} == 0)) || compgen -o plusdirs "${files[@]}" -- "$word"
    )
}

complete -o filenames -F _orchestrate orchestrate
