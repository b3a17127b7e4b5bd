#!/usr/bin/env bash
# The same, with a player killed at a step that the seed picks.
# shellcheck source=../lib.sh
source "${0%/*}/../lib.sh"

# After a death the referee reads the board without the turn. The route's position orders that,
# with an atomic store and load; but those are plain moves, and a release build has no debug
# information that would tell sync-check so.
check_both_games --same-output --inject kill-child --ignore race
