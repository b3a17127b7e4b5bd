//! The pids in `/proc`: in the names of its folders, and in the files that describe a process.

use std::ffi::{OsStr, OsString};
use std::fs;
use std::path::Path;

use super::numbers::Pids;
use crate::checkers::sync::arch::Sysno;
use crate::checkers::sync::isolation::caller::{Arguments, Caller};
use crate::checkers::sync::isolation::withheld::{Withheld, errno_of};

/// The lines of `status` that hold pids.
const LABELS: [&[u8]; 8] =
    [b"Tgid:", b"Pid:", b"PPid:", b"TracerPid:", b"NStgid:", b"NSpid:", b"NSpgid:", b"NSsid:"];

/// Whether the names in `folder` are pids.
pub fn lists_pids(folder: &Path) -> bool {
    folder == Path::new("/proc") || (folder.starts_with("/proc") && folder.ends_with("task"))
}

/// `name` is one of those in `folder`.
pub fn translate_name(folder: &Path, name: &OsStr, translate: impl Fn(i32) -> i32) -> OsString {
    match name.to_str().and_then(|it| it.parse().ok()) {
        Some(pid) if lists_pids(folder) && translate(pid) != pid => {
            translate(pid).to_string().into()
        }
        _ => name.to_owned(),
    }
}

/// Answers a read of a file with pids in it. They change its length, so the kernel cannot.
pub fn answer_read(
    caller: &mut dyn Caller,
    pids: &Pids,
    number: Sysno,
    given: Arguments,
) -> Result<(), Withheld> {
    if !matches!(number, Sysno::read | Sysno::pread64) {
        return Ok(());
    }
    let link = caller.link_to(given.int(0));
    let Some(path) = link.read_link().ok().filter(|it| it.starts_with("/proc")) else {
        return Ok(());
    };
    let translate = match path.file_name().and_then(OsStr::to_str) {
        _ if path.parent() == Some(Path::new("/proc")) || path.iter().any(|it| it == "net") => {
            return Ok(());
        }
        Some("stat") => shown_in_stat,
        Some("status") => shown_in_status,
        Some("children") => shown_in_list,
        _ => return Ok(()),
    };
    let text = translate(pids, &fs::read(link).map_err(|it| errno_of(&it))?);
    let position = caller.position(given.int(0))?;
    let start = if number == Sysno::read { position } else { given.0[3] };
    let rest = text.get(start as usize..).unwrap_or_default();
    let part = &rest[..rest.len().min(given.0[2] as usize)];
    let after = if number == Sysno::read { start + part.len() as u64 } else { position };
    Err(caller.answer_read(given, part, after))
}

/// The line is `PID (NAME) STATE PARENT GROUP SESSION ...`, and the name may hold any byte.
fn shown_in_stat(pids: &Pids, text: &[u8]) -> Vec<u8> {
    let name_start = text.iter().position(|&it| it == b'(').unwrap_or(0);
    let name_end = text.iter().rposition(|&it| it == b')').unwrap_or(name_start);
    let fields = text[name_end..].split_inclusive(|&it| it == b' ');
    let end = name_end + fields.take(5).map(<[u8]>::len).sum::<usize>();
    [
        &shown_in_list(pids, &text[..name_start]),
        &text[name_start..name_end],
        &shown_in_list(pids, &text[name_end..end]),
        &text[end..],
    ]
    .concat()
}

fn shown_in_status(pids: &Pids, text: &[u8]) -> Vec<u8> {
    let shown = |line: &[u8]| match LABELS.iter().any(|it| line.starts_with(it)) {
        true => shown_in_list(pids, line),
        false => line.to_vec(),
    };
    text.split_inclusive(|&it| it == b'\n').flat_map(shown).collect()
}

/// Every number in `text` is a pid.
fn shown_in_list(pids: &Pids, text: &[u8]) -> Vec<u8> {
    let shown = |piece: &[u8]| match String::from_utf8_lossy(piece).parse() {
        Ok(pid) => pids.shown(pid).to_string().into_bytes(),
        Err(_) => piece.to_vec(),
    };
    text.chunk_by(|a, b| a.is_ascii_digit() == b.is_ascii_digit()).flat_map(shown).collect()
}

#[cfg(test)]
mod tests {
    use nix::unistd::Pid;

    use super::*;

    #[test]
    fn only_the_fields_that_are_pids_are_translated() {
        let mut pids = Pids::new(1);
        pids.add(Pid::from_raw(70));
        let shown = |text: &str| text.replace('P', &pids.shown(70).to_string()).into_bytes();
        assert_eq!(
            shown_in_stat(&pids, b"70 (a) 70) S 70 70 70 70 70\n"),
            shown("P (a) 70) S P P P 70 70\n")
        );
        assert_eq!(
            shown_in_status(&pids, b"Name:\t70\nTgid:\t70\nUid:\t70\n"),
            shown("Name:\t70\nTgid:\tP\nUid:\t70\n")
        );
    }
}
