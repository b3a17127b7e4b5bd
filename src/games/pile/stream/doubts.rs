//! Streams that are legal, and probably not what was meant. The first doubt gets a note.
//!
//! Only the scanner's slow path comes here, and it stays on that path while [`Doubts::is_busy`].

use super::labels::Labels;
use super::number::is_rounded;
use crate::support::text::excerpt;

/// Where a token stands.
#[derive(Clone, Copy)]
pub struct Place {
    pub line: u64,
    /// How many numbers come before it.
    pub index: u64,
}

struct Doubt {
    place: Place,
    text: String,
}

/// A number, and the mark that may join it to the next.
struct Joint {
    lead_in: char,
    number: u64,
    mark: char,
}

#[derive(Default)]
pub struct Doubts {
    first: Option<Doubt>,
    has_doubted: bool,
    labels: Labels,
    last_separator: char,
    joint: Option<Joint>,
    /// The first comma between two numbers tells what commas are.
    knows_commas: bool,
}

impl Doubts {
    pub fn is_busy(&self) -> bool {
        !self.has_doubted && (self.joint.is_some() || self.labels.is_open())
    }

    /// Plain numbers have gone by unseen.
    pub fn skip(&mut self) {
        self.last_separator = ' ';
    }

    pub fn has_note(&self) -> bool {
        self.first.is_some()
    }

    /// A doubt is told once the game has taken the number, so nothing past its end gets a note.
    pub fn take_note(&mut self, numbers_taken: u64) -> Option<String> {
        let doubt = self.first.take_if(|doubt| doubt.place.index < numbers_taken)?;
        Some(format!("stdin, line {}: {}", doubt.place.line, doubt.text))
    }

    /// Sees each separator, with the number that it ends, if any, and that number's spelling.
    pub fn see(&mut self, number: Option<(u64, &str)>, separator: char, place: Place) {
        if self.has_doubted {
            return;
        }
        let joint = self.joint.take();
        let lead_in = std::mem::replace(&mut self.last_separator, separator);
        if let Some((number, token)) = number {
            self.first = joint.and_then(|joint| self.judge_joint(&joint, token, separator, place));
            if self.first.is_none() && is_rounded(token) {
                let text = format!(
                    "{} looks rounded, and is played as {number}; write out every digit, \
                     as the last ones decide a turn",
                    excerpt(token)
                );
                self.first = Some(Doubt { place, text });
            }
            let may_join = "'’".contains(separator) || (separator == ',' && !self.knows_commas);
            self.joint = may_join.then_some(Joint { lead_in, number, mark: separator });
        }
        if let Some(line) = self.labels.see(lead_in, number.map(|it| it.0), separator, place.line) {
            let text = "each line seems to start with a row label, which is played as a number; \
                        write the numbers alone (index=False, row.names=FALSE, od -An)";
            self.first = Some(Doubt { place: Place { line, index: 0 }, text: text.to_owned() });
        }
        self.has_doubted = self.first.is_some();
    }

    fn judge_joint(&mut self, joint: &Joint, token: &str, next: char, at: Place) -> Option<Doubt> {
        let shown = || excerpt(&format!("{}{}{token}", joint.number, joint.mark));
        let text = if joint.mark == ',' {
            self.knows_commas = true;
            let is_cell = [joint.lead_in, next].iter().any(|edge| ";\t".contains(*edge));
            let is_decimal = is_cell || (token.len() > 1 && token.trim_matches('0').is_empty());
            (next != ',' && is_decimal).then(|| {
                format!(
                    "{} seems to have a decimal comma, but is played as two numbers; \
                     write whole numbers without decimals",
                    shown()
                )
            })
        } else {
            (token.len() == 3).then(|| {
                format!(
                    "{} looks like grouped digits, but each group is played as a number; \
                     leave out the apostrophes",
                    shown()
                )
            })
        };
        Some(Doubt { place: Place { index: at.index - 1, ..at }, text: text? })
    }
}
