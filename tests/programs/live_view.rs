//! What a terminal shows, read through a pseudo-terminal.

use std::os::unix::process::ExitStatusExt;

use nix::sys::signal::{Signal, kill};
use nix::unistd::Pid;

use crate::support::live::{DOWN, LARGE, SMALL, UP, open, paused, players, row};
use crate::support::terminal::Terminal;
use crate::support::{output, processes, run};

fn has_colour(terminal: &Terminal) -> bool {
    terminal.received.windows(5).any(|bytes| bytes == b"38;5;")
}

#[test]
fn a_match_watched_to_its_end_leaves_the_scores_and_the_summary() {
    let mut terminal = open("exec referee --seed 42 --delay 1ms", SMALL);
    terminal.expect("Latest rounds");
    assert!(terminal.finish().success() && terminal.is_restored());
    let transcript = output("referee --seed 42");
    let scores = transcript
        .lines()
        .filter(|line| line.contains("minor points"))
        .map(|line| format!("{}\n", line.trim()));
    let expected = String::from_iter(scores) + &output("referee --seed 42 --format summary");
    assert_eq!(terminal.text().trim(), expected.trim());
}

#[test]
fn the_machinery_shows_the_real_processes() {
    let mut terminal = paused("", "");
    terminal.settle();
    assert_eq!(players(&terminal).len(), 4);
    for (name, pid) in players(&terminal) {
        let row = row(&terminal, &name);
        let state = if name == "player-0" { "holds" } else { "waits" };
        assert_eq!(row[1..], [&pid.to_string(), "0", state]);
    }
    assert_eq!(row(&terminal, "referee")[1], terminal.pid().to_string());
    assert!(has_colour(&terminal));
}

#[test]
fn a_screen_with_no_room_for_a_list_says_so() {
    paused("", "").expect("Lists need 120 x 30");
}

#[test]
fn a_player_that_is_stopped_while_it_waits_keeps_its_post() {
    let mut terminal = paused("", "");
    terminal.press("2nn");
    terminal.expect("player-2 follows");
    terminal.press("\r");
    terminal.expect("player-2 posts");
    terminal.settle();
    assert_eq!(row(&terminal, "player-2")[2..], ["0", "waits"]);
    terminal.press(&format!("s{} ", "+".repeat(12)));
    terminal.expect("1   stopped");
}

#[test]
fn n_plays_one_card_and_a_paused_table_is_still() {
    let mut terminal = paused("", "");
    terminal.press("n");
    terminal.expect("player-1 opens with K♦");
    let (screen, bytes) = (terminal.settle(), terminal.received.len());
    assert!(
        screen.contains("PAUSED") && screen.contains("♦ T 8 5 2") && !screen.contains("3♦"),
        "{screen}"
    );
    processes::await_sleep(&players(&terminal));
    assert_eq!((terminal.settle(), terminal.received.len()), (screen, bytes));
    terminal.press(&"n".repeat(11));
    terminal.expect("Team 1 takes the minor round, 22:12");
    assert!(terminal.settle().contains("(A♥)"));
}

#[test]
fn space_pauses_and_resumes_and_plus_and_minus_set_the_speed() {
    let mut terminal = open("exec referee --seed 42 --rounds 9999", SMALL);
    terminal.expect("300 ms a card");
    terminal.press("-");
    terminal.expect("600 ms a card");
    terminal.press("+++++ ");
    terminal.expect("PAUSED");
    processes::await_sleep(&players(&terminal));
    terminal.press(" ");
    terminal.expect("18 ms a card");
    terminal.expect("MAJOR 1");
}

#[test]
fn k_kills_the_selected_player_and_the_game_goes_on() {
    let mut terminal = paused("", "");
    let victim = players(&terminal)[2].1;
    terminal.press(&format!("{UP}{UP}{UP}{DOWN}k"));
    terminal.expect("player-2 was killed");
    terminal.press("nnnn");
    terminal.expect("Team 2 takes the minor round, 10:25");
    terminal.settle();
    assert!(!processes::is_alive(victim));
    assert_eq!(row(&terminal, "player-2")[1], players(&terminal)[2].1.to_string());
    assert!(String::from_utf8_lossy(&terminal.received).contains("restart"));
    terminal.press("q");
    terminal.finish();
    assert!(terminal.text().contains(&format!("player-2 (pid {victim}) was killed by SIGKILL")));
}

