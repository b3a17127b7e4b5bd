//! Follows a path through the overlay, as the kernel follows one through the real files.

use std::ffi::{OsStr, OsString};
use std::fs::Metadata;
use std::os::unix::ffi::OsStrExt;
use std::path::{Path, PathBuf};

use nix::errno::Errno;

use super::inodes::Inode;
use super::overlay::Overlay;
use crate::checkers::os::tracing::tracer::pause_alarms;
use crate::checkers::sync::isolation::caller::Caller;
use crate::checkers::sync::isolation::pids::{Pids, proc};
use crate::checkers::sync::isolation::withheld::errno_of;

/// The kernel follows no more symbolic links in one path.
const MOST_LINKS: u32 = 40;

pub struct Lookup {
    /// Where the path leads, or where it breaks off. It is absolute, and its folder has no links.
    pub path: PathBuf,
    /// What is there. `None` if only the last name is missing.
    pub found: Result<Option<Metadata>, Errno>,
    /// Each name that was looked up on the way, whether it is there or not.
    pub passed: Vec<PathBuf>,
    /// The kernel would follow the given path to somewhere else.
    pub is_redirected: bool,
}

/// The files as one thread sees them.
pub struct FileView<'a> {
    pub overlay: &'a Overlay,
    pub pids: &'a Pids,
    pub caller: &'a dyn Caller,
}

impl FileView<'_> {
    /// A relative `path` starts at the descriptor `folder`. With `follows`, a link at its end is followed.
    pub fn look_up(&self, folder: i32, path: &Path, follows: bool) -> Lookup {
        let _paused = pause_alarms();
        let mut lookup =
            Lookup { path: "/".into(), found: Ok(None), passed: Vec::new(), is_redirected: false };
        lookup.found = self.walk(&mut lookup, folder, path, follows);
        lookup
    }

    fn walk(
        &self,
        lookup: &mut Lookup,
        folder: i32,
        path: &Path,
        follows: bool,
    ) -> Result<Option<Metadata>, Errno> {
        let wants_folder = path.as_os_str().as_bytes().ends_with(b"/");
        let (mut ahead, mut links) = (Vec::new(), 0);
        if path.is_relative() {
            let start = self.caller.link_to(folder).read_link().map_err(|_| Errno::EBADF)?;
            if start.is_relative() {
                return Err(Errno::ENOTDIR);
            }
            lookup.path = self.overlay.shown(&start);
            lookup.is_redirected = lookup.path != start || self.overlay.is_private(&start);
        }
        self.go_on_with(path, lookup, &mut ahead);
        while let Some(name) = ahead.pop() {
            if name == ".." {
                lookup.path.pop();
            }
            if name == "." || name == ".." {
                continue;
            }
            let real_name = proc::translate_name(&lookup.path, &name, |it| self.pids.real(it));
            lookup.path.push(&real_name);
            lookup.passed.push(lookup.path.clone());
            let actual = self.overlay.actual(&lookup.path);
            lookup.is_redirected |= real_name != name || actual != lookup.path;
            let status = match actual.symlink_metadata().map_err(|it| errno_of(&it)) {
                Err(Errno::ENOENT) if ahead.is_empty() => return Ok(None),
                status => status?,
            };
            let goes_on = wants_folder || !ahead.is_empty();
            if status.is_symlink() && (follows || goes_on) {
                links += 1;
                match self.target_of(&actual)? {
                    _ if links > MOST_LINKS => return Err(Errno::ELOOP),
                    Some(target) => {
                        lookup.path.pop();
                        self.go_on_with(&target, lookup, &mut ahead);
                    }
                    None if ahead.is_empty() => return status_of(&actual),
                    None => return Err(Errno::ENOTDIR),
                }
            } else if goes_on && !status.is_dir() {
                return Err(Errno::ENOTDIR);
            } else if ahead.is_empty() {
                return Ok(Some(status));
            }
        }
        status_of(&self.overlay.actual(&lookup.path))
    }

    /// Puts the names in `path` before those that are `ahead`, of which the next is the last.
    fn go_on_with(&self, path: &Path, lookup: &mut Lookup, ahead: &mut Vec<OsString>) {
        if path.is_absolute() {
            lookup.path = "/".into();
        }
        let shown = self.overlay.shown(path);
        let names = shown.as_os_str().as_bytes().rsplit(|&it| it == b'/');
        ahead.extend(names.filter(|it| !it.is_empty()).map(|it| OsStr::from_bytes(it).to_owned()));
    }

    /// `None` for a link in `/proc` to something with no name, such as a pipe.
    pub fn target_of(&self, link: &Path) -> Result<Option<PathBuf>, Errno> {
        if link == Path::new("/proc/self") {
            return Ok(Some(self.caller.process_id()?.to_string().into()));
        } else if link == Path::new("/proc/thread-self") {
            return Ok(Some(
                format!("{}/task/{}", self.caller.process_id()?, self.caller.id()).into(),
            ));
        }
        let target = link.read_link().map_err(|it| errno_of(&it))?;
        let is_of_a_process =
            link.starts_with("/proc") && link.parent() != Some(Path::new("/proc"));
        let inode = |path: &Path| path.metadata().ok().as_ref().map(Inode::of);
        let has_name = !is_of_a_process || (target.is_absolute() && inode(&target) == inode(link));
        Ok(has_name.then_some(target))
    }
}

fn status_of(actual: &Path) -> Result<Option<Metadata>, Errno> {
    actual.metadata().map(Some).map_err(|it| errno_of(&it))
}
