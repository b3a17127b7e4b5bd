//! Signals: none may reach a process outside the run, and an ignored one may change nothing.

use nix::libc;
use nix::unistd::Pid;
use procfs::process::Process;
use syscalls::Sysno;

use crate::os::tracing::tracee::{Signals, Tracee};
use crate::sync_check::control::record::Caveat;
use crate::sync_check::control::task::Call;
use crate::sync_check::control::world::{Stirred, World};
use crate::sync_check::order::schedule::TaskId;
use crate::sync_check::order::trace::{Channel, ProcessId};

pub fn before(world: &mut World<'_>, id: TaskId, call: &Call, arguments: &mut [u64; 6]) {
    let index = match call.number {
        Sysno::kill | Sysno::tkill | Sysno::rt_sigqueueinfo | Sysno::pidfd_send_signal => 1,
        Sysno::tgkill | Sysno::rt_tgsigqueueinfo => 2,
        _ => return,
    };
    let living: Vec<ProcessId> = world.living_processes().collect();
    let named = world.process_by_pid(Pid::from_raw(call.int(0).saturating_abs()));
    let targets = match call.int(0) {
        _ if call.number == Sysno::pidfd_send_signal => living,
        0 => living,
        -1 => Vec::new(),
        ..0 => named.map_or(Vec::new(), |_| living),
        _ => Vec::from_iter(named.filter(|process| living.contains(process))),
    };
    if targets.is_empty() {
        // Signal 0 gives the same answer, and does nothing.
        arguments[index] = 0;
        world
            .caveats
            .extend((named.is_none() && call.int(index) != 0).then_some(Caveat::DroppedSignal));
    } else if call.int(index) != 0 {
        world.release(
            id,
            targets.into_iter().map(|target| Channel::Signal(target, call.int(index))),
        );
        world.stir(Stirred::Signals);
    }
}

#[derive(Default)]
pub struct Dispositions {
    pub handled: Signals,
    ignored: Signals,
}

pub fn dispositions(tracee: Tracee) -> Dispositions {
    let by_default = Signals::of([libc::SIGCHLD, libc::SIGURG, libc::SIGWINCH]);
    let status = Process::new(tracee.0.as_raw()).and_then(|process| process.status());
    status.map_or(Dispositions::default(), |status| Dispositions {
        handled: Signals(status.sigcgt),
        ignored: Signals(status.sigign | by_default.0 & !status.sigcgt),
    })
}

/// Under `ptrace` even an ignored signal would cut a long transfer short. Returns the former mask.
pub fn block_ignored(tracee: Tracee, call: &Call) -> nix::Result<Option<Signals>> {
    let can_be_partial = match call.number {
        Sysno::write | Sysno::sendto => call.arguments[2] > libc::PIPE_BUF as u64,
        Sysno::recvfrom => call.int(3) & libc::MSG_WAITALL != 0,
        number => matches!(number, Sysno::writev | Sysno::sendmsg),
    };
    if !can_be_partial {
        return Ok(None);
    }
    let mask = tracee.blocked_signals()?;
    tracee.block_signals(Signals(mask.0 | dispositions(tracee).ignored.0)).map(|()| Some(mask))
}

pub fn has_signal(tracee: Tracee) -> nix::Result<bool> {
    Ok(tracee.pending_signals()?.0 & !tracee.blocked_signals()?.0 != 0)
}
