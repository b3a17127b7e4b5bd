#!/usr/bin/env bash
# A full /dev/shm is a plain error, and 1 MiB is room for the largest table.
# shellcheck source=../lib.sh
source "${0%/*}/../lib.sh"

# with_shm SIZE COMMAND...: only the command sees this /dev/shm.
# shellcheck disable=SC2016
with_shm=(unshare --user --map-root-user --mount sh -c 'mount -t tmpfs -o size=$0 none /dev/shm && exec "$@"')
"${with_shm[@]}" 1m true 2>/dev/null || skip "unshare cannot mount a private /dev/shm here"

expect_refusal 'No space left' "${with_shm[@]}" 4k "$BIN/referee"
use_game 1024 pile-game 1024 90 $((20 * STRETCH)) --seed "$SEED"
launch_with "${with_shm[@]}" 1m
start --on-fault abort
release
expect_whole_game
