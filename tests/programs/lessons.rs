//! `referee --lesson`.
