//! One traced thread. Most calls need it to be stopped, and give `ESRCH` once it has been killed.

use std::io::{IoSlice, IoSliceMut};
use std::{mem, ptr};

use nix::errno::Errno;
use nix::libc;
use nix::sys::ptrace;
use nix::sys::uio::{RemoteIoVec, process_vm_readv, process_vm_writev};
use nix::unistd::Pid;

use crate::checkers::os::process::{SignalStatus, signal_status};

#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub struct Tracee(pub Pid);

/// Signals as the kernel keeps them: signal n is bit n - 1.
#[derive(Clone, Copy, Default, PartialEq, Eq)]
pub struct SignalSet(pub u64);

impl SignalSet {
    pub fn of(signals: impl IntoIterator<Item = i32>) -> Self {
        Self(signals.into_iter().fold(0, |bits, signal| bits | 1 << (signal - 1)))
    }

    pub fn contains(self, signal: i32) -> bool {
        self.0 & Self::of([signal]).0 != 0
    }
}

pub struct Dispositions {
    pub handled: SignalSet,
    pub ignored: SignalSet,
}

/// Where a signal comes from.
#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Origin {
    /// The kernel, as for a bad instruction.
    Fault,
    Itself,
    /// Another process, or a timer.
    Another,
}

impl Tracee {
    /// Lets it run to its next system call, or to the end of this one. `signal` 0 delivers none.
    pub fn resume(self, signal: i32) -> nix::Result<()> {
        // SAFETY: this request reads and writes none of our memory.
        unsafe { self.request(libc::PTRACE_SYSCALL, 0, signal as usize) }.map(drop)
    }

    /// With a `signal` that has a handler, it stops before the handler's first instruction.
    pub fn single_step(self, signal: i32) -> nix::Result<()> {
        // SAFETY: this request reads and writes none of our memory.
        unsafe { self.request(libc::PTRACE_SINGLESTEP, 0, signal as usize) }.map(drop)
    }

    pub fn interrupt(self) -> nix::Result<()> {
        ptrace::interrupt(self.0)
    }

    /// The new thread, at a stop for its creation; or the former id, at a stop for `exec`.
    pub fn event_subject(self) -> nix::Result<Self> {
        Ok(Self(Pid::from_raw(ptrace::getevent(self.0)? as i32)))
    }

    /// At a stop for a signal: the address that it was not allowed to touch, if that is the cause.
    pub fn forbidden_address(self) -> nix::Result<Option<u64>> {
        const SEGV_ACCERR: i32 = 2;
        let info = ptrace::getsiginfo(self.0)?;
        let is_forbidden = (info.si_signo, info.si_code) == (libc::SIGSEGV, SEGV_ACCERR);
        // SAFETY: the kernel fills in this field for such a signal.
        Ok(is_forbidden.then(|| unsafe { info.si_addr() } as u64))
    }

    /// At a stop for a signal: lets `amend` change the first words of its `siginfo_t`.
    pub fn amend_signal(self, amend: impl FnOnce([u64; 3]) -> Option<[u64; 3]>) -> nix::Result<()> {
        let mut info = [0u64; size_of::<libc::siginfo_t>() / 8];
        // SAFETY: the kernel writes `info`, which has the size of a `siginfo_t`.
        unsafe { self.request(libc::PTRACE_GETSIGINFO, 0, info.as_mut_ptr() as usize) }?;
        let Some(head) = amend([info[0], info[1], info[2]]) else { return Ok(()) };
        info[..3].copy_from_slice(&head);
        // SAFETY: the kernel reads the same.
        unsafe { self.request(libc::PTRACE_SETSIGINFO, 0, info.as_ptr() as usize) }.map(drop)
    }

    /// At a stop for SIGSEGV or SIGBUS that the processor has raised.
    pub fn fault_address(self) -> nix::Result<u64> {
        // SAFETY: the kernel fills in this field for such a signal.
        Ok(unsafe { ptrace::getsiginfo(self.0)?.si_addr() } as u64)
    }

