//! The task that is being handled.
//!
//! By itself a `Current` gives only that task. Each other part of the run's state is behind a trait,
//! which a file has to import. So a file's imports say what it may touch.

pub mod clock;
pub mod files;
pub mod locks;
pub mod memory;
pub mod random;
pub mod search;
pub mod signals;
pub mod symbols;
pub mod tasks;
pub mod trace;

use super::machine::Machine;
use super::memory::space::Space;
use super::memory::task_memory::TaskMemory;
use super::tasks::loops::Loop;
use super::tasks::task::{Next, State, Task};
use super::tasks::thread::Thread;
use crate::checkers::os::tracing::tracee::Tracee;
use crate::checkers::os::tracing::tracer::Tracer;
use crate::checkers::sync::arch::{Instruction, Registers, Sysno};
use crate::checkers::sync::model::ids::{Lock, ProcessId, TaskId};
use crate::checkers::sync::model::program::Site;

pub struct Current<'a> {
    machine: &'a mut Machine,
    pub id: TaskId,
}

impl Machine {
    pub fn as_task(&mut self, id: TaskId) -> Current<'_> {
        Current { machine: self, id }
    }
}

impl Current<'_> {
    pub fn memory(&self) -> TaskMemory<'_> {
        self.machine.memory.of(self.task(), self.machine.tasks.stops())
    }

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

    /// Also true after the others have ended, until they are joined: they might have been slower.
    pub fn may_have_siblings(&self) -> bool {
        self.has_siblings() || self.space().private().has_threads()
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

    pub fn site(&self) -> &Site {
        self.machine.site(self.id)
    }

    /// Does the instruction at which the task stands, here in the tracer. False if nothing was done.
    pub fn emulate(&mut self, instruction: &Instruction) -> bool {
        let mut registers = self.registers();
        let done = instruction.emulate(&mut registers, &mut self.memory());
        done.map(|()| self.thread().set_registers(registers)).is_some()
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
}
