# shellcheck shell=bash
# What the scenarios share. The runner sets BIN, SEED, WAIT and DIR, a folder for this scenario.
#
# A table's stdout is a pipe that nobody reads until `release`. So a game cannot end before its
# players and its segment have been seen, however fast the machine is.
set -euo pipefail
: "${BIN:?run scenarios through stress.sh}" "${SEED:?}" "${WAIT:?}" "${DIR:?}"

# shellcheck source=processes.sh
source "${BASH_SOURCE[0]%/*}/processes.sh"

RANDOM=$SEED
PATIENCE=60
# A shorter output fits in a pipe, which is 16 pages, and the referee's buffer of 64 KiB.
HELD_BYTES=$((16 * $(getconf PAGESIZE) + 75000))
# Games are sized for pages of 4 KiB, and are this many times as long with larger ones.
STRETCH=$(($(getconf PAGESIZE) / 4096))
referee='' helpers=()
trap clean_up EXIT
trap 'exit 143' TERM

fail() {
    echo "FAILED: $*" >&2
    [[ -z $referee ]] || { echo "in: ${game[*]}" && tail -n 3 "$DIR/stderr"; } >&2
    exit 1
}

skip() {
    echo "$*"
    exit 77
}

# Ends only what this scenario started.
clean_up() {
    [[ -z $referee ]] || kill -KILL -- "-$referee" 2>/dev/null || true
    ((${#helpers[@]} == 0)) || kill "${helpers[@]}" 2>/dev/null || true
}

# in_background COMMAND...: a helper that lives no longer than the scenario.
in_background() {
    # Without the redirection, bash would give it /dev/null.
    "$@" <&0 &
    helpers+=($!)
}

# Fails if a helper does.
wait_for_helpers() {
    while ((${#helpers[@]})); do
        wait "${helpers[0]}" || fail "a helper failed"
        helpers=("${helpers[@]:1}")
    done
}

# eventually WHAT COMMAND...: the watchdog. Waits for the command to succeed.
eventually() {
    local what=$1 deadline=$((SECONDS + PATIENCE)) pause=0.002
    shift
    until "$@"; do
        if ((SECONDS >= deadline)); then
            makes_progress || fail "waited $PATIENCE s for $what"
            deadline=$((SECONDS + PATIENCE))
        fi
        nap $pause
        pause=0.01
    done
}

# A scenario that can tell a slow machine from a hang defines its own.
makes_progress() {
    false
}

# choose_game trick|pile [SIZE]: a game of about SIZE hundred hand-offs, and its clean output.
choose_game() {
    local size=${2:-$([[ $WAIT == auto ]] && echo 400 || echo 150)}
    size=$((size * STRETCH))
    case $1 in
        trick) use_game 4 referee --seed "$SEED" --rounds $((size * 3 / 2)) ;;
        pile) use_game 4 pile-game 4 5000 $((size * 130)) --seed "$SEED" ;;
    esac
}

# use_game PLAYERS PROGRAM ARGUMENTS...: the pile game's clean output comes from `cards`.
use_game() {
    seats=$1 game=("$BIN/$2" "${@:3}") clean=$DIR/clean input=/dev/null launcher=()
    local undisturbed=("${game[@]}" --on-fault abort)
    [[ $2 == referee ]] || undisturbed=("$BIN/cards" "${@:3}")
    in_background "${undisturbed[@]}" >"$clean"
    local pid=$!
    eventually "undisturbed: ${undisturbed[*]}" is_dead "$pid"
    unset 'helpers[-1]'
    wait "$pid" || fail "undisturbed: ${undisturbed[*]}"
}

# launch_with COMMAND...: the next game is started through this command, which must exec it.
launch_with() {
    launcher=("$@")
}

# launch [OPTIONS...]: starts the game in a process group of its own, and does not wait for it.
launch() {
    rm -f "$DIR/pipe"
    mkfifo "$DIR/pipe"
    : >"$DIR/stdout"
    set -m
    env --default-signal "${launcher[@]}" "${game[@]}" --wait "$WAIT" "$@" \
        >"$DIR/pipe" 2>"$DIR/stderr" <"$input" &
    referee=$!
    set +m
    exec {pipe}<"$DIR/pipe"
    reader=''
}

# start [OPTIONS...]: launches the game, then sees its players and its segment in /proc.
start() {
    (($(stat -c %s "$clean") > HELD_BYTES)) || fail "the game prints too little to be held"
    launch "$@"
    see_table
}

# start_on_stdin [OPTIONS...]: the same, for a game that reads what is written to descriptor $feed.
start_on_stdin() {
    input=$DIR/stdin
    rm -f "$input"
    mkfifo "$input"
    launch "$@"
    # shellcheck disable=SC2034 # The scenarios use it.
    exec {feed}>"$input"
    see_table
}

see_table() {
    eventually "$seats players" all_are_seated
    grep -q "rw-s .*/card-table-$referee-" "/proc/${players[0]}/maps" || fail "no segment is mapped"
}

all_are_seated() {
    is_alive "$referee" || fail "the game ended before its players were seen"
    find_players "$referee"
    ((${#players[@]} == seats)) && are_named "${players[@]}"
}

# Lets the game run, by reading its stdout.
release() {
    release_to cat
}

# release_to COMMAND...
release_to() {
    "$@" <&"$pipe" >"$DIR/stdout" &
    reader=$!
    exec {pipe}<&-
}

is_playing() {
    is_alive "$referee"
}

has_ended() {
    is_dead "$referee"
}

printed() {
    stat -c %s "$DIR/stdout"
}

has_printed_more_than() {
    (($(printed) > $1)) || has_ended
}

# hit SIGNAL: signals a random player, if there is one just now.
hit() {
    find_players "$referee"
    ((${#players[@]})) || return 0
    kill "-$1" "${players[RANDOM % ${#players[@]}]}" 2>/dev/null || true
}

# finish STATUS: waits for the end, and checks the status and that no process is left.
finish() {
    local status=0
    eventually "the referee to end" has_ended
    wait "$referee" 2>/dev/null || status=$?
    ((status == $1)) || fail "exit status $status, expected $1"
    PATIENCE=3 eventually "every player to be gone" group_is_gone "$referee"
    [[ -n $reader ]] || release
    wait "$reader"
}

expect_no_segment() {
    ! compgen -G "/dev/shm/card-table-$referee-*" >/dev/null || fail "a segment is left"
}

# The game ends well, with every byte of the undisturbed output and nothing left.
expect_whole_game() {
    finish 0
    cmp "$DIR/stdout" "$clean" >&2 || fail "the output differs"
    expect_no_segment
    referee=''
}

# expect_cut_short STATUS
expect_cut_short() {
    finish "$1"
    expect_start_of_game
}

# The output is a start of the undisturbed one, no fault was reported and nothing is left.
expect_start_of_game() {
    cmp -n "$(printed)" "$DIR/stdout" "$clean" >&2 || fail "the output differs"
    [[ ! -s $DIR/stderr ]] || fail "something was reported"
    expect_no_segment
    referee=''
}

# expect_refusal WORDS COMMAND...: exit status 1, and a message with the words.
expect_refusal() {
    local words=$1 status=0
    shift
    timeout $PATIENCE "$@" >"$DIR/stdout" 2>"$DIR/stderr" || status=$?
    if ((status != 1)) || ! grep -q "$words" "$DIR/stderr"; then
        fail "exit status $status from $*: $(<"$DIR/stderr")"
    fi
}

# expect_reported PATTERN: a fault has landed. Kills are added to the runner's count.
expect_reported() {
    grep -q "$1" "$DIR/stderr" || fail "no fault matching '$1' was reported"
    grep 'was killed' "$DIR/stderr" >>"$DIR/kills" || true
}

# storm SIGNAL...: hits players with these signals for as long as the game lasts.
storm() {
    local signals=("$@") burst
    while is_playing; do
        for ((burst = RANDOM % 6; burst >= 0; burst--)); do
            hit "${signals[RANDOM % $#]}"
            nap "0.00$((RANDOM % 3))$((RANDOM % 9 + 1))"
        done
        # Twenty starts in a row with no play would rightly be given up.
        eventually "a play" has_printed_more_than "$(printed)"
    done
}

# search GAME [OPTIONS]: sync-check --all finds no bug, warning or other output. Sets report.
prove() {
    local words
    [[ -x $BIN/sync-check ]] || skip "there is no sync-check in $BIN"
    [[ $WAIT == sleep ]] || skip "waiting awake reads the table without the turn, on purpose"
    read -ra words <<<"$1 --seed $SEED --wait sleep --timeout 0"
    words[0]=$BIN/${words[0]}
    if ! report=$(timeout 11m "$BIN/sync-check" --all --time 10m --same-output --format json "${@:2}" "${words[@]}" 2>&1); then
        [[ ! $report =~ "cannot trace"|"only x86-64" ]] || skip "sync-check cannot run on this machine"
        fail "$report"
    fi
    [[ $report == *'"warnings":[]'* && $report == *'"complete":true'* ]] || fail "$report"
}
