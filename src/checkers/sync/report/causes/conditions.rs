//! Waits on condition variables.

use super::sentence::Sentence;
use crate::checkers::sync::report::narrator::Narrator;
use crate::checkers::sync::report::values;

pub fn tests(run: &Narrator<'_>, read: usize, write: Option<usize>) -> Sentence {
    let source = write.map_or("nobody changes it".to_owned(), |entry| {
        format!("the last write to it is by {}{}", run.actor_name(entry), run.at(entry))
    });
    Sentence::new(format!(
        "{} waits since it {}, and {source}",
        run.actor_name(read),
        reading(run, read)
    ))
}

pub fn outdated_test(run: &Narrator<'_>, read: usize, write: usize) -> Sentence {
    Sentence::new(format!(
        "{} {}, and {} writes it{} between that test and the wait",
        run.actor_name(read),
        reading(run, read),
        run.actor_name(write),
        run.at(write)
    ))
}

pub fn wrong_waiter(
    run: &Narrator<'_>,
    signal: usize,
    woken: usize,
    passed_over: usize,
) -> Sentence {
    Sentence::helped(
        format!(
            "{}, which wakes {}, who only waits again{}, and not {}, who waits for something else{}",
            run.clause(signal),
            run.actor_name(woken),
            run.at(woken),
            run.actor_name(passed_over),
            run.at(passed_over)
        ),
        "pthread_cond_signal may wake any one waiter. Use pthread_cond_broadcast, or one condition variable for each thing that is waited for",
    )
}

pub fn no_retest(run: &Narrator<'_>, wait: usize) -> Sentence {
    let (who, lock, at) = (run.actor_name(wait), run.lock_in(wait), run.at(wait));
    Sentence::helped(
        format!("{who} does not test its condition again after its wait{at}"),
        format!(
            "others may take {lock} before the wait returns, so test in a loop, with while in place of if"
        ),
    )
}

/// "reads `count` as 0 (game.c:17)".
fn reading(run: &Narrator<'_>, read: usize) -> String {
    let value =
        values::value(run, run.access(read)).map_or(String::new(), |it| format!(" as {it}"));
    format!("{}{value}{}", run.action(read), run.at(read))
}
