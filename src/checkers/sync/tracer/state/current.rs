//! The machine as one task sees it: its place, and its entries in the trace.

use std::ops::Range;
use std::time::Duration;

use super::clock::Instant;
use super::journal::AbortReason;
use super::leftovers::Contents;
use super::loops::Loop;
use super::machine::Machine;
use super::space::Space;
use super::task::{Next, State, Task};
use super::thread::Thread;
use crate::checkers::os::tracing::tracee::Tracee;
use crate::checkers::os::tracing::tracer::Tracer;
use crate::checkers::os::turns::Shared;
use crate::checkers::sync::arch::{Instruction, Registers, Sysno};
use crate::checkers::sync::model::fact::{Fact, LockEvent, LockVerb};
use crate::checkers::sync::model::ids::{Lock, ProcessId, TaskId};
use crate::checkers::sync::model::library::Function;
use crate::checkers::sync::model::program::Site;
use crate::checkers::sync::model::resource::Resource;
use crate::checkers::sync::model::trace::{Access, AccessKind, Direction, Event, Note, SyncObject};
use crate::checkers::sync::symbols::code_map::CodeMap;
use crate::checkers::sync::symbols::stacks::{Symbols, Visible, Whereabouts};

pub struct Current<'a> {
    pub machine: &'a mut Machine,
    pub id: TaskId,
}

impl Machine {
    pub fn as_task(&mut self, id: TaskId) -> Current<'_> {
        Current { machine: self, id }
    }
}

