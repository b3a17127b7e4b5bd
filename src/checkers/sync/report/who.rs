//! How a report refers to a process or a thread.

use std::fmt;

use serde::{Deserialize, Serialize};

use crate::support::text::listed;

/// Prints as "process 1", "thread 2" or "thread 3 of process 1".
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub struct Who {
    pub process: u16,
    pub task: u32,
    /// False for the first thread of a process.
    pub is_extra_thread: bool,
    /// The program has one process, so its threads go by their own numbers alone.
    pub is_in_lone_process: bool,
    /// The program that it runs or the function that it has entered, as `play(seat=1)`.
    pub role: Option<String>,
}

impl Who {
    /// The number in its name.
    pub fn number(&self) -> u32 {
        if self.is_thread() { self.task } else { self.process.into() }
    }

    /// Its name with its role: "process 1 (dealer)".
    pub fn title(&self) -> String {
        with_role(self.to_string(), self.role.as_deref())
    }

    /// Its name with its role, but without the arguments: "process 1 (play)".
    pub fn short_title(&self) -> String {
        with_role(self.to_string(), self.bare_role())
    }

    /// Its role without the arguments.
    fn bare_role(&self) -> Option<&str> {
        self.role.as_deref()?.split('(').next()
    }

    pub fn is_thread(&self) -> bool {
        self.is_extra_thread || self.is_in_lone_process
    }
}

impl fmt::Display for Who {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.pad(&match (self.is_in_lone_process, self.is_extra_thread) {
            (true, _) => format!("thread {}", self.task),
            (false, true) => format!("thread {} of process {}", self.task, self.process),
            (false, false) => format!("process {}", self.process),
        })
    }
}

/// "process 1 (dealer)", or "processes 1, 2 and 3 (player)".
pub fn titles(all: &[Who]) -> String {
    let mut all = Vec::from_iter(all);
    all.sort_by_key(|it| it.task);
    all.dedup();
    let numbers = || listed(&Vec::from_iter(all.iter().map(|it| it.number().to_string())));
    let names = match all[..] {
        [] => return String::new(),
        [only] => return only.title(),
        _ if all.iter().all(|it| !it.is_thread()) => format!("processes {}", numbers()),
        _ if all.iter().all(|it| it.is_in_lone_process) => format!("threads {}", numbers()),
        _ => listed(&Vec::from_iter(all.iter().map(ToString::to_string))),
    };
    let is_common = all.iter().all(|it| it.bare_role() == all[0].bare_role());
    with_role(names, all[0].bare_role().filter(|_| is_common))
}

fn with_role(name: String, role: Option<&str>) -> String {
    match role {
        Some(role) => format!("{name} ({role})"),
        None => name,
    }
}
