//! Runs a shell command after a run, on that run's files. Its processes are not scheduled.

use std::collections::BTreeMap;
use std::ffi::OsString;
use std::io;
use std::os::fd::AsFd;
use std::process::ExitStatus;
use std::time::{Duration, Instant};

use nix::errno::Errno;
use nix::unistd::Pid;

use super::state::tasks::thread::Thread;
use crate::checkers::os::input::file_in_memory;
use crate::checkers::os::pipe::{Pipe, read_some};
use crate::checkers::os::tracing::launch::{Refusal, launch};
use crate::checkers::os::tracing::tracee::Tracee;
use crate::checkers::os::tracing::tracer::{Stop, Tracer};
use crate::checkers::sync::arch::{Registers, Sysno};
use crate::checkers::sync::isolation::Isolation;
use crate::checkers::sync::isolation::caller::{Arguments, Caller};
use crate::checkers::sync::isolation::files::calls::GivenPath;
use crate::checkers::sync::isolation::withheld::Withheld;
use crate::support::error::Error;
use crate::support::os::signals::check_quit;

/// This much of the start of its output is kept, and as much of the end.
const KEPT: usize = 16 << 10;

pub struct ShellResult {
    /// `None` if it had to be killed.
    pub status: Option<ExitStatus>,
    /// Its stdout and stderr together.
    pub output: Vec<u8>,
}

/// A system call that the kernel is doing.
struct EnteredCall {
    number: Sysno,
    given: Arguments,
    paths: Vec<GivenPath>,
}

struct Shell<'a> {
    tracer: Tracer,
    isolation: &'a mut Isolation,
    calls: BTreeMap<Tracee, EnteredCall>,
}

/// `words` follow `sh -c`. None of its processes is left. `None` if the run is to be made again.
pub fn run_shell(
    words: &[OsString],
    stdin: &[u8],
    limit: Duration,
    isolation: &mut Isolation,
) -> Result<Option<ShellResult>, Error> {
    let failed = |cause: io::Error| {
        check_quit().err().unwrap_or(Error::system(
            "run /bin/sh",
            cause,
            "check that it runs, and may be traced",
        ))
    };
    let mut shell = Shell { tracer: Tracer::default(), isolation, calls: BTreeMap::new() };
    let ((reader, writer), stdin) =
        (io::pipe().map_err(failed)?, file_in_memory(stdin).map_err(failed)?);
    let command = [&["/bin/sh".into(), "-c".into()], words].concat();
    let first =
        launch(&mut shell.tracer, &command, [stdin.as_fd(), writer.as_fd(), writer.as_fd()])
            .map_err(|(Refusal::Fork(cause) | Refusal::Trace(cause) | Refusal::Exec(cause))| {
                failed(cause.into())
            })?;
    first.resume(0).map_err(|cause| failed(cause.into()))?;

    let (start, mut pipe, mut status) = (Instant::now(), Pipe::new(Some(reader)), None);
    while status.is_none() && start.elapsed() < limit {
        check_quit()?;
        match shell.tracer.wait_for_any() {
            Some((tracee, Stop::Ended(end))) => {
                shell.calls.remove(&tracee);
                status = (tracee == first).then_some(end);
            }
            Some((tracee, stop)) => match shell.go_on(tracee, stop) {
                Ok(Ok(())) | Err(Errno::ESRCH) => continue,
                Ok(Err(Withheld::Failed(error))) => return Err(error),
                Ok(Err(_)) => return Ok(None),
                Err(cause) => return Err(failed(cause.into())),
            },
            None => {}
        }
        // A writer that has filled the pipe stops no more, so the alarm brings us here.
        read_some([&mut pipe], Duration::ZERO);
        if pipe.bytes.len() > 2 * KEPT {
            pipe.bytes.drain(KEPT..pipe.bytes.len() - KEPT);
        }
    }
    drop((shell, writer));
    while read_some([&mut pipe], Duration::ZERO) && !pipe.is_closed() {}
    Ok(Some(ShellResult { status, output: pipe.bytes }))
}

impl Shell<'_> {
    fn go_on(&mut self, tracee: Tracee, stop: Stop) -> nix::Result<Result<(), Withheld>> {
        match stop {
            Stop::Call => return self.translate(tracee),
            Stop::Signal(signal) => tracee.resume(signal)?,
            // The end of the call is still to come, but the registers are now the new program's.
            Stop::Exec(leader) => {
                self.calls.remove(&tracee);
                self.calls.remove(&leader);
                leader.resume(0)?;
                self.tracer.expect(leader)?;
                leader.resume(0)?;
            }
            _ => tracee.resume(0)?,
        }
        Ok(Ok(()))
    }

    /// The thread is on its way into a system call, or out of one.
    fn translate(&mut self, tracee: Tracee) -> nix::Result<Result<(), Withheld>> {
        let (entered, registers) = (self.calls.remove(&tracee), Registers::of(tracee)?);
        let mut thread = Thread::new(tracee, registers);
        thread.refresh(entered.is_none())?;
        let caller = &mut ShellThread { thread, tracer: &mut self.tracer };
        let (call, result) = match entered {
            Some(call) if call.number == Sysno::rt_sigreturn => return tracee.resume(0).map(Ok),
            Some(call) => (call, registers.result()),
            None => {
                let (number, given) = (
                    registers.syscall().unwrap_or(Sysno::nfsservctl),
                    Arguments(registers.arguments()),
                );
                let call = EnteredCall {
                    number,
                    given,
                    paths: self.isolation.paths(caller, number, given),
                };
                match self.isolation.enter(caller, number, given, &call.paths) {
                    Ok(replacements) => {
                        self.calls.insert(tracee, call);
                        return caller
                            .thread
                            .enter_kernel(caller.tracer, replacements.applied_to(given.0))
                            .map(Ok);
                    }
                    Err(Withheld::Answer(result)) => (call, result),
                    Err(other) => return Ok(Err(other)),
                }
            }
        };
        let result =
            match self.isolation.leave(caller, call.number, call.given, &call.paths, result) {
                Ok(result) => result,
                Err(error) => return Ok(Err(error.into())),
            };
        caller.thread.set_registers(registers.with_arguments(call.given.0).with_result(result));
        caller.thread.run(caller.tracer, 0).map(Ok)
    }
}

struct ShellThread<'a> {
    thread: Thread,
    tracer: &'a mut Tracer,
}

impl Caller for ShellThread<'_> {
    fn id(&self) -> Pid {
        self.thread.tracee().0
    }

    fn peek(&self, address: u64, bytes: &mut [u8]) -> nix::Result<usize> {
        self.thread.tracee().read_some(address, bytes)
    }

    fn poke(&mut self, address: u64, bytes: &[u8]) -> nix::Result<()> {
        self.thread.tracee().write(address, bytes)
    }

    fn stack_end(&self) -> u64 {
        self.thread.registers().lowest_used_stack()
    }

    fn call(&mut self, number: Sysno, arguments: &[u64]) -> nix::Result<u64> {
        let address = self.thread.registers().syscall_instruction();
        self.thread.inject(self.tracer, (address, number), arguments)
    }
}
