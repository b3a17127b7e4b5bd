//! A lesson in words. Its full screen is in `live`.

mod formats;
pub mod phrases;
mod printed;

pub use printed::print;
