//! Reports as JSON Lines. The names and the order of the fields here are the format.

use std::collections::BTreeMap;

use serde::Serialize;

use super::content::{Mention, PlaceText, Report};
use super::narrator::Narrator;
use super::phrases::{StepResult, StepText};
use super::result::CheckResult;
use super::steps;
use super::who::Who;
use crate::checkers::sync::settings::Settings;
use crate::support::text::JSON_VERSION;

#[derive(Serialize)]
#[serde(tag = "event", rename_all = "lowercase")]
pub enum JsonEvent<'a> {
    Check { version: u8, command: Vec<String>, seed: u64 },
    Run { seed: u64 },
    Step(StepFields<'a>),
    Output { process: u16, stream: &'a str, text: String },
    Fault(Box<BugFields<'a>>),
    Result(Box<ResultFields<'a>>),
}

#[derive(Serialize)]
pub struct BugFields<'a> {
    kind: &'a str,
    seed: u64,
    message: &'a str,
    places: Vec<MentionFields<'a>>,
    #[serde(skip_serializing_if = "Option::is_none")]
    memory: Option<&'a str>,
    #[serde(skip_serializing_if = "Option::is_none")]
    offset: Option<u64>,
    #[serde(skip_serializing_if = "Option::is_none")]
    other_seed: Option<u64>,
    notes: &'a [String],
    steps: Vec<StepFields<'a>>,
    help: &'a str,
    help_tested: bool,
    repeat: &'a [String],
    order: &'a str,
    why: String,
    cause: Vec<MentionFields<'a>>,
    repeats: Option<bool>,
}

#[derive(Serialize)]
pub struct ResultFields<'a> {
    runs: u64,
    cut: u64,
    faults: usize,
    processes: usize,
    accesses: u64,
    endings: &'a BTreeMap<String, u64>,
    notes: &'a [String],
    warnings: Vec<JsonEvent<'a>>,
    /// How often each bug has shown, in the order of the reports.
    seen: Vec<SeenFields<'a>>,
    complete: bool,
    #[serde(skip_serializing_if = "Option::is_none")]
    orders: Option<u64>,
    #[serde(skip_serializing_if = "Option::is_none")]
    error: Option<&'a str>,
}

#[derive(Serialize)]
struct SeenFields<'a> {
    kind: &'a str,
    runs: u64,
    led_to: BTreeMap<&'a str, u64>,
}

#[derive(Serialize)]
struct MentionFields<'a> {
    #[serde(flatten)]
    who: WhoFields<'a>,
    does: &'a str,
    #[serde(flatten)]
    place: PlaceFields<'a>,
    detail: &'a str,
    callers: Vec<PlaceFields<'a>>,
}

#[derive(Serialize)]
struct PlaceFields<'a> {
    file: Option<&'a str>,
    line: Option<u32>,
    function: Option<&'a str>,
    #[serde(skip_serializing_if = "Option::is_none")]
    address: Option<&'a str>,
}

#[derive(Serialize)]
pub struct StepFields<'a> {
    #[serde(flatten)]
    who: WhoFields<'a>,
    does: String,
    place: &'a str,
    #[serde(skip_serializing_if = "Option::is_none")]
    value: Option<&'a str>,
    #[serde(skip_serializing_if = "Option::is_none")]
    errno: Option<&'a str>,
    #[serde(skip_serializing_if = "Option::is_none")]
    wakes: Option<WhoFields<'a>>,
    #[serde(skip_serializing_if = "Option::is_none")]
    signal: Option<&'a str>,
}

#[derive(Serialize)]
struct WhoFields<'a> {
    process: u16,
    #[serde(skip_serializing_if = "Option::is_none")]
    thread: Option<u32>,
    #[serde(skip_serializing_if = "Option::is_none")]
    name: Option<&'a str>,
}

pub fn check(settings: &Settings) -> String {
    let command = settings.command.iter().map(|word| word.to_string_lossy().into_owned()).collect();
    line(&JsonEvent::Check { version: JSON_VERSION, command, seed: settings.seed })
}

pub fn run(seed: u64) -> String {
    line(&JsonEvent::Run { seed })
}

