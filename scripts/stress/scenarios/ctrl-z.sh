#!/usr/bin/env bash
# The whole table is suspended for longer than the timeout.
# shellcheck source=../lib.sh
source "${0%/*}/../lib.sh"

for kind in trick pile; do
    choose_game $kind
    start --on-fault abort --timeout 1s
    # A stopped player makes sure that the referee is waiting, with its timeout running.
    hit STOP
    release
    nap 0.1
    kill -TSTP -- "-$referee"
    eventually "all to stop" are_stopped "$referee" "${players[@]}"
    nap 1.2
    kill -CONT -- "-$referee"
    expect_whole_game
done
