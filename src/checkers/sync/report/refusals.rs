//! Why a program cannot be checked, in words.

use super::ends::{ending, shortened};
use crate::checkers::sync::model::record::{Ending, Record};
use crate::checkers::sync::model::schedule::Divergence;
use crate::checkers::sync::model::step::{Choice, Enabled};

pub fn lone_process(record: &Record, program: &str) -> String {
    let how = match record.ending {
        Ending::Finished | Ending::Crashed(..) => {
            format!("it ended with {}", ending(record.status))
        }
        Ending::StoppedEarly | Ending::Abandoned => "it was still running".to_owned(),
        Ending::Blocked(_) | Ending::Looping(..) => "it waited forever".to_owned(),
    };
    let said = record.stderr.last_line().or_else(|| record.stdout.last_line());
    let said = said.map_or(String::new(), |line| format!(", and last said: {}", shortened(&line)));
    format!(
        "{program} never started a second process or thread; {how}{said}\n\
         give it the arguments or the --input that it needs, or start its parts from one script"
    )
}

pub fn too_many_at_once(record: &Record) -> String {
    if record.threads.len() > record.processes {
        return "the program has more than 1024 threads at once; give it a smaller size".to_owned();
    }
    "the program has more than 256 processes at once; give it a smaller size, or look for a fork \
     in a loop that the children run too"
        .to_owned()
}

/// `said` is the shell's message.
pub fn first_cannot_start(said: &str) -> String {
    format!("cannot start the command of --first: {}; check its path", shortened(said))
}

pub fn first_never_waits(program: &str) -> String {
    format!(
        "{program} never got to start, since the command of --first neither waited nor ended\n\
         give --first a server that blocks until its client comes, or start both from one script"
    )
}

/// The schedule of `--order` does not fit the program.
pub fn divergence(Divergence { step, choice, enabled }: &Divergence) -> String {
    let state = enabled
        .as_ref()
        .map_or("the run is over".to_owned(), |it| format!("the choices are: {}", choices(it)));
    format!(
        "the schedule does not fit the program: its step {step} is {choice}, but there {state}\n\
         give the program, arguments, --input and --seed that the schedule came with"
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
