//! Is `1,321,405` one number or three? The first run of digits joined by commas decides.

/// The watch for that first run.
#[derive(Default)]
pub struct Commas {
    /// The run so far, from its first token on; empty outside a run.
    run: String,
    /// The first run was a list, so all commas separate.
    settled: bool,
}

impl Commas {
    /// Sees each character. `token` is what has been read of the current token before it.
    /// Returns the run, once it has ended and could be one number.
    pub fn see(&mut self, token: &str, character: char) -> Result<(), String> {
        if self.settled {
            return Ok(());
        }
        if self.run.is_empty() {
            if character == ',' && token.ends_with(|last: char| last.is_ascii_digit()) {
                self.run = format!("{token},");
            }
        } else if character.is_ascii_digit() || (character == ',' && !self.run.ends_with(',')) {
            self.run.push(character);
            self.settled = !could_grow_into_one_number(&self.run);
        } else {
            let run = std::mem::take(&mut self.run);
            let run = run.trim_end_matches(',');
            if run.contains(',') && is_one_number(run) {
                return Err(run.to_owned());
            }
            self.settled = run.contains(',');
        }
        Ok(())
    }

    /// Numbers that are read now may yet turn out to be parts of one.
    pub fn is_in_doubt(&self) -> bool {
        !self.settled && could_grow_into_one_number(&self.run)
    }

    /// No character will change anything unless it is a comma.
    pub fn is_idle(&self) -> bool {
        self.settled || self.run.is_empty()
    }

    pub fn is_settled(&self) -> bool {
        self.settled
    }
}

fn could_grow_into_one_number(run: &str) -> bool {
    match run.rsplit_once(',') {
        Some((groups, "")) => is_one_number(groups),
        Some((groups, last)) => is_one_number(&format!("{groups},{last:0<3}")),
        None => false,
    }
}

fn is_one_number(run: &str) -> bool {
    let mut groups = run.strip_prefix('+').unwrap_or(run).split(',');
    groups.next().is_some_and(|first| (1..=3).contains(&first.len()) && !first.starts_with('0'))
        && groups.all(|group| group.len() == 3)
        && run.replace(',', "").parse::<u64>().is_ok()
}
