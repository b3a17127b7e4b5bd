//! One access to shared memory: letting it through, and recording which bytes it really touched.

use std::ops::Range;

use nix::libc::{EAGAIN, FUTEX_TID_MASK, PROT_WRITE};

use super::{aliasing, exclusive, naming, pointers};
use crate::os::tracing::tracer::Stop;
use crate::sync_check::arch::emulation::Bus;
use crate::sync_check::arch::{Exclusive, Instruction, Operand};
use crate::sync_check::model::fact::{Fact, Failure, LockVerb};
use crate::sync_check::model::ids::Lock;
use crate::sync_check::model::library::Primitive;
use crate::sync_check::model::program::Reach;
use crate::sync_check::model::trace::{Access, AccessKind, Direction, Event};
use crate::sync_check::runtime::state::current::Current;
use crate::sync_check::runtime::state::task::Next;

/// The widest operand of an ordinary instruction.
const WIDEST: u64 = 64;
/// Nothing can race before the first fork, so beyond this many entries it is not worth watching.
const LONG_SETUP: usize = 300;
/// The functions that read a string right to its end.
const WHOLE_STRING: [&str; 8] =
    ["strlen", "strcpy", "stpcpy", "strcat", "strdup", "puts", "fputs", "strrchr"];

/// The task stands at an instruction that is forbidden `address`, which is shared.
pub fn arrive(current: &mut Current<'_>, address: u64) {
    let at = current.space().location(address).expect("the address is shared");
    let operands = current.instruction().map_or(Vec::new(), |it| shared_operands(current, &it));
    let writes = operands.iter().any(|operand| operand.direction != Direction::Read);
    naming::name_memory(current, at.memory);
    if writes
        && current.space().mapping(address).is_some_and(|it| it.protection & PROT_WRITE as u64 == 0)
    {
        current.tell(Fact::WritesReadOnly(at.memory));
    }

    current.hold_before(Next::Access { address, at, writes });
}

/// Gives the stop that came instead of the instruction's end, if one did.
pub fn perform(current: &mut Current<'_>, address: u64) -> nix::Result<Option<Stop>> {
    let (instruction, registers) = (current.instruction()?, current.registers());
    let look = (current.task().whereabouts().instruction, address);
    let is_in_library = current.site().is_in_library;
    current.hold_before(Next::Run(0));
    // We would have done the store of a pair together with its load.
    if !instruction.explains_fault(registers, address)
        || instruction.exclusive() == Some(Exclusive::Store)
    {
        exclusive::refuse(current);
        return Ok(None);
    }
    if let Some((after, operands)) =
        instruction.fill(registers, &mut Aliased { current, known: &mut None })
    {
        current.thread().set_registers(after);
        let continues = current.task_mut().note_access(look, is_in_library);
        let kind = current.site().kind;
        operands.iter().for_each(|it| {
            current.touch(it.bytes(), it.direction, kind.of_access(it.direction, false), continues)
        });
        current.machine.tasks.note_progress();
        return Ok(None);
    }

    let operands = shared_operands(current, &instruction);
    let written = operands.iter().find(|operand| operand.direction != Direction::Read);
    let before = written.or(operands.first()).and_then(|operand| contents(current, operand));
    let mut after = before.clone().filter(|_| operands.len() == 1);
    if let Some(stop) = let_through(current, &instruction, (&operands, address), &mut after)? {
        return Ok(Some(stop));
    }
    let after = after.or_else(|| contents(current, written.or(operands.first())?));
    let value = after.as_deref().and_then(number);
    let change = before.zip(after).filter(|_| written.is_some());
    let continues = current.task_mut().note_access(look, is_in_library);
    let kind = current.site().kind;
    for operand in &operands {
        let bytes = match (&change, instruction.is_masked()) {
            (_, is_masked) if operand.direction == Direction::Read => {
                really_read(current, operand, is_masked, registers.call_arguments())
            }
            (Some((before, after)), true) => changed_part(operand.address, before, after),
            _ => operand.bytes(),
        };
        if bytes != operand.bytes() {
            current.mark_bytes(operand.bytes(), operand.direction);
        }
        let (direction, kind) =
            (operand.direction, kind.of_access(operand.direction, instruction.is_atomic()));
        match current.space().location(operand.address) {
            Some(at) if value.is_some() && bytes == operand.bytes() => {
                let changes =
                    direction != Direction::Read && change.as_ref().is_none_or(|it| it.0 != it.1);
                let access = Access {
                    at,
                    size: operand.size as u32,
                    direction,
                    kind,
                    continues,
                    changes,
                    value,
                };
                current.record(Event::Access(access));
                draw_facts(current, access);
            }
            _ => current.touch(bytes, direction, kind, continues),
        }
    }
    match change.filter(|(before, after)| before != after) {
        Some((before, after)) if kind == AccessKind::Primitive => {
            current.looping().note_primitive_moved();
            if instruction.is_locked() {
                note_lock_change(current, address, first_word(&before), first_word(&after));
            }
        }
        Some(_) => current.machine.tasks.note_progress(),
        None if kind == AccessKind::Primitive => {}
        None => current.looping().note_data_read(),
    }
    if current.machine.tasks.births() == 1 && current.machine.journal.length() > LONG_SETUP {
        aliasing::set_open(current, true)?;
    }
    Ok(None)
}

