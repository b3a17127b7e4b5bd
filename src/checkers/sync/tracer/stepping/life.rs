//! The creation and the end of threads and processes.

use std::os::unix::process::ExitStatusExt;
use std::process::ExitStatus;

use nix::errno::Errno;
use nix::libc::{AT_EXECFN, AT_IGNORE, AT_NULL, AT_RANDOM, AT_SYSINFO_EHDR};

use super::{calls, threads, waking};
use crate::checkers::os::process::{Descriptor, descriptors};
use crate::checkers::os::system_v::semaphore_value;
use crate::checkers::os::tracing::launch::Refusal;
use crate::checkers::os::tracing::tracee::Tracee;
use crate::checkers::os::tracing::tracer::Stop;
use crate::checkers::sync::arch::{Registers, hidden_features};
use crate::checkers::sync::model::effect::{Effect, Object, Part, Use};
use crate::checkers::sync::model::fact::{Fact, LockVerb};
use crate::checkers::sync::model::footprint::Incompleteness;
use crate::checkers::sync::model::ids::{Lock, ProcessId, SetMember, TaskId};
use crate::checkers::sync::model::record::Ending;
use crate::checkers::sync::model::trace::{Event, Note};
use crate::checkers::sync::symbols::stacks::Symbols;
use crate::checkers::sync::tracer::effects;
use crate::checkers::sync::tracer::effects::declare::DeclaresEffects;
use crate::checkers::sync::tracer::effects::locks;
use crate::checkers::sync::tracer::plan::Plan;
use crate::checkers::sync::tracer::state::clock::timers::TimerId;
use crate::checkers::sync::tracer::state::current::Current;
use crate::checkers::sync::tracer::state::current::clock::UsesClock;
use crate::checkers::sync::tracer::state::current::files::UsesFiles;
use crate::checkers::sync::tracer::state::current::locks::UsesLocks;
use crate::checkers::sync::tracer::state::current::memory::UsesWatchedMemory;
use crate::checkers::sync::tracer::state::current::random::UsesRandom;
use crate::checkers::sync::tracer::state::current::search::UsesSearch;
use crate::checkers::sync::tracer::state::current::signals::UsesSignals;
use crate::checkers::sync::tracer::state::current::symbols::UsesSymbols;
use crate::checkers::sync::tracer::state::current::tasks::UsesTasks;
use crate::checkers::sync::tracer::state::current::trace::UsesTrace;
use crate::checkers::sync::tracer::state::journal::AbortReason;
use crate::checkers::sync::tracer::state::machine::Machine;
use crate::checkers::sync::tracer::state::memory::private::PrivateMemory;
use crate::checkers::sync::tracer::state::memory::space::Space;
use crate::checkers::sync::tracer::state::serials::KernelId;
use crate::checkers::sync::tracer::state::signals::Dirty;
use crate::checkers::sync::tracer::state::tasks::task::{Next, State, Task};
use crate::checkers::sync::tracer::state::tasks::thread::Thread;
use crate::support::error::Error;

/// What a `fork` or a `clone` makes.
#[derive(Clone, Copy)]
pub struct Offspring {
    pub shares_memory: bool,
    pub is_thread: bool,
    /// Where the kernel writes a new thread's id.
    pub id_address: u64,
}

pub fn begin(plan: &Plan<'_>, symbols: &mut Symbols) -> Result<Machine, Error> {
    let (mut tracer, mut output) = Default::default();
    let tracees = plan.launch(&mut tracer, &mut output)?;
    let mut machine = Machine::new(tracer, output, std::mem::take(symbols), plan);
    let begin = |tracee: Tracee| {
        plan.isolation.borrow_mut().pids.add(tracee.0);
        let id = machine.add_first_task(Thread::new(tracee, Registers::of(tracee)?));
        make_repeatable(&mut machine.as_task(id))
    };
    if let Err(cause) = tracees.into_iter().try_for_each(begin) {
        (_, *symbols) = machine.shut_down(Ending::StoppedEarly);
        return Err(plan.explain(&Refusal::Trace(cause)));
    }
    Ok(machine)
}

