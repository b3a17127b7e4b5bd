#!/usr/bin/env bash
# Times sync-check on threaded programs, beside helgrind and ThreadSanitizer, for docs/threads.md.
#
# Needs cc with -fsanitize=thread, valgrind, setarch and GNU time. BIN names the folder of the
# programs; without it they are built. It fails if sync-check is slower than helgrind, or takes
# over 200 MiB.
set -euo pipefail
export LC_ALL=C

here=$(dirname "$(realpath "$0")")
if [[ -z ${BIN-} ]]; then
    (cd "$here/.." && cargo build --quiet --release --bin sync-check)
    BIN=$(cd "$here/.." && realpath "${CARGO_TARGET_DIR:-target}/release")
fi
work=$(mktemp -d)
trap 'rm -rf "$work"' EXIT

# Prints the elapsed seconds, the CPU seconds and the peak MiB of the median of five tries.
measure() {
    for _ in 1 2 3 4 5; do
        command time -o "$work/time" -f '%e %U %S %M' "$@" >"$work/output" || exit
        awk '{ printf "%.2f %.2f %d\n", $1, $2 + $3, $4 / 1024 }' "$work/time"
    done | sort -g | sed -n 3p
}

row() {
    printf '%-16s %-24s %8s %8s %6s\n' "$@"
}

short=0
row program tool seconds CPU MiB
for case in "bounded_buffer 20" "parallel_sum 1"; do
    read -r name runs <<<"$case"
    cc -g -pthread -o "$work/$name" "$here/bench/$name.c"
    cc -g -pthread -fsanitize=thread -o "$work/$name-tsan" "$here/bench/$name.c"
    ours=$(measure "$BIN/sync-check" --runs "$runs" --time 10m "$work/$name")
    grep -q "$runs runs\?, 0 stopped early" "$work/output"
    helgrind=$(measure valgrind --quiet --tool=helgrind "$work/$name")
    # ThreadSanitizer refuses the address spaces of some newer kernels.
    sanitizer=$(measure setarch -R "$work/$name-tsan")
    for result in "sync-check --runs $runs:$ours" "helgrind:$helgrind" "ThreadSanitizer:$sanitizer"; do
        read -ra figures <<<"${result#*:}"
        row "$name" "${result%:*}" "${figures[@]}"
    done
    awk '{ printf "%41s %.2f of the time of helgrind\n", "", $1 / $4; exit $1 > $4 || $3 > 200 }' \
        <<<"$ours $helgrind" || short=1
done
exit "$short"
