#!/usr/bin/env bash
# A table of 1,024 players, undisturbed and then with a kill.
# shellcheck source=../lib.sh
source "${0%/*}/../lib.sh"

room=$(ulimit -u)
[[ $room == unlimited ]] || ((room > 5000)) || skip "ulimit -u allows only $room processes"
use_game 1024 pile-game 1024 20 200 --seed "$SEED"
start --on-fault abort
release
expect_whole_game

start --on-fault reseat
hit KILL
release
expect_whole_game
expect_reported SIGKILL
