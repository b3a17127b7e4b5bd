//! From the addresses of a running program to its functions, lines and variables.

pub mod code_map;
mod declarations;
mod decoded_code;
mod frame;
mod globals;
mod image;
mod known_functions;
mod names;
mod roles;
pub mod routines;
mod site;
pub mod source;
pub mod stacks;
mod types;
mod unwind;
