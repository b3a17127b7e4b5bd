//! The `arguments` check: bad arguments get a message, and no game, crash or hang.

use std::io;

use super::bug::Bug;
use super::game::Invocation;
use super::reading::printout::{Printout, plain_text};
use super::reading::winner::WinnerReader;
use super::solution::{Solution, bad_ending};
use crate::checkers::os::program::keeper::{Ending, Run};
use crate::games::pile::dice::Dice;

/// The exercise does not forbid c = 0 or t = 0, so those are not here.
pub const BAD_ARGUMENTS: [&[&str]; 10] = [
    &["0", "5", "3"],
    &["-1", "5", "3"],
    &["4", "-1", "3"],
    &["4", "5", "-1"],
    &["four", "5", "3"],
    &["4", "five", "3"],
    &["4", "5", "three"],
    &["4", "5"],
    &["4"],
    &[],
];

pub fn invocation(arguments: &[&str]) -> Invocation {
    let arguments = arguments.iter().map(ToString::to_string).collect();
    Invocation { arguments, count_up_to: 3000, ..Invocation::default() }
}

pub fn judge(
    solution: &Solution,
    arguments: &[&str],
    run: &Run,
    winners: Option<&WinnerReader>,
) -> io::Result<Option<Bug>> {
    if let Some(bug) = bad_ending(run) {
        return Ok(Some(bug));
    }
    if [&run.stdout, &run.stderr].iter().all(|output| plain_text(output).trim().is_empty()) {
        return Ok(Some(Bug::Silent));
    }
    // `atoi` makes 0 of a word, and with c = 0 or t = 0 a winner may be named at once.
    let may_name_winner = arguments.iter().skip(1).any(|it| it.starts_with(char::is_alphabetic));
    let has_complained = run.ending != Ending::Exited(0) || !run.stderr.is_empty();
    let printout = Printout::new(&run.stdout, None);
    let names_winner = winners.is_some_and(|winners| winners.finds_winner_in(&printout));
    let plays = (names_winner && !may_name_winner && !has_complained)
        || (printout.numbers.len() > 3 && follows_the_dice(solution, arguments, run)?);
    Ok(plays.then_some(Bug::Plays))
}

/// A game changes with the numbers, and only with them. A message does not, whatever its words.
fn follows_the_dice(solution: &Solution, arguments: &[&str], first: &Run) -> io::Result<bool> {
    let mut dice = Dice::seeded(1);
    let needed = std::iter::from_fn(|| dice.next_number()).take(30).collect();
    let other = solution.run(&Invocation { needed, ..invocation(arguments) })?;
    Ok(other.stdout != first.stdout && solution.run(&invocation(arguments))?.stdout == first.stdout)
}
