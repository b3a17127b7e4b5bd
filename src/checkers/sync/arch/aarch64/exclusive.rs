//! Exclusive loads and stores, done in the tracer. The rest are left to the processor.

use yaxpeax_arm::armv8::a64::Operand as Part;

use super::instruction::Instruction;
use super::registers::Registers;
use crate::checkers::sync::arch::decoded::{Exclusive, Operand};
use crate::checkers::sync::arch::emulation::Bus;

impl Instruction {
    /// A store always succeeds, so the caller must know that nobody has run since its load.
    pub fn emulate(&self, registers: &mut Registers, bus: &mut impl Bus) -> Option<()> {
        let (half, operand) = (self.exclusive()?, self.operand(*registers)?);
        let number = |part: &Part| if let Part::Register(_, it) = *part { Some(it) } else { None };
        let numbers = Vec::from_iter(self.parts.iter().filter_map(number));
        let size = operand.size as usize;
        match half {
            Exclusive::Load => {
                let mut bytes = vec![0; size];
                bus.load(operand.address, &mut bytes)?;
                for (&number, bytes) in numbers.iter().zip(bytes.chunks(size / numbers.len())) {
                    let value = bytes.iter().rfold(0, |high, &byte| high << 8 | u64::from(byte));
                    *registers = registers.with_data(number, value);
                }
            }
            Exclusive::Store => {
                let (&status, data) = numbers.split_first()?;
                let bytes_of =
                    |&it| registers.data(it).to_le_bytes().into_iter().take(size / data.len());
                bus.store(operand.address, &Vec::from_iter(data.iter().flat_map(bytes_of)))?;
                *registers = registers.with_data(status, 0);
            }
        }
        *registers = registers.at_next();
        Some(())
    }

    /// No instruction repeats itself here.
    pub fn fill(&self, _: Registers, _: &mut impl Bus) -> Option<(Registers, Vec<Operand>)> {
        None
    }
}
