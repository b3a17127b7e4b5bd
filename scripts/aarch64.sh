#!/usr/bin/env bash
# Lints the code for aarch64, and runs tests of sync-check on an emulated aarch64 Linux with no network.
# It installs what it needs, on Debian 12. Arguments pick other tests than the usual few, as for `cargo test`.
#
#   PROCESSORS  QEMU's names for those to boot, all at once
#   KERNEL      another kernel, such as one with larger pages
#   ARM_TOOLS   where downloads are kept
set -euo pipefail
cd "$(dirname "$0")/.."

TARGET=aarch64-unknown-linux-gnu
RUST_VERSION=1.94.0
TOOLS=${ARM_TOOLS:-$HOME/.cache/card-table-arm}
# The first has only exclusive pairs. The second has atomic instructions, pointer authentication and SVE.
read -ra processors <<<"${PROCESSORS:-cortex-a72 max,pauth-impdef=on}"
USUAL_TESTS=(
    sync_check::instructions::
    a_race_between_threads_is_named
    the_readme_shows_a_real_report
    a_deadlock_tells_each_wait
    a_loop_that_the_processors_counter_will_end_is_no_hang
)
(($#)) || set -- "${USUAL_TESTS[@]}"

install_packages() {
    hash qemu-system-aarch64 aarch64-linux-gnu-gcc cpio 2>/dev/null && return
    local as_root=()
    ((EUID == 0)) || as_root=(sudo)
    "${as_root[@]}" apt-get update -qq
    "${as_root[@]}" apt-get install -y -qq --no-install-recommends \
        qemu-system-arm gcc-aarch64-linux-gnu libc6-dev-arm64-cross cpio
}

install_rust() {
    [[ -d $(rustc --print target-libdir --target $TARGET) ]] && return
    if ! command -v micromamba >/dev/null; then
        rustup target add $TARGET
        return
    fi
    [[ -d $TOOLS/rust ]] || micromamba create -qy -p "$TOOLS/rust" -c conda-forge \
        rust=$RUST_VERSION rust-std-$TARGET=$RUST_VERSION
    PATH=$TOOLS/rust/bin:$PATH
}

# Debian's installer has a kernel and a shell, and can be had on any architecture.
install_kernel() (
    [[ -f $TOOLS/linux ]] && return
    cd "$scratch"
    apt-get download -qq debian-installer-12-netboot-arm64
    dpkg -x debian-installer-*.deb installer
    cd installer/usr/lib/debian-installer/images/12/arm64/text/debian-installer/arm64
    zcat initrd.gz | cpio -id --quiet -D "$TOOLS" bin/busybox
    mv linux "$TOOLS"
)

# The guest has no compiler, so its `cc` only copies what is built here, by source and flags.
prebuild() {
    local flags=$1 source
    for source in "${@:2}"; do
        mkdir -p "$root/prebuilt/$source"
        # shellcheck disable=SC2086 # the flags are several words
        aarch64-linux-gnu-gcc -Wall -Wextra -Werror -pthread -o "$root/prebuilt/$source/$flags" "$source" $flags
    done
}

prebuild_programs() {
    local sync=tests/c/sync
    prebuild "-g" samples/mistakes/*.c $sync/faults/*.c $sync/{innocent,elusive,unruly,neighbours,threads,as-alone}.c
    prebuild "-g -DFIXED" samples/mistakes/*.c
    prebuild "-g -O2 -DFIXED" $sync/faults/*.c
    prebuild "-g -O1" $sync/orderings.c
    prebuild "-g -fno-builtin" $sync/{correct,innocent,instructions}.c
    prebuild "-g -fno-builtin -O1 -mno-outline-atomics -mbranch-protection=standard" $sync/instructions.c
}

# The tests know the project and its programs by the paths that they have here.
lay_image() {
    local tests=$1 library
    mkdir -p "$root"/{bin,lib,dev,proc,tmp} "$root$PWD"
    cp "$TOOLS/bin/busybox" "$root/bin"
    ln -s busybox "$root/bin/sh"
    for library in ld-linux-aarch64.so.1 libc.so.6 libm.so.6 libgcc_s.so.1 libdl.so.2 libpthread.so.0 librt.so.1; do
        cp "/usr/aarch64-linux-gnu/lib/$library" "$root/lib"
    done
    cp -r --parents README.md samples tests/c "$root$PWD"
    find "$CARGO_TARGET_DIR/$TARGET/release" -maxdepth 1 -type f -executable -exec cp --parents -t "$root" {} +
    install "$tests" "$root/bin/tests"
    install scripts/aarch64/cc.sh "$root/bin/cc"
    install scripts/aarch64/init.sh "$root/init"
    printf '%s\n' "$PWD" "${@:2}" >"$root/arguments"
    prebuild_programs
    (cd "$root" && find . | cpio -o -H newc --quiet) >"$scratch/image"
}

boot() {
    exec timeout "${TIME_LIMIT:-40m}" qemu-system-aarch64 -M virt -cpu "$1" -m 1024 -nic none -nographic -no-reboot \
        -kernel "${KERNEL:-$TOOLS/linux}" -initrd "$scratch/image" -append "console=ttyAMA0 loglevel=0 panic=-1" </dev/null
}

scratch=$(mktemp -d)
root=$scratch/root
trap 'jobs -pr | xargs -r kill || true; rm -rf "$scratch"' EXIT
mkdir -p "$TOOLS"
install_packages
install_rust
install_kernel

# A debug build is too slow to emulate, and one with LTO too slow to make.
export EMULATED=1 CARGO_PROFILE_RELEASE_LTO=off CARGO_PROFILE_RELEASE_CODEGEN_UNITS=16
export CARGO_TARGET_AARCH64_UNKNOWN_LINUX_GNU_LINKER=aarch64-linux-gnu-gcc
export CARGO_TARGET_DIR=${CARGO_TARGET_DIR:-$PWD/target/aarch64}
cargo clippy --locked --quiet --all-targets --target $TARGET -- -D warnings
tests=$(cargo test --locked --quiet --release --no-run --target $TARGET --test programs --message-format json-render-diagnostics |
    sed -n 's|.*"executable":"\([^"]*/deps/programs-[^"]*\)".*|\1|p')
lay_image "$tests" "$@"

for processor in "${processors[@]}"; do
    boot "$processor" >"$scratch/$processor.log" &
done
wait
status=0
for processor in "${processors[@]}"; do
    echo "On $processor:"
    cat "$scratch/$processor.log"
    grep -q '^test result: ok\. [1-9]' "$scratch/$processor.log" || status=1
done
exit $status
