//! A lesson as text, summary and JSON Lines.

use std::io::{self, Write};

use serde::Serialize;

use super::phrases::{Speech, Teacher};
use crate::games::lessons::{Action, Bug, Step, Verdict};
use crate::games::view::format::{Format, FormatName, GameEvent};
use crate::support::text::{JSON_VERSION, json_line};

pub enum Event {
    Start,
    Step(Step),
    Verdict(Verdict),
}

impl GameEvent for Event {
    fn is_card(&self) -> bool {
        matches!(self, Self::Step(Step { action: Action::Writes { .. }, .. }))
    }
}

pub struct Transcript {
    pub name: FormatName,
    pub teacher: Teacher,
}

impl Format<Event> for Transcript {
    fn write(&mut self, event: &Event, out: &mut Vec<u8>) -> io::Result<()> {
        let teacher = self.teacher;
        match (self.name, event) {
            (FormatName::Json, _) => write_json(Teacher { unicode: false, ..teacher }, event, out),
            (FormatName::Summary, Event::Verdict(verdict)) => {
                write!(out, "{}", teacher.page(verdict))
            }
            (FormatName::Summary, _) => Ok(()),
            (FormatName::Text, Event::Start) => {
                writeln!(out, "{}\n{}\n", teacher.title(), teacher.lesson.idea)?;
                for (number, line) in teacher.lesson.code() {
                    writeln!(out, "{number:>4}  {line}")?;
                }
                writeln!(out)
            }
            (FormatName::Text, &Event::Step(step)) => writeln!(out, "{}", teacher.step(step)),
            (FormatName::Text, Event::Verdict(verdict)) => {
                write!(out, "\n{}", teacher.page(verdict))
            }
        }
    }
}

/// The names and the order of these fields are the format.
#[derive(Serialize)]
#[serde(untagged)]
enum Fields<'a> {
    Lesson { version: u8, lesson: &'a str, seed: u64 },
    Step { step: usize, process: String, does: &'a str, line: u32, message: String },
    Verdict { fault: Option<&'a str>, message: String, steps: Vec<usize>, advice: String },
}

fn write_json(teacher: Teacher, event: &Event, out: &mut Vec<u8>) -> io::Result<()> {
    match event {
        Event::Start => {
            let (lesson, seed) = (teacher.lesson.name, teacher.seed);
            json_line("lesson", Fields::Lesson { version: JSON_VERSION, lesson, seed }, out)
        }
        &Event::Step(Step { number: step, player, line, action }) => {
            let (process, message) = (format!("player-{player}"), teacher.action(action));
            json_line(
                "step",
                Fields::Step { step, process, does: verb(action), line, message },
                out,
            )
        }
        Event::Verdict(verdict) => {
            let Speech { what_happened: message, advice, .. } = teacher.speech(verdict);
            let (fault, steps) = match verdict {
                Verdict::EndedWell(_) => (None, Vec::new()),
                Verdict::Failed { bug, steps } => {
                    (Some(word(bug)), steps.iter().map(|step| step.number).collect())
                }
            };
            json_line("verdict", Fields::Verdict { fault, message, steps, advice }, out)
        }
    }
}

fn verb(action: Action) -> &'static str {
    match action {
        Action::Takes(_) | Action::Sleeps(_) => "wait",
        Action::Wakes(_) => "wake",
        Action::Posts(_) => "post",
        Action::Looks { .. } | Action::Sees { .. } => "look",
        Action::Writes { .. } => "write",
        Action::SaysAsleep(_) => "flag",
    }
}

fn word(bug: &Bug) -> &'static str {
    match bug {
        Bug::OutOfTurn { .. } => "out-of-turn",
        Bug::Overwritten { .. } => "overwritten",
        Bug::NoCardToFollow { .. } => "no-card",
        Bug::LostWakeUp { .. } => "lost-wakeup",
        Bug::CircularWait(_) => "deadlock",
        Bug::Death { .. } => "death",
    }
}
