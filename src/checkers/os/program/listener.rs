//! Has the kernel hold a few of a program's system calls until we have seen them.
//!
//! This is `seccomp_unotify(2)`. Unlike `ptrace` it leaves signals and all other calls alone, and
//! unlike namespaces it is allowed in a container.

use std::io::{self, IoSlice, IoSliceMut};
use std::mem::{self, offset_of};
use std::os::fd::{AsFd, AsRawFd, BorrowedFd, FromRawFd, OwnedFd};
use std::os::unix::net::UnixStream;

use nix::errno::Errno;
use nix::libc::{self, BPF_ABS, BPF_JEQ, BPF_JMP, BPF_JSET, BPF_LD, BPF_RET, seccomp_data};
use nix::poll::{PollFd, PollFlags, poll};
use nix::sys::prctl;
use nix::sys::socket::{ControlMessage, ControlMessageOwned, MsgFlags, recvmsg, sendmsg};

use super::arch::ARCHITECTURE;

/// When a call is held. Arguments count from 0.
#[derive(Clone, Copy)]
pub enum When {
    Always,
    HasAnyBit { argument: usize, bits: i32 },
    FirstIs(i32),
}

#[derive(Clone)]
pub struct Filter(Vec<libc::sock_filter>);

impl Filter {
    pub fn new(held: impl IntoIterator<Item = (libc::c_long, When)>) -> Self {
        let op = |code: u32, k, jt, jf| libc::sock_filter { code: code as u16, jt, jf, k };
        let load = |offset: usize| op(BPF_LD | BPF_ABS, offset as u32, 0, 0);
        let low_half = |argument: usize| load(offset_of!(seccomp_data, args) + 8 * argument);
        let skip_unless = |test, value: i32, count| op(BPF_JMP | test, value as u32, 0, count);
        let [allow, hold] = [libc::SECCOMP_RET_ALLOW, libc::SECCOMP_RET_USER_NOTIF]
            .map(|action| op(BPF_RET, action, 0, 0));
        let skip_if_native = op(BPF_JMP | BPF_JEQ, ARCHITECTURE.unwrap_or_default(), 1, 0);
        let mut code = vec![load(offset_of!(seccomp_data, arch)), skip_if_native, allow];
        for (call, when) in held {
            let rule = match when {
                When::Always => vec![hold],
                When::HasAnyBit { argument, bits } => {
                    vec![low_half(argument), skip_unless(BPF_JSET, bits, 1), hold]
                }
                When::FirstIs(value) => vec![low_half(0), skip_unless(BPF_JEQ, value, 1), hold],
            };
            code.push(load(offset_of!(seccomp_data, nr)));
            code.push(skip_unless(BPF_JEQ, call as i32, rule.len() as u8));
            code.extend(rule);
        }
        code.push(allow);
        Self(code)
    }

    /// Binds this process and all its heirs.
    pub fn install(&self) -> nix::Result<Listener> {
        ARCHITECTURE.ok_or(Errno::ENOSYS)?;
        let code =
            libc::sock_fprog { len: self.0.len() as u16, filter: self.0.as_ptr().cast_mut() };
        let install = |flags: libc::c_ulong| {
            // `TSYNC_ESRCH` only turns away kernels before 5.7, which may not let a call go on.
            let flags = flags
                | libc::SECCOMP_FILTER_FLAG_NEW_LISTENER
                | libc::SECCOMP_FILTER_FLAG_SPEC_ALLOW
                | libc::SECCOMP_FILTER_FLAG_TSYNC_ESRCH;
            // SAFETY: the kernel only reads `code`, which outlives the call.
            Errno::result(unsafe {
                libc::syscall(libc::SYS_seccomp, libc::SECCOMP_SET_MODE_FILTER, flags, &code)
            })
        };
        // From Linux 5.19, a handled signal need not interrupt a call that we have taken.
        let install =
            || install(libc::SECCOMP_FILTER_FLAG_WAIT_KILLABLE_RECV).or_else(|_| install(0));
        let listener = match install() {
            Err(Errno::EACCES) => prctl::set_no_new_privs().and_then(|()| install()),
            other => other,
        }?;
        // SAFETY: the descriptor is new, and so nobody else's.
        Ok(Listener(unsafe { OwnedFd::from_raw_fd(listener as i32) }))
    }
}

pub struct Listener(OwnedFd);

pub type HeldCall = libc::seccomp_notif;

impl Listener {
    pub fn send(&self, socket: &UnixStream) -> io::Result<()> {
        let rights = [ControlMessage::ScmRights(&[self.0.as_raw_fd()])];
        sendmsg::<()>(socket.as_raw_fd(), &[IoSlice::new(&[0])], &rights, MsgFlags::empty(), None)?;
        Ok(())
    }

    /// `None` if none has been sent.
    pub fn receive(socket: &UnixStream) -> Option<Self> {
        let (mut byte, mut space) = ([0], nix::cmsg_space!(i32));
        let (mut data, flags) =
            ([IoSliceMut::new(&mut byte)], MsgFlags::MSG_DONTWAIT | MsgFlags::MSG_CMSG_CLOEXEC);
        let message = recvmsg::<()>(socket.as_raw_fd(), &mut data, Some(&mut space), flags).ok()?;
        let ControlMessageOwned::ScmRights(sent) = message.cmsgs().ok()?.next()? else {
            return None;
        };
        // SAFETY: the descriptor is new, and so nobody else's.
        Some(Self(unsafe { OwnedFd::from_raw_fd(*sent.first()?) }))
    }

    /// Does not wait for one.
    pub fn next_call(&self) -> Option<HeldCall> {
        let mut polled = [PollFd::new(self.as_fd(), PollFlags::POLLIN)];
        poll(&mut polled, 0u8).ok()?;
        polled[0].revents().filter(|events| events.contains(PollFlags::POLLIN))?;
        // SAFETY: zeroes are a valid `seccomp_notif`, and the call only fills it in.
        unsafe {
            let mut call: HeldCall = mem::zeroed();
            let result = libc::ioctl(self.0.as_raw_fd(), libc::SECCOMP_IOCTL_NOTIF_RECV, &mut call);
            (result == 0).then_some(call)
        }
    }

    /// Ends the call with `result`, or with `None` lets it go on. False if the caller has left.
    pub fn answer(&self, call: &HeldCall, result: Option<i32>) -> bool {
        let flags = result.map_or(libc::SECCOMP_USER_NOTIF_FLAG_CONTINUE as u32, |_| 0);
        let val = result.unwrap_or_default().into();
        let answer = libc::seccomp_notif_resp { id: call.id, val, error: 0, flags };
        // SAFETY: the kernel only reads `answer`, which outlives the call.
        unsafe { libc::ioctl(self.0.as_raw_fd(), libc::SECCOMP_IOCTL_NOTIF_SEND, &answer) == 0 }
    }
}

impl AsFd for Listener {
    fn as_fd(&self) -> BorrowedFd<'_> {
        self.0.as_fd()
    }
}
