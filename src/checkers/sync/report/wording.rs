//! The words for a symptom, before its cause is added.

use super::content::{Help, Mention};

#[derive(Default)]
pub struct Wording {
    /// One plain sentence.
    pub message: String,
    /// The most telling place first.
    pub places: Vec<Mention>,
    pub notes: Vec<String>,
    /// Each sentence is a fact of the run.
    pub why: Vec<String>,
    pub help: Option<Help>,
}

impl Wording {
    pub fn new(message: String) -> Self {
        Self { message, ..Self::default() }
    }
}