#[test]
fn every_ending_that_can_be_caught_restores_the_terminal() {
    for (keys, signal) in [
        ("q", Signal::SIGINT),
        ("\x03", Signal::SIGINT),
        ("\x1c", Signal::SIGQUIT),
        ("", Signal::SIGTERM),
    ] {
        let mut terminal = paused("ulimit -c 0;", "");
        assert!(!terminal.is_restored());
        match keys {
            "" => kill(Pid::from_raw(terminal.pid()), signal).unwrap(),
            keys => terminal.press(keys),
        }
        assert_eq!(terminal.finish().signal(), Some(signal as i32));
        assert!(
            terminal.is_restored() && !terminal.text().contains("killed"),
            "{}",
            terminal.text()
        );
    }
    let mut terminal = open("echo 0 0 1 x | pile-game 4 5 9 --watch --delay 1ms", SMALL);
    assert_eq!(terminal.finish().code(), Some(1));
    assert!(terminal.is_restored() && terminal.text().contains("is not a number"));
}

#[test]
#[cfg(debug_assertions)]
fn a_panic_restores_the_terminal_and_can_be_read() {
    let mut terminal =
        open("CARD_TABLE_SABOTAGE='panic check 65535 9' exec referee --delay 1ms", SMALL);
    assert_eq!(terminal.finish().code(), Some(101));
    assert!(terminal.received.windows(8).any(|bytes| bytes == b"\x1b[?1049h"));
    assert!(terminal.is_restored() && terminal.text().contains("panicked"));
}

#[test]
fn ctrl_z_gives_the_terminal_back_until_fg() {
    let mut terminal =
        open("set -m; referee --seed 42 --delay 1h; echo suspended; read go; fg", SMALL);
    terminal.expect("has dealt");
    terminal.press("\x1a");
    terminal.expect("suspended");
    assert!(terminal.is_restored());
    terminal.press("\n");
    terminal.expect("has dealt");
    terminal.press("n");
    assert!(terminal.expect("opens with K♦").contains("None yet"));
    terminal.press("q");
    terminal.finish();
    assert!(terminal.is_restored());
}

#[test]
fn a_closed_terminal_ends_the_game_even_with_sighup_ignored() {
    for (prefix, ending) in
        [("", (Some(Signal::SIGHUP as i32), None)), ("trap '' HUP;", (None, Some(1)))]
    {
        let mut terminal = paused(prefix, "");
        let seated = players(&terminal);
        terminal.hang_up();
        let status = terminal.finish();
        assert_eq!((status.signal(), status.code()), ending);
        assert!(!seated.iter().any(|&(_, pid)| processes::is_alive(pid)));
    }
}

#[test]
fn the_view_follows_a_resize_and_says_when_it_is_too_small() {
    let mut terminal = paused("", "");
    terminal.resize(LARGE);
    terminal.expect("How it is played");
    terminal.resize((70, 10));
    terminal.expect("too small");
    terminal.resize(SMALL);
    terminal.expect("q quit");
    assert!(terminal.settle().lines().nth(23).unwrap().contains("Space pause"));
}

#[test]
fn both_views_can_be_drawn_at_any_size() {
    for command in [
        "referee --rounds 999",
        "pile-game 4 99 99999 --seed 1 --watch",
        "pile-game 30 99 99999 --seed 1 --watch",
    ] {
        let mut terminal = open(&format!("exec {command} --delay 5ms"), SMALL);
        terminal.expect("q quit");
        for size in
            [(81, 25), (119, 30), (120, 35), (136, 36), (135, 60), (300, 24), (80, 100), (3, 2)]
        {
            terminal.resize(size);
            let last_row = usize::from(size.1) - 1;
            let keys_are_last = |t: &mut Terminal| {
                t.screen().rows(0, size.0).nth(last_row).unwrap().contains("q quit")
            };
            terminal.until("a redraw", |t| {
                if size.0 < 80 { t.text().starts_with("The") } else { keys_are_last(t) }
            });
        }
    }
}

#[test]
fn a_small_dumb_or_busy_terminal_gets_text() {
    let transcript = output("referee --seed 42 --rounds 1");
    for (script, size) in [
        ("NO_COLOR=1 exec referee --seed 42 --rounds 1", (79, 24)),
        ("NO_COLOR=1 exec referee --seed 42 --rounds 1", (80, 23)),
        ("TERM=dumb exec referee --seed 42 --rounds 1", SMALL),
        ("set -m; NO_COLOR=1 referee --seed 42 --rounds 1 & wait", SMALL),
    ] {
        let mut terminal = open(script, size);
        assert!(terminal.finish().success());
        assert!(
            String::from_utf8_lossy(&terminal.received).replace('\r', "").starts_with(&transcript),
            "{script}"
        );
        assert_eq!(terminal.text().contains("smaller than 80"), size != SMALL, "{script}");
    }
    open("exec referee --watch --delay 1h", SMALL).expect("has dealt");
    assert!(run("referee --watch", "").stderr.contains("stdout is not a full-screen terminal"));
    let mut terminal = open("exec referee --format text", SMALL);
    assert!(terminal.finish().success() && has_colour(&terminal));
}

