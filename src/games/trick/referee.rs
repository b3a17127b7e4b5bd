//! The referee of the trick game. A route is one deal, or what is left of one minor round.

use std::fmt;

use super::board::Board;
use super::card::Card;
use super::deal::Deals;
use super::player::TrickPlayer;
use super::rules::{Event, Match, Next, dealer_of};
use super::team::Player;
use crate::games::table::journal::Action;
use crate::games::table::{self, Frontend, Heartbeat, Pace, Plan, Seat, Seats, WrongPlay};
use crate::support::error::Error;

pub struct TrickReferee {
    pub record: Match,
    pub deals: Deals,
}

fn seat_of(player: Player) -> Seat {
    Seat(player.index() as u16)
}

impl table::Game for TrickReferee {
    type Board = Board;
    type Player = TrickPlayer;
    type Event = Event;
    type Action = TrickAction;

    fn seats(&self) -> Seats {
        Seats { first: 0, count: 4 }
    }

    fn sit_down(&self, seat: Seat, _: &Heartbeat) -> TrickPlayer {
        let me = Player::ALL[usize::from(seat.0)];
        TrickPlayer { me, hand: self.record.hand(me).iter().collect(), deals: self.deals.clone() }
    }

    fn plan(
        &mut self,
        board: &Board,
        route: &mut Vec<Seat>,
        frontend: &mut dyn Frontend<Event>,
    ) -> Result<Plan, Error> {
        match self.record.next() {
            Next::Nothing => return Ok(Plan::Over),
            Next::Deal { major } => {
                if let Deals::Given { file, deals } = &self.deals
                    && major > deals.len() as u64
                {
                    return Err(Error::Failed(format!(
                        "{file}: the deals ran out after major round {}, before a team had won; \
                         add deals, lower --to, or leave it out to play them all",
                        deals.len()
                    )));
                }
                board.ask_for_deal(major);
                route.push(seat_of(dealer_of(major)));
            }
            Next::Card(player) => {
                let down = self.record.plays();
                board.ask_for_cards(down);
                let cards = if frontend.pace() == Pace::PlayByPlay { 1 } else { 4 - down.len() };
                route.extend((0..cards).map(|places| seat_of(player.after(places))));
            }
        }
        Ok(Plan::Route)
    }

    fn check(
        &mut self,
        board: &Board,
        _step: usize,
        frontend: &mut dyn Frontend<Event>,
    ) -> Result<TrickAction, WrongPlay> {
        if let Next::Deal { major } = self.record.next() {
            // Any 52 cards would be a legal deal, but only this one keeps the seed's promise.
            let hands = Player::ALL.map(|player| board.hand(player).collect());
            if Some(hands) != self.deals.hands(major) {
                return Err(WrongPlay("dealt the wrong cards".to_owned()));
            }
            frontend.show(&Event::Deal(self.record.deal(hands)));
            return Ok(TrickAction::Deal { shuffled: self.deals.seed().is_some() });
        }
        let place = self.record.plays().len();
        let card =
            board.card(place).ok_or_else(|| WrongPlay("wrote an illegal card".to_owned()))?;
        let played = self.record.play(card, |event| frontend.show(&event));
        played.map_err(|_| WrongPlay(format!("wrote an illegal card, {card}")))?;
        Ok(TrickAction::Play { card, place })
    }
}

pub enum TrickAction {
    Deal { shuffled: bool },
    Play { card: Card, place: usize },
}

impl fmt::Display for TrickAction {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self {
            Self::Deal { shuffled: true } => f.write_str("shuffles and writes board.hands"),
            Self::Deal { shuffled: false } => f.write_str("writes the next deal to board.hands"),
            Self::Play { card, place } => {
                f.write_str("takes ")?;
                card.fmt(f)?;
                write!(f, " from its list, writes it to board.cards[{place}]")
            }
        }
    }
}

impl Action for TrickAction {
    fn title(&self) -> String {
        match self {
            Self::Deal { .. } => "deal".to_owned(),
            Self::Play { card, .. } => format!("play {card}"),
        }
    }

    fn is_play(&self) -> bool {
        matches!(self, Self::Play { .. })
    }
}
