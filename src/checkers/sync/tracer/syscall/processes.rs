//! Starting processes and threads, replacing a program, and waiting for a child.

use nix::libc::{self, CLONE_THREAD, CLONE_UNTRACED, CLONE_VM};

use nix::errno::Errno;

use super::call::prelude::*;
use crate::checkers::os::process::has_our_limits;
use crate::checkers::os::process::signal_status;
use crate::checkers::os::tracing::tracee::SignalSet;
use crate::checkers::sync::arch::result::ignores_result;
use crate::checkers::sync::model::ids::ProcessId;
use crate::checkers::sync::tracer::state::current::search::UsesSearch;
use crate::checkers::sync::tracer::state::current::symbols::UsesSymbols;
use crate::checkers::sync::tracer::state::current::tasks::UsesTasks;
use crate::checkers::sync::tracer::state::current::trace::UsesTrace;
use crate::checkers::sync::tracer::state::footprints::reaping::Reaping;
use crate::checkers::sync::tracer::state::journal::AbortReason;
use crate::checkers::sync::tracer::stepping::life::Offspring;
use crate::checkers::sync::tracer::stepping::{pointers, spin};
use crate::support::error::Error;

const MOST_ARGUMENTS: u64 = 1024;

enum ProcessCall {
    Fork {
        flags: i32,
    },
    Clone {
        flags: i32,
        id_address: u64,
    },
    /// The rest is in the struct at `address`, and is known once it is entered.
    Clone3 {
        address: u64,
        flags: i32,
        id_address: u64,
    },
    Exec {
        path: u64,
        arguments: u64,
        program: Option<String>,
        file: Option<Box<OpenFile>>,
    },
    Exit,
    /// With `waitid`, the child is not the result but in the `siginfo_t` at `info`.
    Wait {
        info: Option<u64>,
        pid: i32,
        may_wait: bool,
        /// It is for any child, and gives no more than its pid and its status.
        is_plain: bool,
        gives_status: bool,
        /// How it uses what it waits on. A search works that out when the call is entered.
        how: Option<Use>,
    },
    GetParent,
}

pub fn decode(number: Sysno, arguments: Arguments) -> Decoded {
    Some(Box::new(match number {
        Sysno::fork => ProcessCall::Fork { flags: 0 },
        Sysno::vfork => ProcessCall::Fork { flags: CLONE_VM },
        Sysno::clone => ProcessCall::Clone { flags: arguments.int(0), id_address: arguments.0[2] },
        Sysno::clone3 => ProcessCall::Clone3 { address: arguments.0[0], flags: 0, id_address: 0 },
        Sysno::execve => ProcessCall::Exec {
            path: arguments.0[0],
            arguments: arguments.0[1],
            program: None,
            file: None,
        },
        Sysno::exit | Sysno::exit_group => ProcessCall::Exit,
        Sysno::wait4 => ProcessCall::Wait {
            info: None,
            pid: arguments.int(0),
            may_wait: arguments.int(2) & !(libc::WUNTRACED | libc::WCONTINUED) == 0,
            is_plain: (arguments.int(0), arguments.int(2), arguments.0[3]) == (-1, 0, 0),
            gives_status: arguments.0[1] != 0,
            how: None,
        },
        Sysno::waitid => {
            let pid = if arguments.int(0) == libc::P_PID as i32 { arguments.int(1) } else { 0 };
            ProcessCall::Wait {
                info: Some(arguments.0[2]),
                pid,
                may_wait: false,
                is_plain: false,
                gives_status: true,
                how: None,
            }
        }
        Sysno::getppid => ProcessCall::GetParent,
        _ => return None,
    }))
}

/// A refused `fork` says nothing about the program, unless that has lowered its own limits.
fn refuse_unless_self_imposed(current: &mut Current<'_>, cause: Errno) {
    if has_our_limits(current.tracee().0) {
        let way_out = "raise the limit on processes (ulimit -u) or on memory, or give it less work";
        let error = Error::system("let the program start a process or a thread", cause, way_out);
        current.journal_mut().abort_run(AbortReason::Failed(error));
    }
}

