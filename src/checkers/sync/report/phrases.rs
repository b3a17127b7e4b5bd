//! Names and steps as data, which can be put into words in a long or a short form.

use std::fmt;

use serde::{Deserialize, Serialize};

use super::who::Who;
use crate::support::text::listed;

/// The name of a variable or a lock.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub enum Name {
    /// An expression of the source, which prints in backquotes.
    Source(String),
    /// An expression that also names something else, and where this one lies.
    Qualified(String, String),
    /// What `sem_open` was given, or "semaphore 2" of a System V set.
    Given(String),
    /// Only its position is known: "offset 8 of mapping 2".
    Position(String),
}

impl Name {
    /// Without backquotes, for a column of names.
    pub fn bare(&self) -> String {
        match self {
            Self::Source(text) | Self::Given(text) | Self::Position(text) => text.clone(),
            Self::Qualified(text, position) => format!("{text} at {position}"),
        }
    }
}

impl fmt::Display for Name {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self {
            Self::Source(text) => write!(f, "`{text}`"),
            Self::Qualified(text, position) => write!(f, "`{text}` at {position}"),
            Self::Given(text) | Self::Position(text) => f.write_str(text),
        }
    }
}

#[derive(Clone, PartialEq, Eq, Serialize, Deserialize)]
pub struct StepText {
    pub who: Who,
    pub phrase: Phrase,
    pub result: Option<StepResult>,
    /// The task that a post or an unlock wakes.
    pub wakes: Option<Who>,
    /// The signal in whose handler the step is.
    pub signal: Option<String>,
    /// Empty outside the program's own code.
    pub place: String,
}

/// What is done: "reads `score`", or "sem_wait on `lock`".
#[derive(Clone, PartialEq, Eq, Serialize, Deserialize)]
pub struct Phrase {
    /// A verb in its base form, or the name of a function.
    pub verb: String,
    is_call: bool,
    objects: Vec<Name>,
    /// The words after the verb and the objects, from their first space on.
    rest: String,
}

#[derive(Clone, PartialEq, Eq, Serialize, Deserialize)]
pub enum StepResult {
    Read(String),
    Written(String),
    /// The value of each of the semaphores afterwards.
    Levels(String),
    Errno(String),
}

impl StepText {
    /// What it does, and what that comes to.
    pub fn in_full(&self) -> String {
        self.phrase.text() + &self.outcome()
    }

    /// The same in few columns: "sem_wait lock → 0".
    pub fn short(&self) -> String {
        self.phrase.short()
            + &match &self.result {
                Some(StepResult::Levels(values)) => format!(" → {values}"),
                result => result.as_ref().map_or(String::new(), StepResult::text),
            }
    }

    /// The words that follow the phrase.
    pub fn outcome(&self) -> String {
        let handler =
            self.signal.as_ref().map_or(String::new(), |it| format!(", in the {it} handler"));
        let wakes = self.wakes.as_ref().map_or(String::new(), |it| format!(", wakes {it}"));
        self.result.as_ref().map_or(String::new(), StepResult::text) + &wakes + &handler
    }
}

impl StepResult {
    fn text(&self) -> String {
        match self {
            Self::Read(value) => format!(": {value}"),
            Self::Written(value) => format!(" = {value}"),
            Self::Levels(values) => format!(": now {values}"),
            Self::Errno(errno) => format!(": fails with {errno}"),
        }
    }
}

impl Phrase {
    pub fn verb(verb: &str) -> Self {
        Self { verb: verb.to_owned(), is_call: false, objects: Vec::new(), rest: String::new() }
    }

    pub fn call(function: String) -> Self {
        Self { verb: function, is_call: true, ..Self::verb("") }
    }

    pub fn on(mut self, object: Name) -> Self {
        self.objects.push(object);
        self
    }

    pub fn and(self, rest: impl AsRef<str>) -> Self {
        Self { rest: format!(" {}", rest.as_ref()), ..self }
    }

    pub fn text(&self) -> String {
        let objects = listed(&Vec::from_iter(self.objects.iter().map(Name::to_string)));
        let link = match (objects.is_empty(), self.is_call || self.verb == "block") {
            (true, _) => "",
            (false, true) => " on ",
            (false, false) => " ",
        };
        format!("{}{link}{objects}{}", self.head(), self.rest)
    }

    /// As the predicate of a sentence: "calls sem_wait on `lock`".
    pub fn predicate(&self) -> String {
        if self.is_call { format!("calls {}", self.text()) } else { self.text() }
    }

    pub fn short(&self) -> String {
        let objects = String::from_iter(self.objects.iter().map(|it| format!(" {}", it.bare())));
        format!("{}{objects}{}", self.head().trim_start_matches("pthread_"), self.rest)
    }

    fn head(&self) -> String {
        let ending = match self.verb.as_str() {
            _ if self.is_call => "",
            "crash" | "touch" => "es",
            _ => "s",
        };
        format!("{}{ending}", self.verb)
    }
}
