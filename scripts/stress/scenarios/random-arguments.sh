#!/usr/bin/env bash
# Random games come out as in cards.
# shellcheck source=../lib.sh
source "${0%/*}/../lib.sh"

formats=(text summary json)
for ((round = 0; round < 15; round++)); do
    n=$((RANDOM % 2 ? RANDOM % 5 + 1 : RANDOM % 60 + 1)) c=$((RANDOM % 80 + 1)) t=$((RANDOM % 2000 + 1))
    for ((count = 0; count < t; count++)); do echo "$RANDOM $RANDOM $RANDOM"; done >"$DIR/numbers"
    use_game "$n" pile-game "$n" "$c" "$t" --format "${formats[RANDOM % 3]}" <"$DIR/numbers"
    start_on_stdin --on-fault abort
    release
    cat "$DIR/numbers" 1>&"$feed" || true # The game may end before its numbers do.
    exec {feed}>&-
    expect_whole_game
done
