//! What was found of one program. The names of the fields are those of the JSON format.

use std::collections::BTreeMap;

use serde::{Deserialize, Serialize};

#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize)]
#[serde(rename_all = "lowercase")]
pub enum Check {
    Turns,
    Ending,
    Size,
    Moves,
    Arguments,
}

impl Check {
    pub const ALL: [Self; 5] =
        [Self::Turns, Self::Ending, Self::Size, Self::Moves, Self::Arguments];

    pub const fn name(self) -> &'static str {
        match self {
            Self::Turns => "turns",
            Self::Ending => "ending",
            Self::Size => "size",
            Self::Moves => "moves",
            Self::Arguments => "arguments",
        }
    }
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "lowercase")]
pub enum Grade {
    Passed,
    Failed,
    Skipped,
    /// Another check's failure stood in the way.
    Blocked,
}

#[derive(Serialize, Deserialize)]
pub struct Verdict {
    pub checks: BTreeMap<Check, Grade>,
    /// How the program takes the dice, if its output could be read.
    pub dice: Option<String>,
    pub first_player: Option<u16>,
    pub failures: Vec<Failure>,
}

/// Its text is escaped, so it is safe on a terminal.
#[derive(Serialize, Deserialize)]
pub struct Failure {
    pub check: Check,
    pub arguments: Vec<String>,
    pub numbers: Vec<u64>,
    pub message: String,
    pub details: Vec<String>,
    pub command: Option<String>,
}

impl Failure {
    /// What is shown below the message.
    pub fn lines(&self) -> impl Iterator<Item = String> {
        let repeat = self.command.as_ref().map(|command| format!("repeat: {command}"));
        self.details.iter().cloned().chain(repeat)
    }
}

impl Verdict {
    /// Before any check has been made. There is at least one to make.
    pub fn open(wanted: &[Check]) -> Self {
        let grade = |check| if wanted.contains(&check) { Grade::Blocked } else { Grade::Skipped };
        let checks = Check::ALL.into_iter().map(|check| (check, grade(check))).collect();
        Self { checks, dice: None, first_player: None, failures: Vec::new() }
    }

    pub fn fail(&mut self, failure: Failure) {
        self.checks.insert(failure.check, Grade::Failed);
        self.failures.push(failure);
    }

    /// Fails the first check that is still to be made, for a cause that lies in no game.
    pub fn fail_outright(&mut self, message: String) {
        let with = |wanted| self.checks.iter().find(|(_, grade)| **grade == wanted);
        let first = with(Grade::Blocked).or(with(Grade::Failed));
        let check = first.map_or(Check::Turns, |(&check, _)| check);
        let (arguments, numbers, details) = (Vec::new(), Vec::new(), Vec::new());
        self.fail(Failure { check, arguments, numbers, message, details, command: None });
    }

    pub fn passed(&self) -> bool {
        self.checks.values().all(|grade| matches!(grade, Grade::Passed | Grade::Skipped))
    }
}
