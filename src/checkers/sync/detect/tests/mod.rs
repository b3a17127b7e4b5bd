mod findings;
mod happens_before;
pub mod script;
