//! `getdents64`, which we answer ourselves, since a folder's names may be in two places.
//!
//! A name's position is a hash of it, so that no name is skipped when another is removed. The
//! position is kept as the offset of the open folder, so `rewinddir` and `fork` work as they do.

use std::ffi::OsString;
use std::fs::FileType;
use std::hash::{DefaultHasher, Hash, Hasher};
use std::io;
use std::os::unix::fs::{DirEntryExt, FileTypeExt, MetadataExt};
use std::path::Path;

use nix::errno::Errno;
use nix::libc;

use super::inodes::Inode;
use super::overlay::Overlay;
use crate::checkers::sync::isolation::caller::{Arguments, Caller};
use crate::checkers::sync::isolation::pids::{Pids, proc};
use crate::checkers::sync::isolation::withheld::{Withheld, errno_of};

/// Every file system lets an offset be this large.
const POSITIONS: u64 = 1 << 30;

struct Listed {
    position: u64,
    name: OsString,
    inode: u64,
    kind: u8,
}

/// Leaves to the kernel a descriptor that is no folder, or one that has been removed.
pub fn answer(
    overlay: &mut Overlay,
    pids: &Pids,
    caller: &mut dyn Caller,
    given: Arguments,
) -> Result<(), Withheld> {
    let link = caller.link_to(given.int(0));
    let Some(actual) = link.read_link().ok().filter(|it| it.is_dir()) else { return Ok(()) };
    let folder = overlay.shown(&actual);
    if folder.starts_with("/proc") && !proc::lists_pids(&folder) {
        return Ok(());
    }
    let mut position = caller.position(given.int(0))?;
    let mut names = list(overlay, pids, &folder).map_err(|it| errno_of(&it))?;
    names.retain(|it| it.position > position);
    let mut bytes = Vec::new();
    // Names with one position go into one answer, or all but the first would be skipped.
    for same in names.chunk_by(|a, b| a.position == b.position) {
        let records = Vec::from_iter(same.iter().flat_map(Listed::record));
        if bytes.len() + records.len() > given.0[2] as u32 as usize {
            break;
        }
        bytes.extend(records);
        position = same[0].position;
    }
    if bytes.is_empty() && !names.is_empty() {
        return Err(Errno::EINVAL.into());
    }
    Err(caller.answer_read(given, &bytes, position))
}

fn list(overlay: &mut Overlay, pids: &Pids, folder: &Path) -> io::Result<Vec<Listed>> {
    let mut names = Vec::new();
    for (position, name, path) in [(1, ".", folder), (2, "..", folder.parent().unwrap_or(folder))] {
        let inode = inode_number(overlay, path)?;
        names.push(Listed { position, name: name.into(), inode, kind: libc::DT_DIR });
    }
    for (name, entry) in overlay.list(folder)? {
        let path = folder.join(&name);
        let inode =
            if overlay.is_private(&path) { inode_number(overlay, &path)? } else { entry.ino() };
        let name = proc::translate_name(folder, &name, |it| pids.shown(it));
        let mut hasher = DefaultHasher::new();
        name.hash(&mut hasher);
        let kind = entry.file_type().map_or(libc::DT_UNKNOWN, kind_of);
        names.push(Listed { position: 3 + hasher.finish() % POSITIONS, name, inode, kind });
    }
    names.sort_by_key(|it| it.position);
    names.dedup_by(|a, b| a.name == b.name);
    Ok(names)
}

fn inode_number(overlay: &mut Overlay, path: &Path) -> io::Result<u64> {
    let status = overlay.actual(path).symlink_metadata()?;
    Ok(if overlay.is_private(path) {
        overlay.inodes.shown(Inode::of(&status)).number
    } else {
        status.ino()
    })
}

fn kind_of(file: FileType) -> u8 {
    let kinds = [
        (file.is_file(), libc::DT_REG),
        (file.is_dir(), libc::DT_DIR),
        (file.is_symlink(), libc::DT_LNK),
        (file.is_fifo(), libc::DT_FIFO),
        (file.is_socket(), libc::DT_SOCK),
        (file.is_char_device(), libc::DT_CHR),
    ];
    kinds.into_iter().find(|it| it.0).map_or(libc::DT_BLK, |it| it.1)
}

impl Listed {
    /// A `struct linux_dirent64`.
    fn record(&self) -> Vec<u8> {
        const BEFORE_NAME: usize = 19;
        let name = self.name.as_encoded_bytes();
        let length = (BEFORE_NAME + name.len() + 1).next_multiple_of(8);
        let numbers = [self.inode, self.position].map(u64::to_ne_bytes);
        let mut record =
            [numbers.as_flattened(), &(length as u16).to_ne_bytes(), &[self.kind], name].concat();
        record.resize(length, 0);
        record
    }
}
