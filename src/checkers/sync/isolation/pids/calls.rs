//! Where the system calls have pids: in their arguments, in memory and in their results.

use std::mem::offset_of;
use std::path::Path;

use nix::libc::{self, cmsghdr, msghdr, msqid_ds, shmid_ds, sigevent, signalfd_siginfo};

use super::numbers::Pids;
use super::proc;
use crate::checkers::sync::arch::Sysno;
use crate::checkers::sync::isolation::caller::{Arguments, Caller};
use crate::checkers::sync::isolation::withheld::Withheld;

const F_SETOWN_EX: i32 = 15;
const F_GETOWN_EX: i32 = 16;
/// Where `struct f_owner_ex` has its pid.
const OWNER_PID: u64 = 4;
/// Where `siginfo_t` has its code and its sender.
const SIGNAL_CODE: u64 = 8;
const SIGNAL_SENDER: u64 = 16;

impl Pids {
    /// The arguments of a call, with real pids in them.
    pub fn real_arguments(&self, number: Sysno, mut given: Arguments) -> Arguments {
        use Sysno::*;
        let indices: &[usize] = match number {
            kill
            | tkill
            | rt_sigqueueinfo
            | wait4
            | getpgid
            | getsid
            | prlimit64
            | pidfd_open
            | sched_setparam
            | sched_getparam
            | sched_setscheduler
            | sched_getscheduler
            | sched_setaffinity
            | sched_getaffinity
            | sched_setattr
            | sched_getattr
            | sched_rr_get_interval
            | process_vm_readv
            | process_vm_writev
            | get_robust_list => &[0],
            tgkill | rt_tgsigqueueinfo | setpgid | kcmp => &[0, 1],
            waitid | getpriority | setpriority | ioprio_get | ioprio_set | ptrace => &[1],
            prctl if given.int(0) == libc::PR_SET_PTRACER => &[1],
            fcntl if given.int(1) == libc::F_SETOWN => &[2],
            clock_gettime | clock_getres | clock_nanosleep | timer_create if given.int(0) < 0 => {
                // The id of a clock of processor time is the inverted pid, and then three bits.
                let clock = given.int(0);
                given.0[0] = (!self.real(!(clock >> 3)) << 3 | clock & 7) as u64;
                &[]
            }
            _ => &[],
        };
        for &index in indices {
            if self.real(given.int(index)) != given.int(index) {
                given.0[index] = self.real(given.int(index)) as u64;
            }
        }
        given
    }

    /// Makes real the pids that the kernel is about to read from memory.
    pub fn enter(
        &self,
        caller: &mut dyn Caller,
        number: Sysno,
        given: Arguments,
    ) -> Result<(), Withheld> {
        for address in inputs(caller, number, given) {
            translate(caller, address, |it| self.real(it));
        }
        proc::answer_read(caller, self, number, given)
    }

    /// Translates the pids that a call has given, and puts back those that `enter` has changed.
    pub fn leave(
        &self,
        caller: &mut dyn Caller,
        number: Sysno,
        given: Arguments,
        result: i64,
    ) -> i64 {
        use Sysno::*;
        let mut addresses = inputs(caller, number, given);
        if let Ok(result) = u64::try_from(result) {
            addresses.extend(outputs(caller, number, given, result));
        }
        for address in addresses {
            translate(caller, address, |it| self.shown(it));
        }
        let is_pid = match number {
            getpid | getppid | gettid | getpgrp | getpgid | getsid | setsid | wait4 => true,
            fork | vfork | clone | clone3 => true,
            semctl => given.int(2) == libc::GETPID,
            fcntl => given.int(1) == libc::F_GETOWN,
            _ => false,
        };
        if is_pid && result > 0 { self.shown(result as i32).into() } else { result }
    }

    /// The first words of a `siginfo_t`, with the sender as the program is to see it.
    pub fn shown_in_signal(&self, [signal, code, sender]: [u64; 3]) -> [u64; 3] {
        if !has_sender(signal as i32, code as i32) {
            return [signal, code, sender];
        }
        let user = sender & !u64::from(u32::MAX);
        [signal, code, user | u64::from(self.shown(sender as i32) as u32)]
    }
}

/// A bad address is left to the kernel, which fails the call.
fn translate(caller: &mut dyn Caller, address: u64, translate: impl Fn(i32) -> i32) {
    if let Some(pid) = caller.int(address).ok().filter(|&it| translate(it) != it) {
        _ = caller.poke(address, &translate(pid).to_ne_bytes());
    }
}