pub fn log_entry(narrator: &Narrator<'_>, entry: usize) -> String {
    if let Some((text, to_stderr)) = steps::printed(**narrator, entry) {
        let (process, stream) =
            (narrator.actor(entry).process.0, if to_stderr { "stderr" } else { "stdout" });
        return line(&JsonEvent::Output { process, stream, text });
    }
    steps::step(narrator, entry).map_or(String::new(), |it| line(&JsonEvent::Step(step(&it))))
}

pub fn report(report: &Report) -> String {
    line(&bug(report))
}

/// The `result` event. After an error with nothing found, there is none.
pub fn ending(result: &CheckResult) -> String {
    if result.error.is_some() && !result.has_reports() {
        return String::new();
    }
    line(&summary(result))
}

pub fn bug(report: &Report) -> JsonEvent<'_> {
    JsonEvent::Fault(Box::new(BugFields {
        kind: report.kind.name(),
        seed: report.seed,
        message: &report.message,
        places: report.places.iter().map(|it| mention(it, &it.stack)).collect(),
        memory: report.memory.as_ref().map(|it| it.0.as_str()),
        offset: report.memory.as_ref().map(|it| it.1),
        other_seed: report.other_seed,
        notes: &report.notes,
        steps: report.last_steps.iter().map(step).collect(),
        help: report.help.as_ref().map_or("", |it| &it.text),
        help_tested: report.help.as_ref().is_some_and(|it| it.tested_in.is_some()),
        repeat: &report.commands,
        order: &report.schedule,
        why: report.why_text(),
        cause: report.cause.iter().map(|it| mention(it, it.shown())).collect(),
        repeats: report.repeats,
    }))
}

pub fn summary(result: &CheckResult) -> JsonEvent<'_> {
    let summary = &result.summary;
    JsonEvent::Result(Box::new(ResultFields {
        runs: summary.runs,
        cut: summary.stopped_early,
        faults: result.bugs.len(),
        processes: summary.processes,
        accesses: summary.accesses,
        endings: &summary.endings,
        notes: &summary.notes,
        warnings: result.warnings.iter().map(bug).collect(),
        seen: result.bugs.iter().map(seen).collect(),
        complete: summary.is_complete && result.error.is_none(),
        orders: summary.schedules,
        error: result.error.as_deref(),
    }))
}

fn seen(report: &Report) -> SeenFields<'_> {
    let led_to = report.consequences.iter().map(|it| (it.kind.name(), it.runs)).collect();
    SeenFields { kind: report.kind.name(), runs: report.runs, led_to }
}

fn mention<'a>(mention: &'a Mention, stack: &'a [PlaceText]) -> MentionFields<'a> {
    MentionFields {
        who: who(&mention.who),
        does: &mention.does,
        place: place(&stack[0]),
        detail: &mention.detail,
        callers: stack[1..].iter().map(place).collect(),
    }
}

fn who(who: &Who) -> WhoFields<'_> {
    let thread = who.is_extra_thread.then_some(who.task);
    WhoFields { process: who.process, thread, name: who.role.as_deref() }
}

fn place(place: &PlaceText) -> PlaceFields<'_> {
    PlaceFields {
        file: place.file.as_deref(),
        line: place.line,
        function: place.function.as_deref(),
        address: place.address.as_deref(),
    }
}

fn step(step: &StepText) -> StepFields<'_> {
    let (value, errno) = match &step.result {
        Some(StepResult::Errno(errno)) => (None, Some(errno.as_str())),
        Some(StepResult::Read(it) | StepResult::Written(it) | StepResult::Levels(it)) => {
            (Some(it.as_str()), None)
        }
        None => (None, None),
    };
    let (does, wakes) = (step.phrase.text(), step.wakes.as_ref().map(who));
    StepFields {
        who: who(&step.who),
        does,
        place: &step.place,
        value,
        errno,
        wakes,
        signal: step.signal.as_deref(),
    }
}

fn line(event: &JsonEvent<'_>) -> String {
    serde_json::to_string(event).expect("the fields are plain data") + "\n"
}
