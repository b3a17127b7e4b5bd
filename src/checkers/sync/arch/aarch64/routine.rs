//! What machine code shows without being run. See `x86_64` for the meanings.

use std::collections::BTreeMap;

use yaxpeax_arm::armv8::a64::{Opcode, Operand as Part, ShiftStyle};

use super::instruction::{Instruction, Jump, LENGTH, decode_all};
use crate::checkers::sync::arch::decoded::{Callee, Exclusive, Reference};
use crate::checkers::sync::arch::flow::Cell;
use crate::checkers::sync::model::program::LoadExtent;
use crate::checkers::sync::model::trace::Direction;

/// The architecture promises an exclusive pair success only within so many instructions.
const LONGEST_PAIR: usize = 32;
/// By these a routine finds a zero among the bytes of an integer.
const ZERO_FINDERS: [u64; 3] =
    [0x0101_0101_0101_0101, 0x7f7f_7f7f_7f7f_7f7f, 0x8080_8080_8080_8080];
/// The slot of a call through a register is loaded within so many bytes before it.
const SLOT_TO_CALL: u64 = 32;

/// What a register of a scanning routine holds.
#[derive(Clone, Copy, PartialEq)]
enum Holds {
    Argument(usize),
    RoundedDown(usize),
    /// From the first argument to the second.
    Distance,
}

pub fn reach_of_load(code: &[u8], offset: u64) -> LoadExtent {
    let scans = |it: Instruction| {
        let finds_zero = |part: &Part| matches!(part, Part::Imm64(it) if ZERO_FINDERS.contains(it));
        it.opcode == Opcode::CMEQ || it.parts.iter().any(finds_zero)
    };
    let load = decode_all(code, 0).find(|it| it.address == offset);
    let Some(load) = load.filter(|it| it.size() > 1 && decode_all(code, 0).any(scans)) else {
        return LoadExtent::All;
    };
    let known = holdings(decode_all(&code[..offset as usize], 0));
    let holds = |number: u16| known.get(&number.into()).copied();
    let start = load.parts.iter().find_map(|part| match *part {
        Part::RegPreIndex(base, 0, _) | Part::RegPostIndex(base, _) => holds(base),
        Part::RegRegOffset(base, index, _, _, 0) if holds(index) == Some(Holds::Distance) => {
            holds(base).filter(|&it| it == Holds::Argument(0))
        }
        _ => None,
    });
    match start {
        Some(Holds::Argument(_)) => LoadExtent::FromStart,
        Some(Holds::RoundedDown(index)) if holds(index as u16) == Some(Holds::Argument(index)) => {
            LoadExtent::FromArgument(index)
        }
        _ => LoadExtent::Unknown,
    }
}

/// By register, after these first instructions of a routine.
fn holdings(instructions: impl Iterator<Item = Instruction>) -> BTreeMap<usize, Holds> {
    let mut known = BTreeMap::from([0, 1].map(|it| (it, Holds::Argument(it))));
    for instruction in instructions {
        let holds = |number: u16| known.get(&number.into()).copied();
        let made = match (instruction.opcode, instruction.parts) {
            (Opcode::AND, [_, Part::Register(_, from), Part::Imm64(mask), _]) => {
                match holds(from) {
                    Some(Holds::Argument(it)) if mask.leading_ones() > 32 => {
                        Some(Holds::RoundedDown(it))
                    }
                    _ => None,
                }
            }
            (
                Opcode::SUB,
                [_, Part::Register(_, to), Part::RegShift(ShiftStyle::LSL, 0, _, from), _],
            ) => {
                let are_arguments = [from, to].map(holds) == [0, 1].map(Holds::Argument).map(Some);
                are_arguments.then_some(Holds::Distance)
            }
            _ => None,
        };
        for cell in instruction.register_flow().writes {
            if let Cell::Register(number) = cell {
                known.remove(&number);
                known.extend(made.map(|it| (number, it)));
            }
        }
    }
    known
}

/// `code` begins at `address`.
pub fn synchronises(code: &[u8], address: u64, code_at: impl Fn(u64) -> Vec<u8>) -> bool {
    decode_all(code, address).any(|it| match it.jump() {
        Some(Jump::Call(target)) => is_outlined_atomic(&code_at(target)),
        _ => it.is_syscall() || it.is_atomic(),
    })
}

/// Whether these first bytes are of a routine such as `__aarch64_cas4_acq`, which the compiler
/// calls for one atomic update. It begins by asking whether the processor has one instruction
/// for that, and is known by this where it has no name.
pub fn is_outlined_atomic(code: &[u8]) -> bool {
    const SCRATCH: u16 = 16;
    let body = decode_all(code, 0).skip_while(|it| it.opcode == Opcode::HINT);
    let on_scratch = body.take_while(|it| matches!(it.parts[0], Part::Register(_, SCRATCH)));
    on_scratch.map(|it| it.opcode).take(3).eq([Opcode::ADRP, Opcode::LDRB, Opcode::CBZ])
}

