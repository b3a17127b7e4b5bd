#!/usr/bin/env bash
# The referee is killed in mid-game, with one player stopped.
# shellcheck source=../lib.sh
source "${0%/*}/../lib.sh"

for kind in trick pile; do
    choose_game $kind
    # The kernel hangs up on orphans of whom one is stopped, and that must not do our job.
    launch_with env --ignore-signal=HUP
    start --timeout 0
    kill -STOP "${players[1]}"
    eventually "the stop" are_stopped "${players[1]}"
    release
    kill -KILL "$referee"
    expect_cut_short 137
done
