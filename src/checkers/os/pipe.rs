//! Collecting what other processes write, without waiting for any one of them.

use std::fs::File;
use std::io::Read;
use std::os::fd::{AsFd, BorrowedFd, OwnedFd};
use std::time::Duration;

use nix::poll::{PollFd, PollFlags, ppoll};

/// The reading end of a pipe, and all that has come out of it.
pub struct Pipe {
    /// `None` once every writer has closed it.
    file: Option<File>,
    pub bytes: Vec<u8>,
}

impl Pipe {
    pub fn new(end: Option<impl Into<OwnedFd>>) -> Self {
        Self { file: end.map(|end| File::from(end.into())), bytes: Vec::new() }
    }

    pub fn is_closed(&self) -> bool {
        self.file.is_none()
    }
}

/// Waits for `patience` at most, and reads once from each pipe that is ready. True if one was.
pub fn read_some<'a>(pipes: impl IntoIterator<Item = &'a mut Pipe>, patience: Duration) -> bool {
    read_or_wake(pipes, None, patience)
}

/// The same, but the wait also ends when `alarm` is ready.
pub fn read_or_wake<'a>(
    pipes: impl IntoIterator<Item = &'a mut Pipe>,
    alarm: Option<BorrowedFd<'_>>,
    patience: Duration,
) -> bool {
    let open: Vec<&mut Pipe> = pipes.into_iter().filter(|pipe| !pipe.is_closed()).collect();
    let files = open.iter().filter_map(|pipe| pipe.file.as_ref());
    let mut polled: Vec<_> = files.map(|it| PollFd::new(it.as_fd(), PollFlags::POLLIN)).collect();
    polled.extend(alarm.map(|alarm| PollFd::new(alarm, PollFlags::POLLIN)));
    _ = ppoll(&mut polled, Some(patience.into()), None);
    polled.truncate(open.len());
    let ready: Vec<bool> = polled.iter().map(|it| it.any() == Some(true)).collect();
    let mut piece = [0; 1 << 16];
    for (pipe, _) in open.into_iter().zip(&ready).filter(|(_, is_ready)| **is_ready) {
        match pipe.file.as_ref().map(|mut file| file.read(&mut piece)) {
            Some(Ok(count @ 1..)) => pipe.bytes.extend_from_slice(&piece[..count]),
            _ => pipe.file = None,
        }
    }
    ready.contains(&true)
}
