//! The processes below this one, wherever they have moved to.
//!
//! A process can leave its group and its session, but not its ancestors: when its parent dies, it
//! becomes a child of the nearest *subreaper*. So a subreaper that ends its children until it has
//! none has ended all its descendants.

use std::collections::HashMap;

use nix::errno::Errno;
use nix::sys::signal::{Signal, kill, killpg};
use nix::sys::wait::{Id, WaitPidFlag, waitid};
use nix::unistd::{Pid, getpgid, getsid};

use crate::support::os::children::wait_for;

pub struct Process {
    pid: Pid,
    parent: Pid,
    pub resident_bytes: u64,
}

impl Process {
    fn read(process: procfs::process::Process) -> Option<Self> {
        let stat = process.stat().ok()?;
        let (pid, parent) = (Pid::from_raw(stat.pid), Pid::from_raw(stat.ppid));
        Some(Self { pid, parent, resident_bytes: stat.rss * procfs::page_size() })
    }
}

fn all_processes() -> impl Iterator<Item = procfs::process::Process> {
    procfs::process::all_processes().into_iter().flatten().flatten()
}

pub fn descendants() -> Vec<Process> {
    let mut by_parent: HashMap<Pid, Vec<Process>> = HashMap::new();
    for process in all_processes().filter_map(Process::read) {
        by_parent.entry(process.parent).or_default().push(process);
    }
    let (mut found, mut parents) = (Vec::new(), vec![Pid::this()]);
    while let Some(parent) = parents.pop() {
        for child in by_parent.remove(&parent).unwrap_or_default() {
            parents.push(child.pid);
            found.push(child);
        }
    }
    found
}

/// The kernel is asked, because a child's pid, unlike any other, stays its own until we reap it.
pub fn children() -> impl Iterator<Item = Pid> {
    let peek = WaitPidFlag::WEXITED | WaitPidFlag::WNOHANG | WaitPidFlag::WNOWAIT;
    let pids = all_processes().map(|process| Pid::from_raw(process.pid));
    pids.filter(move |&pid| waitid(Id::Pid(pid), peek) != Err(Errno::ECHILD))
}

/// Kills a stopped child. Its own children go first, or they could stop us, their new parent.
pub fn end_stopped(child: Pid) {
    // Their pids stay theirs, as it reaps nobody.
    descendants().iter().filter(|it| it.parent == child).for_each(|it| _ = end(&it.pid));
    _ = kill(child, Signal::SIGKILL);
}

/// Kills and reaps every child in another session than ours, but for the `spared`, and its heirs.
pub fn end_all_but(spared: &[Pid]) {
    let is_stranger = |pid: &Pid| !spared.contains(pid) && getsid(Some(*pid)) != getsid(None);
    loop {
        // A child that has become another user's cannot be killed, and so is not waited for.
        let killed: Vec<Pid> = children().filter(is_stranger).filter(end).collect();
        if killed.is_empty() {
            return;
        }
        for pid in killed {
            while wait_for(pid, 0) == Err(Errno::EINTR) {}
        }
    }
}

fn end(pid: &Pid) -> bool {
    // A whole group dies at one stroke, however fast it forks.
    _ = getpgid(Some(*pid)).and_then(|group| killpg(group, Signal::SIGKILL));
    kill(*pid, Signal::SIGKILL).is_ok()
}
