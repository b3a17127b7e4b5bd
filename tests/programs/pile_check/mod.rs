//! `pile-check`, on the manners and bugs of `tests/c/pile/solution.c`.

mod sharing;

use std::fs::{self, Permissions};
use std::os::unix::fs::{PermissionsExt, symlink};

use nix::sys::signal::Signal;
use serde_json::{Value, json};
use tempfile::TempDir;

use crate::support::c::{Built, build};
use crate::support::{Finished, eventually, json_lines, run, some, start};

/// So long that no right game runs into it on a busy machine.
const PATIENT: &str = "--timeout 50s";

/// A folder in which each link's name picks a solution's traits.
struct Class {
    solution: Built,
    folder: TempDir,
}

impl Class {
    fn new(names: &[&str]) -> Self {
        let class = Self {
            solution: build("tests/c/pile/solution.c", "-O1"),
            folder: tempfile::tempdir().unwrap(),
        };
        names.iter().for_each(|name| class.enrol(name));
        class
    }

    fn enrol(&self, name: &str) {
        symlink(self.solution.to_string(), self.folder.path().join(name)).unwrap();
    }

    fn write(&self, name: &str, text: &str, mode: u32) {
        let path = self.folder.path().join(name);
        fs::write(&path, text).unwrap();
        fs::set_permissions(path, Permissions::from_mode(mode)).unwrap();
    }

    fn inside(&self, command: &str) -> String {
        format!("cd {}; {command}", self.folder.path().display())
    }

    fn check(&self, arguments: &str) -> Finished {
        let finished = run(&self.inside(&format!("pile-check {arguments}")), "");
        assert_eq!((finished.stderr.as_str(), self.solution.running()), ("", vec![]));
        finished
    }

    /// Also checks the order of the lines and the exit status.
    fn verdicts(&self, options: &str, names: &[&str]) -> Vec<Value> {
        let finished = self.check(&format!("--format json {options} {}", names.join(" ")));
        let verdicts = json_lines(&finished.stdout);
        assert_eq!(
            Vec::from_iter(verdicts.iter().map(|it| it["program"].as_str().unwrap())),
            names
        );
        let have_passed = verdicts.iter().all(|verdict| verdict["passed"] == true);
        assert_eq!(finished.status.code(), Some(if have_passed { 0 } else { 3 }));
        verdicts
    }

    fn shell(&self, command: &str) -> (Option<i32>, String) {
        let finished = run(&self.inside("sh"), command);
        (finished.status.code(), finished.stdout)
    }
}

/// The verdict's only failure.
#[track_caller]
fn failure<'a>(verdict: &'a Value, check: &str, says: &str) -> &'a Value {
    let [failure] = &verdict["failures"].as_array().unwrap()[..] else { panic!("{verdict}") };
    assert!(verdict["passed"] == false && verdict["checks"][check] == "failed", "{verdict}");
    assert!(failure["message"].as_str().unwrap().contains(says), "{verdict}");
    failure
}

/// Each case is a name, the check that it fails, words of the message, and the smallest game.
fn assert_bugs_are_shown(options: &str, cases: &[[&str; 4]]) {
    let cases = some(cases.iter().copied());
    let names = Vec::from_iter(cases.iter().map(|case| case[0]));
    let class = Class::new(&names);
    let verdicts = class.verdicts(&format!("{PATIENT} {options}"), &names);
    for (verdict, [name, check, says, game]) in verdicts.iter().zip(cases) {
        let failure = failure(verdict, check, says);
        assert_eq!(failure["arguments"], json!(Vec::from_iter(game.split(' '))), "{verdict}");
        // The bug is the last trait. Without it, the same command must do something else.
        let fixed = name.rsplit_once('+').unwrap().0;
        if !class.folder.path().join(fixed).exists() {
            class.enrol(fixed);
        }
        let command = failure["command"].as_str().unwrap();
        assert_ne!(class.shell(command), class.shell(&command.replace(name, fixed)), "{verdict}");
    }
}

#[test]
fn our_own_programs_pass_every_check() {
    let table = run(&format!("pile-check {PATIENT} cards pile-game"), "").clean();
    let found = "sender, end, recipient; even is top; players from 1";
    assert_eq!(
        table,
        format!(
            "program    turns  ending  size  moves  arguments  found\n\
             cards      ok     ok      ok    ok     ok         {found}\n\
             pile-game  ok     ok      ok    ok     ok         {found}\n\
             \n2 of 2 programs passed\n"
        )
    );
}

