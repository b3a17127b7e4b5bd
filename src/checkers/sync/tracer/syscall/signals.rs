//! Sending signals and waiting for them. None may reach a process outside the run.

use nix::libc::{ESRCH, SA_SIGINFO, SIG_IGN, SIGCHLD, SIGKILL};
use nix::unistd::getpgid;

use super::call::prelude::*;
use crate::checkers::os::tracing::tracee::SignalSet;
use crate::checkers::sync::model::ids::ProcessId;
use crate::checkers::sync::tracer::effects::declare::DeclaresEffects;
use crate::checkers::sync::tracer::state::current::clock::UsesClock;
use crate::checkers::sync::tracer::state::current::search::UsesSearch;
use crate::checkers::sync::tracer::state::current::signals::UsesSignals;
use crate::checkers::sync::tracer::state::current::tasks::UsesTasks;
use crate::checkers::sync::tracer::state::current::trace::UsesTrace;
use crate::checkers::sync::tracer::state::signals::Dirty;
use crate::checkers::sync::tracer::state::tasks::Interest;

enum SignalCall {
    /// `target` is as for `kill`, and the signal is argument `index`.
    Send {
        target: i32,
        signal: i32,
        index: usize,
        /// The processes that SIGKILL is to end after the step, if the call succeeds.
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
    /// Only a search reads the mask as it was before.
    Mask {
        before: Option<SignalSet>,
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
        Sysno::rt_sigprocmask => SignalCall::Mask { before: None },
        Sysno::rt_sigreturn => SignalCall::ReturnFromHandler,
        _ => return None,
    }))
}

impl Syscall for SignalCall {
    fn is_step(&self, current: &Current<'_>) -> bool {
        match self {
            Self::ReturnFromHandler => false,
            Self::SetAction { .. } | Self::Mask { .. } => current.is_concurrent(),
            _ => true,
        }
    }

    fn effects(&self, caller: &Current<'_>, exit: Option<&Exit>) -> Vec<Effect> {
        let process = caller.process();
        let pending = Read.of(Object::Signals(process)).unsynchronised();
        match (self, exit) {
            (&Self::Send { target, signal, .. }, _) => {
                effects_of_sending(caller, target, signal, exit)
            }
            (&Self::SetAction { signal, action }, _) if action != 0 => {
                vec![Write.of(Object::Signal(process, signal)).unsynchronised()]
            }
            (&Self::Mask { before: Some(before) }, Some(_)) => {
                let after = caller.tracee().blocked_signals();
                let changed = SignalSet(after.map_or(u64::MAX, |it| it.0 ^ before.0));
                let signals = (1..=64).filter(|&it| changed.contains(it));
                signals.map(|it| Read.of(Object::Signal(process, it)).unsynchronised()).collect()
            }
            (Self::Take { .. }, Some(&Exit { result: signal @ 1.. })) => {
                let taken = Write.of(Object::Signals(process)).unsynchronised();
                vec![taken, Read.of(Object::Signal(process, signal as i32))]
            }
            (Self::Suspend { .. } | Self::Take { .. }, _) => vec![pending],
            _ => Vec::new(),
        }
    }

    fn may_change_descriptors(&self) -> bool {
        false
    }

    fn condition(&self, current: &mut Current<'_>) -> Option<EnablingCondition> {
        let is_met = self.awaited_and_pending(current)? != 0;
        Some(EnablingCondition { object: Object::Signals(current.process()), is_met, need: None })
    }

    fn makes_progress(&self) -> bool {
        !matches!(self, Self::Send { signal: 0, .. } | Self::SetAction { .. } | Self::Mask { .. })
    }

