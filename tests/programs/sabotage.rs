//! Players misbehave at named points of the protocol, at every occurrence of each.

use std::thread;

use crate::support::{Finished, WAIT_MODES, output, run, some};

#[derive(Clone, Copy)]
struct Game {
    command: &'static str,
    seats: &'static [u16],
    /// The steps that the players take in all.
    steps: usize,
}

const TRICK: Game =
    Game { command: "referee --seed 5 --rounds 2", seats: &[0, 1, 2, 3], steps: 2 * 53 };
/// Twelve turns and three weighings, apart from collections.
const PILE: Game = Game { command: "pile-game 3 9 12 --seed 5", seats: &[1, 2, 3], steps: 15 };

fn sabotaged(command: &str, plot: &str) -> Finished {
    run(&format!("export CARD_TABLE_SABOTAGE='{plot}'; {command}"), "")
}

/// Checks that the game comes to its usual end, and returns its stderr.
fn survives(game: &Game, options: &str, plot: &str) -> String {
    let Finished { status, stdout, stderr } =
        sabotaged(&format!("{} {options}", game.command), plot);
    assert!(status.success() && stdout == output(game.command), "{plot}: {status}: {stderr}");
    stderr
}

/// Returns how many faults were reported. Each report must say `says`, with `{}` for the culprit.
fn at_every_occurrence(game: &Game, options: &str, plot: &str, says: &[&str]) -> usize {
    let (clean, command) = (output(game.command), format!("{} {options}", game.command));
    let mut faults = 0;
    for seat in game.seats {
        for occurrence in 1.. {
            let plot = format!("{plot} {seat} {occurrence}");
            let Finished { status, stdout, stderr } = sabotaged(&command, &plot);
            assert!(status.success() && stdout == clean, "{plot}: {status}: {stderr}");
            if stderr.is_empty() {
                break;
            }
            let words = says.iter().map(|words| words.replace("{}", &format!("player-{seat}")));
            assert!(words.into_iter().all(|words| stderr.contains(&words)), "{plot}: {stderr}");
            faults += 1;
        }
    }
    faults
}

fn kill_at_every_point(game: &Game, options: &str) {
    let kills =
        |point| at_every_occurrence(game, options, &format!("kill {point}"), &["{}", "SIGKILL"]);
    assert_eq!(kills("seating"), game.seats.len());
    assert!(kills("before-write") >= game.steps);
    assert!(kills("after-write") >= game.steps);
    // Steps in a row share a post, and a game may end before a death after the last one is seen.
    assert!(kills("before-post") > game.steps * 2 / 3);
    assert!(kills("after-post") > game.steps * 2 / 3);
}

#[test]
#[ignore = "long, and so left to .ci/run"]
fn a_kill_at_any_point_of_the_trick_game_changes_nothing() {
    for mode in WAIT_MODES {
        let options = format!("--wait {mode}");
        kill_at_every_point(&TRICK, &options);
        assert_eq!(at_every_occurrence(&TRICK, &options, "kill mid-deal", &["{}"]), 2 * 4);
    }
}

#[test]
fn a_kill_at_any_point_of_the_pile_game_changes_nothing() {
    for options in some(["--wait auto", "--wait sleep", "--delay 1us"]) {
        kill_at_every_point(&PILE, options);
    }
}

#[test]
fn an_illegal_card_is_never_printed() {
    // The last card of a hand leaves a player nothing else to write, and so gives up.
    assert_eq!(at_every_occurrence(&TRICK, "", "cheat card", &["{}"]), 2 * 52);
    assert_eq!(at_every_occurrence(&PILE, "", "cheat card", &["{}", "illegal card"]), 12);
    sabotaged(TRICK.command, "cheat card 2 1").refused(0, &["player-2", "illegal card"]);
}

#[test]
fn a_wrong_deal_or_weight_is_caught() {
    assert_eq!(at_every_occurrence(&TRICK, "", "cheat deal", &["{}", "wrong cards"]), 2);
    assert_eq!(at_every_occurrence(&PILE, "", "cheat weight", &["{}", "wrong weight"]), 3);
}