/// Whether a thread at `address`, after an exclusive load, may yet come to its store.
pub fn leads_to_exclusive_store(
    address: u64,
    mut instruction_at: impl FnMut(u64) -> Option<Instruction>,
) -> bool {
    let (mut reached, mut done) = (vec![address], 0);
    while let Some(&address) = reached.get(done).filter(|_| done < 2 * LONGEST_PAIR) {
        done += 1;
        let Some(instruction) = instruction_at(address) else { continue };
        let next = match (instruction.exclusive(), instruction.opcode, instruction.jump()) {
            (Some(Exclusive::Store), ..) => return true,
            (Some(Exclusive::Load), ..) => continue,
            (_, Opcode::CLREX | Opcode::SVC | Opcode::BRK | Opcode::UDF, _) => continue,
            (.., Some(Jump::Call(_) | Jump::Through(_))) => continue,
            (.., Some(Jump::Always(target))) => vec![target],
            (.., Some(Jump::Maybe(target))) => vec![address + LENGTH, target],
            (.., None) => vec![address + LENGTH],
        };
        let fresh = Vec::from_iter(next.into_iter().filter(|it| !reached.contains(it)));
        reached.extend(fresh);
    }
    false
}

pub fn callee(address: u64, code_at: impl Fn(u64) -> Vec<u8>) -> Option<Callee> {
    let before = decode_between(address.saturating_sub(SLOT_TO_CALL), address, &code_at);
    let Jump::Call(target) = before.last()?.jump()? else {
        return slot_of_jump(&before).map(Callee::Imported);
    };
    destination(target, code_at)
}

/// What a call of `target` or a jump to it leads to.
pub fn destination(target: u64, code_at: impl Fn(u64) -> Vec<u8>) -> Option<Callee> {
    let first = decode_between(target, target + 6 * LENGTH, &code_at);
    let is_of_a_stub = |it: &Instruction| {
        matches!(
            it.opcode,
            Opcode::HINT | Opcode::ADRP | Opcode::LDR | Opcode::ADD | Opcode::AUTIA1716
        )
    };
    let stub = first.split_inclusive(|it| !is_of_a_stub(it)).next()?;
    Some(slot_of_jump(stub).map_or(Callee::At(target), Callee::Imported))
}

fn decode_between(start: u64, end: u64, code_at: impl Fn(u64) -> Vec<u8>) -> Vec<Instruction> {
    let addresses = (start..end).step_by(LENGTH as usize);
    addresses.map(|it| Instruction::decode(&code_at(it), it)).collect()
}

/// The last instruction jumps through a register. Gives the address that this was loaded from.
fn slot_of_jump(instructions: &[Instruction]) -> Option<u64> {
    let (jump, earlier) = instructions.split_last()?;
    let Jump::Through(register) = jump.jump()? else { return None };
    let mut earlier = earlier.iter().rev();
    let mut writer_of = |number: u16| {
        earlier.find(|it| it.register_flow().writes.contains(&Cell::Register(number.into())))
    };
    let load = writer_of(register).filter(|it| it.opcode == Opcode::LDR)?;
    let Part::RegPreIndex(base, offset, false) = load.parts[1] else { return None };
    let page = writer_of(base).filter(|it| it.opcode == Opcode::ADRP)?.target()?;
    Some(page.wrapping_add_signed(offset.into()))
}

/// An address of data is put together in a register, which is followed from `adrp` to its use.
pub fn references(code: &[u8], address: u64) -> Vec<Reference> {
    let (mut found, mut known) = (Vec::new(), BTreeMap::<u16, u64>::new());
    for it in decode_all(code, address) {
        match it.jump() {
            Some(Jump::Call(to)) => found.push(Reference::Call(to)),
            Some(Jump::Always(to) | Jump::Maybe(to)) => {
                found.push(Reference::Jump { from: it.address..it.address + LENGTH, to });
            }
            _ => {}
        }
        let is_indirect = matches!(it.opcode, Opcode::MRS | Opcode::BLR | Opcode::BR);
        found.extend(is_indirect.then_some(Reference::Indirect));
        let direction = it.direction();
        let accessed = it.parts.iter().find_map(|part| match *part {
            Part::RegPreIndex(base, offset, _) => {
                Some(known.get(&base)?.wrapping_add_signed(offset.into()))
            }
            Part::RegRegOffset(base, ..) | Part::RegPostIndex(base, _) => known.get(&base).copied(),
            _ => None,
        });
        if let Some((address, direction)) = accessed.zip(direction) {
            found.push(Reference::Data { address, writes: direction != Direction::Read });
        }
        let value = match (it.opcode, it.parts[1], it.parts[2]) {
            (Opcode::ADRP | Opcode::ADR, ..) => it.target(),
            (Opcode::ADD, Part::RegisterOrSP(_, base), Part::Immediate(offset)) => {
                let address = known.get(&base).map(|page| page + u64::from(offset));
                found.extend(address.map(|address| Reference::Data { address, writes: false }));
                address
            }
            _ => None,
        };
        if let Part::Register(_, target) | Part::RegisterOrSP(_, target) = it.parts[0]
            && direction != Some(Direction::Write)
            && it.jump().is_none()
        {
            known.remove(&target);
            known.extend(value.map(|value| (target, value)));
        }
    }
    found
}
