//! Steps as lines of text: in a column for each process where they fit, and otherwise as a list.

use textwrap::core::display_width;

use super::phrases::StepText;
use super::who::Who;

/// Beside the margin of a report, this makes 100 columns.
const WIDEST: usize = 88;
const GAP: usize = 2;

pub fn table(steps: &[StepText]) -> Vec<String> {
    let columns = in_columns(steps);
    if let Some(rows) = columns.filter(|rows| rows.iter().all(|it| display_width(it) <= WIDEST)) {
        return rows;
    }
    let width = steps.iter().map(|it| display_width(&it.in_full())).max().unwrap_or(0);
    steps.iter().map(|step| line(step, width)).collect()
}

/// One step of a list. What it does takes at least `width` columns.
pub fn line(step: &StepText, width: usize) -> String {
    format!("{:<10} {}  {}", step.who, padded(&step.in_full(), width), step.place).trim_end().into()
}

/// `None` if all the steps are by one task.
fn in_columns(steps: &[StepText]) -> Option<Vec<String>> {
    let mut tasks = Vec::from_iter(steps.iter().map(|it| &it.who));
    tasks.sort_by_key(|it| it.task);
    tasks.dedup();
    let width = |who: &&Who| {
        let cells = steps.iter().filter(|it| it.who == **who).map(StepText::in_full);
        cells.chain([who.title()]).map(|it| display_width(&it)).max().unwrap_or(0) + GAP
    };
    let widths = Vec::from_iter(tasks.iter().map(width));
    let row = |cell: &dyn Fn(&Who) -> String, place: &str| {
        let cells = tasks.iter().zip(&widths).map(|(who, &width)| padded(&cell(who), width));
        (String::from_iter(cells) + place).trim_end().to_owned()
    };
    let rows = steps.iter().map(|step| {
        row(&|who| if *who == step.who { step.in_full() } else { String::new() }, &step.place)
    });
    (tasks.len() > 1).then(|| [row(&Who::title, "")].into_iter().chain(rows).collect())
}

fn padded(text: &str, width: usize) -> String {
    text.to_owned() + &" ".repeat(width.saturating_sub(display_width(text)))
}
