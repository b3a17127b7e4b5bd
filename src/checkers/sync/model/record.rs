//! What is known of a run when it is over.

use std::collections::{BTreeMap, BTreeSet, VecDeque};
use std::hash::{DefaultHasher, Hasher};
use std::path::PathBuf;
use std::process::ExitStatus;

use super::effect::{Object, Use};
use super::fact::Fact;
use super::footprint::{Footprint, Incompleteness};
use super::ids::{Actor, Location, Lock, MemoryId, ProcessId, SetMember, SiteId, TaskId};
use super::layouts::{Field, Pointer, Variable};
use super::resource::Resource;
use super::schedule::Schedule;
use super::step::Choice;
use super::trace::Entry;

#[derive(Clone, Default)]
pub struct Record {
    pub seed: u64,
    /// The choices since the second process or thread was created.
    pub moves: Vec<Move>,
    pub ending: Ending,
    pub trace: Vec<Entry>,
    pub memories: Vec<Memory>,
    pub processes: usize,
    /// The threads that are not the first of their process.
    pub threads: BTreeMap<TaskId, ProcessId>,
    pub names: Names,
    /// The calls on locks in private memory are in the trace, all of them.
    pub sees_private_locks: bool,
    /// Between two readings of one task, another's early wake has moved the clocks.
    pub has_seen_a_jump: bool,
    /// The exit status of the first process.
    pub status: Option<ExitStatus>,
    /// With `--output`, what was added to that file, step by step.
    pub stdout: Printed,
    /// The file of `--output` as the run has left it.
    pub output_file: Option<OutputFile>,
    pub stderr: Printed,
    /// What was still there at the end.
    pub leftovers: Vec<Leftover>,
    pub doublings: Vec<Doubling>,
    pub objection: Option<Objection>,
    pub caveats: BTreeSet<Caveat>,
    /// In a search: the footprint of the last step, and why schedules may have been left out.
    pub last_footprint: Footprint,
    pub doubts: BTreeSet<Incompleteness>,
}

/// A choice, and what came of it.
#[derive(Clone, Copy)]
pub struct Move {
    pub choice: Choice,
    pub first_entry: usize,
    /// The task that went before could have gone on.
    pub preempts: bool,
}

/// What the program's variables call things.
#[derive(Clone, Default)]
pub struct Names {
    pub pointers: Vec<Pointer>,
    pub locks: BTreeMap<Lock, String>,
    pub variables: Vec<Variable>,
    /// The `int` arguments with which each task was first seen in a function.
    pub arguments: Vec<Argument>,
}

#[derive(Clone)]
pub struct Argument {
    pub task: TaskId,
    pub function: String,
    pub name: String,
    pub value: i32,
}

impl Names {
    /// What lies at `at` in private memory, by the latest variable that was found there.
    pub fn field(&self, at: Location) -> Option<Field> {
        self.variables.iter().rev().find_map(|it| it.field(at))
    }
}

impl Record {
    pub fn schedule(&self) -> Schedule {
        self.moves.iter().map(|it| it.choice).collect()
    }

    /// How many moves had been begun by this entry.
    pub fn moves_until(&self, entry: usize) -> usize {
        self.moves.partition_point(|it| it.first_entry <= entry)
    }

    pub fn is_injected(&self) -> bool {
        self.moves.iter().any(|it| matches!(it.choice, Choice::Kill(_) | Choice::Interrupt))
    }

    /// That of the last step, unless the run was ended from outside.
    pub fn final_footprint(&self) -> Option<Footprint> {
        let mut footprint = self.last_footprint.clone();
        match self.ending {
            Ending::StoppedEarly | Ending::Abandoned => return None,
            // It ends the run for all.
            Ending::Crashed(..) => footprint.effects.push(Use::Write.of(Object::Everything)),
            _ => {}
        }
        Some(footprint)
    }

    pub fn all_doubts(&self) -> BTreeSet<Incompleteness> {
        let draws = self.trace.iter().any(|it| it.fact() == Some(&Fact::ReadsRandomDevice));
        let more = [
            (draws, Incompleteness::DrawsOnChance),
            (self.caveats.contains(&Caveat::UnwatchedMemory), Incompleteness::UnwatchedMemory),
        ];
        more.into_iter()
            .filter(|it| it.0)
            .map(|it| it.1)
            .chain(self.doubts.iter().copied())
            .collect()
    }

    pub fn is_alone(&self) -> bool {
        self.processes < 2 && self.threads.is_empty()
    }

    pub fn memory(&self, memory: MemoryId) -> &Memory {
        &self.memories[memory.0 as usize]
    }

    /// The lock that this entry of the trace is about.
    pub fn lock_at(&self, entry: usize) -> Option<Lock> {
        Some(self.trace[entry].lock_event()?.lock)
    }
}

#[derive(Clone, Default)]
pub enum Ending {
    /// Every process has ended.
    Finished,
    #[default]
    StoppedEarly,
    /// By a search, which has tried all that could follow.
    Abandoned,
    Blocked(Vec<Waiter>),
    /// The tasks that loop, and the tasks that are blocked.
    Looping(Vec<Actor>, Vec<Waiter>),
    Crashed(Actor, i32),
}

