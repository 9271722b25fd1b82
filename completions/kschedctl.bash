# bash completion for kschedctl. The last line of the answer is :0 if file names fit too, else :4.
_kschedctl() {
    local words line partial typed=${COMP_LINE:0:COMP_POINT}
    # Bash would split words at = and :, so they are read from the line itself.
    read -ra words <<<"$typed"
    [[ $typed == *[[:space:]] ]] && words+=("")
    partial=${words[${#words[@]} - 1]}
    COMPREPLY=()
    while IFS= read -r line; do
        case $line in
            :0) compopt -o default 2>/dev/null ;;
            :*) ;;
            *) [[ $partial == *=* ]] && line=${line#"${partial%=*}="}; COMPREPLY+=("$line") ;;
        esac
    done < <("${words[0]}" __complete "${words[@]:1}" 2>/dev/null)
}
complete -F _kschedctl kschedctl