#[test]
fn a_right_solution_passes_whatever_its_words_and_dice() {
    let usual = "sender, end, recipient; even is top";
    let cases = some([
        (
            "arrows+winner-first+zero-last",
            "sender, end, recipient by (x - 1) mod n; even is bottom",
        ),
        ("bare+banner+from-0+coin-last", "sender, recipient, end; even is top"),
        ("chatty+winner-first", usual),
        ("colour+odd-top+leader", "sender, end, recipient; even is bottom"),
        ("column+echo+winner-first", usual),
        ("csv+scaled+closing+tie-note", "sender, end, recipient by x * n / 2^31; x < 2^30 is top"),
        ("german+slurp+lenient", usual),
        ("grouped+percent", "sender, end, recipient; x mod 100 < 50 is top"),
        ("json+from-0+backwards", "recipient, end, sender; even is top"),
        ("marked+zero-turns+tie-note", usual),
        ("receives+leader", usual),
        ("itself+from-0", usual),
        ("pointer+arrows", usual),
        ("one-line+shifted", "sender, end, recipient by (x >> 8) mod n; x mod 512 < 256 is top"),
        ("piles+banner+coin-first", "end, sender, recipient; even is top"),
        ("rows+zero-last", "sender, end, recipient by (x - 1) mod n; even is bottom"),
        ("table+opening+tie-note", usual),
        ("wrapped+opening+closing", usual),
    ]);
    let names = Vec::from_iter(cases.iter().map(|case| case.0));
    let verdicts = Class::new(&names).verdicts(&format!("{PATIENT} --skip size"), &names);
    for (verdict, (name, dice)) in verdicts.iter().zip(cases) {
        assert_eq!(
            (&verdict["failures"], &verdict["passed"]),
            (&json!([]), &json!(true)),
            "{name}"
        );
        assert_eq!(verdict["dice"], dice, "{name}");
        assert_eq!(verdict["first_player"], u8::from(!name.contains("from-0")), "{name}");
        assert_eq!(verdict["checks"]["size"], "skipped");
    }
}

#[test]
fn a_bug_in_the_turns_is_shown_in_the_smallest_game() {
    assert_bugs_are_shown(
        "--skip size,arguments",
        &[
            ["bare+odd-top+always-top", "turns", "wrong after turn 1", "2 3 2"],
            ["json+coin-last+self-stays", "turns", "wrong after turn 1", "2 2 1"],
            ["table+depth-from-0", "turns", "wrong after turn 1", "2 1 1"],
            ["plain+no-depth", "turns", "wrong after turn 1", "2 1 1"],
            ["piles+from-0+own-last-wins", "turns", "weights of turn 2", "2 1 2"],
            ["csv+scaled+own-last-crash", "turns", "SIGABRT", "2 1 1"],
            ["plain+no-weights", "turns", "cannot read", "3 25 6"],
        ],
    );
}

#[test]
fn a_bug_in_the_ending_is_shown_in_the_smallest_game() {
    assert_bugs_are_shown(
        "--skip size --skip arguments",
        &[
            ["table+closing+extra-turn", "ending", "plays on", "2 1 1"],
            ["colour+opening+turn-short", "ending", "weights of turn 1", "2 1 1"],
            ["plain+ignore-empty", "ending", "plays on", "2 2 3"],
            ["german+recipient-wins", "ending", "winner", "2 2 2"],
            ["bare+from-0+smallest", "ending", "wrong winner", "2 2 1"],
            ["plain+tie-note+tie-high", "ending", "wrong winner", "2 1 1"],
            ["json+tie-smaller", "ending", "wrong winner", "3 4 5"],
            ["plain+tie-all", "ending", "wrong winner", "2 1 1"],
            ["plain+leader+heaviest", "ending", "wrong winner", "2 2 1"],
            ["json+leader+no-winner", "ending", "does not name", "2 1 1"],
            ["chatty+tie-high", "ending", "wrong winner", "5 3 2"],
            ["table+winner-from-0", "ending", "winner", "2 2 2"],
        ],
    );
}

