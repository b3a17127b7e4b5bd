#!/usr/bin/env bash
# INT, TERM and HUP go to the referee or to its group.
# shellcheck source=../lib.sh
source "${0%/*}/../lib.sh"

for kind in trick pile; do
    choose_game $kind
    for signal in INT TERM HUP; do
        for minus in '' -; do
            start --on-fault abort
            kill "-$signal" -- "$minus$referee"
            expect_cut_short $((128 + $(kill -l $signal)))
        done
    done
done
