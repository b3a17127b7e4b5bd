//! Follows the plays and scores, and keeps the readings of the rules that explain them all.

use super::reading::Reading;
use super::round::{PLAYS, Round};
use super::transcript::{LineNumber, Score, Told};
use crate::games::trick::card::{Card, CardSet, Suit};
use crate::games::trick::rules::{Play, card_to_play, dealer_of, sums};
use crate::games::trick::team::{Player, Tally};

pub enum Fault {
    /// `hand` is `None` if the round's plays do not give the hands.
    Play {
        told: Told,
        hand: Option<CardSet>,
        breach: Breach,
    },
    Score {
        told: Score,
        sums: Tally,
        reading: Reading,
    },
}

pub enum Breach {
    FirstOpener { due: Player },
    Opener { due: Vec<Player> },
    Turn { due: Player },
    Twice { first: LineNumber },
    Choice { opened: Option<Suit>, right: Card },
}

#[derive(Clone)]
pub struct Judge {
    /// Never empty.
    pub readings: Vec<Reading>,
    pub major: u64,
    /// In this major round.
    pub right_plays: usize,
    pub right_scores: u64,
    /// Whether each choice between equal values went by our order of the suits.
    pub keeps_suit_order: bool,
    /// The latest minor round, whole or not.
    table: Vec<Play>,
}

impl Judge {
    pub fn new() -> Self {
        let (readings, table) = (Reading::all(), Vec::new());
        Self { readings, major: 0, right_plays: 0, right_scores: 0, keeps_suit_order: true, table }
    }

    /// `scores` are those told between the round's first play and its last.
    pub fn round(&mut self, round: &Round, mut scores: &[Score]) -> Result<(), Fault> {
        (self.major, self.right_plays) = (self.major + 1, 0);
        self.table.clear();
        self.readings.iter_mut().for_each(|it| it.minor_points = Tally::default());
        let mut hands = round.is_deal().then(|| round.hands());
        for (index, &told) in round.plays.iter().enumerate() {
            while let Some((&score, rest)) =
                scores.split_first().filter(|it| it.0.plays_before <= told.place)
            {
                self.score(score)?;
                scores = rest;
            }
            let hand = hands.map(|hands| hands[told.player.index()]);
            let played = self.play(told, hand, &round.plays[..index]);
            played.map_err(|breach| Fault::Play { told, hand, breach })?;
            hands.iter_mut().for_each(|hands| hands[told.player.index()].remove(told.card));
        }
        Ok(())
    }

    pub fn score(&mut self, told: Score) -> Result<(), Fault> {
        let (sums, reading) = (sums(&self.table), self.readings[0]);
        if !self.narrow(|it| [sums, it.minor_points, it.major_points].contains(&told.tally)) {
            return Err(Fault::Score { told, sums, reading });
        }
        self.right_scores += 1;
        Ok(())
    }

    fn play(&mut self, told: Told, hand: Option<CardSet>, earlier: &[Told]) -> Result<(), Breach> {
        let Told { player, card, .. } = told;
        self.take_turn(player)?;
        if let Some(first) = earlier.iter().find(|it| it.card == card) {
            return Err(Breach::Twice { first: first.line });
        }
        let opened = self.table.first().map(|play| play.card.suit());
        let counts = |card: Card| opened.is_none_or(|suit| card.suit() == suit);
        if let Some(right) = hand.and_then(|hand| card_to_play(hand.iter(), opened)) {
            if (card.value(), counts(card)) != (right.value(), counts(right)) {
                return Err(Breach::Choice { opened, right });
            }
            self.keeps_suit_order &= card == right;
        }
        self.table.push(Play { player, card, counts: counts(card) });
        self.right_plays += 1;
        if let Ok(plays) = self.table[..].try_into() {
            self.readings.iter_mut().for_each(|it| it.score_minor_round(&plays));
            if self.right_plays == PLAYS {
                self.readings.iter_mut().for_each(|it| it.score_major_round(&plays));
            }
        }
        Ok(())
    }

    fn take_turn(&mut self, player: Player) -> Result<(), Breach> {
        let first_opener = dealer_of(self.major).after(1);
        match self.table[..] {
            [] if player != first_opener => Err(Breach::FirstOpener { due: first_opener }),
            [first, second, third, fourth] => {
                let plays = [first, second, third, fourth];
                if !self.narrow(|it| it.openers(&plays).contains(&player)) {
                    let is_due = |due: &Player| {
                        self.readings.iter().any(|it| it.openers(&plays).contains(due))
                    };
                    return Err(Breach::Opener {
                        due: Player::ALL.into_iter().filter(is_due).collect(),
                    });
                }
                self.table.clear();
                Ok(())
            }
            [.., last] if player != last.player.after(1) => {
                Err(Breach::Turn { due: last.player.after(1) })
            }
            _ => Ok(()),
        }
    }

    /// Keeps the readings that fit, unless none does.
    fn narrow(&mut self, fits: impl Fn(&Reading) -> bool) -> bool {
        let is_any = self.readings.iter().any(&fits);
        self.readings.retain(|it| !is_any || fits(it));
        is_any
    }
}
