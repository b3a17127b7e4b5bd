//! Where the code lies in one address space, and those of its instructions that have been decoded.

use std::cell::RefCell;
use std::ops::Range;
use std::rc::Rc;

use super::decoded_code::DecodedCode;
use crate::checkers::sync::arch::Instruction;

/// An address in one of the files that have been opened.
#[derive(Clone, Copy, PartialEq, Eq, Hash)]
pub(super) struct CodeAddress {
    pub image: usize,
    pub address: u64,
}

#[derive(Clone, Default)]
pub struct CodeMap(Vec<CodeRange>);

#[derive(Clone)]
struct CodeRange {
    addresses: Range<u64>,
    /// `None` for code that was made at run time.
    start: Option<CodeAddress>,
    /// Shared with the other processes and runs that have the same code here. `None` if it may change.
    instructions: Option<SharedCode>,
}

pub(super) type SharedCode = Rc<RefCell<DecodedCode>>;

impl CodeMap {
    pub(super) fn add(
        &mut self,
        addresses: Range<u64>,
        start: Option<CodeAddress>,
        instructions: Option<SharedCode>,
    ) {
        self.0.push(CodeRange { addresses, start, instructions });
    }

    /// `None` for code that may change.
    pub fn instruction(
        &self,
        address: u64,
        read: impl FnOnce() -> Option<Instruction>,
    ) -> Option<Instruction> {
        self.stretch(address)?.instructions.as_ref()?.borrow_mut().at(address, read)
    }

    /// What is mapped at these addresses has changed.
    pub fn forget(&mut self, changed: &Range<u64>) {
        let is_changed =
            |it: &&CodeRange| it.addresses.start < changed.end && changed.start < it.addresses.end;
        for code in self.0.iter().filter(is_changed).filter_map(|it| it.instructions.as_ref()) {
            code.borrow_mut().may_be_stale = true;
        }
        if self.0.iter().any(|it| is_changed(&it)) {
            self.0.clear();
        }
    }

    pub(super) fn has(&self, address: u64) -> bool {
        self.stretch(address).is_some()
    }

    pub(super) fn locate(&self, address: u64) -> Option<CodeAddress> {
        let CodeRange { addresses, start, .. } = self.stretch(address)?;
        start.map(|it| CodeAddress { address: it.address + address - addresses.start, ..it })
    }

    /// Each with what is added to its addresses.
    pub(super) fn images(&self) -> impl Iterator<Item = (usize, u64)> {
        self.0.iter().filter_map(|CodeRange { addresses, start, .. }| {
            start.map(|it| (it.image, addresses.start.wrapping_sub(it.address)))
        })
    }

    fn stretch(&self, address: u64) -> Option<&CodeRange> {
        self.0.iter().find(|it| it.addresses.contains(&address))
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::checkers::sync::arch::LONGEST_INSTRUCTION;

    #[test]
    fn a_forked_copy_knows_the_same_instructions_until_its_own_code_changes() {
        let start = Some(CodeAddress { image: 0, address: 0 });
        let mut parent = CodeMap::default();
        parent.add(100..200, start, Some(Rc::default()));
        parent.add(200..300, None, None);
        parent.add(300..400, start, None);
        let (mut child, read) =
            (parent.clone(), || Some(Instruction::decode(&[0; LONGEST_INSTRUCTION], 0)));
        assert_eq!(
            [150, 250, 350].map(|it| child.instruction(it, read).is_some()),
            [true, false, false]
        );
        child.forget(&(199..200));
        assert!(child.instruction(150, read).is_none());
        assert!(parent.instruction(150, || None).is_some());
    }
}
