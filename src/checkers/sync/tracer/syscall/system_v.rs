//! System V's segments, semaphore sets and message queues.

use std::mem::offset_of;

use nix::libc::{self, IPC_RMID, IPC_STAT, PROT_READ, PROT_WRITE, SETALL, SETVAL};

use super::call::prelude::*;
use super::kernel_accesses;
use crate::checkers::os::system_v::{SystemV, queue_length, segment_size, semaphore_value};
use crate::checkers::os::turns::Turn;
use crate::checkers::sync::arch::page_size;
use crate::checkers::sync::model::fact::{Channel, Passage};
use crate::checkers::sync::model::fact::{Holding, LockVerb};
use crate::checkers::sync::model::footprint::Shortcut;
use crate::checkers::sync::model::ids::{Lock, SetMember};
use crate::checkers::sync::model::resource::Resource;
use crate::checkers::sync::tracer::state::current::files::UsesFiles;
use crate::checkers::sync::tracer::state::current::locks::UsesLocks;
use crate::checkers::sync::tracer::state::current::search::UsesSearch;
use crate::checkers::sync::tracer::state::current::trace::UsesTrace;
use crate::checkers::sync::tracer::stepping::aliasing::{unwatch, watch};

/// The kernel's default limit for one `semop`.
const MOST_OPERATIONS: u64 = 500;
/// A message begins with its type.
const TYPE_SIZE: u64 = 8;

struct SystemVCall {
    id: i32,
    verb: SystemVVerb,
}

enum SystemVVerb {
    /// The id is a key.
    Get {
        kind: SystemV,
        is_new: bool,
    },
    /// `number` is that of a semaphore.
    Control {
        kind: SystemV,
        command: i32,
        number: u16,
        buffer: u64,
    },
    Attach {
        is_read_only: bool,
    },
    Detach {
        address: u64,
    },
    Operate {
        address: u64,
        count: u64,
        is_timed: bool,
    },
    Send {
        message: u64,
        length: u64,
    },
    Receive {
        message: u64,
        kind: i64,
        may_wait: bool,
    },
}

/// A `struct sembuf`.
struct Sembuf {
    semaphore: SetMember,
    change: i16,
    is_undone: bool,
    may_wait: bool,
}

pub fn decode(number: Sysno, arguments: Arguments) -> Decoded {
    let [first, second, third, ..] = arguments.0;
    let control = |kind: SystemV, at: usize| SystemVVerb::Control {
        kind,
        command: arguments.int(at),
        number: second as u16,
        buffer: arguments.0[at + 1],
    };
    let verb = match number {
        Sysno::shmget => SystemVVerb::Get { kind: SystemV::Segment, is_new: false },
        Sysno::semget => SystemVVerb::Get { kind: SystemV::SemaphoreSet, is_new: false },
        Sysno::msgget => SystemVVerb::Get { kind: SystemV::MessageQueue, is_new: false },
        Sysno::shmctl => control(SystemV::Segment, 1),
        Sysno::semctl => control(SystemV::SemaphoreSet, 2),
        Sysno::msgctl => control(SystemV::MessageQueue, 1),
        Sysno::shmat => {
            SystemVVerb::Attach { is_read_only: arguments.int(2) & libc::SHM_RDONLY != 0 }
        }
        Sysno::shmdt => SystemVVerb::Detach { address: first },
        Sysno::semop => SystemVVerb::Operate { address: second, count: third, is_timed: false },
        // With no limit, this is how the C library makes a `semop`.
        Sysno::semtimedop => {
            SystemVVerb::Operate { address: second, count: third, is_timed: arguments.0[3] != 0 }
        }
        Sysno::msgsnd => SystemVVerb::Send { message: second, length: third },
        Sysno::msgrcv => SystemVVerb::Receive {
            message: second,
            kind: arguments.0[3].cast_signed(),
            may_wait: arguments.int(4) & libc::IPC_NOWAIT == 0,
        },
        _ => return None,
    };
    Some(Box::new(SystemVCall { id: arguments.int(0), verb }))
}

