//! How data flows through one instruction.
//!
//! The decoder does not say what is read and what is written. An instruction that is not listed
//! here is taken to do both to all that it names, which can lose a proof but never makes one.

use yaxpeax_arm::armv8::a64::{Opcode, Operand as Part};

use super::instruction::{Instruction, Jump, LENGTH, LINK};
use super::memory::data_registers;
use super::registers::Registers;
use crate::checkers::sync::arch::flow::{Cell, Flow};
use crate::checkers::sync::arch::result::Fate;
use crate::checkers::sync::model::trace::Direction;

/// All four are set together.
const FLAGS: Cell = Cell::Flag(0);
/// One cell for them all, with a number that no general register has.
const VECTORS: Cell = Cell::Register(32);
/// `tpidr_el0`, the one system register that never changes.
const THREAD_POINTER: Part = Part::SystemReg(0x5e82);

impl Instruction {
    /// `None` for an instruction that brings in something from outside.
    pub fn flow(&self, registers: Registers) -> Option<Flow> {
        use Opcode::*;
        let operand = self.operand(registers);
        let is_opaque = match self.opcode {
            Invalid | UDF | SVC | BRK | HLT | MSR | SYSL(_) => true,
            MRS => self.parts[1] != THREAD_POINTER,
            PRFM | PRFUM => false,
            _ => self.addressing().is_some() && operand.is_none(),
        };
        if is_opaque {
            return None;
        }
        let mut flow = self.register_flow();
        if let (Some(operand), Some((base, index))) = (operand, self.addressing()) {
            let bytes = || operand.bytes().map(Cell::Byte);
            flow.reads.extend(bytes().filter(|_| operand.direction != Direction::Write));
            flow.writes.extend(bytes().filter(|_| operand.direction != Direction::Read));
            flow.steering.extend(index.into_iter().chain([base]).map(Cell::Register));
        }
        if self.jump().is_some() {
            flow.steering.extend(&flow.reads);
        }
        Some(flow)
    }

    pub fn fate_of_result(&self) -> Fate {
        use Opcode::*;
        const RESULT: Cell = Cell::Register(0);
        const ZERO: u16 = 31;
        let tests_sign = matches!(
            (self.opcode, self.parts),
            (SUBS, [Part::Register(_, ZERO), _, Part::Immediate(0), _])
                | (ADDS, [Part::Register(_, ZERO), _, Part::Immediate(_), _])
                | (CBZ | CBNZ, _)
                | (TBZ | TBNZ, [_, Part::Imm16(31), ..])
        );
        let (flow, next) = (self.register_flow(), self.address + LENGTH);
        let is_address =
            self.addressing().is_some_and(|(base, index)| base == 0 || index == Some(0));
        match self.jump() {
            _ if matches!(self.opcode, Invalid | SVC) || is_address => Fate::Used,
            _ if flow.reads.contains(&RESULT) && !tests_sign => Fate::Used,
            None if flow.writes.contains(&RESULT) => Fate::Dropped,
            None => Fate::Kept(vec![next]),
            Some(Jump::Maybe(target)) => Fate::Kept(vec![next, target]),
            Some(Jump::Always(target)) => Fate::Kept(vec![target]),
            Some(_) if matches!(self.opcode, RET | RETAA | RETAB) => Fate::Returned,
            // That register is also the first argument.
            Some(Jump::Call(_) | Jump::Through(_)) => Fate::Used,
        }
    }

    /// Its flow without memory.
    pub(super) fn register_flow(&self) -> Flow {
        use Opcode::*;
        let mut flow = Flow { address: self.address, ..Flow::default() };
        let (results, sets_flags) = self.results().unwrap_or((0, false));
        let is_listed = self.results().is_some();
        for (place, part) in self.parts.iter().enumerate() {
            let mut cells = Vec::from_iter(data_registers(part).into_iter().map(Cell::Register));
            cells.extend(is_vector(part).then_some(VECTORS));
            if place < results || !is_listed {
                flow.writes.extend(&cells);
            }
            if place >= results || is_vector(part) || matches!(self.opcode, MOVK | BFM) {
                flow.reads.extend(&cells);
            }
        }
        let has_condition = self.parts.iter().any(|it| matches!(it, Part::ConditionCode(_)));
        let may_set_flags =
            matches!(self.opcode, SETF8 | SETF16 | RMIF | FJCVTZS | SUBPS | ADCS | SBCS);
        if has_condition || may_set_flags || matches!(self.opcode, Bcc(_) | BCcc(_) | ADC | SBC) {
            flow.reads.push(FLAGS);
        }
        flow.writes.extend((sets_flags || may_set_flags).then_some(FLAGS));
        if let Some((base, _)) = self.addressing().filter(|_| self.moves_base()) {
            flow.writes.push(Cell::Register(base));
        }
        if let Some(Jump::Through(number)) = self.jump() {
            flow.reads.push(Cell::Register(number.into()));
        }
        if matches!(self.opcode, BL | BLR | BLRAA | BLRAAZ | BLRAB | BLRABZ) {
            flow.writes.push(Cell::Register(LINK));
        }
        flow
    }

    /// How many of its first operands it writes, and whether it sets the flags.
    #[rustfmt::skip]
    fn results(&self) -> Option<(usize, bool)> {
        use Opcode::*;
        Some(match (self.opcode, self.direction()) {
            (LDP | LDPSW | LDNP | LDXP | LDAXP, _) => (2, false),
            _ if self.exclusive().is_some() => (1, false),
            (_, Some(Direction::Read)) => (1, false),
            (_, Some(Direction::Write)) => (0, false),
            _ if self.jump().is_some() => (0, false),
            (CCMP | CCMN | FCMP | FCMPE | FCCMP | FCCMPE, _) => (0, true),
            (ADDS | SUBS | ANDS | BICS, _) => (1, true),
            (
                MOVZ | MOVN | MOVK | ADR | ADRP | MRS | ADD | SUB | AND | BIC | ORR | ORN | EOR | EON
                | UBFM | SBFM | BFM | EXTR | LSLV | LSRV | ASRV | RORV | CLZ | RBIT | REV
                | MADD | MSUB | SMADDL | UMADDL | SMULH | UMULH | SDIV | UDIV
                | CSEL | CSINC | CSINV | CSNEG,
                _,
            ) => (1, false),
            _ => return None,
        })
    }
}

fn is_vector(part: &Part) -> bool {
    use Part::*;
    matches!(
        part,
        SIMDRegister(..)
            | SIMDRegisterElements(..)
            | SIMDRegisterElementsLane(..)
            | SIMDRegisterElementsMultipleLane(..)
            | SIMDRegisterGroup(..)
            | SIMDRegisterGroupLane(..)
    )
}
