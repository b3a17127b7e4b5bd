//! `pile-game` and `cards`: games, streams and arguments.

use rand::{RngExt, SeedableRng};
use rand_chacha::ChaCha8Rng;

use crate::support::{WAIT_MODES, eventually, output, run, start};

const PROGRAMS: [&str; 2] = ["cards", "pile-game"];

/// Piles 1 2 3 and 1 2 3 become 1 2 and 3 1 2 3, then 3 1 2 and 1 2 3.
const TWO_TURNS: &str = "0 1 1\n1 0 0\n";
const FIRST_TURN: &str = "turn 1: player 1 sends a card to 2, from bottom\n\
    \tplayer 1: weight: 5\n\tplayer 2: weight: 23\n";
const SECOND_TURN: &str = "turn 2: player 2 sends a card to 1, from top\n\
    \tplayer 1: weight: 11\n\tplayer 2: weight: 14\n";
const RESULT: &str = "No more turns. Player 1 wins.\n";

#[test]
fn a_game_worked_out_on_paper_in_each_format() {
    for program in PROGRAMS {
        let game = |format| run(&format!("{program} 2 3 2 --format {format}"), TWO_TURNS).clean();
        assert_eq!(game("text"), [FIRST_TURN, SECOND_TURN, RESULT].concat());
        assert_eq!(game("summary"), RESULT);
        assert_eq!(
            game("json").lines().collect::<Vec<_>>(),
            [
                r#"{"event":"game","version":1,"players":2,"cards":3,"turns":2}"#,
                r#"{"event":"turn","turn":1,"from":1,"end":"bottom","to":2,"card":3,"weights":[5,23]}"#,
                r#"{"event":"turn","turn":2,"from":2,"end":"top","to":1,"card":3,"weights":[11,14]}"#,
                r#"{"event":"result","turns":2,"winner":1,"reason":"lightest"}"#,
            ]
        );
    }
}

#[test]
fn pile_game_equals_cards_on_random_games() {
    let mut rng = ChaCha8Rng::seed_from_u64(1);
    for round in 0..40 {
        let (n, c) = (rng.random_range(1..=12), rng.random_range(1..=60));
        let (t, seed) = (rng.random_range(1..=4000), rng.random::<u32>());
        let game =
            format!("{n} {c} {t} --seed {seed} --format {}", ["text", "json"][round / 2 % 2]);
        let at_table =
            format!("pile-game {game} --on-fault abort --wait {}", WAIT_MODES[round % 2]);
        assert!(output(&at_table) == output(&format!("cards {game}")), "{at_table}");
    }
}

#[test]
fn the_most_players_and_weights_past_2_to_the_64_play_the_same() {
    assert!(
        output("pile-game 1024 9 150 --seed 1 --on-fault abort")
            == output("cards 1024 9 150 --seed 1")
    );
    for (format, weight) in
        [("text", " 21333341333334000000\n"), ("json", "[21333341333334000000]")]
    {
        let game =
            run(&format!("pile-game 1 4000000 1 --format {format} --on-fault abort"), "0 0 0");
        assert!(game.clean().contains(weight));
    }
}

#[test]
fn a_seed_is_the_stream_of_lrand48() {
    let piped = run("cards 1021 2 1", "1321405333 101558674 1824353598").clean();
    assert_eq!(output("cards 1021 2 1 --seed 43"), piped);
    assert_eq!(output("cards 4 5 1000 --seed 43").matches("turn ").count(), 74);
}

#[test]
fn the_sample_stream_is_plain_numbers_and_enough_for_the_readme_s_game() {
    let words = include_str!("../../samples/numbers.txt").split_whitespace();
    assert_eq!(words.map(|word| word.parse::<u32>().is_ok()).collect::<Vec<_>>(), [true; 300]);
    assert_eq!(
        output("pile-game 4 5 100 < samples/numbers.txt"),
        output("cards 4 5 100 < samples/numbers.txt")
    );
}

