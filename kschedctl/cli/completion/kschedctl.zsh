#compdef kschedctl
# zsh completion for kschedctl. The last line of the answer is :0 if file names fit too, else :4.
_kschedctl() {
    local -a lines
    lines=("${(@f)$(${words[1]} __complete "${(@Q)words[2,CURRENT]}" 2>/dev/null)}")
    compadd -- "${(@)lines[1,-2]}"
    if [[ ${lines[-1]} == :0 ]]; then
        compset -P '--*='
        _files
    fi
}
if [[ ${funcstack[1]} == _kschedctl ]]; then _kschedctl "$@"; else compdef _kschedctl kschedctl; fi