    /// At a stop for a signal. `process` is its own.
    pub fn signal_origin(self, process: Self) -> nix::Result<Origin> {
        let info = ptrace::getsiginfo(self.0)?;
        Ok(match info.si_code {
            1.. => Origin::Fault,
            // SAFETY: the kernel fills in this field for such a signal.
            libc::SI_USER | libc::SI_TKILL if unsafe { info.si_pid() } == process.0.as_raw() => {
                Origin::Itself
            }
            _ => Origin::Another,
        })
    }

    /// At a stop for a signal: whether that was sent to this thread, and not to its process.
    pub fn is_signal_for_the_thread(self) -> nix::Result<bool> {
        Ok(ptrace::getsiginfo(self.0)?.si_code == libc::SI_TKILL)
    }

    pub fn blocked_signals(self) -> nix::Result<SignalSet> {
        let mut mask = 0u64;
        // SAFETY: the kernel writes the 8 bytes of `mask`.
        unsafe { self.request(libc::PTRACE_GETSIGMASK, 8, ptr::from_mut(&mut mask) as usize) }?;
        Ok(SignalSet(mask))
    }

    pub fn block_signals(self, SignalSet(mask): SignalSet) -> nix::Result<()> {
        // SAFETY: the kernel reads the 8 bytes of `mask`.
        unsafe { self.request(libc::PTRACE_SETSIGMASK, 8, ptr::from_ref(&mask) as usize) }.map(drop)
    }

    /// The signals sent to the thread or to its process, blocked or not.
    pub fn pending_signals(self) -> nix::Result<SignalSet> {
        const BATCH: usize = 16;
        /// `PTRACE_PEEKSIGINFO_SHARED`, which the `libc` crate has only for x86-64.
        const OF_THE_PROCESS: u32 = 1;
        let mut pending = SignalSet::default();
        for flags in [0, OF_THE_PROCESS] {
            // SAFETY: zeroes are a valid `siginfo_t`.
            let mut infos: [libc::siginfo_t; BATCH] = unsafe { mem::zeroed() };
            for off in (0..).step_by(BATCH) {
                let which = libc::ptrace_peeksiginfo_args { off, flags, nr: BATCH as i32 };
                let (which, room) = (ptr::from_ref(&which) as usize, infos.as_mut_ptr() as usize);
                // SAFETY: the kernel reads `which`, and writes at most `BATCH` of `infos`.
                let count = unsafe { self.request(libc::PTRACE_PEEKSIGINFO, which, room) }?;
                pending.0 |= SignalSet::of(infos[..count].iter().map(|info| info.si_signo)).0;
                if count < BATCH {
                    break;
                }
            }
        }
        Ok(pending)
    }

    /// The signals that it would take if it ran.
    pub fn deliverable_signals(self) -> nix::Result<SignalSet> {
        let pending = self.pending_signals()?;
        if pending.0 == 0 {
            Ok(pending)
        } else {
            Ok(SignalSet(pending.0 & !self.blocked_signals()?.0))
        }
    }

    pub fn has_signal(self) -> nix::Result<bool> {
        Ok(self.deliverable_signals()?.0 != 0)
    }

    pub fn dispositions(self) -> nix::Result<Dispositions> {
        let by_default = SignalSet::of([libc::SIGCHLD, libc::SIGURG, libc::SIGWINCH]);
        let SignalStatus { handled, ignored, .. } = signal_status(self.0)?;
        Ok(Dispositions {
            handled: SignalSet(handled),
            ignored: SignalSet(ignored | by_default.0 & !handled),
        })
    }

    /// Whether any of these signals would do something to it. Linux would not even queue the
    /// others, if it were not traced.
    pub fn heeds_any(self, signals: SignalSet) -> nix::Result<bool> {
        Ok(signals.0 != 0 && signals.0 & !self.dispositions()?.ignored.0 != 0)
    }

    /// Returns how many bytes could be read.
    pub fn read_some(self, address: u64, bytes: &mut [u8]) -> nix::Result<usize> {
        let remote = [RemoteIoVec { base: address as usize, len: bytes.len() }];
        process_vm_readv(self.0, &mut [IoSliceMut::new(bytes)], &remote)
    }

    pub fn read(self, address: u64, bytes: &mut [u8]) -> nix::Result<()> {
        if self.read_some(address, bytes)? == bytes.len() { Ok(()) } else { Err(Errno::EFAULT) }
    }

