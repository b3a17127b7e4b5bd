#!/usr/bin/env bash
# Both games under sync-check, in all schedules: no race, no deadlock, one output.
# shellcheck source=../lib.sh
source "${0%/*}/../lib.sh"

prove 'referee --rounds 1'
prove 'pile-game 3 9 20'
