//! `trick-check`: checks what a solution of the trick game printed against its rules.
//!
//! | Job | Where |
//! |---|---|
//! | From bytes to lines, and from a line to words | [`text`], [`words`] |
//! | From words to what they tell | [`plays`], [`results`], [`transcript`] |
//! | From plays to major rounds | [`round`] |
//! | The rules, in every way that they may be read | [`judge`], [`reading`] |
//! | A whole match, and what is said of it | [`check`], [`report`] |

pub mod check;
mod judge;
mod plays;
mod reading;
mod report;
mod results;
mod round;
#[cfg(test)]
mod tests;
mod text;
mod transcript;
mod words;
