//! Reports as JSON Lines. The names and the order of the fields here are the format.

use std::collections::BTreeMap;

use serde::Serialize;
use serde_json::value::{RawValue, to_raw_value};

use super::coverage::endings;
use super::finished::Report;
use super::names::short_path;
use super::narrator::Narrator;
use super::steps::{self, StepText};
use super::warnings;
use super::wording::{Witness, Wording};
use crate::checkers::sync::model::bug::{Bug, Repeat, Repetition, Symptom};
use crate::checkers::sync::model::coverage::{Coverage, SearchProgress};
use crate::checkers::sync::model::ids::Actor;
use crate::checkers::sync::model::place::Place;
use crate::checkers::sync::settings::Settings;
use crate::support::text::{JSON_VERSION, json_line};

#[derive(Serialize)]
#[serde(untagged)]
enum Fields<'a> {
    Check { version: u8, command: Vec<String>, seed: u64 },
    Run { seed: u64 },
    Step(StepFields),
    Output { process: u16, stream: &'a str, text: String },
}

#[derive(Serialize)]
struct FaultFields<'a> {
    event: &'a str,
    kind: &'a str,
    seed: u64,
    message: &'a str,
    places: Vec<WitnessFields<'a>>,
    #[serde(skip_serializing_if = "Option::is_none")]
    memory: Option<String>,
    #[serde(skip_serializing_if = "Option::is_none")]
    offset: Option<u64>,
    #[serde(skip_serializing_if = "Option::is_none")]
    other_seed: Option<u64>,
    notes: &'a [String],
    steps: Vec<StepFields>,
    help: &'a str,
    repeat: &'a [String],
    order: String,
    why: String,
    cause: Vec<WitnessFields<'a>>,
    repeats: Option<bool>,
}

#[derive(Serialize)]
struct ResultFields<'a> {
    event: &'a str,
    runs: u64,
    cut: u64,
    faults: u64,
    processes: usize,
    accesses: u64,
    endings: &'a BTreeMap<String, u64>,
    notes: &'a [String],
    warnings: Vec<&'a RawValue>,
    complete: bool,
    /// With `--all`.
    #[serde(skip_serializing_if = "Option::is_none")]
    orders: Option<u64>,
}

#[derive(Serialize)]
struct WitnessFields<'a> {
    #[serde(flatten)]
    who: WhoFields,
    does: &'a str,
    #[serde(flatten)]
    place: PlaceFields<'a>,
    detail: &'a str,
    callers: Vec<PlaceFields<'a>>,
}

#[derive(Serialize)]
struct PlaceFields<'a> {
    file: Option<String>,
    line: Option<u32>,
    function: Option<&'a str>,
    #[serde(skip_serializing_if = "Option::is_none")]
    address: Option<&'a str>,
}

#[derive(Serialize)]
struct StepFields {
    #[serde(flatten)]
    who: WhoFields,
    does: String,
    place: String,
    #[serde(skip_serializing_if = "Option::is_none")]
    value: Option<String>,
    #[serde(skip_serializing_if = "Option::is_none")]
    errno: Option<String>,
}

#[derive(Serialize)]
struct WhoFields {
    process: u16,
    #[serde(skip_serializing_if = "Option::is_none")]
    thread: Option<u32>,
    #[serde(skip_serializing_if = "Option::is_none")]
    name: Option<String>,
}

pub fn check(settings: &Settings) -> String {
    let command = settings.command.iter().map(|word| word.to_string_lossy().into_owned()).collect();
    line("check", &Fields::Check { version: JSON_VERSION, command, seed: settings.seed })
}

pub fn run(seed: u64) -> String {
    line("run", &Fields::Run { seed })
}

pub fn log_entry(narrator: &Narrator<'_>, entry: usize) -> String {
    if let Some((text, to_stderr)) = steps::printed(**narrator, entry) {
        let (process, stream) =
            (narrator.actor(entry).process.0, if to_stderr { "stderr" } else { "stdout" });
        return line("output", &Fields::Output { process, stream, text });
    }
    steps::step(narrator, entry)
        .map_or(String::new(), |it| line("step", &Fields::Step(step(narrator, it))))
}

