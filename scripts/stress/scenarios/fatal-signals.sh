#!/usr/bin/env bash
# Players die by every other kind of signal.
# shellcheck source=../lib.sh
source "${0%/*}/../lib.sh"

ulimit -c 0
for kind in trick pile; do
    choose_game $kind
    start --on-fault reseat
    hit SEGV
    release
    storm TERM INT HUP QUIT SEGV BUS ABRT FPE ILL PIPE ALRM USR1 RTMIN+3
    expect_whole_game
    expect_reported SIGSEGV
done
