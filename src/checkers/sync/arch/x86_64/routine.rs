//! What machine code shows without being run.

use std::collections::HashSet;

use iced_x86::{Code, FlowControl, InstructionInfoFactory, Mnemonic, OpAccess, OpKind, Register};

use super::instruction::{Instruction, decoder};
use crate::checkers::sync::arch::decoded::{Callee, Reference};
use crate::checkers::sync::model::program::LoadExtent;

/// `code` is the whole of a library's routine, and the load is `offset` bytes into it.
pub fn reach_of_load(code: &[u8], offset: u64) -> LoadExtent {
    use Mnemonic::*;
    let compares = [
        Pcmpeqb, Pcmpeqd, Pcmpistri, Pcmpistrm, Vpcmpeqb, Vpcmpeqd, Vpcmpb, Vpcmpub, Vpcmpd,
        Vpcmpistri, Vptestnmb, Vptestmb, Vptestnmd, Vptestmd,
    ];
    if !decoder(code, 0).iter().any(|instruction| compares.contains(&instruction.mnemonic())) {
        return LoadExtent::All;
    }
    let at = |offset: u64| Some(decoder(code.get(offset as usize..)?, offset).decode());
    let is_start = at(offset).is_some_and(|load| {
        load.memory_index() == Register::None
            && load.memory_displacement64() == 0
            && [Register::RDI, Register::RSI].contains(&load.memory_base())
            && is_unchanged_at(offset, load.memory_base(), at)
    });
    if is_start { LoadExtent::FromStart } else { LoadExtent::Unknown }
}

/// Whether some way leads from the routine's start to `goal`, and none changes `argument`.
fn is_unchanged_at(
    goal: u64,
    argument: Register,
    at: impl Fn(u64) -> Option<iced_x86::Instruction>,
) -> bool {
    let (mut ways, mut seen) = (vec![(0, false)], HashSet::new());
    let mut factory = InstructionInfoFactory::new();
    while let Some(way @ (offset, is_changed)) = ways.pop() {
        let Some(instruction) = at(offset).filter(|_| seen.insert(way)) else { continue };
        let mut used = factory.info(&instruction).used_registers().iter();
        let is_changed = is_changed
            || used.any(|it| {
                it.access() != OpAccess::Read && it.register().full_register() == argument
            });
        let (next, target) = (instruction.next_ip(), instruction.near_branch_target());
        let onward = match instruction.flow_control() {
            FlowControl::Next => vec![next],
            FlowControl::ConditionalBranch => vec![next, target],
            FlowControl::UnconditionalBranch => vec![target],
            _ => Vec::new(),
        };
        ways.extend(onward.into_iter().map(|it| (it, is_changed)));
    }
    seen.contains(&(goal, false)) && !seen.contains(&(goal, true))
}

/// Whether a routine has an atomic update or a system call.
pub fn synchronises(code: &[u8], _: u64, _: impl Fn(u64) -> Vec<u8>) -> bool {
    let is_in_memory = |it: &Instruction| it.0.op_kinds().any(|kind| kind == OpKind::Memory);
    decoder(code, 0)
        .iter()
        .map(Instruction)
        .any(|it| it.is_syscall() || (it.is_locked() && is_in_memory(&it)))
}

/// An atomic update is one instruction here, and needs no routine.
pub fn is_outlined_atomic(_: &[u8]) -> bool {
    false
}

pub fn leads_to_exclusive_store(_: u64, _: impl FnMut(u64) -> Option<Instruction>) -> bool {
    false
}

/// What the call that returns to `address` calls. `code_at` gives a few bytes from an address on.
pub fn callee(address: u64, code_at: impl Fn(u64) -> Vec<u8>) -> Option<Callee> {
    let decode = |address: u64| Vec::from_iter(decoder(&code_at(address), address));
    let call = [5, 6].into_iter().find_map(|length| {
        let call = *decode(address.checked_sub(length)?).first()?;
        (call.mnemonic() == Mnemonic::Call && call.next_ip() == address).then_some(call)
    })?;
    if call.code() != Code::Call_rel32_64 {
        return call
            .is_ip_rel_memory_operand()
            .then(|| Callee::Imported(call.ip_rel_memory_address()));
    }
    destination(call.near_branch_target(), code_at)
}

/// What a call of `target` or a jump to it leads to.
pub fn destination(target: u64, code_at: impl Fn(u64) -> Vec<u8>) -> Option<Callee> {
    // A stub of the linker mold first puts its number in `r11d`.
    let is_padding = |it: &iced_x86::Instruction| {
        it.mnemonic() == Mnemonic::Endbr64 || it.op0_register() == iced_x86::Register::R11D
    };
    let code = code_at(target);
    let first = decoder(&code, target).into_iter().find(|it| !is_padding(it))?;
    let is_stub = first.mnemonic() == Mnemonic::Jmp && first.is_ip_rel_memory_operand();
    Some(if is_stub { Callee::Imported(first.ip_rel_memory_address()) } else { Callee::At(target) })
}

/// The jumps, calls and static data of the routine whose `code` begins at `address`.
pub fn references(code: &[u8], address: u64) -> Vec<Reference> {
    /// Where each thread has the constant that `-fstack-protector` checks.
    const STACK_GUARD: u64 = 0x28;
    const FIXED_ADDRESSES: std::ops::Range<u64> = 0x20_0000..1 << 31;
    let mut factory = InstructionInfoFactory::new();
    let reference = |it: iced_x86::Instruction| {
        if it.op0_kind() == OpKind::NearBranch64 {
            let (from, to) = (it.ip()..it.next_ip(), it.near_branch_target());
            let is_call = it.mnemonic() == Mnemonic::Call;
            return Some(if is_call { Reference::Call(to) } else { Reference::Jump { from, to } });
        }
        let is_static = it.op_kinds().any(|kind| kind == OpKind::Memory)
            && matches!(it.memory_base(), Register::RIP | Register::None);
        if it.segment_prefix() == Register::FS {
            return (it.memory_displacement64() != STACK_GUARD).then_some(Reference::Indirect);
        } else if (it.is_call_near_indirect() || it.is_jmp_near_indirect())
            && !it.is_ip_rel_memory_operand()
        {
            return Some(Reference::Indirect);
        } else if !is_static {
            // A program that is not position-independent has its addresses as constants.
            let address = it.try_immediate(1).ok().filter(|it| FIXED_ADDRESSES.contains(it))?;
            return Some(Reference::Data { address, writes: false });
        }
        let writes = factory
            .info(&it)
            .used_memory()
            .iter()
            .any(|used| used.base() != Register::RSP && used.access() != OpAccess::Read);
        Some(Reference::Data { address: it.memory_displacement64(), writes })
    };
    decoder(code, address).into_iter().filter_map(reference).collect()
}
