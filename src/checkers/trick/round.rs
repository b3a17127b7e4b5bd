//! Gathers a major round's plays, without those that are told again.

use super::transcript::Told;
use crate::games::trick::card::CardSet;
use crate::games::trick::rules::Hands;
use crate::games::trick::team::Player;

pub const PLAYS: usize = 52;

pub struct Round {
    pub plays: Vec<Told>,
}

impl Round {
    /// The round that starts with the first of `told`.
    pub fn gather(told: &[Told]) -> Self {
        let mut plays: Vec<Told> = Vec::new();
        // An old play is made again, and not only told again, if it is all of a player's turn.
        let mut made_again: Option<Told> = None;
        for &play in told {
            let Some(earlier) = plays.iter().position(|it| it.repeats(&play)) else {
                plays.extend(made_again.take().filter(|it| it.player != play.player));
                plays.push(play);
                if plays.len() >= PLAYS {
                    break;
                }
                continue;
            };
            let (count, last) = (plays.len(), plays[plays.len() - 1]);
            if count % 4 != 0 && earlier / 4 < count / 4 && play.player == last.player.after(1) {
                made_again.get_or_insert(play);
            }
        }
        plays.extend(made_again);
        plays.truncate(PLAYS);
        Self { plays }
    }

    pub fn has(&self, play: &Told) -> bool {
        self.plays.iter().any(|it| it.repeats(play))
    }

    pub fn hands(&self) -> Hands {
        Player::ALL.map(|player| self.plays_of(player).map(|it| it.card).collect())
    }

    /// Whether the plays give the hands: every card, and 13 from each player.
    pub fn is_deal(&self) -> bool {
        self.has_every_card() && self.has_every_turn()
    }

    /// If it has neither, a play was not read and the next round has filled its place.
    pub fn is_whole(&self) -> bool {
        self.has_every_card() || self.has_every_turn()
    }

    /// Whether the players' plays come in long runs, as when each process prints only at its exit.
    pub fn is_grouped_by_player(&self) -> bool {
        let runs = self.plays.chunk_by(|one, other| one.player == other.player).count();
        runs > 0 && self.plays.len() >= 4 * runs
    }

    pub fn plays_of(&self, player: Player) -> impl Iterator<Item = &Told> {
        self.plays.iter().filter(move |it| it.player == player)
    }

    fn has_every_card(&self) -> bool {
        CardSet::from_iter(self.plays.iter().map(|it| it.card)).len() == PLAYS
    }

    fn has_every_turn(&self) -> bool {
        Player::ALL.into_iter().all(|player| self.plays_of(player).count() == PLAYS / 4)
    }
}
