//! The ways in which a program ends other than by finishing its work well.

use std::fmt::Display;
use std::io;

use nix::sys::signal::Signal;

#[derive(Clone, Debug)]
pub enum Error {
    /// Bad input or a system failure: exit status 1.
    Failed(String),
    /// Bad arguments: exit status 2.
    Usage(String),
    /// A fault, which has been reported: exit status 3.
    Fault,
    /// Die quietly by this signal once all is tidied up.
    Quit(Signal),
}

impl Error {
    /// A refusal by the system, as "cannot `attempt`: `cause`; `way_out`".
    pub fn system(attempt: impl Display, cause: impl Into<io::Error>, way_out: &str) -> Self {
        Self::Failed(format!("cannot {attempt}: {}; {way_out}", cause.into()))
    }
}
