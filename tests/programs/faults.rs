//! Players are killed and stopped from outside.

use std::os::unix::fs::MetadataExt;
use std::thread::sleep;
use std::time::Duration;

use nix::sys::signal::Signal::{self, *};
use nix::sys::signal::kill;
use nix::unistd::Pid;

use crate::support::running::{Running, start_unread};
use crate::support::{WAIT_MODES, eventually, output, processes, run, start_seated};

const NUMBERS: &str = "0 0 1  1 1 2  2 0 3\n";

fn three_turns() -> String {
    run("cards 4 5 3", NUMBERS).clean()
}

/// Hits the second player, and waits for the report and for a new table.
fn hit_and_await_reseat(game: &Running, hit: impl FnOnce(Pid)) -> String {
    let (before, (_, victim)) = (game.stderr(), game.players(4).swap_remove(1));
    hit(victim);
    eventually("the report", || game.stderr().len() > before.len());
    eventually("a new player", || game.players(4)[1].1 != victim);
    game.stderr()[before.len()..].to_owned()
}

#[test]
fn players_are_named_children_on_one_unlinked_private_segment() {
    for (command, first) in [("referee --delay 1h", 0), ("pile-game 4 5 3", 1)] {
        let game = start_seated(command);
        let children = processes::children_of(game.pid());
        let names: Vec<_> = children.iter().map(|(name, _)| name.clone()).collect();
        assert_eq!(names, [0, 1, 2, 3].map(|index| format!("player-{}", first + index)));
        for pid in children.iter().map(|child| child.1).chain([game.pid()]) {
            let maps = std::fs::read_to_string(format!("/proc/{pid}/maps")).unwrap();
            let shared: Vec<_> = maps
                .lines()
                .filter(|line| line.contains("/card-table-"))
                .filter(|line| line.contains("rw-s"))
                .collect();
            assert!(matches!(shared[..], [line] if line.ends_with("(deleted)")), "{maps}");
            assert_eq!(processes::status(pid, "Threads"), "1");
        }
        let files = std::fs::read_dir(format!("/proc/{}/fd", game.pid())).unwrap().flatten();
        let mut files = files.map(|file| file.path());
        let segment = files.find(|file| file.read_link().unwrap().starts_with("/dev/shm")).unwrap();
        assert_eq!(segment.metadata().unwrap().mode() & 0o777, 0o600);
    }
}

#[test]
fn any_fatal_signal_is_one_line_and_deaths_while_blocked_on_input_never_add_up() {
    const SIGNALS: [Signal; 13] = [
        SIGKILL, SIGTERM, SIGINT, SIGHUP, SIGQUIT, SIGSEGV, SIGBUS, SIGABRT, SIGPIPE, SIGALRM,
        SIGUSR1, SIGXFSZ, SIGFPE,
    ];
    for mode in WAIT_MODES {
        let mut game = start_seated(&format!("ulimit -c 0; pile-game 4 5 3 --wait {mode}"));
        for signal in SIGNALS.into_iter().cycle().take(26) {
            let report = hit_and_await_reseat(&game, |pid| kill(pid, signal).unwrap());
            assert!(report.contains("player-2") && report.contains(signal.as_str()), "{report}");
            assert_eq!(report.lines().count(), 1, "{report}");
        }
        let realtime = |pid| _ = output(&format!("sh -c 'kill -40 {pid}'"));
        assert!(hit_and_await_reseat(&game, realtime).contains("signal 40"));
        game.feed(NUMBERS);
        assert_eq!(game.finish().stdout, three_turns());
    }
}

#[test]
fn deaths_while_blocked_on_output_are_reseated_and_never_add_up() {
    for command in ["referee --seed 1 --rounds 300", "pile-game 4 500 9000 --seed 1"] {
        let mut game = start_unread(&format!("{command} --timeout 1s"));
        processes::await_sleep(&game.players(4));
        for _ in 0..25 {
            hit_and_await_reseat(&game, |pid| kill(pid, SIGKILL).unwrap());
        }
        game.read_stdout();
        let finished = game.finish();
        assert!(
            finished.status.success() && finished.stdout == output(command),
            "{}",
            finished.stderr
        );
    }
}

#[test]
fn a_stopped_player_times_out_only_once_the_table_waits_on_it() {
    let mut game = start_seated("pile-game 4 5 3 --timeout 500ms");
    processes::await_sleep(&game.players(4));
    kill(game.players(4)[1].1, SIGSTOP).unwrap();
    sleep(Duration::from_secs(1));
    assert_eq!(game.stderr(), "");
    game.feed(NUMBERS);
    assert_eq!(game.finish().refused(0, &["player-2", "stopped", "500ms"]), three_turns());
}

#[test]
fn timeout_0_waits_for_a_stopped_player() {
    let mut game = start_seated("pile-game 4 5 3 --timeout 0");
    let debugged = game.players(4)[1].1;
    kill(debugged, SIGSTOP).unwrap();
    game.feed(NUMBERS);
    sleep(Duration::from_millis(500));
    assert!(processes::is_stopped(debugged));
    kill(debugged, SIGCONT).unwrap();
    assert_eq!(game.finish().clean(), three_turns());
}

#[test]
fn time_with_the_referee_stopped_does_not_count() {
    let mut game = start_seated("pile-game 4 5 3 --timeout 1s --on-fault abort");
    processes::await_sleep(&game.players(4));
    kill(game.players(4)[1].1, SIGSTOP).unwrap();
    game.feed(NUMBERS);
    sleep(Duration::from_millis(150));
    game.signal_group(SIGSTOP);
    sleep(Duration::from_millis(1500));
    game.signal(SIGCONT);
    sleep(Duration::from_millis(150));
    game.signal_group(SIGCONT);
    assert_eq!(game.finish().clean(), three_turns());
}

#[test]
fn a_slow_start_that_makes_progress_is_no_timeout() {
    let game =
        output("pile-game 2 5000000 1 --seed 1 --timeout 300ms --on-fault abort --format summary");
    assert!(game.starts_with("No more turns."));
}

#[test]
fn abort_describes_the_table_and_leaves_the_start_of_the_clean_output() {
    let game = start_seated("referee --rounds 5000 --delay 1ms --on-fault abort");
    eventually("a minor round", || game.stdout().contains("P0"));
    kill(game.players(4)[2].1, SIGKILL).unwrap();
    let finished = game.finish();
    assert_eq!(finished.status.code(), Some(3));
    let report: Vec<_> = finished.stderr.lines().collect();
    assert!(report[0].contains("player-2") && report[0].contains("SIGKILL"), "{report:?}");
    assert!(report[2].ends_with("'s turn") && report[6].ends_with("dead"), "{report:?}");
    assert!(report[3..8].iter().all(|line| line.contains("semaphore") && line.contains("state")));
    let replay =
        report[8].trim_start().strip_prefix("replay: ").unwrap().replace("--delay 1ms", "");
    let replayed = start_seated(&replay);
    eventually("the replay", || replayed.stdout().len() >= finished.stdout.len());
    assert!(finished.stdout.ends_with('\n') && replayed.stdout().starts_with(&finished.stdout));
}
