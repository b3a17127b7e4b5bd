//! How far `--all` has got, in words.

use crate::checkers::sync::model::coverage::{Coverage, SearchProgress};
use crate::checkers::sync::model::footprint::Incompleteness;
use crate::support::text::counted;

const TERMS: &str = "\"all\" means: with this input and these random bytes; memory is sequentially consistent; \
    a sleep of under a minute may end at any point, and longer ones, timeouts and timers only when nobody else can go on; \
    what the clocks show, and a look in a polling loop that sees nothing new, make no new schedule";

/// The end of the last line.
pub fn extent(coverage: &Coverage, reach: &SearchProgress) -> String {
    let schedules = coverage.runs - coverage.abandoned;
    let tried = format!(
        "{} {} tried",
        counted(schedules, "schedule"),
        if schedules == 1 { "was" } else { "were" }
    );
    match (reach.left, reach.deviations_tried) {
        _ if reach.is_complete() && schedules == 1 => {
            "There is only one schedule, and it was tried.".to_owned()
        }
        _ if reach.is_complete() => format!("All {tried}."),
        (0, _) => format!("{tried}. That is no proof: see the notes above."),
        (left, Some(switches @ 1..)) if reach.doubts.is_empty() => format!(
            "{tried}, among them all that differ from the first by up to {switches} of the search's context switches. \
             More are left, on at least {left} branches; raise --time or give the program less work."
        ),
        (left, _) => format!(
            "{tried}. More are left, on at least {left} branches; raise --time or give the program less work."
        ),
    }
}

pub fn notes(reach: &SearchProgress) -> Vec<String> {
    let doubts = reach
        .doubts
        .iter()
        .map(|&it| format!("schedules may have been left out, since {}", reason(it)));
    doubts.chain(reach.is_complete().then(|| TERMS.to_owned())).collect()
}

fn reason(doubt: Incompleteness) -> String {
    match doubt {
        Incompleteness::UnknownCall(name) => return format!("it is not known what {name} conflicts with"),
        Incompleteness::DoesNotRepeat => "the program does not repeat under the same schedule",
        Incompleteness::DrawsOnChance => {
            "the program reads /dev/urandom, which no seed fixes"
        }
        Incompleteness::StoppedEarly => "a run was stopped early, or was too long to search",
        Incompleteness::UnseenLocks => "its threads synchronise by other means than the C library's locks",
        Incompleteness::UnseenOutput => "its threads print into one buffer, in an order that cannot be seen",
        Incompleteness::UnwatchedMemory => "some memory was not fully watched",
        Incompleteness::SleepNearTimeout => "a sleep was not ended early, so as not to bring a timeout near",
        Incompleteness::SignalHeldUp => "a condition was signalled without its mutex, and the C library made that wait for a woken thread",
Incompleteness::WaitsOutside => "something outside the run has ended a wait",
        Incompleteness::WrongShortcut(_) => "a shortcut of the search does not hold for the program",
Incompleteness::WaitAcrossTimeout => "a wait in the kernel has lasted beyond a timeout, and could then have ended in several ways",
        Incompleteness::Mispredicted => "a call went ahead that seemed sure to block",
    }
    .to_owned()
}