#[test]
fn a_bug_of_size_is_shown_at_the_size_where_it_begins() {
    assert_bugs_are_shown(
        "--skip arguments",
        &[
            ["plain+int", "size", "wrong after turn 1", "2 1860 1"],
            ["grouped+unsigned", "size", "wrong after turn 1", "2 2344 1"],
            ["plain+int-product", "size", "wrong after turn 1", "2 46341 1"],
            ["wrapped+char-player", "size", "wrong after turn 1", "257 1 1"],
        ],
    );
}

#[test]
fn a_turn_must_name_its_sender_and_its_recipient() {
    let cases = some([
        ("plain+next-recipient", "its recipient"),
        ("bare+from-0+next-recipient", "its recipient"),
        ("table+echo+next-recipient", "its recipient"),
        ("marked+next-recipient", "its recipient"),
        ("piles+banner+next-sender", "its sender"),
        ("one-line+next-sender", "its sender"),
        ("json+leader+bottom-misnamed", "its sender"),
        ("german+stale-recipient", "its recipient"),
        ("plain+self-misnamed", "its recipient"),
        ("plain+moves-from-0", "turn"),
        ("plain+no-moves", "turn"),
        ("plain+swapped", "swaps"),
        ("pointer+swapped", "swaps"),
    ]);
    let names = Vec::from_iter(cases.iter().map(|case| case.0));
    let class = Class::new(&names);
    class.verdicts(&format!("{PATIENT} --skip size,moves"), &names).iter().for_each(|verdict| {
        assert_eq!(verdict["passed"], true, "{verdict}");
    });
    let verdicts = class.verdicts(&format!("{PATIENT} --skip size,arguments"), &names);
    for (verdict, (name, says)) in verdicts.iter().zip(cases) {
        let command = failure(verdict, "moves", says)["command"].as_str().unwrap();
        let fixed = name.rsplit_once('+').unwrap().0;
        if !class.folder.path().join(fixed).exists() {
            class.enrol(fixed);
        }
        assert_ne!(class.shell(command), class.shell(&command.replace(name, fixed)), "{verdict}");
    }
}

#[test]
fn junit_has_a_suite_for_each_program_and_a_case_for_each_check() {
    let class = Class::new(&["a<&>\x1b", "self-stays"]);
    let finished = class.check(&format!("{PATIENT} --format junit --skip size a* self-stays"));
    assert_eq!(finished.status.code(), Some(3));
    for part in [
        r#"<testsuite name="a&lt;&amp;&gt;\u{1b}" tests="5" skipped="1" errors="0" failures="0">"#,
        r#"<testsuite name="self-stays" tests="5" skipped="1" errors="2" failures="1">"#,
        r#"<failure message="a weight is wrong after turn 1">"#,
        "./self-stays 2 2 1</failure>",
    ] {
        assert!(finished.stdout.contains(part), "{part}: {}", finished.stdout);
    }
}

#[test]
fn bad_arguments_must_get_a_message_and_no_game() {
    assert_bugs_are_shown(
        "--skip turns,size",
        &[
            ["plain+zero-crash", "arguments", "SIGFPE", "0 5 3"],
            ["plain+no-argc", "arguments", "SIGSEGV", "4 5"],
            ["plain+mute", "arguments", "says nothing", "0 5 3"],
            ["bare+defaults", "arguments", "plays a game", "4 5"],
            ["plain+negative-t", "arguments", "plays a game", "4 5 -1"],
        ],
    );
}

#[test]
fn a_failure_can_be_followed_on_paper_and_its_check_skipped() {
    let class = Class::new(&["self-stays", "tie-high"]);
    let finished = class.check(&format!("{PATIENT} --skip size self-stays"));
    assert_eq!(finished.status.code(), Some(3));
    assert_eq!(
        finished.stdout,
        r"program     turns  ending  size  moves  arguments  found
self-stays  FAIL   -       skip  -      ok         sender, end, recipient; even is top; players from 1

self-stays fails turns: a weight is wrong after turn 1
  game: 2 players with 2 cards each, at most 1 turn
  piles before turn 1, from the top:
    player 1: 1 2
    player 2: 1 2
  turn 1: player 2 sends its bottom card to itself
  expected: weights 5 4
  got:      weights 5 5
  it printed:
    | turn 1: player 2 sends a card to player 2, from bottom
    |     player 1: weight: 5
    |     player 2: weight: 5
  repeat: (printf '%s\n' 1 1 1 0 1 1; seq 30) | ./self-stays 2 2 1

0 of 1 program passed
"
    );
    assert_eq!(
        class.verdicts(&format!("{PATIENT} --skip ending"), &["tie-high"])[0]["passed"],
        true
    );
}