impl Current<'_> {
    pub fn task(&self) -> &Task {
        &self.machine.tasks[self.id]
    }

    pub fn task_mut(&mut self) -> &mut Task {
        &mut self.machine.tasks[self.id]
    }

    /// `None` once it has died. Nothing else may then be asked.
    pub fn state(&self) -> Option<State> {
        self.machine.tasks.get(self.id).map(Task::state)
    }

    pub fn hold_before(&mut self, next: Next) {
        self.task_mut().set_state(State::Ready(next));
    }

    pub fn process(&self) -> ProcessId {
        self.task().actor().process
    }

    pub fn parent(&self) -> Option<ProcessId> {
        self.machine.tasks.parent(self.process())
    }

    pub fn leader(&self) -> Tracee {
        self.machine.tasks.leader(self.process())
    }

    pub fn is_leader(&self) -> bool {
        self.tracee() == self.leader()
    }

    /// There has been a second process or thread.
    pub fn is_concurrent(&self) -> bool {
        self.machine.tasks.births() > 1
    }

    pub fn has_siblings(&self) -> bool {
        self.machine.tasks.of(self.process()).count() > 1
    }

    pub fn thread(&mut self) -> &mut Thread {
        self.task_mut().thread_mut()
    }

    pub fn thread_and_tracer(&mut self) -> (&mut Thread, &mut Tracer) {
        (self.machine.tasks[self.id].thread_mut(), &mut self.machine.tracer)
    }

    pub fn tracee(&self) -> Tracee {
        self.task().thread().tracee()
    }

    pub fn registers(&self) -> Registers {
        self.task().thread().registers()
    }

    pub fn looping(&mut self) -> &mut Loop {
        self.task_mut().looping_mut()
    }

    pub fn space(&self) -> &Space {
        &self.machine.memory[self.task().space()]
    }

    pub fn space_mut(&mut self) -> &mut Space {
        &mut self.machine.memory[self.machine.tasks[self.id].space()]
    }

    pub fn site(&self) -> &Site {
        self.machine.site(self.id)
    }

    /// Takes note of where it stands.
    pub fn locate(&mut self) {
        let whereabouts = self.look_around();
        self.task_mut().move_to(whereabouts);
    }

    pub fn look_around(&mut self) -> Whereabouts {
        let (symbols, thread, code) = self.stack();
        symbols
            .walk(thread.tracee().0, code, &thread.registers(), |it| thread.page_cache().word(it))
    }

    pub fn variables(&mut self) -> Vec<Visible> {
        let (symbols, thread, code) = self.stack();
        symbols.variables(thread.tracee().0, code, &thread.registers(), |it| {
            thread.page_cache().word(it)
        })
    }

    pub fn return_addresses(&mut self) -> Vec<u64> {
        let (symbols, thread, code) = self.stack();
        symbols.return_addresses(thread.tracee().0, code, &thread.registers(), |it| {
            thread.page_cache().word(it)
        })
    }

    pub fn library_functions(&mut self) -> Vec<(u64, Function)> {
        let (symbols, thread, code) = self.stack();
        symbols.library_functions(thread.tracee().0, code)
    }

    fn stack(&mut self) -> (&mut Symbols, &Thread, &mut CodeMap) {
        let Machine { tasks, memory, symbols, .. } = &mut *self.machine;
        (symbols, tasks[self.id].thread(), memory[tasks[self.id].space()].code_mut())
    }

    pub fn lock_at(&self, address: u64) -> Lock {
        let private = Lock::Private { process: self.process(), address };
        self.space().location(address).map_or(private, Lock::Word)
    }

    pub fn instruction(&self) -> nix::Result<Instruction> {
        let task = &self.machine.tasks[self.id];
        let address = task.thread().registers().instruction();
        if let Some(breakpoint) = self.space().breakpoints().at(address) {
            return Ok(breakpoint.instruction);
        }
        let read = || task.thread().page_cache().instruction(address);
        let known = self.space().code().instruction(address, read);
        known.or_else(read).ok_or(nix::Error::ESRCH)
    }

    /// Whether its next instruction does the same in the tracer as on the processor.
    pub fn may_be_emulated(&mut self) -> nix::Result<bool> {
        let Machine { tasks, memory, clock, journal, .. } = &mut *self.machine;
        let (stirs, is_open) = (tasks.stirs(), memory.is_open() || journal.uses_old_objects());
        Ok(!is_open
            && !clock.counts_cpu_time()
            && tasks[self.id].thread_mut().may_be_emulated(stirs)?)
    }

    /// Has it make a system call of ours.
    pub fn inject(&mut self, syscall: Sysno, arguments: &[u64]) -> nix::Result<u64> {
        let address = self.space().syscall_instruction();
        let (thread, tracer) = self.thread_and_tracer();
        thread.inject(tracer, (address, syscall), arguments)
    }

    /// Gives all the processor time that its process has then used.
    pub fn work_for(&mut self, time: Duration) -> Duration {
        self.machine.clock.pass(time);
        self.machine.tasks.charge(self.process(), time)
    }

    /// Its system call may wait for `time` on `clock`, or until then. Gives the deadline.
    pub fn limit_wait(&mut self, clock: i32, time: Duration, is_absolute: bool) -> Instant {
        let deadline = self.machine.clock.timeout(clock, time, is_absolute);
        self.task_mut().limit_wait(deadline)
    }

    pub fn time_left(&self) -> Duration {
        self.machine.clock.until(self.task().limit().unwrap_or_default())
    }

    pub fn note_made(&mut self, resource: Resource, contents: Contents) {
        self.machine.leftovers.add(resource, contents, self.task().actor(), self.leader().0);
    }

    /// False if another check has it. The run then ends here, and is made again later.
    pub fn take_turn(&mut self, shared: Shared<'_>) -> bool {
        let turn = shared.into();
        let is_ours = self.machine.turns.try_take(turn);
        if !is_ours {
            self.machine.journal.abort_run(AbortReason::Rival(turn));
        }
        is_ours
    }

    pub fn record(&mut self, event: Event) {
        self.machine.journal.record(self.task().actor(), event);
    }

    pub fn note(&mut self, note: Note) {
        self.record(Event::Note(note));
    }

    pub fn tell(&mut self, fact: Fact) {
        self.record(Event::Fact(Box::new(fact)));
    }

    pub fn tell_of_lock(&mut self, lock: Lock, verb: LockVerb, value: Option<i32>) {
        self.tell(Fact::Lock(LockEvent { lock, verb, value }));
    }

    pub fn release(&mut self, objects: impl IntoIterator<Item = SyncObject>) {
        objects.into_iter().for_each(|object| self.record(Event::Release(object)));
    }

    pub fn acquire(&mut self, objects: impl IntoIterator<Item = SyncObject>) {
        objects.into_iter().for_each(|object| self.record(Event::Acquire(object)));
    }

    /// Records an access to those of the addresses that are shared.
    pub fn touch(
        &mut self,
        bytes: Range<u64>,
        direction: Direction,
        kind: AccessKind,
        continues: bool,
    ) {
        for part in Vec::from_iter(self.space().parts(bytes)) {
            let size = u32::try_from(part.length()).unwrap_or(u32::MAX);
            self.record(Event::Access(Access {
                at: part.start,
                size,
                direction,
                kind,
                continues,
                changes: direction != Direction::Read,
                value: None,
            }));
        }
    }

    /// The same, for what the kernel does with a buffer of the task's.
    pub fn touch_for_kernel(&mut self, address: u64, length: u64, direction: Direction) {
        self.touch(address..address.saturating_add(length), direction, AccessKind::Plain, false);
    }

    /// Takes in what the program has printed. True if there was something.
    pub fn drain_output(&mut self) -> bool {
        let Some(notes) = self.machine.output.drain() else { return false };
        notes.into_iter().for_each(|note| self.note(note));
        true
    }
}
