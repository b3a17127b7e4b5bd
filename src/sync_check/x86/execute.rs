//! Makes a stopped thread do things: a system call of ours, or one access to forbidden memory.

use iced_x86::{Code, InstructionInfoFactory, OpAccess, OpKind, Register};
use nix::errno::Errno;
use nix::libc;
use syscalls::Sysno;

use super::instruction::{Instruction, Operand};
use super::registers::Registers;
use crate::os::tracing::tracee::{Signals, Tracee};
use crate::os::tracing::tracer::{Stop, Tracer};
use crate::sync_check::order::trace::Direction;

/// The most bytes of a repeated instruction that are done in one go.
const LONGEST_FILL: u64 = 1 << 20;

pub struct Puppet<'a> {
    pub tracer: &'a mut Tracer,
    pub tracee: Tracee,
    /// The address of some `syscall` instruction in its code.
    pub call_instruction: u64,
}

/// From an operand to the same bytes at an address that is not forbidden.
pub type Detour<'a> = &'a dyn Fn(&Operand) -> u64;

impl Puppet<'_> {
    /// Not on the way into a call of its own. Its registers are the same afterwards.
    pub fn call<const N: usize>(&mut self, number: Sysno, arguments: [u64; N]) -> nix::Result<u64> {
        let saved = Registers::of(self.tracee)?;
        let arguments = std::array::from_fn(|index| arguments.get(index).copied().unwrap_or(0));
        let registers = saved.before_call(self.call_instruction, number).with_arguments(arguments);
        registers.give_to(self.tracee)?;
        self.undisturbed(|puppet| {
            (0..2).try_for_each(|_| puppet.run_to(Stop::Call, |tracee| tracee.resume(0)))
        })?;
        let result = Registers::of(self.tracee)?.result();
        saved.give_to(self.tracee)?;
        u64::try_from(result).map_err(|_| Errno::from_raw(-result as i32))
    }

    /// Does one instruction. A signal that it raises is sent again, to come when it is resumed.
    pub fn step(&mut self) -> nix::Result<()> {
        self.undisturbed(|puppet| puppet.run_to(Stop::Signal(libc::SIGTRAP), Tracee::single_step))
    }

    /// Does the instruction on the detour. Returns the stop that came instead, if one did; or
    /// `None` if the instruction cannot be sent that way.
    pub fn step_on_detour(
        &mut self,
        instruction: &Instruction,
        before: Registers,
        detour: Detour<'_>,
    ) -> nix::Result<Option<Result<(), Stop>>> {
        if let Some(after) = self.load(instruction, before, detour) {
            return after.give_to(self.tracee).map(|()| Some(Ok(())));
        }
        let (mut bent, mut bends) = (before, Vec::new());
        for operand in &instruction.operands {
            let by = detour(operand).wrapping_sub(operand.address);
            if by != 0 {
                let Some(is_overwritten) = fate_of_base(instruction, operand.base) else {
                    return Ok(None);
                };
                let Some(base) = bent.full(operand.base) else { return Ok(None) };
                *base = base.wrapping_add(by);
                bends.extend((!is_overwritten).then_some((operand.base, by)));
            }
        }
        bent.give_to(self.tracee)?;
        self.tracee.single_step()?;
        let stop = self.tracer.expect(self.tracee)?;
        if stop != Stop::Signal(libc::SIGTRAP) {
            return before.give_to(self.tracee).map(|()| Some(Err(stop)));
        }
        let mut after = Registers::of(self.tracee)?;
        for (register, by) in bends {
            after.full(register).into_iter().for_each(|base| *base = base.wrapping_sub(by));
        }
        after.give_to(self.tracee).map(|()| Some(Ok(())))
    }

    /// Does a stretch of `rep movs` or `rep stos`, which would take a stop for each byte. Returns
    /// its operands, or `None` if it must be stepped after all.
    pub fn fill(
        &mut self,
        instruction: &Instruction,
        mut registers: Registers,
        detour: Detour<'_>,
    ) -> Option<Vec<Operand>> {
        let width = instruction.operands.first()?.size;
        let count = instruction.repetitions(&registers)?.min(LONGEST_FILL / width);
        let whole = |operand: &Operand| Operand { size: count * width, ..*operand };
        let operands: Vec<Operand> = instruction.operands.iter().map(whole).collect();
        let find = |direction: Direction| operands.iter().find(|it| it.direction == direction);
        let target = find(Direction::Write)?;
        let mut bytes = registers.0.rax.to_le_bytes()[..width as usize].repeat(count as usize);
        if let Some(source) = find(Direction::Read) {
            if target.address.wrapping_sub(source.address) < source.size {
                return None;
            }
            self.tracee.read(detour(source), &mut bytes).ok()?;
            registers.0.rsi += source.size;
        }
        self.tracee.write(detour(target), &bytes).ok()?;
        // With nothing left to repeat, the instruction ends by itself.
        registers.0.rdi += target.size;
        registers.0.rcx -= count;
        registers.give_to(self.tracee).ok().map(|()| operands)
    }

    /// Half of all accesses are plain loads, and doing those here saves a stop.
    fn load(
        &self,
        instruction: &Instruction,
        mut registers: Registers,
        detour: Detour<'_>,
    ) -> Option<Registers> {
        use Code::{Mov_r32_rm32, Mov_r64_rm64, Movzx_r32_rm8, Movzx_r32_rm16};
        let decoded = &instruction.decoded;
        if !matches!(decoded.code(), Mov_r32_rm32 | Mov_r64_rm64 | Movzx_r32_rm8 | Movzx_r32_rm16) {
            return None;
        }
        let (source, mut value) = (instruction.operands.first()?, [0; 8]);
        self.tracee.read(detour(source), &mut value[..source.size as usize]).ok()?;
        *registers.full(decoded.op0_register())? = u64::from_le_bytes(value);
        registers.0.rip = decoded.next_ip();
        Some(registers)
    }

    /// Holds back the signals that come from outside, which would run a handler in the middle.
    fn undisturbed(&mut self, act: impl FnOnce(&mut Self) -> nix::Result<()>) -> nix::Result<()> {
        let own = [libc::SIGSEGV, libc::SIGBUS, libc::SIGFPE, libc::SIGILL, libc::SIGTRAP];
        let blocked = self.tracee.blocked_signals()?;
        self.tracee.block_signals(Signals(!Signals::of(own).0))?;
        act(self)?;
        self.tracee.block_signals(blocked)
    }

    fn run_to(&mut self, goal: Stop, go: fn(Tracee) -> nix::Result<()>) -> nix::Result<()> {
        let mut swallowed = Vec::new();
        loop {
            go(self.tracee)?;
            match self.tracer.expect(self.tracee)? {
                stop if stop == goal => break,
                // It comes twice if the instruction itself raises it.
                Stop::Signal(signal) if swallowed.contains(&signal) => break,
                Stop::Signal(signal) => swallowed.push(signal),
                _ => {}
            }
        }
        swallowed.into_iter().for_each(|signal| self.tracee.signal(signal));
        Ok(())
    }
}

/// Whether the instruction replaces the whole of the register that holds its address. `None` if it
/// uses that register for something else too, so that bending it would change the result.
fn fate_of_base(instruction: &Instruction, base: Register) -> Option<bool> {
    let decoded = &instruction.decoded;
    if !base.is_gpr64() || base == Register::RSP {
        return None;
    }
    if decoded.is_string_instruction() {
        return Some(false);
    }
    let mut factory = InstructionInfoFactory::new();
    let used = factory.info(decoded).used_registers();
    let uses = used.iter().filter(|used| used.register().full_register() == base);
    let (writes, reads): (Vec<_>, Vec<_>) =
        uses.copied().partition(|used| used.access() == OpAccess::Write && used.register() == base);
    let is_named = |index: u32| {
        decoded.op_kind(index) == OpKind::Register
            && decoded.op_register(index).full_register() == base
    };
    let is_data = writes.is_empty() && (0..decoded.op_count()).any(is_named);
    (reads.len() == 1 && !is_data).then_some(!writes.is_empty())
}
