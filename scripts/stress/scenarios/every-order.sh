#!/usr/bin/env bash
# Both games under sync-check, in many orders of their steps: no race, no deadlock, one output.
# shellcheck source=../lib.sh
source "${0%/*}/../lib.sh"

check_both_games --same-output