#[test]
fn a_program_that_misbehaves_or_does_not_start_costs_only_its_own_row() {
    let class =
        Class::new(&["flood", "flood-stderr", "kill-parent", "stop-parent", "hog", "plain"]);
    class.write("source.c", "int main;", 0o644);
    class.write("crlf", "#!/bin/sh\r\n", 0o755);
    class.write("wrapper", "#!/bin/sh\n./crash \"$@\"\nexit $?\n", 0o755);
    class.enrol("crash");
    let cases = [
        ("flood", "prints without end"),
        ("flood-stderr", "prints without end"),
        ("kill-parent", "signal its parent"),
        ("stop-parent", "signal its parent"),
        ("hog", "1 GiB"),
        ("wrapper", "SIGSEGV"),
        ("true", "cannot read"),
        ("./absent", "no such file"),
        ("source.c", "chmod +x"),
        ("crlf", "#! line"),
        (".", "directory"),
    ];
    let names = [&cases.map(|(name, _)| name)[..], &["plain"]].concat();
    let verdicts = class.verdicts(&format!("{PATIENT} --skip size,arguments --jobs 3"), &names);
    for (verdict, (_, says)) in verdicts.iter().zip(cases) {
        failure(verdict, "turns", says);
    }
    assert_eq!(verdicts[cases.len()]["passed"], true);
}

#[test]
fn a_program_that_never_ends_is_waited_for_once() {
    let class = Class::new(&["stray", "hang", "stop-group"]);
    class.write("sleeper", "#!/bin/sh\necho run >> runs\nexec sleep 100\n", 0o755);
    let verdicts =
        class.verdicts("--timeout 3s --jobs 4", &["sleeper", "stray", "hang", "stop-group"]);
    failure(&verdicts[3], "turns", "hangs");
    failure(&verdicts[0], "turns", "hangs");
    assert_eq!(fs::read_to_string(class.folder.path().join("runs")).unwrap(), "run\n");
    failure(&verdicts[1], "turns", "leaves a process");
    assert!(failure(&verdicts[2], "turns", "hangs")["numbers"].as_array().unwrap().len() <= 9);
    let grades = json!({"turns": "failed", "ending": "blocked", "size": "blocked", "moves": "blocked", "arguments": "passed"});
    assert_eq!(verdicts[2]["checks"], grades);
}

#[test]
fn no_process_is_left_however_the_checker_is_ended() {
    let class = Class::new(&["stray"]);
    for signal in [Signal::SIGINT, Signal::SIGTERM, Signal::SIGKILL] {
        let checker = start(&class.inside("pile-check --timeout 0 --jobs 2 stray stray"));
        eventually("the strays", || class.solution.running().len() >= 2);
        checker.signal_group(signal);
        checker.finish().died_quietly_by(signal);
        assert_eq!(class.solution.running(), [""; 0], "{signal}");
    }
}

#[test]
fn a_program_s_name_and_output_are_escaped() {
    let class = Class::new(&[]);
    class.write(
        "a\x1b[2J\n'b",
        "#!/bin/sh\nprintf '\\033]0;x\\007 \\302\\2332J \\377\\n'\n",
        0o755,
    );
    let text = class.check(&format!("{PATIENT} --skip arguments a*")).stdout;
    assert!(text.contains(r"a\u{1b}[2J\n'b fails turns") && text.contains("2J \u{fffd}"), "{text}");
    assert!(text.chars().all(|it| it == '\n' || !it.is_control()), "{text:?}");
}

#[test]
fn its_own_bad_arguments_are_refused() {
    for (arguments, says) in [
        ("", "<PROGRAM>"),
        ("--skip speed cards", "ending"),
        ("--skip turns,ending,size,moves,arguments cards", "every check"),
        ("--jobs 0 cards", "from 1 to"),
        ("--timeout 2 cards", "unit"),
        ("--format summary cards", "json"),
    ] {
        assert_eq!(run(&format!("pile-check {arguments}"), "").refused(2, &[says]), "");
    }
}
