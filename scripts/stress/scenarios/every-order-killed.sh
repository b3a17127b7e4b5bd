#!/usr/bin/env bash
# A short pile game with a player killed, in the first 1,000 runs of a search: no bug.
# shellcheck source=../lib.sh
source "${0%/*}/../lib.sh"

search 'pile-game 2 2 2' --inject kill-child --runs 1000
