//! Short and harmless pieces of what a solution printed.

use super::bug::Bug;
use super::reading::printout::plain_text;
use crate::checkers::os::program::keeper::{Ending, Run};
use crate::support::text::escaped;

pub const SHOWN_LINES: usize = 6;
pub const SHOWN_ITEMS: usize = 12;
const SHOWN_CHARACTERS: usize = 100;

/// The two ends of a long row.
pub fn row(items: impl IntoIterator<Item = impl ToString>) -> String {
    let mut items: Vec<String> = items.into_iter().map(|item| cut(&item.to_string())).collect();
    if items.len() > SHOWN_ITEMS {
        items.splice(SHOWN_ITEMS / 2..items.len() - SHOWN_ITEMS / 2, ["...".to_owned()]);
    }
    items.join(" ")
}

pub fn cut(text: &str) -> String {
    let start: String = text.chars().take(SHOWN_CHARACTERS).collect();
    let more = if start.len() < text.len() { "..." } else { "" };
    escaped(&start.replace('\t', "    ")) + more
}

/// The lines of the solution's output that show a bug.
pub fn quotes(run: &Run, bug: &Bug) -> Vec<String> {
    let stdout = plain_text(&run.stdout);
    let mut lines = match bug {
        Bug::Weights { printed, .. } | Bug::WrongWinner { printed, .. } => {
            quote("it printed", printed, Part::Last)
        }
        Bug::Move { printed, .. } if !printed.is_empty() => {
            quote("it printed", printed, Part::Last)
        }
        Bug::NoWeightsFound | Bug::Plays | Bug::BadEnding(Ending::TooMuchOutput) => {
            quote("it printed", &stdout, Part::First)
        }
        _ => quote("it printed", &stdout, Part::Last),
    };
    if lines.is_empty() && !matches!(bug, Bug::BadEnding(_) | Bug::Silent) {
        lines.push("it printed nothing on stdout".to_owned());
    }
    lines.extend(quote("on stderr", &plain_text(&run.stderr), Part::First));
    if let (Ending::Exited(status @ 1..), false) = (run.ending, matches!(bug, Bug::BadEnding(_))) {
        lines.push(format!("its exit status was {status}"));
    }
    lines
}

enum Part {
    First,
    Last,
}

fn quote(heading: &str, text: &str, part: Part) -> Vec<String> {
    let lines = text.lines().filter(|line| !line.trim().is_empty());
    let mut shown: Vec<&str> = match part {
        Part::First => lines.take(SHOWN_LINES + 1).collect(),
        Part::Last => lines.rev().take(SHOWN_LINES + 1).collect(),
    };
    shown.get_mut(SHOWN_LINES).into_iter().for_each(|one_more| *one_more = "...");
    if let Part::Last = part {
        shown.reverse();
    }
    let heading = (!shown.is_empty()).then(|| format!("{heading}:"));
    heading.into_iter().chain(shown.into_iter().map(|line| format!("  | {}", cut(line)))).collect()
}
