//! The kinds of bug and of warning. Their names are part of the JSON format and of `--ignore`.

use serde::{Deserialize, Serialize};

/// Declares `Kind` with its list and its names, so that a new kind takes one line.
macro_rules! kinds {
    ($($kind:ident = $name:literal,)*) => {
        #[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize)]
        pub enum Kind {
            $($kind,)*
        }

        impl Kind {
            pub const ALL: &[Self] = &[$(Self::$kind,)*];

            pub const fn name(self) -> &'static str {
                match self {
                    $(Self::$kind => $name,)*
                }
            }
        }
    };
}

kinds! {
    Race = "race",
    Deadlock = "deadlock",
    Hang = "hang",
    Crash = "crash",
    Orphan = "orphan",
    Leak = "leak",
    DoubledOutput = "doubled-output",
    Output = "output",
    WrongResult = "wrong-result",
    Failure = "failure",
    // The kinds below are bugs only with --strict.
    RunsOn = "runs-on",
    PastTheEnd = "past-the-end",
    PrivatePointer = "private-pointer",
    OpenLock = "open-lock",
    Starved = "starved",
    Stale = "stale",
    Unwaited = "unwaited",
    Endless = "endless",
}

impl Kind {
    /// Whether it is a bug only with `--strict`.
    pub fn needs_strict(self) -> bool {
        self > Self::Failure
    }
}
