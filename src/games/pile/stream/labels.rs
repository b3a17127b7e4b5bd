//! Do the first lines start with row labels, as pandas, R and `od` write them?

use super::characters::is_line_end;

/// A longer line is no row of a table.
const MAX_COLUMNS: u32 = 4096;

#[derive(Default)]
pub struct Labels {
    /// The first lines that hold numbers. The last may be unfinished.
    rows: Vec<Row>,
    is_decided: bool,
}

struct Row {
    line: u64,
    first: u64,
    /// It starts as R prints a vector, `[1] 13 6`, and has no other bracket.
    is_indexed: bool,
    /// It starts as R heads a matrix: `[,1] [,2]`.
    is_heading: bool,
    count: u32,
}

impl Labels {
    pub fn is_open(&self) -> bool {
        !self.is_decided
    }

    /// Sees each separator, the one before it, and the number between them, if any. Once it finds
    /// labels, returns the line on which they begin.
    pub fn see(
        &mut self,
        lead_in: char,
        number: Option<u64>,
        separator: char,
        line: u64,
    ) -> Option<u64> {
        if self.is_decided {
            return None;
        }
        match (number, self.rows.last_mut().filter(|row| row.line == line)) {
            (Some(_), Some(row)) => {
                row.count += 1;
                row.is_indexed &= separator != ']';
            }
            (Some(first), None) => {
                let starts = |with| (lead_in, first, separator) == (with, 1, ']');
                let (is_indexed, is_heading) = (starts('['), starts(','));
                self.rows.push(Row { line, first, is_indexed, is_heading, count: 1 });
            }
            (None, _) => {}
        }
        let has_labels = self.verdict(is_line_end(separator))?;
        self.is_decided = true;
        has_labels.then(|| self.rows[0].line)
    }

    /// `None` while it is too early to tell.
    fn verdict(&self, line_has_ended: bool) -> Option<bool> {
        let (last, earlier) = self.rows.split_last()?;
        // One number or three make a plain stream, whatever they are.
        let is_plain = |row: &Row| matches!(row.count, 1 | 3);
        match earlier {
            [] if last.is_heading => Some(true),
            [first, second] => Some(rise_evenly([first.first, second.first, last.first])),
            _ if (line_has_ended && is_plain(last)) || last.count > MAX_COLUMNS => Some(false),
            [] if last.is_indexed && (line_has_ended || last.count > 3) => Some(true),
            _ => None,
        }
        .map(|has_labels| has_labels && !earlier.iter().any(is_plain))
    }
}

fn rise_evenly(labels: [u64; 3]) -> bool {
    let is_even = |[a, b, c]: [u64; 3]| a < b && b < c && b - a == c - b;
    // `od` counts in octal.
    let octal = labels.map(|label| u64::from_str_radix(&label.to_string(), 8).unwrap_or_default());
    is_even(labels) || (labels[0] == 0 && is_even(octal))
}
