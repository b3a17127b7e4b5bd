#!/usr/bin/env bash
# A short pile game with a player killed at any point, in all schedules: no bug, one output.
# shellcheck source=../lib.sh
source "${0%/*}/../lib.sh"

prove 'pile-game 2 2 2' --inject kill-child
