//! The steps so far, and what the program has printed.

use std::ops::Range;

use super::tasks::TaskRow;
use crate::checkers::sync::model::ids::{ProcessId, TaskId};
use crate::checkers::sync::model::snapshot::Present;
use crate::checkers::sync::model::step::Choice;
use crate::checkers::sync::model::trace::Note;
use crate::checkers::sync::report::narrator::Narrator;
use crate::checkers::sync::report::phrases::StepText;
use crate::checkers::sync::report::steps::{describe, printed, step};
use crate::checkers::sync::report::who::Who;
use crate::support::text::escaped;

/// More would fit no screen.
const MOST_LINES: usize = 100;
const LONGEST_LINE: usize = 300;
const TAB_STOP: usize = 4;
const RUNS_ON: &str = "runs on";

pub struct StepRow {
    /// That of its choice, from 1. Those before the first fork have 0.
    pub number: usize,
    pub task: TaskId,
    pub who: Who,
    /// `None` if the task only runs its own code.
    pub step: Option<StepText>,
}

impl StepRow {
    pub fn does(&self) -> String {
        self.step.as_ref().map_or(RUNS_ON.to_owned(), StepText::in_full)
    }

    /// What it does, for a narrow box.
    pub fn short(&self) -> String {
        self.step.as_ref().map_or(RUNS_ON.to_owned(), StepText::short)
    }
}

pub struct OutputLine {
    pub process: ProcessId,
    pub stream: OutputKind,
    pub text: String,
}

#[derive(Clone, Copy, PartialEq, Eq)]
pub enum OutputKind {
    Stdout,
    Stderr,
    /// The C library has yet to write it to stdout.
    Buffer,
}

/// Of the entries before `now`.
pub fn steps(narrator: &Narrator<'_>, tasks: &[TaskRow], now: usize) -> Vec<StepRow> {
    let (moves, mut steps) = (&narrator.record.moves, Vec::new());
    for number in moves.len().saturating_sub(MOST_LINES)..=moves.len() {
        let made = number.checked_sub(1).map(|index| moves[index]);
        let end = moves.get(number).map_or(now, |it| it.first_entry);
        let before = steps.len();
        steps.extend(of_a_move(narrator, number, made.map_or(0, |it| it.first_entry)..end));
        if let Some(Choice::Step(id)) = made.map(|it| it.choice).filter(|_| steps.len() == before)
            && let Some(task) = tasks.iter().find(|it| it.id == id)
        {
            // A loader or a long computation takes many such steps.
            steps.pop_if(|last| last.task == id && last.step.is_none());
            steps.push(StepRow { number, task: id, who: task.who.clone(), step: None });
        }
    }
    steps
}

fn of_a_move(narrator: &Narrator<'_>, number: usize, entries: Range<usize>) -> Vec<StepRow> {
    let (trace, end) = (&narrator.record.trace, entries.end);
    let entries = entries.start.max(end.saturating_sub(MOST_LINES))..end;
    let mut told = Vec::from_iter(entries.clone().filter_map(|it| Some((it, step(narrator, it)?))));
    // A woken task's taking of its lock is no step of the trace, nor is the flush at an exit.
    if told.is_empty() {
        let is_news =
            |&it: &usize| trace[it].lock_event().is_some() || printed(**narrator, it).is_some();
        told.extend(entries.filter(is_news).map(|it| (it, describe(narrator, it))));
    }
    let lines = told.into_iter().map(|(entry, it)| {
        // What came of it only in a later move is told there.
        let is_ahead = narrator.outcome(entry).is_some_and(|outcome| outcome >= end);
        let step = if is_ahead { StepText { result: None, wakes: None, ..it } } else { it };
        StepRow {
            number,
            task: narrator.actor(entry).task,
            who: step.who.clone(),
            step: Some(step),
        }
    });
    let mut lines = Vec::from_iter(lines);
    // One call of a library can make several system calls.
    lines.dedup_by(|next, step| next.step == step.step);
    lines
}

/// The latest lines, and then those that are still in a buffer.
pub fn output(narrator: &Narrator<'_>, present: &Present) -> Vec<OutputLine> {
    let trace = narrator.record.trace.iter().enumerate().rev();
    let prints = trace.filter(|it| matches!(it.1.note(), Some(Note::Prints { .. })));
    let mut pieces: Vec<OutputLine> = Vec::new();
    for (index, entry) in Vec::from_iter(prints.take(4 * MOST_LINES)).into_iter().rev() {
        let Some((text, to_stderr)) = printed(**narrator, index) else { continue };
        let stream = if to_stderr { OutputKind::Stderr } else { OutputKind::Stdout };
        match pieces.last_mut() {
            Some(last) if (last.process, last.stream) == (entry.actor.process, stream) => {
                last.text += &text;
            }
            _ => pieces.push(OutputLine { process: entry.actor.process, stream, text }),
        }
    }
    pieces.extend(present.buffered.iter().map(|(&process, bytes)| OutputLine {
        process,
        stream: OutputKind::Buffer,
        text: String::from_utf8_lossy(bytes).into(),
    }));
    let lines = pieces.iter().rev().flat_map(|piece| {
        piece.text.lines().rev().map(|line| OutputLine { text: as_text(line), ..*piece })
    });
    let mut lines = Vec::from_iter(lines.take(MOST_LINES));
    lines.reverse();
    lines
}

/// A line of somebody else's, which then cannot move the cursor.
pub fn as_text(line: &str) -> String {
    let start = String::from_iter(line.chars().take(LONGEST_LINE));
    escaped(&start.replace('\t', &" ".repeat(TAB_STOP)))
}
