# fish completion for kschedctl. The last line of the answer is :0 if file names fit too, else :4.
function __kschedctl
    set -l words (commandline -opc)
    set -l partial (commandline -ct)
    for line in ($words[1] __complete $words[2..] "$partial" 2>/dev/null)
        switch $line
            case :0
                __fish_complete_path "$partial"
            case ':*'
            case '*'
                printf '%s\n' $line
        end
    end
end
complete -c kschedctl -f -a '(__kschedctl)'
