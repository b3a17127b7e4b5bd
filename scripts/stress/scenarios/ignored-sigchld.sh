#!/usr/bin/env bash
# SIGCHLD is inherited as ignored, and players are killed.
# shellcheck source=../lib.sh
source "${0%/*}/../lib.sh"

for kind in trick pile; do
    choose_game $kind
    launch_with env --ignore-signal=CHLD
    start --timeout 0
    hit KILL
    release
    expect_whole_game
    expect_reported SIGKILL
done