impl Syscall for SystemVCall {
    fn effects(&self, caller: &Current<'_>, exit: Option<&Exit>) -> Vec<Effect> {
        let has_failed = exit.is_some_and(|it| it.result < 0);
        let part = |part: Part| caller.kernel_object(part, self.kernel_id());
        let is_searched = caller.search().is_some();
        let queue = || part(Part::Contents);
        let length = || is_searched.then(|| queue_length(self.id)).flatten();
        // Every call on an id reads whether that is in use, and some of `ctl` change that.
        let exists = || Read.of(part(Part::Name));
        match self.verb {
            SystemVVerb::Get { .. } if self.id == libc::IPC_PRIVATE => Vec::new(),
            SystemVVerb::Get { is_new, .. } => {
                let how = if is_new && !has_failed { Write } else { Read };
                vec![how.of(part(Part::Name)), Read.of(Object::Keys)]
            }
            SystemVVerb::Control { command: IPC_RMID, .. } => {
                vec![
                    Write.of(part(Part::Name)),
                    Add.of(Object::Keys),
                    Read.of(Object::Attachments).unsynchronised(),
                ]
            }
            SystemVVerb::Control { kind: SystemV::SemaphoreSet, command, number, .. } => {
                match command {
                    SETVAL => vec![
                        Write.of(part(Part::Semaphore(number))),
                        Add.of(part(Part::Status)),
                        exists(),
                    ],
                    libc::GETVAL => vec![Read.of(part(Part::Semaphore(number))), exists()],
                    // A count of its waiters would lack those that a search holds back.
                    libc::GETNCNT | libc::GETZCNT => vec![Effect::UNKNOWN],
                    _ => vec![Write.of(part(Part::Name)), Read.of(part(Part::Status))],
                }
            }
            SystemVVerb::Control { kind: SystemV::MessageQueue, .. } => {
                vec![Write.of(part(Part::Name)), Read.of(queue()), Read.of(part(Part::Room))]
            }
            SystemVVerb::Control { kind: SystemV::Segment, command, .. } => {
                let attachments =
                    Read.of(Object::Attachments).synchronising_if(command == IPC_STAT);
                vec![Write.of(part(Part::Name)).synchronising_if(has_failed), attachments]
            }
            SystemVVerb::Attach { .. } => {
                // A segment that has been removed lasts until it is last detached.
                let is_removed =
                    has_failed || !caller.files().leftovers().has(&Resource::Segment(self.id));
                let attached = if is_removed { Write } else { Add }.of(Object::Attachments);
                vec![
                    exists().synchronising_if(has_failed),
                    if has_failed { attached } else { attached.without_acquire() },
                ]
            }
            SystemVVerb::Detach { .. } => vec![Add.of(Object::Attachments)],
            SystemVVerb::Operate { .. } => {
                let effect = |Sembuf { semaphore, .. }: Sembuf| {
                    let value = is_searched.then(|| semaphore_value(self.id, semaphore.number));
                    Write.of(part(Part::Semaphore(semaphore.number))).at_level(value.flatten())
                };
                let effects = self.operations(caller).into_iter().map(effect);
                effects.chain([exists(), Add.of(part(Part::Status))]).collect()
            }
            SystemVVerb::Send { .. } | SystemVVerb::Receive { .. } if has_failed => {
                vec![Read.of(queue()).at_level(length()), Read.of(part(Part::Room)), exists()]
            }
            SystemVVerb::Send { .. } => {
                vec![
                    Write.of(queue()).at_level(length()).without_acquire(),
                    Read.of(part(Part::Room)),
                    exists(),
                ]
            }
            SystemVVerb::Receive { .. } => {
                vec![Write.of(queue()).at_level(length()), Add.of(part(Part::Room)), exists()]
            }
        }
    }

    fn may_change_descriptors(&self) -> bool {
        false
    }

