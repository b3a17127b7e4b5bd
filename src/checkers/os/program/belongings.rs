//! What one run has made that would outlive it, and its turns with the names and keys.

use std::collections::{BTreeMap, HashMap};
use std::fs::{self, File};
use std::io::{self, ErrorKind};
use std::os::fd::AsFd;
use std::os::unix::fs::MetadataExt;
use std::path::Path;
use std::time::SystemTime;

use nix::libc;
use nix::mqueue::{MQ_OFlag, mq_close, mq_open, mq_unlink};
use nix::sys::stat::Mode;

use super::listener::{HeldCall, Listener};
use super::request::{Kind, Name, Request};
use crate::checkers::os::system_v::SystemV;
use crate::checkers::os::turns::{Turn, Turns};

/// Tells an object from a later one of the same name. A disk uses inode numbers again.
type Identity = (u64, Option<SystemTime>);

pub struct Belongings {
    turns: Turns,
    /// By thread. We see a call begin but not end, so its object is looked for afterwards.
    expected: HashMap<u32, (Name, Kind)>,
    named: BTreeMap<Name, (Kind, Identity)>,
    system_v: Vec<(SystemV, i32)>,
}

impl Belongings {
    pub fn new(turns: Turns) -> Self {
        Self { turns, expected: HashMap::new(), named: BTreeMap::new(), system_v: Vec::new() }
    }

    /// Lets the call go on, unless another check has a turn that it needs.
    pub fn grant(
        &mut self,
        listener: &Listener,
        call: &HeldCall,
        request: Option<Request>,
    ) -> Result<(), Turn> {
        self.look_for_expected();
        self.expected.remove(&call.pid);
        match request {
            Some(Request::Use(turns)) => turns.into_iter().try_for_each(|turn| self.take(turn))?,
            Some(Request::Make(name, kind)) => self.expect(call, name, kind)?,
            // `sem_open` fills a file of its own, and then links it to the name.
            Some(Request::Link { old, new }) if self.owns(&old) && new.in_dev_shm().is_some() => {
                self.expect(call, new, self.named[&old].0)?;
            }
            Some(Request::Link { new, .. }) => self.take(new.turn())?,
            Some(Request::Get { kind, key, size, flags }) => {
                if key != libc::IPC_PRIVATE {
                    self.take(Turn::SystemVKey(key))?;
                }
                // Nothing tells who made such an object, so we make it in the program's place.
                if let Ok(id) = kind.get(key, size, flags | libc::IPC_EXCL)
                    && (key == libc::IPC_PRIVATE || flags & libc::IPC_CREAT != 0)
                {
                    if listener.answer(call, Some(id)) {
                        self.system_v.push((kind, id));
                    } else {
                        kind.remove(id);
                    }
                    return Ok(());
                }
            }
            Some(Request::SignalKeeper(_)) | None => {}
        }
        listener.answer(call, None);
        Ok(())
    }

    /// An error comes again while the turn is waited for, and is reported there.
    fn take(&mut self, turn: Turn) -> Result<(), Turn> {
        if matches!(self.turns.try_take(&turn), Ok(true)) { Ok(()) } else { Err(turn) }
    }

    fn expect(&mut self, call: &HeldCall, name: Name, kind: Kind) -> Result<(), Turn> {
        self.take(name.turn())?;
        if identity(&name).is_err_and(|cause| cause.kind() == ErrorKind::NotFound) {
            self.expected.insert(call.pid, (name, kind));
        }
        Ok(())
    }

    pub fn expects_any(&self) -> bool {
        !self.expected.is_empty()
    }

    pub fn look_for_expected(&mut self) {
        self.expected.retain(|_, (name, kind)| {
            identity(name).map(|it| self.named.insert(name.clone(), (*kind, it))).is_err()
        });
    }

    fn owns(&self, name: &Name) -> bool {
        self.named.get(name).is_some_and(|&(_, made)| identity(name).is_ok_and(|it| it == made))
    }

    /// Then it gives the turns back. A program that has exited meant to leave its plain files.
    pub fn remove(mut self, has_exited: bool) {
        self.look_for_expected();
        // Backwards, so that a folder is empty when it is reached.
        for (name, &(kind, _)) in self.named.iter().rev().filter(|(name, _)| self.owns(name)) {
            match (name, kind) {
                (Name::Queue(name), _) => _ = mq_unlink(&with_slash(name)[..]),
                (Name::Path(path), Kind::MaybeLock(maker))
                    if has_exited || !path.is_dir() && holds_data(path, maker) => {}
                (Name::Path(path), _) => {
                    _ = fs::remove_file(path).or_else(|_| fs::remove_dir(path))
                }
            }
        }
        self.system_v.iter().for_each(|&(kind, id)| _ = kind.remove(id));
    }
}

/// A lock file holds nothing, or its maker's pid.
fn holds_data(path: &Path, maker: u32) -> bool {
    const LONGEST_PID_LINE: u64 = 16;
    let is_lock = |text: String| text.is_empty() || text.trim() == maker.to_string();
    let is_short = path.metadata().is_ok_and(|it| it.len() <= LONGEST_PID_LINE);
    !(is_short && fs::read_to_string(path).is_ok_and(is_lock))
}

fn identity(name: &Name) -> io::Result<Identity> {
    let status = match name {
        Name::Path(path) => path.symlink_metadata(),
        Name::Queue(name) => {
            let queue = mq_open(&with_slash(name)[..], MQ_OFlag::O_RDONLY, Mode::empty(), None)?;
            let file = queue.as_fd().try_clone_to_owned();
            _ = mq_close(queue);
            File::from(file?).metadata()
        }
    }?;
    Ok((status.ino(), status.created().ok()))
}

fn with_slash(queue: &[u8]) -> Vec<u8> {
    [b"/", queue].concat()
}
