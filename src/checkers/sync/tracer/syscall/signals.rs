//! Sending signals and waiting for them. None may reach a process outside the run.

use nix::libc::{ESRCH, SIG_IGN, SIGKILL};
use nix::unistd::getpgid;

use super::call::prelude::*;
use crate::checkers::os::tracing::tracee::SignalSet;
use crate::checkers::sync::model::ids::ProcessId;
use crate::checkers::sync::tracer::state::signals::Dirty;

enum SignalCall {
    /// `target` is as for `kill`, and the signal is argument `index`.
    Send {
        target: i32,
        signal: i32,
        index: usize,
        /// Found on entering, and condemned on leaving if the call has succeeded.
        victims: Vec<ProcessId>,
    },
    /// `pause` has no mask. Here and below, a `u64` is an address.
    Suspend {
        mask: Option<u64>,
    },
    Take {
        set: u64,
        info: u64,
        is_timed: bool,
    },
    ReturnFromHandler,

    SetAction {
        signal: i32,
        action: u64,
    },
    Mask {
        before: SignalSet,
    },
}

pub fn decode(number: Sysno, arguments: Arguments) -> Decoded {
    let send = |target: i32, index: usize| SignalCall::Send {
        target,
        signal: arguments.int(index),
        index,
        victims: Vec::new(),
    };
    Some(Box::new(match number {
        Sysno::kill | Sysno::tkill | Sysno::rt_sigqueueinfo => send(arguments.int(0), 1),
        Sysno::tgkill | Sysno::rt_tgsigqueueinfo => send(arguments.int(0), 2),
        Sysno::pidfd_send_signal => send(0, 1),
        Sysno::pause => SignalCall::Suspend { mask: None },
        Sysno::rt_sigsuspend => SignalCall::Suspend { mask: Some(arguments.0[0]) },
        Sysno::rt_sigtimedwait => SignalCall::Take {
            set: arguments.0[0],
            info: arguments.0[1],
            is_timed: arguments.0[2] != 0,
        },
        Sysno::rt_sigaction => {
            SignalCall::SetAction { signal: arguments.int(0), action: arguments.0[1] }
        }
        Sysno::rt_sigprocmask => SignalCall::Mask { before: SignalSet::default() },
        Sysno::rt_sigreturn => SignalCall::ReturnFromHandler,
        _ => return None,
    }))
}

impl Syscall for SignalCall {
    fn is_step(&self, _: &Current<'_>) -> bool {
        !matches!(self, Self::ReturnFromHandler | Self::SetAction { .. } | Self::Mask { .. })
    }

    fn mark(&self, current: &mut Current<'_>, exit: Option<&Exit>) {
        let process = current.process();
        match *self {
            Self::Send { target, signal, .. } => {
                let named = current.tasks().process_by_pid(target).filter(|_| target > 0);
                let all = (0..current.tasks().processes_born() as u16).map(ProcessId);
                for target in all.filter(|&it| named.map_or(target <= 0, |named| it == named)) {
                    current.mark(Object::Life(target), Use::Read);
                    if signal != 0 {
                        current.mark_signal(target, signal);
                    }
                }
                if target <= 0 {
                    current.mark(Object::Births, Use::Read);
                }
            }
            Self::SetAction { signal, action } if action != 0 => {
                current.mark(Object::Signal(process, signal), Use::Write)
            }
            Self::Mask { before } if exit.is_some() => {
                let changed =
                    SignalSet(current.tracee().blocked_signals().unwrap_or(before).0 ^ before.0);
                (1..=64)
                    .filter(|&it| changed.contains(it))
                    .for_each(|it| current.mark(Object::Signal(process, it), Use::Read));
            }
            Self::Suspend { .. } | Self::Take { .. } if exit.is_none() => {
                let has_waited =
                    self.awaited_and_pending(current).is_some_and(|it| it.count_ones() == 1);
                current.mark(
                    Object::Signal(process, 0),
                    if has_waited { Use::Await } else { Use::Read },
                );
            }
            Self::ReturnFromHandler => current.mark(Object::Signal(process, 0), Use::Read),
            _ => {}
        }
    }

    fn gate(&self, current: &mut Current<'_>) -> Option<EnablingCondition> {
        let is_open = self.awaited_and_pending(current)? != 0;
        Some(EnablingCondition {
            object: Object::Signal(current.process(), 0),
            is_open,
            need: None,
        })
    }

    fn writes(&self) -> bool {
        !matches!(self, Self::Send { signal: 0, .. } | Self::SetAction { .. } | Self::Mask { .. })
    }

