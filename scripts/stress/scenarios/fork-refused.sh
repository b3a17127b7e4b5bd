#!/usr/bin/env bash
# The limit on processes is too low for the table.
# shellcheck source=../lib.sh
source "${0%/*}/../lib.sh"

limited=(bash -c 'ulimit -u 3 && exec "$@"' -)
program=$BIN/pile-game
if ((EUID == 0)); then
    # Root has no such limit. Another user may not reach BIN, so it runs an open descriptor.
    limited=(setpriv --reuid 65534 --regid 65534 --clear-groups "${limited[@]}")
    exec {binary}<"$program"
    program=/proc/self/fd/$binary
fi
"${limited[@]}" "$program" --version >/dev/null 2>&1 || skip "cannot run under a process limit here"

expect_refusal 'cannot fork player-' "${limited[@]}" "$program" 9 5 9 --seed 1 --wait "$WAIT"
[[ ! -s $DIR/stdout ]] || fail "something was played"
