//! The common integer instructions, done in the tracer. The rest are left to the processor.

use iced_x86::{Code, ConditionCode, Mnemonic, OpKind, Register};

use super::arithmetic::{Width, compute, holds};
use super::instruction::Instruction;
use super::registers::{NO_SYSCALL, Registers};
use crate::checkers::sync::arch::decoded::Operand;
use crate::checkers::sync::arch::emulation::Bus;
use crate::checkers::sync::model::trace::Direction;

/// The most bytes of a repeated instruction that are done in one go.
const LONGEST_FILL: u64 = 1 << 20;
const BACKWARDS_FLAG: u64 = 1 << 10;
const WORD: Width = Width(8);

impl Instruction {
    /// With `None` nothing has happened.
    pub fn emulate(&self, registers: &mut Registers, bus: &mut impl Bus) -> Option<()> {
        // Only these change before the last thing that can fail, and a copy of all is slow.
        let before = (registers.0.rip, registers.0.rsp, registers.0.eflags);
        registers.0.rip = self.0.next_ip();
        let done = Processor { code: &self.0, registers, bus }.execute();
        match done {
            Some(()) => registers.0.orig_rax = NO_SYSCALL,
            None => (registers.0.rip, registers.0.rsp, registers.0.eflags) = before,
        }
        done
    }

    /// Does a stretch of `rep movs` or `rep stos`, and gives its operands too.
    pub fn fill(
        &self,
        mut registers: Registers,
        bus: &mut impl Bus,
    ) -> Option<(Registers, Vec<Operand>)> {
        let fills = self.0.has_rep_prefix() && self.0.op0_kind() == OpKind::MemoryESRDI;
        let runs_upwards = registers.0.eflags & BACKWARDS_FLAG == 0;
        let mut operands = (fills && runs_upwards).then(|| self.operands(registers))?;
        let width = operands.first()?.size;
        let count = registers.0.rcx.min(LONGEST_FILL / width);
        operands.iter_mut().for_each(|operand| operand.size = count * width);
        let find = |direction: Direction| operands.iter().find(|it| it.direction == direction);
        let target = find(Direction::Write)?;
        let mut bytes = registers.0.rax.to_le_bytes()[..width as usize].repeat(count as usize);
        if let Some(source) = find(Direction::Read) {
            if target.address.wrapping_sub(source.address) < source.size {
                return None;
            }
            bus.load(source.address, &mut bytes)?;
            registers.0.rsi += source.size;
        }
        bus.store(target.address, &bytes)?;
        // With nothing left to repeat, the instruction ends by itself.
        registers.0.rdi += target.size;
        registers.0.rcx -= count;
        Some((registers, operands))
    }
}

struct Processor<'a, B> {
    code: &'a iced_x86::Instruction,
    registers: &'a mut Registers,
    bus: &'a mut B,
}

/// Where an operand is.
#[derive(Clone, Copy, PartialEq)]
enum RegisterSlot {
    Register(Register),
    Memory(u64, Width),
    Immediate(u64),
}

