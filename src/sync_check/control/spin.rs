//! A thread that takes no step for a while: is it working, or in a loop that it cannot leave?

use std::time::{Duration, Instant};

use nix::libc;
use procfs::process::Process;

use crate::os::signals;
use crate::os::tracing::tracee::Tracee;
use crate::os::tracing::tracer::{Stop, Tracer};
use crate::sync_check::x86::instruction::Instruction;
use crate::sync_check::x86::lap::{self, Flow};
use crate::sync_check::x86::registers::Registers;

/// After so much processor time, the others get a turn.
pub const SLICE: Duration = Duration::from_millis(200);
const FIRST_TRIAL: Duration = Duration::from_millis(3);
/// In instructions.
const LONGEST_LOOP: usize = 200;

pub enum Outcome {
    Stopped(Stop),
    /// It is held. Nothing that it does can end its loop.
    Spins,
    /// It is held, in the middle of its work.
    UsedItsSlice,
}

/// Waits for a running thread. The trials leave no mark on the run unless they find a loop.
pub fn await_stop(tracer: &mut Tracer, tracee: Tracee) -> nix::Result<Outcome> {
    let (start, mut next_trial, mut cpu_at_start) = (Instant::now(), FIRST_TRIAL, None);
    loop {
        if let Some(stop) =
            tracer.wait(tracee).or_else(|| tracer.wait_briefly(tracee, Duration::ZERO))
        {
            return Ok(Outcome::Stopped(stop));
        }
        let used = cpu_time(tracee);
        let is_over = used.saturating_sub(*cpu_at_start.get_or_insert(used)) >= SLICE
            || signals::check_quit().is_err();
        if start.elapsed() < next_trial && !is_over {
            continue;
        }
        tracee.interrupt()?;
        match tracer.expect(tracee)? {
            Stop::Trap if is_over => return Ok(Outcome::UsedItsSlice),
            Stop::Trap => {}
            stop => return Ok(Outcome::Stopped(stop)),
        }
        if let Some(outcome) = try_for_loop(tracer, tracee)? {
            return Ok(outcome);
        }
        next_trial = 2 * start.elapsed();
        tracee.resume(0)?;
    }
}

/// Steps twice round the loop, if there is one. `None` if it may well end.
pub fn try_for_loop(tracer: &mut Tracer, tracee: Tracee) -> nix::Result<Option<Outcome>> {
    let first = match walk_lap(tracer, tracee)? {
        Ok(lap) => lap,
        Err(stop) => return Ok(stop.map(Outcome::Stopped)),
    };
    let cells = lap::deciding_cells(&first);
    let Some(before) = lap::values(&cells, tracee) else { return Ok(None) };
    Ok(match walk_lap(tracer, tracee)? {
        Ok(second) => (second == first && lap::values(&cells, tracee) == Some(before))
            .then_some(Outcome::Spins),
        Err(stop) => stop.map(Outcome::Stopped),
    })
}

/// Steps until the thread is back where it was. Failing that, gives the stop that came, if one did.
fn walk_lap(tracer: &mut Tracer, tracee: Tracee) -> nix::Result<Result<Vec<Flow>, Option<Stop>>> {
    let (mut registers, mut lap) = (Registers::of(tracee)?, Vec::new());
    let start = registers.instruction();
    while lap.len() < LONGEST_LOOP {
        let Some(flow) = Instruction::at(tracee, registers).ok().as_ref().and_then(Flow::of) else {
            break;
        };
        lap.push(flow);
        tracee.single_step()?;
        let stop = tracer.expect(tracee)?;
        if stop != Stop::Signal(libc::SIGTRAP) {
            return Ok(Err(Some(stop)));
        }
        registers = Registers::of(tracee)?;
        if registers.instruction() == start {
            return Ok(Ok(lap));
        }
    }
    Ok(Err(None))
}

fn cpu_time(tracee: Tracee) -> Duration {
    let thread = tracee.0.as_raw();
    let stat = Process::new(thread).and_then(|process| process.task_from_tid(thread)?.stat());
    let ticks = stat.map_or(0, |stat| stat.utime + stat.stime);
    Duration::from_millis(ticks * 1000 / procfs::ticks_per_second())
}
