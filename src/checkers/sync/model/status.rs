//! `--status`: how the first process is expected to end.

use std::fmt;
use std::os::unix::process::ExitStatusExt;
use std::str::FromStr;

use super::fact::Fact;
use super::ids::ProcessId;
use super::record::{Ending, Record};

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum ExpectedStatus {
    Code(u8),
    Any,
}

impl Default for ExpectedStatus {
    fn default() -> Self {
        Self::Code(0)
    }
}

impl ExpectedStatus {
    /// Whether every process of the run has ended, and the first one as expected.
    ///
    /// A signal that the first process sends to itself or to its own group is an expected end.
    pub fn is_met_by(self, record: &Record) -> bool {
        let (Ending::Finished, Some(status)) = (&record.ending, record.status) else {
            return false;
        };
        match (self, status.signal()) {
            (Self::Any, _) => true,
            (Self::Code(code), None) => status.code() == Some(code.into()),
            (Self::Code(_), Some(signal)) => {
                let sending = Fact::Sends { signal, target: ProcessId::FIRST };
                let mut own = record.trace.iter().filter(|it| it.actor.process == ProcessId::FIRST);
                own.any(|it| it.fact() == Some(&sending))
            }
        }
    }
}

impl FromStr for ExpectedStatus {
    type Err = &'static str;

    fn from_str(text: &str) -> Result<Self, Self::Err> {
        if text == "any" {
            return Ok(Self::Any);
        }
        text.parse().map(Self::Code).map_err(|_| "give an exit status from 0 to 255, or any")
    }
}

impl fmt::Display for ExpectedStatus {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self {
            Self::Code(code) => code.fmt(f),
            Self::Any => f.write_str("any"),
        }
    }
}
