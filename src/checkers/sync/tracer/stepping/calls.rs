//! Calls of the C library that leave no other trace: on a private lock, or with a name that the
//! library itself refuses. A breakpoint catches each on its way in, and another on its way out.

use super::naming::{name_lock, name_private};
use super::{errno, handlers, locking, patching, spurious, suspension, threads};
use crate::checkers::sync::model::fact::{Fact, Failure, LockEvent, LockVerb, Subject};
use crate::checkers::sync::model::footprint::Incompleteness;
use crate::checkers::sync::model::ids::{Actor, Lock};
use crate::checkers::sync::model::library::{Function, Primitive, Purpose};
use crate::checkers::sync::model::record::Segment;
use crate::checkers::sync::model::trace::{Access, AccessKind, Direction, Event, Note};
use crate::checkers::sync::tracer::effects::declare::DeclaresEffects;
use crate::checkers::sync::tracer::effects::locks::{is_once_done, object_of};
use crate::checkers::sync::tracer::state::current::Current;
use crate::checkers::sync::tracer::state::current::memory::UsesWatchedMemory;
use crate::checkers::sync::tracer::state::current::search::UsesSearch;
use crate::checkers::sync::tracer::state::current::symbols::UsesSymbols;
use crate::checkers::sync::tracer::state::current::trace::UsesTrace;
use crate::checkers::sync::tracer::state::tasks::caught_call::Call;
use crate::checkers::sync::tracer::state::tasks::task::Next;

/// A process with one thread is seldom so busy with locks, and we stop watching it.
const MOST_HITS: u32 = 2000;

/// The C library has been loaded, or the process has got a second thread.
pub fn watch(current: &mut Current<'_>) -> nix::Result<()> {
    let with_locks = current.journal().sees_private_locks() || current.space().has_threads();
    let mut functions = current.stack().library_functions();
    if current.space().has_threads()
        && (functions.is_empty() || current.symbols().program().has_own_locks)
    {
        current.doubt(Incompleteness::UnseenLocks);
    }
    let (has_threads, is_search) = (current.space().has_threads(), current.search().is_some());
    let is_watched = current.space().private().has_threads();
    functions.retain(|(_, it)| match it.purpose {
        Purpose::Open => true,
        Purpose::Free | Purpose::Start | Purpose::Throw => is_watched,
        Purpose::Unfollowed => has_threads && is_search,
        Purpose::Once | Purpose::Join => has_threads,
        _ => with_locks && (has_threads || !it.name.ends_with("lockfile")),
    });
    functions.into_iter().try_for_each(|(at, it)| patching::set(current, at, Some(it)))
}

/// The task stands at a breakpoint.
pub fn arrive(current: &mut Current<'_>) -> nix::Result<()> {
    let registers = current.registers();
    let address = registers.instruction();
    current.task_mut().meet_breakpoint(address);
    current.hold_before(Next::Run(0));
    suspension::at_breakpoint(current)?;
    if let Some(call) =
        current.task_mut().end_call(|it| it.way_back == (address, registers.stack()))
    {
        leave(current, call)?;
        spurious::go_on(current, call);
    }
    if let Some(function) = current.space().breakpoints().at(address).and_then(|it| it.function) {
        enter(current, function)?;
    }
    let is_wanted = current.space().has_threads() || current.journal().needs_every_call();
    if current.space_mut().breakpoints_mut().count_hit() >= MOST_HITS && !is_wanted {
        current.journal_mut().lose_sight_of_private_locks();
        current.task_mut().forget_calls();
        patching::remove(current)?;
    }
    Ok(())
}

/// The task is held before a wait on a condition, which is to end with no signal.
pub fn wake_spuriously(current: &mut Current<'_>) -> nix::Result<()> {
    spurious::begin(current);
    arrive(current)
}

