//! What depends on the order.

use super::reason::Reason;
use crate::checkers::sync::model::clue::{Gap, OtherWay};
use crate::checkers::sync::model::ids::Actor;
use crate::checkers::sync::model::trace::{Note, Race};
use crate::checkers::sync::report::narrator::Narrator;
use crate::checkers::sync::report::steps::verb;

const OUTPUT_HELP: &str = "print in an order that semaphores fix, and fflush before handing the turn on; \
    or let one process do all the printing";

pub fn crossings(
    it: &Narrator<'_>,
    pairs: &[[usize; 2]],
    other_way: OtherWay,
    gap: Option<Gap>,
    sleep: Option<usize>,
) -> Reason {
    let crossing = |&[earlier, later]: &[usize; 2]| {
        let (first, second) = (it.deed(earlier), it.deed(later));
        let second = match it.record.trace[later].access() {
            Some(access) if it.site(it.actor(later)).callee.is_none() => {
                format!("{}s it", verb(access.direction))
            }
            _ if first == second => "does".to_owned(),
            _ => second,
        };
        format!("{} {first} before {} {second}", it.who(it.actor(earlier)), it.who(it.actor(later)))
    };
    let any = match pairs.len() {
        1 => "The other way round",
        2 => "With either the other way round",
        _ => "With any one of these the other way round",
    };
    let why = Vec::from_iter(pairs.iter().map(crossing)).join(if pairs.len() > 2 {
        "; "
    } else {
        ", and "
    }) + &outcome(any, other_way)
        + &sleeping(it, sleep);
    let is_on_stdout = matches!(it.record.trace[pairs[0][0]].note(), Some(Note::Prints { .. }));
    let help = (is_on_stdout && it.record.objection.is_none()).then(|| OUTPUT_HELP.to_owned());
    match gap {
        Some(gap) => with_gap(it, why, gap),
        None => Reason { why, help },
    }
}

fn with_gap(it: &Narrator<'_>, why: String, gap: Gap) -> Reason {
    let who = |entry: usize| it.who(it.actor(entry));
    match gap {
        Gap::InWait { wait, .. } => {
            let (who, lock, at) = (who(wait), it.lock_in(wait), it.at(wait));
            let help = format!(
                "others may take {lock} before {who} is back from its wait{at}. \
                 Test again after it, with while in place of if"
            );
            Reason::helped(why, help)
        }
        Gap::BeforeActing { unlock, .. } => {
            let (who, lock, at) = (who(unlock), it.lock_in(unlock), it.at(unlock));
            let help = format!(
                "{who} gives {lock} back{at} between reading and acting on what it has read. \
                 Do both in one critical section"
            );
            Reason::helped(why, help)
        }
        Gap::LostUpdate { overwrite } => {
            let (who, deed, at) = (who(overwrite), it.deed(overwrite), it.at(overwrite));
            Reason::new(format!(
                "{why}. Here {who} then {deed}{at} without having seen that write, which is lost"
            ))
        }
        Gap::BetweenHolds { unlock, other, taking } => {
            let (lock, [from, to]) =
                (it.lock_in(unlock), [unlock, taking].map(|entry| it.at(entry)));
            Reason::new(format!(
                "{why}. Here {} has {lock} between two critical sections of {}, \
                 which gives it back{from} and takes it again{to}",
                who(other),
                who(unlock)
            ))
        }
    }
}

pub fn too_soon(
    it: &Narrator<'_>,
    step: usize,
    missing: Actor,
    other_way: OtherWay,
    sleep: Option<usize>,
) -> Reason {
    let has_been_there = (0..step).any(|entry| it.actor(entry) == missing && it.is_step(entry));
    Reason::new(format!(
        "{} before {} {} {}{}{}",
        it.clause(step),
        it.title(missing),
        if has_been_there { "is back at" } else { "gets to" },
        it.site(missing).shown()[0],
        outcome("The other way round", other_way),
        sleeping(it, sleep)
    ))
}

fn outcome(when: &str, other_way: OtherWay) -> String {
    match other_way {
        OtherWay::Untried => String::new(),
        OtherWay::NoFault => format!(". {when}, this does not happen"),
        OtherWay::Ends => format!(". {when}, the program ends well"),
    }
}

fn sleeping(it: &Narrator<'_>, sleep: Option<usize>) -> String {
    sleep.map_or(String::new(), |sleep| {
        let (who, at) = (it.who(it.actor(sleep)), it.at(sleep));
        format!(". Just before, {who} sleeps{at}, and a sleep waits for nobody")
    })
}

pub fn race(it: &Narrator<'_>, Race { earlier, later, .. }: Race) -> Reason {
    Reason::new(format!(
        "the run has a race before that: {}, and {}",
        it.clause(earlier),
        it.clause(later)
    ))
}
