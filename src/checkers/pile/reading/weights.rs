//! Checks the weights that a solution printed against the rules.

use std::cmp::Reverse;
use std::collections::HashSet;

use super::layout::Layout;
use super::printout::{Number, Printout, Word};
use crate::checkers::pile::bug::Bug;
use crate::checkers::pile::convention::Convention;
use crate::checkers::pile::game::Game;
use crate::games::pile::rules::Reason;
use crate::games::pile::stack::Weight;

/// In the words that name a winner before the last weights.
const MOST_EARLY_NUMBERS: usize = 6;
/// No longer game looks right by a wrong convention.
const MOST_TURNS_IN_DOUBT: usize = 12;

/// What has been learnt of one solution's turns.
pub struct Reader {
    pub convention: Convention,
    /// The probes went wrong by every convention, so this one is only the nearest.
    pub is_guess: bool,
    pub(super) thousands: Option<char>,
    /// All that read the probes best. One of them reading a game right proves it right.
    pub(super) layouts: Vec<Layout>,
    /// The numbers that the first player may have: 1, 0, or both if the turns do not tell.
    pub first_players: Vec<u16>,
    pub(super) turn_words: TurnWords,
}

/// The words around the numbers of an ordinary turn.
#[derive(Default)]
pub(super) struct TurnWords {
    pub neighbours: HashSet<[Word; 2]>,
    pub lines: HashSet<Word>,
    /// Each line with words, after the line before it.
    pub line_pairs: HashSet<[Word; 2]>,
}

impl TurnWords {
    pub fn add(&mut self, number: &Number) {
        self.neighbours.insert(number.neighbours());
        self.lines.insert(number.all_words);
        if number.all_words != Word::NONE {
            self.line_pairs.insert([number.line_before, number.all_words]);
        }
    }
}

/// The places in a printout at which a game's last turn begins and ends.
#[derive(Clone, Copy, Default)]
pub struct LastTurn {
    /// After the last weight of the turn before.
    pub start: usize,
    pub first_weight: usize,
    /// After its own last weight.
    pub end: usize,
}

/// How far one layout gets before a weight is wrong.
#[derive(Clone, Copy)]
struct Attempt<'a> {
    layout: &'a Layout,
    right_turns: usize,
    last_turn: LastTurn,
}

impl Reader {
    pub fn printout(&self, stdout: &[u8]) -> Printout {
        Printout::new(stdout, self.thousands)
    }

    /// A wrong guess at the dice could make a right game look wrong. This rules that out.
    pub fn might_be_right(&self, game: &Game, printout: &Printout) -> bool {
        if !self.is_guess || game.rolls().len() > MOST_TURNS_IN_DOUBT {
            return false;
        }
        let mut tried = vec![game.moves()];
        Convention::likeliest().any(|convention| {
            let other = Game::new(game.setup(), convention, game.rolls().to_vec());
            let is_new = !tried.contains(&other.moves());
            tried.push(other.moves());
            is_new && self.follow(&other, printout).is_ok()
        })
    }

    /// Checks every weight after every turn, and that no turn follows the last.
    pub fn follow(&self, game: &Game, printout: &Printout) -> Result<LastTurn, Bug> {
        let expected = game.weights();
        let mut attempts = Vec::new();
        for layout in &self.layouts {
            let attempt = Attempt::new(layout).advance(game, &expected, printout);
            if attempt.right_turns == expected.len() {
                let goes_on = goes_on(layout, game, &expected, printout);
                return if goes_on { Err(Bug::GoesOn) } else { Ok(attempt.last_turn) };
            }
            attempts.push(attempt);
        }
        let merit = |it: &Attempt| Reverse((it.right_turns, it.is_near(game, &expected, printout)));
        let best = attempts.into_iter().min_by_key(merit).expect("a reader has a layout");
        if let Some(last_turn) = best.finish_late(game, &expected, printout) {
            return Ok(last_turn);
        }
        let Attempt { layout, right_turns, .. } = best;
        let (turn, places) = (right_turns + 1, places_of_turn(layout, game, printout, right_turns));
        match places.last() {
            Some(&last) if places.len() == usize::from(game.setup().players) => {
                let got = places.iter().map(|&place| printout.spelling(place).to_owned()).collect();
                Err(Bug::Weights { turn, got, printed: printout.text_through(last).to_owned() })
            }
            _ => Err(Bug::StopsShort { turn }),
        }
    }
}

