#!/usr/bin/env bash
# Players and the referee are stopped and continued again and again, which is no fault.
# shellcheck source=../lib.sh
source "${0%/*}/../lib.sh"

for kind in trick pile; do
    choose_game $kind
    start --on-fault abort
    everyone=("$referee" "${players[@]}")
    kill -STOP "${players[0]}"
    eventually "the first stop" are_stopped "${players[0]}"
    release
    kill -CONT "${players[0]}"
    while is_playing; do
        pid=${everyone[RANDOM % 5]}
        kill -STOP "$pid" 2>/dev/null || break
        nap "0.00$((RANDOM % 3 + 1))"
        kill -CONT "$pid" 2>/dev/null || break
        nap 0.001
    done
    expect_whole_game
done
