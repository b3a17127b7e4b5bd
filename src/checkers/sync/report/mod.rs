//! From faults to words, and from those to text and JSON. `printer` is the way in.

pub mod blocked;
mod bugs;
mod clues;
pub mod coverage;
pub mod divergence;
pub mod ends;
mod finished;
pub mod grades;
mod json;
mod names;
pub mod narrator;
pub mod printer;
mod races;
pub mod repeat;
mod search;
pub mod steps;
mod table;
mod text;
mod warnings;
mod wording;

use crate::checkers::sync::model::bug::{Bug, Repeat};
use crate::checkers::sync::model::evidence::Evidence;
use crate::checkers::sync::settings::Settings;
pub use finished::Report;
use narrator::Narrator;

impl Report {
    pub fn new(
        settings: &Settings,
        evidence: Evidence<'_>,
        fault: &Bug,
        repeat: &Repeat,
        is_warning: bool,
    ) -> Self {
        let narrator = &Narrator::new(evidence);
        let mut wording = bugs::word(narrator, fault);
        wording.notes.extend(repeat::doubt(evidence, repeat));
        wording.repeats = repeat::commands(settings, evidence.record.seed, &fault.symptom, repeat);
        Self {
            kind: fault.symptom.kind().name().to_owned(),
            message: wording.message.replace('\n', " "),
            text: text::fault(narrator, fault, &wording, is_warning),
            json: json::fault(narrator, fault, &wording, repeat),
        }
    }
}
