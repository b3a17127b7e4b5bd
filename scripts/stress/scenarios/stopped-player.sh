#!/usr/bin/env bash
# A player is stopped and never continued, and times out.
# shellcheck source=../lib.sh
source "${0%/*}/../lib.sh"

for kind in trick pile; do
    choose_game $kind
    start --timeout 300ms
    hit STOP
    release
    expect_whole_game
    expect_reported 'is stopped and timed out'
done
