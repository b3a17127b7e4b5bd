//! `trick-check`: checks what a solution of the trick game printed against [`crate::games::trick::rules`].
//!
//! | Job | Where |
//! |---|---|
//! | From text to plays and scores | [`words`], [`transcript`] |
//! | From plays to major rounds | [`round`] |
//! | The rules, in every way that they may be read | [`judge`], [`reading`] |
//! | A whole match, and what is said of it | [`check`], [`report`] |

pub mod check;
mod judge;
mod reading;
mod report;
mod round;
#[cfg(test)]
mod tests;
mod transcript;
mod words;