#[test]
fn each_turn_is_printed_as_soon_as_its_numbers_have_come() {
    for program in PROGRAMS {
        let mut game = start(&format!("{program} 2 3 2"));
        game.feed("0 1 1\n1 0");
        eventually("the first turn", || game.stdout() == FIRST_TURN);
        game.feed(" 0 and this is never judged");
        assert_eq!(game.finish().clean(), [FIRST_TURN, SECOND_TURN, RESULT].concat());
    }
}

#[test]
fn a_title_is_skipped_with_one_note() {
    for program in PROGRAMS {
        let game =
            run(&format!("{program} 2 3 2 --format summary"), format!("Dice\nx,y,z\n{TWO_TURNS}"));
        assert_eq!(game.refused(0, &["line 1: \"Dice\"", "line 2: \"x,y,z\""]), RESULT);
    }
}

#[test]
fn a_doubtful_number_gets_no_note_if_an_empty_pile_has_ended_the_game_before_it() {
    for program in PROGRAMS {
        let game = run(&format!("{program} 2 1 9 --format summary"), "0 0 1\n4.13812e+09 0 0\n");
        assert_eq!(game.clean(), "Game is over; player 1 has no cards left.\n");
    }
}

#[test]
fn row_labels_are_played_as_numbers_with_a_note() {
    for program in PROGRAMS {
        let game = run(&format!("{program} 2 3 2"), ",x\n0,1\n1,1\n2,0\n");
        let printed = game.refused(0, &["a title", "line 2", "row label", "index=False"]);
        assert_eq!(printed, [FIRST_TURN, SECOND_TURN, RESULT].concat());
    }
}

#[test]
fn piles_that_do_not_fit_in_memory_are_refused_in_one_line() {
    let game = |arguments| run(&format!("ulimit -v 300000; {arguments} 5 --seed 1"), "");
    for too_large in ["cards 1 10000000", "cards 100 100000", "pile-game 1 10000000"] {
        let refused = game(too_large);
        assert_eq!(refused.stderr.lines().count(), 1);
        assert_eq!(refused.refused(1, &["306 MiB", "lower C", "ulimit -v"]), "");
    }
    // At a table the limit is each player's own.
    assert_eq!(game("pile-game 100 100000").clean().matches("turn ").count(), 5);
}

#[test]
fn a_bad_stream_is_an_error_after_the_turns_before_it() {
    for program in PROGRAMS {
        for (rest, says) in [
            ("1 -5", &["line 2", "\"-5\"", "negative"][..]),
            ("\n0.5", &["line 3", "fraction"]),
            ("1 0 x", &["line 2", "\"x\"", "not a number"]),
            ("\x1b[2J", &["line 2", "\\u{1b}", "binary"]),
            ("18446744073709551616", &["too large"]),
            ("1,321,405", &["\"1,321,405\"", "leave out", "a space"]),
            ("1,#N/A,0", &["line 2", "#N/A", "spreadsheet"]),
            ("1 0", &["turn 2"]),
        ] {
            let game = run(&format!("{program} 2 3 2"), format!("0 1 1\n{rest}"));
            assert_eq!(game.refused(1, says), FIRST_TURN);
        }
        assert_eq!(run(&format!("{program} 2 3 2 < /dev/zero"), "").refused(1, &["binary"]), "");
        assert_eq!(run(&format!("{program} 2 3 2 < /"), "").refused(1, &["directory"]), "");
    }
}

#[test]
fn ridiculous_arguments_are_refused_with_the_limits() {
    for program in PROGRAMS {
        for (arguments, says) in [
            ("4 5", "<T>"),
            ("0 5 9", "1 to 1024"),
            ("-1 5 9", "1 to 1024"),
            ("1025 5 9", "1 to 1024"),
            ("4 0 9", "1 to 10000000"),
            ("4 2500001 9", "at most 2500000"),
            ("4 5 many", "whole number"),
            ("4 5 9 --seed 4294967296", "0 to 4294967295"),
        ] {
            assert_eq!(run(&format!("{program} {arguments}"), "").refused(2, &[says]), "");
        }
    }
    run("cards 4 5 9 --stats", "").refused(2, &["--stats"]);
}
