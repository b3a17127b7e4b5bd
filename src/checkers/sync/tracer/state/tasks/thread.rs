//! A held thread. We change its registers and memory here, and it learns of that when it next runs.

use std::hash::Hasher;
use std::rc::Rc;

use nix::errno::Errno;
use nix::libc;

use super::fingerprint::hash_memory;
use super::page_cache::PageCache;
use crate::checkers::os::tracing::tracee::{SignalSet, Tracee};
use crate::checkers::os::tracing::tracer::{Stop, Tracer};
use crate::checkers::sync::arch::{Registers, Sysno};
use crate::checkers::sync::tracer::state::results::will_restart;

/// After so many turns in the tracer it runs for real, and so meets any signal from outside.
const MOST_EMULATIONS: u32 = 1000;

pub struct Thread {
    tracee: Tracee,
    registers: Registers,
    are_registers_changed: bool,
    /// The kernel holds it on its way into a system call, and would do that.
    is_at_entry: bool,
    page_cache: Rc<PageCache>,
    /// The run's count of generation when it was last seen to have no signal.
    quiet_at: Option<u64>,
    emulations: u32,
    /// Its signal mask, if that has been read since it could last change.
    mask: Option<SignalSet>,
    forced: Forced,
    /// The signal at which it is stopped, if that is to go back into its queue.
    returned_signal: i32,
}

/// The signals that our faults and traps have raised in a thread. The kernel resets the action of
/// such a signal if that is ignored or blocked.
#[derive(Clone, Copy, Default)]
pub struct Forced {
    pub all: SignalSet,
    pub blocked: SignalSet,
}

impl Thread {
    /// It is stopped, and not on its way into a system call.
    pub fn new(tracee: Tracee, registers: Registers) -> Self {
        Self {
            tracee,
            registers,
            are_registers_changed: false,
            is_at_entry: false,
            page_cache: Rc::new(PageCache::of(tracee)),
            quiet_at: None,
            emulations: 0,
            mask: None,
            forced: Forced::default(),
            returned_signal: 0,
        }
    }

    pub fn share_memory_with(&mut self, other: &Self) {
        self.page_cache = Rc::clone(&other.page_cache);
    }

    pub fn tracee(&self) -> Tracee {
        self.tracee
    }

    pub fn page_cache(&self) -> &PageCache {
        self.page_cache.real().reach_through(self.tracee);
        &self.page_cache
    }

    pub fn registers(&self) -> Registers {
        self.registers
    }

    pub fn set_registers(&mut self, registers: Registers) {
        self.are_registers_changed |= registers != self.registers;
        self.registers = registers;
    }

    /// It has run, and stopped again.
    pub fn refresh(&mut self, is_at_entry: bool) -> nix::Result<()> {
        self.registers = Registers::of(self.tracee)?;
        self.page_cache().forget();
        (self.are_registers_changed, self.is_at_entry) = (false, is_at_entry);
        Ok(())
    }

    /// At a stop for a signal: the system call that the signal may have interrupted.
    pub fn interrupted_syscall(&self) -> Option<Sysno> {
        let next = || self.page_cache().instruction(self.registers.instruction());
        self.registers
            .interrupted_syscall(will_restart, || next().is_some_and(|it| it.is_syscall()))
    }

    /// When it runs, the kernel will first put it back before its system call.
    pub fn will_restart(&self) -> bool {
        self.registers.syscall().is_some() && will_restart(self.registers.result())
    }

    /// Not with a signal to take, whose handler comes before its next instruction.
    pub fn may_be_emulated(&mut self, generation: u64) -> nix::Result<bool> {
        if self.quiet_at != Some(generation) && !self.tracee.has_signal()? {
            self.quiet_at = Some(generation);
        }
        self.emulations += 1;
        Ok(self.quiet_at == Some(generation) && self.emulations < MOST_EMULATIONS)
    }

    /// Lets it run its own code. A system call that it was held before is not done.
    pub fn run(&mut self, tracer: &mut Tracer, signal: i32) -> nix::Result<()> {
        self.hand_over(tracer)?;
        self.read_mask().and_then(|()| self.tracee.resume(signal))
    }

    /// Delivers a signal that has a handler, and stops before that handler's first instruction.
    /// `blocks` is what the handler's action adds to the mask. Gives any other stop that came.
    pub fn enter_handler(
        &mut self,
        tracer: &mut Tracer,
        signal: i32,
        blocks: SignalSet,
    ) -> nix::Result<Option<Stop>> {
        self.hand_over(tracer).and_then(|()| self.tracee.single_step(signal))?;
        let stop = tracer.expect(self.tracee)?;
        self.mask = None;
        if stop != Stop::Signal(libc::SIGTRAP) {
            return Ok(Some(stop));
        }
        // Some kernels make this stop with a real trap, which unblocks its signal.
        self.mask = Some(SignalSet(self.tracee.blocked_signals()?.0 | blocks.0));
        self.note_forced(libc::SIGTRAP)?;
        self.refresh(false).map(|()| None)
    }

    /// It has stopped for a fault or a trap of ours. The kernel has unblocked that signal.
    pub fn note_forced(&mut self, signal: i32) -> nix::Result<()> {
        let bit = SignalSet::of([signal]).0;
        self.forced.all.0 |= bit;
        if self.mask.is_some_and(|mask| mask.contains(signal)) {
            self.forced.blocked.0 |= bit;
            self.tracee.block_signals(SignalSet(self.tracee.blocked_signals()?.0 | bit))?;
        }
        Ok(())
    }

