//! The paths that a task gives to its system calls.

use std::ffi::OsStr;
use std::fs;
use std::os::unix::ffi::OsStrExt;
use std::path::{Path, PathBuf};

use nix::libc::AT_FDCWD;

use super::files::{descriptor_path, hash};
use crate::checkers::sync::model::effect::{Part, Use};
use crate::checkers::sync::tracer::state::current::Current;
use crate::checkers::sync::tracer::state::serials::KernelId;

/// Links may go round in a circle.
const LONGEST_WAY: usize = 256;

/// A name in the task's memory, and the descriptor of the folder that it starts from.
#[derive(Clone, Copy)]
pub struct PathArgument {
    pub folder: i32,
    pub address: u64,
    /// Among the arguments of its call.
    pub index: usize,
}

impl PathArgument {
    /// The first argument of a call.
    pub fn first(address: u64) -> Self {
        Self { folder: AT_FDCWD, address, index: 0 }
    }

    /// From the root. `None` if its folder does not exist.
    pub fn resolve(self, current: &Current<'_>) -> Option<PathBuf> {
        let (base, name) = self.parts(current)?;
        let path = base.join(name);
        Some(fs::canonicalize(path.parent()?).ok()?.join(path.file_name()?))
    }

    /// Whatever the call does, it learns of each name on the way. Gives where that leads, if
    /// anybody else could care.
    pub fn look_up(self, current: &mut Current<'_>) -> Option<PathBuf> {
        let (base, name) = self.parts(current).filter(|_| current.is_concurrent())?;
        let mut way = way(base.read_link().ok()?, &name);
        for name in way.iter().map(hash) {
            current
                .declare([Use::Read.of(current.kernel_object(Part::Name, KernelId::Name(name)))]);
        }
        way.pop()
    }

    /// A link to the folder that it starts from, and the name as given.
    fn parts(self, current: &Current<'_>) -> Option<(PathBuf, PathBuf)> {
        let name = current.memory().text(self.address).filter(|name| !name.is_empty())?;
        let base = match self.folder {
            _ if name.as_bytes().starts_with(b"/") => "/proc/self/root".into(),
            AT_FDCWD => format!("/proc/{}/cwd", current.tracee().0).into(),
            descriptor => descriptor_path(current.tracee(), descriptor),
        };
        Some((base, OsStr::from_bytes(name.as_bytes()).into()))
    }
}

/// Each name that the kernel passes from `here` to `goal`, through any links, be it there or not.
fn way(mut here: PathBuf, goal: &Path) -> Vec<PathBuf> {
    let (mut ahead, mut way) = (Vec::from_iter(goal.iter().rev().map(OsStr::to_owned)), Vec::new());
    while let Some(part) = ahead.pop().filter(|_| way.len() < LONGEST_WAY) {
        if part == ".." {
            here.pop();
        } else if part != "." {
            here.push(part);
            way.extend(here.parent().map(|_| here.clone()));
            if let Ok(target) = here.read_link() {
                here.pop();
                ahead.extend(target.iter().rev().map(OsStr::to_owned));
            }
        }
    }
    way
}

#[cfg(test)]
mod tests {
    use std::os::unix::fs::symlink;

    use super::*;

    #[test]
    fn a_way_goes_through_links_and_missing_folders_and_ends_in_a_circle() {
        let folder = tempfile::tempdir().unwrap();
        let root = folder.path().canonicalize().unwrap();
        symlink("a/../b", root.join("link")).unwrap();
        symlink("circle", root.join("circle")).unwrap();
        let expected = ["link", "a", "b", "b/card"].map(|it| root.join(it));
        assert_eq!(way(root.clone(), Path::new("./link/card")), expected);
        assert_eq!(way(root, Path::new("circle")).len(), LONGEST_WAY);
    }
}