impl Syscall for ProcessCall {
    fn effects(&self, caller: &Current<'_>, exit: Option<&Exit>) -> Vec<Effect> {
        match *self {
            Self::Fork { .. } | Self::Clone { .. } | Self::Clone3 { .. } => {
                vec![Write.of(Object::Births), Add.of(Object::Attachments).unsynchronised()]
            }
            Self::Wait { how, .. } => {
                let awaited = how.map(|it| it.of(self.awaited_object(caller)).unsynchronised());
                let learnt = exit.and_then(|exit| match self.reported_child(caller, exit) {
                    Some(child) if caller.tasks().status(child).is_some() => {
                        Some(Write.of(Object::Life(child)))
                    }
                    Some(child) => Some(Read.of(Object::Life(child))),

                    None if exit.failed_with(libc::ECHILD) => {
                        Some(Read.of(Object::ChildrenOf(caller.process())))
                    }
                    None => None,
                });
                awaited.into_iter().chain(learnt).collect()
            }
            Self::GetParent => {
                let has_ended = |parent: ProcessId| caller.tasks().status(parent).is_some();
                Vec::from_iter(
                    caller
                        .parent()
                        .map(|it| Read.of(Object::Life(it)).synchronising_if(has_ended(it))),
                )
            }
            // The end of a program declares its effects when it has come.
            Self::Exit => Vec::new(),
            // The file must not be written meanwhile, nor be open for that.
            Self::Exec { ref file, .. } => {
                let parts = [Part::Contents, Part::Closing { of_writer: true }];
                let read = |part: Part| {
                    Some(Read.of(file.as_ref()?.object(caller, part)).unsynchronised())
                };
                parts.into_iter().filter_map(read).collect()
            }
        }
    }

    fn condition(&self, current: &mut Current<'_>) -> Option<EnablingCondition> {
        let zombies = self.zombies_if_sure_to_wait(current);
        let is_met = self.living_children_if_blind(current).map_or(zombies? > 0, |it| it == 0);
        Some(EnablingCondition { object: self.awaited_object(current), is_met, need: None })
    }

    fn makes_progress(&self) -> bool {
        !matches!(self, Self::GetParent)
    }

    fn enter(&mut self, current: &mut Current<'_>, request: &mut Request) -> nix::Result<Route> {
        // A child starts with its parent's registers, and must not get ours.
        if self.offspring().is_some() {
            request.keep_addresses();
        }
        if current.footprints().is_some() {
            let used = self.use_of_awaited(current);
            if let Self::Wait { how, .. } = self {
                *how = used;
            }
        }
        match self {
            // Or the child could be neither held nor ended.
            Self::Clone { .. } => request.set(0, request.given().0[0] & !(CLONE_UNTRACED as u64)),
            Self::Clone3 { address, flags, id_address } => {
                let [given, _, _, of_id] = current.memory().read(*address)?;
                (*flags, *id_address) = (given as i32, of_id);
            }
            Self::Exit => pointers::take_last_look(current),
            Self::Exec { path, arguments, program, file } => {
                let named = request.paths.first().map(|it| &it.lookup.path);
                *file = named.and_then(|it| OpenFile::named(current, it)).map(Box::new);
                *program = current.memory().text(*path).map(|it| it.to_string_lossy().into_owned());
                pointers::take_last_look(current);
                spin::allow_counter_reads(current)?;
                let slots = (0..MOST_ARGUMENTS).map(|index| arguments.wrapping_add(8 * index));
                let slots = slots
                    .take_while(|&slot| current.memory().read(slot).is_ok_and(|word| word != [0]));
                slots.for_each(|slot| request.alias_pointer_at(current, slot));
            }
            _ => {}
        }
        Ok(Route::Kernel)
    }

    fn leave(&mut self, current: &mut Current<'_>, exit: &mut Exit) -> nix::Result<Progress> {
        let is_refused = exit.failed_with(libc::EAGAIN) || exit.failed_with(libc::ENOMEM);
        if is_refused && self.offspring().is_some() {
            refuse_unless_self_imposed(current, Errno::from_raw(-exit.result as i32));
        }
        if let Some(child) = self.reported_child(current, exit)
            && current.tasks().status(child).is_some()
        {
            current.tell(Fact::Reaps(child));
            let parent = current.process();
            current.tasks_mut().note_reaped(child);
            let tasks = current.tasks();
            let status = tasks
                .status(child)
                .filter(|_| matches!(self, Self::Wait { gives_status: true, .. }));
            let is_last = tasks.unreaped_children(parent).next().is_none();
            if let Some(reaping) = reaping(current) {
                reaping.note_reaped(parent, child, status, is_last);
            }
        }
        if matches!(self, Self::Wait { info: None, .. }) && exit.result == 0 {
            return Ok(Progress::None);
        }
        Ok(if self.makes_progress() { Progress::Made } else { Progress::None })
    }

    fn awaited(&self, _: &Current<'_>) -> Option<Awaited> {
        matches!(self, Self::Wait { .. }).then_some(Awaited::Child)
    }

    fn subject(&self) -> Option<Subject> {
        if let Self::Exec { program, .. } = self {
            program.clone().map(Subject::Name)
        } else {
            None
        }
    }

