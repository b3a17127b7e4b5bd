//! The lessons in their order, with what a teacher says before and after each.

use super::player::Me;
use super::protocols::{hand_off, lost_wakeup, no_semaphores, one_lock, post_early, two_locks};
use super::step::Sem;
use crate::games::trick::team::Player;

pub struct Lesson {
    pub name: &'static str,
    /// The protocol in a sentence.
    pub idea: &'static str,
    pub challenge: &'static str,
    /// Follows "To fix it,". `None` if there is nothing to fix.
    pub fix: Option<&'static str>,
    pub(super) play: fn(&mut Me),
    pub(super) semaphores: fn() -> Vec<Sem>,
    source: &'static str,
}

impl Lesson {
    pub fn file_name(&self) -> String {
        format!("{}.rs", self.name.replace('-', "_"))
    }

    /// The lines of the protocol's function, with their numbers.
    pub fn code(&self) -> impl Iterator<Item = (u32, &'static str)> {
        (1..).zip(self.source.lines()).skip_while(|(_, line)| !line.starts_with("pub fn"))
    }
}

pub static LESSONS: [Lesson; 6] = [
    Lesson {
        name: "no-semaphores",
        idea: "Everybody plays when they like.",
        challenge: "Get a card played out of turn, or make one player overwrite another's card.",
        fix: Some(
            "make the players wait. A lock keeps them apart (lesson one-lock), and a \
             semaphore for each keeps them in order (lesson hand-off).",
        ),
        play: no_semaphores::play,
        semaphores: Vec::new,
        source: include_str!("protocols/no_semaphores.rs"),
    },
    Lesson {
        name: "one-lock",
        idea: "One semaphore is a mutex around the table, so no two players overlap.",
        challenge: "Get a card played out of turn all the same.",
        fix: Some(
            "give each player a semaphore of its own, which only the player before it \
             posts, as in lesson hand-off. A mutex does not say who is next.",
        ),
        play: one_lock::play,
        semaphores: || vec![Sem::Mutex],
        source: include_str!("protocols/one_lock.rs"),
    },
    Lesson {
        name: "post-early",
        idea: "Each player has a semaphore, but hands the turn on before it writes its card.",
        challenge: "Make the next player find no card to follow.",
        fix: Some(
            "post after the write, as in lesson hand-off. A post tells the next player \
             that the work is done.",
        ),
        play: post_early::play,
        semaphores: || Player::ALL.map(Sem::Turn).into(),
        source: include_str!("protocols/post_early.rs"),
    },
    Lesson {
        name: "lost-wakeup",
        idea: "A player looks, raises a flag and sleeps. It is posted only if the flag is up.",
        challenge: "Make one miss its wake-up, so that everybody sleeps.",
        fix: Some(
            "drop the flag and always post, as in lesson hand-off. A semaphore keeps a \
             post that comes before the wait.",
        ),
        play: lost_wakeup::play,
        semaphores: || Player::ALL.map(Sem::Alarm).into(),
        source: include_str!("protocols/lost_wakeup.rs"),
    },
    Lesson {
        name: "two-locks",
        idea: "A lock lies between each two neighbours, and a player takes left, then right.",
        challenge: "Bring all four to a halt in a circular wait.",
        fix: Some(
            "let everybody take the lock with the lower number first, so that no circular \
             wait can form. Or never wait while holding anything, as in hand-off.",
        ),
        play: two_locks::play,
        semaphores: || Player::ALL.map(Sem::Lock).into(),
        source: include_str!("protocols/two_locks.rs"),
    },
    Lesson {
        name: "hand-off",
        idea: "Each player waits on its own semaphore, writes, and then posts the next one's.",
        challenge: "Try to find any schedule that breaks it.",
        fix: None,
        play: hand_off::play,
        semaphores: || Player::ALL.map(Sem::Turn).into(),
        source: include_str!("protocols/hand_off.rs"),
    },
];
