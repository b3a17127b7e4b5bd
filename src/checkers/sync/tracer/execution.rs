//! The real processes of one run, as a scheduler sees them.

use std::mem;
use std::time::Duration;

use nix::libc::{SIGINT, SIGKILL};

use super::effects;
use super::livelock::HangTimer;
use super::offer;
use super::plan::Plan;
use super::settle::settle;
use super::snapshot::Paused;
use super::state::journal::AbortReason;
use super::state::machine::Machine;
use super::step::step;
use super::stepping::calls;
use super::stepping::{life, waking};
use super::syscall::dispatch::Syscalls;
use super::terminals::Terminals;
use super::time;
use crate::checkers::sync::model::footprint::Footprint;
use crate::checkers::sync::model::record::{Ending, Record};
use crate::checkers::sync::model::snapshot::AtRest;
use crate::checkers::sync::model::step::{Choice, Enabled};
use crate::checkers::sync::symbols::stacks::Symbols;
use crate::support::error::Error;

pub struct Execution<'a> {
    /// The threads, each a *task* that `ptrace` holds, and all that they share.
    machine: Machine,
    syscalls: Syscalls,
    /// Times a hang, which must last a while to be believed.
    hang_timer: HangTimer,
    terminals: Terminals,
    ending: Option<Ending>,
    /// What the latest choice has touched, as `effects` has gathered it.
    latest: Footprint,
    plan: &'a Plan<'a>,
    /// Lent to the machine, and given back with what it has learnt.
    symbols: &'a mut Symbols,
}

impl<'a> Execution<'a> {
    /// The program is held before its first instruction.
    pub fn start(plan: &'a Plan<'_>, symbols: &'a mut Symbols) -> Result<Self, Error> {
        let mut machine = life::begin(plan, symbols)?;
        let terminals = Terminals::new(&mut machine);
        let (syscalls, hang_timer, ending, latest) = Default::default();
        Ok(Self { machine, syscalls, hang_timer, terminals, ending, latest, plan, symbols })
    }

    /// Lets the run come to rest, and offers what can come next. `None` when the run is over.
    pub fn enabled(&mut self) -> Result<Option<Enabled>, Error> {
        // The latest choice may have woken, signalled or killed others.
        settle(&mut self.machine, &mut self.syscalls);
        if self.terminals.tend(&mut self.machine) {
            settle(&mut self.machine, &mut self.syscalls);
        }
        if self.ending.is_none() {
            self.ending =
                offer::ending(&mut self.machine, self.plan, self.hang_timer.is_running())?;
        }
        self.latest = effects::end(&mut self.machine);
        if self.ending.is_some() {
            return Ok(None);
        }
        let enabled =
            offer::enabled(&mut self.machine, &self.syscalls, mem::take(&mut self.latest));
        self.hang_timer.observe(&enabled);
        Ok(Some(enabled))
    }

    /// `choice` is one that the latest `enabled` allows. A failure shows in the next `enabled`.
    pub fn take(&mut self, choice: Choice) {
        let (machine, syscalls) = (&mut self.machine, &mut self.syscalls);
        let this_move = machine.journal.next_move(choice, &machine.tasks);
        effects::begin(machine, choice);
        match choice {
            // The task does what it was held before, and runs on until it is held again.
            Choice::Step(task) => {
                time::end_early(machine, syscalls, task);
                step(machine, syscalls, task);
            }
            Choice::Wake(task) => waking::wake_chosen(machine, task),
            Choice::SpuriousWake(task) => life::attend(machine, task, calls::wake_spuriously),
            Choice::Tick => time::tick(machine, syscalls),
            Choice::TimeOut(task) => time::time_out(machine, syscalls, task),
            Choice::FastForward => {
                self.ending =
                    self.hang_timer.fast_forward(machine, syscalls, self.plan.limits.timeout)
            }
            Choice::Kill(process) => life::inject(machine, &[process], SIGKILL),
            Choice::Interrupt => life::inject(machine, &machine.tasks.living_processes(), SIGINT),
        }
        // Every choice is recorded, but for those of a hang that is being timed: their number varies.
        if !self.hang_timer.is_only_timed(choice) {
            machine.journal.record_move(this_move);
        }
    }

    /// Each reading of a clock by a concurrent task puts the later ones ahead by up to `step`.
    pub fn skew_clocks(&mut self, step: Duration) {
        self.machine.clock.set_skew_step(step);
    }

    pub fn at_rest(&mut self) -> impl AtRest {
        Paused { machine: &mut self.machine, syscalls: &self.syscalls }
    }

    /// `None` if the run is to be made again.
    pub fn finish(self) -> Option<Record> {
        let abort_reason = self.machine.journal.abort_reason();
        let (record, symbols) = self.machine.shut_down(self.ending.unwrap_or(Ending::StoppedEarly));
        *self.symbols = symbols;
        match abort_reason {
            Some(AbortReason::Restart) => None,
            _ => Some(Record { last_footprint: self.latest, ..record }),
        }
    }
}
