//! The referee's account of one trip: the steps that it has checked, and entered in the journal.

use super::fault::{Cause, Fault};
use super::frontend::Frontend;
use super::game::{Game, WrongPlay};
use super::players::Players;
use super::probe::journal::{Action, Journal, Stop};
use super::route::RouteKind;
use super::seat::Seat;
use crate::support::error::Error;
use crate::support::os::clock::Moment;

pub struct Ledger<G: Game> {
    kind: RouteKind,
    good_steps: usize,
    /// Nothing after a bad step counts.
    has_bad_step: bool,
    /// What was done in each good step, or `None` if nobody will ask. A roll call has no actions.
    actions: Option<Vec<G::Action>>,
    /// The steps that the journal has in full.
    entered: usize,
}

impl<G: Game> Ledger<G> {
    pub fn new() -> Self {
        let kind = RouteKind::RollCall;
        Self { kind, good_steps: 0, has_bad_step: false, actions: None, entered: 0 }
    }

    /// Starts on a new trip.
    pub fn open(&mut self, kind: RouteKind, keeps_actions: bool) {
        *self = Self { kind, actions: keeps_actions.then(Vec::new), ..Self::new() };
    }

    pub fn good_steps(&self) -> usize {
        self.good_steps
    }

    pub fn has_bad_step(&self) -> bool {
        self.has_bad_step
    }

    /// What was done in `step`, if it was good.
    pub fn action_at(&self, step: usize) -> Option<&G::Action> {
        self.actions.as_ref()?.get(step)
    }

    /// Was each new step taken by the right player, and by the rules?
    pub fn check(
        &mut self,
        players: &mut Players<'_, G::Board>,
        game: &mut G,
        frontend: &mut dyn Frontend<G::Event>,
    ) -> Result<(), Fault> {
        if self.has_bad_step {
            return Ok(());
        }
        let checked = (self.good_steps..players.steps_taken()).try_for_each(|step| {
            players.check_signature(step)?;
            if self.kind == RouteKind::Play {
                let to_fault =
                    |WrongPlay(what)| players.fault(players.route[step], Cause::WrongPlay(what));
                let action =
                    game.check(&players.table.shared.board, step, frontend).map_err(to_fault)?;
                if let Some(actions) = &mut self.actions {
                    actions.push(action);
                }
            }
            self.good_steps += 1;
            Ok(())
        });
        self.has_bad_step = checked.is_err();
        checked
    }

    /// Enters what the processes noted up to the moment `until`, at the steps before `end`.
    pub fn enter(
        &mut self,
        players: &Players<'_, G::Board>,
        journal: &mut Journal<'_>,
        end: usize,
        until: Moment,
    ) -> Result<(), Error> {
        if !journal.is_kept() {
            return Ok(());
        }
        // The referee comes before the first step and takes the last.
        let seat_at = |step: usize| players.route.get(step).copied().unwrap_or(Seat::REFEREE);
        let stops = (self.entered..end.min(players.route.len() + 1)).map_while(|step| {
            let (seat, poster) =
                (seat_at(step), step.checked_sub(1).map_or(Seat::REFEREE, seat_at));
            Some(Stop {
                step,
                poster: (poster, players.pid(poster)?),
                seat,
                pid: players.pid(seat)?,
                semaphore: players.semaphore_value(seat),
                action: self.action_at(step).map(|action| action as &dyn Action),
            })
        });
        journal.enter_stops(&players.table.shared.notes, stops, until)?;
        self.entered = self.good_steps;
        Ok(())
    }
}
