//! One lap of a loop, and which registers and bytes decide that there is another.
//!
//! If those are the same before two laps, the loop cannot end, whatever else it counts or computes.

use std::collections::BTreeSet;

use iced_x86::{FlowControl, InstructionInfoFactory, Mnemonic, OpAccess, Register};

use super::instruction::Instruction;
use super::registers::Registers;
use crate::os::tracing::tracee::Tracee;
use crate::sync_check::order::trace::Direction;

#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
pub enum Cell {
    Register(Register),
    /// As iced-x86 numbers them.
    Flag(u32),
    Byte(u64),
}

/// What one instruction does with data.
#[derive(Default, PartialEq)]
pub struct Flow {
    address: u64,
    reads: Vec<Cell>,
    writes: Vec<Cell>,
    /// What decides where it jumps, and which memory it touches.
    steering: Vec<Cell>,
}

impl Flow {
    /// `None` for an instruction that brings in something from outside.
    pub fn of(instruction: &Instruction) -> Option<Self> {
        use Mnemonic::{Cpuid, Int, Int3, Rdpid, Rdrand, Rdseed, Rdtsc, Rdtscp, Syscall};
        let decoded = &instruction.decoded;
        if [Syscall, Int, Int3, Rdtsc, Rdtscp, Rdrand, Rdseed, Rdpid, Cpuid]
            .contains(&decoded.mnemonic())
        {
            return None;
        }
        let mut flow = Self { address: decoded.ip(), ..Self::default() };
        let mut factory = InstructionInfoFactory::new();
        let info = factory.info(decoded);
        for used in
            info.used_registers().iter().filter(|used| !used.register().is_segment_register())
        {
            let (register, access) = (used.register(), used.access());
            let cell = Cell::Register(register.full_register());
            // A write of a part, or one that may not happen, keeps some of the old value.
            let replaces = access == OpAccess::Write && register.size() >= 4;
            flow.reads.extend((!replaces).then_some(cell));
            flow.writes
                .extend((!matches!(access, OpAccess::Read | OpAccess::CondRead)).then_some(cell));
        }
        for operand in &instruction.operands {
            let bytes =
                || (operand.address..operand.address.saturating_add(operand.size)).map(Cell::Byte);
            let is_partial = instruction.is_masked() || decoded.is_string_instruction();
            flow.reads
                .extend(bytes().filter(|_| operand.direction != Direction::Write || is_partial));
            flow.writes.extend(bytes().filter(|_| operand.direction != Direction::Read));
        }
        let addressing = info.used_memory().iter().flat_map(|used| [used.base(), used.index()]);
        flow.steering.extend(
            addressing
                .filter(|&it| it != Register::None)
                .map(|it| Cell::Register(it.full_register())),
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
}

/// The cells on whose values at the start of the lap all its jumps depend, however many laps later.
pub fn deciding_cells(lap: &[Flow]) -> BTreeSet<Cell> {
    let mut deciding = BTreeSet::new();
    loop {
        let mut needed = deciding.clone();
        for flow in lap.iter().rev() {
            if flow.writes.iter().filter(|&cell| needed.remove(cell)).count() > 0 {
                needed.extend(&flow.reads);
            }
            needed.extend(&flow.steering);
        }
        if needed.is_subset(&deciding) {
            return deciding;
        }
        deciding.extend(needed);
    }
}

/// `None` if one of them is of a kind that we do not read, such as a vector register.
pub fn values(cells: &BTreeSet<Cell>, tracee: Tracee) -> Option<Vec<u64>> {
    let mut registers = Registers::of(tracee).ok()?;
    let value = |cell: &Cell| match *cell {
        Cell::Register(register) => registers.full(register).copied(),
        Cell::Flag(_) => Some(registers.arithmetic_flags()),
        Cell::Byte(address) => {
            let mut byte = [0];
            tracee.read(address, &mut byte).ok().map(|()| byte[0].into())
        }
    };
    cells.iter().map(value).collect()
}
