//! Turns the bytes from the terminal into keys.
//!
//! crossterm's reader will not do: it spins when the terminal hangs up, and needs raw mode, in
//! which Ctrl-C and Ctrl-Z no longer reach the processes.

const ESCAPE: u8 = 0x1b;
/// Terminals send either for the Backspace key.
const BACKSPACE: u8 = 0x08;
const DELETE: u8 = 0x7f;
const PAGE: isize = 25;
/// The numbers of the sequences between which a terminal puts pasted text.
const PASTE_START: u8 = 200;
const PASTE_END: u8 = 201;

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Key {
    Pause,
    Step,
    Back,
    Restart,
    Card,
    Faster,
    Slower,
    /// Select the player so many places further on.
    Move(isize),
    /// Select the player with this number.
    Digit(usize),
    Kill,
    Stop,
    Continue,
    Quit,
    Other,
}

#[derive(Default)]
pub struct Decoder {
    state: State,
    is_in_paste: bool,
}

/// An escape sequence can be cut in two between reads.
#[derive(Clone, Copy, Default)]
enum State {
    #[default]
    Plain,
    AfterEscape,
    InSequence {
        number: u8,
    },
}

impl Decoder {
    /// The keys in `burst`, the bytes that came together.
    pub fn keys(&mut self, burst: &[u8]) -> Vec<Key> {
        let keys: Vec<Key> = burst.iter().filter_map(|&byte| self.feed(byte)).collect();
        // Not every terminal marks a paste, but nobody types words in an instant.
        if keys.len() > 1 && keys.contains(&Key::Other) { Vec::new() } else { keys }
    }

    fn feed(&mut self, byte: u8) -> Option<Key> {
        let mut key = None;
        match (std::mem::take(&mut self.state), byte) {
            (_, ESCAPE) => self.state = State::AfterEscape,
            (State::AfterEscape, b'[' | b'O') => self.state = State::InSequence { number: 0 },
            (State::InSequence { number }, b'0'..=b'9' | b';') => {
                let number = number.saturating_mul(10).saturating_add(byte - b'0');
                self.state = State::InSequence { number };
            }
            (State::InSequence { number: PASTE_START }, b'~') => self.is_in_paste = true,
            (State::InSequence { number: PASTE_END }, b'~') => self.is_in_paste = false,
            (State::InSequence { number }, _) => key = sequence_key(number, byte),
            (State::Plain | State::AfterEscape, _) => key = Some(plain_key(byte)),
        }
        key.filter(|_| !self.is_in_paste)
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

fn plain_key(byte: u8) -> Key {
    match byte.to_ascii_lowercase() {
        b' ' => Key::Pause,
        b'\n' | b'\r' => Key::Step,
        BACKSPACE | DELETE => Key::Back,
        b'r' => Key::Restart,
        b'n' => Key::Card,
        b'+' | b'=' => Key::Faster,
        b'-' | b'_' => Key::Slower,
        b'0'..=b'9' => Key::Digit((byte - b'0').into()),
        b'k' => Key::Kill,
        b's' => Key::Stop,
        b'c' => Key::Continue,
        b'q' => Key::Quit,
        _ => Key::Other,
    }
}

/// The index `by` places on from `selected`, among `count` in a ring.
pub fn moved(selected: usize, by: isize, count: usize) -> usize {
    (selected.cast_signed() + by).rem_euclid(count.cast_signed()).cast_unsigned()
}

#[cfg(test)]
mod tests {
    use super::*;

    fn keys(bytes: &[u8]) -> Vec<Key> {
        Decoder::default().keys(bytes)
    }

    #[test]
    fn arrows_and_pages_move_the_selection() {
        assert_eq!(keys(b"\x1b[A\x1bOB\x1b[1;5C\x1b[6~"), [-1, 1, 1, PAGE].map(Key::Move));
    }

    #[test]
    fn function_keys_are_not_taken_for_their_last_letter() {
        assert_eq!(keys(b"\x1bOQ\x1bOS\x1b[15~\x1bq"), [Key::Quit]);
    }

    #[test]
    fn a_marked_paste_is_no_key_wherever_the_reads_cut_it() {
        let bytes = b"\x1b[200~k s\x1b[Aq\n\x1b[201~n";
        for cut in 0..bytes.len() {
            let mut decoder = Decoder::default();
            let keys = [decoder.keys(&bytes[..cut]), decoder.keys(&bytes[cut..])];
            assert_eq!(keys.concat(), [Key::Card]);
        }
    }
}
