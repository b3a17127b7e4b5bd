//! `pile-check`: checks strangers' solutions of the pile game against [`crate::games::pile::rules`].
//!
//! | Job | Where |
//! |---|---|
//! | Many programs at once, a row for each | [`class`], [`report`] |
//! | One program, check by check | [`checks`], [`exam`], [`judge`], [`arguments`], [`solution`] |
//! | What it is made to play | [`suite`], [`game`], [`convention`] |
//! | Learning to read what it prints | [`reading`] |
//! | What went wrong, in the smallest game | [`bug`], [`shrink`], [`explain`], [`quote`], [`verdict`] |

mod arguments;
mod bug;
mod checks;
pub mod class;
mod convention;
mod exam;
mod explain;
mod game;
mod judge;
mod quote;
mod reading;
pub mod report;
mod shrink;
mod solution;
mod suite;
pub mod verdict;
