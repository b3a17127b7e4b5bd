//! A place in the source.

use std::path::{Path, PathBuf};
use std::{env, fmt, fs};

use crate::sync_check::settings::Ignore;
use crate::text::{escaped, printable};

const LONGEST_SOURCE: u64 = 16 << 20;

#[derive(Clone, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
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

impl Line {
    /// `None` if the file is gone.
    pub fn text(&self) -> Option<String> {
        let index = (self.number as usize).checked_sub(1)?;
        Some(self.whole_file()?.lines().nth(index)?.trim_end().to_owned())
    }

    pub fn whole_file(&self) -> Option<String> {
        let is_source =
            self.file.metadata().is_ok_and(|it| it.is_file() && it.len() <= LONGEST_SOURCE);
        let bytes = is_source.then(|| fs::read(&self.file))?.ok()?;
        Some(String::from_utf8_lossy(&bytes).into_owned())
    }

    /// From the current folder, if the file lies under it.
    pub fn short_path(&self) -> &Path {
        let here = env::current_dir().unwrap_or_default();
        self.file.strip_prefix(here).unwrap_or(&self.file)
    }

    /// The headers of the C++ library, and the sources of Rust's and of crates.
    pub fn is_foreign(&self) -> bool {
        let path = self.file.to_string_lossy();
        ["/usr/include/", "/usr/lib/", "/rustc/", "/rust/deps/"]
            .iter()
            .any(|it| path.starts_with(it))
            || ["/include/c++/", "/registry/src/", "/rustlib/src/"]
                .iter()
                .any(|it| path.contains(it))
    }
}

impl Place {
    pub fn is_named_by(&self, ignore: &Ignore) -> bool {
        match ignore {
            Ignore::Kind(_) => false,
            Ignore::Line { file, line } => {
                self.line.as_ref().is_some_and(|it| it.number == *line && it.file.ends_with(file))
            }
            Ignore::Function(wanted) => self.function.as_deref().is_some_and(|name| {
                let bare = name.split('(').next().unwrap_or(name);
                name == wanted || bare == wanted || bare.ends_with(&format!("::{wanted}"))
            }),
        }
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
