//! The ways in which a program ends other than by finishing its game.

use std::fmt::Display;
use std::io;
use std::path::Path;

use nix::sys::signal::Signal;

#[derive(Debug)]
pub enum Error {
    /// Bad input or a system failure: exit status 1.
    Failed(String),
    /// Bad arguments: exit status 2.
    Usage(String),
    /// Given up after a fault, which has been reported: exit status 3.
    GaveUp,
    /// Die quietly by this signal once the table is cleared.
    Quit(Signal),
}

impl Error {
    /// A refusal by the system, as "cannot `attempt`: `cause`; `way_out`".
    pub fn system(attempt: impl Display, cause: impl Into<io::Error>, way_out: &str) -> Self {
        Self::Failed(format!("cannot {attempt}: {}; {way_out}", cause.into()))
    }
}

/// Untrusted text, made short and harmless for a message.
pub fn excerpt(text: &str) -> String {
    const SHOWN: usize = 40;
    let start: String = text.chars().take(SHOWN).collect();
    let more = if start.len() < text.len() { "..." } else { "" };
    format!("{start:?}{more}")
}

/// A file's name with its control characters escaped.
pub fn printable(path: &Path) -> String {
    let escape = |c: char| if c.is_control() { c.escape_debug().collect() } else { c.to_string() };
    path.to_string_lossy().chars().map(escape).collect()
}
