//! A held thread. We change its registers and memory here, and it learns of that when it next runs.

use std::hash::Hasher;

use nix::errno::Errno;
use nix::libc;
use procfs::process::{MMPermissions, MMapPath, MemoryMap};

use super::page_cache::PageCache;
use crate::checkers::os::process::memory_maps;
use crate::checkers::os::tracing::tracee::{SignalSet, Tracee};
use crate::checkers::os::tracing::tracer::{Stop, Tracer};
use crate::checkers::sync::arch::{Registers, SMALLEST_GUARD, Sysno, page_size};
use crate::checkers::sync::tracer::state::results::will_restart;

/// After so many turns in the tracer it runs for real, and so meets any signal from outside.
const MOST_EMULATIONS: u32 = 1000;
/// A process with more private data has no fingerprint, and so is never found to hang.
const MOST_HASHED: u64 = 256 << 20;

/// So much memory above a guard page is another thread's stack, of which only the top is hashed.
const SMALLEST_STACK: u64 = 1 << 20;
const TOP_OF_STACK: u64 = 64 << 10;

pub struct Thread {
    tracee: Tracee,
    registers: Registers,
    are_registers_changed: bool,
    /// The kernel holds it on its way into a system call, and would do that.
    is_at_entry: bool,
    page_cache: PageCache,
    /// The run's count of generation when it was last seen to have no signal.
    quiet_at: Option<u64>,
    emulations: u32,
}

impl Thread {
    /// It is stopped, and not on its way into a system call.
    pub fn new(tracee: Tracee, registers: Registers) -> Self {
        let (page_cache, quiet_at) = (PageCache::of(tracee), None);
        let (are_registers_changed, is_at_entry) = (false, false);
        Self {
            tracee,
            registers,
            are_registers_changed,
            is_at_entry,
            page_cache,
            quiet_at,
            emulations: 0,
        }
    }

    pub fn tracee(&self) -> Tracee {
        self.tracee
    }

    pub fn page_cache(&self) -> &PageCache {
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
        (self.are_registers_changed, self.is_at_entry) = (false, is_at_entry);
        Ok(())
    }

    /// At a stop for a signal: the system call that the signal may have cut into.
    pub fn interrupted_syscall(&self) -> Option<Sysno> {
        let next = || self.page_cache.instruction(self.registers.instruction());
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
        self.hand_over(tracer).and_then(|()| self.tracee.resume(signal))
    }

    /// Lets the kernel do the system call that it is held before, with these arguments.
    pub fn enter_kernel(&mut self, tracer: &mut Tracer, arguments: [u64; 6]) -> nix::Result<()> {
        let registers = self.registers;
        if let Some(syscall) = registers.syscall().filter(|_| !self.is_at_entry) {
            self.set_registers(registers.before_syscall(registers.syscall_instruction(), syscall));
            self.run_undisturbed(tracer, &[Stop::Call])?;
        }
        self.set_registers(registers.with_arguments(arguments));
        self.is_at_entry = false;
        self.run(tracer, 0)
    }

    /// Gives the stop that came instead of the instruction's end, if one did.
    pub fn single_step(&mut self, tracer: &mut Tracer) -> nix::Result<Option<Stop>> {
        self.hand_over(tracer).and_then(|()| self.tracee.single_step())?;
        let stop = tracer.expect(self.tracee)?;
        self.refresh(false).map(|()| Some(stop).filter(|&it| it != Stop::Signal(libc::SIGTRAP)))
    }

    /// The same, but a signal that the instruction raises comes when the thread next runs.
    pub fn single_step_undisturbed(&mut self, tracer: &mut Tracer) -> nix::Result<()> {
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
        const PIECE: usize = 1 << 16;
        self.page_cache.flush();
        let stack = self.registers.lowest_used_stack();
        let is_data =
            |it: &MemoryMap| it.perms.contains(MMPermissions::WRITE | MMPermissions::PRIVATE);
        let maps = memory_maps(self.tracee.0);
        let is_guarded = |start: u64| {
            maps.iter().any(|it| {
                it.address == (start - page_size().max(SMALLEST_GUARD), start)
                    && it.perms == MMPermissions::PRIVATE
                    && it.pathname == MMapPath::Anonymous
            })
        };
        let used =
            Vec::from_iter(maps.iter().filter(|it| is_data(it)).map(
                |mapping| match mapping.address {
                    (start, end) if (start..end).contains(&stack) => stack..end,
                    (start, end) if end - start >= SMALLEST_STACK && is_guarded(start) => {
                        end - TOP_OF_STACK..end
                    }
                    (start, end) => start..end,
                },
            ));
        if used.iter().map(|addresses| addresses.end - addresses.start).sum::<u64>() > MOST_HASHED {
            return None;
        }
        let (mut hasher, mut piece) = (crc32fast::Hasher::new(), vec![0; PIECE]);
        for addresses in used {
            for start in addresses.clone().step_by(PIECE) {
                let piece = &mut piece[..PIECE.min((addresses.end - start) as usize)];
                self.tracee.read(start, piece).ok()?;
                hasher.update(piece);
            }
        }
        self.registers.hash(self.tracee, &mut hasher).ok().map(|()| hasher.finish())
    }

    /// Makes the real thread what we take it for.
    fn hand_over(&mut self, tracer: &mut Tracer) -> nix::Result<()> {
        self.page_cache.forget();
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
        tracee.block_signals(SignalSet(!SignalSet::of(own).0))?;
        let mut swallowed = Vec::new();
        for &goal in goals {
            loop {
                if goal == Stop::Call { tracee.resume(0) } else { tracee.single_step() }?;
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
