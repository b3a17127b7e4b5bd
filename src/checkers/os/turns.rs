//! Lets checks whose programs use the same name or key take turns.
//!
//! A turn is held by binding an abstract Unix socket. That needs no file and no permission, no
//! other program has a use for the address, and the kernel frees it however its holder ends.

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
/// Each turn takes a descriptor. A program that needs more takes one turn for all the other names.
const MOST_TURNS: usize = 500;
const ALL_NAMES: &str = "card-table-turn-all";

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
    fn address(&self) -> String {
        let mut hasher = DefaultHasher::new();
        self.hash(&mut hasher);
        format!("card-table-turn-{:x}", hasher.finish())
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
pub struct Turns(BTreeMap<String, UnixDatagram>);

impl Turns {
    /// Waits for all of `wanted`. It holds none of them meanwhile, so no two wait for each other.
    pub fn wait_for(wanted: &BTreeSet<Turn>) -> Result<Self, Error> {
        let mut silent_since = Some(Instant::now());
        loop {
            let missing = match Self::try_take_all(wanted)? {
                Ok(turns) => return Ok(turns),
                Err(missing) => missing,
            };
            if silent_since.take_if(|it| it.elapsed() > SILENT_WAIT).is_some() {
                say(&match is_bound(ALL_NAMES) {
                    Ok(true) => "waiting for another check, whose program uses many names".into(),
                    _ => format!("waiting for another check, whose program uses {missing}"),
                });
            }
            check_quit()?;
            nap(RETRY);
        }
    }

    /// False if another check has it. Then give all turns back before waiting for it.
    pub fn try_take(&mut self, turn: &Turn) -> Result<bool, Error> {
        self.take_address(turn.address()).map_err(|cause| {
            Error::system(
                format_args!("keep other checks from using {turn}"),
                cause,
                "allow Unix sockets, or raise the limit on open files (ulimit -n)",
            )
        })
    }

    /// Gives the first that another check has, if there is one.
    fn try_take_all(wanted: &BTreeSet<Turn>) -> Result<Result<Self, &Turn>, Error> {
        let mut turns = Self::default();
        for turn in wanted {
            if !turns.try_take(turn)? {
                return Ok(Err(turn));
            }
        }
        Ok(Ok(turns))
    }

    /// Each side binds its own address before it looks at the other's, so they cannot both go on.
    fn take_address(&mut self, address: String) -> io::Result<bool> {
        let (ours, theirs) = match self.0.len() {
            _ if self.0.contains_key(&address) => return Ok(true),
            ..MOST_TURNS => (address, ALL_NAMES.to_owned()),
            _ => (ALL_NAMES.to_owned(), address),
        };
        let socket = match self.0.remove(&ours).map_or_else(|| bind(&ours), Ok) {
            Err(cause) if cause.kind() == ErrorKind::AddrInUse => return Ok(false),
            socket => socket?,
        };
        let is_free = !is_bound(&theirs)?;
        if is_free || ours == ALL_NAMES {
            self.0.insert(ours, socket);
        }
        Ok(is_free)
    }
}

fn bind(address: &str) -> io::Result<UnixDatagram> {
    UnixDatagram::bind_addr(&SocketAddr::from_abstract_name(address)?)
}

fn is_bound(address: &str) -> io::Result<bool> {
    match UnixDatagram::unbound()?.connect_addr(&SocketAddr::from_abstract_name(address)?) {
        Err(cause) if cause.kind() == ErrorKind::ConnectionRefused => Ok(false),
        outcome => outcome.map(|()| true),
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn only_one_name_keeps_two_checks_apart_however_many_one_of_them_has() {
        let turn = |number| Turn::Queue(format!("{}-{number}", std::process::id()).into_bytes());
        let take = |numbers: std::ops::Range<usize>| {
            Turns::wait_for(&numbers.map(turn).collect()).unwrap()
        };
        let (mut many, few) = (take(100..100 + MOST_TURNS), take(0..100));
        assert!(!many.try_take(&turn(0)).unwrap());
        drop(few);
        assert!(many.try_take(&turn(0)).unwrap());
        assert!(!Turns::default().try_take(&turn(0)).unwrap());
        assert_eq!(many.0.len(), MOST_TURNS + 1);
    }
}
