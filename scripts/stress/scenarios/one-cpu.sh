#!/usr/bin/env bash
# The whole table shares one CPU.
# shellcheck source=../lib.sh
source "${0%/*}/../lib.sh"

command -v taskset >/dev/null || skip "taskset is not installed"
cpu=$(sed -En 's/^Cpus_allowed_list:\s*([0-9]+).*/\1/p' /proc/self/status)
for kind in trick pile; do
    choose_game $kind
    launch_with taskset -c "$cpu"
    start --on-fault abort
    grep -qx "Cpus_allowed_list:.$cpu" "/proc/${players[1]}/status" || fail "a player left CPU $cpu"
    release
    expect_whole_game
done
