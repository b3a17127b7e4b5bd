//! Lets checks whose programs use the same name or key take turns.
//!
//! A turn is held by binding an abstract Unix socket. That needs no file and no permission, no
//! other program has a use for the address, and the kernel frees it however its holder ends.

use std::collections::btree_map::Entry;
use std::collections::{BTreeMap, BTreeSet};
use std::fmt;
use std::hash::{DefaultHasher, Hash, Hasher};
use std::io::{self, ErrorKind};
use std::os::linux::net::SocketAddrExt;
use std::os::unix::net::{SocketAddr, UnixDatagram};
use std::path::PathBuf;
use std::time::{Duration, Instant};

use crate::support::error::Error;
use crate::support::os::clock::nap;
use crate::support::os::output::say;
use crate::support::os::signals::check_quit;
use crate::support::text::{escaped, printable};

const RETRY: Duration = Duration::from_millis(2);
/// A wait that lasts longer is reported on stderr.
const SILENT_WAIT: Duration = Duration::from_millis(500);
/// Each lock takes a descriptor, so all names share this many locks.
const LOCKS: u64 = 509;

/// The right to use something that two programs could both use.
#[derive(Clone, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub enum Turn {
    /// The path is absolute, and has no links in it.
    Path(PathBuf),
    SystemVKey(i32),
    /// A POSIX message queue, by its name.
    Queue(Vec<u8>),
    /// A socket's address that is no path.
    Address(Vec<u8>),
    /// For a program whose names cannot be seen.
    AnyName,
}

impl Turn {
    fn lock(&self) -> u64 {
        let mut hasher = DefaultHasher::new();
        self.hash(&mut hasher);
        hasher.finish() % LOCKS
    }
}

impl fmt::Display for Turn {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self {
            Self::Path(path) => f.write_str(&printable(path)),
            Self::SystemVKey(key) => write!(f, "the System V key {key:#x}"),
            Self::Queue(name) => {
                write!(f, "the message queue {}", escaped(&String::from_utf8_lossy(name)))
            }
            Self::AnyName => f.write_str("names that cannot be seen"),
            Self::Address(_) => f.write_str("the same port or socket address"),
        }
    }
}

/// The turns that are held. Dropping it gives them back.
#[derive(Default)]
pub struct Turns(BTreeMap<u64, UnixDatagram>);

impl Turns {
    /// Waits for each of `wanted`. All take them in one order, so no two wait for each other.
    pub fn wait_for(wanted: &BTreeSet<Turn>) -> Result<Self, Error> {
        let (mut turns, mut silent_since) = (Self::default(), Some(Instant::now()));
        let in_order = BTreeMap::from_iter(wanted.iter().map(|turn| (turn.lock(), turn)));
        for turn in in_order.into_values() {
            while !turns.try_take(turn)? {
                if silent_since.take_if(|it| it.elapsed() > SILENT_WAIT).is_some() {
                    say(&format!("waiting for another check, whose program uses {turn}"));
                }
                check_quit()?;
                nap(RETRY);
            }
        }
        Ok(turns)
    }

    /// False if another check has it. Then give all turns back before waiting for it.
    pub fn try_take(&mut self, turn: &Turn) -> Result<bool, Error> {
        let Entry::Vacant(entry) = self.0.entry(turn.lock()) else { return Ok(true) };
        match bind(*entry.key()) {
            Ok(socket) => {
                entry.insert(socket);
                Ok(true)
            }
            Err(cause) if cause.kind() == ErrorKind::AddrInUse => Ok(false),
            Err(cause) => Err(Error::system(
                format_args!("keep other checks from using {turn}"),
                cause,
                "allow Unix sockets, or raise the limit on open files (ulimit -n)",
            )),
        }
    }
}

fn bind(lock: u64) -> io::Result<UnixDatagram> {
    UnixDatagram::bind_addr(&SocketAddr::from_abstract_name(format!("card-table-turn-{lock}"))?)
}
