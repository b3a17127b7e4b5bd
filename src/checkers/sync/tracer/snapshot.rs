//! Copies what can be shown of an execution between two steps.

use super::next_lock;
use super::state::current::Current;
use super::state::files::buffers::WRITE_BASE;
use super::state::machine::Machine;
use super::state::tasks::task::{Next, State};
use super::syscall::dispatch::Syscalls;
use crate::checkers::sync::model::ids::{Actor, Location, Lock, MemoryId, TaskId};
use crate::checkers::sync::model::program::{Program, Site};
use crate::checkers::sync::model::record::Awaited;
use crate::checkers::sync::model::snapshot::{AtRest, Present, Snapshot, Stance};
use crate::checkers::sync::model::trace::{Access, Direction, Entry, Event, Note};
use crate::checkers::sync::tracer::state::current::symbols::UsesSymbols;
use crate::checkers::sync::tracer::state::current::tasks::UsesTasks;

/// The most that is copied of each memory, and of each buffer.
const MOST_BYTES: u64 = 64 << 10;
/// Finding the other ends of the pipes takes the square of the number of tasks.
const MOST_TASKS_FOR_PIPES: usize = 16;

pub struct Paused<'a> {
    pub machine: &'a mut Machine,
    pub syscalls: &'a Syscalls,
}

impl AtRest for Paused<'_> {
    fn snapshot(&mut self) -> Snapshot {
        let (machine, mut present) = (&mut *self.machine, Present::default());
        for id in machine.tasks.ids() {
            let current = machine.as_task(id);
            let actor = current.task().actor();
            present.tasks.extend(stance(&current, self.syscalls).map(|it| (actor, it)));
            present.buffered.extend(buffered(&current).map(|bytes| (actor.process, bytes)));
        }
        let memories = machine.memory().so_far();
        for (memory, size) in (0..).map(MemoryId).zip(memories.iter().map(|it| it.size)) {
            present.contents.push(contents(machine, memory, size).unwrap_or_default());
        }
        Snapshot { record: machine.record_so_far(), present }
    }

    fn program(&self) -> &Program {
        self.machine.program()
    }

    fn site(&self, task: TaskId) -> &Site {
        self.machine.site(task)
    }

    fn trace(&self) -> &[Entry] {
        self.machine.journal.since(0)
    }

    fn actors(&self) -> Vec<Actor> {
        self.machine.tasks.all().map(|it| it.actor()).collect()
    }

    fn next_lock(&mut self, task: TaskId) -> Option<Lock> {
        next_lock::find(&self.machine.as_task(task), self.syscalls)
    }

    fn free_next_lock(&mut self, task: TaskId) -> bool {
        next_lock::free(&self.machine.as_task(task), self.syscalls)
    }
}

/// `None` for a thread that has ended.
fn stance(current: &Current<'_>, syscalls: &Syscalls) -> Option<Stance> {
    let syscall = || syscalls.name(current.id);
    Some(match current.task().state() {
        State::Ready(Next::Access { at, writes, .. }) => Stance::Before(Event::Access(Access {
            at,
            size: 0,
            direction: if writes { Direction::Write } else { Direction::Read },
            kind: current.site().kind,
            continues: false,
            changes: false,
            value: None,
        })),
        State::Ready(Next::Syscall) => Stance::Before(Event::Note(
            syscalls.lock(current).map_or(Note::Syscall(syscall()), Note::Calls),
        )),
        State::Ready(Next::Call) => current.task().call().map_or(Stance::RunsOn, |call| {
            Stance::Before(Event::Note(Note::Calls(current.lock_at(call.arguments[0]))))
        }),
        State::Ready(Next::Run(_) | Next::Respin | Next::InnerAccess(_)) => Stance::RunsOn,
        State::Ready(Next::Return(_) | Next::BreakOff | Next::FinishSyscall) => Stance::Woken,
        State::InKernel
            if current.tasks().count() > MOST_TASKS_FOR_PIPES
                && ["read", "write"].contains(&syscall()) =>
        {
            Stance::Waits(Awaited::Syscall { name: syscall(), file: None })
        }
        State::OnFutex(_) | State::InKernel => Stance::Waits(syscalls.awaited(current)),
        State::Stopped => Stance::Waits(Awaited::Continuation),
        State::InVfork(_) => Stance::Waits(Awaited::Child),
        State::Asleep => Stance::Sleeps,
        State::Spinning => Stance::Loops,
        State::Unstarted => Stance::Unstarted,
        State::Retired => return None,
    })
}

fn buffered(current: &Current<'_>) -> Option<Vec<u8>> {
    let stdout = current.symbols().stdout(current.space().code())?;
    let [start, end] = current.memory().read(stdout + WRITE_BASE).ok()?;
    read(current, start, end.checked_sub(start)?)
}

/// Through any task that has it mapped.
fn contents(machine: &mut Machine, memory: MemoryId, size: u64) -> Option<Vec<u8>> {
    machine.tasks.ids().into_iter().find_map(|id| {
        let current = machine.as_task(id);
        read(&current, current.space().address_of(Location { memory, offset: 0 })?, size)
    })
}

fn read(current: &Current<'_>, address: u64, size: u64) -> Option<Vec<u8>> {
    let mut bytes = vec![0; size.min(MOST_BYTES) as usize];
    let count = current.memory().read_some(address, &mut bytes).ok().filter(|&count| count > 0)?;
    bytes.truncate(count);
    Some(bytes)
}