    fn waits(&self, _: &Current<'_>) -> WaitsFor {
        if matches!(self, Self::Wait { .. }) { WaitsFor::TheRun } else { WaitsFor::Nobody }
    }

    fn offspring(&self) -> Option<Offspring> {
        let (flags, id_address) = match *self {
            Self::Fork { flags } => (flags, 0),
            Self::Clone { flags, id_address } | Self::Clone3 { flags, id_address, .. } => {
                (flags, id_address)
            }
            _ => return None,
        };
        Some(Offspring {
            shares_memory: flags & CLONE_VM != 0,
            is_thread: flags & CLONE_THREAD != 0,
            id_address,
        })
    }
}

impl ProcessCall {
    /// `None` unless it may be part of a loop that a search takes for one wait. See `reaping`.
    fn living_children_if_blind(&self, current: &mut Current<'_>) -> Option<usize> {
        let is_plain =
            matches!(self, Self::Wait { is_plain: true, .. }) && reaping(current).is_some();
        (is_plain && ignores_whom_it_reaps(current)).then_some(())?;
        let zombies = self.zombies_if_sure_to_wait(current)?;
        let parent = current.process();
        let children = current.tasks().unreaped_children(parent).count();
        if children > 1 {
            reaping(current)?.note_loop(parent);
        }
        Some(children - zombies)
    }

    /// How a wait that is being entered uses the object that it waits on.
    fn use_of_awaited(&self, current: &mut Current<'_>) -> Option<Use> {
        matches!(self, Self::Wait { .. }).then_some(())?;
        let (zombies, process) = (self.zombies_if_sure_to_wait(current), current.process());
        match self.living_children_if_blind(current) {
            Some(0) => Some(Await),
            // It was held back until nobody else could go on, and so comes after all.
            Some(_) if zombies > Some(0) => None,
            Some(_) => Some(Read),
            None => {
                reaping(current).into_iter().for_each(|it| it.note_other_wait(process));
                Some(if zombies == Some(1) { Await } else { Read })
            }
        }
    }

    /// The child that a wait has told of.
    fn reported_child(&self, current: &Current<'_>, exit: &Exit) -> Option<ProcessId> {
        let pid = match *self {
            Self::Wait { info: None, .. } => exit.result as i32,
            Self::Wait { info: Some(info), .. } if exit.result == 0 => {
                current.memory().read::<3>(info).ok()?[2] as i32
            }
            _ => return None,
        };
        current.tasks().process_by_pid(pid)
    }

    fn awaited_object(&self, current: &Current<'_>) -> Object {
        let named = match *self {
            Self::Wait { pid: pid @ 1.., .. } => current.tasks().process_by_pid(pid),
            _ => None,
        };
        named.map_or(Object::ChildrenOf(current.process()), Object::Life)
    }

    /// If a wait is sure to last until one of its children has ended: how many have.
    fn zombies_if_sure_to_wait(&self, current: &Current<'_>) -> Option<usize> {
        let (process, tasks) = (current.process(), current.tasks());
        let Self::Wait { pid, may_wait, .. } = *self else { return None };
        let named = tasks.process_by_pid(pid).filter(|_| pid > 0);
        let children = Vec::from_iter(
            tasks.unreaped_children(process).filter(|&it| pid == -1 || Some(it) == named),
        );
        let zombies = children.iter().filter(|&&it| tasks.status(it).is_some()).count();
        // Where SIGCHLD is ignored there are no zombies, and a second thread may take one away.
        let is_plain = || {
            !current.has_siblings()
                && signal_status(current.tracee().0)
                    .is_ok_and(|it| !SignalSet(it.ignored).contains(libc::SIGCHLD))
        };
        let is_sure = may_wait
            && !children.iter().any(|&it| tasks.has_stopped(it))
            && !children.is_empty()
            && (zombies == 0 || is_plain());
        is_sure.then_some(zombies)
    }
}

/// `None` unless the run is part of a search that takes a loop of waits for one wait.
fn reaping<'a>(current: &'a mut Current<'_>) -> Option<&'a mut Reaping> {
    current.footprints()?.reaping.as_mut()
}

/// It is in a wait that its own code has called, and that code does not look at the pid.
fn ignores_whom_it_reaps(current: &mut Current<'_>) -> bool {
    if !matches!(current.site().callee.as_deref(), Some("wait" | "waitpid")) {
        return false;
    }
    let (returns, page_cache) =
        (current.stack().return_addresses(), current.task().thread().page_cache());
    ignores_result(&returns, |it| Some(page_cache.instruction(it)?.fate_of_result()))
}
