//! x86-64.

mod alias;
mod arithmetic;
mod emulate;
pub mod frames;
pub mod instruction;
mod lap;
pub mod platform;
pub mod registers;
pub mod routine;
#[cfg(test)]
mod tests;
