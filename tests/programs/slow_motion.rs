//! The live view's slow motion: the real chain of hand-offs, one step at a time.

use std::fs::{self, File};
use std::os::unix::fs::FileExt;

use nix::unistd::Pid;

use crate::support::live::{LARGE, SMALL, open, paused, players, row};
use crate::support::terminal::Terminal;
use crate::support::{eventually, output, processes};

const NAMES: [&str; 5] = ["referee", "player-0", "player-1", "player-2", "player-3"];

fn caption(terminal: &Terminal) -> String {
    let text = terminal.text();
    let above = text.lines().take_while(|line| !line.contains("Processes"));
    above.last().unwrap_or_default().trim().to_owned()
}

/// Presses `keys`, and returns the caption at which the game pauses again.
fn step_with(terminal: &mut Terminal, keys: &str) -> String {
    let before = caption(terminal);
    terminal.press(keys);
    terminal.until("the next step", |it| caption(it) != before && it.text().contains("PAUSED"));
    caption(terminal)
}

fn step(terminal: &mut Terminal) -> String {
    step_with(terminal, "\r")
}

/// The one process whose semaphore is at 1 or who holds the turn, with those two words of its row.
fn the_turn(terminal: &Terminal) -> String {
    let rows = NAMES.map(|name| row(terminal, name));
    let mut busy = rows.iter().filter(|row| row[2] != "0" || row[3] != "waits");
    let (Some(row), None) = (busy.next(), busy.next()) else { panic!("{}", terminal.text()) };
    format!("{} {} {}", row[0], row[2], row[3])
}

#[test]
fn the_turn_goes_from_player_to_player_through_a_semaphore_at_1() {
    let mut terminal = paused("", "");
    assert!(step(&mut terminal).starts_with("player-0 posts referee's"));
    assert!(step(&mut terminal).starts_with("referee wakes"));
    assert!(step(&mut terminal).starts_with("referee writes"));
    let mut poster = "referee";
    for (name, card) in
        [("player-1", "K♦"), ("player-2", "3♦"), ("player-3", "Q♦"), ("player-0", "7♦")]
    {
        assert!(step(&mut terminal).starts_with(&format!("{poster} posts {name}'s")));
        assert_eq!(the_turn(&terminal), format!("{name} 1 has"));
        assert_eq!(terminal.text().matches("[1]").count(), 1);
        assert!(step(&mut terminal).starts_with(&format!("{name} wakes")));
        assert_eq!(the_turn(&terminal), format!("{name} 0 holds"));
        assert!(!terminal.text().contains(card));
        assert!(step(&mut terminal).starts_with(&format!("{name} takes {card}")));
        assert!(terminal.text().contains(&format!("│ {card} │")), "{}", terminal.text());
        poster = name;
    }
    assert!(['┓', '┛', '┗', '┏'].iter().filter(|&&it| terminal.text().contains(it)).count() == 3);
    step(&mut terminal);
    assert_eq!(the_turn(&terminal), "referee 1 has");
}

#[test]
fn the_pile_game_s_turn_goes_from_sender_to_sender() {
    let mut terminal = open("echo 0 0 1 2 1 0 | pile-game 3 4 2 --watch --delay 1h", SMALL);
    terminal.expect("has forked");
    assert_eq!(step_with(&mut terminal, "n"), "player-1 writes its top card, 1, for player-2");
    assert!(step(&mut terminal).starts_with("player-1 posts player-3's"));
    assert!(
        terminal.text().contains("player-1 ━► player-3 [1] ─► player-1"),
        "{}",
        terminal.text()
    );
    step(&mut terminal);
    assert_eq!(row(&terminal, "player-3")[2..], ["0", "holds"]);
}

