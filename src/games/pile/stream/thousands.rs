//! Is `1,321,405` one number or three? The first run of digits joined by commas decides.
//!
//! The same goes for the no-break spaces with which spreadsheets group digits in some languages.

const MARKS: [char; 3] = [',', '\u{A0}', '\u{202F}'];

pub struct Thousands([Watch; MARKS.len()]);

impl Thousands {
    pub fn new() -> Self {
        Self(MARKS.map(|mark| Watch { mark, run: String::new(), settled: false }))
    }

    /// Sees each character. `token` is what has been read of the current token before it.
    /// Returns a run that has ended and could be one number.
    pub fn see(&mut self, token: &str, character: char) -> Result<(), String> {
        let mut unsettled = self.0.iter_mut().filter(|watch| !watch.settled);
        unsettled.try_for_each(|watch| watch.see(token, character))
    }

    /// Numbers that are read now may yet turn out to be parts of one.
    pub fn is_in_doubt(&self) -> bool {
        self.0.iter().any(Watch::could_grow_into_one_number)
    }

    /// Only a mark could change anything now.
    pub fn is_idle(&self) -> bool {
        self.0.iter().all(|watch| watch.run.is_empty())
    }

    pub fn commas_separate(&self) -> bool {
        self.0[0].settled
    }
}

/// Looks out for the first run that is joined by one mark.
struct Watch {
    mark: char,
    /// The run so far, from its first token on; empty outside a run.
    run: String,
    /// The first run was a list, so this mark always separates.
    settled: bool,
}

impl Watch {
    fn see(&mut self, token: &str, character: char) -> Result<(), String> {
        let mark = self.mark;
        if self.run.is_empty() {
            if character == mark && token.ends_with(|last: char| last.is_ascii_digit()) {
                self.run = format!("{token}{mark}");
            }
        } else if character.is_ascii_digit() || (character == mark && !self.run.ends_with(mark)) {
            self.run.push(character);
            if !self.could_grow_into_one_number() {
                self.settled = true;
                self.run.clear();
            }
        } else {
            let run = std::mem::take(&mut self.run);
            let run = run.trim_end_matches(mark);
            self.settled = run.contains(mark);
            if self.settled && self.is_one_number(run) {
                return Err(run.to_owned());
            }
        }
        Ok(())
    }

    fn could_grow_into_one_number(&self) -> bool {
        match self.run.rsplit_once(self.mark) {
            Some((groups, "")) => self.is_one_number(groups),
            Some((groups, last)) => self.is_one_number(&format!("{groups}{}{last:0<3}", self.mark)),
            None => false,
        }
    }

    fn is_one_number(&self, run: &str) -> bool {
        let mut groups = run.strip_prefix('+').unwrap_or(run).split(self.mark);
        groups.next().is_some_and(|first| (1..=3).contains(&first.len()) && !first.starts_with('0'))
            && groups.all(|group| group.len() == 3)
            && run.replace(self.mark, "").parse::<u64>().is_ok()
    }
}
