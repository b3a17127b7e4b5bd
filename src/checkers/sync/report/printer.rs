//! Prints the reports in the chosen format as they come, without disturbing the progress bar.

use super::content::Report;
use super::narrator::Narrator;
use super::result::CheckResult;
use super::{json, text};
use crate::checkers::sync::model::evidence::Evidence;
use crate::checkers::sync::settings::{Format, Settings};
use crate::support::error::Error;
use crate::support::os::output::Output;
use crate::support::progress::{Bar, Progress};

pub struct Printer<'a> {
    settings: &'a Settings,
    is_json: bool,
    /// `None` for a document and for `--each`, which print nothing until the result is complete.
    output: Option<Output>,
    bar: Bar,
}

impl<'a> Printer<'a> {
    pub fn new(settings: &'a Settings) -> Self {
        let is_alone = settings.folder.is_none();
        let output = (is_alone && !settings.format.is_a_document()).then(Output::stdout);
        let (is_json, bar) = (settings.format == Format::Json, Bar::new(is_alone && !settings.log));
        Self { settings, is_json, output, bar }
    }

    pub fn show_progress(&mut self, progress: Progress) {
        self.bar.update(Some(progress));
    }

    pub fn start(&mut self) -> Result<(), Error> {
        if self.is_json { self.print(&json::check(self.settings)) } else { Ok(()) }
    }

    /// `--log`: every step of a run.
    pub fn log(&mut self, evidence: Evidence<'_>) -> Result<(), Error> {
        let (is_json, seed) = (self.is_json, evidence.record.seed);
        self.print(&if is_json { json::run(seed) } else { format!("run with seed {seed}\n") })?;
        let (narrator, Some(output)) = (&Narrator::new(evidence), &mut self.output) else {
            return Ok(());
        };
        for entry in 0..evidence.record.trace.len() {
            let lines = if is_json { json::log_entry } else { text::log_entry }(narrator, entry);
            output.buffer.extend_from_slice(lines.as_bytes());
            if output.is_full() {
                output.drain()?;
            }
        }
        self.print(if is_json { "" } else { "\n" })
    }

    pub fn bug(&mut self, report: &Report) -> Result<(), Error> {
        self.print(&if self.is_json { json::report(report) } else { text::report(report) })
    }

    /// The warnings and the last lines.
    pub fn finish(mut self, result: &CheckResult) -> Result<(), Error> {
        self.bar.remove();
        self.print(&if self.is_json { json::ending(result) } else { text::ending(result) })
    }

    fn print(&mut self, text: &str) -> Result<(), Error> {
        let mut printed = Ok(());
        self.bar.aside(|| printed = self.output.as_mut().map_or(Ok(()), |it| it.print(text)));
        printed
    }
}

impl Drop for Printer<'_> {
    fn drop(&mut self) {
        self.bar.remove();
    }
}