#[test]
fn no_color_and_a_plain_locale_are_respected() {
    let mut terminal = paused("export NO_COLOR=1 LANG=C;", "");
    terminal.press("n");
    terminal.expect("opens with KD");
    assert!(
        terminal.received.is_ascii() && !has_colour(&terminal) && !terminal.text().contains('?')
    );
}

#[test]
fn a_terminal_that_may_have_no_colours_gets_none() {
    for prefix in ["unset TERM;", "export TERM=vt100;"] {
        assert!(!has_colour(&paused(prefix, "")), "{prefix}");
    }
}

#[test]
fn a_terminal_with_no_alternate_screen_is_left_with_the_scores_alone() {
    let mut terminal = open("exec referee --seed 42 --rounds 1 --delay 0", SMALL);
    assert!(terminal.finish().success());
    let received = String::from_utf8_lossy(&terminal.received);
    let mut plain = vt100::Parser::new(24.try_into().unwrap(), 80.try_into().unwrap(), 0);
    plain.process(received.replace("\x1b[?1049h", "").replace("\x1b[?1049l", "").as_bytes());
    assert_eq!(plain.screen().contents().trim(), terminal.text().trim());
}

#[test]
fn the_pile_view_shows_piles_and_the_moving_card_as_numbers_come() {
    let mut terminal = open("(echo 0 1 1; sleep 600) | pile-game 2 3 9 --watch --delay 1ms", SMALL);
    terminal.expect("player-1 sends its bottom card →  3  → player-2");
    terminal.expect("waiting for input");
    let screen = terminal.settle();
    assert!(screen.contains("Turn 1 of 9") && screen.contains("top 3 1 2 3 bottom"), "{screen}");
    let pile =
        |name| screen.lines().find(|line| line.contains(name) && line.contains('▇')).unwrap();
    assert!(pile("player-1").contains("2      5") && pile("player-1").contains("sends (lightest)"));
    assert!(pile("player-2").contains("4     23") && pile("player-2").contains("gets"));
}

#[test]
fn the_pile_view_reaches_any_of_1024_players_and_ends_with_the_summary() {
    let mut terminal = open("exec pile-game 1024 9 5 --seed 1 --watch --delay 1h", SMALL);
    terminal.expect("4 of 1024 players");
    terminal.press(UP);
    terminal.expect("▸ player-1024");
    terminal.press(&"n".repeat(6));
    assert!(terminal.finish().success() && terminal.is_restored());
    assert_eq!(terminal.text().trim(), output("cards 1024 9 5 --seed 1 --format summary").trim());
}

#[test]
fn numbers_can_be_typed_but_not_while_watching() {
    let mut terminal = open("exec pile-game 2 3 1", SMALL);
    terminal.expect("type three whole numbers");
    terminal.press("0 1 1\n");
    assert!(terminal.finish().success() && terminal.text().contains("Player 1 wins"));
    let mut terminal = open("exec pile-game 2 3 1 --watch", LARGE);
    assert_eq!(terminal.finish().code(), Some(2));
    assert!(terminal.text().contains("--seed"));
}

#[test]
fn a_long_summary_run_shows_a_progress_bar_and_takes_it_away() {
    let mut terminal = open("exec referee --rounds 999999999 --format summary", SMALL);
    terminal.expect("/999,999,999 major rounds");
    kill(Pid::from_raw(terminal.pid()), Signal::SIGTERM).unwrap();
    terminal.finish();
    assert_eq!(terminal.text().trim(), "");
}

#[test]
fn a_signal_gets_through_after_ctrl_s_has_blocked_the_terminal() {
    for (options, shown) in [("--format summary", "major rounds"), ("--delay 1ms", "Processes")] {
        let mut terminal = open(&format!("exec referee --rounds 999999999 {options}"), SMALL);
        terminal.expect(shown);
        terminal.press("\x13");
        processes::await_sleep(&players(&terminal));
        kill(Pid::from_raw(terminal.pid()), Signal::SIGTERM).unwrap();
        assert_eq!(terminal.finish().signal(), Some(Signal::SIGTERM as i32));
    }
}
