#!/usr/bin/env bash
# Every CPU also runs a busy loop.
# shellcheck source=../lib.sh
source "${0%/*}/../lib.sh"

for ((cpu = 0; cpu < $(nproc); cpu++)); do
    in_background timeout 300 sh -c 'while :; do :; done'
done
for kind in trick pile; do
    choose_game $kind 100
    start --on-fault abort
    release
    expect_whole_game
done