/// By the cheapest way that works: in the tracer, on the alias, or with the memory opened.
/// `known` is kept as the written operand's contents, or else emptied.
fn let_through(
    current: &mut Current<'_>,
    instruction: &Instruction,
    (operands, address): (&[Operand], u64),
    known: &mut Option<Vec<u8>>,
) -> nix::Result<Option<Stop>> {
    if instruction.exclusive().is_some() && exclusive::perform(current)? {
        *known = None;
        return Ok(None);
    }
    let (registers, space, mut contents) = (current.registers(), current.space(), known.take());
    // An operand that runs over the edge of its mapping would run over that of the alias.
    let lies_within = |operand: &Operand| {
        space.mapping(operand.address).is_some_and(|it| operand.bytes().end <= it.addresses.end)
    };
    if operands.iter().any(|it| it.bytes().contains(&address)) && operands.iter().all(lies_within) {
        if (instruction.is_plain_load() || current.may_be_emulated()?)
            && let Some(after) =
                instruction.emulate(registers, &mut Aliased { current, known: &mut contents })
        {
            *known = contents;
            current.thread().set_registers(after);
            return Ok(None);
        }
        let alias_of = |operand: &Operand| current.space().reachable(operand.address);
        if let Some(bend) = instruction.bent(registers, alias_of) {
            let (thread, tracer) = current.thread_and_tracer();
            thread.set_registers(bend.registers);
            let stop = thread.single_step(tracer)?;
            let after =
                if stop.is_some() { registers } else { bend.straighten(thread.registers()) };
            thread.set_registers(after);
            // The stop is taken in from the real thread.
            return stop.map_or(Ok(()), |_| registers.give_to(thread.tracee())).map(|()| stop);
        }
    }
    aliasing::set_open(current, true)?;
    let (thread, tracer) = current.thread_and_tracer();
    thread.single_step_undisturbed(tracer)?;
    aliasing::set_open(current, false).map(|()| None)
}

/// All of a task's memory, with the shared parts reached through their aliases.
struct Aliased<'a, 'machine> {
    current: &'a Current<'machine>,
    /// The contents of the one shared operand, if they have been read.
    known: &'a mut Option<Vec<u8>>,
}

impl Bus for Aliased<'_, '_> {
    fn load(&mut self, address: u64, bytes: &mut [u8]) -> Option<()> {
        match self.known.as_deref().filter(|_| self.current.space().mapping(address).is_some()) {
            Some(known) => known.get(..bytes.len()).map(|known| bytes.copy_from_slice(known)),
            None => (self.current.read_some(address, bytes) == Ok(bytes.len())).then_some(()),
        }
    }

    fn store(&mut self, address: u64, bytes: &[u8]) -> Option<()> {
        self.known.iter_mut().for_each(|known| *known = bytes.to_vec());
        self.current.write_bytes(address, bytes).ok()
    }
}

