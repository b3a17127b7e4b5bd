//! Turns the bytes of the number stream into numbers, however they are cut into reads.

mod characters;
mod doubts;
mod labels;
mod number;
mod scanner;
mod thousands;
mod titles;

use encoding_rs::{Decoder, UTF_8};

use scanner::{Problem, Scanner};

pub struct Stream {
    /// UTF-8, unless a byte-order mark says UTF-16. Bytes that are neither become U+FFFD.
    decoder: Decoder,
    text: String,
    scanner: Scanner,
    problem: Option<Problem>,
    finished: bool,
}

impl Stream {
    pub fn new() -> Self {
        let (decoder, scanner) = (UTF_8.new_decoder(), Scanner::new());
        Self { decoder, text: String::new(), scanner, problem: None, finished: false }
    }

    pub fn feed(&mut self, bytes: &[u8]) {
        if self.has_ended() {
            return;
        }
        self.decode(bytes, false);
        self.problem = self.scanner.scan(&self.text).err();
    }

    /// The input has ended, which completes the last number.
    pub fn finish(&mut self) {
        if self.has_ended() {
            return;
        }
        self.decode(&[], true);
        self.text.push('\n');
        self.problem = self.scanner.scan(&self.text).err();
        self.finished = true;
    }

    fn decode(&mut self, bytes: &[u8], last: bool) {
        self.text.clear();
        self.text.reserve(self.decoder.max_utf8_buffer_length(bytes.len()).unwrap_or_default());
        _ = self.decoder.decode_to_string(bytes, &mut self.text, last);
    }

    pub fn next_number(&mut self) -> Option<u64> {
        self.scanner.numbers.pop_front()
    }

    pub fn numbers_ready(&self) -> usize {
        self.scanner.numbers.len()
    }

    /// No more numbers will come than those that are ready.
    pub fn has_ended(&self) -> bool {
        self.finished || self.problem.is_some()
    }

    /// What stands in the stream after the last good number.
    pub fn problem(&self) -> Option<&Problem> {
        self.problem.as_ref()
    }

    pub fn take_note(&mut self) -> Option<String> {
        // This is asked on every turn.
        if self.scanner.has_note() { self.scanner.take_note(self.has_ended()) } else { None }
    }
}

#[cfg(test)]
mod tests;