    fn enter(&mut self, current: &mut Current<'_>, request: &mut Request) -> nix::Result<Route> {
        let process = current.process();
        match *self {
            Self::Send { signal: 0, .. } | Self::Suspend { .. } => {}
            Self::Mask { ref mut before } => {
                if current.footprints().is_some() {
                    *before = Some(current.tracee().blocked_signals()?);
                }
            }
            Self::SetAction { signal, action } => {
                if let Ok([handler, flags]) = current.memory().read(action)
                    && handler > SIG_IGN as u64
                {
                    current.tell(Fact::SetsHandler(signal));
                    if signal == SIGCHLD {
                        let has_info = flags & SA_SIGINFO as u64 != 0;
                        let interest =
                            if has_info { Interest::WhoSentIt } else { Interest::ThatItCame };
                        current.tasks_mut().note_interest_in_children(process, interest);
                    }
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

                current.signals_mut().mark_dirty(Dirty::Signals);
            }
            Self::Take { .. } => {
                request.survive_ignored_signals();
                request.limit_time(current, 2, Limit::Span);
            }
            Self::ReturnFromHandler => {
                current.tell(Fact::LeavesHandler);
                // It changes the mask back, as a part of the handler's last step.
                current.declare([Read.of(Object::Signals(process)).unsynchronised()]);
                request.forget();
            }
        }
        Ok(Route::Kernel)
    }

    fn leave(&mut self, current: &mut Current<'_>, exit: &mut Exit) -> nix::Result<Progress> {
        if let (Self::Take { info, .. }, 1.., process) = (&*self, exit.result, current.process())
            && let Some(head) = current
                .memory()
                .read(*info)
                .ok()
                .and_then(|it| current.clock_mut().timers_mut().with_overruns(process, it))
        {
            current.memory().write(*info, head)?;
        }
        if current.search().is_some() && self.may_take_sigchld_unhandled(current)? {
            let process = current.process();
            current.tasks_mut().note_interest_in_children(process, Interest::WhoSentIt);
        }
        if let (Self::Send { victims, .. }, 0) = (&*self, exit.result) {
            victims.iter().for_each(|&it| current.signals_mut().defer_kill(it));
        }

        Ok(if self.makes_progress() { Progress::Made } else { Progress::None })
    }

    fn awaited(&self, _: &Current<'_>) -> Option<Awaited> {
        Some(Awaited::Signal)
    }

    fn waits(&self, _: &Current<'_>) -> WaitsFor {
        WaitsFor::TheRun
    }
}

impl SignalCall {
    /// A SIGCHLD that is blocked and has no handler is probably meant for `sigwait` or a `signalfd`.
    fn may_take_sigchld_unhandled(&self, current: &Current<'_>) -> nix::Result<bool> {
        let is_unhandled =
            current.tasks().interest_in_children(current.process()) == Interest::None;
        Ok(match self {
            Self::Mask { .. } => {
                is_unhandled && current.tracee().blocked_signals()?.contains(SIGCHLD)
            }
            other => matches!(other, Self::Take { .. }),
        })
    }

    /// The signals that would end its wait at once. `None` if it does not only wait for some.
    fn awaited_and_pending(&self, current: &Current<'_>) -> Option<u64> {
        let tracee = current.tracee();
        let awaited = match *self {
            _ if current.has_siblings() => return None,
            Self::Suspend { mask: Some(mask) } => {
                !current.memory().read::<1>(mask).ok()?[0] & !tracee.dispositions().ok()?.ignored.0
            }
            Self::Take { set, is_timed: false, .. } => current.memory().read::<1>(set).ok()?[0],
            _ => return None,
        };
        Some(awaited & tracee.pending_signals().ok()?.0)
    }
}

/// `target` is as for `kill`. What becomes of the signal shows in the process that gets it.
fn effects_of_sending(
    caller: &Current<'_>,
    target: i32,
    signal: i32,
    exit: Option<&Exit>,
) -> Vec<Effect> {
    let is_gone = exit.is_some_and(|it| it.failed_with(ESRCH));
    let (mut effects, targets) = match target {
        1.. => (Vec::new(), Vec::from_iter(caller.tasks().process_by_pid(target))),
        _ => (
            vec![Read.of(Object::Births)],
            (0..caller.tasks().processes_born() as u16).map(ProcessId).collect(),
        ),
    };
    for target in targets {
        effects.push(Read.of(Object::Life(target)).synchronising_if(is_gone));
        if signal != 0 {
            // Of two senders the target is told of the first, so they do not commute.
            effects.push(Write.of(Object::Signal(target, signal)).without_acquire());
            effects.push(Add.of(Object::Signals(target)));
        }
    }
    effects
}

/// The processes that SIGKILL would end while its sender runs on, so that SIGCHLD could come at any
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
