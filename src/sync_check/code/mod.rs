//! From the addresses of a running program to its functions, lines and variables.

mod image;
pub mod layouts;
pub mod place;
pub mod site;
pub mod source;
pub mod stacks;
mod unwind;
