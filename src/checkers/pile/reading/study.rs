//! Works out a solution's layout, dice and numbering from the probes.

use std::cmp::Reverse;
use std::collections::HashSet;

use super::layout::Layout;
use super::numbering::Numbering;
use super::printout::Printout;
use super::sample::Sample;
use super::weights::{Reader, TurnWords};
use crate::checkers::pile::convention::{Convention, Roll};
use crate::checkers::pile::game::Game;
use crate::games::pile::stack::Weight;

/// A probe that a solution has played to its end.
pub struct Probe {
    pub game: Game,
    pub stdout: Vec<u8>,
}

const THOUSANDS_MARKS: [Option<char>; 5] = [None, Some(','), Some('.'), Some('\''), Some('_')];
/// A printout with more is no game of a few turns, and would take long to study.
const MAX_NUMBERS: usize = 20_000;

/// A weight for each player after each turn, for each probe.
type Weights = Vec<Vec<Option<u128>>>;

/// `None` if no weights can be found.
pub fn study(probes: &[Probe]) -> Option<Reader> {
    let studies = THOUSANDS_MARKS.into_iter().map(|thousands| Study::new(probes, thousands));
    let mut studies = studies.filter(Study::has_samples);
    let found = studies.find_map(|study| {
        let layouts = Layout::candidates(&study.samples());
        (!layouts.is_empty()).then_some((study, layouts))
    });
    let (mut study, layouts) =
        found.unwrap_or_else(|| (Study::new(probes, None), vec![Layout::after_the_word_weight()]));
    if !study.has_samples() {
        return None;
    }
    // The winner may be named before the last weights, or the last turn be missing.
    let exact = [0, 1].into_iter().find_map(|turns| {
        study.turns_left_out = turns;
        study.exact_convention(&layouts)
    });
    let convention = exact.or_else(|| study.nearest_convention(&layouts))?;
    study.reader(layouts, convention, exact.is_none())
}

struct Study<'a> {
    probes: &'a [Probe],
    thousands: Option<char>,
    printouts: Vec<Printout>,
    /// At the end of each probe.
    turns_left_out: usize,
}

impl<'a> Study<'a> {
    fn new(probes: &'a [Probe], thousands: Option<char>) -> Self {
        let printouts = probes.iter().map(|it| Printout::new(&it.stdout, thousands)).collect();
        Self { probes, thousands, printouts, turns_left_out: 0 }
    }

    fn has_samples(&self) -> bool {
        !self.probes.is_empty() && self.printouts.iter().all(|it| it.numbers.len() <= MAX_NUMBERS)
    }

    fn games(&self) -> impl Iterator<Item = (&Game, &Printout)> {
        self.probes.iter().map(|probe| &probe.game).zip(&self.printouts)
    }

    fn samples(&self) -> Vec<Sample<'_>> {
        self.games().map(|(game, printout)| Sample { setup: game.setup(), printout }).collect()
    }

    fn rolls<'g>(&self, game: &'g Game) -> &'g [Roll] {
        &game.rolls()[..game.rolls().len() - self.turns_left_out]
    }

    fn readings(&self, layouts: &[Layout]) -> HashSet<Weights> {
        layouts.iter().map(|layout| self.read_by(layout)).collect()
    }

    fn exact_convention(&self, layouts: &[Layout]) -> Option<Convention> {
        let readings = self.readings(layouts);
        let mut conventions = Convention::usual().chain(Convention::unusual());
        conventions.find(|&convention| readings.contains(&self.expected_by(convention)))
    }

    fn nearest_convention(&self, layouts: &[Layout]) -> Option<Convention> {
        // If the right weights are all there, the failure to find them is ours.
        if Convention::usual().any(|convention| self.prints_somewhere(convention)) {
            return None;
        }
        let readings = self.readings(layouts);
        Convention::likeliest().min_by_key(|&convention| {
            let expected = self.expected_by(convention);
            Reverse(readings.iter().map(|read| self.likeness(read, &expected)).max())
        })
    }

    /// Keeps the layouts by which the solution is most nearly right.
    fn reader(
        &self,
        mut layouts: Vec<Layout>,
        convention: Convention,
        is_guess: bool,
    ) -> Option<Reader> {
        let expected = self.expected_by(convention);
        let score = |layout: &Layout| self.likeness(&self.read_by(layout), &expected);
        let best = layouts.iter().map(score).max().filter(|&best| best > 0)?;
        layouts.retain(|layout| score(layout) == best);
        Some(Reader {
            convention,
            is_guess,
            thousands: self.thousands,
            first_players: self.first_players(&layouts[0], convention),
            turn_words: self.turn_words(&layouts[0]),
            layouts,
        })
    }

    fn places(&self, layout: &Layout) -> Vec<Vec<usize>> {
        let places = |(game, printout): (&Game, _)| {
            let count = self.rolls(game).len() * usize::from(game.setup().players);
            layout.places(printout, game.setup()).take(count).collect()
        };
        self.games().map(places).collect()
    }

    fn read_by(&self, layout: &Layout) -> Weights {
        let values = |(places, printout): (Vec<usize>, &Printout)| {
            places.into_iter().map(|place| printout.numbers[place].value).collect()
        };
        self.places(layout).into_iter().zip(&self.printouts).map(values).collect()
    }

    fn expected_by(&self, convention: Convention) -> Weights {
        let weights = |Probe { game, .. }: &Probe| {
            let game = Game::new(game.setup(), convention, self.rolls(game).to_vec());
            game.weights().concat().into_iter().map(|Weight(weight)| Some(weight)).collect()
        };
        self.probes.iter().map(weights).collect()
    }

    fn prints_somewhere(&self, convention: Convention) -> bool {
        self.expected_by(convention).iter().zip(&self.printouts).all(|(weights, printout)| {
            let mut numbers = printout.numbers.iter();
            weights.iter().all(|&weight| numbers.any(|number| number.value == weight))
        })
    }

    /// A point for each right weight, and one for each that rises, falls or stays as it should.
    fn likeness(&self, read: &Weights, expected: &Weights) -> usize {
        let mut points = 0;
        for ((read, expected), probe) in read.iter().zip(expected).zip(self.probes) {
            let players = usize::from(probe.game.setup().players);
            for index in 0..read.len() {
                let trend = |weights: &[_]| Ord::cmp(&weights[index], &weights[index - players]);
                points += usize::from(read[index] == expected[index]);
                points += usize::from(index >= players && trend(read) == trend(expected));
            }
        }
        points
    }

    fn first_players(&self, layout: &Layout, convention: Convention) -> Vec<u16> {
        let mut numbering = Numbering::default();
        for ((game, printout), places) in self.games().zip(self.places(layout)) {
            let players = game.setup().players;
            for (weights, &roll) in places.chunks(players.into()).zip(game.rolls()) {
                numbering.see_turn(printout, weights, convention.read(roll, players).from);
            }
        }
        numbering.first_players()
    }

    /// From the first weight of the first turn to that of the last but one, far from both ends.
    fn turn_words(&self, layout: &Layout) -> TurnWords {
        let mut words = TurnWords::default();
        for ((game, printout), places) in self.games().zip(self.places(layout)) {
            let starts: Vec<_> = places.into_iter().step_by(game.setup().players.into()).collect();
            if let [first, .., last_but_one, _] = starts[..] {
                printout.numbers[first..last_but_one].iter().for_each(|number| words.add(number));
            }
        }
        words
    }
}