pub fn fault(
    narrator: &Narrator<'_>,
    fault: &Bug,
    wording: &Wording,
    repeat: &Repeat,
) -> Box<RawValue> {
    let at = if let Symptom::Races(races) = &fault.symptom { Some(races[0].at) } else { None };
    let cause = Vec::from_iter(fault.cause().into_iter().map(|it| warnings::witness(narrator, it)));
    let steps = fault.steps.iter().filter_map(|&entry| steps::step(narrator, entry));
    let fields = FaultFields {
        event: "fault",
        kind: fault.symptom.kind().name(),
        seed: narrator.record.seed,
        message: &wording.message,
        places: wording
            .witnesses
            .iter()
            .map(|it| witness(narrator, it, &narrator.site(it.actor).places))
            .collect(),
        memory: at.map(|at| narrator.memory(at.memory)),
        offset: at.map(|at| at.offset),
        other_seed: if let Symptom::Output { other_seed, .. } = fault.symptom {
            Some(other_seed)
        } else {
            None
        },
        notes: &wording.notes,
        steps: steps.map(|it| step(narrator, it)).collect(),
        help: wording.help.as_deref().unwrap_or_default(),
        repeat: &wording.repeats,
        order: repeat.order.to_string(),
        why: wording.why().unwrap_or_default(),
        cause: cause
            .iter()
            .map(|it| witness(narrator, it, narrator.site(it.actor).shown()))
            .collect(),
        repeats: (repeat.repetition != Repetition::Untried)
            .then_some(repeat.repetition == Repetition::Holds),
    };
    to_raw_value(&fields).expect("the fields are plain data")
}

pub fn result(coverage: &Coverage, warnings: &[Report], notes: &[String]) -> Box<RawValue> {
    let Coverage { runs, cut, faults, processes, accesses, .. } = *coverage;
    let (endings, warnings) = (&endings(coverage), warnings.iter().map(|it| &*it.json).collect());
    let (complete, orders) = (
        coverage.reach.as_ref().is_some_and(SearchProgress::is_complete),
        coverage.reach.as_ref().map(|_| runs - coverage.abandoned),
    );
    let fields = ResultFields {
        event: "result",
        runs,
        cut,
        faults,
        processes,
        accesses,
        endings,
        notes,
        warnings,
        complete,
        orders,
    };
    to_raw_value(&fields).expect("the fields are plain data")
}

fn witness<'a>(
    narrator: &Narrator<'_>,
    Witness { actor, does, label }: &'a Witness,
    places: &'a [Place],
) -> WitnessFields<'a> {
    let callers = places[1..].iter().map(place).collect();
    WitnessFields {
        who: who(narrator, *actor),
        does,
        place: place(&places[0]),
        detail: label,
        callers,
    }
}

fn who(narrator: &Narrator<'_>, actor: Actor) -> WhoFields {
    let thread = narrator.record.threads.contains_key(&actor.task).then_some(actor.task.0);
    WhoFields { process: actor.process.0, thread, name: narrator.role(actor).map(str::to_owned) }
}

fn place(place: &Place) -> PlaceFields<'_> {
    PlaceFields {
        file: place.line.as_ref().map(|line| short_path(line).to_string_lossy().into_owned()),
        line: place.line.as_ref().map(|line| line.number),
        function: place.function.as_deref(),
        address: place.address.as_deref(),
    }
}

fn step(
    narrator: &Narrator<'_>,
    StepText { actor, does, place, value, errno, .. }: StepText,
) -> StepFields {
    StepFields { who: who(narrator, actor), does, place, value, errno }
}

fn line(event: &str, fields: &Fields<'_>) -> String {
    let mut bytes = Vec::new();
    json_line(event, fields, &mut bytes).expect("the fields are plain data");
    String::from_utf8_lossy(&bytes).into_owned()
}
