#!/usr/bin/env bash
# A short pile game in all schedules, with a player killed at every point: the same.
# shellcheck source=../lib.sh
source "${0%/*}/../lib.sh"

prove 'pile-game 2 2 2' --inject kill-child
