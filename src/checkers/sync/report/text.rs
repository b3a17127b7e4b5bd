//! Reports for people, in the manner of a compiler's errors.

use annotate_snippets::{AnnotationKind, Element, Group, Level, Renderer, Snippet};

use super::content::{Mention, PlaceText, Report};
use super::narrator::Narrator;
use super::result::CheckResult;
use super::steps;
use super::summary::last_lines;
use super::table::{line, table};
use super::who::{Who, titles};
use crate::checkers::sync::model::kind::Kind;
use crate::support::os::terminal::stdout_has_colour;
use crate::support::text::{counted, escaped, wrapped};

const MOST_PLACES: usize = 6;
const MOST_LABELS: usize = 5;
const LONGEST_SOURCE_LINE: usize = 300;
const WIDTH: usize = 80;
/// What is left of the width beside the margin.
const NOTE_WIDTH: usize = 66;
/// In `--log`, the places begin after so many columns.
const LOG_WIDTH: usize = 40;

/// The parts of a report that follow its source lines.
#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Section {
    Note,
    Why,
    Steps,
    Help,
    Repeat,
}

/// One place with its callers, and all that is said of it.
struct Spot<'a>(Vec<&'a Mention>);

impl Section {
    pub const fn name(self) -> &'static str {
        match self {
            Self::Note => "note",
            Self::Why => "why",
            Self::Steps => "steps",
            Self::Help => "help",
            Self::Repeat => "repeat",
        }
    }
}

/// In colour if stdout has it.
pub fn report(report: &Report) -> String {
    render(report, if stdout_has_colour() { Renderer::styled() } else { Renderer::plain() })
}

pub fn plain_report(report: &Report) -> String {
    render(report, Renderer::plain())
}

/// The source lines with their labels, and nothing else.
pub fn source_lines(report: &Report) -> String {
    Renderer::plain().render(&[Group::with_level(Level::ERROR).elements(snippets(report))])
}

/// In the order in which they are printed, and filled to their width.
pub fn sections(report: &Report) -> Vec<(Section, String)> {
    let help = report.help.as_ref().map(|help| match help.tested_in {
        Some(runs) => format!(
            "{}.\nTested: with that change, {} did not have this bug, nor a new one.",
            help.text,
            counted(runs, "run")
        ),
        None => help.text.clone(),
    });
    let notes = notes(report).into_iter().map(|it| (Section::Note, filled(&it, NOTE_WIDTH)));
    let rest = [
        (Section::Why, filled(&report.why_text(), NOTE_WIDTH)),
        (Section::Steps, table(&report.shown_steps).join("\n")),
        (Section::Help, filled(&help.unwrap_or_default(), NOTE_WIDTH)),
        (Section::Repeat, report.commands.join("\n")),
    ];
    notes.chain(rest).filter(|it| !it.1.is_empty()).collect()
}

/// The warnings and the last lines. After an error with nothing found, that is nothing.
pub fn ending(result: &CheckResult) -> String {
    if result.error.is_some() && !result.has_reports() {
        return String::new();
    }
    let lines = last_lines(result).into_iter().map(|line| filled(&line, WIDTH) + "\n");
    result.warnings.iter().map(report).chain(lines).collect()
}

/// The lines of `--log` for one entry of the trace.
pub fn log_entry(narrator: &Narrator<'_>, entry: usize) -> String {
    let Some((text, to_stderr)) = steps::printed(**narrator, entry) else {
        return steps::step(narrator, entry)
            .map_or(String::new(), |it| line(&it, LOG_WIDTH) + "\n");
    };
    let (who, stream) = (
        narrator.who(narrator.actor(entry)),
        if to_stderr { "stderr" } else { narrator.record.results_name() },
    );
    text.lines().map(|line| format!("{who:<10} {stream} | {}\n", without_tabs(line))).collect()
}

fn render(report: &Report, renderer: Renderer) -> String {
    let label = report.label();
    let message = filled(&report.message, WIDTH - ": ".len() - label.len());
    let level = if report.is_warning { Level::WARNING } else { Level::ERROR }.with_name(label);
    let sections = sections(report).into_iter().map(|(section, text)| match section {
        Section::Help => Level::HELP.message(text),
        _ => Level::NOTE.with_name(section.name()).message(text),
    });
    let group = Group::with_title(level.primary_title(message));
    renderer.render(&[group.elements(snippets(report)).elements(sections)]) + "\n\n"
}

