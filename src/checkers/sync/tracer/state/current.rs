//! The task that is being handled. It writes the task's entries into the trace, and lends out one
//! part of the run's state at a time.

use std::ops::Range;
use std::time::Duration;

use super::clock::{Clock, Instant, SHORT_TIMEOUT};
use super::files::Files;
use super::footprints::Footprints;
use super::journal::{AbortReason, Journal};
use super::locks::Locks;
use super::machine::Machine;
use super::memory::WatchedMemory;
use super::memory::space::Space;
use super::memory::task_memory::TaskMemory;
use super::serials::KernelId;
use super::signals::Signals;
use super::stack::Stack;
use super::tasks::Tasks;
use super::tasks::loops::Loop;
use super::tasks::task::{Next, State, Task};
use super::tasks::thread::Thread;
use crate::checkers::os::tracing::tracee::Tracee;
use crate::checkers::os::tracing::tracer::Tracer;
use crate::checkers::os::turns::Turn;
use crate::checkers::sync::arch::{Instruction, Registers, Sysno};
use crate::checkers::sync::isolation::withheld::Withheld;
use crate::checkers::sync::model::effect::{Object, Part, Use};
use crate::checkers::sync::model::fact::{Fact, LockEvent, LockVerb};
use crate::checkers::sync::model::footprint::Incompleteness;
use crate::checkers::sync::model::ids::{Location, Lock, ProcessId, TaskId};
use crate::checkers::sync::model::program::{Role, Site};
use crate::checkers::sync::model::record::Segment;
use crate::checkers::sync::model::resource::Resource;
use crate::checkers::sync::model::trace::{Access, AccessKind, Direction, Event, Note};
use crate::checkers::sync::symbols::stacks::Symbols;

/// A date within a year of the start of 1970 is meant as a length of time.
const LONGEST_MISTAKEN_DATE: Duration = Duration::from_secs(365 * 24 * 3600);

pub struct Current<'a> {
    machine: &'a mut Machine,
    pub id: TaskId,
}

impl Machine {
    pub fn as_task(&mut self, id: TaskId) -> Current<'_> {
        Current { machine: self, id }
    }
}

/// The parts of the run's state.
impl Current<'_> {
    pub fn tasks(&self) -> &Tasks {
        &self.machine.tasks
    }

    pub fn tasks_mut(&mut self) -> &mut Tasks {
        &mut self.machine.tasks
    }

    pub fn watched(&self) -> &WatchedMemory {
        &self.machine.memory
    }

    pub fn watched_mut(&mut self) -> &mut WatchedMemory {
        &mut self.machine.memory
    }

    pub fn clock(&self) -> &Clock {
        &self.machine.clock
    }

    pub fn clock_mut(&mut self) -> &mut Clock {
        &mut self.machine.clock
    }

    pub fn files(&self) -> &Files {
        &self.machine.files
    }

    pub fn files_mut(&mut self) -> &mut Files {
        &mut self.machine.files
    }

    pub fn journal(&self) -> &Journal {
        &self.machine.journal
    }

    pub fn journal_mut(&mut self) -> &mut Journal {
        &mut self.machine.journal
    }

    pub fn signals_mut(&mut self) -> &mut Signals {
        &mut self.machine.signals
    }

    pub fn locks(&self) -> &Locks {
        &self.machine.locks
    }

    pub fn locks_mut(&mut self) -> &mut Locks {
        &mut self.machine.locks
    }

    pub fn symbols(&self) -> &Symbols {
        &self.machine.symbols
    }

    pub fn memory(&self) -> TaskMemory<'_> {
        self.machine.memory.of(self.task(), self.machine.tasks.stops())
    }

    pub fn stack(&mut self) -> Stack<'_> {
        let Machine { tasks, memory, symbols, .. } = &mut *self.machine;
        let task = &tasks[self.id];
        Stack { symbols, thread: task.thread(), code: memory[task.space()].code_mut() }
    }

    pub fn fill_at_random(&mut self, bytes: &mut [u8]) {
        self.machine.random.fill(self.id, bytes);
    }

    /// Another task, whose state this one's step changes.
    pub fn other(&mut self, id: TaskId) -> Current<'_> {
        self.machine.as_task(id)
    }

    /// `None` unless the run is part of a search, and has had a second task.
    pub fn footprints(&mut self) -> Option<&mut Footprints> {
        self.machine.footprints.as_mut().filter(|_| self.machine.tasks.births() > 1)
    }

    /// `None` unless the run is part of a search.
    pub fn search(&self) -> Option<&Footprints> {
        self.machine.footprints.as_ref()
    }

    pub fn kernel_object(&self, part: Part, id: KernelId) -> Object {
        Object::Kernel(part, self.machine.serials.of(id))
    }

    /// A search that this run is part of can give no proof, for this reason.
    pub fn doubt(&mut self, reason: Incompleteness) {
        self.machine.footprints.iter_mut().for_each(|it| it.doubt(reason));
    }
}

