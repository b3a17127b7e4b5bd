//! Builds the C programs that the checkers are tried on.

use std::fmt;
use std::path::Path;

use tempfile::TempDir;

use super::output;

/// Displays as its path. Dropping it removes the file.
pub struct Built {
    folder: TempDir,
    name: String,
}

/// `source` is relative to the project's root. It must compile with no warning.
pub fn build(source: &str, flags: &str) -> Built {
    let name = Path::new(source).file_stem().unwrap().to_str().unwrap().to_owned();
    let built = Built { folder: tempfile::tempdir().unwrap(), name };
    output(&format!("cc -Wall -Wextra -Werror -pthread -o {built} {source} {flags}"));
    built
}

impl Built {
    /// The pids of the processes that run it.
    #[cfg(feature = "checkers")]
    pub fn running(&self) -> Vec<String> {
        let runs_it = |pid: &String| {
            let program = std::fs::read_link(format!("/proc/{pid}/exe"));
            program.is_ok_and(|program| program == self.folder.path().join(&self.name))
        };
        let entries = std::fs::read_dir("/proc").unwrap().flatten();
        entries.filter_map(|entry| entry.file_name().into_string().ok()).filter(runs_it).collect()
    }
}

impl fmt::Display for Built {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        self.folder.path().join(&self.name).display().fmt(f)
    }
}
