//! A fault, worded and ready to be shown.

use crate::checkers::sync::model::ids::Actor;

#[derive(Default)]
pub struct Wording {
    /// One plain sentence.
    pub message: String,
    /// The most telling first.
    pub witnesses: Vec<Witness>,
    pub notes: Vec<String>,
    /// Each is a fact of the run.
    pub why: Vec<String>,
    /// Only where the run gives evidence for it.
    pub help: Option<String>,
    /// The commands that repeat its runs.
    pub repeats: Vec<String>,
}

pub struct Witness {
    pub actor: Actor,
    /// One word: `write`, or the function that it calls.
    pub does: String,
    /// What follows the process's name.
    pub label: String,
}

impl Wording {
    pub fn new(message: String) -> Self {
        Self { message, ..Self::default() }
    }

    /// As sentences, but for the first capital, which no other line of a report has.
    pub fn why(&self) -> Option<String> {
        let mut text = self.why.join(". ");
        // A sentence may also begin with a name from the program, which must stay as it is.
        for word in ["process", "thread", "semaphore", "the", "no", "each"] {
            text = text.replace(
                &format!(". {word} "),
                &format!(". {}{} ", word[..1].to_uppercase(), &word[1..]),
            );
        }
        (!text.is_empty()).then(|| text + ".")
    }
}
