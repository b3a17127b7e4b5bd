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
        mishap: Mishap,
        steps: Vec<Step>,
    },
}

#[derive(Clone)]
pub enum Mishap {
    OutOfTurn {
        player: Player,
        card: Card,
        due: Player,
    },
    Overwritten {
        player: Player,
        victim: Player,
        lost: Card,
    },
    NoCardToFollow {
        player: Player,
        due: Player,
    },
    LostWakeUp {
        sleeper: Player,
        poster: Player,
    },
    Circle(Vec<Link>),
    /// Somebody has killed a player from outside.
    Death {
        player: Player,
        cause: Cause,
    },
}

/// One wait in a circle.
#[derive(Clone, Copy)]
pub struct Link {
    pub waiter: Player,
    pub lock: Sem,
    pub holder: Player,
}

/// What is wrong with the latest of `steps`, which was taken when it was `due`'s turn.
pub fn of_latest_step(steps: &[Step], due: Player) -> Option<Verdict> {
    let (&Step { player, action, .. }, earlier) = steps.split_last()?;
    let look =
        latest(earlier, |it| it.player == player && matches!(it.action, Action::Looks { .. }));
    let wait = latest(earlier, |it| it.player == player && taken(it).is_some());
    let (mishap, causes) = match action {
        Action::Writes { card, .. } if player != due => {
            (Mishap::OutOfTurn { player, card, due }, vec![wait, look])
        }
        Action::Writes { place, .. } => {
            let (victim, lost) = earlier.iter().find_map(|step| match step.action {
                Action::Writes { card, place: same } if same == place => Some((*step, card)),
                _ => None,
            })?;
            (Mishap::Overwritten { player, victim: victim.player, lost }, vec![look, Some(victim)])
        }
        // A `Turn` promises that the cards before ours are down.
        Action::Looks { .. } if player != due && taken(&wait?) == Some(Sem::Turn(player)) => {
            let post = latest(earlier, |it| it.action == Action::Posts(Sem::Turn(player)));
            let early_post =
                latest(earlier, |it| it.player == due && matches!(it.action, Action::Posts(_)));
            (Mishap::NoCardToFollow { player, due }, vec![early_post, post, wait])
        }
        _ => return None,
    };
    Some(failed(mishap, causes.into_iter().chain([steps.last().copied()])))
}

/// Why nobody can go on, although it is `due`'s turn.
pub fn of_standstill(steps: &[Step], due: Player) -> Verdict {
    let link = |waiter: Player| match latest(steps, |it| it.player == waiter)?.action {
        Action::Sleeps(lock @ Sem::Lock(_)) => {
            Some(Link { waiter, lock, holder: last_to_take(lock, steps)? })
        }
        _ => None,
    };
    if let Some(circle) = Player::ALL.into_iter().map(link).collect() {
        return Verdict::Failed { mishap: Mishap::Circle(circle), steps: Vec::new() };
    }
    let write = latest(steps, |it| matches!(it.action, Action::Writes { .. }));
    let poster = write.map_or(due, |write| write.player);
    let not_asleep = Action::Sees { other: due, is_asleep: false };
    let miss = latest(steps, |it| it.player == poster && it.action == not_asleep);
    // The sleeper's look, its flag and its wait.
    let going_to_sleep = steps.iter().rev().filter(|it| it.player == due).take(3).copied();
    failed(
        Mishap::LostWakeUp { sleeper: due, poster },
        going_to_sleep.map(Some).chain([write, miss]),
    )
}

pub fn last_to_take(sem: Sem, steps: &[Step]) -> Option<Player> {
    latest(steps, |it| taken(it) == Some(sem)).map(|step| step.player)
}

fn failed(mishap: Mishap, causes: impl Iterator<Item = Option<Step>>) -> Verdict {
    let mut steps: Vec<Step> = causes.flatten().collect();
    steps.sort_by_key(|step| step.number);
    steps.dedup();
    Verdict::Failed { mishap, steps }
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
