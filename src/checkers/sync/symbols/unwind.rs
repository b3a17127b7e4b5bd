//! The `.eh_frame` of one file: where each routine lies, and how to find its caller.

use std::ops::Range;

use gimli::{
    BaseAddresses, CfaRule, CieOrFde, EhFrame, EhFrameOffset, EndianSlice, LittleEndian,
    RegisterRule, UnwindContext, UnwindSection,
};

use crate::checkers::sync::arch::{
    FRAME_POINTER, LEAF_FRAME, RETURN_ADDRESS, SPARE, STACK_POINTER, VENDOR,
};

/// The caller's stack pointer is `offset` above a register, and the rest is saved relative to it.
#[derive(Clone, Copy)]
pub struct Rule {
    pub from_frame_pointer: bool,
    pub offset: i64,
    /// `None` if it is in the spare register.
    pub return_address: Option<i64>,
    pub frame_pointer: Option<i64>,
}

impl Rule {
    /// For a routine that has pushed nothing.
    pub const LEAF: Self = Self {
        from_frame_pointer: false,
        offset: LEAF_FRAME.0,
        return_address: LEAF_FRAME.1,
        frame_pointer: None,
    };
}

#[derive(Default)]
pub struct Frames {
    section: Vec<u8>,
    bases: BaseAddresses,
    /// In order of address.
    routines: Vec<(Range<u64>, EhFrameOffset)>,
}

impl Frames {
    pub fn new(section: Vec<u8>, address: u64) -> Self {
        let mut frames = Self {
            section,
            bases: BaseAddresses::default().set_eh_frame(address),
            routines: Vec::new(),
        };
        let (table, mut routines) = (frames.table(), Vec::new());
        let mut entries = table.entries(&frames.bases);
        while let Ok(Some(entry)) = entries.next() {
            if let CieOrFde::Fde(entry) = entry
                && let Ok(entry) = entry.parse(EhFrame::cie_from_offset)
            {
                routines
                    .push((entry.initial_address()..entry.end_address(), entry.offset().into()));
            }
        }
        routines.sort_by_key(|(addresses, _): &(Range<u64>, _)| addresses.start);
        frames.routines = routines;
        frames
    }

    pub fn routine(&self, address: u64) -> Option<Range<u64>> {
        self.find(address).map(|(addresses, _)| addresses.clone())
    }

    pub fn rule(&self, address: u64) -> Option<Rule> {
        let (table, mut context) = (self.table(), UnwindContext::new());
        let entry = table
            .fde_from_offset(&self.bases, self.find(address)?.1, EhFrame::cie_from_offset)
            .ok()?;
        let row = entry.unwind_info_for_address(&table, &self.bases, &mut context, address).ok()?;
        let CfaRule::RegisterAndOffset { register, offset } = *row.cfa() else { return None };
        let return_address = match row.register(RETURN_ADDRESS) {
            Some(RegisterRule::Offset(offset)) => Some(offset),
            Some(RegisterRule::Register(SPARE)) => None,
            None | Some(RegisterRule::SameValue) if RETURN_ADDRESS == SPARE => None,
            _ => return None,
        };
        let frame_pointer = match row.register(FRAME_POINTER) {
            Some(RegisterRule::Offset(offset)) => Some(offset),
            _ => None,
        };
        let from_frame_pointer = register == FRAME_POINTER;
        (from_frame_pointer || register == STACK_POINTER).then_some(Rule {
            from_frame_pointer,
            offset,
            return_address,
            frame_pointer,
        })
    }

    fn find(&self, address: u64) -> Option<&(Range<u64>, EhFrameOffset)> {
        let after = self.routines.partition_point(|(addresses, _)| addresses.start <= address);
        self.routines[..after].last().filter(|(addresses, _)| addresses.contains(&address))
    }

    fn table(&self) -> EhFrame<EndianSlice<'_, LittleEndian>> {
        let mut table = EhFrame::new(&self.section, LittleEndian);
        table.set_vendor(VENDOR);
        table
    }
}
