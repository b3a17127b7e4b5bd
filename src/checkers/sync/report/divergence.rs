//! Why an order does not fit the program.

use crate::checkers::sync::model::schedule::Divergence;
use crate::checkers::sync::model::step::{Choice, Enabled};

pub fn explain(Divergence { step, choice, enabled }: &Divergence) -> String {
    let state = enabled
        .as_ref()
        .map_or("the run is over".to_owned(), |it| format!("the choices are: {}", choices(it)));
    format!(
        "the order does not fit the program: its step {step} is {choice}, but there {state}\n\
         give the program, arguments, --input and --seed that the order came with"
    )
}

fn choices(enabled: &Enabled) -> String {
    let wakes = enabled.waiters.iter().copied().map(Choice::Wake);
    let all = enabled
        .steps
        .iter()
        .map(|step| Choice::Step(step.task))
        .chain(wakes)
        .chain(enabled.ties.iter().copied().map(Choice::TimeOut))
        .chain([Choice::Tick, Choice::FastForward]);
    Vec::from_iter(all.filter(|&choice| enabled.allows(choice)).map(|it| it.to_string())).join(" ")
}
