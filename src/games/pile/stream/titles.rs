//! The lines of text before the first number.

use std::ops::RangeInclusive;

use super::characters::{QUOTES, is_letter};
use crate::support::text::excerpt;

const MAX_LINES: u32 = 20;

#[derive(Default)]
pub struct Titles {
    count: u32,
    /// The first and the last, each with its line, until they have been told.
    ends: Option<[String; 2]>,
    /// Commas that have come on this line before any letter.
    pub leading_commas: usize,
    /// How many columns the latest header names: without its nameless cells, and with them.
    columns: Option<RangeInclusive<usize>>,
}

impl Titles {
    pub fn have_room(&self) -> bool {
        self.count < MAX_LINES
    }

    pub fn add(&mut self, line: u64, title: &str) {
        let shown = format!("line {line}: {}", excerpt(title));
        let first = self.ends.take().map_or_else(|| shown.clone(), |[first, _]| first);
        self.ends = Some([first, shown]);
        self.count += 1;
        let cells = || title.split(',').map(|cell| cell.trim().trim_matches(QUOTES));
        let names = || cells().filter(|cell| !cell.is_empty());
        if names().all(|name| name.starts_with(is_letter)) {
            self.columns = Some(names().count()..=self.leading_commas + cells().count());
        }
    }

    /// Whether a header has as many names as `run` has numbers between its commas.
    pub fn name_the_columns_of(&self, run: &str) -> bool {
        self.columns.as_ref().is_some_and(|columns| columns.contains(&run.split(',').count()))
    }

    pub fn has_note(&self) -> bool {
        self.ends.is_some()
    }

    pub fn take_note(&mut self) -> Option<String> {
        let [first, last] = self.ends.take()?;
        Some(match self.count {
            1 => format!("skipped a title, {first}"),
            count => format!("skipped {count} lines of text, from {first} to {last}"),
        })
    }
}