/// The step of a thread that is held before a call on a private lock.
pub fn perform(current: &mut Current<'_>) {
    current.hold_before(Next::Run(0));
    let Some(call) = current.task().call() else { return };
    let look = (current.registers().instruction(), call.arguments[0]);
    current.task_mut().note_access(look, true);
    current.task_mut().tracking_mut().note_synchronisation();
    spurious::declare(current, call);
    current.note(Note::Calls(current.lock_at(call.arguments[0])));
    // So that it races with a `free`. The first byte stands for the lock itself.
    let second_byte = call.arguments[0].wrapping_add(1);
    if call.function.purpose != Purpose::Join
        && current.space().private().segment(second_byte) == Some(Segment::Heap)
    {
        name_private(current, second_byte);
        note_use(current, call.actor, (second_byte, 1), Direction::Read);
    }
    begin(current, call);
}

fn enter(current: &mut Current<'_>, function: Function) -> nix::Result<()> {
    if function.purpose == Purpose::Free && !current.space().private().has_threads() {
        return Ok(());
    } else if function.purpose == Purpose::Throw {
        return suspension::interrupt(current);
    }
    let (whereabouts, registers) = (current.stack().whereabouts(), current.registers());
    let way_back =
        registers.way_back(|address| current.memory().read(address).ok().map(|[word]| word));
    let is_own = current.symbols().program()[whereabouts.site].is_own_call;
    if is_own {
        suspension::at_call(current, whereabouts.caller);
    }
    if let (Purpose::Free, Some(way_back)) = (function.purpose, way_back) {
        current.task_mut().move_to(whereabouts);
        threads::note_free(current, registers.call_arguments()[0]);
        return suspension::until_return(current, way_back, whereabouts.caller);
    }
    if function.purpose == Purpose::Start {
        let actor = Actor { site: whereabouts.site, ..current.task().actor() };
        note_use(
            current,
            actor,
            (registers.call_arguments()[0], size_of::<u64>()),
            Direction::Write,
        );
        return Ok(());
    }
    // A function that the library has called back may end with a jump here, and so look like the
    // library. To release a lock that is the library's own does no harm.
    if !is_own && function.purpose == Purpose::Give && current.space().has_threads() {
        current.release([object_of(current, current.lock_at(registers.call_arguments()[0]))]);
    }
    let Some(way_back) = way_back.filter(|_| is_own || function.purpose == Purpose::Open) else {
        return Ok(());
    };
    // Any output takes the lock of its stream too, with no step.
    let is_unfollowed = function.purpose == Purpose::Unfollowed;
    if (is_unfollowed || function.name.ends_with("lockfile")) && current.may_have_siblings() {
        let (process, id) = (current.process(), current.id);
        let is_sole_user = function.keeps_to_itself()
            && current.footprints().is_some_and(|it| it.is_sole_user_of_library(process, id));
        if !is_sole_user {
            current.doubt(Incompleteness::UnknownCall(function.name));
        }
    }
    if is_unfollowed {
        return Ok(());
    }
    let actor = Actor { site: whereabouts.site, ..current.task().actor() };
    let (arguments, caller) = (registers.call_arguments(), whereabouts.caller);
    let may_run_once = function.purpose == Purpose::Once && !is_once_done(current, arguments[0]);
    let call =
        Call { function, arguments, has_begun: false, may_run_once, actor, way_back, caller };
    current.task_mut().begin_call(call);
    match function.purpose {
        Purpose::Open => return patching::set(current, way_back.0, None),
        _ if is_seen_in_memory(current, call.primitive(), arguments[0]) => return Ok(()),
        _ => patching::set(current, way_back.0, None)?,
    }
    // After a tail call, the stack alone would not show that the accesses are those of a lock.
    if current.space().private().has_threads() && function.purpose != Purpose::Once {
        suspension::until_return(current, way_back, caller)?;
    }
    let lock = current.lock_at(arguments[0]);
    name_lock(current, lock);
    handlers::doubt_lock(current, lock);
    if current.space().has_threads() && matches!(lock, Lock::Private { .. }) {
        current.task_mut().move_to(whereabouts);
        current.hold_before(Next::Call);
    } else {
        begin(current, call);
    }
    Ok(())
}