/// The task itself.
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
        self.machine.tasks.thread_and_tracer(self.id)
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
        let whereabouts = self.stack().whereabouts();
        self.task_mut().move_to(whereabouts);
    }

    /// Does the instruction at which the task stands, here in the tracer. False if nothing was done.
    pub fn emulate(&mut self, instruction: &Instruction) -> bool {
        let mut registers = self.registers();
        let done = instruction.emulate(&mut registers, &mut self.memory());
        done.map(|()| self.thread().set_registers(registers)).is_some()
    }

    /// The place of `address` in the trace, if that lies in watched memory, shared or private.
    pub fn location(&mut self, address: u64) -> Option<Location> {
        self.space().location(address).or_else(|| {
            let (space, segment) = (self.task().space(), self.space().private().segment(address)?);
            Some(Location { memory: self.machine.memory.private(space, segment), offset: address })
        })
    }

    /// Whether the trace is to show an access to private memory from where the task stands.
    pub fn records_private(&self, address: u64, direction: Direction) -> bool {
        let (private, site) = (self.space().private(), self.site());
        let segment = private.segment(address);
        let is_in_library_frame = segment == Some(Segment::Stack(self.id))
            && address < self.task().whereabouts().caller.0;
        private.is_of_concern(address)
            && match site.role {
                Role::Program => true,
                _ if is_in_library_frame => false,
                Role::Copying => true,
                _ if !private.has_threads() => false,
                Role::Synchronising => true,
                Role::Printing => direction == Direction::Read,
                // In a static program the library's own globals lie among the program's.
                Role::Other if segment == Some(Segment::Globals) => !site.is_in_static_library,
                Role::Other => segment != Some(Segment::Heap),
                Role::Internal => false,
            }
    }

    pub fn lock_at(&self, address: u64) -> Lock {
        let private = Lock::Private { process: self.process(), address };
        self.space().location(address).map_or(private, Lock::Word)
    }

    /// Whether its next instruction does the same in the tracer as on the processor.
    pub fn may_be_emulated(&mut self) -> nix::Result<bool> {
        let Machine { tasks, memory, clock, journal, signals, .. } = &mut *self.machine;
        let (generation, is_open) =
            (signals.generation(), memory.is_open() || journal.uses_old_objects());
        Ok(!is_open
            && !clock.counts_cpu_time()
            && tasks[self.id].thread_mut().may_be_emulated(generation)?)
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
        // A deadline of 0 is a common way to ask without waiting.
        if is_absolute
            && clock == nix::libc::CLOCK_REALTIME
            && !time.is_zero()
            && time < LONGEST_MISTAKEN_DATE
        {
            self.tell(Fact::HasPastDeadline(time));
        }
        let deadline = self.clock().timeout(clock, time, is_absolute);
        let is_short = self.clock().until(deadline) <= SHORT_TIMEOUT;
        // Whether any other timeout comes before the end of a sleep depends on when it has begun.
        if is_absolute || !is_short {
            self.footprints().into_iter().for_each(|it| it.add(Use::Read.of(Object::Clock)));
        }
        if is_short {
            self.task_mut().let_expire();
        }
        self.task_mut().limit_wait(deadline)
    }

    pub fn time_left(&self) -> Duration {
        self.machine.clock.until(self.task().limit().unwrap_or_default())
    }

    pub fn note_made(&mut self, resource: Resource) {
        let maker = self.task().actor();
        self.files_mut().leftovers_mut().add(resource, maker, false);
    }

    /// False if another check has it. The run then ends here, and is made again later.
    pub fn take_turn(&mut self, turn: Turn) -> bool {
        let taken = self.files().isolation().borrow_mut().take_turn(turn);
        taken.map_err(|withheld| self.abort_for(withheld)).is_ok()
    }

    /// Ends the run, since one of its calls can be neither made nor answered.
    pub fn abort_for(&mut self, withheld: Withheld) {
        self.machine.journal.abort_run(match withheld {
            Withheld::Failed(error) => AbortReason::Failed(error),
            _ => AbortReason::Restart,
        });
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

    /// Records what the kernel does with a buffer of the task's.
    pub fn touch_for_kernel(&mut self, address: u64, length: u64, direction: Direction) {
        let bytes = address..address.saturating_add(length);
        self.touch(bytes.clone(), direction, AccessKind::Plain, false);
        self.touch_private(bytes, direction, AccessKind::Plain, true);
    }

    /// Records an access to these bytes if they are private and the trace is to show it.
    pub fn touch_private(
        &mut self,
        bytes: Range<u64>,
        direction: Direction,
        kind: AccessKind,
        continues: bool,
    ) {
        if !bytes.is_empty()
            && self.records_private(bytes.start, direction)
            && let Some(at) = self.location(bytes.start)
        {
            let size = u32::try_from(bytes.end - bytes.start).unwrap_or(u32::MAX);
            let (changes, value) = (direction != Direction::Read, None);
            self.record(Event::Access(Access {
                at,
                size,
                direction,
                kind,
                continues,
                changes,
                value,
            }));
        }
    }

    /// Takes in what the program has printed. True if there was something.
    pub fn drain_output(&mut self) -> bool {
        let Some(notes) = self.files_mut().drain_output() else { return false };
        notes.into_iter().for_each(|note| self.note(note));
        true
    }
}