    fn condition(&self, current: &mut Current<'_>) -> Option<EnablingCondition> {
        let (part, level, need) = match (&self.verb, &self.operations(current)[..]) {
            (
                SystemVVerb::Operate { is_timed: false, .. },
                &[Sembuf { semaphore, change: change @ ..0, may_wait: true, .. }],
            ) => (
                Part::Semaphore(semaphore.number),
                semaphore_value(self.id, semaphore.number)?,
                -i32::from(change),
            ),
            (SystemVVerb::Receive { may_wait: true, .. }, _) => {
                (Part::Contents, queue_length(self.id)?, 1)
            }
            _ => return None,
        };
        Some(EnablingCondition {
            object: current.kernel_object(part, self.kernel_id()),
            is_met: level >= need,
            need: Some(need),
        })
    }

    fn makes_progress(&self) -> bool {
        !matches!(self.verb, SystemVVerb::Control { command, .. } if ![IPC_RMID, SETALL, SETVAL].contains(&command))
    }

    fn enter(&mut self, current: &mut Current<'_>, request: &mut Request) -> nix::Result<Route> {
        let id = self.id;

        match self.verb {
            SystemVVerb::Get { kind, ref mut is_new } => {
                if id != libc::IPC_PRIVATE && !current.take_turn(Turn::SystemVKey(id)) {
                    return Ok(Route::Sleep);
                }
                *is_new = !kind.has_key(id);
            }
            // A program that tidies up with `ipcs` and `ipcrm` would remove what other checks use.
            SystemVVerb::Control { kind, command: IPC_RMID, .. }
                if !current.files().leftovers().is_known(&resource(kind, id))
                    && kind.exists(id) =>
            {
                return Ok(Route::Return(0));
            }
            SystemVVerb::Control { .. } | SystemVVerb::Receive { .. } => {}
            SystemVVerb::Attach { .. } | SystemVVerb::Detach { .. } => request.keep_addresses(),
            SystemVVerb::Operate { is_timed, .. } => {
                request.survive_ignored_signals();
                if is_timed {
                    request.limit_time(current, 3, Limit::Span);
                }
            }
            SystemVVerb::Send { message, length } => {
                kernel_accesses::note(
                    current,
                    message,
                    length.saturating_add(TYPE_SIZE),
                    Direction::Read,
                );
            }
        }
        Ok(Route::Kernel)
    }

    fn leave(&mut self, current: &mut Current<'_>, exit: &mut Exit) -> nix::Result<Progress> {
        let id = self.id;
        // Had the call been held back, it would have been cut short, which is another failure.
        if exit.failed_with(libc::EINVAL) || exit.failed_with(libc::EIDRM) {
            let parts = match self.verb {
                SystemVVerb::Receive { .. } => vec![Part::Contents],
                _ => self
                    .operations(current)
                    .iter()
                    .map(|it| Part::Semaphore(it.semaphore.number))
                    .collect(),
            };
            for part in parts {
                let object = current.kernel_object(part, self.kernel_id());
                current.doubt(Incompleteness::WrongShortcut(Shortcut::holding_back(object)));
            }
        }
        if matches!(self.verb, SystemVVerb::Operate { .. }) {
            return Ok(self.after_operating(current, exit));
        }
        let Ok(result) = u64::try_from(exit.result) else { return Ok(Progress::None) };
        self.note_buffer(current);
        match self.verb {
            SystemVVerb::Get { kind, is_new } => {
                self.after_getting(current, kind, result as i32, is_new)
            }
            SystemVVerb::Control { kind, command: IPC_RMID, .. } => {
                current.tell(Fact::Removes(resource(kind, id)));
                current.files_mut().leftovers_mut().forget(&resource(kind, id));
            }
            SystemVVerb::Control {
                kind: SystemV::SemaphoreSet,
                command: command @ (SETVAL | SETALL),
                number,
                ..
            } => {
                let numbers = if command == SETVAL { number..=number } else { 0..=u16::MAX };
                for (number, value) in numbers.map_while(|it| Some((it, semaphore_value(id, it)?)))
                {
                    current.tell_of_lock(
                        Lock::SystemV(SetMember { set: id, number }),
                        LockVerb::Sets,
                        Some(value),
                    );
                }
            }
            // The kernel counts the aliases as attachments.
            SystemVVerb::Control { kind: SystemV::Segment, command: IPC_STAT, buffer, .. } => {
                let field = buffer + offset_of!(libc::shmid_ds, shm_nattch) as u64;
                current.memory().write(
                    field,
                    current.memory().read::<1>(field)?.map(|count| count.div_ceil(2)),
                )?;
            }
            SystemVVerb::Attach { is_read_only } => {
                let protection = if is_read_only { PROT_READ } else { PROT_READ | PROT_WRITE };
                watch(
                    current,
                    result,
                    segment_size(id).unwrap_or(page_size()),
                    protection as u64,
                    None,
                )?;
            }
            SystemVVerb::Detach { address } => {
                let attached = current.space().mapping(address).map(|it| it.addresses.clone());
                unwatch(current, attached.unwrap_or_default())?;
            }
            SystemVVerb::Send { message, length } => {
                self.tell_of_message(current, message, |kind| Passage::Sends {
                    kind,
                    bytes: length.max(1),
                });
            }
            SystemVVerb::Receive { message, .. } if result > 0 => {
                self.tell_of_message(current, message, |kind| Passage::Receives {
                    kind,
                    bytes: result,
                });
                kernel_accesses::note(current, message, result + TYPE_SIZE, Direction::Write);
            }
            _ => {}
        }
        Ok(if self.makes_progress() { Progress::Made } else { Progress::None })
    }