fn begin(current: &mut Current<'_>, call: Call) {
    let [object, mutex, value] = call.arguments;
    if current.space().has_threads() {
        locking::begin(current, call);
    }
    match call.function.purpose {
        Purpose::Set => tell(current, call, object, LockVerb::Sets, Some(value as i32)),
        Purpose::Give => {
            let value = semaphore_value(current, call).map(|it| it.saturating_add(1));
            tell(current, call, object, LockVerb::Gives, value);
        }
        Purpose::Signal => tell(current, call, object, LockVerb::Signals, None),
        Purpose::Await if !is_seen_in_memory(current, Primitive::Mutex, mutex) => {
            tell(current, call, mutex, LockVerb::Gives, None);
        }
        _ => {}
    }
}

fn leave(current: &mut Current<'_>, call: Call) -> nix::Result<()> {
    let ([object, mutex, _], result) = (call.arguments, current.registers().result());
    let Function { name, purpose } = call.function;
    let has_failed = match name {
        "sem_open" => result == 0,
        "shm_open" => (result as i32) < 0,
        "flockfile" => false,
        _ => result as i32 != 0,
    };
    if current.space().has_threads() {
        locking::leave(current, call, if has_failed { result as i32 } else { 0 });
    }
    match purpose {
        Purpose::Look if !has_failed => {
            note_use(current, call.actor, (call.arguments[1], size_of::<i32>()), Direction::Write)
        }
        Purpose::Join if !has_failed => {
            let size = if name == "thrd_join" { size_of::<i32>() } else { size_of::<u64>() };
            note_use(current, call.actor, (call.arguments[1], size), Direction::Write);
        }
        Purpose::Take | Purpose::TryToTake if !has_failed => {
            current.looping().note_primitive_moved();
            tell(current, call, object, LockVerb::Takes, semaphore_value(current, call));
        }
        Purpose::Await if !is_seen_in_memory(current, Primitive::Mutex, mutex) => {
            tell(current, call, mutex, LockVerb::Takes, None);
        }
        _ if has_failed && (purpose == Purpose::Open || name.contains("try")) => {
            let errno = if name.starts_with("pthread_") {
                Some(result as i32)
            } else {
                errno::after_call(current)?
            };
            let given = current.memory().text(object).filter(|_| purpose == Purpose::Open);
            let subject = given.map(|name| Subject::Name(name.to_string_lossy().into_owned()));
            let failure = Failure { call: name, errno: errno.unwrap_or(0), subject };
            current.journal_mut().record(call.actor, Event::Fact(Box::new(Fact::Fails(failure))));
        }
        _ => {}
    }
    Ok(())
}

/// A call uses `size` bytes at `address` for its caller, which the trace would not show.
fn note_use(
    current: &mut Current<'_>,
    actor: Actor,
    (address, size): (u64, usize),
    direction: Direction,
) {
    if current.space().private().is_of_concern(address)
        && let Some(at) = current.location(address)
    {
        let (size, kind, changes) = (size as u32, AccessKind::Plain, direction != Direction::Read);
        let access = Access { at, size, direction, kind, continues: true, changes, value: None };
        current.journal_mut().record(actor, Event::Access(access));
    }
}

/// What happens to a semaphore or a mutex in shared memory shows in its accesses.
fn is_seen_in_memory(current: &Current<'_>, primitive: Primitive, address: u64) -> bool {
    matches!(primitive, Primitive::Semaphore | Primitive::Mutex)
        && current.space().mapping(address).is_some()
}

fn semaphore_value(current: &Current<'_>, call: Call) -> Option<i32> {
    current
        .memory()
        .semaphore_value(call.arguments[0])
        .filter(|_| call.primitive() == Primitive::Semaphore)
}

fn tell(current: &mut Current<'_>, call: Call, address: u64, verb: LockVerb, value: Option<i32>) {
    let fact = Fact::Lock(LockEvent { lock: current.lock_at(address), verb, value });
    current.journal_mut().record(call.actor, Event::Fact(Box::new(fact)));
}
