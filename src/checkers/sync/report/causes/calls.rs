//! Calls that have failed, and processes that have ended.

use nix::errno::Errno;
use nix::libc::{EAGAIN, EBUSY, EEXIST, EINVAL, ETIMEDOUT, SIGUSR1, SIGUSR2};

use super::sentence::Sentence;
use crate::checkers::sync::model::fact::{Fact, Subject};
use crate::checkers::sync::model::ids::Actor;
use crate::checkers::sync::model::library::Primitive;
use crate::checkers::sync::model::trace::Note;
use crate::checkers::sync::report::ends::shortened;
use crate::checkers::sync::report::narrator::Narrator;
use crate::checkers::sync::report::steps::errno_name;
use crate::support::os::signals::signal_name;
use crate::support::text::escaped;

pub fn failed(run: &Narrator<'_>, entry: usize, because: Option<usize>) -> Sentence {
    let (who, call, at) =
        (run.title(run.actor(entry)), escaped(run.failed_call(entry)), run.at(entry));
    let (errno, subject) =
        run.failure(entry).map_or((0, None), |it| (it.errno, it.subject.as_ref()));
    let on = subject.map_or(String::new(), |subject| format!(" on {}", run.subject(subject)));
    let text = format!(
        "{who} calls {call}{on}{at}, which fails with {} ({})",
        errno_name(errno),
        Errno::from_raw(errno).desc()
    );
    if let Some(because) = because {
        return with_its_reason(run, text, &call, errno, because);
    }
    let is_on_a_lock = run.site(run.actor(entry)).primitive() != Primitive::Futex;
    let has_inner_slash =
        matches!(subject, Some(Subject::Name(name)) if name.trim_start_matches('/').contains('/'));
    match errno {
        EAGAIN | EBUSY | ETIMEDOUT if is_on_a_lock => Sentence::helped(
            format!("{text}, and is not retried"),
            format!("{call} can return without the lock, so go on only if it has succeeded"),
        ),
        EINVAL if has_inner_slash => {
            let test = if call == "sem_open" { ". Test the result against SEM_FAILED" } else { "" };
            Sentence::helped(text, format!("the name may have a slash only at its start{test}"))
        }
        _ => Sentence::new(text),
    }
}

/// `text` tells of the failure, and `because` is the entry that has led to it.
fn with_its_reason(
    run: &Narrator<'_>,
    text: String,
    call: &str,
    errno: i32,
    because: usize,
) -> Sentence {
    let (entry, who, at) = (&run.record.trace[because], run.actor_name(because), run.at(because));
    match (entry.note(), entry.fact()) {
        (Some(Note::Handles { signal }), _) => Sentence::helped(
            format!("{text} since {} interrupts it, and is not retried", signal_name(signal)),
            format!(
                "call it again for as long as it fails so: while ({call}(...) == -1 && errno == EINTR) {{}}"
            ),
        ),
        (_, Some(Fact::HasPastDeadline(time))) => Sentence::helped(
            format!(
                "{text} at once, since its deadline is in the past: {} s after the start of 1970",
                time.as_secs()
            ),
            format!(
                "{call} takes an absolute time, and not a length of time. Add the length to what clock_gettime(CLOCK_REALTIME) gives"
            ),
        ),
        (_, Some(Fact::Removes(_))) => Sentence::helped(
            format!("{text}, since {who} has removed that{at}"),
            "an object cannot be used once it is removed, so remove it only when every process is done with it",
        ),
        _ if errno == EEXIST => Sentence::helped(
            format!("{text}, since {who} has made that already{at}"),
            "with O_EXCL or IPC_EXCL, only the first call succeeds. Open it without that flag everywhere else",
        ),
        _ => Sentence::helped(
            format!("{text}, since {who} makes that only later{at}"),
            "without O_CREAT or IPC_CREAT the object must exist already, so make it before its users start",
        ),
    }
}

pub fn ended(run: &Narrator<'_>, end: usize) -> Sentence {
    let (actor, said) = (run.actor(end), run.last_words(run.actor(end).process));
    let said = said.map_or(String::new(), |line| {
        format!(", and its last line on stderr is \"{}\"", shortened(&line))
    });
    Sentence::new(format!("{} {}{}{said}", run.title(actor), run.action(end), run.at(end)))
}

pub fn killed(
    run: &Narrator<'_>,
    sending: usize,
    death: usize,
    handler: Option<Actor>,
) -> Sentence {
    let text = format!("{}, which dies of it", run.clause(sending));
    let Some(handler) = handler else {
        let is_for_a_handler = matches!(
            run.record.trace[death].note(),
            Some(Note::Dies { signal: SIGUSR1 | SIGUSR2 })
        );
        let help = "that signal kills a process that has not yet set a handler. Set the handler, or block the signal, before the fork";
        return Sentence { text, help: is_for_a_handler.then(|| help.to_owned()) };
    };
    Sentence::helped(
        format!(
            "{text}, though under other schedules {} has set a handler by then ({})",
            run.actor_name(death),
            run.site(handler).shown()[0]
        ),
        "set the handler, or block the signal, before the fork. The child inherits both",
    )
}

pub fn runs_on(run: &Narrator<'_>, exec: usize, step: usize) -> Sentence {
    let (who, at) = (run.actor_name(exec), run.at(exec));
    Sentence::helped(
        format!(
            "the exec of {who}{at} fails and returns, and it then {}{}, as its parent does",
            run.action(step),
            run.at(step)
        ),
        "exec returns only if it has failed. Follow it with perror and _exit(127)",
    )
}

pub fn no_exit(run: &Narrator<'_>, fork: usize) -> Sentence {
    let (who, at) = (run.actor_name(fork), run.at(fork));
    Sentence::helped(
        format!("{who} does its own part, and then goes on in its parent's code and forks{at}"),
        "a child runs all the code that follows its fork. Unless that is meant, end its part with exit",
    )
}

pub fn unwaited(run: &Narrator<'_>, end: usize, print: usize) -> Sentence {
    let (first, child) = (run.actor_name(end), run.actor_name(print));
    Sentence::helped(
        format!("{first} exits without having waited for {child}, which prints only after that"),
        "wait for every child before the exit: while (wait(NULL) > 0) {}. One call of wait reaps only one",
    )
}
