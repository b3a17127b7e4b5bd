//! `--wait`: what the processes do while it is not their turn.

use nix::sched::{CpuSet, sched_getaffinity, sched_setaffinity};
use nix::unistd::Pid;

use crate::support::{WAIT_MODES, eventually, processes, start_seated};

#[cfg(all(feature = "checkers", any(target_arch = "x86_64", target_arch = "aarch64")))]
#[test]
#[ignore = "long, and so left to .ci/run"]
fn waiters_who_stay_awake_get_no_report_from_sync_check_in_a_stripped_build() {
    let folder = tempfile::tempdir().unwrap();
    for (program, arguments) in [
        (env!("CARGO_BIN_EXE_referee"), "--seed 1 --rounds 1"),
        (env!("CARGO_BIN_EXE_pile-game"), "3 3 4 --seed 1"),
    ] {
        let stripped = folder.path().join("game").display().to_string();
        crate::support::output(&format!("strip -o {stripped} {program}"));
        let checked = crate::support::run(
            &format!("sync-check --runs 3 --time 10m {stripped} {arguments}"),
            "",
        );
        assert!(checked.status.success(), "{}", checked.stdout);
    }
}

#[test]
fn a_table_that_waits_for_input_goes_to_sleep() {
    for mode in WAIT_MODES {
        let mut game = start_seated(&format!("pile-game 4 5 9 --wait {mode}"));
        game.feed("0 0 1\n");
        eventually("the turn", || game.stdout().starts_with("turn 1"));
        processes::await_sleep(&game.players(4));
    }
}

#[test]
fn no_process_leaves_the_cpus_that_the_user_allows() {
    let this_thread = Pid::from_raw(0);
    let all = sched_getaffinity(this_thread).unwrap();
    let last = (0..CpuSet::count()).rfind(|&cpu| all.is_set(cpu).unwrap()).unwrap();
    let mut only_last = CpuSet::new();
    only_last.set(last).unwrap();
    for (mode, mask) in [("sleep", all), ("auto", only_last)] {
        sched_setaffinity(this_thread, &mask).unwrap();
        let game = start_seated(&format!("referee --rounds 999999999 --wait {mode}"));
        eventually("some play", || game.stdout().contains("Major round 20 "));
        for pid in game.players(4).into_iter().map(|player| player.1).chain([game.pid()]) {
            assert_eq!(sched_getaffinity(pid), Ok(mask));
        }
    }
}
