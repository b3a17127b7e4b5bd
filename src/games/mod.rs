//! The card table, its two games and the lessons. Start with `table/protocol.rs`.

pub mod lessons;
#[allow(unsafe_code)]
pub mod list;
pub mod pile;
pub mod table;
pub mod trick;
pub mod view;
