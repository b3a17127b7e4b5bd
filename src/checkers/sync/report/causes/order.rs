//! The order of steps that a bug needs.

use super::sentence::Sentence;
use crate::checkers::sync::model::cause::{CriticalPair, NeededOrder};
use crate::checkers::sync::model::kind::Kind;
use crate::checkers::sync::report::narrator::Narrator;
use crate::checkers::sync::report::steps::verb;
use crate::support::text::listed;

/// The pairs, and what has come of swapping them.
pub fn needed(run: &Narrator<'_>, order: &NeededOrder, kind: Kind) -> [Sentence; 2] {
    let pairs = Vec::from_iter(order.pairs.iter().map(|&it| pair(run, it)));
    let which = match pairs.len() {
        1 => "the two are",
        2 => "either pair is",
        _ => "any one pair is",
    };
    let then = match kind {
        _ if order.ends_well => "the program ends well".to_owned(),
        Kind::Output => "the output is the same".to_owned(),
        Kind::WrongResult => "the judge passes the run".to_owned(),
        _ => format!("there is no {}", kind.name()),
    };
    let late = run.who(order.pairs[0].second_actor);
    let timing = match (order.lateness, order.sleep) {
        (Some(time), _) => format!(
            "; this order needs {late} to be {:.1} s late, which a sleep does not rule out",
            time.as_secs_f64()
        ),
        (None, Some(sleep)) => format!(
            "; {} only sleeps first{}, and a sleep waits for nobody",
            run.actor_name(sleep),
            run.at(sleep)
        ),
        (None, None) => String::new(),
    };
    let pairs = if pairs.len() == 2 { pairs.join(", and ") } else { listed(&pairs) };
    [pairs, format!("if {which} swapped, {then}{timing}")].map(Sentence::new)
}

pub fn two_sections(run: &Narrator<'_>, unlock: usize, taking: usize) -> Sentence {
    let (who, lock) = (run.actor_name(unlock), run.lock_in(unlock));
    Sentence::new(format!(
        "that order is possible since {who} releases {lock}{} and takes it again{}, which makes two critical sections",
        run.at(unlock),
        run.at(taking)
    ))
}

fn pair(run: &Narrator<'_>, CriticalPair { first, second, second_actor }: CriticalPair) -> String {
    let other = run.who(second_actor);
    let Some(second) = second else {
        let has_been_there =
            (0..first).any(|entry| run.actor(entry) == second_actor && run.is_step(entry));
        let gets = if has_been_there { "is back at" } else { "gets to" };
        return format!(
            "{} before {other} {gets} {}",
            run.clause(first),
            run.site(second_actor).shown()[0]
        );
    };
    let does = match run.record.trace[second].access() {
        Some(access) if run.site(second_actor).callee.is_none() => {
            format!("{}s it", verb(access.direction))
        }
        _ if run.action(first) == run.action(second) => "does".to_owned(),
        _ => run.action(second),
    };
    format!("{} {} before {other} {does}", run.actor_name(first), run.action(first))
}