/// Does something with a task, if it lives. It may turn out to have been killed.
pub fn attend(
    machine: &mut Machine,
    id: TaskId,
    act: impl FnOnce(&mut Current<'_>) -> nix::Result<()>,
) {
    let current = &mut machine.as_task(id);
    match current.state().map(|_| act(current)) {
        Some(Err(cause)) if cause != Errno::ESRCH => {
            current.journal_mut().abort_run(AbortReason::Refusal(cause))
        }
        Some(Err(_)) if current.state().is_some() => await_death(current),
        _ => {}
    }
    if let Some(cause) = current.symbols().failure() {
        let way_out = "make the program and its libraries readable, and raise the limit on open files (ulimit -n)";
        current.journal_mut().abort_run(AbortReason::Failed(Error::system(
            "read the program's code",
            cause,
            way_out,
        )));
    }
}

/// The task's `fork` or `clone` has made a thread. Gives that thread's process.
pub fn birth(parent: &mut Current<'_>, offspring: Offspring) -> nix::Result<ProcessId> {
    let (tracee, forker) = (parent.tracee().event_subject()?, parent.task().actor());
    parent.files().isolation().borrow_mut().pids.add(tracee.0);
    let (mut process, mut space) = (forker.process, parent.task().space());
    if !offspring.is_thread {
        process = parent.tasks_mut().add_process(tracee, Some(forker.process));
        parent.note(Note::Starts(process));
    }
    if !offspring.shares_memory {
        threads::update(parent, PrivateMemory::expect_signals);
        let (copy, forking) = (parent.space().forked(), parent.tracee());
        space = parent.watched_mut().add_space(copy);
        if let Some(stdout) = parent.symbols().stdout(parent.space().code()) {
            parent.files_mut().buffers_mut().fork(forker, forking, stdout, process);
        }
    }
    // A task that is killed as it is created is found dead like any other.
    let registers = parent.tasks_mut().tracer().expect(tracee).and_then(|_| Registers::of(tracee));
    let mut thread = Thread::new(tracee, registers.unwrap_or(parent.registers()));
    if offspring.shares_memory {
        thread.share_memory_with(parent.task().thread());
    }
    let whereabouts = parent.task().whereabouts();
    let child = parent.tasks_mut().add(|id| Task::new(id, thread, process, space, whereabouts));
    if offspring.is_thread {
        parent.tasks_mut().note_id_address(child, offspring.id_address);
        threads::start(parent, child, offspring.id_address);
        if !parent.space().has_threads() {
            parent.space_mut().note_thread();
            calls::watch(parent)?;
            if parent.search().is_some_and(|it| it.sees_output()) {
                // What the threads print is mixed in one buffer, where its order cannot be seen.
                parent.doubt(Incompleteness::UnseenOutput);
            }
        }
    } else {
        parent.declare([Use::Add.of(Object::Life(process))]);
        let signal_stack = parent.task().tracking().signal_stack.clone();
        let child = &mut parent.other(child);
        child.task_mut().tracking_mut().signal_stack = signal_stack;
        threads::update(child, PrivateMemory::expect_signals);
        child.synchronise(Use::Await.of(Object::Life(process)));
    }
    Ok(process)
}

/// The task has replaced its program, and is now its process's only thread, with the id `tracee`.
pub fn exec(current: &mut Current<'_>, tracee: Tracee) -> nix::Result<()> {
    let (id, process) = (current.id, current.process());
    current.tasks_mut().remove(|task| task.id() != id && task.actor().process == process);
    leave_program(current);
    current.clock_mut().timers_mut().remove(process, |timer| matches!(timer, TimerId::Posix(_)));
    let space = current.watched_mut().add_space(Space::default());
    let thread = Thread::new(tracee, current.registers());
    current.task_mut().enter_program(thread, space);
    current.thread().refresh(false).and_then(|()| make_repeatable(current))
}

/// `--inject`: a signal from outside.
pub fn inject(machine: &mut Machine, victims: &[ProcessId], signal: i32) {
    for &victim in victims {
        let first = machine.tasks.of(victim).next();
        first.into_iter().for_each(|id| machine.as_task(id).note(Note::Injected { signal }));
        machine.tasks.leader(victim).signal(signal);
    }
    machine.signals.mark_dirty(Dirty::Signals);
}

/// Waits for a task that has been killed, or is on its way out.
pub fn await_death(current: &mut Current<'_>) {
    let tracee = current.tracee();
    loop {
        match current.tasks_mut().tracer().wait(tracee) {
            Some(Stop::Ended(status)) => return death(current, status),
            Some(_) => _ = tracee.resume(0),
            // If it is stopped after all, it is in a state that we cannot go on from.
            None if !current.tasks_mut().tracer().has_news_of(tracee)
                && Registers::of(tracee).is_ok() =>
            {
                return current.journal_mut().abort_run(AbortReason::Refusal(Errno::EIO));
            }
            None => {}
        }
    }
}

pub fn death(dead: &mut Current<'_>, status: ExitStatus) {
    let (id, actor) = (dead.id, dead.task().actor());
    if let Some(signal) = status.signal().filter(|&it| dead.task().has_brought_on_itself(it)) {
        dead.note(Note::Crashes);
        dead.journal_mut().abort_run(AbortReason::Crash(actor, signal));
    }
    dead.drain_output();
    threads::note_death(dead);
    waking::release_waiters(dead);
    dead.declare([Use::Add.of(Object::EndOf(id)).unsynchronised()]);
    if dead.is_leader() {
        let undone = dead.locks().undone(actor.process);
        let exit = status.code().map(|status| Note::Exits { status });
        let end = exit.unwrap_or(Note::Dies { signal: status.signal().unwrap_or(0) });
        // The kernel tells the end at the first thread, whichever has brought it about.
        let ender = dead.space().has_threads().then(|| dead.journal().ender(actor.process));
        dead.journal_mut().record(ender.flatten().unwrap_or(actor), Event::Note(end));
        dead.declare(effects_of_death(dead, &undone));
        for (semaphore, sum) in undone.into_iter().filter(|it| it.1 != 0) {
            let verb = if sum > 0 { LockVerb::TakesBack } else { LockVerb::GivesBack };
            dead.tell_of_lock(
                Lock::SystemV(semaphore),
                verb,
                semaphore_value(semaphore.set, semaphore.number),
            );
        }
        leave_program(dead);
        dead.clock_mut().timers_mut().remove(actor.process, |_| true);
        dead.tasks_mut().end_process(actor.process, status);
        let tracees = Vec::from_iter(dead.tasks().all().map(|task| task.thread().tracee()));
        dead.clock_mut().timers_mut().disarm_closed_files(|inode| {
            // In doubt a timer stays armed, so that no wait for it is called a deadlock.
            let is_in = |open: Vec<Descriptor>| open.iter().any(|it| it.inode == inode);
            tracees.iter().any(|tracee| descriptors(tracee.0).map_or(true, is_in))
        });
    }
    dead.tasks_mut().remove(|task| task.id() == id);
    dead.tasks_mut().note_progress();
    dead.signals_mut().mark_dirty(Dirty::Signals);
}

/// `undone` are the changes to System V semaphores that the kernel takes back.
fn effects_of_death(dead: &Current<'_>, undone: &[(SetMember, i32)]) -> Vec<Effect> {
    let mut effects = effects::of_state_change(dead);
    for &(semaphore, _) in undone {
        let status = dead.kernel_object(Part::Status, KernelId::SemaphoreSet(semaphore.set));
        let value = locks::object_of(dead, Lock::SystemV(semaphore));
        effects.extend([Use::Write.of(value).without_acquire(), Use::Add.of(status)]);
    }
    // These children get a signal, unless they have ended first.
    let children = dead.tasks().children_that_heed(dead.process());
    effects.extend(children.map(|it| Use::Read.of(Object::Life(it)).unsynchronised()));
    effects
}

/// What an `exec` and an end have in common.
fn leave_program(current: &mut Current<'_>) {
    let process = current.process();
    current.files_mut().buffers_mut().forget(process);
    let changed = [
        Object::Life(process),
        Object::Closings,
        Object::Streams,
        Object::Attachments,
        Object::Everything,
    ];
    current.declare(changed.map(|it| Use::Add.of(it)));
    current.declare([Use::Write.of(Object::Running(process))]);
    let parent = current.tasks().iter().find(|(_, it)| it.state() == State::InVfork(process));
    if let Some(id) = parent.map(|(id, _)| id) {
        let parent = &mut current.other(id);
        parent.hold_before(Next::FinishSyscall);
        parent.synchronise(Use::Await.of(Object::Life(process)));
    }
}

/// In a new program's stack, hides the vDSO, so that reading a clock is a system call, and replaces
/// the kernel's random bytes.
fn make_repeatable(current: &mut Current<'_>) -> nix::Result<()> {
    const WORD: u64 = 8;
    if !current.registers().is_64_bit() {
        current.journal_mut().abort_run(AbortReason::Not64Bit);
        return Ok(());
    }
    let (stack, mut random) = (current.registers().stack(), [0; 16]);
    current.fill_at_random(&mut random);
    let word =
        |address: u64| current.task().thread().page_cache().word(address).ok_or(nix::Error::ESRCH);
    let mut program = None;
    let mut address = stack + (word(stack)? + 2) * WORD;
    // The environment ends with a null, and the auxiliary vector follows.
    while word(address)? != 0 {
        address += WORD;
    }
    for entry in (address + WORD..).step_by(2 * WORD as usize) {
        match word(entry)? {
            AT_NULL => break,
            AT_EXECFN => program = current.memory().text(word(entry + WORD)?),
            AT_SYSINFO_EHDR => current.memory().write(entry, [AT_IGNORE])?,
            AT_RANDOM => current.memory().write_bytes(word(entry + WORD)?, &random)?,
            key if hidden_features(key) != 0 => current
                .memory()
                .write(entry + WORD, [word(entry + WORD)? & !hidden_features(key)])?,
            _ => {}
        }
    }
    current.task().thread().page_cache().forget();
    let path = program.unwrap_or_default().to_string_lossy().into_owned();
    current.tell(Fact::Runs(path.rsplit('/').next().unwrap_or_default().to_owned()));
    Ok(())
}
