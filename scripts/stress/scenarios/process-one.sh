#!/usr/bin/env bash
# The referee is process 1 of a container, and is sent TERM.
# shellcheck source=../lib.sh
source "${0%/*}/../lib.sh"

container=(unshare --user --map-root-user --pid --fork)
"${container[@]}" true 2>/dev/null || skip "unshare cannot make a PID namespace here"

is_inside() {
    find_players "$referee"
    inside=${players[0]-}
    [[ -n $inside ]] && find_players "$inside" && ((${#players[@]} == 4)) && are_named "${players[@]}"
}

for kind in trick pile; do
    choose_game $kind
    launch_with "${container[@]}"
    launch --on-fault abort
    eventually "the players" is_inside
    grep -q 'rw-s .*/card-table-1-' "/proc/$inside/maps" || fail "no segment is mapped"
    kill -TERM "$inside"
    expect_cut_short 143
done
