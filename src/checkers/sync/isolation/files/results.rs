//! The results in which the kernel would show a scratch folder: paths and inode numbers.

use std::os::unix::ffi::OsStrExt;
use std::path::{Path, PathBuf};

use nix::errno::Errno;
use nix::libc::{self, AT_FDCWD};

use super::calls::GivenPath;
use super::inodes::Inode;
use super::lookup::FileView;
use super::overlay::Overlay;
use crate::checkers::sync::arch::Sysno;
use crate::checkers::sync::isolation::caller::{Arguments, Caller};
use crate::checkers::sync::isolation::pids::{Pids, proc};
use crate::checkers::sync::isolation::withheld::Withheld;

/// Where `struct statx` has the inode, and the major and minor number of the device.
const STATX_INODE: u64 = 32;
const STATX_DEVICE: u64 = 136;

/// Answers `getcwd` in a folder that is private or is named by a pid.
pub fn answer_getcwd(
    overlay: &Overlay,
    pids: &Pids,
    caller: &mut dyn Caller,
    given: Arguments,
) -> Result<(), Withheld> {
    let Some(actual) = caller.link_to(AT_FDCWD).read_link().ok().filter(|it| it.exists()) else {
        return Ok(());
    };
    let shown = shown_path(overlay, pids, Path::new("/"), &actual);
    if shown == actual {
        return Ok(());
    }
    let path = [shown.as_os_str().as_bytes(), &[0]].concat();
    if path.len() as u64 > given.0[1] {
        return Err(Errno::ERANGE.into());
    }
    caller.poke(given.0[0], &path)?;
    Err(Withheld::Answer(path.len() as i64))
}

/// Answers `readlink` in `/proc`, whose links hold pids and the paths of open files.
pub fn answer_readlink(
    overlay: &Overlay,
    pids: &Pids,
    caller: &mut dyn Caller,
    link: &GivenPath,
    [buffer, size]: [u64; 2],
) -> Result<(), Withheld> {
    let path = &link.lookup.path;
    if !(path.starts_with("/proc")
        && link.found().is_some_and(|it| it.is_symlink())
        && size as i32 > 0)
    {
        return Ok(());
    }
    let target = match (FileView { overlay, pids, caller }).target_of(path)? {
        Some(target) => target,
        None => path.read_link().map_err(|_| Errno::ENOENT)?,
    };
    let shown = shown_path(overlay, pids, path.parent().unwrap_or(path), &target);
    let shown = shown.as_os_str().as_bytes();
    let part = &shown[..shown.len().min(size as usize)];
    caller.poke(buffer, part)?;
    Err(Withheld::Answer(part.len() as i64))
}

/// The path `actual`, which starts at `folder`, as the run is to see it.
fn shown_path(overlay: &Overlay, pids: &Pids, folder: &Path, actual: &Path) -> PathBuf {
    let (mut folder, mut shown) = (folder.to_owned(), PathBuf::new());
    for name in &overlay.shown(actual) {
        shown.push(proc::translate_name(&folder, name, |it| pids.shown(it)));
        folder.push(name);
    }
    shown
}

/// After a call of the `stat` family on `actual`, a file in a scratch folder.
pub fn show_inode(
    overlay: &mut Overlay,
    caller: &mut dyn Caller,
    (number, buffer): (Sysno, u64),
    actual: &Path,
) -> Option<()> {
    let status =
        if actual.starts_with("/proc") { actual.metadata() } else { actual.symlink_metadata() };
    let Inode { device, number: inode } = overlay.inodes.shown(Inode::of(&status.ok()?));
    if number == Sysno::statx {
        let device = [libc::major(device), libc::minor(device)].map(u32::to_ne_bytes);
        caller.poke(buffer + STATX_DEVICE, device.as_flattened()).ok()?;
        caller.poke(buffer + STATX_INODE, &inode.to_ne_bytes()).ok()
    } else {
        // A `struct stat` begins with these two.
        caller.poke(buffer, [device, inode].map(u64::to_ne_bytes).as_flattened()).ok()
    }
}

/// Where a call of the `stat` family writes its result.
pub fn status_buffer(number: Sysno, given: Arguments) -> Option<u64> {
    match number {
        Sysno::stat | Sysno::lstat | Sysno::fstat => Some(given.0[1]),
        Sysno::newfstatat => Some(given.0[2]),
        Sysno::statx => Some(given.0[4]),
        _ => None,
    }
}
