#!/usr/bin/env bash
# Players are killed at random moments, all through the game.
# shellcheck source=../lib.sh
source "${0%/*}/../lib.sh"

for kind in trick pile; do
    choose_game $kind 1000
    start --on-fault reseat
    hit KILL
    release
    storm KILL
    expect_whole_game
    expect_reported SIGKILL
done