    fn awaited(&self, current: &Current<'_>) -> Option<Awaited> {
        match self.verb {
            SystemVVerb::Send { .. } => return Some(Awaited::Room),
            SystemVVerb::Receive { kind, .. } => {
                return Some(Awaited::Message { kind, others: queue_length(self.id)? });
            }
            _ => {}
        }

        self.operations(current).into_iter().find_map(|Sembuf { semaphore, change, .. }| {
            let (value, wants_zero) =
                (semaphore_value(semaphore.set, semaphore.number)?, change == 0);
            let is_stuck = if wants_zero { value != 0 } else { value + i32::from(change) < 0 };
            is_stuck.then_some(Awaited::SystemV { semaphore, value, wants_zero })
        })
    }

    fn lock(&self, current: &Current<'_>) -> Option<Lock> {
        self.operations(current).first().map(|it| Lock::SystemV(it.semaphore))
    }

    fn takes_one(&self, current: &Current<'_>) -> bool {
        matches!(&self.operations(current)[..], [only] if only.change == -1)
    }

    fn subject(&self) -> Option<Subject> {
        match self.verb {
            SystemVVerb::Get { .. } => Some(Subject::Key(self.id)),
            SystemVVerb::Detach { .. } => None,
            _ => Some(Subject::Object(resource(self.kind(), self.id))),
        }
    }

    fn block(&self, current: &mut Current<'_>) {
        if let SystemVVerb::Receive { .. } = self.verb {
            current
                .tell(Fact::Passes { channel: Channel::Queue(self.id), passage: Passage::Waits });
        }
        if let Some(lock) = self.awaited(current).as_ref().and_then(Awaited::lock) {
            current.tell_of_lock(lock, LockVerb::Blocks, None);
        }
    }

    fn waits(&self, _: &Current<'_>) -> WaitsFor {
        WaitsFor::TheRun
    }
}

impl SystemVCall {
    fn kind(&self) -> SystemV {
        match self.verb {
            SystemVVerb::Get { kind, .. } | SystemVVerb::Control { kind, .. } => kind,
            SystemVVerb::Attach { .. } | SystemVVerb::Detach { .. } => SystemV::Segment,
            SystemVVerb::Operate { .. } => SystemV::SemaphoreSet,
            SystemVVerb::Send { .. } | SystemVVerb::Receive { .. } => SystemV::MessageQueue,
        }
    }

    fn kernel_id(&self) -> KernelId {
        match self.kind() {
            _ if matches!(self.verb, SystemVVerb::Get { .. }) => KernelId::Key(self.id),
            SystemV::Segment => KernelId::Segment(self.id),
            SystemV::SemaphoreSet => KernelId::SemaphoreSet(self.id),
            SystemV::MessageQueue => KernelId::MessageQueue(self.id),
        }
    }