    pub fn read_words<const N: usize>(self, address: u64) -> nix::Result<[u64; N]> {
        let mut words = [[0; 8]; N];
        self.read(address, words.as_flattened_mut())?;
        Ok(words.map(u64::from_ne_bytes))
    }

    pub fn write(self, address: u64, bytes: &[u8]) -> nix::Result<()> {
        let remote = [RemoteIoVec { base: address as usize, len: bytes.len() }];
        let count = process_vm_writev(self.0, &[IoSlice::new(bytes)], &remote)?;
        if count == bytes.len() { Ok(()) } else { Err(Errno::EFAULT) }
    }

    /// Writes into its own copy of the code, within one aligned word. Gives what was there.
    pub fn patch_code<const N: usize>(self, address: u64, code: [u8; N]) -> nix::Result<[u8; N]> {
        let (start, offset) = ((address & !7) as ptrace::AddressType, address as usize % 8);
        let mut word = ptrace::read(self.0, start)?.to_ne_bytes();
        let former =
            std::array::from_fn(|index| mem::replace(&mut word[offset + index], code[index]));
        ptrace::write(self.0, start, i64::from_ne_bytes(word)).map(|()| former)
    }

    /// Fills `bytes` from one of the kernel's register sets. Gives how many the set has.
    #[allow(dead_code, reason = "not every architecture needs it")]
    pub fn read_registers(self, set: i32, bytes: &mut [u8]) -> nix::Result<usize> {
        let mut room = libc::iovec { iov_base: bytes.as_mut_ptr().cast(), iov_len: bytes.len() };
        let pointer = ptr::from_mut(&mut room) as usize;
        // SAFETY: the kernel writes within `bytes`, and the length in `room`.
        unsafe { self.request(libc::PTRACE_GETREGSET, set as usize, pointer) }?;
        Ok(room.iov_len)
    }

    #[allow(dead_code, reason = "not every architecture needs it")]
    pub fn write_registers(self, set: i32, bytes: &[u8]) -> nix::Result<()> {
        let mut data =
            libc::iovec { iov_base: bytes.as_ptr().cast_mut().cast(), iov_len: bytes.len() };
        let pointer = ptr::from_mut(&mut data) as usize;
        // SAFETY: the kernel reads within `bytes`, and writes the length in `data`.
        unsafe { self.request(libc::PTRACE_SETREGSET, set as usize, pointer) }.map(drop)
    }

    /// Sends its process any signal, realtime ones included.
    pub fn signal(self, signal: i32) {
        // SAFETY: `kill` touches no memory.
        unsafe { libc::kill(self.0.as_raw(), signal) };
    }

    /// Sends its process, or one thread of that, the signal of the POSIX timer `id`.
    pub fn signal_as_timer(
        self,
        thread: Option<Pid>,
        signal: i32,
        [id, overruns]: [i32; 2],
        value: u64,
    ) {
        let mut info = [0u64; size_of::<libc::siginfo_t>() / 8];
        let head = [
            signal as u64,
            libc::SI_TIMER as u32 as u64,
            id as u64 | (overruns as u64) << 32,
            value,
        ];
        info[..4].copy_from_slice(&head);
        let (process, info) = (self.0.as_raw(), info.as_ptr());
        // SAFETY: both calls only read `info`, which has the size of a `siginfo_t`.
        unsafe {
            match thread.map(Pid::as_raw) {
                Some(id) => libc::syscall(libc::SYS_rt_tgsigqueueinfo, process, id, signal, info),
                None => libc::syscall(libc::SYS_rt_sigqueueinfo, process, signal, info),
            }
        };
    }

    /// # Safety
    /// Where the request takes `address` or `data` for a pointer into our memory, it is valid.
    unsafe fn request(self, request: u32, address: usize, data: usize) -> nix::Result<usize> {
        let (request, thread) = (libc::c_long::from(request), self.0.as_raw());
        // SAFETY: the caller vouches for the pointers.
        let result = unsafe { libc::syscall(libc::SYS_ptrace, request, thread, address, data) };
        Errno::result(result).map(|count| count as usize)
    }
}
