//! Jobs that run programs, side by side.
//!
//! Each job has a process and not a thread, so that every orphan is known to be that job's.

use std::io::{self, Write};
use std::time::{Duration, Instant};

use nix::libc;
use nix::sys::prctl;
use nix::sys::signal::kill;
use nix::sys::wait::{Id, WaitPidFlag, WaitStatus, waitid};
use nix::unistd::Pid;

use super::descendants::{children, end_all_but, end_stopped};
use super::keeper::{DISMISSAL, Keeper};
use crate::checkers::os::pipe::{Pipe, read_some};
use crate::support::os::children::Children;
use crate::support::os::clock::TICK;

const TIME_TO_TIDY_UP: Duration = Duration::from_secs(2);

/// Dropping them ends the workers and all that they started.
pub struct Workers {
    busy: Vec<Worker>,
    /// Children from before a shell's `exec`, which are not ours to end.
    inherited: Vec<Pid>,
    /// False if they cannot see what a program makes, and so run one program at a time.
    pub can_listen: bool,
}

struct Worker {
    job: usize,
    slot: usize,
    pid: Pid,
    answer: Pipe,
    _process: Children,
}

impl Workers {
    pub fn new() -> nix::Result<Self> {
        // What a killed worker leaves then comes to us.
        prctl::set_child_subreaper(true)?;
        let can_listen = Keeper::can_listen();
        Ok(Self { busy: Vec::new(), inherited: children().collect(), can_listen })
    }

    pub fn busy(&self) -> usize {
        self.busy.len()
    }

    pub fn start(&mut self, job: usize, work: impl FnOnce(&Keeper) -> Vec<u8>) -> io::Result<()> {
        let (reader, mut writer) = io::pipe()?;
        let (can_listen, mut process) = (self.can_listen, Children::default());
        let slot =
            (0..).find(|&slot| self.busy.iter().all(|it| it.slot != slot)).unwrap_or_default();
        let pid = process.fork("keeper", move || {
            let Ok(keeper) = Keeper::take_office(can_listen, slot) else {
                return libc::EXIT_FAILURE;
            };
            writer.write_all(&work(&keeper)).map_or(libc::EXIT_FAILURE, |()| libc::EXIT_SUCCESS)
        })?;
        self.busy.push(Worker {
            job,
            slot,
            pid,
            answer: Pipe::new(Some(reader)),
            _process: process,
        });
        Ok(())
    }

    /// Waits for a tick at most. Returns a job that has ended, with what its work returned, which
    /// is nothing if the worker was killed or stopped.
    pub fn await_answer(&mut self) -> Option<(usize, Vec<u8>)> {
        for Worker { pid, .. } in &self.busy {
            let change = waitid(Id::Pid(*pid), WaitPidFlag::WSTOPPED | WaitPidFlag::WNOHANG);
            // If we continued it, its program could stop it again for ever.
            if let Ok(WaitStatus::Stopped(..)) = change {
                end_stopped(*pid);
            }
        }
        let has_ended = |worker: &Worker| worker.answer.is_closed();
        if !self.busy.iter().any(has_ended) {
            read_some(self.busy.iter_mut().map(|worker| &mut worker.answer), TICK);
        }
        let Worker { job, answer, _process: process, .. } =
            self.busy.swap_remove(self.busy.iter().position(has_ended)?);
        drop(process);
        if answer.bytes.is_empty() {
            self.end_orphans();
        }
        Some((job, answer.bytes))
    }

    fn end_orphans(&self) {
        let workers = self.busy.iter().map(|worker| worker.pid);
        end_all_but(&Vec::from_iter(workers.chain(self.inherited.iter().copied())));
    }
}

impl Drop for Workers {
    fn drop(&mut self) {
        self.busy.iter().for_each(|worker| _ = kill(worker.pid, DISMISSAL));
        let start = Instant::now();
        while !self.busy.is_empty() && start.elapsed() < TIME_TO_TIDY_UP {
            self.await_answer();
        }
        if !self.busy.is_empty() {
            self.busy.clear();
            self.end_orphans();
        }
    }
}
