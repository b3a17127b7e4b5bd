//! How data flows through one instruction.

use iced_x86::{FlowControl, InstructionInfoFactory, Mnemonic, OpAccess, Register};

use super::instruction::Instruction;
use super::registers::Registers;
use crate::checkers::sync::arch::flow::{Cell, Flow};
use crate::checkers::sync::arch::result::Fate;
use crate::checkers::sync::model::trace::Direction;

impl Instruction {
    /// `None` for an instruction that brings in something from outside.
    pub fn flow(&self, registers: Registers) -> Option<Flow> {
        use Mnemonic::{Cpuid, Int, Int3, Rdpid, Rdrand, Rdseed, Rdtsc, Rdtscp, Syscall};
        let decoded = &self.0;
        if [Syscall, Int, Int3, Rdtsc, Rdtscp, Rdrand, Rdseed, Rdpid, Cpuid]
            .contains(&decoded.mnemonic())
        {
            return None;
        }
        let mut flow = Flow { address: decoded.ip(), ..Flow::default() };
        let mut factory = InstructionInfoFactory::new();
        let info = factory.info(decoded);
        for used in
            info.used_registers().iter().filter(|used| !used.register().is_segment_register())
        {
            let (register, access) = (used.register(), used.access());
            let cell = Cell::Register(register.full_register() as usize);
            // A write of a part, or one that may not happen, keeps some of the old value.
            let replaces = access == OpAccess::Write && register.size() >= 4;
            flow.reads.extend((!replaces).then_some(cell));
            flow.writes
                .extend((!matches!(access, OpAccess::Read | OpAccess::CondRead)).then_some(cell));
        }
        for operand in self.operands(registers) {
            let bytes = || operand.bytes().map(Cell::Byte);
            let is_partial = self.is_masked() || decoded.is_string_instruction();
            flow.reads
                .extend(bytes().filter(|_| operand.direction != Direction::Write || is_partial));
            flow.writes.extend(bytes().filter(|_| operand.direction != Direction::Read));
        }
        let addressing = info.used_memory().iter().flat_map(|used| [used.base(), used.index()]);
        flow.steering.extend(
            addressing
                .filter(|&it| it != Register::None)
                .map(|it| Cell::Register(it.full_register() as usize)),
        );
        let flags =
            |bits: u32| (0..u32::BITS).filter(move |bit| bits >> bit & 1 != 0).map(Cell::Flag);
        flow.reads.extend(flags(decoded.rflags_read()));
        flow.writes.extend(flags(decoded.rflags_modified()));
        // A division ends the loop when its divisor comes to 0.
        let may_stop = matches!(decoded.mnemonic(), Mnemonic::Div | Mnemonic::Idiv)
            || decoded.is_string_instruction();
        if decoded.flow_control() != FlowControl::Next || may_stop {
            flow.steering.extend(&flow.reads);
        }
        Some(flow)
    }

    pub fn fate_of_result(&self) -> Fate {
        let (decoded, mut factory) = (&self.0, InstructionInfoFactory::new());
        let used = factory.info(decoded).used_registers().iter();
        let used = Vec::from_iter(used.filter(|it| it.register().full_register() == Register::RAX));
        let tests_sign = decoded.op0_register() == Register::EAX
            && match decoded.mnemonic() {
                Mnemonic::Test => decoded.op1_register() == Register::EAX,
                Mnemonic::Cmp => decoded.try_immediate(1).is_ok_and(|it| it as i32 <= 0),
                _ => false,
            };
        if !used.is_empty() && !tests_sign {
            let replaces =
                used.iter().all(|it| it.access() == OpAccess::Write && it.register().size() >= 4);
            return if replaces { Fate::Dropped } else { Fate::Used };
        }
        let (next, target) = (decoded.next_ip(), decoded.near_branch_target());
        match decoded.flow_control() {
            FlowControl::Next => Fate::Kept(vec![next]),
            FlowControl::ConditionalBranch => Fate::Kept(vec![next, target]),
            FlowControl::UnconditionalBranch => Fate::Kept(vec![target]),
            // That register is no argument, and the callee need not keep it.
            FlowControl::Call | FlowControl::IndirectCall if !self.is_syscall() => Fate::Dropped,
            FlowControl::Return => Fate::Returned,
            _ => Fate::Used,
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_result_may_be_asked_only_for_its_sign() {
        let fate = |code: &[u8]| Instruction::decode(code, 0).fate_of_result();
        assert_eq!(fate(&[0x85, 0xc0]), Fate::Kept(vec![2])); // test eax, eax
        assert_eq!(fate(&[0x83, 0xf8, 0xff]), Fate::Kept(vec![3])); // cmp eax, -1
        assert_eq!(fate(&[0x7f, 0x10]), Fate::Kept(vec![2, 18])); // jg
        assert_eq!(fate(&[0x31, 0xc0]), Fate::Dropped); // xor eax, eax
        assert_eq!(fate(&[0x83, 0xf8, 0x07]), Fate::Used); // cmp eax, 7
        assert_eq!(fate(&[0x39, 0xd8]), Fate::Used); // cmp eax, ebx
        assert_eq!(fate(&[0x89, 0x45, 0xfc]), Fate::Used); // mov [rbp - 4], eax
        assert_eq!(fate(&[0xc3]), Fate::Returned); // ret
    }
}
