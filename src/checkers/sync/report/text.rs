//! Reports for people, in the manner of a compiler's errors.

use std::collections::BTreeSet;

use annotate_snippets::{AnnotationKind, Element, Group, Level, Renderer, Snippet};

use super::coverage::{summary, verdict};
use super::finished::Report;
use super::names::short_path;
use super::narrator::Narrator;
use super::steps;
use super::table::{line, table};
use super::wording::{Witness, Wording};
use crate::checkers::sync::model::bug::{Bug, Symptom};
use crate::checkers::sync::model::clue::Clue;
use crate::checkers::sync::model::coverage::Coverage;
use crate::checkers::sync::model::evidence::Evidence;
use crate::checkers::sync::model::ids::Actor;
use crate::checkers::sync::model::kind::Kind;
use crate::checkers::sync::model::place::Place;
use crate::checkers::sync::model::trace::Note;
use crate::support::os::terminal::stdout_has_colour;
use crate::support::text::{counted, escaped, printable, wrapped};

const MOST_PLACES: usize = 6;
const MOST_LABELS: usize = 5;
const LONGEST_SOURCE_LINE: usize = 300;
/// What is left of 80 columns beside the margin.
const NOTE_WIDTH: usize = 66;
const LONGEST_LABEL: usize = 48;
const WAITS_HERE: &str = "waits here";

/// With a cause of so few steps, the last steps before the fault are shown too.
const SHORT_CAUSE: usize = 3;

/// What is said of one place, with its callers.
struct Spot<'a> {
    places: &'a [Place],
    source: Option<&'a str>,
    labels: Vec<(Vec<Actor>, &'a str)>,
}

pub fn fault(narrator: &Narrator<'_>, fault: &Bug, wording: &Wording, is_warning: bool) -> String {
    let spots = spots(**narrator, &wording.witnesses);
    let (shown, left_out) = spots.split_at(spots.len().min(MOST_PLACES));
    let name =
        format!("{}{}", if is_warning { "warning, " } else { "" }, fault.symptom.kind().name());
    let message = filled(&wording.message, 78 - name.len());
    let level = if is_warning { Level::WARNING } else { Level::ERROR }.with_name(name);
    let mut group = Group::with_title(level.primary_title(message));
    let (snippets, sourceless): (Vec<Element<'_>>, Vec<Element<'_>>) = shown
        .iter()
        .map(|spot| element(narrator, spot))
        .partition(|element| matches!(element, Element::Cause(_)));
    group = group.elements(snippets).elements(sourceless);

    let details =
        shown.iter().flat_map(|spot| details(narrator, spot, fault.symptom.kind() != Kind::Race));
    let mut notes = Vec::from_iter(details.chain(wording.notes.clone()));
    if !left_out.is_empty() {
        let places = Vec::from_iter(
            left_out.iter().take(2 * MOST_PLACES).map(|spot| spot.places[0].to_string()),
        );
        notes.push(format!(
            "and {}: {}",
            counted(left_out.len() as u64, "more place"),
            places.join(", ")
        ));
    }
    group = group.elements(notes.iter().map(|note| Level::NOTE.message(filled(note, NOTE_WIDTH))));
    let why = wording.why().map(|why| filled(&why, NOTE_WIDTH));
    for (name, text) in [
        ("why", why),
        ("steps", steps(narrator, fault)),
        ("help", wording.help.as_ref().map(|help| filled(help, NOTE_WIDTH))),
        ("repeat", Some(wording.repeats.join("\n"))),
    ] {
        let level = if name == "help" { Level::HELP } else { Level::NOTE.with_name(name) };
        group = group.elements(text.map(|text| level.message(text)));
    }
    let renderer = if stdout_has_colour() { Renderer::styled() } else { Renderer::plain() };
    renderer.render(&[group]) + "\n\n"
}

/// The cause, and how it has come to the fault.
fn steps(narrator: &Narrator<'_>, fault: &Bug) -> Option<String> {
    let (cause, culprits) = (fault.cause(), fault.symptom.culprits());
    let is_last = |&step: &usize| {
        let task = narrator.actor(step).task;
        culprits.iter().any(|it| it.task == task)
            && fault.steps.iter().rfind(|&&it| narrator.actor(it).task == task) == Some(&step)
    };
    let with_all = cause.len() <= SHORT_CAUSE
        && !fault.clues.iter().any(|it| it.is_root() || matches!(it, Clue::Crossings { .. }));
    let more = fault.steps.iter().copied().filter(|it| with_all || is_last(it));
    // A step and the fact that it comes to are one line, and so are a call and its blocking.
    let all = BTreeSet::from_iter(more.map(|it| narrator.outcome(it).unwrap_or(it)).chain(cause));
    let blocks = |&entry: &usize| {
        let next = narrator.steps_after(entry, narrator.actor(entry).task).next();
        narrator.is_step(entry)
            && next.is_some_and(|it| {
                narrator.record.trace[it].note() == Some(Note::Blocks)
                    && all.contains(&narrator.outcome(it).unwrap_or(it))
            })
    };
    let mut steps = Vec::from_iter(
        all.iter().filter(|it| !blocks(it)).map(|&entry| steps::describe(narrator, entry)),
    );
    // One call of a library can make several system calls.
    steps.dedup_by(|next, step| {
        (next.actor.task, &next.in_full, &next.place)
            == (step.actor.task, &step.in_full, &step.place)
    });
    let is_news = !matches!(fault.symptom, Symptom::Warning(..)) && !steps.is_empty();
    is_news.then(|| table(narrator, &steps).join("\n"))
}

