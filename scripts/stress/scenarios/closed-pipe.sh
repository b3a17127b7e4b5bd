#!/usr/bin/env bash
# The reader of stdout goes away, as head does.
# shellcheck source=../lib.sh
source "${0%/*}/../lib.sh"

for kind in trick pile; do
    choose_game $kind
    start --on-fault abort
    release_to head -c $((RANDOM + 1))
    expect_cut_short 141
done
