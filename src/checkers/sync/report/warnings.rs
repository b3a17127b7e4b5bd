//! Warnings, in words.

use super::narrator::Narrator;
use super::steps::describe;
use super::wording::{Witness, Wording};
use crate::checkers::sync::model::clue::Clue;

/// `clue` is what it is about.
pub fn warning(narrator: &Narrator<'_>, clue: &Clue) -> Wording {
    let steps = clue.steps();
    let who = |step: usize| narrator.title(narrator.actor(step));
    let message = match *clue {
        Clue::RunsOn { exec, .. } => {
            format!("after a failed exec, {} goes on in its parent's code", who(exec))
        }
        Clue::PastTheEnd { access, .. } => {
            format!("{} touches shared memory beyond the size that it was made with", who(access))
        }
        Clue::StrayPointer { read, .. } => {
            format!("{} reads from shared memory an address that is another process's", who(read))
        }
        Clue::OpenLock { .. } => "a semaphore that is used as a lock passes 1".to_owned(),
        Clue::Starved { wait } => format!(
            "{} waits for one lock nearly all the time, in most runs that were cut",
            who(wait)
        ),
        Clue::Stale { .. } => "the program uses an object that was there before".to_owned(),
        Clue::Killed { death, .. } => format!(
            "{} {} before it has set its handler",
            who(death),
            describe(narrator, death).does
        ),
        _ => format!("{} gives up after a call has failed", who(steps[0])),
    };
    let witnesses = steps.into_iter().filter(|&it| narrator.site(narrator.actor(it)).is_own);
    Wording {
        witnesses: witnesses.map(|it| witness(narrator, it)).collect(),
        ..Wording::new(message)
    }
}

pub fn endless() -> Wording {
    let help = Some("if the program does end, give it less work or raise --time".to_owned());
    Wording { help, ..Wording::new("no run has reached its end".to_owned()) }
}

pub fn witness(narrator: &Narrator<'_>, entry: usize) -> Witness {
    let step = describe(narrator, entry);
    let verb = step.does.split([' ', ',']).next().unwrap_or_default().trim_end_matches('s');
    Witness {
        actor: step.actor,
        does: narrator.callee(step.actor, verb),
        label: step.in_full.replacen(&step.does, &narrator.deed(entry), 1),
    }
}
