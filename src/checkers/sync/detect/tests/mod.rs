mod causes;
mod crossings;
mod findings;
mod happens_before;
pub mod script;