#[derive(Clone)]
pub struct Waiter {
    pub actor: Actor,
    pub awaited: Awaited,
}

#[derive(Clone)]
pub enum Awaited {
    /// A POSIX semaphore, a mutex or the like, as its site's callee tells.
    Word {
        lock: Lock,
        /// Of a barrier, how many it is made for.
        value: u32,
        is_for_threads: bool,
    },
    SystemV {
        semaphore: SetMember,
        value: i32,
        wants_zero: bool,
    },
    /// With who has the other end open, and as which descriptor.
    Pipe {
        is_writing: bool,
        file: String,
        other_end: Vec<(ProcessId, i32)>,
    },
    /// `kind` is as for `msgrcv`, and the queue holds so many others.
    Message {
        kind: i64,
        others: i32,
    },
    /// Room in a queue of either kind.
    Room,
    /// The other end of a FIFO that it opens.
    OtherEnd {
        file: String,
    },
    /// The end of a child or of a thread.
    Child,
    Signal,
    Continuation,
    /// In this system call, on this file if there is one.
    Syscall {
        name: &'static str,
        file: Option<String>,
    },
}

impl Awaited {
    pub fn lock(&self) -> Option<Lock> {
        match *self {
            Self::Word { lock, .. } => Some(lock),
            Self::SystemV { semaphore, .. } => Some(Lock::SystemV(semaphore)),
            _ => None,
        }
    }
}

#[derive(Clone)]
pub struct Memory {
    pub backing: Backing,
    /// As the program asked for it, not rounded up to pages.
    pub size: u64,
    pub mapped_at: SiteId,
    /// A System V segment has its id for that.
    pub inode: u64,
}

impl Memory {
    pub fn is_private(&self) -> bool {
        matches!(self.backing, Backing::Private(_))
    }
}

#[derive(Clone, PartialEq, Eq)]
pub enum Backing {
    Anonymous,
    SystemV {
        key: i32,
    },
    File(PathBuf),
    /// The memory of one process. Its offsets are addresses.
    Private(Segment),
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub enum Segment {
    Globals,
    Heap,
    Stack(TaskId),
}

/// Something that the program has made, and that would outlive it.
#[derive(Clone)]
pub struct Leftover {
    pub resource: Resource,
    pub maker: Actor,
}

/// Bytes that were in the buffer of stdout at a fork, and that two processes then wrote.
#[derive(Clone)]
pub struct Doubling {
    pub fork: Actor,
    pub bytes: Vec<u8>,
    pub writers: [ProcessId; 2],
}

/// How a judge has failed, and the last that it has printed.
#[derive(Clone)]
pub struct Objection {
    pub status: ExitStatus,
    pub lines: Vec<String>,
}

/// What may make a run differ from the program's runs by itself.
#[derive(Clone, PartialEq, Eq, PartialOrd, Ord)]
pub enum Caveat {
    UnwatchedMemory,
    /// The threads of some process synchronise in ways that cannot be followed.
    UnwatchedThreads,
    /// A long loop over private memory was watched only at its start.
    Sampled,
    EmptyInput,
    DroppedSignal,
    /// The run was stopped for the number of its processes or its steps.
    TooBig,
    /// It was stopped for the number of processes or threads that it had at once.
    TooManyAtOnce,
    /// The run was stopped since it went wrong only for a jump of the clocks.
    FalseAlarm,
    /// It was there before the run.
    OldName(PathBuf),
    OldKey(i32),
}

/// What the program has printed on one stream, kept within bounds.
#[derive(Clone, Default)]
pub struct Printed {
    start: Vec<u8>,
    end: VecDeque<u8>,
    hasher: DefaultHasher,
}

impl Printed {
    pub const KEPT: usize = 4 << 20;
    const KEPT_OF_THE_END: usize = 512;

    pub fn add(&mut self, bytes: &[u8]) {
        self.start.extend(&bytes[..bytes.len().min(Self::KEPT - self.start.len())]);
        self.end.extend(&bytes[bytes.len().saturating_sub(Self::KEPT_OF_THE_END)..]);
        self.end.drain(..self.end.len().saturating_sub(Self::KEPT_OF_THE_END));
        self.hasher.write(bytes);
    }

    /// Its first few megabytes.
    pub fn start(&self) -> &[u8] {
        &self.start
    }

    pub fn is_whole(&self) -> bool {
        self.start.len() < Self::KEPT
    }

    pub fn is_same_as(&self, other: &Self) -> bool {
        self.hasher.finish() == other.hasher.finish()
    }

    pub fn last_line(&self) -> Option<String> {
        let end = Vec::from(self.end.clone());
        String::from_utf8_lossy(&end).trim_end().lines().last().map(str::to_owned)
    }
}

#[derive(Clone)]
pub struct OutputFile {
    /// As the user has named it, fit for a terminal.
    pub name: String,
    pub content: Printed,
}

impl Record {
    /// What the judge reads and `--same-output` compares.
    pub fn results(&self) -> &Printed {
        self.output_file.as_ref().map_or(&self.stdout, |file| &file.content)
    }

    /// Where the results are.
    pub fn results_name(&self) -> &str {
        self.output_file.as_ref().map_or("stdout", |file| &file.name)
    }
}
