//! A place in the source.

use std::fmt;
use std::path::{Path, PathBuf};

use crate::support::text::{escaped, printable};

#[derive(Clone, Debug, Default, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub struct Place {
    pub line: Option<Line>,
    pub function: Option<String>,
    /// As `a.out+0x11d2`, for a place with no line.
    pub address: Option<String>,
}

#[derive(Clone, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub struct Line {
    pub file: PathBuf,
    pub number: u32,
}

impl Place {
    /// Its function, without the namespace and the parameters of C++.
    pub fn bare_function(&self) -> Option<&str> {
        self.function.as_deref()?.split('(').next()?.rsplit("::").next()
    }
}

/// As briefly as it can be found again: `game.c:17`, or `play (a.out+0x11d2)`.
impl fmt::Display for Place {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let address = self.address.as_deref().unwrap_or("an unknown place");
        f.pad(&match (&self.line, &self.function) {
            (Some(Line { file, number }), _) => {
                format!("{}:{number}", printable(Path::new(file.file_name().unwrap_or_default())))
            }
            (None, Some(function)) => escaped(&format!("{function} ({address})")),
            (None, None) => escaped(address),
        })
    }
}
