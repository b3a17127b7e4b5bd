#!/usr/bin/env bash
# The numbers come a few bytes at a time, with a pause longer than the timeout.
# shellcheck source=../lib.sh
source "${0%/*}/../lib.sh"

drip() {
    local at step
    for ((at = 0; at < ${#numbers}; at += step)); do
        step=$((RANDOM % 7 + 1))
        printf %s "${numbers:at:step}"
        nap 0.001
    done
}

numbers=''
for ((count = 0; count < 300; count++)); do numbers+=$RANDOM$'\n'; done
use_game 4 pile-game 4 200 100 <<<"$numbers"
start_on_stdin --on-fault abort --timeout 1s
release
nap 1.2
drip >&"$feed"
expect_whole_game
