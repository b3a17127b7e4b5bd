//! Players are killed and stopped from outside.

use std::ffi::OsStr;
use std::os::unix::ffi::OsStrExt;
use std::os::unix::fs::MetadataExt;
use std::thread::sleep;
use std::time::Duration;

use nix::sys::signal::Signal::{self, *};
use nix::sys::signal::kill;
use nix::unistd::Pid;

use crate::support::running::{Finished, Running, start_unread};
use crate::support::{WAIT_MODES, c, eventually, output, processes, run, start, start_seated};

const NUMBERS: &str = "0 0 1  1 1 2  2 0 3\n";

fn three_turns() -> String {
    run("cards 4 5 3", NUMBERS).clean()
}

/// Hits the second player, and waits for the report and for a new table.
fn hit_and_await_restart(game: &Running, hit: impl FnOnce(Pid)) -> String {
    let (before, (_, victim)) = (game.stderr(), game.players(4).swap_remove(1));
    hit(victim);
    eventually("the report", || game.stderr().len() > before.len());
    eventually("a new player", || game.players(4)[1].1 != victim);
    game.stderr()[before.len()..].to_owned()
}

#[test]
fn players_are_named_children_on_one_unlinked_private_segment() {
    for (command, first) in [("referee --delay 1h", 0), ("umask 277; pile-game 4 5 3", 1)] {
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
        let segment = processes::segment_of(game.pid());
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
            let report = hit_and_await_restart(&game, |pid| kill(pid, signal).unwrap());
            assert!(report.contains("player-2") && report.contains(signal.as_str()), "{report}");
            assert_eq!(report.lines().count(), 1, "{report}");
        }
        let realtime = |pid| _ = output(&format!("sh -c 'kill -40 {pid}'"));
        assert!(hit_and_await_restart(&game, realtime).contains("signal 40"));
        game.feed(NUMBERS);
        assert_eq!(game.finish().stdout, three_turns());
    }
}