impl<B: Bus> Processor<'_, B> {
    fn execute(&mut self) -> Option<()> {
        use Mnemonic::*;
        let (code, count) = (self.code, self.code.op_count());
        let (condition, flags) = (code.condition_code(), self.registers.0.eflags);
        let is_met = || holds(condition, flags);
        match code.code() {
            _ if matches!(code.mnemonic(), Nop | Endbr64 | Pause | Mfence) => Some(()),
            Code::Retnq => self.pop().map(|address| self.registers.0.rip = address),
            Code::Cdqe => self.extend(
                RegisterSlot::Register(Register::RAX),
                RegisterSlot::Register(Register::EAX),
            ),
            Code::Leaveq => {
                self.registers.0.rsp = self.registers.0.rbp;
                self.pop().map(|frame| self.registers.0.rbp = frame)
            }
            Code::Push_r64 => self.value(0).and_then(|value| self.push(value)),
            Code::Pop_r64 => self.pop().and_then(|value| self.assign(0, value)),
            Code::Call_rel32_64 | Code::Call_rm64 => {
                self.jump().and_then(|()| self.push(code.next_ip()))
            }
            Code::Lea_r32_m | Code::Lea_r64_m => {
                self.address(1).and_then(|address| self.assign(0, address))
            }
            Code::Jmp_rel8_64 | Code::Jmp_rel32_64 | Code::Jmp_rm64 => self.jump(),
            _ if code.is_jcc_short_or_near() && is_met() => self.jump(),
            _ if code.is_jcc_short_or_near() => Some(()),
            _ if condition != ConditionCode::None => match (count, code.op0_kind()) {
                (1, OpKind::Register | OpKind::Memory) => self.assign(0, is_met().into()),
                (2, OpKind::Register) => {
                    let values = [self.value(0)?, self.value(1)?];
                    self.assign(0, values[usize::from(is_met())])
                }
                _ => None,
            },
            _ => match code.mnemonic() {
                Mov | Movzx => self.value(1).and_then(|value| self.assign(0, value)),
                Movsx | Movsxd => {
                    let (target, source) = (self.slot(0)?, self.slot(1)?);
                    self.extend(target, source)
                }
                Xchg | Xadd | Cmpxchg => self.exchange(),
                Imul if count == 1 => None,
                // In memory, the bit may lie beyond the operand.
                Bt if code.op0_kind() != OpKind::Register => None,
                operation @ (Add | Sub | Cmp | Inc | Dec | Neg | Imul | And | Test | Or | Xor
                | Not | Shl | Shr | Sar | Bt) => {
                    let values = [self.value(count.saturating_sub(2))?, self.value(count - 1)?];
                    let width = self.slot(0)?.width();
                    let result = compute(operation, values, width, &mut self.registers.0.eflags)?;
                    if matches!(operation, Cmp | Test | Bt) {
                        Some(())
                    } else {
                        self.assign(0, result)
                    }
                }
                _ => None,
            },
        }
    }

    fn jump(&mut self) -> Option<()> {
        self.value(0).map(|target| self.registers.0.rip = target)
    }

    fn exchange(&mut self) -> Option<()> {
        let (target, source) = (self.slot(0)?, self.slot(1)?);
        let (old, new, width) = (self.read(target)?, self.read(source)?, target.width());
        let all = &mut self.registers.0;
        let new = match self.code.mnemonic() {
            Mnemonic::Xadd => compute(Mnemonic::Add, [old, new], width, &mut all.eflags)?,
            Mnemonic::Cmpxchg if matches!(target, RegisterSlot::Memory(_, Width(4 | 8))) => {
                let is_equal = compute(Mnemonic::Cmp, [all.rax, old], width, &mut all.eflags)? == 0;
                let rax = if is_equal { all.rax } else { old };
                self.write(target, if is_equal { new } else { old })?;
                return self.write(RegisterSlot::Register(Register::RAX), rax);
            }
            Mnemonic::Cmpxchg => return None,
            _ => new,
        };
        self.write(target, new)?;
        if source == target { Some(()) } else { self.write(source, old) }
    }

    fn extend(&mut self, target: RegisterSlot, source: RegisterSlot) -> Option<()> {
        let value = source.width().signed(self.read(source)?);
        self.write(target, value.cast_unsigned())
    }

    fn push(&mut self, value: u64) -> Option<()> {
        self.registers.0.rsp = self.registers.0.rsp.checked_sub(8)?;
        self.write(RegisterSlot::Memory(self.registers.0.rsp, WORD), value)
    }

    fn pop(&mut self) -> Option<u64> {
        let value = self.read(RegisterSlot::Memory(self.registers.0.rsp, WORD))?;
        self.registers.0.rsp += 8;
        Some(value)
    }

    fn value(&mut self, operand: u32) -> Option<u64> {
        self.slot(operand).and_then(|slot| self.read(slot))
    }

    fn assign(&mut self, operand: u32, value: u64) -> Option<()> {
        self.slot(operand).and_then(|slot| self.write(slot, value))
    }

    fn address(&mut self, operand: u32) -> Option<u64> {
        self.code.virtual_address(operand, 0, |register, _, _| self.registers.in_address(register))
    }

    fn slot(&mut self, operand: u32) -> Option<RegisterSlot> {
        use Register::{AH, BH, CH, DH};
        let (register, size) = (self.code.op_register(operand), self.code.memory_size().size());
        Some(match self.code.op_kind(operand) {
            OpKind::Register if !register.is_gpr() || matches!(register, AH | BH | CH | DH) => {
                return None;
            }
            OpKind::Register => RegisterSlot::Register(register),
            OpKind::Memory if (1..=8).contains(&size) => {
                RegisterSlot::Memory(self.address(operand)?, Width(size))
            }
            OpKind::NearBranch64 => RegisterSlot::Immediate(self.code.near_branch64()),
            _ => RegisterSlot::Immediate(self.code.try_immediate(operand).ok()?),
        })
    }

    fn read(&mut self, slot: RegisterSlot) -> Option<u64> {
        let mut bytes = [0; 8];
        match slot {
            RegisterSlot::Register(register) => {
                Some(*self.registers.full(register)? & slot.width().mask())
            }
            RegisterSlot::Memory(address, Width(size)) => {
                self.bus.load(address, &mut bytes[..size]).map(|()| u64::from_le_bytes(bytes))
            }
            RegisterSlot::Immediate(value) => Some(value),
        }
    }

    fn write(&mut self, slot: RegisterSlot, value: u64) -> Option<()> {
        match slot {
            RegisterSlot::Register(register) => {
                let (full, mask) = (self.registers.full(register)?, slot.width().mask());
                // A write of 32 bits clears the other half.
                *full = value & mask | if register.size() < 4 { *full & !mask } else { 0 };
                Some(())
            }
            RegisterSlot::Memory(address, Width(size)) => {
                self.bus.store(address, &value.to_le_bytes()[..size])
            }
            RegisterSlot::Immediate(_) => None,
        }
    }
}

impl RegisterSlot {
    fn width(self) -> Width {
        match self {
            Self::Register(register) => Width(register.size()),
            Self::Memory(_, width) => width,
            Self::Immediate(_) => WORD,
        }
    }
}
