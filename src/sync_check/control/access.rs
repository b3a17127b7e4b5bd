//! One access to shared memory: letting it through, and recording which bytes it really touched.

use std::ops::Range;

use super::calls::mappings::{protect, set_watched};
use super::task::LONGEST_UNBROKEN_CALL;
use super::world::{Lock, World};
use crate::os::tracing::tracer::Stop;
use crate::sync_check::order::schedule::TaskId;
use crate::sync_check::order::trace::{Direction, Manner};
use crate::sync_check::x86::execute::Puppet;
use crate::sync_check::x86::instruction::{Instruction, Operand};
use crate::sync_check::x86::routine::Reach;

/// The widest operand of an ordinary instruction.
const WIDEST: usize = 64;
/// Nothing can race before the first fork, so beyond this many entries it is not worth watching.
const LONG_SETUP: usize = 300;
/// The functions that read a string right to its end.
const WHOLE_STRING: [&str; 8] =
    ["strlen", "strcpy", "stpcpy", "strcat", "strdup", "puts", "fputs", "strrchr"];

/// The task stands at an instruction that was forbidden `address`. Returns the stop that came
/// instead of its end, if one did.
pub fn perform(world: &mut World<'_>, id: TaskId, address: u64) -> nix::Result<Option<Stop>> {
    let (tracee, registers) = (world.tasks[&id].tracee, world.tasks[&id].registers);
    let instruction = Instruction::at(tracee, registers)?;
    let space = world.process_of(id).space;
    let space = &world.spaces[space.0];
    let mut puppet =
        Puppet { tracer: &mut world.tracer, tracee, call_instruction: space.call_instruction };
    let detour = |operand: &Operand| space.reachable(operand.address);

    if let Some(operands) = puppet.fill(&instruction, registers, &detour) {
        let continues = begin(world, id, address);
        let manner = world.site(id).manner;
        for operand in operands {
            world.touch(id, bytes_of(&operand), operand.direction, manner, continues);
        }
        world.progress += 1;
        return Ok(None);
    }

    let shared =
        instruction.operands.iter().filter(|it| space.parts(bytes_of(it)).next().is_some());
    let operands: Vec<Operand> = shared.copied().collect();
    let contents = |operand: &Operand| {
        let mut bytes = vec![0; WIDEST.min(operand.size as usize)];
        _ = tracee.read_some(detour(operand), &mut bytes);
        bytes
    };
    let written = operands.iter().find(|operand| operand.direction != Direction::Read);
    let before = written.map(contents);
    // An operand that runs over the edge of its mapping would run over that of the second one.
    let lies_within = |operand: &Operand| {
        space.mapping(operand.address).is_some_and(|it| bytes_of(operand).end <= it.addresses.end)
    };
    let can_bend = operands.iter().any(|it| bytes_of(it).contains(&address))
        && operands.iter().all(lies_within);
    match if can_bend { puppet.step_on_detour(&instruction, registers, &detour)? } else { None } {
        Some(Ok(())) => {}
        Some(Err(stop)) => return Ok(Some(stop)),
        None => {
            protect(&mut puppet, &space.mappings, false)?;
            puppet.step()?;
            protect(&mut puppet, &space.mappings, true)?;
        }
    }
    let change = before.zip(written.map(contents));

    let continues = begin(world, id, address);
    let manner = match world.site(id).manner {
        Manner::Plain | Manner::BesideAtomicLoad if instruction.is_locked() => Manner::Atomic,
        manner => manner,
    };
    for operand in &operands {
        let bytes = match &change {
            _ if operand.direction == Direction::Read => {
                really_read(world, id, operand, instruction.is_masked())
            }
            Some((before, after)) if instruction.is_masked() => {
                changed_part(operand.address, before, after)
            }
            _ => bytes_of(operand),
        };
        world.touch(id, bytes, operand.direction, manner, continues);
    }
    match change.filter(|(before, after)| before != after) {
        Some((before, after)) if manner == Manner::Primitive => {
            world.looping(id).note_primitive_moved();
            if instruction.is_locked() {
                note_taking(world, id, address, first_word(&before), first_word(&after));
            }
        }
        Some(_) => world.progress += 1,
        None if manner == Manner::Primitive => {}
        None => world.looping(id).note_data_read(),
    }
    if world.births == 1 && world.trace.len() > LONG_SETUP {
        set_watched(world, id, false)?;
    }
    Ok(None)
}

/// Counts the access into the task's call of a library. True unless it is the call's first.
fn begin(world: &mut World<'_>, id: TaskId, address: u64) -> bool {
    let is_in_library = world.site(id).is_in_library;
    let task = world.task(id);
    let look = (task.registers.instruction(), address);
    if !is_in_library || task.library_call.first().is_some_and(|first| first.0 == look.0) {
        task.library_call.clear();
    }
    if task.library_call.len() <= LONGEST_UNBROKEN_CALL {
        task.library_call.push(look);
    }
    task.library_call.len() > 1
}

fn bytes_of(operand: &Operand) -> Range<u64> {
    operand.address..operand.address.saturating_add(operand.size)
}

/// A routine like `strlen` loads many bytes at once, also beyond the string and before it.
fn really_read(world: &World<'_>, id: TaskId, operand: &Operand, is_masked: bool) -> Range<u64> {
    let (site, start) = (world.site(id), operand.address);
    let length = match site.reach {
        Reach::All if is_masked => 1,
        Reach::All => operand.size,
        Reach::Unknown => 0,
        Reach::FromStart
            if WHOLE_STRING.iter().any(|name| site.callee.as_deref() == Some(name)) =>
        {
            let mut text = [0; 1024];
            _ = world.tasks[&id].tracee.read_some(world.space(id).reachable(start), &mut text);
            text.iter().position(|&byte| byte == 0).map_or(text.len(), |end| end + 1) as u64
        }
        Reach::FromStart => 1,
    };
    start..start + length
}

fn changed_part(address: u64, before: &[u8], after: &[u8]) -> Range<u64> {
    let mut changed =
        (address..).zip(before.iter().zip(after)).filter(|(_, (old, new))| old != new);
    let Some((first, _)) = changed.next() else { return address..address };
    first..changed.last().map_or(first, |(last, _)| last) + 1
}

fn first_word(bytes: &[u8]) -> u32 {
    bytes.first_chunk().copied().map_or(0, u32::from_ne_bytes)
}

/// A semaphore is taken when its value falls, and a mutex when its word ceases to be 0.
fn note_taking(world: &mut World<'_>, id: TaskId, address: u64, before: u32, after: u32) {
    const MUTEX_KIND: u64 = 16;
    const ROBUST: u8 = 16;
    let (site, task) = (world.site(id), &world.tasks[&id]);
    let (actor, tracee) = (task.actor(), task.tracee);
    let Some(at) = world.space(id).location(address) else { return };
    let is_owner = after & nix::libc::FUTEX_TID_MASK == tracee.0.as_raw().cast_unsigned();
    if if site.calls("sem_") { after < before } else { before == 0 || is_owner } {
        world.takers.insert(Lock::Word(at), actor);
    }
    if is_owner && world.read_bytes(id, address + MUTEX_KIND).is_ok_and(|[kind]| kind & ROBUST != 0)
    {
        let held = &mut world.process_of(id).robust_mutexes;
        held.retain(|&(other, _)| other != at);
        held.push((at, tracee));
    }
}
