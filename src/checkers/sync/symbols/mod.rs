//! From the addresses of a running program to its functions, lines and variables.

pub mod code_map;
mod declarations;
mod image;
mod site;
pub mod source;
pub mod stacks;
mod types;
mod unwind;
