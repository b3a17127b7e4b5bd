//! From bugs to words, and from those to text and JSON.
//!
//! `bugs::report` words a bug once, as a `content::Report`. A check's reports and its summary are a
//! `result::CheckResult`, which every format reads. No code looks at the words again.

pub mod blocked;
pub mod bugs;
mod causes;
pub mod content;
pub mod ends;
mod fixes;
pub mod json;
mod names;
pub mod narrator;
pub mod phrases;
pub mod printer;
mod races;
pub mod refusals;
pub mod repeat;
pub mod result;
mod roles;
mod search;
pub mod steps;
pub mod summary;
mod table;
#[cfg(test)]
mod tests;
pub mod text;
pub mod values;
mod warnings;
pub mod who;
mod wording;
