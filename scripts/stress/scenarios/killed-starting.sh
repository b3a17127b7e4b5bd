#!/usr/bin/env bash
# The referee is killed while it creates the segment and forks.
# shellcheck source=../lib.sh
source "${0%/*}/../lib.sh"

use_game 40 pile-game 40 500 $((1000 * STRETCH)) --seed "$SEED"
start --on-fault reseat
kill -KILL "$referee"
expect_cut_short 137
for ((round = 0; round < 25; round++)); do
    launch
    nap "0.00$((RANDOM % 8))$((RANDOM % 9 + 1))"
    kill -KILL "$referee"
    finish 137
    # A kill in the instant of creation leaves a name, which the next run removes.
    timeout "$PATIENCE" "$BIN/referee" --rounds 1 --on-fault abort >/dev/null
    expect_start_of_game
done
