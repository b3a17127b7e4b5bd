//! Records an access that is done: which bytes it has really touched, and what it did to a lock.

use std::ops::Range;

use nix::libc::{EAGAIN, FUTEX_TID_MASK};

use super::{handlers, pointers, threads};
use crate::checkers::sync::arch::{Instruction, Operand};
use crate::checkers::sync::model::fact::{Fact, Failure, LockVerb};
use crate::checkers::sync::model::ids::Lock;
use crate::checkers::sync::model::library::Primitive;
use crate::checkers::sync::model::program::{LoadExtent, Role};
use crate::checkers::sync::model::trace::{Access, AccessKind, Direction, Event};
use crate::checkers::sync::tracer::effects;
use crate::checkers::sync::tracer::effects::declare::DeclaresEffects;
use crate::checkers::sync::tracer::state::current::Current;
use crate::checkers::sync::tracer::state::current::locks::UsesLocks;
use crate::checkers::sync::tracer::state::current::memory::UsesWatchedMemory;
use crate::checkers::sync::tracer::state::current::search::UsesSearch;
use crate::checkers::sync::tracer::state::current::tasks::UsesTasks;
use crate::checkers::sync::tracer::state::current::trace::UsesTrace;

/// The functions that read a string right to its end.
const WHOLE_STRING: [&str; 8] =
    ["strlen", "strcpy", "stpcpy", "strcat", "strdup", "puts", "fputs", "strrchr"];

pub struct Done {
    pub instruction: Instruction,
    /// The arguments of its routine, if it has not changed them yet.
    pub arguments: [u64; 3],
    /// The one that was forbidden.
    pub address: u64,
    pub operands: Vec<Operand>,
    /// What the written operand has held, or else the first.
    pub before: Option<Vec<u8>>,
    pub after: Option<Vec<u8>>,
    /// It is not the first access of its call of a library.
    pub continues: bool,
    pub is_step: bool,
}

impl Done {
    pub fn record(&self, current: &mut Current<'_>) {
        self.operands.iter().for_each(|operand| self.record_operand(current, operand));
        if let Some(contents) = &self.after {
            threads::note_contents(current, contents);
            if self.is_step && current.site().role == Role::Program {
                handlers::note_contents(current, contents);
            }
        }
        if !self.is_step {
            return;
        }
        let is_primitive = current.site().kind == AccessKind::Primitive;
        match self.write().filter(|(before, after)| before != after) {
            Some((before, after)) if is_primitive => {
                current.looping().note_primitive_moved();
                if self.instruction.is_locked() {
                    note_lock_change(current, self.address, first_word(before), first_word(after));
                }
            }
            Some(_) => current.tasks_mut().note_progress(),
            None if is_primitive => {}
            None => current.looping().note_data_read(),
        }
    }

    fn record_operand(&self, current: &mut Current<'_>, operand: &Operand) {
        let (direction, is_masked) = (operand.direction, self.instruction.is_masked());
        let bytes = match self.write() {
            _ if direction == Direction::Read => {
                really_read(current, operand, is_masked, self.arguments)
            }
            Some((before, after)) if is_masked => changed_part(operand.address, before, after),
            _ => operand.bytes(),
        };
        if bytes != operand.bytes() && current.search().is_some() {
            let end = likely_end(current, operand);
            current.declare(effects::of_wide_access(current, operand.bytes(), direction, end));
        }
        let is_shared = current.space().parts(operand.bytes()).next().is_some();
        let kind = match is_shared {
            true => current.site().kind.of_access(direction, self.instruction.is_atomic()),
            false => self.private_kind(current, operand),
        };
        let (value, continues) = (self.after.as_deref().and_then(number), self.continues);
        match current.location(operand.address) {
            Some(at) if value.is_some() && bytes == operand.bytes() => {
                let changes =
                    direction != Direction::Read && self.write().is_none_or(|it| it.0 != it.1);
                let size = operand.size as u32;
                let access = Access { at, size, direction, kind, continues, changes, value };
                current.record(Event::Access(access));
                if is_shared {
                    draw_facts(current, access);
                }
            }
            _ if is_shared => current.touch(bytes, direction, kind, continues),
            _ => current.touch_private(bytes, direction, kind, continues),
        }
    }

    fn private_kind(&self, current: &Current<'_>, operand: &Operand) -> AccessKind {
        let (site, private) = (current.site(), current.space().private());
        // What a handler does to its variables is no data race, in whichever thread it runs.
        let is_handlers = !current.task().tracking().handlers.is_empty()
            && private.has_threads()
            && private.handler_variables().contains(&operand.address);
        // The functions of an atomic type use their own frames as any other does.
        let is_in_own_frame = !self.is_step && site.role == Role::Program;
        match site.kind {
            _ if is_handlers || site.role == Role::Synchronising => AccessKind::Atomic,
            _ if is_in_own_frame => AccessKind::Plain,
            AccessKind::Primitive | AccessKind::Setup => AccessKind::Plain,
            kind => kind.of_access(operand.direction, self.instruction.is_atomic()),
        }
    }

    /// The contents before and after, if it writes.
    fn write(&self) -> Option<(&[u8], &[u8])> {
        let writes = self.operands.iter().any(|it| it.direction != Direction::Read);
        self.before.as_deref().zip(self.after.as_deref()).filter(|_| writes)
    }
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
    let start = match site.load_extent {
        LoadExtent::FromArgument(index) => arguments[index],
        _ => operand.address,
    };
    let length = match site.load_extent {
        LoadExtent::All if is_masked => 1,
        LoadExtent::All => operand.size,
        LoadExtent::Unknown => 0,
        LoadExtent::FromArgument(_) if !operand.bytes().contains(&start) => 0,
        LoadExtent::FromStart | LoadExtent::FromArgument(_)
            if WHOLE_STRING.iter().any(|name| site.callee.as_deref() == Some(name)) =>
        {
            let mut text = [0; 1024];
            _ = current.memory().read_some(start, &mut text);
            text.iter().position(|&byte| byte == 0).map_or(text.len(), |end| end + 1) as u64
        }
        LoadExtent::FromStart | LoadExtent::FromArgument(_) => 1,
    };
    start..start + length
}

/// Where the part of a wide load ends that a comparison or a search has probably looked at.
fn likely_end(current: &Current<'_>, operand: &Operand) -> u64 {
    let mut bytes = vec![0; operand.size as usize];
    _ = current.memory().read_some(operand.address, &mut bytes);
    match current.site().callee.as_deref() {
        _ if operand.direction != Direction::Read => operand.address,
        Some("memcmp" | "bcmp") => operand.bytes().end,
        _ => operand.address + bytes.iter().take_while(|&&it| it != 0).count() as u64,
    }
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
    if is_owner
        && current.memory().read_bytes(address + MUTEX_KIND).is_ok_and(|[kind]| kind & ROBUST != 0)
    {
        current.locks_mut().hold_robust(actor.process, at, tracee);
    }
}
