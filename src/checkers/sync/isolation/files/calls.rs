//! Which arguments of a system call are paths, and what the call does with each.

use std::path::PathBuf;

use nix::libc::{self, AT_FDCWD, O_CREAT, O_EXCL, O_NOFOLLOW, O_TRUNC, O_WRONLY};

use super::lookup::{FileView, Lookup};
use super::sockets;
use crate::checkers::sync::arch::Sysno;
use crate::checkers::sync::isolation::caller::Arguments;

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Intent {
    /// The call reads the file's status, runs it or connects to it.
    Look,
    Open {
        flags: i32,
    },
    /// The call makes a new name, and fails if that is taken.
    Make,
    Unlink,
    RemoveFolder,
    /// The file gets another name in place of this one.
    Move,
    /// Another file gets this name.
    Replace,
    /// The file gets one more name.
    Link,
    /// The call changes the file's mode, owner, times or attributes.
    Change,
    /// The call asks to be told of the file's changes.
    Watch,
}

/// Where a call has a path.
#[derive(Clone, Copy)]
pub enum Slot {
    /// The argument with this index points to it.
    Argument(usize),
    /// This argument points to a socket's address, and the next is the length of that.
    Address(usize),
    /// This argument points to a `struct msghdr` with a socket's address.
    Message(usize),
}

/// A path that a call has been given.
pub struct GivenPath {
    pub slot: Slot,
    pub intent: Intent,
    pub text: PathBuf,
    pub lookup: Lookup,
}

#[derive(Clone, Copy)]
struct Parameter {
    slot: Slot,
    /// The descriptor of the folder at which a relative path starts.
    folder: i32,
    intent: Intent,
    follows_link: bool,
}

impl Parameter {
    fn following(self, follows_link: bool) -> Self {
        Self { follows_link, ..self }
    }
}

/// An empty path or a bad pointer is left out. The kernel refuses it, or it means a descriptor.
pub fn paths(view: &FileView<'_>, number: Sysno, given: Arguments) -> Vec<GivenPath> {
    let read = |Parameter { slot, folder, intent, follows_link }: Parameter| {
        let text = match slot {
            Slot::Argument(index) => view.caller.string(given.0[index]).ok()?.into(),
            Slot::Address(index) => {
                sockets::path_at(view.caller, given.0[index], given.0[index + 1])?
            }
            Slot::Message(index) => sockets::path_of_message(view.caller, given.0[index])?,
        };
        let text = Some::<PathBuf>(text).filter(|it| !it.as_os_str().is_empty())?;
        Some(GivenPath { slot, intent, lookup: view.look_up(folder, &text, follows_link), text })
    };
    parameters(number, given).into_iter().filter_map(read).collect()
}

/// The descriptor whose file a call changes though it may be open only for reading.
pub fn changed_descriptor(number: Sysno, given: Arguments, paths: &[GivenPath]) -> Option<i32> {
    use Sysno::*;
    let is_change = match number {
        fchmod | fchown | fsetxattr | fremovexattr => true,
        ioctl => given.0[1] == libc::FS_IOC_SETFLAGS,
        fchmodat2 | fchownat | futimesat | utimensat => paths.is_empty(),
        linkat => paths.iter().all(|it| it.intent != Intent::Link),
        _ => false,
    };
    is_change.then_some(given.int(0))
}

fn parameters(number: Sysno, given: Arguments) -> Vec<Parameter> {
    use Intent::*;
    use Sysno::*;
    let in_slot = |slot: Slot, intent: Intent| {
        let follows_link = match intent {
            Look | Change | Watch => true,
            Open { flags } => {
                flags & O_NOFOLLOW == 0 && flags & (O_CREAT | O_EXCL) != O_CREAT | O_EXCL
            }
            _ => false,
        };
        Parameter { slot, folder: AT_FDCWD, intent, follows_link }
    };
    let path = |index: usize, intent: Intent| in_slot(Slot::Argument(index), intent);
    let at = |index: usize, intent: Intent| Parameter {
        folder: given.int(index),
        ..path(index + 1, intent)
    };
    let has = |index: usize, flag: i32| given.int(index) & flag != 0;
    let follows = |index: usize| !has(index, libc::AT_SYMLINK_NOFOLLOW);
    match number {
        stat | access | statfs | execve | getxattr | listxattr => vec![path(0, Look)],
        lstat | readlink | lgetxattr | llistxattr => vec![path(0, Look).following(false)],
        faccessat => vec![at(0, Look)],
        readlinkat => vec![at(0, Look).following(false)],
        statx => vec![at(0, Look).following(follows(2))],
        newfstatat | faccessat2 => vec![at(0, Look).following(follows(3))],
        execveat => vec![at(0, Look).following(follows(4))],
        chdir => vec![path(0, Open { flags: libc::O_PATH })],
        open => vec![path(0, Open { flags: given.int(1) })],
        openat => vec![at(0, Open { flags: given.int(2) })],
        creat => vec![path(0, Open { flags: O_CREAT | O_WRONLY | O_TRUNC })],
        truncate => vec![path(0, Open { flags: O_WRONLY })],
        mkdir | mknod => vec![path(0, Make)],
        mkdirat | mknodat => vec![at(0, Make)],
        symlink => vec![path(1, Make)],
        symlinkat => vec![at(1, Make)],
        link => vec![path(0, Link), path(1, Make)],
        linkat => vec![at(0, Link).following(has(4, libc::AT_SYMLINK_FOLLOW)), at(2, Make)],
        unlink => vec![path(0, Unlink)],
        rmdir => vec![path(0, RemoveFolder)],
        unlinkat => vec![at(0, if has(2, libc::AT_REMOVEDIR) { RemoveFolder } else { Unlink })],
        rename => vec![path(0, Move), path(1, Replace)],
        renameat2 if has(4, libc::RENAME_NOREPLACE as i32) => vec![at(0, Move), at(2, Make)],
        renameat2 if has(4, libc::RENAME_EXCHANGE as i32) => vec![at(0, Move), at(2, Move)],
        renameat | renameat2 => vec![at(0, Move), at(2, Replace)],
        chmod | chown | utime | utimes | setxattr | removexattr => vec![path(0, Change)],
        lchown | lsetxattr | lremovexattr => vec![path(0, Change).following(false)],
        fchmodat | futimesat => vec![at(0, Change)],
        fchmodat2 | utimensat => vec![at(0, Change).following(follows(3))],
        fchownat => vec![at(0, Change).following(follows(4))],
        inotify_add_watch => vec![path(1, Watch).following(!has(2, libc::IN_DONT_FOLLOW as i32))],
        bind => vec![in_slot(Slot::Address(1), Make)],
        connect => vec![in_slot(Slot::Address(1), Look)],
        sendto => vec![in_slot(Slot::Address(4), Look)],
        sendmsg => vec![in_slot(Slot::Message(1), Look)],
        _ => Vec::new(),
    }
}

impl Intent {
    /// Whether the call would change what it finds, or make what it does not find.
    pub fn changes(self, is_found: bool) -> bool {
        match self {
            Self::Look | Self::Watch => false,
            Self::Open { flags } if flags & libc::O_PATH != 0 => false,
            Self::Open { flags } if is_found => {
                flags & (libc::O_ACCMODE | O_TRUNC) != libc::O_RDONLY
            }
            Self::Open { flags } => flags & O_CREAT != 0,
            _ => true,
        }
    }
}

impl GivenPath {
    pub fn found(&self) -> Option<&std::fs::Metadata> {
        self.lookup.found.as_ref().ok()?.as_ref()
    }
}
