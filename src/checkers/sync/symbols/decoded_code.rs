//! The instructions of one mapping that have been decoded so far.

use rustc_hash::FxHashMap;

use crate::checkers::sync::arch::Instruction;

#[derive(Default)]
pub(super) struct DecodedCode {
    /// In the order in which they were first run, which is mostly how they are run again.
    instructions: Vec<(u64, Instruction)>,
    indices: FxHashMap<u64, usize>,
    latest: usize,
    /// Some process has changed its mapping, so later ones may have other code there.
    pub may_be_stale: bool,
}

impl DecodedCode {
    pub fn at(
        &mut self,
        address: u64,
        read: impl FnOnce() -> Option<Instruction>,
    ) -> Option<Instruction> {
        let next = self.latest + 1;
        self.latest = if self.instructions.get(next).is_some_and(|it| it.0 == address) {
            next
        } else if let Some(&index) = self.indices.get(&address) {
            index
        } else {
            self.instructions.push((address, read()?));
            *self.indices.entry(address).or_insert(self.instructions.len() - 1)
        };
        Some(self.instructions[self.latest].1)
    }
}