#[test]
#[ignore = "long, and so left to .ci/run"]
fn a_kill_at_any_step_changes_nothing_and_those_while_paused_never_add_up() {
    let mut terminal = paused("", "--rounds 1");
    // First 22 that come before any card, then one at each step of a minor round and beyond.
    let strides = std::iter::repeat_n(2, 22).chain(1..=16);
    for (kills, steps) in (1..).zip(strides) {
        (0..steps).for_each(|_| _ = step(&mut terminal));
        let victim = caption(&terminal).split("player-").last().unwrap().chars().next().unwrap();
        terminal.press(&format!("{}k", if victim.is_ascii_digit() { victim } else { '1' }));
        terminal.until("the restart", |it| {
            let words = [&format!("Faults: {kills} restart"), "has forked", "PAUSED"];
            words.iter().all(|words| it.text().contains(words))
        });
    }
    terminal.press(&"n".repeat(53));
    assert!(terminal.finish().success());
    let summary = output("referee --seed 42 --rounds 1 --format summary");
    assert!(terminal.text().contains(summary.trim()), "{}", terminal.text());
}

#[test]
fn a_player_can_be_stopped_before_each_of_its_steps_and_c_lets_it_go_on() {
    let mut terminal = paused("", "--timeout 0");
    (0..4).for_each(|_| _ = step(&mut terminal));
    for (semaphore, next) in [("1", "wakes"), ("0", "takes K♦"), ("0", "posts")] {
        terminal.press("1s");
        terminal.until("the stop", |it| row(it, "player-1")[3] == "stopped");
        terminal.press("\r");
        terminal.expect("waiting for player-1");
        assert_eq!(row(&terminal, "player-1")[2], semaphore);
        assert!(step_with(&mut terminal, "c").starts_with(&format!("player-1 {next}")));
    }
    assert!(terminal.text().contains("None yet"));
}

#[test]
fn time_at_a_gate_is_no_timeout_but_a_stop_behind_an_open_gate_is() {
    // Each step is held for 4 s.
    let mut terminal = open("exec referee --seed 42 --delay 12s --timeout 3s", SMALL);
    terminal.expect("has dealt");
    step_with(&mut terminal, "n\r");
    terminal.press(" ");
    assert!(terminal.expect("player-2 wakes").contains("None yet"));
    terminal.press(" 2s");
    terminal.until("the stop", |it| row(it, "player-2")[3] == "stopped");
    terminal.press("n");
    terminal.expect("player-2 is stopped and");
    terminal.expect("player-2 takes 3♦");
}

#[test]
#[cfg(debug_assertions)]
fn a_player_that_misbehaves_between_two_gates_is_replaced() {
    let sabotaged = |plot: &str| {
        let game = "referee --seed 42 --rounds 1 --delay 0";
        let mut terminal = open(&format!("CARD_TABLE_SABOTAGE='{plot}' exec {game}"), LARGE);
        (terminal.finish().code(), terminal.text())
    };
    let summary = output("referee --seed 42 --rounds 1 --format summary");
    for (plot, says) in [
        ("kill seating 1 1", "SIGKILL"),
        ("kill after-write 2 2", "SIGKILL"),
        ("kill after-post 1 2", "SIGKILL"),
        ("cheat card 2 1", "illegal card"),
        ("cheat keep-turn 1 2", "out of turn"),
        ("scribble after-write 2 2", "corrupt"),
    ] {
        let (status, text) = sabotaged(plot);
        assert!(
            status == Some(0) && text.contains(says) && text.contains(summary.trim()),
            "{text}"
        );
    }
    assert_eq!(sabotaged("kill before-write 0 1 20").0, Some(3));
}

#[test]
fn pasted_text_is_no_key() {
    let mut terminal = paused("", "");
    assert!(terminal.screen().bracketed_paste());
    let seated = players(&terminal);
    for paste in ["\x1b[200~k\x1b[201~", "make test\r"] {
        terminal.press(paste);
        assert!(terminal.settle().contains("None yet"));
    }
    processes::await_sleep(&seated);
    terminal.press("q");
    terminal.finish();
    assert!(!terminal.screen().bracketed_paste());
}

/// The words of a row of the list.
fn list_row(terminal: &Terminal, label: &str) -> Vec<String> {
    let text = terminal.text();
    let line = text.lines().rfind(|line| line.starts_with(&format!("│ {label} "))).unwrap();
    let words = line.split([' ', '│', '↔']).filter(|word| !word.is_empty());
    words.skip(1).map(str::to_owned).collect()
}