    pub fn take_forced(&mut self) -> Forced {
        std::mem::take(&mut self.forced)
    }

    /// It is stopped for `signal`, which the next injected call puts back into its queue.
    pub fn put_back(&mut self, signal: i32) {
        self.returned_signal = signal;
    }

    /// Lets the kernel do the system call that it is held before, with these arguments.
    pub fn enter_kernel(&mut self, tracer: &mut Tracer, arguments: [u64; 6]) -> nix::Result<()> {
        let registers = self.registers;
        if let Some(syscall) = registers.syscall().filter(|_| !self.is_at_entry) {
            self.set_registers(registers.before_syscall(registers.syscall_instruction(), syscall));
            self.run_undisturbed(tracer, &[Stop::Call])?;
        }
        self.set_registers(registers.with_arguments(arguments));
        (self.is_at_entry, self.mask) = (false, None);
        self.page_cache().forget_permissions();
        self.hand_over(tracer).and_then(|()| self.tracee.resume(0))
    }

    /// Gives the stop that came instead of the instruction's end, if one did.
    pub fn single_step(&mut self, tracer: &mut Tracer) -> nix::Result<Option<Stop>> {
        self.hand_over(tracer)?;
        self.read_mask().and_then(|()| self.tracee.single_step(0))?;
        let stop = tracer.expect(self.tracee)?;
        self.refresh(false)?;
        match stop {
            Stop::Signal(libc::SIGTRAP) => self.note_forced(libc::SIGTRAP).map(|()| None),
            _ => Ok(Some(stop)),
        }
    }

    /// Does one instruction. A signal that it raises comes when the thread next runs.
    pub fn single_step_undisturbed(&mut self, tracer: &mut Tracer) -> nix::Result<()> {
        self.forced.all.0 |= SignalSet::of([libc::SIGTRAP]).0;
        self.run_undisturbed(tracer, &[Stop::Signal(libc::SIGTRAP)])
            .and_then(|()| self.refresh(false))
    }

    /// Has it make a system call of ours, with the instruction at `address`.
    pub fn inject(
        &mut self,
        tracer: &mut Tracer,
        (address, syscall): (u64, Sysno),
        arguments: &[u64],
    ) -> nix::Result<u64> {
        let saved = self.registers;
        let arguments = std::array::from_fn(|index| arguments.get(index).copied().unwrap_or(0));
        self.set_registers(saved.before_syscall(address, syscall).with_arguments(arguments));
        self.run_undisturbed(tracer, &[Stop::Call; 2]).and_then(|()| self.refresh(false))?;
        let result = self.registers.result();
        self.set_registers(saved);
        u64::try_from(result).map_err(|_| Errno::from_raw(-result as i32))
    }

    /// A hash of all that decides what it does next, apart from shared memory and the kernel.
    pub fn fingerprint(&self) -> Option<u64> {
        let (cache, mut hasher) = (self.page_cache(), crc32fast::Hasher::new());
        cache.flush();
        hash_memory(cache.real(), self.tracee.0, self.registers.lowest_used_stack(), &mut hasher)?;
        self.registers.hash(self.tracee, &mut hasher).ok().map(|()| hasher.finish())
    }

    fn read_mask(&mut self) -> nix::Result<()> {
        if self.mask.is_none() {
            self.mask = Some(self.tracee.blocked_signals()?);
        }
        Ok(())
    }

    /// Makes the real thread what we take it for.
    fn hand_over(&mut self, tracer: &mut Tracer) -> nix::Result<()> {
        self.page_cache().forget();
        (self.quiet_at, self.emulations) = (None, 0);
        if std::mem::take(&mut self.is_at_entry) {
            self.registers.without_syscall().give_to(self.tracee)?;
            self.tracee.resume(0).and_then(|()| tracer.expect(self.tracee))?;
            self.are_registers_changed = true;
        }
        if std::mem::take(&mut self.are_registers_changed) {
            self.registers.give_to(self.tracee)?;
        }
        Ok(())
    }

    /// Runs to each of `goals` in turn. Signals from outside are held back meanwhile.
    fn run_undisturbed(&mut self, tracer: &mut Tracer, goals: &[Stop]) -> nix::Result<()> {
        let own = [libc::SIGSEGV, libc::SIGBUS, libc::SIGFPE, libc::SIGILL, libc::SIGTRAP];
        self.hand_over(tracer)?;
        let (tracee, blocked) = (self.tracee, self.tracee.blocked_signals()?);
        // A system call raises none of those.
        let allowed = if goals.contains(&Stop::Call) { 0 } else { SignalSet::of(own).0 };
        tracee.block_signals(SignalSet(!allowed))?;
        let mut swallowed = Vec::new();
        for &goal in goals {
            loop {
                // The kernel queues a signal again if that is delivered while it is blocked.
                let signal = std::mem::take(&mut self.returned_signal);
                if goal == Stop::Call {
                    tracee.resume(signal)
                } else {
                    tracee.single_step(signal)
                }?;
                match tracer.expect(tracee)? {
                    stop if stop == goal => break,
                    // It comes twice if the instruction itself raises it.
                    Stop::Signal(signal) if swallowed.contains(&signal) => break,
                    Stop::Signal(signal) => swallowed.push(signal),
                    _ => {}
                }
            }
        }
        swallowed.into_iter().for_each(|signal| tracee.signal(signal));
        tracee.block_signals(blocked)
    }
}
