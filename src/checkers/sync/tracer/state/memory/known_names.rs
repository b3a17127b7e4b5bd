//! The names that have been found for the memories and locks of a run.

use rustc_hash::{FxHashMap, FxHashSet};

use crate::checkers::sync::model::ids::{Location, Lock, MemoryId, SiteId, TaskId};
use crate::checkers::sync::model::layouts::{Pointer, Variable};
use crate::checkers::sync::model::record::{Argument, Names};

const MOST_POINTERS: usize = 4096;
const MOST_VARIABLES: usize = 512;
/// One site may reach several variables, through a pointer.
const TRIES_OF_A_SITE: u8 = 4;
/// A task enters its function within this many steps, if it has one.
const TRIES_OF_A_TASK: u8 = 6;

#[derive(Clone, Default)]
pub struct KnownNames {
    tried: FxHashSet<(SiteId, MemoryId)>,
    pointers: Vec<Pointer>,
    variables: Vec<Variable>,
    tries: FxHashMap<SiteId, u8>,
    /// Whether the local variable that each site reads is declared atomic.
    atomic_locals: FxHashMap<SiteId, bool>,
    locks: FxHashMap<Lock, Option<String>>,
    arguments: Vec<Argument>,
    argument_tries: FxHashMap<TaskId, u8>,
}

impl KnownNames {
    /// False if the variables of this site are not worth another look.
    pub fn begin_try(&mut self, site: SiteId, memory: MemoryId) -> bool {
        self.pointers.len() < MOST_POINTERS && self.tried.insert((site, memory))
    }

    pub fn add_pointer(&mut self, pointer: Pointer) {
        if !self.pointers.iter().any(|it| it.target == pointer.target && it.path == pointer.path) {
            self.pointers.push(pointer);
        }
    }

    /// False if `at` in private memory has a name, or is not worth another look from this site.
    pub fn begin_private_try(&mut self, site: SiteId, at: Location) -> bool {
        let tries = self.tries.entry(site).or_default();
        if *tries >= TRIES_OF_A_SITE
            || self.variables.len() >= MOST_VARIABLES
            || self.variables.iter().any(|it| it.contains(at))
        {
            return false;
        }
        *tries += 1;
        true
    }

    pub fn add_variable(&mut self, variable: Variable) {
        self.variables.push(variable);
    }

    pub fn reads_atomic_local(&self, site: SiteId) -> Option<bool> {
        self.atomic_locals.get(&site).copied()
    }

    pub fn note_local(&mut self, site: SiteId, is_atomic: bool) {
        self.atomic_locals.insert(site, is_atomic);
    }

    pub fn has_tried(&self, lock: Lock) -> bool {
        self.locks.contains_key(&lock)
    }

    pub fn add_lock(&mut self, lock: Lock, name: Option<String>) {
        self.locks.insert(lock, name);
    }

    /// False if the task's arguments are not worth another look.
    pub fn begin_arguments_try(&mut self, task: TaskId) -> bool {
        let tries = self.argument_tries.entry(task).or_default();
        *tries = tries.saturating_add(1);
        *tries <= TRIES_OF_A_TASK
    }

    /// Only the first value counts, since a function may change its parameter.
    pub fn add_argument(&mut self, new: Argument) {
        let is_it = |it: &Argument| {
            (it.task, &it.function, &it.name) == (new.task, &new.function, &new.name)
        };
        if !self.arguments.iter().any(is_it) {
            self.arguments.push(new);
        }
    }

    pub fn close(self) -> Names {
        let locks = self.locks.into_iter().filter_map(|(lock, name)| Some((lock, name?)));
        let Self { pointers, variables, arguments, .. } = self;
        Names { pointers, locks: locks.collect(), variables, arguments }
    }
}
