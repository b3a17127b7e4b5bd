//! What the unit tests share.

use proptest::test_runner::{Config, RngSeed};

use crate::games::trick::card::Card;

/// Property tests that try the same cases on every run.
pub fn seeded(cases: u32) -> Config {
    Config { cases, rng_seed: RngSeed::Fixed(52), failure_persistence: None, ..Config::default() }
}

/// `text` in UTF-16, with a byte-order mark.
pub fn utf16(text: &str, bytes: fn(u16) -> [u8; 2]) -> Vec<u8> {
    format!("\u{feff}{text}").encode_utf16().flat_map(bytes).collect()
}

/// Cards from words such as `KH 2C`.
pub fn cards(words: &str) -> Vec<Card> {
    let named = |word| Card::deck().into_iter().find(|card| card.to_string() == word).unwrap();
    words.split_whitespace().map(named).collect()
}
