//! aarch64. Only exclusive loads and stores are done in the tracer, since they cannot be stepped.

mod calls;
mod exclusive;
pub mod frames;
pub mod instruction;
mod lap;
mod memory;
pub mod platform;
pub mod registers;
pub mod routine;
#[cfg(test)]
mod tests;
