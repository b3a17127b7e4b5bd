//! What /proc and /dev/shm say about a table.

use std::fs;
use std::path::PathBuf;
use std::thread::sleep;
use std::time::Duration;

use nix::unistd::Pid;

use super::eventually;

/// A field of /proc/PID/status. Empty if the process is gone.
pub fn status(pid: Pid, field: &str) -> String {
    let text = fs::read_to_string(format!("/proc/{pid}/status")).unwrap_or_default();
    let value = text.lines().find_map(|line| line.strip_prefix(field)?.strip_prefix(':'));
    value.unwrap_or_default().trim().to_owned()
}

pub fn is_stopped(pid: Pid) -> bool {
    status(pid, "State").starts_with('T')
}

pub fn is_alive(pid: Pid) -> bool {
    status(pid, "State").starts_with(['R', 'S', 'D', 'T'])
}

fn stat(pid: Pid) -> Option<(String, Vec<String>)> {
    let text = fs::read_to_string(format!("/proc/{pid}/stat")).ok()?;
    let (name, fields) = text.split_once('(')?.1.rsplit_once(") ")?;
    Some((name.to_owned(), fields.split(' ').map(str::to_owned).collect()))
}

/// The living children, by name.
pub fn children_of(parent: Pid) -> Vec<(String, Pid)> {
    let names = fs::read_dir("/proc").unwrap().flatten().map(|entry| entry.file_name());
    let pids = names.filter_map(|name| name.to_str()?.parse().ok().map(Pid::from_raw));
    let child = |pid| {
        let (name, fields) = stat(pid)?;
        (fields[0] != "Z" && fields[1] == parent.to_string()).then_some((name, pid))
    };
    let mut children: Vec<_> = pids.filter_map(child).collect();
    children.sort();
    children
}

pub fn players_of(referee: Pid) -> Vec<(String, Pid)> {
    children_of(referee).into_iter().filter(|(name, _)| name.starts_with("player-")).collect()
}

/// A path to the unlinked segment, through the referee's open files.
pub fn segment_of(referee: Pid) -> PathBuf {
    let files = fs::read_dir(format!("/proc/{referee}/fd")).unwrap().flatten();
    let mut files = files.map(|file| file.path());
    files.find(|file| file.read_link().is_ok_and(|it| it.starts_with("/dev/shm"))).unwrap()
}

pub fn segment_names_of(referee: Pid) -> Vec<String> {
    let entries = fs::read_dir("/dev/shm").unwrap().flatten();
    let names = entries.map(|entry| entry.file_name().to_string_lossy().into_owned());
    names.filter(|name| name.starts_with(&format!("card-table-{referee}-"))).collect()
}

/// Waits until no player has run for a while, as when the referee is blocked or paused.
pub fn await_sleep(players: &[(String, Pid)]) {
    let activity = || -> Vec<_> {
        let fields = ["State", "voluntary_ctxt_switches", "nonvoluntary_ctxt_switches"];
        players.iter().map(|&(_, pid)| fields.map(|field| status(pid, field))).collect()
    };
    eventually("the players to sleep", || {
        let before = activity();
        sleep(Duration::from_millis(200));
        before == activity() && before.iter().all(|[state, ..]| state.starts_with('S'))
    });
}
