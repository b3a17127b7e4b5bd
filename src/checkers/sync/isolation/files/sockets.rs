//! The paths of Unix sockets.
//!
//! An address has room for 107 bytes, which a path in a scratch folder may not fit. So the kernel
//! is given `/proc/PID/fd/N/NAME`, where N is our descriptor of the socket's folder.

use std::collections::BTreeMap;
use std::collections::btree_map::Entry;
use std::ffi::OsStr;
use std::fs::File;
use std::mem::offset_of;
use std::os::fd::AsRawFd;
use std::os::unix::ffi::OsStrExt;
use std::os::unix::fs::OpenOptionsExt;
use std::path::{Path, PathBuf};
use std::{io, process};

use nix::errno::Errno;
use nix::libc::{AF_UNIX, O_PATH, msghdr, sockaddr_un};

use crate::checkers::sync::arch::Sysno;
use crate::checkers::sync::isolation::caller::{Arguments, Caller};

const FAMILY: [u8; 2] = (AF_UNIX as u16).to_ne_bytes();
/// A `struct msghdr` begins with the address of a socket, and has the length of that here.
pub const ADDRESS_LENGTH: usize = offset_of!(msghdr, msg_namelen);

#[derive(Default)]
pub struct Sockets {
    folders: BTreeMap<PathBuf, File>,
    /// Each path that the kernel has bound, and the one that the program gave for it.
    bound: BTreeMap<PathBuf, PathBuf>,
}

impl Sockets {
    /// The address that stands for the socket `actual`, which the program has called `given`.
    pub fn address_of(&mut self, actual: &Path, given: &Path, binds: bool) -> io::Result<Vec<u8>> {
        let folder = match self.folders.entry(actual.parent().unwrap_or(actual).to_owned()) {
            Entry::Occupied(entry) => entry.into_mut(),
            Entry::Vacant(entry) => {
                let folder = File::options().read(true).custom_flags(O_PATH).open(entry.key())?;
                entry.insert(folder)
            }
        };
        let mut path = format!("/proc/{}/fd/{}/", process::id(), folder.as_raw_fd()).into_bytes();
        let name = actual.file_name().unwrap_or_default().as_bytes();
        // With more slashes, the program's own path always fits where the kernel writes this one.
        path.resize(path.len().max(given.as_os_str().len().saturating_sub(name.len())), b'/');
        let path = PathBuf::from(OsStr::from_bytes(&[&path, name].concat()));
        let address = address(&path);
        if address.len() > size_of::<sockaddr_un>() {
            return Err(Errno::ENAMETOOLONG.into());
        }
        self.bound.extend(binds.then(|| (path, given.to_owned())));
        Ok(address)
    }

    /// After a call that gives an address, puts the program's own path in place of ours.
    pub fn show_address(
        &self,
        caller: &mut dyn Caller,
        number: Sysno,
        given: Arguments,
    ) -> Option<()> {
        let [_, second, third, _, fifth, sixth] = given.0;
        let (buffer, length) = match number {
            _ if self.bound.is_empty() => return None,
            Sysno::getsockname | Sysno::getpeername | Sysno::accept | Sysno::accept4 => {
                (second, third)
            }
            Sysno::recvfrom => (fifth, sixth),
            Sysno::recvmsg => (caller.word(second).ok()?, second + ADDRESS_LENGTH as u64),
            _ => return None,
        };
        let ours = path_at(caller, buffer, caller.int(length).ok()? as u64)?;
        let shown = address(self.bound.get(&ours)?);
        caller.poke(buffer, &shown).ok()?;
        caller.poke(length, &(shown.len() as u32).to_ne_bytes()).ok()
    }
}

/// `None` unless the `length` bytes at `address` are the address of a Unix socket.
pub fn path_at(caller: &dyn Caller, address: u64, length: u64) -> Option<PathBuf> {
    let length = Some(length as u32 as usize)
        .filter(|&it| address != 0 && it <= size_of::<sockaddr_un>())?;
    let mut bytes = vec![0; length];
    caller.peek(address, &mut bytes).ok()?;
    Some(OsStr::from_bytes(bytes.strip_prefix(&FAMILY)?.split(|&it| it == 0).next()?).into())
}

/// The same as [`path_at`], for the `struct msghdr` at `message`.
pub fn path_of_message(caller: &dyn Caller, message: u64) -> Option<PathBuf> {
    let address = caller.word(message).ok()?;
    path_at(caller, address, caller.int(message + ADDRESS_LENGTH as u64).ok()? as u64)
}

fn address(path: &Path) -> Vec<u8> {
    [&FAMILY, path.as_os_str().as_bytes(), &[0]].concat()
}
