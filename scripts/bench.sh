#!/usr/bin/env bash
# Repeats the measurements of docs/speed.md. Run it on an otherwise idle machine.
#
# Usage: scripts/bench.sh [ratios] [latency] [endings] [crowd] [growth] [files] [class]     (default: all)
# Needs cc, c++, perl, taskset, GNU time and valgrind. BIN names the folder of the programs; without it they are built.
set -euo pipefail
export LC_ALL=C

here=$(dirname "$(realpath "$0")")
# shellcheck source=stress/processes.sh
source "$here/stress/processes.sh"

(($#)) || set -- ratios latency endings crowd growth files class
for part; do
    [[ $part =~ ^(ratios|latency|endings|crowd|growth|files|class)$ ]] || { sed -n '4,5s/^# //p' "$0" >&2 && exit 2; }
done
if [[ -z ${BIN-} ]]; then
    (cd "$here/.." && cargo build --quiet --release)
    BIN=$(cd "$here/.." && realpath "${CARGO_TARGET_DIR:-target}/release")
fi

work=$(mktemp -d)
busy=() short=0
trap 'rest; rm -rf "$work"' EXIT
PATH=$(realpath "$BIN"):$work:$PATH
perl -e 'srand(43); print int(rand(2**31)), "\n" for 1 .. 600000' >"$work/numbers"
# The targets are for two CPUs.
mapfile -t cpus < <(perl -ne 'print "$_\n" for /^Cpus_allowed_list:\s*(.*)/ ? eval($1 =~ s/-/../gr) : ()' \
    /proc/self/status | sed -n 1,2p)

use_cpus() {
    local IFS=,
    taskset -pc "$*" $$ >/dev/null
}

keep_busy() {
    for _ in "${cpus[@]}"; do
        timeout 600 sh -c 'while :; do :; done' &
        busy+=($!)
    done
}

rest() {
    ((${#busy[@]} == 0)) || { kill "${busy[@]}" && wait "${busy[@]}"; } || true
    busy=()
}

# microseconds OUTPUT COMMAND: the command is split at spaces.
microseconds() {
    local words start
    read -ra words <<<"$2"
    : >"$work/$1"
    start=${EPOCHREALTIME/./}
    "${words[@]}" <"$work/numbers" >>"$work/$1" || exit
    echo $((${EPOCHREALTIME/./} - start))
}

# Prints the median, the least and the greatest of the numbers on stdin.
spread() {
    sort -g | awk '{ all[NR] = $1 } END { print all[int((NR + 1) / 2)], all[1], all[NR] }'
}

# ratio PAIRS FIRST SECOND: the spread of the first's time over the second's, run by turns.
ratio() {
    local pair first second
    for ((pair = 0; pair < $1; pair++)); do
        first=$(microseconds first "$2") && second=$(microseconds second "$3") || exit
        echo "$first $second"
    done | awk '{ printf "%.2f\n", $1 / $2 }' | spread
}

# row NAME TARGET PAIRS BASELINE OURS
row() {
    local result median least greatest verdict=''
    result=$(ratio "$3" "$4" "$5")
    read -r median least greatest <<<"$result"
    [[ $4 != textbook_cards* ]] || cmp "$work/first" "$work/second"
    awk "BEGIN { exit !($median >= $2) }" || verdict='  SHORT' short=1
    printf '%-32s %6sx  (%s to %s; target %sx)%s\n' "$1" "$median" "$least" "$greatest" "$2" "$verdict"
}

ratios() {
    cc -O2 -pthread -o "$work/textbook_referee" "$here/bench/textbook_referee.c"
    cc -O2 -pthread -o "$work/bare_ring" "$here/bench/bare_ring.c"
    c++ -O2 -o "$work/textbook_cards" "$here/bench/textbook_cards.cpp"
    cc -g -O1 -pthread -o "$work/relay" "$here/bench/relay.c"
    cc -g -O1 -pthread -o "$work/philosophers" "$here/bench/philosophers.c"
    local trick='referee --seed 1 --format summary --rounds'
    local helgrind='valgrind --tool=helgrind --log-file=/dev/null'
    echo "Our speed over the baseline's"
    row 'trick game' 4 5 'textbook_referee 2000' "$trick 2000"
    row 'trick game, against the ring' 1 15 'bare_ring 5 134000 yield' "$trick 2000"
    row 'pile-game' 8 5 'textbook_cards 4 1000 200000' 'pile-game 4 1000 200000'
    row 'pile-game, against the ring' 0.8 15 'bare_ring 4 150000 yield' 'pile-game 4 1000 200000 --format summary'
    row 'pile-game, 64 players' 7 9 'textbook_cards 64 200 20000' 'pile-game 64 200 20000'
    row 'pile-game, tiny game' 0.5 41 'textbook_cards 4 5 1000' 'pile-game 4 5 1000'
    row 'cards' 50 5 'textbook_cards 4 1000 200000' 'cards 4 1000 200000'
    row 'cards, tiny game' 1 41 'textbook_cards 4 5 1000' 'cards 4 5 1000'
    row 'sync-check, fifteen runs' 1 9 "$helgrind relay" 'sync-check --runs 15 relay'
    row 'sync-check, a whole search' 1 9 "$helgrind philosophers" 'sync-check --all philosophers'
    use_cpus "${cpus[0]}"
    row 'trick game, one CPU' 1.3 5 'textbook_referee 2000' "$trick 2000"
    use_cpus "${cpus[@]}"
    keep_busy
    row 'trick game, beside busy loops' 1 5 'textbook_referee 1000' "$trick 1000"
    row 'pile-game, beside busy loops' 1 5 'textbook_cards 4 1000 50000' 'pile-game 4 1000 50000'
    rest
}

latency() {
    local mode
    echo "From a post to the next process's wake-up"
    for mode in auto sleep; do
        printf '%-32s' "trick game, --wait $mode"
        referee --seed 1 --rounds 2000 --format summary --stats --wait $mode 2>&1 | sed -n 's/^latency *//p'
        printf '%-32s' "pile-game, --wait $mode"
        pile-game 4 1000 200000 --seed 43 --format summary --stats --wait $mode 2>&1 | sed -n 's/^latency *//p'
    done
}

# time_to_end PLAYERS SIGNAL WHOM COMMAND...: milliseconds from a signal to the referee, or to its
# first player, until the referee has ended.
time_to_end() {
    local referee victim start players=()
    "${@:4}" >/dev/null 2>&1 &
    referee=$!
    until ((${#players[@]} == $1)); do nap 0.01 && find_players $referee; done
    # At any point between two of the referee's ticks.
    nap "1.0$((RANDOM % 5))$((RANDOM % 10))"
    [[ $3 == referee ]] && victim=$referee || victim=${players[0]}
    start=${EPOCHREALTIME/./}
    kill "-$2" "$victim"
    wait $referee 2>/dev/null || true
    echo $(((${EPOCHREALTIME/./} - start) / 1000))
}

# ending NAME ARGUMENTS_OF_TIME_TO_END...
ending() {
    printf '%-32s' "$1"
    for _ in {1..7}; do time_to_end "${@:2}"; done | spread
}

endings() {
    local trick=(referee --rounds 999999999 --format summary)
    echo "Milliseconds until the referee has ended (median, least, greatest)"
    ending 'SIGTERM, 4 players' 4 TERM referee "${trick[@]}"
    ending 'SIGTERM, 1,024 players' 1024 TERM referee pile-game 1024 9765 999999999 --seed 1 --format summary
    ending 'a stopped player, --timeout 1s' 4 STOP player "${trick[@]}" --timeout 1s --on-fault abort
}

fifty() {
    local tables=() table
    for _ in {1..50}; do
        "$@" &
        tables+=($!)
    done
    for table in "${tables[@]}"; do wait "$table" || return; done
}

crowd() {
    local game
    echo "Fifty tables at once: time with --wait auto over time with --wait sleep (median, least, greatest)"
    for game in 'referee --rounds 200' 'pile-game 4 1000 20000'; do
        printf '%-32s' "$game"
        game+=' --seed 1 --format summary --wait'
        ratio 7 "fifty $game auto" "fifty $game sleep"
    done
}

# peak_memory COMMAND: the highest proportional set size of all its processes, in MiB.
peak_memory() {
    local words referee files
    read -ra words <<<"$1"
    "${words[@]}" >/dev/null &
    referee=$!
    # The referee is stopped for each sample, so that the table stands still.
    while nap 0.02 && kill -STOP $referee 2>/dev/null && is_alive $referee; do
        find_players $referee
        mapfile -t files < <(printf '/proc/%s/smaps_rollup\n' $referee "${players[@]}")
        { cat "${files[@]}" 2>/dev/null || true; } | awk '/^Pss:/ { sum += $2 } END { printf "%.1f\n", sum / 1024 }'
        kill -CONT $referee
    done | sort -g | tail -n 1
    wait $referee
}

# tenfold COMMAND SIZE: what ten times the last argument costs.
tenfold() {
    local small="$1 $2" large="$1 ${2}0" result
    result=$(ratio 5 "$large" "$small")
    printf '%s: %sx the time, %s MiB against %s MiB\n' "$large" "${result%% *}" \
        "$(peak_memory "$large")" "$(peak_memory "$small")"
}

# The nanoseconds of one turn with piles of $1 cards, setting up and weighing taken off.
turn_cost() {
    local game="pile-game --seed 1 --format summary 4 $1"
    for _ in {1..5}; do
        echo $((($(microseconds first "$game 2000001") - $(microseconds first "$game 1")) / 2000))
    done | spread | cut -d' ' -f1
}

growth() {
    echo "Ten times the work"
    tenfold 'referee --seed 1 --format summary --rounds' 2000
    tenfold 'pile-game --seed 1 --format summary 4 10000' 200000
    echo "one turn: $(turn_cost 100000) ns with c = 100000, $(turn_cost 1000000) ns with c = 1000000"
    echo "the largest table: $(peak_memory 'pile-game 1024 9765 2000 --seed 1 --format summary') MiB"
}

# peak_kib COMMAND...: the memory of its largest process.
peak_kib() {
    { command time -q -f %M "$@" >/dev/null; } 2>&1
}

# files_row NAME RUNS ARGUMENTS: those of bench/files.c.
files_row() {
    local check="sync-check --time 10m --runs $2"
    printf '%-32s' "$1"
    ratio 5 "$check files $3" "$check --keep-files files $3"
}

private_files() {
    cc -g -O1 -pthread -o "$work/files" "$here/bench/files.c"
    head -c 1000000000 /dev/urandom >"$work/large"
    echo "Time with private files over time with --keep-files (median, least, greatest)"
    files_row 'no file' 100 none
    files_row 'a line to a log at every step' 100 "log $work/log"
    files_row 'one byte of 1 GB' 5 "byte $work/large"
    rm "$work/large"
    echo "$(peak_kib sync-check --time 10m --runs 50 files log "$work/log") KiB for 50 runs," \
        "$(peak_kib sync-check --time 10m --runs 1000 files log "$work/log") KiB for 1,000"
}

# grade JOBS PROGRAMS...: prints the seconds and the KiB of the largest process. The rows go to a file.
grade() {
    local status=0
    command time -q -o "$work/usage" -f '%e %M' sync-check --format json --jobs "$1" \
        --plan "$here/../samples/assignment/plan.toml" --each "${@:2}" >"$work/rows-$1" || status=$?
    ((status == 3)) && cat "$work/usage"
}

points() {
    grep -o '"points":[0-9.]*' "$work/rows-$1"
}

class() {
    local kind student one two tenth
    for kind in right wrong; do
        cc -g -pthread -o "$work/$kind" "$here/../samples/assignment/$kind/tickets.c"
    done
    for student in {100..199}; do
        ((student % 5)) && kind=right || kind=wrong
        mkdir -p "$work/class/$student" && cp "$work/$kind" "$work/class/$student/tickets"
    done
    echo "A class of 100 with five tests each; every fifth solution is wrong"
    tenth=$(grade 2 "$work"/class/10?/tickets)
    one=$(grade 1 "$work"/class/*/tickets)
    two=$(grade 2 "$work"/class/*/tickets)
    cmp <(points 1) <(points 2)
    echo "$one $two $tenth" | awk '{
        printf "--jobs 2 takes %.2f of the time of --jobs 1 (%.0f s against %.0f s; target 0.6)\n", $3 / $1, $3, $1
        printf "its largest process has %.1f MiB, and %.1f MiB for a class of 10\n", $4 / 1024, $6 / 1024
        exit $3 / $1 > 0.6
    }' || short=1
}

use_cpus "${cpus[@]}"
echo "$(sed -n 's/^model name.*: //p' /proc/cpuinfo | sort -u), CPUs ${cpus[*]}, Linux $(uname -r)"
for part; do
    echo
    case $part in
        ratios) ratios ;;
        latency) latency ;;
        endings) endings ;;
        crowd) crowd ;;
        growth) growth ;;
        files) private_files ;;
        class) class ;;
    esac
done
((short == 0))
