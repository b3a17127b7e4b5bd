#!/usr/bin/env bash
# Remakes docs/live-view.png from the real live view: a match is stepped to the middle of a hand-off,
# and one player is killed on the way. Needs rsvg-convert and the DejaVu fonts.
set -euo pipefail
cd "$(dirname "$0")/.."

cargo build --quiet --release --bins --example picture
release=${CARGO_TARGET_DIR:-$PWD/target}/release
cards() { printf 'n%.0s' $(seq "$1"); }

PATH=$release:$PATH "$release/examples/picture" 140 40 dark 'referee --seed 42 --delay 1h' \
    "$(cards 9)" 2k "1$(cards 14)" $'\n' |
    rsvg-convert --output docs/live-view.png
