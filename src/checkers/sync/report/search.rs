//! How far `--all` has got, in words.

use crate::checkers::sync::model::coverage::{Coverage, SearchProgress};
use crate::checkers::sync::model::footprint::Incompleteness;
use crate::support::text::counted;

/// The error of `--all --strict`.
pub const NO_PROOF: &str = "--all --strict asks for a proof, and the search has given none; \
    its last lines say why";

const TERMS: &str = "the proof assumes this input and seed, sequentially consistent memory, \
    that a system call takes effect at once, that timers, timeouts over 10 ms and sleeps of a minute end only when nobody else can go on, \
    and that lines on stdout conflict only with --same-output or a judge; docs/orders.md lists \
    its known gaps";
const WAY_OUT: &str = "raise --time or give the program less work";

/// The end of the last line.
pub fn extent(coverage: &Coverage, progress: &SearchProgress) -> String {
    let schedules = coverage.runs - coverage.abandoned;
    let verb = if schedules == 1 { "was" } else { "were" };
    let tried = format!("{} {verb} tried", counted(schedules, "schedule"));
    let more = format!("More are left, on at least {} branches; {WAY_OUT}.", progress.left);
    match (progress.left, progress.deviations_tried) {
        _ if progress.is_complete() && schedules == 1 => {
            "There is only one schedule, and it was tried.".to_owned()
        }
        _ if progress.is_complete() => format!("All {tried}."),
        (0, _) => format!("{tried}. That is no proof: see the notes above."),
        (_, Some(switches @ 1..)) if progress.doubts.is_empty() => format!(
            "{tried}, among them all that differ from the first by up to {switches} of the \
             search's context switches. {more}"
        ),
        _ => format!("{tried}. {more}"),
    }
}

/// The terms of the proof, or each reason why there is none.
pub fn notes(progress: &SearchProgress) -> Vec<String> {
    let note = |&doubt: &_| format!("schedules may have been left out, since {}", reason(doubt));
    let terms = progress.is_complete().then(|| TERMS.to_owned());
    progress.doubts.iter().map(note).chain(terms).collect()
}

fn reason(doubt: Incompleteness) -> String {
    use Incompleteness::*;
    let reason = match doubt {
        UnknownCall(name) => return format!("it is not known what {name} conflicts with"),
        DoesNotRepeat => "the program does not repeat under the same schedule",
        DrawsOnChance => "the program reads /dev/urandom, which no seed fixes",
        DependsOnClock => "the program's steps depend on what the clock shows",
        StoppedEarly => "a run was stopped early, or was too long to search",
        UnseenLocks => "its threads synchronise by other means than the C library's locks",
        UnseenOutput => "its threads print into one buffer, in an order that cannot be seen",
        UnwatchedMemory => "some memory was not fully watched",
        UnwatchedHandler => {
            "a signal handler uses a pointer, a private lock or a library function whose data is \
             not watched"
        }
        HandlerChangesErrno => {
            "a signal handler changes errno, which it could do between a call and the test of errno"
        }
        StoppedInAWait => "a process was stopped in a wait that Linux may then end with EINTR",
        SeveralReceivers => "any of several threads could have run a signal's handler",
        UncertainRace => "a function such as strcmp may have read bytes that another was writing",
        SleepNearTimeout => "a sleep and a timeout could have ended in either order",
        SignalHeldUp => {
            "a condition variable was signalled without its mutex, and the C library made that \
             wait for a woken thread"
        }
        WaitsOutside => "something outside the run has ended a wait",
        WaitAcrossTimeout => {
            "a wait in the kernel has outlasted a timeout, and could then have ended in several ways"
        }
        WrongShortcut(_) => "a shortcut of the search does not hold for the program",
        Unreadable => "the open files of a process could not be read from /proc",
        ExitInParts => {
            "a process could see one part of another's exit, such as a closed pipe, before the rest"
        }
        Mispredicted => "a call went ahead that seemed sure to block",
        FailedSelfCheck => "a random schedule has shown something that the search did not",
        NoSelfCheck => "the check ended before random schedules had confirmed the search",
    };
    reason.to_owned()
}
