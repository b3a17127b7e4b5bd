//! `referee`: matches, deal files and arguments.

use std::fs;

use serde_json::json;

use crate::support::{WAIT_MODES, json_lines, output, run};

const DEALS: &str = "samples/deals.pbn";

#[test]
fn a_seed_gives_the_same_match_for_ever() {
    for mode in WAIT_MODES {
        let transcript = output(&format!("referee --seed 42 --on-fault abort --wait {mode}"));
        assert_eq!(transcript, include_str!("../golden/seed-42.txt"));
    }
}

#[test]
fn the_summary_is_the_transcript_s_last_line_and_names_a_chosen_seed() {
    let summary = output("referee --format summary");
    let seed: u32 =
        summary.split("seed ").nth(1).unwrap().trim_end_matches(").\n").parse().unwrap();
    assert!(output(&format!("referee --seed {seed}")).ends_with(&format!("\n{summary}")));
}

#[test]
fn json_tells_a_match_worked_out_on_paper() {
    // Each player holds one suit, so player 1 opens with its hearts from the king down, alone.
    let suits = "N:AKQJT98765432... .AKQJT98765432.. ..AKQJT98765432. ...AKQJT98765432";
    let text = run("referee --deals /dev/stdin --format json --opener winning-team", suits).clean();
    let (lines, events): (Vec<_>, _) = (text.lines().collect(), json_lines(&text));
    assert_eq!(lines[0], r#"{"event":"match","version":1,"seed":null,"opener":"winning-team"}"#);
    assert_eq!((&events[1]["dealer"], &events[1]["hands"][2][0]), (&json!(0), &json!("KD")));
    assert_eq!(
        lines[2],
        r#"{"event":"minor","major":1,"minor":1,"opener":1,"cards":["KH","AD","AC","AS"],"sums":[0,13],"winner":2,"score":[0,1]}"#
    );
    assert_eq!(
        lines[15..],
        [
            r#"{"event":"major","major":1,"minor_score":[0,13],"winner":2,"score":[0,1]}"#,
            r#"{"event":"result","majors":1,"winner":2,"score":[0,1]}"#
        ]
    );
}

#[test]
fn given_deals_play_like_the_seed_that_they_came_from() {
    let given = json_lines(&output(&format!("referee --deals {DEALS} --format json")));
    let shuffled = json_lines(&output("referee --seed 7 --rounds 4 --format json"));
    assert_eq!((given.len(), &given[1..]), (2 + 4 * 15, &shuffled[1..]));
}

#[test]
fn a_delay_changes_nothing_but_the_pace() {
    assert_eq!(
        output("referee --seed 3 --rounds 1 --delay 1ms"),
        output("referee --seed 3 --rounds 1")
    );
}

#[test]
fn a_bad_deal_file_is_refused_before_play() {
    let folder = tempfile::tempdir().unwrap();
    let file = folder.path().join("club.pbn");
    let refusal = |more: &str, says: &[&str]| {
        let finished = run(&format!("referee --deals {} {more}", file.display()), "");
        assert_eq!(finished.refused(1, &[&["club.pbn"], says].concat()), "");
    };
    refusal("", &["No such file"]);
    fs::write(&file, "hello").unwrap();
    refusal("", &["no deal"]);
    fs::write(&file, fs::read_to_string(DEALS).unwrap() + "N:KK... ... ... ...").unwrap();
    refusal("", &["line 15", "KS", "twice"]);
    fs::copy(DEALS, &file).unwrap();
    refusal("--rounds 5", &["4 deals"]);
    fs::File::create(&file).unwrap().set_len((256 << 20) + 1).unwrap();
    refusal("", &["256 MiB"]);
}

#[test]
fn a_deal_that_an_unclosed_comment_swallows_gets_a_note() {
    let text = fs::read_to_string(DEALS).unwrap();
    let text = text.replace("[Board \"2\"]", "{ unclosed").replace("[Board \"3\"]", "{ closed }");
    let finished = run("referee --deals /dev/stdin --format summary", text);
    assert!(finished.refused(0, &["line 7", "not played"]).contains("3 major rounds"));
}

#[test]
fn a_deal_file_that_does_not_fit_in_memory_is_not_blamed_for_it() {
    // The first cannot be read, and the second, in Latin-1, cannot be decoded.
    for mebibytes in [200, 40] {
        let file = tempfile::NamedTempFile::new().unwrap();
        fs::write(&file, b"\xe9").unwrap();
        file.as_file().set_len(mebibytes << 20).unwrap();
        let command = format!("ulimit -v 150000; referee --deals {}", file.path().display());
        let finished = run(&command, "");
        assert!(!finished.stderr.contains("PBN"), "{}", finished.stderr);
        finished.refused(1, &["out of memory", "ulimit -v"]);
    }
}

#[test]
fn deals_that_run_out_are_an_error_after_the_rounds_that_could_be_played() {
    let printed =
        run(&format!("referee --deals {DEALS} --to 5 --format json"), "").refused(1, &["ran out"]);
    let events = json_lines(&printed);
    assert_eq!((events.len(), &events[60]["event"]), (1 + 4 * 15, &json!("major")));
}

#[test]
fn bad_arguments_are_refused_with_a_way_out() {
    for (arguments, says) in [
        ("--to 0", "from 1 to"),
        ("--rounds -1", "from 1 to"),
        ("--seed 18446744073709551616", "from 0 to"),
        ("--to 2 --rounds 2", "cannot be used with"),
        ("--seed 1 --deals x", "cannot be used with"),
        ("--timeout 5", "5s"),
        ("--format xml", "summary"),
        ("--opener me", "winning-team"),
        ("--wait busy", "sleep"),
        ("--on-fault cry", "abort"),
        ("--sed 1", "--seed"),
    ] {
        assert_eq!(run(&format!("referee {arguments}"), "").refused(2, &[says]), "");
    }
}
