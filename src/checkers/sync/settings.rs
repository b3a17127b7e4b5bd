//! What the user asks for.

use std::ffi::OsString;
use std::fmt;
use std::path::PathBuf;
use std::time::Duration;

use super::model::kind::Kind;
use super::model::place::Place;
use super::model::program::Site;
use super::model::schedule::Schedule;
use super::model::status::ExpectedStatus;

pub const DEFAULT_RUNS: u64 = 200;
pub const DEFAULT_TIME: Duration = Duration::from_secs(10);
pub const DEFAULT_TIMEOUT: Duration = Duration::from_secs(2);

#[derive(Clone)]
#[cfg_attr(test, derive(Default))]
pub struct Settings {
    /// The program and its arguments.
    pub command: Vec<OsString>,
    pub runs: u64,
    pub time: Duration,
    /// That of the first run.
    pub seed: u64,
    /// The one run that is made instead of those of the seeds.
    pub order: Option<Schedule>,
    /// The runs are those of a search of all schedules.
    pub all: bool,
    pub input: Option<PathBuf>,
    /// The file that takes the place of stdout, from the program's folder.
    pub output: Option<PathBuf>,
    pub injection: Option<Injection>,
    pub status: ExpectedStatus,
    pub same_output: bool,
    /// Warnings are bugs.
    pub strict: bool,
    pub ignored: Vec<Ignore>,
    /// How long a hang must last. Zero is forever.
    pub timeout: Duration,
    pub log: bool,
    /// The first bug is kept for the live view, and nothing is printed.
    pub watch: bool,
    pub format: Format,
    /// For a shell, as are `firsts`.
    pub judge: Option<OsString>,
    pub firsts: Vec<OsString>,
    pub tty: bool,
    /// The program changes the real files.
    pub keep_files: bool,
    /// That of a program which is one of many, from where the user is.
    pub folder: Option<PathBuf>,
}

#[derive(Clone, Copy, Default, PartialEq, Eq)]
pub enum Format {
    #[default]
    Text,
    Json,
    Junit,
    Gradescope,
}

impl Format {
    /// Whether it is printed in one piece, when all is checked.
    pub fn is_a_document(self) -> bool {
        matches!(self, Self::Junit | Self::Gradescope)
    }
}

#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Injection {
    KillChild,
    KillParent,
    Interrupt,
}

impl Injection {
    pub const ALL: [Self; 3] = [Self::KillChild, Self::KillParent, Self::Interrupt];

    pub const fn name(self) -> &'static str {
        match self {
            Self::KillChild => "kill-child",
            Self::KillParent => "kill-parent",
            Self::Interrupt => "interrupt",
        }
    }
}

#[derive(Clone, Debug, PartialEq, Eq)]
pub enum Ignore {
    Kind(Kind),
    /// The file is the end of a path.
    Line {
        file: PathBuf,
        line: u32,
    },
    Function(String),
}

impl Ignore {
    pub fn parse(text: &str) -> Result<Self, &'static str> {
        if let Some(kind) = Kind::ALL.iter().copied().find(|kind| kind.name() == text) {
            return Ok(Self::Kind(kind));
        }
        // Two colons belong to a function of C++ or Rust.
        match text.rsplit_once(':').filter(|(before, _)| !before.ends_with(':')) {
            Some((file, line)) if !file.is_empty() => {
                let line = line.parse().map_err(|_| "give a line's number, as in game.c:17")?;
                Ok(Self::Line { file: file.trim_start_matches("./").into(), line })
            }
            None if !text.is_empty() => Ok(Self::Function(text.to_owned())),
            _ => Err("give a kind of bug, FILE:LINE or a function's name"),
        }
    }

    /// A bug of this kind at these sites.
    pub fn covers<'a>(&self, kind: Kind, mut sites: impl Iterator<Item = &'a Site>) -> bool {
        let is_library = |name: &String| match self {
            Self::Function(it) => library_stem(it) == library_stem(name),
            _ => false,
        };
        *self == Self::Kind(kind)
            || sites.any(|site| {
                site.places.iter().any(|it| self.names(it)) || site.library.iter().any(is_library)
            })
    }

    fn names(&self, place: &Place) -> bool {
        match self {
            // A function may have the name of a kind.
            Self::Kind(kind) => place.bare_function() == Some(kind.name()),
            Self::Line { file, line } => {
                place.line.as_ref().is_some_and(|it| it.number == *line && it.file.ends_with(file))
            }
            Self::Function(wanted) => place.function.as_deref().is_some_and(|name| {
                let bare = name.split('(').next().unwrap_or(name);
                name == wanted || bare == wanted || bare.ends_with(&format!("::{wanted}"))
            }),
        }
    }
}

/// `libsqlite3.so.0` and `SQLite` are both `sqlite`.
fn library_stem(name: &str) -> String {
    let stem = name.split(".so").next().unwrap_or(name).trim_start_matches("lib");
    stem.trim_end_matches(|it: char| !it.is_alphabetic()).to_lowercase()
}

impl fmt::Display for Ignore {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self {
            Self::Kind(kind) => f.write_str(kind.name()),
            Self::Line { file, line } => write!(f, "{}:{line}", file.display()),
            Self::Function(name) => f.write_str(name),
        }
    }
}
