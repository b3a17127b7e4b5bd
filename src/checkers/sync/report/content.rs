//! What a report says, as data that no longer needs its run. Every format is made from this.

use serde::{Deserialize, Serialize};

use super::phrases::StepText;
use super::who::Who;
use crate::checkers::sync::model::kind::Kind;

/// One bug or warning.
#[derive(Clone, Serialize, Deserialize)]
pub struct Report {
    pub kind: Kind,
    pub is_warning: bool,
    pub seed: u64,
    /// One plain sentence, or the lines of a judge.
    pub message: String,
    /// Where it happens, the most telling place first.
    pub places: Vec<Mention>,
    pub notes: Vec<String>,
    /// The sentences of the cause, each without its capital and its full stop.
    pub why: Vec<String>,
    /// The steps of the cause.
    pub cause: Vec<Mention>,
    /// The steps that the text shows: those of the cause, and how they come to the bug.
    pub shown_steps: Vec<StepText>,
    /// The last steps before the bug.
    pub last_steps: Vec<StepText>,
    pub help: Option<Help>,
    /// The commands that repeat its runs.
    pub commands: Vec<String>,
    pub schedule: String,
    /// Whether the command showed it again. `None` if that was not tried.
    pub repeats: Option<bool>,
    /// The memory of a race, and the offset in it.
    pub memory: Option<(String, u64)>,
    /// The seed of the run whose output differs from this one's.
    pub other_seed: Option<u64>,
    /// In how many runs it has shown. That is known only when the check is over.
    pub runs: u64,
    /// The other kinds of bug that the same mistake has led to.
    pub consequences: Vec<Consequence>,
}

#[derive(Clone, Copy, Serialize, Deserialize)]
pub struct Consequence {
    pub kind: Kind,
    pub runs: u64,
    pub first_seed: u64,
}

/// What a process or a thread does at one place.
#[derive(Clone, Serialize, Deserialize)]
pub struct Mention {
    pub who: Who,
    /// One word: `write`, or the function that it calls.
    pub does: String,
    /// The words that follow its name.
    pub detail: String,
    /// Words for beside the source line, if `detail` is too long for that.
    pub brief: Option<String>,
    /// The innermost place in the program's own code, and then its callers. Never empty.
    pub stack: Vec<PlaceText>,
    /// So many of the first places are in small wrappers, such as `P()`.
    pub wrappers: usize,
    /// The source line of the first place that is not in a wrapper.
    pub source: Option<String>,
}

#[derive(Clone, PartialEq, Eq, Serialize, Deserialize)]
pub struct PlaceText {
    /// From the current folder, if the file lies there.
    pub file: Option<String>,
    pub line: Option<u32>,
    pub function: Option<String>,
    pub address: Option<String>,
    /// As `game.c:17`, fit for a terminal.
    pub brief: String,
}

#[derive(Clone, Serialize, Deserialize)]
pub struct Help {
    pub text: String,
    /// The number of runs with that change, none of which had the bug. `None` for help that only
    /// restates a manual page.
    pub tested_in: Option<u64>,
}

impl Report {
    /// As "deadlock" or "warning, stale".
    pub fn label(&self) -> String {
        format!("{}{}", if self.is_warning { "warning, " } else { "" }, self.kind.name())
    }

    /// The message on one line.
    pub fn headline(&self) -> String {
        self.message.replace('\n', " ")
    }

    /// The cause as one paragraph. Like every line of a report, it begins without a capital.
    pub fn why_text(&self) -> String {
        let sentences = self.why.iter().enumerate().map(|(index, sentence)| {
            let mut sentence = format!("{sentence}.");
            if let Some(first) = sentence.get_mut(..1).filter(|_| index > 0) {
                first.make_ascii_uppercase();
            }
            sentence
        });
        Vec::from_iter(sentences).join(" ")
    }
}

impl Mention {
    /// The place that says most, and its callers.
    pub fn shown(&self) -> &[PlaceText] {
        &self.stack[self.wrappers..]
    }
}

impl Help {
    pub fn untested(text: impl Into<String>) -> Self {
        Self { text: text.into(), tested_in: None }
    }
}
