//! Takes a thread to its next step without waking it. Between two accesses there are seldom more
//! than a few dozen instructions, and doing those here is far cheaper than a stop.

use super::protection;
use crate::checkers::os::tracing::tracer::Stop;
use crate::checkers::sync::arch::emulation::Bus;
use crate::checkers::sync::arch::{RUNS_AHEAD, Sysno};
use crate::checkers::sync::tracer::state::current::Current;
use crate::checkers::sync::tracer::state::current::memory::UsesWatchedMemory;
use crate::checkers::sync::tracer::state::memory::space::Space;
use crate::checkers::sync::tracer::state::tasks::page_cache::PageCache;

/// Beyond so many, the processor is the faster.
const MOST_INSTRUCTIONS: usize = 300;
const MOST_SINGLE_STEPS: usize = 5;

pub enum Reached {
    Access(u64),
    Syscall,
    Breakpoint,
    /// On the processor.
    Stop(Stop),
}

/// With `None` it stands somewhere on its way.
fn emulate(current: &mut Current<'_>) -> nix::Result<Option<Reached>> {
    let mut registers = current.registers();
    let site = current.task().actor().site;
    if !RUNS_AHEAD
        || current.task().thread().will_restart()
        || !current.space().is_all_in_view()
        || !(current.space().is_promising(site) || protection::must_forbid(current))
        || !current.may_be_emulated()?
    {
        return Ok(None);
    }
    let has_met_breakpoint = current.task().has_met_breakpoint(registers.instruction());
    let (space, page_cache) = (current.space(), current.task().thread().page_cache());
    let is_suspended = current.task().tracking().suspension.is_some();
    let mut bus = PrivateBus { space, page_cache, is_suspended, forbidden: None };
    let mut reached = None;
    for count in 0..MOST_INSTRUCTIONS {
        let address = registers.instruction();
        let breakpoint = space.breakpoints().at(address);
        if breakpoint.is_some() && !(count == 0 && has_met_breakpoint) {
            (registers, reached) = (registers.without_syscall(), Some(Reached::Breakpoint));
            break;
        }
        let read = || page_cache.instruction(address);
        let covered = breakpoint.map(|it| it.instruction);
        let Some(instruction) = covered.or_else(|| space.code().instruction(address, read)) else {
            break;
        };
        if instruction.is_syscall() && is_answered_by_us(registers.entering_syscall().syscall()) {
            (registers, reached) = (registers.entering_syscall(), Some(Reached::Syscall));
            break;
        }
        if instruction.emulate(&mut registers, &mut bus).is_none() {
            (registers, reached) =
                (registers.without_syscall(), bus.forbidden.map(Reached::Access));
            break;
        }
    }
    if registers.instruction() != current.registers().instruction() {
        current.task_mut().leave_breakpoint();
    }
    current.thread().set_registers(registers);
    current.space_mut().note_emulation(site, reached.is_some());
    Ok(reached)
}

/// With `None` it stands somewhere on its way. If pages are open, the processor steps past a few
/// instructions that the tracer cannot do.
/// That is cheaper than to forbid those, and to open them for the next library call.
pub fn run_ahead(current: &mut Current<'_>) -> nix::Result<Option<Reached>> {
    for _ in 0..MOST_SINGLE_STEPS {
        let reached = emulate(current)?;
        if reached.is_some()
            || !RUNS_AHEAD
            || current.task().thread().will_restart()
            || !protection::must_forbid(current)
        {
            return Ok(reached);
        }
        let (instruction, address) =
            (current.memory().instruction()?, current.registers().instruction());
        if instruction.is_syscall()
            || current.space().breakpoints().has(address)
            || current.tracee().has_signal()?
        {
            break;
        } else if let Some(operand) = current.memory().watched_operands(&instruction).first() {
            let is_watched = |it: &u64| {
                current.space().mapping(*it).is_some()
                    || current.space().private().segment(*it).is_some()
            };
            return Ok(operand.bytes().find(is_watched).map(Reached::Access));
        }
        let (thread, tracer) = current.thread_and_tracer();
        if let Some(stop) = thread.single_step(tracer)? {
            return Ok(Some(Reached::Stop(stop)));
        }
    }
    Ok(None)
}

/// Any other needs its stop anyway.
fn is_answered_by_us(syscall: Option<Sysno>) -> bool {
    use Sysno::{clock_gettime, clock_nanosleep, futex, gettimeofday, nanosleep, time};
    matches!(
        syscall,
        Some(futex | clock_gettime | gettimeofday | time | nanosleep | clock_nanosleep)
    )
}

struct PrivateBus<'a> {
    space: &'a Space,
    page_cache: &'a PageCache,
    /// Watched private memory may be used unseen.
    is_suspended: bool,
    /// The watched address at which an instruction was turned back.
    forbidden: Option<u64>,
}

impl PrivateBus<'_> {
    fn admit(&mut self, address: u64) -> Option<&PageCache> {
        let is_watched = self.space.mapping(address).is_some()
            || (!self.is_suspended && self.space.private().segment(address).is_some());
        self.forbidden = is_watched.then_some(address);
        // A private view of a file changes when another process writes to that.
        (!is_watched && self.space.file_view(address).is_none()).then_some(self.page_cache)
    }
}

impl Bus for PrivateBus<'_> {
    fn load(&mut self, address: u64, bytes: &mut [u8]) -> Option<()> {
        self.admit(address)?.load(address, bytes)
    }

    fn store(&mut self, address: u64, bytes: &[u8]) -> Option<()> {
        self.admit(address)?.store(address, bytes)
    }
}
