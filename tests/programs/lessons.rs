//! `referee --lesson`: five broken protocols, and the right one.

use std::fs;
use std::os::unix::process::ExitStatusExt;

use nix::sys::signal::{Signal, kill};
use nix::unistd::Pid;
use serde_json::Value;

use crate::support::live::{DOWN, LARGE, SMALL, UP, open, players};
use crate::support::terminal::Terminal;
use crate::support::{json_lines, output, processes, run, some, start_seated};

/// Each broken lesson, its faults in JSON, and who takes the steps that `docs/teaching.md` gives.
const BROKEN: [(&str, &[&str], &str); 5] = [
    ("no-semaphores", &["out-of-turn", "overwritten"], "1 2 1 2"),
    ("one-lock", &["out-of-turn"], "2 1 2 2"),
    ("post-early", &["no-card"], "1 1 2 2 2"),
    ("lost-wakeup", &["lost-wakeup"], "2 1 1 1 2 2"),
    ("two-locks", &["deadlock"], "0 1 2 3 0 1 2 3"),
];

fn lesson(name: &str, size: (u16, u16)) -> Terminal {
    let mut terminal = open(&format!("exec referee --lesson {name} --seed 42 --delay 0"), size);
    terminal.expect("You are the scheduler");
    terminal
}

fn schedule(terminal: &mut Terminal, players: &str) {
    terminal.press(&(players.replace(' ', "\r") + "\r"));
}

/// The events of a lesson, having checked that the exit status agrees with the verdict.
fn events(name: &str, seed: u32) -> Vec<Value> {
    let finished = run(&format!("referee --lesson {name} --seed {seed} --format json"), "");
    let events = json_lines(&finished.stdout);
    let status = if events.last().unwrap()["fault"].is_null() { 0 } else { 3 };
    assert_eq!((finished.status.code(), finished.stderr.as_str()), (Some(status), ""));
    events
}

#[test]
fn the_teacher_s_keys_bring_each_bug_about_and_the_verdict_stays() {
    let verdicts = [
        "K♦ was written over",
        "player-2 played K♠ when it was player-1's turn",
        "player-1 had not",
        "It is player-2's turn, but everybody sleeps",
        "player-3 waits for Lock(0), which player-0 holds",
    ];
    let page = fs::read_to_string("docs/teaching.md").unwrap();
    for ((name, _, steps), verdict) in BROKEN.into_iter().zip(verdicts) {
        assert!(page.contains(&format!("`{steps}`")), "{steps}");
        let mut terminal = lesson(name, SMALL);
        let seated = players(&terminal);
        schedule(&mut terminal, steps);
        if name == "lost-wakeup" {
            terminal.press(" ");
        }
        terminal.expect(verdict);
        let screen = terminal.settle();
        assert!(screen.contains("To fix it") && screen.contains("r start again"), "{screen}");
        processes::await_sleep(&seated);
        terminal.press("\r");
        assert_eq!(terminal.settle(), screen);
        terminal.press("q");
        assert_eq!(terminal.finish().code(), Some(3));
        assert!(terminal.is_restored() && terminal.text().contains(verdict), "{}", terminal.text());
        assert!(seated.len() == 4 && !seated.iter().any(|&(_, pid)| processes::is_alive(pid)));
    }
}

#[test]
#[ignore = "long, and so left to .ci/run"]
fn the_same_keys_cannot_break_the_hand_off() {
    for (_, _, steps) in some(BROKEN) {
        let mut terminal = lesson("hand-off", LARGE);
        schedule(&mut terminal, steps);
        terminal.press(" ");
        terminal.expect("ENDED WELL");
        terminal.press("q");
        assert!(terminal.finish().success() && terminal.text().contains("ended well"));
    }
}

#[test]
fn the_view_shows_each_process_s_place_in_the_real_source_and_every_semaphore() {
    let mut terminal = lesson("hand-off", SMALL);
    let source = fs::read_to_string("src/games/lessons/protocols/hand_off.rs").unwrap();
    let marks = |terminal: &Terminal, call: &str| {
        let (number, code) = (1..).zip(source.lines()).find(|(_, it)| it.contains(call)).unwrap();
        let text = terminal.text();
        let line = text.lines().find_map(|line| line.split_once(code.trim())).unwrap().0;
        let marks = line.strip_prefix(&format!("│ {number:>2}")).unwrap();
        Vec::from_iter(marks.split_whitespace()).join(" ")
    };
    assert!(terminal.text().contains("Turn(1)  [1]"));
    terminal.press(&format!("{DOWN}{DOWN}\r\r"));
    terminal.expect("player-2 sleeps until somebody posts Turn(2)");
    terminal.press(&format!("{UP}\r\r\r"));
    assert!(terminal.expect("player-1 writes K♦").contains("Turn(1)  [0]"));
    assert_eq!([marks(&terminal, "me.wait"), marks(&terminal, "me.post")], ["0▸ 2z 3▸", "1▸"]);
    terminal.press("\r");
    terminal.expect("player-2 wakes");
    assert_eq!([marks(&terminal, "me.wait"), marks(&terminal, "me.look")], ["0▸ 1▸ 3▸", "2▸"]);
    terminal.press("q");
    assert_eq!(terminal.finish().signal(), Some(Signal::SIGINT as i32));
    assert!(terminal.is_restored());
}