fn shared_operands(current: &Current<'_>, instruction: &Instruction) -> Vec<Operand> {
    let mut operands = instruction.operands(current.registers());
    operands.retain(|operand| current.space().parts(operand.bytes()).next().is_some());
    operands
}

fn contents(current: &Current<'_>, operand: &Operand) -> Option<Vec<u8>> {
    let mut bytes = vec![0; WIDEST.min(operand.size) as usize];
    current.read_some(operand.address, &mut bytes).ok().map(|_| bytes)
}

fn number(bytes: &[u8]) -> Option<i64> {
    Some(match *bytes {
        [byte] => byte.cast_signed().into(),
        [a, b] => i16::from_ne_bytes([a, b]).into(),
        [a, b, c, d] => i32::from_ne_bytes([a, b, c, d]).into(),
        _ => i64::from_ne_bytes(bytes.try_into().ok()?),
    })
}

fn draw_facts(current: &mut Current<'_>, access: Access) {
    let (site, value) = (current.site(), access.value.map(|it| it as i32));
    if site.is_own && !site.is_in_library {
        pointers::note_access(current, access);
    } else if site.calls("sem_init") && access.size == 8 {
        current.tell_of_lock(Lock::Word(access.at), LockVerb::Sets, value);
    } else if site.calls("sem_trywait") && !access.continues && value == Some(0) {
        current.tell(Fact::Fails(Failure { call: "sem_trywait", errno: EAGAIN, subject: None }));
    }
}

/// A routine like `strlen` loads many bytes at once, also beyond the string and before it.
fn really_read(
    current: &Current<'_>,
    operand: &Operand,
    is_masked: bool,
    arguments: [u64; 3],
) -> Range<u64> {
    let site = current.site();
    let start = match site.reach {
        Reach::FromArgument(index) => arguments[index],
        _ => operand.address,
    };
    let length = match site.reach {
        Reach::All if is_masked => 1,
        Reach::All => operand.size,
        Reach::Unknown => 0,
        Reach::FromArgument(_) if !operand.bytes().contains(&start) => 0,
        Reach::FromStart | Reach::FromArgument(_)
            if WHOLE_STRING.iter().any(|name| site.callee.as_deref() == Some(name)) =>
        {
            let mut text = [0; 1024];
            _ = current.read_some(start, &mut text);
            text.iter().position(|&byte| byte == 0).map_or(text.len(), |end| end + 1) as u64
        }
        Reach::FromStart | Reach::FromArgument(_) => 1,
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
fn note_lock_change(current: &mut Current<'_>, address: u64, before: u32, after: u32) {
    const MUTEX_KIND: u64 = 16;
    const ROBUST: u8 = 16;
    let (actor, tracee) = (current.task().actor(), current.tracee());
    let Some(at) = current.space().location(address) else { return };
    let owns = |word: u32| word & FUTEX_TID_MASK == tracee.0.as_raw().cast_unsigned();
    let (is_owner, value) = (owns(after), after.cast_signed() & i32::MAX);
    // A wait on a condition drops its mutex and takes it again.
    let is_mutex = match current.site().primitive() {
        Primitive::Condition => current.task().call().is_some_and(|it| it.arguments[1] == address),
        primitive => primitive == Primitive::Mutex,
    };
    let change = match current.site().primitive() {
        Primitive::Semaphore if after < before => Some((LockVerb::Takes, Some(value))),
        Primitive::Semaphore if after > before => Some((LockVerb::Gives, Some(value))),
        _ if is_mutex && (before == 0 || (is_owner && !owns(before))) => {
            Some((LockVerb::Takes, None))
        }
        _ if is_mutex && after == 0 => Some((LockVerb::Gives, None)),
        _ => None,
    };
    change.into_iter().for_each(|(verb, value)| current.tell_of_lock(Lock::Word(at), verb, value));
    if is_owner && current.read_bytes(address + MUTEX_KIND).is_ok_and(|[kind]| kind & ROBUST != 0) {
        current.machine.locks.hold_robust(actor.process, at, tracee);
    }
}
