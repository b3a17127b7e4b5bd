//! The referee's record of a lesson: its steps, the cards that they played, and the verdict.

use super::step::{Action, Step};
use super::verdict::{self, Verdict};
use crate::games::trick::rules::{
    Event, Hands, Length, MajorRound, Match, Next, OpenerRule, Play, card_to_play,
};
use crate::games::trick::team::Player;

pub struct Record {
    pub steps: Vec<Step>,
    pub hands: Hands,
    /// The cards of the major round, as they lie on the board.
    pub plays: Vec<Play>,
    pub verdict: Option<Verdict>,
    /// Follows the cards for as long as they are right.
    game: Match,
    score: Option<MajorRound>,
}

impl Record {
    pub fn new(hands: Hands, rule: OpenerRule) -> Self {
        Self {
            steps: Vec::new(),
            hands,
            plays: Vec::new(),
            verdict: None,
            game: dealt(hands, rule),
            score: None,
        }
    }

    /// Whose turn it is by the rules. `None` after the last card.
    pub fn whose_turn(&self) -> Option<Player> {
        match self.game.next() {
            Next::Card(player) => Some(player),
            _ => None,
        }
    }

    /// The cards of the latest minor round.
    pub fn on_the_table(&self) -> &[Play] {
        self.plays.chunks(4).last().unwrap_or_default()
    }

    pub(super) fn add(&mut self, player: Player, line: u32, action: Action) {
        self.steps.push(Step { number: self.steps.len() + 1, player, line, action });
        if let (None, Some(in_turn)) = (&self.verdict, self.whose_turn()) {
            self.verdict = verdict::of_latest_step(&self.steps, in_turn);
        }
        let Action::Writes { card, place } = action else { return };
        self.hands[player.index()].remove(card);
        self.plays.truncate(place);
        let opener = self.plays.get(place - place % 4);
        let counts = opener.is_none_or(|opener| opener.card.suit() == card.suit());
        self.plays.push(Play { player, card, counts });
        if self.verdict.is_none() {
            _ = self.game.play(card, |event| {
                if let Event::Major(round) = event {
                    self.score = Some(round);
                }
            });
        }
    }

    /// No player can take another step.
    pub(super) fn close(&mut self) {
        let deadlock = self.whose_turn().map(|in_turn| verdict::of_deadlock(&self.steps, in_turn));
        self.verdict = deadlock.or(self.score.map(Verdict::EndedWell));
    }
}

/// Who plays each card of the major round if all goes well.
pub fn route(hands: Hands, rule: OpenerRule) -> Vec<Player> {
    let (mut game, mut route) = (dealt(hands, rule), Vec::new());
    while let Next::Card(player) = game.next() {
        let opened = game.plays().first().map(|play| play.card.suit());
        let card = card_to_play(game.hand(player).iter(), opened).expect("a card is left");
        game.play(card, drop).expect("the rules have chosen it");
        route.push(player);
    }
    route
}

fn dealt(hands: Hands, rule: OpenerRule) -> Match {
    let mut game = Match::new(Length::Rounds(1), rule);
    game.deal(hands);
    game
}
