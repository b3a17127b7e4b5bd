//! `pile-check` on solutions in C, right and wrong.