/// The places that have a source line come first.
fn snippets(report: &Report) -> Vec<Element<'static>> {
    let mut elements = Vec::from_iter(spots(report).iter().take(MOST_PLACES).map(Spot::element));
    elements.sort_by_key(|it| !matches!(it, Element::Cause(_)));
    elements
}

fn notes(report: &Report) -> Vec<String> {
    let spots = spots(report);
    let (shown, left_out) = spots.split_at(spots.len().min(MOST_PLACES));
    let mut notes = Vec::new();
    for spot in shown {
        notes.extend(spot.labels(|it| it.brief.as_ref().map(|_| &it.detail)));
        notes.extend(spot.callers().filter(|_| report.kind != Kind::Race));
    }
    notes.extend(report.notes.iter().cloned());
    if !left_out.is_empty() {
        let places = left_out.iter().take(2 * MOST_PLACES).map(|it| it.place().brief.as_str());
        let count = counted(left_out.len() as u64, "more place");
        notes.push(format!("and {count}: {}", Vec::from_iter(places).join(", ")));
    }
    notes
}

fn spots(report: &Report) -> Vec<Spot<'_>> {
    let mut spots: Vec<Spot<'_>> = Vec::new();
    for mention in &report.places {
        match spots.iter_mut().find(|it| it.0[0].shown() == mention.shown()) {
            Some(spot) => spot.0.push(mention),
            None => spots.push(Spot(vec![mention])),
        }
    }
    spots
}

impl Spot<'_> {
    fn place(&self) -> &PlaceText {
        &self.0[0].shown()[0]
    }

    /// A sentence for each of the texts. Tasks that do the same share one.
    fn labels(&self, text_of: impl Fn(&Mention) -> Option<&String>) -> Vec<String> {
        let mut groups: Vec<(&String, Vec<Who>)> = Vec::new();
        for mention in &self.0 {
            let Some(text) = text_of(mention) else { continue };
            match groups.iter_mut().find(|it| it.0 == text) {
                Some((_, all)) if all.contains(&mention.who) => {}
                Some((_, all)) => all.push(mention.who.clone()),
                None => groups.push((text, vec![mention.who.clone()])),
            }
        }
        let sentence = |(text, all): &(&String, Vec<Who>)| {
            format!("{}{} {text}", if all.len() > 1 { "each of " } else { "" }, titles(all))
        };
        groups.iter().take(MOST_LABELS).map(sentence).collect()
    }

    fn callers(&self) -> Option<String> {
        let callers = Vec::from_iter(self.0[0].shown()[1..].iter().take(2).map(|it| &*it.brief));
        let place = &self.place().brief;
        (!callers.is_empty()).then(|| format!("{place} is called from {}", callers.join(", from ")))
    }

    /// The source line with its labels, or without the source a note.
    fn element(&self) -> Element<'static> {
        let (place, labels) =
            (self.place(), self.labels(|it| it.brief.as_ref().or(Some(&it.detail))));
        let (Some(file), Some(number), Some(source)) = (&place.file, place.line, &self.0[0].source)
        else {
            let text = format!("{}\n{}", place.brief, labels.join("\n"));
            return Level::NOTE.with_name("at").message(text).into();
        };
        let text = without_tabs(&String::from_iter(source.chars().take(LONGEST_SOURCE_LINE)));
        let start = text.len() - text.trim_start().len();
        let end = text.find(" //").unwrap_or(text.len()).max(start);
        let first = start..start + text[start..].chars().next().map_or(0, char::len_utf8);
        let labels =
            labels.into_iter().map(|it| AnnotationKind::Primary.span(first.clone()).label(it));
        let snippet = Snippet::source(text).path(escaped(file)).line_start(number as usize);
        snippet.annotation(AnnotationKind::Primary.span(start..end)).annotations(labels).into()
    }
}

fn without_tabs(line: &str) -> String {
    escaped(&line.replace('\t', "    "))
}

fn filled(text: &str, width: usize) -> String {
    wrapped(text, width).join("\n")
}
