//! All the state of one run.

use std::collections::{BTreeMap, BTreeSet, HashMap};
use std::ops::Range;

use nix::unistd::Pid;
use rand_chacha::ChaCha8Rng;

use super::buffers::Buffers;
use super::clock::Clock;
use super::leftovers::Leftovers;
use super::loops::Loop;
use super::memory::{Memories, Space};
use super::output::Pipe;
use super::record::{Actor, Caveat, SetMember};
use super::task::{Process, Task};
use crate::os::tracing::tracer::Tracer;
use crate::sync_check::code::site::Site;
use crate::sync_check::code::stacks::Stacks;
use crate::sync_check::order::schedule::TaskId;
use crate::sync_check::order::trace::{
    Access, Channel, Direction, Entry, Event, Location, Manner, Note, ProcessId,
};
use crate::sync_check::x86::execute::Puppet;
use crate::sync_check::x86::registers::Registers;

pub struct World<'a> {
    /// Before `leftovers`, so that the processes are dropped first.
    pub tracer: Tracer,
    pub leftovers: Leftovers,
    pub stacks: &'a mut Stacks,
    pub tasks: BTreeMap<TaskId, Task>,
    pub births: u32,
    pub processes: Vec<Process>,
    pub spaces: Vec<Space>,
    pub memories: Memories,
    pub trace: Vec<Entry>,
    pub clock: Clock,
    /// For `getrandom`.
    pub random: ChaCha8Rng,
    pub stdout: Pipe,
    pub stderr: Pipe,
    /// Room to read those two into.
    pub scratch: Vec<u8>,
    pub buffers: Buffers,
    /// Counts the steps that changed something, other than a lock's being taken or dropped.
    pub progress: u64,
    /// Who last took each semaphore and mutex.
    pub takers: HashMap<Lock, Actor>,
    /// A step may have ended somebody's wait in the kernel, or have sent a signal.
    pub stirred: Stirred,
    pub surprise: Option<Surprise>,
    /// It has opened a socket, so a wait may be for something outside the run.
    pub reaches_outside: bool,
    /// It has a timer or a limit on real processor time, which may end any loop.
    pub counts_cpu_time: bool,
    pub caveats: BTreeSet<Caveat>,
    /// The first thread is alone and has much to set up, so its memory is open until it forks.
    pub is_unwatched: bool,
}

#[derive(Clone, Copy, PartialEq, Eq, Hash)]
pub enum Lock {
    Word(Location),
    SystemV(SetMember),
}

#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
pub enum Stirred {
    Nothing,
    Waits,
    Signals,
}

/// What ends a run at once.
#[derive(Clone, Copy)]
pub enum Surprise {
    Crash(Actor, i32),
    Not64Bit,
}

