//! The calls that send signals. None may reach a process outside the run.

use nix::unistd::Pid;
use syscalls::Sysno;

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
