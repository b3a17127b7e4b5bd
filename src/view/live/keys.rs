//! Turns the bytes from the terminal into keys.
//!
//! crossterm's reader will not do: it spins when the terminal hangs up, and needs raw mode, in
//! which Ctrl-C and Ctrl-Z no longer reach the processes.

const ESCAPE: u8 = 0x1b;
const PAGE: isize = 25;

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Key {
    Pause,
    Step,
    Faster,
    Slower,
    /// Pick the player so many places further on.
    Move(isize),
    Kill,
    Stop,
    Quit,
}

/// An escape sequence can be cut in two between reads.
#[derive(Clone, Copy, Default)]
pub enum Decoder {
    #[default]
    Plain,
    AfterEscape,
    InSequence {
        number: u8,
    },
}

impl Decoder {
    pub fn feed(&mut self, byte: u8) -> Option<Key> {
        match (std::mem::take(self), byte) {
            (_, ESCAPE) => *self = Self::AfterEscape,
            (Self::AfterEscape, b'[' | b'O') => *self = Self::InSequence { number: 0 },
            (Self::InSequence { number }, b'0'..=b'9' | b';') => {
                let number = number.saturating_mul(10).saturating_add(byte - b'0');
                *self = Self::InSequence { number };
            }
            (Self::InSequence { number }, _) => return sequence_key(number, byte),
            (Self::Plain | Self::AfterEscape, _) => return plain_key(byte),
        }
        None
    }
}

fn sequence_key(number: u8, last: u8) -> Option<Key> {
    Some(Key::Move(match (number, last) {
        (_, b'A' | b'D') => -1,
        (_, b'B' | b'C') => 1,
        (5, b'~') => -PAGE,
        (6, b'~') => PAGE,
        _ => return None,
    }))
}

fn plain_key(byte: u8) -> Option<Key> {
    Some(match byte.to_ascii_lowercase() {
        b' ' => Key::Pause,
        b'n' => Key::Step,
        b'+' | b'=' => Key::Faster,
        b'-' | b'_' => Key::Slower,
        b'k' => Key::Kill,
        b's' => Key::Stop,
        b'q' => Key::Quit,
        _ => return None,
    })
}

#[cfg(test)]
mod tests {
    use super::*;

    fn keys(bytes: &[u8]) -> Vec<Key> {
        let mut decoder = Decoder::default();
        bytes.iter().filter_map(|&byte| decoder.feed(byte)).collect()
    }

    #[test]
    fn arrows_and_pages_move_the_pick() {
        assert_eq!(keys(b"\x1b[A\x1bOB\x1b[1;5C\x1b[6~"), [-1, 1, 1, PAGE].map(Key::Move));
    }

    #[test]
    fn function_keys_are_not_taken_for_their_last_letter() {
        assert_eq!(keys(b"\x1bOQ\x1bOS\x1b[15~\x1bq"), [Key::Quit]);
    }
}