    /// Records the kernel's access to the buffer of a `ctl` call that has succeeded.
    fn note_buffer(&self, current: &mut Current<'_>) {
        let SystemVVerb::Control { kind, command, buffer, .. } = self.verb else { return };
        let values = || (0..=u16::MAX).map_while(|it| semaphore_value(self.id, it)).count();
        let (length, direction) = match (kind, command) {
            (SystemV::SemaphoreSet, libc::GETALL) => (2 * values(), Direction::Write),
            (SystemV::SemaphoreSet, SETALL) => (2 * values(), Direction::Read),
            (SystemV::SemaphoreSet, IPC_STAT) => (size_of::<libc::semid_ds>(), Direction::Write),
            (SystemV::Segment, IPC_STAT) => (size_of::<libc::shmid_ds>(), Direction::Write),
            (SystemV::MessageQueue, IPC_STAT) => (size_of::<libc::msqid_ds>(), Direction::Write),
            _ => return,
        };
        kernel_accesses::note(current, buffer, length as u64, direction);
    }

    /// `passage` gets the type of the message at this address.
    fn tell_of_message(
        &self,
        current: &mut Current<'_>,
        message: u64,
        passage: impl FnOnce(i64) -> Passage,
    ) {
        if let Ok([kind]) = current.memory().read(message) {
            current.tell(Fact::Passes {
                channel: Channel::Queue(self.id),
                passage: passage(kind.cast_signed()),
            });
        }
    }

    fn operations(&self, current: &Current<'_>) -> Vec<Sembuf> {
        let SystemVVerb::Operate { address, count, .. } = self.verb else { return Vec::new() };
        let operation = |index: u64| {
            let [a, b, c, d, e, f] =
                current.memory().read_bytes(address.wrapping_add(6 * index)).ok()?;
            let semaphore = SetMember { set: self.id, number: u16::from_ne_bytes([a, b]) };
            let flags = i32::from(i16::from_ne_bytes([e, f]));
            let (is_undone, may_wait) =
                (flags & libc::SEM_UNDO != 0, flags & libc::IPC_NOWAIT == 0);
            Some(Sembuf { semaphore, change: i16::from_ne_bytes([c, d]), is_undone, may_wait })
        };
        (0..count.min(MOST_OPERATIONS)).map_while(operation).collect()
    }

    fn after_getting(&self, current: &mut Current<'_>, kind: SystemV, id: i32, is_new: bool) {
        let (object, key) =
            (resource(kind, id), Some(self.id).filter(|&it| it != libc::IPC_PRIVATE));
        current.tell(Fact::Opens { object: object.clone(), key, is_new });
        if is_new {
            current.note_made(object);
        } else if !current.files().leftovers().has(&object) {
            current.files_mut().leftovers_mut().note_inherited(object);
            current.journal_mut().add_caveat(Caveat::OldKey(self.id));
            let holding = match kind {
                SystemV::Segment => segment_size(id).map(Holding::Bytes),
                SystemV::SemaphoreSet => semaphore_value(id, 0).map(Holding::Value),
                SystemV::MessageQueue => None,
            };
            current.tell(Fact::Inherits { subject: Subject::Key(self.id), holding });
        }
    }

    fn after_operating(&self, current: &mut Current<'_>, exit: &Exit) -> Progress {
        let actor = current.task().actor();

        for Sembuf { semaphore, change, is_undone, .. } in self.operations(current) {
            if exit.result == 0 && change != 0 {
                let verb = if change < 0 { LockVerb::Takes } else { LockVerb::Gives };
                let value = semaphore_value(semaphore.set, semaphore.number);
                current.tell_of_lock(Lock::SystemV(semaphore), verb, value);
            }
            if is_undone {
                let done = if exit.result == 0 { change.into() } else { 0 };
                current.locks_mut().undo_at_end(actor.process, semaphore, done);
            }
        }
        Progress::Locking
    }
}

fn resource(kind: SystemV, id: i32) -> Resource {
    match kind {
        SystemV::Segment => Resource::Segment(id),
        SystemV::SemaphoreSet => Resource::SemaphoreSet(id),
        SystemV::MessageQueue => Resource::MessageQueue(id),
    }
}