#[test]
fn backspace_takes_a_step_back_also_from_the_verdict_and_r_starts_again() {
    let mut terminal = lesson("post-early", SMALL);
    let first = players(&terminal);
    schedule(&mut terminal, "1 1 2 2 2");
    terminal.expect("No card to follow");
    terminal.press("\x7f");
    terminal.expect("Step 4: player-2 posts Turn(3)");
    // This time player 1 writes its card before player 2 looks.
    schedule(&mut terminal, "1 1 2");
    terminal.expect("Step 7: player-2 looks: 1 card down");
    terminal.press("r");
    assert!(terminal.expect("You are the scheduler").contains("Turn(1)  [1]"));
    assert!(players(&terminal).len() == 4 && !first.iter().any(|it| processes::is_alive(it.1)));
}

#[test]
fn the_seed_makes_the_same_choices_after_steps_back() {
    let verdict = run("referee --lesson two-locks --seed 42", "").stdout;
    let last_step = verdict.lines().rfind(|line| line.contains("  line ")).unwrap();
    let mut terminal = lesson("two-locks", LARGE);
    terminal.press(" ");
    terminal.expect("A deadlock");
    terminal.press("\x7f\x7f\x7f");
    terminal.expect("PAUSED");
    terminal.press(" ");
    assert!(terminal.expect("A deadlock").contains(last_step));
}

#[test]
fn a_mutex_wakes_its_sleepers_one_by_one() {
    let mut terminal = lesson("one-lock", LARGE);
    schedule(&mut terminal, "1 2 3 1 1 1 2 2 2");
    assert!(terminal.expect("player-3  line 8   wakes").contains("held by player-3"));
}

#[test]
fn a_lesson_and_its_verdict_can_be_drawn_at_any_size() {
    let mut terminal = lesson("lost-wakeup", SMALL);
    for (keys, shown) in [("", "q quit"), (" ", "step back  r start again  q")] {
        terminal.press(keys);
        for size in [(119, 60), (120, 36), (300, 24), (81, 25)] {
            terminal.resize(size);
            terminal.until("a redraw", |it| {
                it.screen().rows(0, size.0).last().is_some_and(|row| row.contains(shown))
            });
        }
    }
}

#[test]
fn nine_seeds_in_ten_bring_each_bug_about() {
    for (name, faults, _) in BROKEN {
        let fault = |seed| events(name, seed).pop().unwrap()["fault"].as_str().map(str::to_owned);
        let found: Vec<String> = (1..=30).filter_map(fault).collect();
        assert!(found.len() >= 27 && found.iter().all(|it| faults.contains(&&it[..])), "{found:?}");
    }
}

#[test]
fn the_hand_off_plays_the_cards_of_a_real_match_under_any_schedule() {
    for seed in 1..=40 {
        let events = events("hand-off", seed);
        assert!(events.last().unwrap()["fault"].is_null());
        let writes = events.iter().filter(|event| event["does"] == "write");
        let cards = writes.map(|write| write["message"].as_str().unwrap().split(' ').nth(1));
        let real = json_lines(&output(&format!("referee --seed {seed} --rounds 1 --format json")));
        let real_cards = real.iter().filter_map(|event| event["cards"].as_array()).flatten();
        assert!(cards.eq(real_cards.map(Value::as_str)), "{seed}");
    }
}

#[test]
fn a_seed_repeats_the_text_whose_end_is_the_summary() {
    for name in BROKEN.map(|(name, ..)| name).into_iter().chain(["hand-off"]) {
        let print =
            |options| run(&format!("referee --lesson {name} --seed 7 {options}"), "").stdout;
        let text = print("");
        assert!((0..5).all(|_| print("--format text") == text));
        assert!(text.ends_with(&print("--format summary")));
        assert!(text.lines().all(|line| line.chars().count() <= 80), "{text}");
        let steps = events(name, 7).iter().filter(|event| event["event"] == "step").count();
        assert!(text.contains(&format!("\n{steps:>4}  player-")));
    }
}

#[test]
fn no_process_is_left_however_a_lesson_ends() {
    let command = "referee --lesson hand-off --delay 1h";
    for signal in [Signal::SIGTERM, Signal::SIGKILL] {
        let game = start_seated(command);
        game.signal(signal);
        game.finish().died_quietly_by(signal);
    }
    let game = start_seated(command);
    game.signal_group(Signal::SIGINT);
    assert!(!game.finish().died_quietly_by(Signal::SIGINT).contains("killed"));

    let game = start_seated(command);
    let victim: Pid = game.players(4)[2].1;
    kill(victim, Signal::SIGKILL).unwrap();
    let finished = game.finish();
    assert_eq!(finished.status.code(), Some(3));
    assert!(finished.stdout.contains("player-2 was killed by SIGKILL"));
}

#[test]
fn an_unknown_lesson_or_an_option_that_would_do_nothing_is_refused() {
    run("referee --lesson races", "").refused(2, &["no-semaphores", "hand-off"]);
    for option in ["--rounds 2", "--explain", "--timeout 1s"] {
        run(&format!("referee --lesson hand-off {option}"), "").refused(2, &["--lesson"]);
    }
}
