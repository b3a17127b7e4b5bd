//! A report that is ready to be printed.

use serde::{Deserialize, Serialize};
use serde_json::value::RawValue;

/// A fault or a warning in both its forms, which no longer need its run.
#[derive(Serialize, Deserialize)]
pub struct Report {
    pub kind: String,
    pub message: String,
    pub text: String,
    pub json: Box<RawValue>,
}
