//! Follows the plays and scores, and keeps the readings of the rules that explain them all.

use super::reading::Reading;
use super::results::{Claim, Prize};
use super::round::{PLAYS, Round};
use super::text::LineNumber;
use super::transcript::{Statement, Told};
use crate::games::trick::card::{Card, CardSet, Suit};
use crate::games::trick::rules::{Play, card_to_play, dealer_of, sums};
use crate::games::trick::team::{Player, Tally, Team};

pub enum Bug {
    /// `hand` is `None` if the round's plays do not give the hands.
    Play {
        told: Told,
        hand: Option<CardSet>,
        violation: Violation,
    },
    Statement(Statement),
}

pub enum Violation {
    FirstOpener { expected: Player },
    Opener { expected: Vec<Player> },
    Turn { expected: Player },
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
    pub right_winners: u64,
    /// Whether each choice between equal values went by our order of the suits.
    pub keeps_suit_order: bool,
    /// The latest minor round, whole or not.
    table: Vec<Play>,
    /// The latest minor round that is whole.
    pub last_minor: Option<[Play; 4]>,
    /// How many plays of this major round had been made when a winner was last named.
    named_at: Option<usize>,
}

impl Judge {
    pub fn new() -> Self {
        Self {
            readings: Reading::all(),
            major: 0,
            right_plays: 0,
            right_scores: 0,
            right_winners: 0,
            keeps_suit_order: true,
            table: Vec::new(),
            last_minor: None,
            named_at: None,
        }
    }

    pub fn sums(&self) -> Tally {
        sums(&self.table)
    }

    /// `statements` start after the round's first play. Those after its last are left alone.
    pub fn round(&mut self, round: &Round, mut statements: &[Statement]) -> Result<(), Bug> {
        (self.major, self.right_plays, self.named_at) = (self.major + 1, 0, None);
        self.table.clear();
        self.readings.iter_mut().for_each(|it| it.minor_points = Tally::default());
        let mut hands = round.is_deal().then(|| round.hands());
        for (index, &told) in round.plays.iter().enumerate() {
            while let Some((&statement, rest)) =
                statements.split_first().filter(|it| it.0.plays_before <= told.place)
            {
                self.statement(statement)?;
                statements = rest;
            }
            let hand = hands.map(|hands| hands[told.player.index()]);
            let played = self.play(told, hand, &round.plays[..index]);
            played.map_err(|violation| Bug::Play { told, hand, violation })?;
            hands.iter_mut().for_each(|hands| hands[told.player.index()].remove(told.card));
        }
        Ok(())
    }

    pub fn statement(&mut self, told: Statement) -> Result<(), Bug> {
        let is_right = match told.claim {
            Claim::Score(tally) => self.score(tally),
            Claim::Winner(team, prize) => self.winner(team, prize),
        };
        if is_right { Ok(()) } else { Err(Bug::Statement(told)) }
    }

    fn score(&mut self, tally: Tally) -> bool {
        let sums = self.sums();
        let is_right = self.narrow(|it| [sums, it.minor_points, it.major_points].contains(&tally));
        self.right_scores += u64::from(is_right);
        is_right
    }

    fn winner(&mut self, team: Team, prize: Prize) -> bool {
        let Some(prize) = self.just_ended(prize) else { return true };
        let is_right = self.narrow(|it| {
            // The rules say nothing of a match that ends level.
            let leads = it.major_points.leader().is_none_or(|leader| leader == team);
            (prize.minor && it.minor_award.of(team) > 0)
                || (prize.major && it.major_award.of(team) > 0)
                || (prize.whole_match && leads)
        });
        if is_right {
            (self.right_winners, self.named_at) = (self.right_winners + 1, Some(self.right_plays));
        }
        is_right
    }

    /// What of `prize` has just been decided. `None` if the line is about something else.
    pub fn just_ended(&self, prize: Prize) -> Option<Prize> {
        if self.right_plays < PLAYS {
            // Here "major round 2" says where we are, and the first plays may precede a late line.
            let minor = Prize { minor: true, ..Prize::default() };
            return (self.right_plays >= 4).then_some(minor);
        }
        // A solution that names every minor round's winner has yet to name the last one's.
        let minor =
            prize.minor || (self.named_at == Some(PLAYS - 4) && self.sums().leader().is_some());
        let is_latest = |round: u64| {
            (minor && round == PLAYS as u64 / 4) || (prize.major && round == self.major)
        };
        // A list of earlier rounds may follow the last play.
        (prize.whole_match || prize.round.is_none_or(is_latest)).then_some(Prize { minor, ..prize })
    }

    fn play(
        &mut self,
        told: Told,
        hand: Option<CardSet>,
        earlier: &[Told],
    ) -> Result<(), Violation> {
        let Told { player, card, .. } = told;
        self.take_turn(player)?;
        if let Some(first) = earlier.iter().find(|it| it.card == card) {
            return Err(Violation::Twice { first: first.line });
        }
        let opened = self.table.first().map(|play| play.card.suit());
        let counts = |card: Card| opened.is_none_or(|suit| card.suit() == suit);
        if let Some(right) = hand.and_then(|hand| card_to_play(hand.iter(), opened)) {
            if (card.value(), counts(card)) != (right.value(), counts(right)) {
                return Err(Violation::Choice { opened, right });
            }
            self.keeps_suit_order &= card == right;
        }
        self.table.push(Play { player, card, counts: counts(card) });
        self.right_plays += 1;
        if let Ok(plays) = self.table[..].try_into() {
            self.last_minor = Some(plays);
            self.readings.iter_mut().for_each(|it| it.score_minor_round(&plays));
            if self.right_plays == PLAYS {
                self.readings.iter_mut().for_each(|it| it.score_major_round(&plays));
            }
        }
        Ok(())
    }

    fn take_turn(&mut self, player: Player) -> Result<(), Violation> {
        let first_opener = dealer_of(self.major).after(1);
        match self.table[..] {
            [] if player != first_opener => Err(Violation::FirstOpener { expected: first_opener }),
            [first, second, third, fourth] => {
                let plays = [first, second, third, fourth];
                if !self.narrow(|it| it.openers(&plays).contains(&player)) {
                    let may_open = |expected: &Player| {
                        self.readings.iter().any(|it| it.openers(&plays).contains(expected))
                    };
                    return Err(Violation::Opener {
                        expected: Player::ALL.into_iter().filter(may_open).collect(),
                    });
                }
                self.table.clear();
                Ok(())
            }
            [.., last] if player != last.player.after(1) => {
                Err(Violation::Turn { expected: last.player.after(1) })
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
