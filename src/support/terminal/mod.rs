//! The terminal: colours, keys, and the full screen of the live views.

pub mod chrome;
pub mod keys;
pub mod screen;
pub mod stepping;
pub mod style;
pub mod tempo;
pub mod theme;