/// What lies at the head's address in the player's own memory, in hexadecimal words.
fn words_at_head(terminal: &Terminal, player: Pid) -> Vec<String> {
    let text = terminal.text();
    let head = text.split("head 0x").nth(1).unwrap().split(',').next().unwrap();
    let (memory, mut node) = (File::open(format!("/proc/{player}/mem")).unwrap(), [0; 24]);
    memory.read_exact_at(&mut node, u64::from_str_radix(head, 16).unwrap()).unwrap();
    node.as_chunks().0.iter().map(|&word| format!("{:x}", u64::from_ne_bytes(word))).collect()
}

#[test]
fn a_large_screen_shows_the_selected_list_as_it_lies_in_that_process() {
    let mut terminal = open("exec referee --seed 42 --delay 1h", LARGE);
    terminal.expect("It is empty");
    step_with(&mut terminal, "1n");
    let before = list_row(&terminal, "address");
    assert_eq!((before.len(), &list_row(&terminal, "card")[0][..]), (12, "[Q♥]"));
    assert_eq!(list_row(&terminal, "next"), [&before[1..], &["null".to_owned()]].concat());
    assert_eq!(list_row(&terminal, "prev"), [&["null".to_owned()], &before[..11]].concat());
    let words = words_at_head(&terminal, players(&terminal)[1].1);
    assert!(
        words.iter().any(|word| word.ends_with(before[1].trim_start_matches('…'))),
        "{words:?}"
    );

    terminal.press("nnnn");
    terminal.expect("player-1 takes Q♥");
    assert_eq!(list_row(&terminal, "address"), before);
    assert_eq!(
        [&list_row(&terminal, "next")[0], &list_row(&terminal, "prev")[0]],
        ["freed", "null"]
    );
}

#[test]
fn a_long_pile_s_list_is_shown_by_its_ends() {
    let mut terminal = open("echo 0 1 1 | pile-game 2 1000 9 --watch --delay 1h", LARGE);
    terminal.expect("[1000]");
    step_with(&mut terminal, "n");
    let cards = list_row(&terminal, "card").join("");
    assert_eq!(cards, "[1][2][3][4][5][6][7]…[994][995][996][997][998][999][1000]");
    assert_eq!(list_row(&terminal, "next")[12..], ["null", "freed"]);
}

#[test]
fn explain_and_the_trace_keep_up_with_each_step() {
    let folder = tempfile::tempdir().unwrap();
    let [story, trace] = ["story", "trace"].map(|name| folder.path().join(name));
    let options = format!("--trace {} --explain 2> {}", trace.display(), story.display());
    let mut terminal = paused("", &options);
    step_with(&mut terminal, "n\r");
    for (file, words) in [(&story, "semaphore of player-2"), (&trace, "post player-2")] {
        eventually("the post", || fs::read_to_string(file).unwrap().matches(words).count() == 2);
    }
    assert_eq!(fs::read_to_string(story).unwrap().matches("takes").count(), 1);
}

#[test]
fn the_list_and_the_cards_still_in_shared_memory_make_up_the_pile() {
    const UNTAKEN: &str = "until its next turn: ";
    // Player 1 sends eight cards to player 2, which then sends its top card back.
    let numbers = "0 0 1 ".repeat(8) + "1 0 0";
    let mut terminal =
        open(&format!("echo {numbers} | pile-game 2 20 9 --watch --delay 1h"), LARGE);
    terminal.expect("[20]");
    terminal.press("2nnnnnnnn");
    assert!(
        terminal.expect(&format!("{UNTAKEN}8 7 6 5 4 3 2 1 ")).contains("top 8 7 6 5 4 3 2 1 1 2")
    );
    assert_eq!(list_row(&terminal, "card")[..2], ["[1]", "[2]"]);
    terminal.press("n");
    let screen = terminal.expect("Turn 9 of 9");
    assert_eq!(list_row(&terminal, "card")[..2], ["[7]", "[6]"]);
    // The old head is now out of sight, but it is still in the list.
    assert!(!screen.contains(UNTAKEN) && !screen.contains("freed"), "{screen}");

    let mut terminal = open("exec referee --seed 42 --delay 1h", LARGE);
    terminal.expect(UNTAKEN);
    step_with(&mut terminal, "1n");
    assert!(!terminal.text().contains(UNTAKEN));
}
