//! `--inject`: a signal from outside, at one step of the run.

use nix::libc;

use super::world::{Stirred, World};
use crate::sync_check::order::schedule::Schedule;
use crate::sync_check::order::trace::{Note, ProcessId};
use crate::sync_check::settings::Injection;

/// False if there is nobody to send it to just now.
pub fn inject(world: &mut World<'_>, injection: Injection, schedule: &mut Schedule) -> bool {
    let living: Vec<ProcessId> = world.living_processes().collect();
    let (first, children): (Vec<ProcessId>, Vec<ProcessId>) =
        living.iter().partition(|&&it| it == ProcessId::FIRST);
    let (victims, signal) = match injection {
        Injection::KillChild if children.is_empty() => return false,
        Injection::KillChild => (vec![schedule.pick(&children)], libc::SIGKILL),
        Injection::KillParent => (first, libc::SIGKILL),
        Injection::Interrupt => (living, libc::SIGINT),
    };
    for victim in victims {
        if let Some((&id, _)) = world.tasks.iter().find(|(_, task)| task.process == victim) {
            world.note(id, Note::Injected { signal });
        }
        world.processes[victim.index()].leader.signal(signal);
    }
    world.stir(Stirred::Signals);
    true
}
