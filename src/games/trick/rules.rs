//! The rules of the trick game, with no process, input or output in them.
//!
//! 1. Player 0 deals the first major round, and the deal moves on by one each time.
//! 2. The dealer shuffles and hands out blocks of 13, itself last (see [`super::deal`]).
//! 3. The player after the dealer opens. An opener plays their highest card.
//! 4. The others play their highest card of that suit, or else their lowest, which does not count.
//! 5. The team with the higher sum of counted cards scores a minor point.
//! 6. Whoever played the highest counted card opens the next minor round.
//! 7. After 13 minor rounds, the team with more minor points scores a major point.
//!
//! Our rulings: suits break ties within a hand (the order of [`Card`]); equal sums or points are a
//! draw; the lowest card in rule 4 is a duty; [`OpenerRule`]; [`Length`].

use super::card::{Card, CardSet, Suit};
use super::team::{Player, Tally, Team};

pub const MINOR_ROUNDS: u8 = 13;

/// By player.
pub type Hands = [CardSet; 4];

/// The two readings of rule 6.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum OpenerRule {
    /// Whoever played the highest counted card.
    HighestCard,
    /// The same within the team that scored, if one did.
    WinningTeam,
}

/// When the match ends.
#[derive(Clone, Copy, Debug)]
pub enum Length {
    /// When a team has this many major points.
    To(u64),
    /// After this many major rounds.
    Rounds(u64),
}

/// Rule 1. Major rounds count from 1.
pub const fn dealer_of(major: u64) -> Player {
    Player::ALL[(major.wrapping_sub(1) % 4) as usize]
}

/// Rules 3 and 4: the one card that a hand may play. An opener has no suit to follow.
pub fn card_to_play(hand: impl Iterator<Item = Card>, opened: Option<Suit>) -> Option<Card> {
    let (mut highest_following, mut lowest): (Option<Card>, Option<Card>) = (None, None);
    for card in hand {
        if opened.is_none_or(|suit| card.suit() == suit) {
            highest_following = highest_following.max(Some(card));
        }
        lowest = Some(lowest.map_or(card, |lowest| lowest.min(card)));
    }
    highest_following.or(lowest)
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Play {
    pub player: Player,
    pub card: Card,
    pub counts: bool,
}

/// Rule 5.
pub fn sums(plays: &[Play]) -> Tally {
    let mut sums = Tally::default();
    for play in plays.iter().filter(|play| play.counts) {
        sums.add(play.player.team(), play.card.value().into());
    }
    sums
}

/// Rule 6.
pub fn next_opener(plays: &[Play; 4], winner: Option<Team>, rule: OpenerRule) -> Player {
    let counted = plays.iter().filter(|play| play.counts);
    let highest = match (rule, winner) {
        (OpenerRule::WinningTeam, Some(team)) => {
            counted.filter(|play| play.player.team() == team).max_by_key(|play| play.card)
        }
        _ => counted.max_by_key(|play| play.card),
    };
    highest.expect("the opener's card counts, and so does one of a winning team").player
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Event {
    Start,
    Deal(Deal),
    Card(Play),
    Minor(MinorRound),
    Major(MajorRound),
    End(Outcome),
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Deal {
    pub major: u64,
    pub dealer: Player,
    pub hands: Hands,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct MinorRound {
    pub major: u64,
    pub minor: u8,
    pub plays: [Play; 4],
    pub sums: Tally,
    pub winner: Option<Team>,
    pub score: Tally,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct MajorRound {
    pub major: u64,
    pub minor_score: Tally,
    pub winner: Option<Team>,
    pub score: Tally,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Outcome {
    pub majors: u64,
    pub winner: Option<Team>,
    pub score: Tally,
}

/// What the match is waiting for.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Next {
    Deal { major: u64 },
    Card(Player),
    Nothing,
}

#[derive(Debug, PartialEq, Eq)]
pub struct IllegalCard;

pub struct Match {
    length: Length,
    opener_rule: OpenerRule,
    hands: Hands,
    /// The cards of the current minor round.
    plays: Vec<Play>,
    next: Next,
    major: u64,
    minors_played: u8,
    minor_score: Tally,
    major_score: Tally,
}

impl Match {
    pub fn new(length: Length, opener_rule: OpenerRule) -> Self {
        Self {
            length,
            opener_rule,
            hands: Hands::default(),
            plays: Vec::with_capacity(4),
            next: Next::Deal { major: 1 },
            major: 0,
            minors_played: 0,
            minor_score: Tally::default(),
            major_score: Tally::default(),
        }
    }

    pub fn next(&self) -> Next {
        self.next
    }

    pub fn hand(&self, player: Player) -> CardSet {
        self.hands[player.index()]
    }

    pub fn plays(&self) -> &[Play] {
        &self.plays
    }

    /// Starts the major round that is next.
    pub fn deal(&mut self, hands: Hands) -> Deal {
        self.major += 1;
        (self.hands, self.minors_played, self.minor_score) = (hands, 0, Tally::default());
        let dealer = dealer_of(self.major);
        self.next = Next::Card(dealer.after(1));
        Deal { major: self.major, dealer, hands }
    }

    /// Plays the card that is next and announces all that follows. Any other card changes nothing.
    pub fn play(&mut self, card: Card, mut announce: impl FnMut(Event)) -> Result<(), IllegalCard> {
        let Next::Card(player) = self.next else { return Err(IllegalCard) };
        let opened = self.plays.first().map(|play| play.card.suit());
        if card_to_play(self.hand(player).iter(), opened) != Some(card) {
            return Err(IllegalCard);
        }
        self.hands[player.index()].remove(card);
        let play = Play { player, card, counts: opened.is_none_or(|suit| card.suit() == suit) };
        self.plays.push(play);
        self.next = Next::Card(player.after(1));
        announce(Event::Card(play));

        if let [first, second, third, fourth] = self.plays[..] {
            announce(Event::Minor(self.score_minor_round([first, second, third, fourth])));
        }
        if self.minors_played == MINOR_ROUNDS {
            announce(Event::Major(self.score_major_round()));
        }
        if self.next == Next::Nothing {
            let score = self.major_score;
            announce(Event::End(Outcome { majors: self.major, winner: score.leader(), score }));
        }
        Ok(())
    }

    fn score_minor_round(&mut self, plays: [Play; 4]) -> MinorRound {
        let sums = sums(&plays);
        let winner = self.minor_score.award(sums);
        self.plays.clear();
        self.minors_played += 1;
        self.next = Next::Card(next_opener(&plays, winner, self.opener_rule));
        let (major, minor, score) = (self.major, self.minors_played, self.minor_score);
        MinorRound { major, minor, plays, sums, winner, score }
    }

    /// Rule 7.
    fn score_major_round(&mut self) -> MajorRound {
        let winner = self.major_score.award(self.minor_score);
        let is_over = match self.length {
            Length::To(points) => self.major_score.highest() == points,
            Length::Rounds(rounds) => self.major == rounds,
        };
        self.next = if is_over { Next::Nothing } else { Next::Deal { major: self.major + 1 } };
        let (major, minor_score, score) = (self.major, self.minor_score, self.major_score);
        MajorRound { major, minor_score, winner, score }
    }
}

#[cfg(test)]
mod tests;