impl World<'_> {
    pub fn task(&mut self, id: TaskId) -> &mut Task {
        self.tasks.get_mut(&id).expect("the task lives")
    }

    pub fn process_of(&mut self, id: TaskId) -> &mut Process {
        &mut self.processes[self.tasks[&id].process.index()]
    }

    pub fn space(&self, id: TaskId) -> &Space {
        &self.spaces[self.processes[self.tasks[&id].process.index()].space.0]
    }

    pub fn space_mut(&mut self, id: TaskId) -> &mut Space {
        let space = self.process_of(id).space;
        &mut self.spaces[space.0]
    }

    pub fn site(&self, id: TaskId) -> &Site {
        &self.stacks[self.tasks[&id].whereabouts.site]
    }

    pub fn looping(&mut self, id: TaskId) -> &mut Loop {
        let progress = self.progress;
        self.task(id).looping.at(progress)
    }

    /// The process, living or not, that has or had this pid or a living thread with it.
    pub fn process_by_pid(&self, pid: Pid) -> Option<ProcessId> {
        let led = self.processes.iter().rposition(|process| process.leader.0 == pid);
        let thread = || self.tasks.values().find(|task| task.tracee.0 == pid);
        led.map(|index| ProcessId(index as u16)).or_else(|| thread().map(|task| task.process))
    }

    pub fn living_processes(&self) -> impl Iterator<Item = ProcessId> {
        let all = (0..).map(ProcessId).zip(&self.processes);
        all.filter(|(_, process)| process.status.is_none()).map(|(id, _)| id)
    }

    pub fn puppet(&mut self, id: TaskId) -> Puppet<'_> {
        let (tracee, call_instruction) = (self.tasks[&id].tracee, self.space(id).call_instruction);
        Puppet { tracer: &mut self.tracer, tracee, call_instruction }
    }

    /// Takes note of where a stopped task stands.
    pub fn locate(&mut self, id: TaskId, registers: Registers) {
        let (tracee, space) = (self.tasks[&id].tracee, self.process_of(id).space);
        let whereabouts = self.stacks.walk(tracee, &mut self.spaces[space.0].code, &registers);
        let task = self.task(id);
        if task.whereabouts.caller != whereabouts.caller {
            task.library_call.clear();
        }
        (task.registers, task.whereabouts) = (registers, whereabouts);
    }

    pub fn stir(&mut self, what: Stirred) {
        self.stirred = self.stirred.max(what);
    }

    pub fn record(&mut self, id: TaskId, event: Event) {
        let Actor { process, site } = self.tasks[&id].actor();
        self.trace.push(Entry { process, site, event });
    }

    pub fn note(&mut self, id: TaskId, note: Note) {
        self.record(id, Event::Note(note));
    }

    pub fn release(&mut self, id: TaskId, channels: impl IntoIterator<Item = Channel>) {
        channels.into_iter().for_each(|channel| self.record(id, Event::Release(channel)));
    }

    pub fn acquire(&mut self, id: TaskId, channels: impl IntoIterator<Item = Channel>) {
        channels.into_iter().for_each(|channel| self.record(id, Event::Acquire(channel)));
    }

    /// Records an access to those of the addresses that are shared.
    pub fn touch(
        &mut self,
        id: TaskId,
        addresses: Range<u64>,
        direction: Direction,
        manner: Manner,
        continues: bool,
    ) {
        for part in Vec::from_iter(self.space(id).parts(addresses)) {
            let size = u32::try_from(part.length()).unwrap_or(u32::MAX);
            self.record(
                id,
                Event::Access(Access { at: part.start, size, direction, manner, continues }),
            );
        }
    }

    /// Reads the task's memory, shared or not.
    pub fn read<const N: usize>(&self, id: TaskId, address: u64) -> nix::Result<[u64; N]> {
        self.tasks[&id].tracee.read_words(self.space(id).reachable(address))
    }

    pub fn read_bytes<const N: usize>(&self, id: TaskId, address: u64) -> nix::Result<[u8; N]> {
        let mut bytes = [0; N];
        self.tasks[&id].tracee.read(self.space(id).reachable(address), &mut bytes).map(|()| bytes)
    }

    /// A null address is left alone, as the kernel does with a result that is not asked for.
    pub fn write<const N: usize>(
        &self,
        id: TaskId,
        address: u64,
        words: [u64; N],
    ) -> nix::Result<()> {
        if address == 0 {
            return Ok(());
        }
        self.tasks[&id].tracee.write_words(self.space(id).reachable(address), words)
    }

    /// Takes in what the program has printed. True if there was something.
    pub fn drain_output(&mut self, id: TaskId) -> bool {
        let mut any = false;
        for to_stderr in [false, true] {
            let pipe = if to_stderr { &mut self.stderr } else { &mut self.stdout };
            let start = pipe.printed.start.len() as u32;
            any |= pipe.drain(&mut self.scratch);
            let end = pipe.printed.start.len() as u32;
            if end > start {
                self.note(id, Note::Prints { to_stderr, start, end });
            }
        }
        any
    }
}
