//! The live view, step by step.
