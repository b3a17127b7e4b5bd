//! Gets the reports out in the chosen format, round the progress bar.

use std::ffi::OsString;

use humantime::format_duration;

use super::coverage::Coverage;
use super::fault::Fault;
use super::names::Evidence;
use super::{json, text};
use crate::error::Error;
use crate::os::output::Output;
use crate::progress::{Bar, Progress};
use crate::sync_check::settings::{DEFAULT_TIME, DEFAULT_TIMEOUT, Settings};
use crate::text::shell_line;

pub struct Printer<'a> {
    settings: &'a Settings,
    output: Output,
    bar: Bar,
}

impl<'a> Printer<'a> {
    pub fn new(settings: &'a Settings) -> Self {
        Self { settings, output: Output::stdout(), bar: Bar::new(!settings.log) }
    }

    pub fn show_progress(&mut self, progress: Progress) {
        self.bar.update(Some(progress));
    }

    pub fn start(&mut self) -> Result<(), Error> {
        if self.settings.json { self.print(&json::check(self.settings)) } else { Ok(()) }
    }

    pub fn log(&mut self, evidence: Evidence<'_>) -> Result<(), Error> {
        let (is_json, seed) = (self.settings.json, evidence.record.seed);
        self.print(&if is_json { json::run(seed) } else { format!("run with seed {seed}\n") })?;
        for entry in 0..evidence.record.trace.len() {
            let lines = if is_json {
                json::log_entry(evidence, entry)
            } else {
                text::log_entry(evidence, entry)
            };
            self.output.buffer.extend_from_slice(lines.as_bytes());
            if self.output.is_full() {
                self.output.drain()?;
            }
        }
        self.print(if is_json { "" } else { "\n" })
    }

    pub fn fault(&mut self, evidence: Evidence<'_>, fault: &Fault) -> Result<(), Error> {
        let seeds = fault.other_seed.into_iter().chain([evidence.record.seed]);
        let repeats = Vec::from_iter(
            seeds.map(|seed| repeat_command(self.settings, seed, fault.other_seed.is_some())),
        );
        self.print(&if self.settings.json { json::fault } else { text::fault }(
            evidence, fault, &repeats,
        ))
    }

    pub fn result(&mut self, coverage: &Coverage, notes: &[String]) -> Result<(), Error> {
        self.bar.remove();
        self.print(&if self.settings.json { json::result } else { text::result }(coverage, notes))
    }

    fn print(&mut self, text: &str) -> Result<(), Error> {
        let mut printed = Ok(());
        self.bar.aside(|| printed = self.output.print(text));
        printed
    }
}

impl Drop for Printer<'_> {
    fn drop(&mut self) {
        self.bar.remove();
    }
}

/// With every option that bears on the run. Two runs that are to be compared need `--log`.
fn repeat_command(settings: &Settings, seed: u64, with_log: bool) -> String {
    let mut words: Vec<OsString> = vec!["sync-check".into()];
    let mut add = |option: &str, value: Option<OsString>| {
        words.extend([option.into()].into_iter().chain(value))
    };
    add("--seed", Some(seed.to_string().into()));
    add("--runs", Some("1".into()));
    for (option, time, default) in
        [("--time", settings.time, DEFAULT_TIME), ("--timeout", settings.timeout, DEFAULT_TIMEOUT)]
    {
        if time != default {
            add(option, Some(format_duration(time).to_string().into()));
        }
    }
    settings.input.iter().for_each(|path| add("--input", Some(path.into())));
    settings.injection.iter().for_each(|injection| add("--inject", Some(injection.name().into())));
    settings.ignored.iter().for_each(|ignore| add("--ignore", Some(ignore.to_string().into())));
    for (option, is_given) in [("--same-output", settings.same_output), ("--log", with_log)] {
        if is_given {
            add(option, None);
        }
    }
    shell_line(words.iter().chain(&settings.command))
}