#[test]
fn deaths_while_blocked_on_output_are_restarted_and_never_add_up() {
    for command in ["referee --seed 1 --rounds 300", "pile-game 4 500 9000 --seed 1"] {
        let mut game = start_unread(command);
        processes::await_sleep(&game.players(4));
        for _ in 0..25 {
            hit_and_await_restart(&game, |pid| kill(pid, SIGKILL).unwrap());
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
    // On a busy machine others may time out too, before this and after the restart.
    game.feed("0 0 1\n");
    eventually("the first turn", || game.stdout().starts_with("turn 1"));
    processes::await_sleep(&game.players(4));
    let before = game.stderr();
    kill(game.players(4)[1].1, SIGSTOP).unwrap();
    sleep(Duration::from_secs(1));
    assert_eq!(game.stderr(), before);
    game.feed(NUMBERS.strip_prefix("0 0 1").unwrap());
    let Finished { status, stdout, stderr } = game.finish();
    let report = stderr[before.len()..].lines().next().unwrap();
    assert!(report.contains("player-2") && report.contains("stopped and timed out after 500ms"));
    assert_eq!((status.code(), stdout), (Some(0), three_turns()));
}

#[test]
fn timeout_0_waits_for_a_stopped_player_for_longer_than_the_default() {
    let mut game = start_seated("pile-game 4 5 3 --timeout 0");
    let debugged = game.players(4)[1].1;
    kill(debugged, SIGSTOP).unwrap();
    game.feed(NUMBERS);
    sleep(Duration::from_secs(6));
    assert!(processes::is_stopped(debugged));
    kill(debugged, SIGCONT).unwrap();
    assert_eq!(game.finish().clean(), three_turns());
}

#[test]
fn time_with_the_referee_stopped_does_not_count() {
    let mut game = start_seated("pile-game 4 5 3 --timeout 4s --on-fault abort");
    processes::await_sleep(&game.players(4));
    kill(game.players(4)[1].1, SIGSTOP).unwrap();
    game.feed(NUMBERS);
    sleep(Duration::from_millis(150));
    game.signal_group(SIGSTOP);
    sleep(Duration::from_millis(4500));
    game.signal(SIGCONT);
    sleep(Duration::from_millis(150));
    game.signal_group(SIGCONT);
    assert_eq!(game.finish().clean(), three_turns());
}

#[test]
fn a_slow_start_that_makes_progress_is_no_timeout() {
    let game =
        start("pile-game 1 10000000 1 --seed 1 --timeout 3s --on-fault abort --format summary");
    let player = game.players(1)[0].1;
    // It builds its list in short bursts, for longer than the timeout in all.
    for _ in 0..20 {
        _ = kill(player, SIGSTOP);
        sleep(Duration::from_millis(200));
        let memory = processes::status(player, "VmRSS");
        _ = kill(player, SIGCONT);
        eventually("progress", || {
            memory.is_empty() || processes::status(player, "VmRSS") != memory
        });
        if !processes::is_alive(player) {
            break;
        }
    }
    assert!(game.finish().clean().starts_with("No more turns."));
}

#[test]
fn an_extra_post_is_a_wake_up_out_of_turn() {
    let extra_post = c::build("tests/programs/support/extra_post.c", "");
    let mut game = start_seated("pile-game 4 5 3 --explain");
    eventually("the roll call", || game.stderr().contains("has checked"));
    let story = game.stderr();
    let layout = story.lines().find(|line| line.contains("semaphores:")).unwrap();
    let extent: Vec<usize> = layout.split(' ').filter_map(|word| word.parse().ok()).collect();
    let second = extent[0] + extent[1] / 5;
    output(&format!("{extra_post} {} {second}", processes::segment_of(game.pid()).display()));
    eventually("the report", || game.stderr().contains("restarting"));
    game.feed(NUMBERS);
    let Finished { status, stdout, stderr } = game.finish();
    let report = stderr.lines().find(|line| line.starts_with("pile-game:")).unwrap();
    assert!(report.contains("player-2") && report.contains("was woken out of turn"), "{report}");
    assert_eq!((status.code(), stdout), (Some(0), three_turns()));
}

#[test]
fn a_fault_s_line_never_splits_a_line_of_stdout_in_the_same_pipe() {
    let command = "pile-game 40 500 3000 --seed 1 --format json";
    let mut game = start_unread(&format!("{command} 2>&1"));
    let players = game.players(40);
    processes::await_sleep(&players);
    kill(players[1].1, SIGKILL).unwrap();
    eventually("the referee to reap it", || processes::status(players[1].1, "State").is_empty());
    game.read_stdout();
    let both = game.finish().clean();
    let (reports, events): (Vec<_>, Vec<_>) =
        both.lines().partition(|it| it.starts_with("pile-game:"));
    assert!(reports.len() == 1 && events.into_iter().eq(output(command).lines()), "{reports:?}");
}

#[test]
fn the_report_comes_last_and_replays_a_file_of_any_name() {
    let folder = tempfile::tempdir().unwrap();
    let name = OsStr::from_bytes(b"it's \x1b[2J\n\xff.pbn");
    std::fs::copy("samples/deals.pbn", folder.path().join(name)).unwrap();
    let cd = format!("cd {}", folder.path().display());
    let game =
        start_seated(&format!("{cd}; referee --deals *.pbn --delay 1h --on-fault abort 2>&1"));
    eventually("the deal", || game.stdout().contains("Major round 1"));
    kill(game.players(4)[2].1, SIGKILL).unwrap();
    let Finished { status, stdout, .. } = game.finish();
    assert!(status.code() == Some(3) && !stdout.contains(['\x1b', '\u{fffd}']), "{stdout}");
    let replay = stdout.lines().last().unwrap().trim_start().strip_prefix("replay: ").unwrap();
    let replayed = run("bash", format!("{cd}; {}", replay.replace("--delay 1h", ""))).clean();
    assert_eq!(replayed, output("referee --deals samples/deals.pbn"));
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