impl<'a> Attempt<'a> {
    fn new(layout: &'a Layout) -> Self {
        Self { layout, right_turns: 0, last_turn: LastTurn::default() }
    }

    /// Goes on for as long as the weights are right.
    fn advance(mut self, game: &Game, expected: &[Vec<Weight>], printout: &Printout) -> Self {
        let passed = self.right_turns * usize::from(game.setup().players);
        let mut places = self.layout.places(printout, game.setup()).skip(passed).peekable();
        for weights in &expected[self.right_turns..] {
            let mut found = Vec::new();
            for &weight in weights {
                match places.next_if(|&place| printout.numbers[place].is(weight)) {
                    Some(place) => found.push(place),
                    // An empty pile may have a word for its weight.
                    None if weight == Weight(0) => {}
                    None => return self,
                }
            }
            let (Some(&first_weight), Some(last)) = (found.first(), found.last()) else { break };
            self.last_turn = LastTurn { start: self.last_turn.end, first_weight, end: last + 1 };
            self.right_turns += 1;
        }
        self
    }

    /// Whether most weights of the turn that it stopped at are right.
    fn is_near(&self, game: &Game, expected: &[Vec<Weight>], printout: &Printout) -> bool {
        let weights = &expected[self.right_turns];
        let places = places_of_turn(self.layout, game, printout, self.right_turns);
        let pairs = places.into_iter().zip(weights);
        2 * pairs.filter(|&(place, &weight)| printout.numbers[place].is(weight)).count()
            > weights.len()
    }

    /// Looks for the last weights a little further on, as the winner may be named before them.
    fn finish_late(
        self,
        game: &Game,
        expected: &[Vec<Weight>],
        printout: &Printout,
    ) -> Option<LastTurn> {
        (1..=MOST_EARLY_NUMBERS).filter(|_| self.right_turns + 1 == expected.len()).find_map(
            |shift| {
                let layout = &self.layout.shifted(shift);
                let attempt = Attempt { layout, ..self }.advance(game, expected, printout);
                (attempt.right_turns == expected.len()).then_some(attempt.last_turn)
            },
        )
    }
}

/// `turn` counts from 0.
fn places_of_turn(layout: &Layout, game: &Game, printout: &Printout, turn: usize) -> Vec<usize> {
    let players = usize::from(game.setup().players);
    layout.places(printout, game.setup()).skip(turn * players).take(players).collect()
}

/// Closing words may hold any numbers, but hardly the weights that the spare numbers lead to.
fn goes_on(layout: &Layout, game: &Game, expected: &[Vec<Weight>], printout: &Printout) -> bool {
    let (setup, outcome) = (game.setup(), game.outcome());
    let (next, last) = (game.weights_after_spare_move(), &expected[expected.len() - 1]);
    let mut counts = vec![u64::from(setup.players) * u64::from(setup.cards), outcome.turns];
    counts.extend((outcome.reason == Reason::Empty).then_some(setup.turns));
    let is_telling = |weight: &Weight| {
        let is_count = counts.iter().any(|&count| u128::from(count) == weight.0);
        weight.0 > setup.players.into() && !is_count && !last.contains(weight)
    };
    let places = places_of_turn(layout, game, printout, expected.len());
    next.iter().any(is_telling)
        && places.len() == next.len()
        && places.iter().zip(&next).all(|(&place, &weight)| printout.numbers[place].is(weight))
}
