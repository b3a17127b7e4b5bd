//! The referee of the pile game.
//!
//! The dice do not depend on the cards, and the end of the game depends only on the sizes of the
//! piles. So one route can hold many turns, and the turn goes straight from sender to sender.

use std::collections::VecDeque;
use std::fmt;

use super::board::{Board, Instruction, Task};
use super::dice::Dice;
use super::player::PilePlayer;
use super::record::Record;
use super::rules::{Event, MAX_PLAYERS, Move, Piles, Player, Setup};
use super::stack::{Card, End, Weight};
use crate::games::table::journal::Action;
use crate::games::table::{
    self, Frontend, Heartbeat, MAX_STEPS, Pace, Plan, Seat, Seats, WrongPlay,
};
use crate::support::error::Error;

/// This leaves room for every player to collect at the end of the route.
const MAX_TURNS_PER_ROUTE: usize = MAX_STEPS - MAX_PLAYERS as usize;
/// A route's output is held in memory, and each turn shows every player's weight.
const MAX_WEIGHTS_PER_ROUTE: usize = 1 << 16;

pub struct PileReferee {
    record: Piles<Record>,
    dice: Dice,
    /// Rolled but not yet checked, so still here after a fault.
    moves: VecDeque<Move>,
    /// What each step of the current route was told to do.
    instructions: Vec<(Player, Instruction)>,
    /// How many players have shown the right weight at the end.
    weighed: usize,
}

impl PileReferee {
    pub fn new(setup: Setup, dice: Dice) -> Self {
        let (moves, instructions) = (VecDeque::new(), Vec::new());
        Self { record: Piles::new(setup), dice, moves, instructions, weighed: 0 }
    }

    fn most_turns_on_a_route(&self, pace: Pace) -> usize {
        let players = usize::from(self.record.setup().players);
        let most = match pace {
            Pace::Flat | Pace::SlowMotion => {
                MAX_TURNS_PER_ROUTE.min(MAX_WEIGHTS_PER_ROUTE / players)
            }
            Pace::PlayByPlay => 1,
        };
        self.record.turns_left().min(most as u64) as usize
    }

    /// Rolled only when it is asked for, so that no number after the end of the game is taken.
    fn move_at(&mut self, step: usize) -> Option<Move> {
        if step == self.moves.len() {
            self.moves.push_back(Move::from_dice(self.dice.roll()?, self.record.setup().players));
        }
        Some(self.moves[step])
    }

    /// Plans moves up to one that empties a pile, then the collection of what is left.
    ///
    /// For the moves 1 to 2, 3 to 2 and 2 to 1, the steps are:
    ///
    /// | Step | Player | First collects from | Then |
    /// |---|---|---|---|
    /// | 0 | 1 | | sends to 2 |
    /// | 1 | 3 | | sends to 2 |
    /// | 2 | 2 | steps 0 and 1 | sends to 1 |
    /// | 3 | 1 | step 2 | |
    fn plan_moves(&mut self, pace: Pace) {
        let setup = self.record.setup();
        let players = || setup.all_players();
        let mut sizes: Vec<u32> = players().map(|player| self.record.pile(player).size()).collect();
        let mut first_uncollected: Vec<Option<usize>> = vec![None; sizes.len()];
        for step in 0..self.most_turns_on_a_route(pace) {
            let Some(Move { from, end, to }) = self.move_at(step) else { break };
            let collect_from = first_uncollected[from.index()].take().unwrap_or(step);
            self.instructions
                .push((from, Instruction { collect_from, task: Task::Send { end, to } }));
            first_uncollected[to.index()].get_or_insert(step);
            sizes[from.index()] -= 1;
            sizes[to.index()] += 1;
            if sizes[from.index()] == 0 {
                break;
            }
        }
        for player in players() {
            if let Some(collect_from) = first_uncollected[player.index()] {
                self.instructions.push((player, Instruction { collect_from, task: Task::Collect }));
            }
        }
    }

    fn plan_weighing(&mut self) {
        for (step, player) in self.record.setup().all_players().skip(self.weighed).enumerate() {
            self.instructions.push((player, Instruction { collect_from: step, task: Task::Weigh }));
        }
    }
}

impl table::Game for PileReferee {
    type Board = Board;
    type Player = PilePlayer;
    type Event = Event;
    type Action = PileAction;

    fn seats(&self) -> Seats {
        Seats { first: 1, count: self.record.setup().players }
    }

    fn sit_down(&self, seat: Seat, heartbeat: &Heartbeat) -> PilePlayer {
        let me = Player(seat.0);
        PilePlayer { me, pile: heartbeat.along(self.record.pile(me).cards().iter()).collect() }
    }

    fn plan(
        &mut self,
        board: &Board,
        route: &mut Vec<Seat>,
        frontend: &mut dyn Frontend<Event>,
    ) -> Result<Plan, Error> {
        let has_ended = self.record.outcome().is_some();
        self.instructions.clear();
        if has_ended {
            self.plan_weighing();
        } else {
            self.plan_moves(frontend.pace());
        }
        self.dice.take_note().inspect(|note| frontend.remark(note));
        if self.instructions.is_empty() {
            return Ok(if has_ended { Plan::Over } else { Plan::NeedsInput });
        }
        for (step, &(player, instruction)) in self.instructions.iter().enumerate() {
            board.write_instruction(step, instruction);
            route.push(Seat(player.0));
        }
        Ok(Plan::Route)
    }

    fn await_input(&mut self) -> Result<(), Error> {
        self.dice.await_numbers(self.record.turns_played() + 1)
    }

    fn check(
        &mut self,
        board: &Board,
        step: usize,
        frontend: &mut dyn Frontend<Event>,
    ) -> Result<PileAction, WrongPlay> {
        let (player, Instruction { task, .. }) = self.instructions[step];
        let pile = self.record.pile(player);
        match task {
            Task::Send { end, to } => {
                let card = board.card(step);
                if Some(card) != pile.cards().card_at(end) {
                    return Err(WrongPlay(format!("wrote an illegal card, {card}")));
                }
                self.moves.pop_front();
                frontend.show(&Event::Turn(self.record.play(Move { from: player, end, to })));
                Ok(PileAction::Send { card, end, to })
            }
            Task::Collect => Ok(PileAction::Collect),
            Task::Weigh => {
                let (weight, expected) = (board.weight(step), pile.weight());
                if weight != expected {
                    return Err(WrongPlay(format!(
                        "wrote a wrong weight, {weight} for {expected}"
                    )));
                }
                self.weighed += 1;
                if let Some(outcome) = self.record.outcome()
                    && self.weighed == usize::from(self.record.setup().players)
                {
                    frontend.show(&Event::End(outcome));
                }
                Ok(PileAction::Weigh(weight))
            }
        }
    }
}

pub enum PileAction {
    Send { card: Card, end: End, to: Player },
    Collect,
    Weigh(Weight),
}

impl fmt::Display for PileAction {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self {
            Self::Send { card, end, to } => {
                write!(f, "writes its {} card, {card}, for player-{to}", end.name())
            }
            Self::Collect => f.write_str("links the cards sent to it into its list"),
            Self::Weigh(weight) => write!(f, "walks its list and writes the weight, {weight}"),
        }
    }
}

impl Action for PileAction {
    fn title(&self) -> String {
        match self {
            Self::Send { card, to, .. } => format!("play {card} to player-{to}"),
            Self::Collect => "collect".to_owned(),
            Self::Weigh(_) => "weigh".to_owned(),
        }
    }

    fn is_play(&self) -> bool {
        matches!(self, Self::Send { .. })
    }
}
