//! Our ends of what the program prints on.

use std::fs::{File, read_link};
use std::io::{self, Read, Seek, SeekFrom};
use std::os::fd::{AsRawFd, OwnedFd};
use std::time::Duration;

use crate::checkers::os::pipe::{Pipe, read_some};
use crate::checkers::sync::model::record::Printed;
use crate::checkers::sync::model::trace::Note;
use crate::support::os::terminal::open_plain_terminal;

#[derive(Default)]
pub struct Capture {
    streams: Vec<OutputStream>,
    /// Stdout comes first.
    printed: [Printed; 2],
    /// With `--output`, how much of that file has been taken. Stdout is then dropped.
    followed: Option<u64>,
}

struct OutputStream {
    pipe: Pipe,
    /// As `/proc/PID/fd` shows the program's end.
    name: String,
    to_stderr: bool,
}

impl Capture {
    /// Gives the program's end.
    pub fn open(&mut self, is_terminal: bool, to_stderr: bool) -> io::Result<OwnedFd> {
        let (ours, its): (OwnedFd, OwnedFd) = match is_terminal {
            true => open_plain_terminal()?,
            false => io::pipe().map(|(reader, writer)| (reader.into(), writer.into()))?,
        };
        let name =
            read_link(format!("/proc/self/fd/{}", its.as_raw_fd()))?.to_string_lossy().into_owned();
        self.streams.push(OutputStream { pipe: Pipe::new(Some(ours)), name, to_stderr });
        Ok(its)
    }

    pub fn is_named(&self, name: &str) -> bool {
        self.streams.iter().any(|it| it.name == name)
    }

    pub fn is_stdout(&self, name: &str) -> bool {
        self.streams.iter().any(|it| it.name == name && !it.to_stderr)
    }

    /// Takes what has been added to the file of `--output`, which from now on stands for stdout.
    ///
    /// This only feeds the steps of a report. A verdict reads the file anew, and minds any error.
    pub fn follow(&mut self, file: Option<File>) -> Option<Note> {
        let (followed, printed) = (self.followed.get_or_insert(0), &mut self.printed[0]);
        let mut file = file.filter(|_| printed.is_whole())?;
        if file.metadata().ok()?.len() < *followed {
            *followed = 0;
        }
        let mut added = Vec::new();
        file.seek(SeekFrom::Start(*followed)).ok()?;
        *followed += file.take(Printed::KEPT as u64).read_to_end(&mut added).ok()? as u64;
        add(printed, &added, false)
    }

    /// Takes all that is there. `None` if there was nothing.
    pub fn drain(&mut self) -> Option<Vec<Note>> {
        // A terminal gives a few kilobytes at a time, and holds less than a pipe in all.
        const MOST_READS: usize = 32;
        let is_cut_short =
            |it: &OutputStream| it.name.starts_with("/dev") && !it.pipe.bytes.is_empty();
        for _ in 0..MOST_READS {
            let has_read =
                read_some(self.streams.iter_mut().map(|it| &mut it.pipe), Duration::ZERO);
            if !has_read || !self.streams.iter().any(is_cut_short) {
                break;
            }
        }
        self.streams.iter().find(|it| !it.pipe.bytes.is_empty())?;
        let notes =
            self.streams.iter_mut().filter_map(|OutputStream { pipe, to_stderr, .. }| {
                let bytes = pipe.bytes.drain(..);
                let is_wanted = *to_stderr || self.followed.is_none();
                is_wanted.then(|| {
                    add(&mut self.printed[usize::from(*to_stderr)], bytes.as_slice(), *to_stderr)
                })?
            });
        Some(notes.collect())
    }

    pub fn so_far(&self) -> [Printed; 2] {
        self.printed.clone()
    }

    pub fn close(self) -> [Printed; 2] {
        self.printed
    }
}

/// Gives the note of what has been kept of `bytes`, if any has.
fn add(printed: &mut Printed, bytes: &[u8], to_stderr: bool) -> Option<Note> {
    let start = printed.start().len() as u32;
    printed.add(bytes);
    let end = printed.start().len() as u32;
    (end > start).then_some(Note::Prints { to_stderr, start, end })
}
