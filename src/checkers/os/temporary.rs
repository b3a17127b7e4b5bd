//! A temporary folder that is removed however this process ends, SIGKILL included.

use std::fs::{self, Permissions};
use std::io::{self, PipeReader, PipeWriter, Read};
use std::os::fd::{AsRawFd, RawFd};
use std::os::unix::fs::PermissionsExt;
use std::path::{Path, PathBuf};

use nix::errno::Errno;
use nix::libc;
use nix::sys::prctl;
use nix::sys::signal::SigSet;
use nix::unistd::{ForkResult, Pid, fork, mkdtemp, setpgid};

use crate::support::os::children::wait_for;
use crate::support::os::process::assert_one_thread;

/// A child process waits on a pipe, and removes the folder when our end of that is closed.
pub struct TemporaryFolder {
    path: PathBuf,
    cleaner: Pid,
    pipe: Option<PipeWriter>,
}

impl TemporaryFolder {
    /// The folder's name is `prefix` and six random letters.
    pub fn new(parent: &Path, prefix: &str) -> io::Result<Self> {
        let (reader, writer) = io::pipe()?;
        let path = mkdtemp(&parent.canonicalize()?.join(format!("{prefix}XXXXXX")))?;
        assert_one_thread();
        // SAFETY: this program has one thread, so the child inherits no held lock.
        match unsafe { fork() } {
            Ok(ForkResult::Parent { child }) => {
                Ok(Self { path, cleaner: child, pipe: Some(writer) })
            }
            Ok(ForkResult::Child) => clean_up_after_parent(&path, reader),
            Err(cause) => fs::remove_dir(&path).and(Err(cause.into())),
        }
    }

    pub fn path(&self) -> &Path {
        &self.path
    }

    pub fn empty(&self) -> io::Result<()> {
        empty(&self.path)
    }
}

impl Drop for TemporaryFolder {
    fn drop(&mut self) {
        self.pipe = None;
        while wait_for(self.cleaner, 0) == Err(Errno::EINTR) {}
    }
}

fn clean_up_after_parent(path: &Path, mut pipe: PipeReader) -> ! {
    // A signal to the parent's process group must not end the cleaner too.
    _ = SigSet::all().thread_block();
    _ = setpgid(Pid::from_raw(0), Pid::from_raw(0));
    _ = prctl::set_name(c"scratch-cleaner");
    close_all_but(pipe.as_raw_fd());
    _ = pipe.read_to_end(&mut Vec::new());
    // A process that is being killed may still finish the call by which it makes a file.
    let is_removed = (0..3).any(|_| empty(path).and_then(|()| fs::remove_dir(path)).is_ok());
    // SAFETY: `_exit` has no preconditions. Unlike `exit`, it flushes no inherited buffer.
    unsafe { libc::_exit(i32::from(!is_removed)) }
}

/// An inherited descriptor would keep a pipe open or a lock held.
fn close_all_but(kept: RawFd) {
    let links = fs::read_dir("/proc/self/fd").into_iter().flatten().flatten();
    let open = Vec::from_iter(links.filter_map(|it| it.file_name().to_str()?.parse().ok()));
    for descriptor in open.into_iter().filter(|&it| it != kept) {
        // SAFETY: the caller never returns to the code that owns these descriptors.
        unsafe { libc::close(descriptor) };
    }
}

/// Unlike `remove_dir_all`, this also empties a folder whose owner has taken its own access away.
fn empty(folder: &Path) -> io::Result<()> {
    fs::set_permissions(folder, Permissions::from_mode(0o700))?;
    for entry in fs::read_dir(folder)? {
        let entry = entry?;
        if entry.file_type()?.is_dir() {
            empty(&entry.path())?;
            fs::remove_dir(entry.path())?;
        } else {
            fs::remove_file(entry.path())?;
        }
    }
    Ok(())
}
