//! `ptrace`, and what else it takes to run a program one step at a time.

pub mod launch;
pub mod tracee;
pub mod tracer;
