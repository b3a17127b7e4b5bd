//! Steps as lines of text: in a column for each process where they fit, and otherwise as a list.

use textwrap::core::display_width;

use super::narrator::Narrator;
use super::steps::StepText;
use crate::checkers::sync::model::ids::Actor;

/// Beside the margin of a report, that makes 100 columns.
const WIDEST: usize = 88;

pub fn table(narrator: &Narrator<'_>, steps: &[StepText]) -> Vec<String> {
    let mut actors = Vec::from_iter(steps.iter().map(|it| it.actor));
    actors.sort_by_key(|it| it.task);
    actors.dedup_by_key(|it| it.task);
    let widest = |actor: &Actor| {
        let its_own = steps.iter().filter(|it| it.actor.task == actor.task);
        its_own
            .map(|it| display_width(&it.in_full))
            .chain([display_width(&narrator.title(*actor))])
            .max()
            .unwrap_or(0)
    };
    let widths = Vec::from_iter(actors.iter().map(widest));
    let row = |cell: &dyn Fn(Actor) -> String, place: &str| {
        let cells =
            actors.iter().zip(&widths).map(|(&actor, &width)| padded(&cell(actor), width + 2));
        (String::from_iter(cells) + place).trim_end().to_owned()
    };
    let rows = steps.iter().map(|step| {
        row(
            &|actor| {
                if actor.task == step.actor.task { step.in_full.clone() } else { String::new() }
            },
            &step.place,
        )
    });
    let columns = Vec::from_iter([row(&|actor| narrator.title(actor), "")].into_iter().chain(rows));
    if actors.len() > 1 && columns.iter().all(|it| display_width(it) <= WIDEST) {
        return columns;
    }
    let width = steps.iter().map(|it| display_width(&it.in_full)).max().unwrap_or(0);
    steps.iter().map(|step| line(narrator, step, width)).collect()
}

pub fn line(narrator: &Narrator<'_>, step: &StepText, width: usize) -> String {
    let (who, does) = (narrator.who(step.actor), padded(&step.in_full, width));
    format!("{who:<10} {does}  {}", step.place).trim_end().to_owned()
}

fn padded(text: &str, width: usize) -> String {
    text.to_owned() + &" ".repeat(width.saturating_sub(display_width(text)))
}