#[test]
fn a_play_out_of_turn_is_caught() {
    for game in [TRICK, PILE] {
        let caught = at_every_occurrence(&game, "", "cheat keep-turn", &["restarting"]);
        assert!(caught > game.steps / 2, "{caught}");
    }
    sabotaged(TRICK.command, "cheat keep-turn 1 2").refused(0, &["player-1", "out of turn"]);
}

#[test]
fn random_bytes_over_the_table_change_nothing_even_with_no_timeout() {
    let short = Game { command: "referee --seed 5 --rounds 1", steps: 53, ..TRICK };
    for (game, mode) in
        some([&PILE, &short].into_iter().flat_map(|game| WAIT_MODES.map(|mode| (game, mode))))
    {
        for point in ["before-write", "after-write", "before-post"] {
            let (options, plot) =
                (format!("--timeout 0 --wait {mode}"), format!("scribble {point}"));
            assert!(at_every_occurrence(game, &options, &plot, &["corrupt"]) > game.steps * 2 / 3);
        }
    }
}

#[test]
#[ignore = "long, and so left to .ci/run"]
fn a_player_that_hangs_panics_or_never_stops_scribbling_is_replaced() {
    // The timeout is long enough for a busy machine, so the cases wait for it side by side.
    thread::scope(|scope| {
        for game in [TRICK, PILE] {
            for (plot, timeout, says) in [
                ("hang seating 2 1", "3s", "timed out"),
                ("hang after-write 2 2", "3s", "player-2"),
                ("stop before-post 2 2", "3s", "player-2"),
                ("stop after-post 2 1", "3s", "player-2"),
                ("keep-scribbling before-write 2 2", "3s", "timed out"),
                ("panic before-write 2 2", "0", "status 101"),
            ] {
                scope.spawn(move || {
                    let stderr = survives(&game, &format!("--timeout {timeout}"), plot);
                    assert!(stderr.contains(says), "{plot}: {stderr}");
                });
            }
        }
    });
}

#[test]
fn twenty_starts_in_a_row_with_no_play_are_given_up() {
    for game in [TRICK, PILE] {
        assert_eq!(survives(&game, "", "kill seating 1 1 19").matches("SIGKILL").count(), 19);
        let hopeless = sabotaged(game.command, "kill seating 1 1 20");
        assert_eq!(hopeless.status.code(), Some(3));
        assert_eq!(hopeless.stderr.matches("SIGKILL").count(), 20);
    }
}

#[test]
fn any_number_of_deaths_is_survived_while_plays_come() {
    let stderr = survives(&TRICK, "", "kill after-post 1 2 1000");
    assert!(stderr.matches("SIGKILL").count() > 20, "{stderr}");
}

#[test]
fn explain_tells_of_a_post_only_if_it_was_made() {
    // Player 1 is posted for the roll call, and then opens. Its second post would go to player 2.
    let before_the_fault = |point: &str| {
        let plot = format!("kill {point}");
        let story = survives(&TRICK, "--explain", &plot);
        let story = story.split("sees that").next().unwrap().split("the route 1").nth(1);
        let is_hers = |line: &&str| line.split_whitespace().nth(1) == Some("player-1");
        let hers = String::from_iter(story.unwrap().lines().filter(is_hers));
        ["wait", "board.cards", "sem_post"].map(|what| hers.contains(what))
    };
    assert_eq!(before_the_fault("before-write 1 1"), [true, false, false]);
    assert_eq!(before_the_fault("before-post 1 2"), [true, true, false]);
    assert_eq!(before_the_fault("after-post 1 2"), [true, true, true]);
}

#[test]
fn a_player_that_cannot_leave_does_not_hold_up_the_end() {
    // Player 3's second post ends its part: the roll call came first, and it plays no card.
    let command = "pile-game 3 9 1 --seed 2";
    assert!(!output(command).contains("player 3 sends") && !output(command).contains("to 3"));
    assert_eq!(
        sabotaged(&format!("{command} --timeout 0"), "stop after-post 3 2").clean(),
        output(command)
    );
    let hung = sabotaged(&format!("{command} --timeout 3s"), "hang after-post 3 2");
    assert_eq!(hung.refused(0, &["player-3", "timed out", "the game was over"]), output(command));
}