    fn enter(&mut self, current: &mut Current<'_>, request: &mut Request) -> nix::Result<Route> {
        match *self {
            Self::Send { signal: 0, .. } | Self::Suspend { .. } => {}
            Self::Mask { ref mut before } => {
                if current.footprints().is_some() {
                    *before = current.tracee().blocked_signals()?;
                }
            }
            Self::SetAction { signal, action } => {
                if current.memory().read(action).is_ok_and(|[handler]| handler > SIG_IGN as u64) {
                    current.tell(Fact::SetsHandler(signal));
                }
            }
            Self::Send { target, signal, index, ref mut victims } => {
                if signal == SIGKILL {
                    *victims = victims_of_sigkill(current, target);
                }
                let living = current.tasks().living_processes();
                let named = current.tasks().process_by_pid(target.saturating_abs());
                let targets = match target {
                    0 => living,
                    -1 => Vec::new(),
                    ..0 => named.map_or(Vec::new(), |_| living),
                    _ => Vec::from_iter(named.filter(|process| living.contains(process))),
                };
                if targets.is_empty() {
                    // Signal 0 gives the same answer, and does nothing.
                    request.set(index, 0);
                    if named.is_none() {
                        current.journal_mut().add_caveat(Caveat::DroppedSignal);
                    }
                } else if !victims.is_empty() {
                    request.set(index, 0);
                }
                targets.iter().for_each(|&target| current.tell(Fact::Sends { signal, target }));
                current.release(targets.into_iter().map(|target| Signal(target, signal)));
                // It may be polled for through a `signalfd`.
                current.release(current.is_concurrent().then_some(AnyFile));
                current.signals_mut().mark_dirty(Dirty::Signals);
            }
            Self::Take { .. } => {
                request.survive_ignored_signals();
                request.limit_time(current, 2, Limit::Span);
            }
            Self::ReturnFromHandler => request.forget(),
        }
        Ok(Route::Kernel)
    }

    fn leave(&mut self, current: &mut Current<'_>, exit: &mut Exit) -> nix::Result<Effect> {
        if let (Self::Take { info, .. }, 1.., process) = (&*self, exit.result, current.process())
            && let Some(head) = current
                .memory()
                .read(*info)
                .ok()
                .and_then(|it| current.clock_mut().timers_mut().with_overruns(process, it))
        {
            current.memory().write(*info, head)?;
        }
        if let (Self::Send { victims, .. }, 0) = (&*self, exit.result) {
            victims.iter().for_each(|&it| current.signals_mut().defer_kill(it));
        }
        current.acquire(match *self {
            Self::Send { target, .. } if exit.failed_with(ESRCH) => {
                current.tasks().process_by_pid(target).map(Life)
            }
            Self::Take { .. } => Some(Signal(current.process(), exit.result as i32)),
            _ => None,
        });
        Ok(if self.writes() { Effect::Progress } else { Effect::None })
    }

    fn awaited(&self, _: &Current<'_>) -> Option<Awaited> {
        Some(Awaited::Signal)
    }

    fn waits(&self, _: &Current<'_>) -> WaitsFor {
        WaitsFor::TheRun
    }
}

impl SignalCall {
    /// The signals that would end its wait at once. `None` if it does not only wait for some.
    fn awaited_and_pending(&self, current: &Current<'_>) -> Option<u64> {
        let tracee = current.tracee();
        let awaited = match *self {
            _ if current.has_siblings() => return None,
            Self::Suspend { mask: Some(mask) } => {
                !current.memory().read::<1>(mask).ok()?[0] & !tracee.dispositions().ignored.0
            }
            Self::Take { set, is_timed: false, .. } => current.memory().read::<1>(set).ok()?[0],
            _ => return None,
        };
        Some(awaited & tracee.pending_signals().ok()?.0)
    }
}

/// Those that SIGKILL would end while its sender runs on, so that its SIGCHLD could come at any
/// instruction. We kill them ourselves, when the step is over.
fn victims_of_sigkill(current: &Current<'_>, target: i32) -> Vec<ProcessId> {
    let tasks = current.tasks();
    let is_hit = |&process: &ProcessId| match target {
        ..-1 => getpgid(Some(tasks.leader(process).0))
            .is_ok_and(|it| it.as_raw() == target.wrapping_neg()),
        _ => tasks.process_by_pid(target) == Some(process),
    };
    let hit = Vec::from_iter(tasks.living_processes().into_iter().filter(is_hit));
    if hit.contains(&current.process()) { Vec::new() } else { hit }
}