/// The addresses of the pids that a call reads.
fn inputs(caller: &dyn Caller, number: Sysno, given: Arguments) -> Vec<u64> {
    let [_, second, third, ..] = given.0;
    match number {
        Sysno::ioctl if second == libc::TIOCSPGRP => vec![third],
        Sysno::fcntl if given.int(1) == F_SETOWN_EX => vec![third.wrapping_add(OWNER_PID)],
        Sysno::timer_create => {
            let way = caller.int(field(second, offset_of!(sigevent, sigev_notify)));
            let thread = field(second, offset_of!(sigevent, sigev_notify_thread_id));
            Vec::from_iter((way == Ok(libc::SIGEV_THREAD_ID)).then_some(thread))
        }
        Sysno::sendmsg => Vec::from_iter(credentials(caller, second)),
        _ => Vec::new(),
    }
}

/// The addresses of the pids that a call has written.
fn outputs(caller: &dyn Caller, number: Sysno, given: Arguments, result: u64) -> Vec<u64> {
    const RECORD: usize = size_of::<signalfd_siginfo>();
    let [_, second, third, fourth, ..] = given.0;
    let sender = |info: u64| {
        let (signal, code) = (caller.int(info).ok()?, caller.int(info + SIGNAL_CODE).ok()?);
        has_sender(signal, code).then_some(info + SIGNAL_SENDER)
    };
    let is_signalfd = || {
        let file = caller.link_to(given.int(0)).read_link();
        file.is_ok_and(|it| it == Path::new("anon_inode:[signalfd]"))
    };
    match (number, given.int(1)) {
        (Sysno::waitid, _) => Vec::from_iter(sender(third)),
        (Sysno::rt_sigtimedwait, _) => Vec::from_iter(sender(second)),
        (Sysno::read, _) if result > 0 && result.is_multiple_of(RECORD as u64) && is_signalfd() => {
            let records = (second..second + result).step_by(RECORD);
            records.map(|it| field(it, offset_of!(signalfd_siginfo, ssi_pid))).collect()
        }
        (Sysno::fcntl, libc::F_GETLK | libc::F_OFD_GETLK) => {
            vec![field(third, offset_of!(libc::flock, l_pid))]
        }
        (Sysno::fcntl, F_GETOWN_EX) => vec![third + OWNER_PID],
        (Sysno::ioctl, _) if [libc::TIOCGPGRP, libc::TIOCGSID].contains(&second) => vec![third],
        (Sysno::shmctl, libc::IPC_STAT) => {
            let offsets = [offset_of!(shmid_ds, shm_cpid), offset_of!(shmid_ds, shm_lpid)];
            offsets.map(|it| field(third, it)).into()
        }
        (Sysno::msgctl, libc::IPC_STAT) => {
            let offsets = [offset_of!(msqid_ds, msg_lspid), offset_of!(msqid_ds, msg_lrpid)];
            offsets.map(|it| field(third, it)).into()
        }
        (Sysno::getsockopt, libc::SOL_SOCKET) if given.int(2) == libc::SO_PEERCRED => vec![fourth],
        (Sysno::recvmsg, _) => Vec::from_iter(credentials(caller, second)),
        _ => Vec::new(),
    }
}

/// The address of the pid in the `SCM_CREDENTIALS` of the `struct msghdr` at `message`.
fn credentials(caller: &dyn Caller, message: u64) -> Option<u64> {
    const HEADER: u64 = size_of::<cmsghdr>() as u64;
    let mut part = caller.word(field(message, offset_of!(msghdr, msg_control))).ok()?;
    let length = caller.word(field(message, offset_of!(msghdr, msg_controllen))).ok()?;
    let end = part.checked_add(length)?;
    while part.checked_add(HEADER)? <= end {
        let kind = [offset_of!(cmsghdr, cmsg_level), offset_of!(cmsghdr, cmsg_type)];
        if kind.map(|it| caller.int(field(part, it)))
            == [libc::SOL_SOCKET, libc::SCM_CREDENTIALS].map(Ok)
        {
            return Some(part + HEADER);
        }
        part =
            part.checked_add(caller.word(part).ok()?.max(HEADER).checked_next_multiple_of(8)?)?;
    }
    None
}

fn has_sender(signal: i32, code: i32) -> bool {
    matches!(code, libc::SI_USER | libc::SI_TKILL | libc::SI_MESGQ)
        || (signal == libc::SIGCHLD && code > 0)
}

fn field(address: u64, offset: usize) -> u64 {
    address.wrapping_add(offset as u64)
}