/// Processes that do the same at the same place share a label.
fn spots<'a>(evidence: Evidence<'a>, witnesses: &'a [Witness]) -> Vec<Spot<'a>> {
    let mut spots: Vec<Spot<'a>> = Vec::new();
    for Witness { actor, label, .. } in witnesses {
        let site = evidence.site(*actor);
        let (places, source) = (site.shown(), site.texts[site.wrappers].line.as_deref());
        let index = spots.iter().position(|spot| spot.places == places).unwrap_or(spots.len());
        spots.extend((index == spots.len()).then(|| Spot { places, source, labels: Vec::new() }));
        let labels = &mut spots[index].labels;
        match labels.iter_mut().find(|(_, known)| known == label) {
            Some((who, _)) if who.iter().any(|it| it.task == actor.task) => {}
            Some((who, _)) => who.push(*actor),
            None => labels.push((vec![*actor], label)),
        }
    }
    spots
}

/// The source line with its labels, or without the source a note.
fn element<'a>(narrator: &Narrator<'_>, spot: &Spot<'_>) -> Element<'a> {
    // What does not fit beside the line goes in a note.
    let brief = |(who, label): &(Vec<Actor>, &str)| {
        (who.clone(), if is_brief(label) { (*label).to_owned() } else { WAITS_HERE.to_owned() })
    };
    let mut merged: Vec<(Vec<Actor>, String)> = Vec::new();
    for (who, label) in spot.labels.iter().map(brief) {
        match merged.iter_mut().find(|(_, known)| *known == label) {
            Some((others, _)) => others.extend(who),
            None => merged.push((who, label)),
        }
    }
    let labels = Vec::from_iter(
        merged.iter().take(MOST_LABELS).map(|(who, it)| sentence(narrator, who, it)),
    );
    let place = &spot.places[0];
    let Some((line, text)) = place.line.as_ref().zip(spot.source) else {
        return Level::NOTE
            .with_name("at")
            .message(format!("{place}\n{}", labels.join("\n")))
            .into();
    };
    let text =
        escaped(&String::from_iter(text.replace('\t', "    ").chars().take(LONGEST_SOURCE_LINE)));
    let code = text.len() - text.trim_start().len()..text.split(" //").next().map_or(0, str::len);
    let code = code.start..code.end.max(code.start);
    let first = code.start
        ..text[code.start..].chars().next().map_or(code.start, |it| code.start + it.len_utf8());
    let labels =
        labels.into_iter().map(|label| AnnotationKind::Primary.span(first.clone()).label(label));
    let snippet =
        Snippet::source(text).path(printable(short_path(line))).line_start(line.number as usize);
    snippet.annotation(AnnotationKind::Primary.span(code)).annotations(labels).into()
}

/// The long labels, and who has called the place.
fn details(
    narrator: &Narrator<'_>,
    spot: &Spot<'_>,
    with_callers: bool,
) -> impl Iterator<Item = String> {
    let long = spot.labels.iter().filter(|(_, label)| !is_brief(label));
    let callers = Vec::from_iter(spot.places[1..].iter().take(2).map(Place::to_string));
    let callers = format!("{} is called from {}", spot.places[0], callers.join(", from "));
    let long = long.take(MOST_LABELS).map(|(who, label)| sentence(narrator, who, label));
    long.chain((with_callers && spot.places.len() > 1).then_some(callers))
}

fn is_brief(label: &str) -> bool {
    label.len() <= LONGEST_LABEL || !label.starts_with("waits")
}

fn sentence(narrator: &Narrator<'_>, who: &[Actor], label: &str) -> String {
    format!("{}{} {label}", if who.len() > 1 { "each of " } else { "" }, narrator.titles(who))
}

/// The lines of `--log` for one entry of the trace.
pub fn log_entry(narrator: &Narrator<'_>, entry: usize) -> String {
    const WIDTH: usize = 40;
    if let Some((text, to_stderr)) = steps::printed(**narrator, entry) {
        let (who, stream) =
            (narrator.who(narrator.actor(entry)), if to_stderr { "stderr" } else { "stdout" });
        return text
            .lines()
            .map(|line| format!("{who:<10} {stream} | {}\n", escaped(&line.replace('\t', "    "))))
            .collect();
    }
    steps::step(narrator, entry).map_or(String::new(), |step| line(narrator, &step, WIDTH) + "\n")
}

pub fn result(coverage: &Coverage, warnings: &[Report], notes: &[String]) -> String {
    let notes = notes.iter().map(|note| format!("Note: {note}."));
    let lines = notes
        .chain(summary(coverage).into_iter().chain([verdict(coverage, warnings.len() as u64)]));
    warnings
        .iter()
        .map(|it| it.text.clone())
        .chain(lines.map(|line| filled(&line, 80) + "\n"))
        .collect()
}

fn filled(text: &str, width: usize) -> String {
    wrapped(text, width).join("\n")
}
