//! `trick-check`, on the referee's own text and on the sample solution.

use crate::support::c::build;
use crate::support::{output, run};

#[test]
fn the_referee_passes_with_either_reading_of_rule_6() {
    for (opener, says) in [("highest-card", "the highest"), ("winning-team", "the winning team")] {
        let text = output(&format!("referee --seed 5 --rounds 40 --opener {opener}"));
        let verdict = run("trick-check", text).clean();
        assert!(verdict.starts_with("ok: 40 major rounds") && verdict.contains(says), "{verdict}");
    }
}

#[test]
fn the_fixed_sample_passes_through_a_pipe() {
    let game = build("samples/mistakes/trick-game.c", "-DFIXED");
    let verdict = run("trick-check -", output(&game.to_string())).clean();
    assert!(verdict.starts_with("ok: 1 major round, 1 score "), "{verdict}");
}

#[test]
fn a_wrong_play_is_shown_with_the_line_the_hand_and_the_rule() {
    let text = output("referee --seed 42 --rounds 1");
    let text = text.replace("P2  3♦", "P2  a♦").replace("P2  A♦", "P2  3♦");
    let finished = run("trick-check", text);
    assert_eq!((finished.status.code(), finished.stderr.as_str()), (Some(3), ""));
    assert_eq!(
        finished.stdout,
        "line 13: player 2 plays AD, in minor round 1 of major round 1
     13 | 1   P1  K♦   P2  a♦   P3  Q♦   P0  7♦     10:25   team 2    0:1
  hand:  KS 9H 9C 8S 8C 6C 5C 4C 3H 3D 3C AD AC
  rule:  a player plays their highest card of the opened suit (4)
  right: 3D
"
    );
}

#[test]
fn a_file_reads_the_same_however_it_was_saved() {
    let text = output("referee --seed 42 --rounds 2");
    let (clean, file) =
        (run("trick-check", &text).clean(), tempfile::NamedTempFile::new().unwrap());
    let windows = format!("\u{feff}{}", text.replace('\n', "\r\n"));
    for bytes in [
        windows.encode_utf16().flat_map(u16::to_le_bytes).collect(),
        windows.encode_utf16().flat_map(u16::to_be_bytes).collect(),
        windows.into_bytes(),
        text.replace('\n', "\r").into_bytes(),
        text.replace('♥', "\x1b[31m♥\x1b[0m").into_bytes(),
        [b"Gr\xfc\xdfe\n", text.as_bytes()].concat(),
    ] {
        std::fs::write(&file, bytes).unwrap();
        assert_eq!(output(&format!("trick-check {}", file.path().display())), clean);
    }
}

#[test]
#[ignore = "long, and so left to .ci/run"]
fn a_large_transcript_fits_under_a_memory_cap() {
    for text in ["yes 'P1 KH'", "yes a | tr '\\n' ' '", "tr '\\0' '\\351' < /dev/zero"] {
        let script = format!("{text} | head -c 12M | (ulimit -v 200000; trick-check)");
        assert_eq!(run("sh", script).status.code(), Some(1), "{text}");
    }
}

#[test]
fn what_it_cannot_read_is_refused_and_quoted_harmlessly() {
    run("trick-check", "").refused(1, &["no play"]);
    run("trick-check", "P1 KH \u{9b}2J \x1b]0;x\x07").refused(1, &["not whole", "1 | P1 KH"]);
    run("trick-check absent", "").refused(1, &["cannot read absent"]);
    run("trick-check src", "").refused(1, &["directory"]);
    run("trick-check /dev/zero", "").refused(1, &["64 MiB"]);
    run("trick-check /bin/sh", "").refused(1, &["is a program"]);
    run("trick-check one two", "").refused(2, &["two"]);
}
