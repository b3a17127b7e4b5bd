//! The kinds of fault and of warning.

#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub enum Kind {
    Race,
    Deadlock,
    Hang,
    Crash,
    Orphan,
    Leak,
    DoubledOutput,
    Output,
    WrongResult,
    Failure,
    /// From here on, they are faults only with `--strict`.
    RunsOn,
    PastTheEnd,
    PrivatePointer,
    OpenLock,
    Starved,
    Stale,
    Endless,
}

impl Kind {
    pub const ALL: [Self; 17] = [
        Self::Race,
        Self::Deadlock,
        Self::Hang,
        Self::Crash,
        Self::Orphan,
        Self::Leak,
        Self::DoubledOutput,
        Self::Output,
        Self::WrongResult,
        Self::Failure,
        Self::RunsOn,
        Self::PastTheEnd,
        Self::PrivatePointer,
        Self::OpenLock,
        Self::Starved,
        Self::Stale,
        Self::Endless,
    ];

    pub const fn name(self) -> &'static str {
        match self {
            Self::Race => "race",
            Self::Deadlock => "deadlock",
            Self::Hang => "hang",
            Self::Crash => "crash",
            Self::Orphan => "orphan",
            Self::Leak => "leak",
            Self::DoubledOutput => "doubled-output",
            Self::Output => "output",
            Self::WrongResult => "wrong-result",
            Self::Failure => "failure",
            Self::RunsOn => "runs-on",
            Self::PastTheEnd => "past-the-end",
            Self::PrivatePointer => "private-pointer",
            Self::OpenLock => "open-lock",
            Self::Starved => "starved",
            Self::Stale => "stale",
            Self::Endless => "endless",
        }
    }
}
