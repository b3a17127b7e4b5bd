//! All the state of one run. Each part keeps its own, and this only holds them together.

use std::rc::Rc;

use rand::{Rng, SeedableRng};
use rand_chacha::ChaCha8Rng;

use super::buffers::Buffers;
use super::clock::Clock;
use super::footprints::Footprints;
use super::journal::Journal;
use super::known_names::KnownNames;
use super::leftovers::Leftovers;
use super::locks::Locks;
use super::memory::SharedMemory;
use super::shared_copy::SharedCopy;
use super::stored_pointers::StoredPointers;
use super::tasks::Tasks;
use super::timers::Timers;
use crate::checkers::os::tracing::tracer::Tracer;
use crate::checkers::os::turns::Turns;
use crate::checkers::sync::model::ids::{ProcessId, TaskId};
use crate::checkers::sync::model::program::Site;
use crate::checkers::sync::model::record::{Ending, Leftover, Memory, Record};
use crate::checkers::sync::model::trace::Note;
use crate::checkers::sync::symbols::stacks::Symbols;
use crate::checkers::sync::tracer::output::Output;
use crate::checkers::sync::tracer::plan::{Plan, TraceLevel};
use crate::checkers::sync::tracer::private_names::PrivateNames;

pub struct Machine {
    /// Before `leftovers`, so that the processes are dropped first.
    pub tracer: Tracer,
    pub leftovers: Leftovers,
    pub turns: Rc<Turns>,
    pub private_names: Rc<PrivateNames>,
    pub symbols: Symbols,
    pub tasks: Tasks,
    pub memory: SharedMemory,
    pub shared_copy: SharedCopy,
    pub locks: Locks,
    pub clock: Clock,
    pub timers: Timers,
    pub output: Output,
    pub buffers: Buffers,
    pub journal: Journal,
    pub names: KnownNames,
    pub pointers: StoredPointers,
    /// Only in a run that is part of a search.
    pub footprints: Option<Footprints>,
    random: ChaCha8Rng,
}

impl Machine {
    pub fn new(tracer: Tracer, output: Output, symbols: Symbols, plan: &Plan<'_>) -> Self {
        let mut random = ChaCha8Rng::seed_from_u64(plan.seed);
        random.set_stream(1);
        let clock = Clock::new(random.next_u64(), plan.hides_jumps);
        let (leftovers, tasks, memory, locks, buffers, timers) = Default::default();
        Self {
            tracer,
            leftovers,
            turns: Rc::clone(&plan.turns),
            private_names: Rc::clone(&plan.private_names),
            timers,
            symbols,
            tasks,
            memory,
            shared_copy: SharedCopy::default(),
            locks,
            clock,
            output,
            buffers,
            journal: Journal::new(plan.trace_level >= TraceLevel::Close),
            names: KnownNames::default(),
            pointers: StoredPointers::default(),
            footprints: if let TraceLevel::Exhaustive { with_output, reaps_at_once, holds_back } =
                plan.trace_level
            {
                Some(Footprints::new(with_output, reaps_at_once, holds_back))
            } else {
                None
            },
            random,
        }
    }

    pub fn site(&self, id: TaskId) -> &Site {
        &self.symbols.program()[self.tasks[id].actor().site]
    }

    /// All the randomness that the program gets.
    pub fn fill_at_random(&mut self, bytes: &mut [u8]) {
        self.random.fill_bytes(bytes);
    }

    /// Ends the processes, and removes what they have made.
    pub fn shut_down(mut self, ending: Ending) -> (Record, Symbols) {
        drop(self.tracer);
        let (record, [stdout, stderr]) = (self.journal.close(), self.output.close());
        let is_injected =
            record.trace.iter().any(|it| matches!(it.note(), Some(Note::Injected { .. })));
        if matches!(ending, Ending::Finished) && !is_injected {
            self.leftovers.spare_ordinary_files();
        }
        let names = &self.private_names;
        let record = Record {
            ending,
            memories: self
                .memory
                .close()
                .into_iter()
                .map(|it| Memory { backing: names.public_backing(it.backing), ..it })
                .collect(),
            processes: self.tasks.processes_born(),
            threads: self.tasks.threads().clone(),
            names: self.names.close(),
            has_seen_a_jump: self.clock.has_shown_a_jump(),
            status: self.tasks.status(ProcessId::FIRST),
            stdout,
            stderr,
            leftovers: self
                .leftovers
                .remove()
                .into_iter()
                .map(|it| Leftover { resource: names.public(it.resource), ..it })
                .collect(),
            doublings: self.buffers.close(),
            doubts: self.footprints.map(Footprints::close).unwrap_or_default(),
            ..record
        };
        (record, self.symbols)
    }
}
