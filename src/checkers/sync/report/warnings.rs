//! Warnings, in words.

use super::content::Help;
use super::narrator::Narrator;
use super::steps::{describe, mention};
use super::wording::Wording;
use crate::checkers::sync::model::cause::Link;

/// `link` is what it is about.
pub fn warning(narrator: &Narrator<'_>, link: &Link) -> Wording {
    let steps = link.steps();
    let who = |step: usize| narrator.title(narrator.actor(step));
    let message = match *link {
        Link::RunsOn { exec, .. } => {
            format!("after a failed exec, {} goes on in its parent's code", who(exec))
        }
        Link::PastTheEnd { access, .. } => {
            format!("{} touches shared memory beyond the size that it was made with", who(access))
        }
        Link::PrivatePointer { read, .. } => {
            format!("{} reads from shared memory an address that is another process's", who(read))
        }
        Link::OpenLock { .. } => "a semaphore that is used as a lock goes above 1".to_owned(),
        Link::Starved { wait } => format!(
            "{} waits for one lock nearly all the time, in most runs that were stopped early",
            who(wait)
        ),
        Link::Unwaited { print, .. } => format!(
            "the first process ends while {} still has output to write, so a prompt or a grader can come first",
            who(print)
        ),
        Link::Stale { .. } => "the program uses an object that was there before".to_owned(),
        Link::Killed { death, .. } => format!(
            "{} {} before it has set its handler",
            who(death),
            describe(narrator, death).phrase.text()
        ),
        _ => format!("{} gives up after a call has failed", who(steps[0])),
    };
    let places = steps.into_iter().filter(|&it| narrator.site(narrator.actor(it)).is_own);
    Wording { places: places.map(|it| mention(narrator, it)).collect(), ..Wording::new(message) }
}

pub fn endless() -> Wording {
    let help = Some(Help::untested("if the program does end, give it less work or raise --time"));
    Wording { help, ..Wording::new("no run has reached its end".to_owned()) }
}
