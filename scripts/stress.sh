#!/usr/bin/env bash
# Runs the stress scenarios and prints TAP. The exit status is the verdict.
set -euo pipefail

here=$(dirname "$(realpath "$0")")
scenarios=$here/stress/scenarios
SKIPPED=77

usage() {
    cat <<EOF
Usage: $0 [OPTIONS] [SCENARIO...]

  -l, --list          list the scenarios
  -s, --seed N        fix the games and the random choices (default: random)
  -d, --duration S    soak: repeat with new seeds for S seconds
  -j, --jobs N        scenarios at once (default: one more than the CPUs)
  -w, --wait MODE     auto or sleep (default: both)

BIN names the folder of the programs. Without it they are built.

The scenarios know only card-table's own games. For a program of your own, run
sync-check ./your-program
EOF
}

refuse() {
    echo "$0: $1 (see --help)" >&2
    exit 2
}

whole_number() {
    [[ ${2-} =~ ^(0|[1-9][0-9]{0,8})$ ]] || refuse "$1 needs a whole number below 10^9"
}

list() {
    for file in "$scenarios"/*.sh; do
        printf '%-20s %s\n' "$(basename "$file" .sh)" "$(sed -n '2s/^# //p' "$file")"
    done
}

seed=$RANDOM duration=0 jobs=$(($(nproc) + 1)) modes=(auto sleep) picked=()
while (($#)); do
    case $1 in
        --*=*) set -- "${1%%=*}" "${1#*=}" "${@:2}" && continue ;;
        -h | --help) usage && exit ;;
        -l | --list) list && exit ;;
        -s | --seed) whole_number "$@" && seed=$2 && shift ;;
        -d | --duration) whole_number "$@" && duration=$2 && shift ;;
        -j | --jobs) whole_number "$@" && jobs=$(($2 > 0 ? $2 : 1)) && shift ;;
        -w | --wait)
            [[ ${2-} == auto || ${2-} == sleep ]] || refuse "$1 needs auto or sleep"
            modes=("$2") && shift
            ;;
        -*) refuse "there is no option $1" ;;
        *)
            [[ -f $scenarios/$1.sh ]] || refuse "there is no scenario $1; --list names them"
            picked+=("$1")
            ;;
    esac
    shift
done
((${#picked[@]})) || mapfile -t picked < <(list | cut -d' ' -f1)

repeat_with=${BIN:+BIN=$(printf %q "$BIN") }
if [[ -z ${BIN-} ]]; then
    (cd "$here/.." && cargo build --quiet --release)
    BIN=$(cd "$here/.." && realpath "${CARGO_TARGET_DIR:-target}/release")
fi
for program in referee pile-game cards; do
    [[ -x $BIN/$program ]] || refuse "BIN=$BIN has no program $program"
done
BIN=$(realpath "$BIN")
export BIN

evidence=$(mktemp -d "${TMPDIR:-/tmp}/card-table-stress.XXXXXX")
declare -A running=()
count=0 failed=0 kills=0
trap 'kill "${!running[@]}" 2>/dev/null; wait; echo "Bail out! Interrupted; see $evidence"; exit 130' INT TERM

launch() {
    local name=$1 mode=$2 seed=$3
    local folder=$evidence/$name-$mode-$seed
    mkdir -p "$folder"
    DIR=$folder SEED=$seed WAIT=$mode bash "$scenarios/$name.sh" </dev/null >"$folder/log" 2>&1 &
    running[$!]="$name $mode $seed"
}

report() {
    local status=$1 name=$2 mode=$3 seed=$4
    local folder=$evidence/$name-$mode-$seed title="$((++count)) - $name, --wait $mode"
    [[ ! -f $folder/kills ]] || kills=$((kills + $(wc -l <"$folder/kills")))
    case $status in
        0) echo "ok $title" ;;
        "$SKIPPED") echo "ok $title # SKIP $(tail -n 1 "$folder/log")" ;;
        *)
            failed=$((failed + 1))
            echo "not ok $title"
            tail -n 8 "$folder/log" | sed 's/^/#   /'
            echo "# seed:     $seed"
            echo "# repeat:   $repeat_with$0 --seed $seed --wait $mode $name"
            echo "# evidence: $folder"
            return
            ;;
    esac
    rm -rf "$folder"
}

# Reports the scenarios that end, until at most $1 are running.
collect() {
    local pid status job
    while ((${#running[@]} > $1)); do
        sleep 0.05
        for pid in "${!running[@]}"; do
            kill -0 "$pid" 2>/dev/null && continue
            wait "$pid" && status=0 || status=$?
            read -ra job <<<"${running[$pid]}"
            unset "running[$pid]"
            report "$status" "${job[@]}"
        done
    done
}

echo "TAP version 13"
echo "# seed $seed"
SECONDS=0
for ((pass = 0; pass == 0 || SECONDS < duration; pass++)); do
    for name in "${picked[@]}"; do
        for mode in "${modes[@]}"; do
            collect $((jobs - 1))
            launch "$name" "$mode" $((seed + pass))
        done
    done
done
collect 0
echo "1..$count"
echo "# $failed of $count failed; $kills kills of players landed; $SECONDS s"
((failed == 0)) && rmdir "$evidence"
