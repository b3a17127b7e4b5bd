//! The parts of a run's state, as the scheduling loop holds them.

use super::clock::Clock;
use super::files::Files;
use super::footprints::Footprints;
use super::journal::Journal;
use super::locks::Locks;
use super::memory::WatchedMemory;
use super::memory::space::Space;
use super::pruning::prune;
use super::random::Random;
use super::serials::Serials;
use super::signals::Signals;
use super::tasks::Tasks;
use super::tasks::task::Task;
use super::tasks::thread::Thread;
use crate::checkers::os::tracing::tracer::Tracer;
use crate::checkers::sync::model::ids::{ProcessId, TaskId};
use crate::checkers::sync::model::program::{Program, Site};
use crate::checkers::sync::model::record::{Ending, Record};
use crate::checkers::sync::symbols::stacks::{Symbols, Whereabouts};
use crate::checkers::sync::tracer::output::Capture;
use crate::checkers::sync::tracer::plan::{Plan, TraceLevel};

pub struct Machine {
    /// The tasks come before the files, so that the processes are dropped before what they use.
    pub tasks: Tasks,
    pub signals: Signals,
    pub locks: Locks,
    pub clock: Clock,
    pub journal: Journal,
    /// Only a run that is part of a search has footprints.
    pub footprints: Option<Footprints>,
    pub serials: Serials,
    pub(super) memory: WatchedMemory,
    pub(super) files: Files,
    pub(super) random: Random,
    pub(super) symbols: Symbols,
}

impl Machine {
    pub fn new(tracer: Tracer, output: Capture, symbols: Symbols, plan: &Plan<'_>) -> Self {
        let random = Random::new(plan.seed);
        Self {
            tasks: Tasks::new(tracer),
            signals: Signals::default(),
            locks: Locks::default(),
            clock: Clock::new(random.date(), plan.hides_jumps),
            journal: Journal::new(plan.trace_level),
            footprints: match plan.trace_level {
                TraceLevel::Exhaustive { with_output, reaps_at_once } => {
                    Some(Footprints::new(with_output, reaps_at_once))
                }
                TraceLevel::Plain | TraceLevel::Close | TraceLevel::EveryCall => None,
            },
            serials: Serials::default(),
            memory: WatchedMemory::new(plan.trace_level.library_budget()),
            files: Files::new(output, plan),
            random,
            symbols,
        }
    }

    pub fn files(&self) -> &Files {
        &self.files
    }

    pub fn program(&self) -> &Program {
        self.symbols.program()
    }

    pub fn site(&self, id: TaskId) -> &Site {
        &self.program()[self.tasks[id].actor().site]
    }

    pub fn memory(&self) -> &WatchedMemory {
        &self.memory
    }

    /// Adds a process that the tracer has started itself.
    pub fn add_first_task(&mut self, thread: Thread) -> TaskId {
        let process = self.tasks.add_process(thread.tracee(), None);
        let space = self.memory.add_space(Space::default());
        self.tasks.add(|id| Task::new(id, thread, process, space, Whereabouts::default()))
    }

    /// The record of a run that is stopped here, without its leftovers and doubled output.
    pub fn record_so_far(&self) -> Record {
        let [stdout, stderr] = self.files.output().so_far();
        Record { stdout, stderr, ..complete(self.journal.clone(), &self.tasks, &self.memory) }
    }

    /// Ends the processes, and removes what they have made.
    pub fn shut_down(self, ending: Ending) -> (Record, Symbols) {
        let record = Record {
            ending,
            has_seen_a_jump: self.clock.has_shown_a_jump(),
            doubts: self.footprints.map(Footprints::close).unwrap_or_default(),
            ..complete(self.journal, &self.tasks, &self.memory)
        };
        drop(self.tasks);
        (self.files.close(record), self.symbols)
    }
}

fn complete(journal: Journal, tasks: &Tasks, memory: &WatchedMemory) -> Record {
    prune(Record {
        memories: memory.so_far(),
        names: memory.names().clone().close(),
        processes: tasks.processes_born(),
        threads: tasks.threads().clone(),
        status: tasks.status(ProcessId::FIRST),
        ..journal.close()
    })
}
