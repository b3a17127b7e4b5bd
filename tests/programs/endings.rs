//! The referee is ended, or the system refuses it something. `finish` checks that nothing is left.

use std::fs;

use nix::sys::signal::Signal::*;
use nix::sys::signal::kill;

use crate::support::running::start_unread;
use crate::support::{eventually, output, processes, run, start, start_seated};

const ENDLESS: [&str; 2] =
    ["referee --seed 1 --rounds 999999999", "pile-game 4 99999 999999999 --seed 1"];

#[test]
fn a_signal_to_the_referee_or_its_group_ends_it_with_a_whole_line_and_no_fault() {
    let file = tempfile::NamedTempFile::new().unwrap();
    for (command, signal) in
        ENDLESS.iter().flat_map(|command| [SIGINT, SIGTERM, SIGHUP, SIGALRM].map(|s| (command, s)))
    {
        for to_group in [false, true] {
            let game = start_seated(&format!("{command} > {}", file.path().display()));
            eventually("some output", || file.as_file().metadata().unwrap().len() > 0);
            if to_group {
                game.signal_group(signal)
            } else {
                game.signal(signal)
            }
            game.finish().died_quietly_by(signal);
            assert_eq!(fs::read(file.path()).unwrap().last(), Some(&b'\n'));
        }
    }
}

#[test]
fn a_signal_gets_through_while_blocked_on_input_output_or_a_delay() {
    for command in ["pile-game 4 5 9", ENDLESS[0], ENDLESS[1], "referee --delay 1h"] {
        let game = start_unread(command);
        processes::await_sleep(&game.players(4));
        game.signal(SIGTERM);
        game.finish().died_quietly_by(SIGTERM);
    }
}

#[test]
fn a_signal_inherited_as_ignored_stays_ignored() {
    let mut game = start_seated("trap '' HUP; pile-game 4 5 1 --format summary");
    game.signal_group(SIGHUP);
    game.feed("0 0 1\n");
    assert_eq!(game.finish().clean(), "No more turns. Player 1 wins.\n");
}

#[test]
fn killing_the_referee_takes_even_stopped_players_with_it() {
    // Ignored, since the kernel hangs up on an orphaned group that has a stopped member.
    for command in ENDLESS.map(|command| format!("trap '' HUP; {command} --format summary")) {
        let game = start(&command);
        let players = game.players(4);
        kill(players[0].1, SIGSTOP).unwrap();
        game.signal(SIGKILL);
        game.finish().died_quietly_by(SIGKILL);
        eventually("no player", || !players.iter().any(|&(_, pid)| processes::is_alive(pid)));
    }
}

#[test]
fn the_next_run_removes_a_dead_referee_s_name_and_no_other() {
    let (gone, alive) = (output("sh -c 'echo $$'").trim().to_owned(), std::process::id());
    let files = [
        (format!("{gone}-0badcafe"), "\0\0"),
        (format!("{alive}-0badcafe"), ""),
        (format!("{gone}-results.txt"), ""),
        (format!("{gone}-0badcafe.old"), ""),
        (format!("0{gone}-0badcafe"), ""),
        (format!("20261224-{alive:08}"), ""),
        (format!("{gone}-20261224"), "results"),
    ]
    .map(|(name, contents)| (format!("/dev/shm/card-table-{name}"), contents));
    files.iter().for_each(|(path, contents)| fs::write(path, contents).unwrap());
    output("referee --rounds 1");
    let were_kept = files.map(|(path, _)| fs::remove_file(path).is_ok());
    assert_eq!(were_kept, [false, true, true, true, true, true, true]);
}

#[test]
fn a_closed_pipe_is_a_quiet_sigpipe() {
    for command in [ENDLESS[0], ENDLESS[1], "cards 4 99999 999999999 --seed 1"] {
        let mut game = start_unread(command);
        game.close_stdout();
        game.finish().died_quietly_by(SIGPIPE);
    }
}

#[test]
fn output_that_fails_is_exit_1_with_the_cause() {
    for command in ["referee --format summary", ENDLESS[0], ENDLESS[1], "cards 4 5 9 --seed 1"] {
        run(&format!("{command} > /dev/full"), "").refused(1, &["stdout", "No space left"]);
    }
    run("referee --trace /dev/full", "").refused(1, &["/dev/full", "No space left"]);
    run("referee --trace /no/such/folder", "").refused(1, &["/no/such/folder"]);
}

#[test]
fn a_segment_that_cannot_be_made_is_exit_1_with_the_cause() {
    run("ulimit -f 16; referee", "").refused(1, &["shared memory", "File too large", "ulimit -f"]);
}

#[test]
fn output_past_the_limit_on_file_size_names_that_limit() {
    let file = tempfile::NamedTempFile::new().unwrap();
    let command = format!("ulimit -f 1000; {} > {}", ENDLESS[0], file.path().display());
    run(&command, "").refused(1, &["stdout", "ulimit -f"]);
}

#[test]
fn no_time_is_too_long_to_be_refused_or_waited_for() {
    const LONGEST: &str = "18446744073709551615s";
    for option in ["--timeout", "--delay"] {
        for time in
            [format!("{LONGEST} 1000ms"), format!("500ms{LONGEST}500ms"), format!("9{LONGEST}")]
        {
            run(&format!("referee {option} '{time}'"), "").refused(2, &[option, "out of range"]);
        }
        run(&format!("referee {option} '1s 5'"), "").refused(2, &[option, "unit"]);
    }
    let game = start_seated(&format!("referee --timeout {LONGEST} --delay '{LONGEST} 0.5 s'"));
    processes::await_sleep(&game.players(4));
    game.signal(SIGTERM);
    game.finish().died_quietly_by(SIGTERM);
}
