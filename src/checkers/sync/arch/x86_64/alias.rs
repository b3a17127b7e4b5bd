//! What an instruction does with its base register, which says whether that can be bent.

use iced_x86::{InstructionInfoFactory, OpAccess, OpKind, Register};

use super::instruction::Instruction;

impl Instruction {
    /// Whether it replaces the whole of the register that holds its address. `None` if it uses
    /// that register for something else too, so that bending it would change the result.
    pub fn overwrites(&self, base: usize) -> Option<bool> {
        let base = Register::try_from(base).ok()?;
        if !base.is_gpr64() || base == Register::RSP {
            return None;
        }
        if self.0.is_string_instruction() {
            return Some(false);
        }
        let mut factory = InstructionInfoFactory::new();
        let used = factory.info(&self.0).used_registers();
        let uses = used.iter().copied().filter(|used| used.register().full_register() == base);
        let (writes, reads): (Vec<_>, Vec<_>) =
            uses.partition(|used| used.access() == OpAccess::Write && used.register() == base);
        let is_named = |index: u32| {
            self.0.op_kind(index) == OpKind::Register
                && self.0.op_register(index).full_register() == base
        };
        let is_data = writes.is_empty() && (0..self.0.op_count()).any(is_named);
        (reads.len() == 1 && !is_data).then_some(!writes.is_empty())
    }
}
