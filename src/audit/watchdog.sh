# Leads the process group of an audited command. When its standard input closes, as it does however certensor ends, it
# ends all that the command started, and removes the command's folder, which is $1.
trap '' HUP INT QUIT TERM TSTP TTIN TTOU
folder=$1

# Sets `birth` to the start time of the process whose folder in /proc is $1 (field 22 of `stat`).
find_birth() {
    read -r stat < "$1/stat" && set -- ${stat##*) } && birth=${20}
}

# `timeout`, `mpirun` and `setsid` leave the group, but their environment still names the folder. On Linux this finds
# them among the processes that are younger than this one, and sends them the signal $1. It fails if there is none.
signal_heirs() {
    none=1
    for process in /proc/[0-9]*; do
        find_birth "$process" && [ "$birth" -ge "$own_birth" ] && grep -qsF -- "$folder" "$process/environ" &&
            kill -s "$1" "${process#/proc/}" && none=0
    done
    return $none
}

find_birth /proc/$$ && own_birth=$birth
read -r _

# A launcher needs a moment to pass the request on to a container or another machine.
kill -s TERM -- -$$
if signal_heirs TERM; then
    sleep 0.2
    for _ in 1 2 3 4 5 6 7 8; do signal_heirs KILL || break; done
fi
rm -rf -- "$folder"
kill -s KILL -- -$$
