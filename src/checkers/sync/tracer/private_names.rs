//! Names and keys of a check's own, so that it need not take turns with other checks.
//!
//! Once a run has made an object under a name, that is known not to be in use outside the checks.
//! Later runs can have another in its place, which neither the program nor the reports show.

use std::cell::RefCell;
use std::collections::BTreeSet;
use std::ffi::OsString;
use std::path::{Path, PathBuf};
use std::process;

use crate::checkers::os::turns::{Shared, Turn};
use crate::checkers::sync::model::record::Backing;
use crate::checkers::sync::model::resource::Resource;

/// So many bits of a key tell it from the others of its check.
const KEY_BITS: u32 = 9;

#[derive(Default)]
pub struct PrivateNames {
    /// Those that are replaced in this run.
    replaced: Vec<Turn>,
    made: RefCell<BTreeSet<Turn>>,
    /// Each private key, and the program's.
    keys: RefCell<Vec<(i32, i32)>>,
}

impl PrivateNames {
    /// Between two runs: from now on, all that has been made is replaced.
    pub fn replace_what_was_made(&mut self) {
        self.replaced = self.made.get_mut().iter().copied().collect();
    }

    pub fn is_replaced(&self, turn: Turn) -> bool {
        self.replaced.contains(&turn)
    }

    pub fn note_made(&self, shared: Shared<'_>) {
        let mut made = self.made.borrow_mut();
        if made.len() < 1 << KEY_BITS {
            made.insert(shared.into());
        }
    }

    /// Each of these three gives `None` for one that stays as it is.
    pub fn path(&self, path: &Path) -> Option<PathBuf> {
        let private = || OsString::from_iter([path.as_os_str(), suffix().as_ref()]).into();
        self.is_replaced(Shared::Path(path).into()).then(private)
    }

    pub fn queue(&self, name: &[u8]) -> Option<Vec<u8>> {
        self.is_replaced(Shared::Name(name).into()).then(|| [name, suffix().as_bytes()].concat())
    }

    pub fn key(&self, key: i32) -> Option<i32> {
        let index = self.replaced.iter().position(|&it| it == Shared::SystemVKey(key).into())?;
        let pair = (i32::MIN | (process::id() << KEY_BITS) as i32 | index as i32, key);
        let mut keys = self.keys.borrow_mut();
        keys.retain(|it| it.0 != pair.0);
        keys.push(pair);
        Some(pair.0)
    }

    /// As the program knows it.
    pub fn public(&self, resource: Resource) -> Resource {
        match resource {
            Resource::Name(path) => Resource::Name(public_path(path)),
            Resource::Queue(name) => Resource::Queue(name.trim_end_matches(&suffix()).to_owned()),
            other => other,
        }
    }

    pub fn public_backing(&self, backing: Backing) -> Backing {
        match backing {
            Backing::File(path) => Backing::File(public_path(path)),
            Backing::SystemV { key } => Backing::SystemV {
                key: self.keys.borrow().iter().find(|it| it.0 == key).map_or(key, |it| it.1),
            },
            Backing::Anonymous => backing,
        }
    }
}

fn suffix() -> String {
    format!(".sync-check-{}", process::id())
}

fn public_path(path: PathBuf) -> PathBuf {
    path.to_str().and_then(|it| it.strip_suffix(&suffix())).map(PathBuf::from).unwrap_or(path)
}
