//! A fault, worded and ready to be shown.

use std::collections::BTreeSet;

use crate::sync_check::code::place::Place;
use crate::sync_check::control::record::Actor;
use crate::sync_check::settings::Kind;

pub struct Fault {
    pub kind: Kind,
    /// One plain sentence.
    pub message: String,
    /// The most telling first.
    pub witnesses: Vec<Witness>,
    pub notes: Vec<String>,
    /// The last steps that led there, as indices in the trace.
    pub steps: Vec<usize>,
    /// What usually mends it.
    pub help: String,
    /// The name and the offset, for a race.
    pub memory: Option<(String, u64)>,
    /// The run that this one was compared with.
    pub other_seed: Option<u64>,
    /// Two faults of one kind that have one of these in common are one mistake.
    pub marks: BTreeSet<Mark>,
}

#[derive(Clone)]
pub struct Witness {
    pub actor: Actor,
    /// One word: `write`, or the function that it calls.
    pub does: String,
    /// What follows the process's name.
    pub label: String,
}

#[derive(Clone, PartialEq, Eq, PartialOrd, Ord)]
pub enum Mark {
    /// Every fault of the kind is the same.
    Any,
    /// A place with its callers.
    Stack(Vec<Place>),
    /// The same, and whether it writes there.
    Access(Vec<Place>, bool),
    /// Where the memory was mapped, and a field or an offset.
    Variable(Place, String),
    Lines([Place; 2]),
    Functions(Place, [Option<String>; 2]),
}

impl Fault {
    pub fn new(kind: Kind, message: String, help: &str) -> Self {
        Self {
            kind,
            message,
            witnesses: Vec::new(),
            notes: Vec::new(),
            steps: Vec::new(),
            help: help.to_owned(),
            memory: None,
            other_seed: None,
            marks: BTreeSet::new(),
        }
    }
}
