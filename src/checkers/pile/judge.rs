//! Gives a solution one game and finds its bug, then the smallest game with that bug.

use std::io;
use std::time::Duration;

use super::bug::Bug;
use super::game::Game;
use super::reading::closing::Closing;
use super::reading::moves::MoveReader;
use super::reading::weights::Reader;
use super::reading::winner::WinnerReader;
use super::shrink::{Trial, shrink};
use super::solution::{Solution, bad_ending};
use crate::checkers::os::program::keeper::Run;
use crate::games::pile::rules::Reason;

pub struct Judge<'a> {
    pub solution: &'a Solution<'a>,
    /// Without it, only a crash, a hang and the like are seen.
    pub reader: Option<&'a Reader>,
    /// Without it, neither the winner nor the limit of t turns is judged.
    pub winners: Option<&'a WinnerReader>,
    /// With it, the players that a turn names are judged.
    pub moves: Option<&'a MoveReader>,
}

/// A game that went wrong.
pub struct Evidence {
    pub game: Game,
    pub run: Run,
    pub bug: Bug,
}

impl<'a> Judge<'a> {
    pub fn new(solution: &'a Solution<'a>, reader: Option<&'a Reader>) -> Self {
        Self { solution, reader, winners: None, moves: None }
    }

    pub fn try_game(&self, game: &Game, time: Duration) -> io::Result<Option<Evidence>> {
        let run = self.solution.play(game, time)?;
        let bug = bad_ending(&run).or_else(|| self.misplay(game, &run));
        Ok(bug.map(|bug| Evidence { game: game.clone(), run, bug }))
    }

    fn misplay(&self, game: &Game, run: &Run) -> Option<Bug> {
        let reader = self.reader?;
        let printout = reader.printout(&run.stdout);
        let followed = reader.follow(game, &printout);
        if followed.is_err() && reader.might_be_right(game, &printout) {
            return None;
        }
        let Some(winners) = self.winners else {
            let turns = match followed {
                Err(bug) if !is_about_the_limit(&bug, game) => return Some(bug),
                Err(Bug::StopsShort { turn }) => turn - 1,
                _ => game.rolls().len(),
            };
            return self.moves?.check(game, turns, &printout);
        };
        let closing = followed.map(|last_turn| Closing { game: game.clone(), printout, last_turn });
        closing.and_then(|closing| winners.check(reader, &closing)).err()
    }

    /// `usual_time` is what a small game takes this solution.
    pub fn shrink(&self, first: Evidence, usual_time: Duration) -> io::Result<Evidence> {
        let timeout = self.solution.timeout;
        // A smaller game is taken to hang after a short wait, and only the last gets the full one.
        let (time, budget) = if first.bug.is_waited_for() {
            (timeout.min((timeout / 20).max(usual_time * 10)), timeout)
        } else {
            (timeout, timeout.saturating_mul(2))
        };
        let (start, mut smallest) = (self.solution.keeper.now(), None);
        shrink(first.game.clone(), first.bug.turn(), |game| {
            if self.solution.keeper.now() - start > budget {
                return Trial::GiveUp;
            }
            match self.try_game(game, time) {
                Ok(Some(evidence)) if evidence.bug.is_like(&first.bug) => {
                    smallest = Some(evidence);
                    Trial::Fails
                }
                Ok(_) => Trial::Passes,
                Err(_) => Trial::GiveUp,
            }
        });
        if let Some(hasty) = smallest.take_if(|_| time < timeout) {
            smallest = self.try_game(&hasty.game, timeout)?;
        }
        Ok(smallest.unwrap_or(first))
    }
}

/// A turn too many, or turn t left out.
fn is_about_the_limit(bug: &Bug, game: &Game) -> bool {
    let outcome = game.outcome();
    match *bug {
        Bug::GoesOn => true,
        Bug::StopsShort { turn } => {
            turn > 1 && turn as u64 == outcome.turns && outcome.reason == Reason::Lightest
        }
        _ => false,
    }
}
