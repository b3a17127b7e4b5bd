//! What both the games and the checkers stand on. It knows of neither.

pub mod error;
#[allow(unsafe_code)]
pub mod os;
pub mod progress;
pub mod terminal;
pub mod text;
