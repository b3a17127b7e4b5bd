//! Judges a round by its steps alone. It does not know which protocol made them.

use super::step::{Action, Sem, Step};
use crate::games::table::Cause;
use crate::games::trick::card::Card;
use crate::games::trick::rules::MajorRound;
use crate::games::trick::team::Player;

#[derive(Clone)]
pub enum Verdict {
    EndedWell(MajorRound),
    /// `steps` are the few that brought it about.
    Failed {
        bug: Bug,
        steps: Vec<Step>,
    },
}

#[derive(Clone)]
pub enum Bug {
    OutOfTurn {
        player: Player,
        card: Card,
        in_turn: Player,
    },
    Overwritten {
        player: Player,
        victim: Player,
        lost: Card,
    },
    NoCardToFollow {
        player: Player,
        in_turn: Player,
    },
    LostWakeUp {
        sleeper: Player,
        poster: Player,
    },
    CircularWait(Vec<Link>),
    /// Somebody has killed a player from outside.
    Death {
        player: Player,
        cause: Cause,
    },
}

/// One wait of a circular wait.
#[derive(Clone, Copy)]
pub struct Link {
    pub waiter: Player,
    pub lock: Sem,
    pub holder: Player,
}

/// What is wrong with the latest of `steps`, which was taken when it was `in_turn`'s turn.
pub fn of_latest_step(steps: &[Step], in_turn: Player) -> Option<Verdict> {
    let (&Step { player, action, .. }, earlier) = steps.split_last()?;
    let look =
        latest(earlier, |it| it.player == player && matches!(it.action, Action::Looks { .. }));
    let wait = latest(earlier, |it| it.player == player && taken(it).is_some());
    let (bug, causes) = match action {
        Action::Writes { card, .. } if player != in_turn => {
            (Bug::OutOfTurn { player, card, in_turn }, vec![wait, look])
        }
        Action::Writes { place, .. } => {
            let (victim, lost) = earlier.iter().find_map(|step| match step.action {
                Action::Writes { card, place: same } if same == place => Some((*step, card)),
                _ => None,
            })?;
            (Bug::Overwritten { player, victim: victim.player, lost }, vec![look, Some(victim)])
        }
        // A `Turn` promises that the cards before ours are down.
        Action::Looks { .. } if player != in_turn && taken(&wait?) == Some(Sem::Turn(player)) => {
            let post = latest(earlier, |it| it.action == Action::Posts(Sem::Turn(player)));
            let early_post =
                latest(earlier, |it| it.player == in_turn && matches!(it.action, Action::Posts(_)));
            (Bug::NoCardToFollow { player, in_turn }, vec![early_post, post, wait])
        }
        _ => return None,
    };
    Some(failed(bug, causes.into_iter().chain([steps.last().copied()])))
}

/// Why nobody can go on, although it is `in_turn`'s turn.
pub fn of_deadlock(steps: &[Step], in_turn: Player) -> Verdict {
    let link = |waiter: Player| match latest(steps, |it| it.player == waiter)?.action {
        Action::Sleeps(lock @ Sem::Lock(_)) => {
            Some(Link { waiter, lock, holder: last_to_take(lock, steps)? })
        }
        _ => None,
    };
    if let Some(links) = Player::ALL.into_iter().map(link).collect() {
        return Verdict::Failed { bug: Bug::CircularWait(links), steps: Vec::new() };
    }
    let write = latest(steps, |it| matches!(it.action, Action::Writes { .. }));
    let poster = write.map_or(in_turn, |write| write.player);
    let not_asleep = Action::Sees { other: in_turn, is_asleep: false };
    let miss = latest(steps, |it| it.player == poster && it.action == not_asleep);
    // The sleeper's look, its flag and its wait.
    let going_to_sleep = steps.iter().rev().filter(|it| it.player == in_turn).take(3).copied();
    failed(
        Bug::LostWakeUp { sleeper: in_turn, poster },
        going_to_sleep.map(Some).chain([write, miss]),
    )
}

pub fn last_to_take(sem: Sem, steps: &[Step]) -> Option<Player> {
    latest(steps, |it| taken(it) == Some(sem)).map(|step| step.player)
}

fn failed(bug: Bug, causes: impl Iterator<Item = Option<Step>>) -> Verdict {
    let mut steps: Vec<Step> = causes.flatten().collect();
    steps.sort_by_key(|step| step.number);
    steps.dedup();
    Verdict::Failed { bug, steps }
}

fn latest(steps: &[Step], is_wanted: impl Fn(&Step) -> bool) -> Option<Step> {
    steps.iter().copied().rfind(is_wanted)
}

/// The semaphore that a step has got past.
fn taken(step: &Step) -> Option<Sem> {
    match step.action {
        Action::Takes(sem) | Action::Wakes(sem) => Some(sem),
        _ => None,
    }
}
