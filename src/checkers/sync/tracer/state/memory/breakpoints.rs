//! The breakpoints of one address space.

use rustc_hash::FxHashMap;

use crate::checkers::sync::arch::{BREAKPOINT, Instruction};
use crate::checkers::sync::model::library::Function;

#[derive(Clone, Default)]
pub struct Breakpoints {
    set: FxHashMap<u64, Breakpoint>,
    /// A bit for each address modulo 1024 that has had one. Each emulated instruction asks.
    filter: [u32; 32],
    hits: u32,
}

#[derive(Clone, Copy)]
pub struct Breakpoint {
    /// The one that begins here. With `None`, a call returns here.
    pub function: Option<Function>,
    pub instruction: Instruction,
    pub covered: [u8; BREAKPOINT.len()],
}

impl Breakpoints {
    pub fn at(&self, address: u64) -> Option<Breakpoint> {
        let (word, bit) = place_in_filter(address);
        if self.filter[word] & bit == 0 { None } else { self.set.get(&address).copied() }
    }

    pub fn has(&self, address: u64) -> bool {
        self.set.contains_key(&address)
    }

    /// The address at which the library's function `name` begins, if it has a breakpoint.
    pub fn start_of(&self, name: &str) -> Option<u64> {
        let is_it = |it: &Breakpoint| it.function.is_some_and(|function| function.name == name);
        self.set.iter().filter(|(_, it)| is_it(it)).map(|(&address, _)| address).min()
    }

    /// The addresses of those that are not at the start of a function.
    pub fn inside_functions(&self) -> Vec<u64> {
        self.set
            .iter()
            .filter(|(_, it)| it.function.is_none())
            .map(|(&address, _)| address)
            .collect()
    }

    pub fn is_empty(&self) -> bool {
        self.set.is_empty()
    }

    pub fn insert(&mut self, address: u64, breakpoint: Breakpoint) {
        let (word, bit) = place_in_filter(address);
        self.filter[word] |= bit;
        self.set.insert(address, breakpoint);
    }

    pub fn take(&mut self, address: u64) -> Option<Breakpoint> {
        self.set.remove(&address)
    }

    pub fn take_all(&mut self) -> FxHashMap<u64, Breakpoint> {
        std::mem::take(&mut self.set)
    }

    /// Gives how many there have been.
    pub fn count_hit(&mut self) -> u32 {
        self.hits = self.hits.saturating_add(1);
        self.hits
    }

    /// Their code is no longer mapped.
    pub fn forget(&mut self, is_gone: impl Fn(u64) -> bool) {
        self.set.retain(|&address, _| !is_gone(address));
    }
}

fn place_in_filter(address: u64) -> (usize, u32) {
    ((address / 32 % 32) as usize, 1 << (address % 32))
}
