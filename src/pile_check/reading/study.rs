//! Works out a solution's layout, dice and numbering from the probes.

use std::collections::HashMap;

use super::layout::Layout;
use super::printout::Printout;
use super::sample::Sample;
use super::weights::{Reader, TurnWords};
use crate::pile::stack::Weight;
use crate::pile_check::convention::Convention;
use crate::pile_check::game::Game;

/// A probe that a solution has played to its end.
pub struct Probe {
    pub game: Game,
    pub stdout: Vec<u8>,
}

const THOUSANDS_MARKS: [Option<char>; 5] = [None, Some(','), Some('.'), Some('\''), Some('_')];
/// A printout with more is no game of a few turns, and would take long to study.
const MAX_NUMBERS: usize = 20_000;

/// A weight for each player after each turn but the last, for each probe.
type Weights = Vec<Vec<Option<u128>>>;

/// `None` if no weights can be found.
pub fn study(probes: &[Probe]) -> Option<Reader> {
    let studies = THOUSANDS_MARKS.into_iter().map(|thousands| Study::new(probes, thousands));
    let mut studies = studies.filter(Study::has_samples);
    let found = studies.find_map(|study| {
        let layouts = Layout::candidates(&study.samples());
        (!layouts.is_empty()).then_some((study, layouts))
    });
    let (study, layouts) =
        found.unwrap_or_else(|| (Study::new(probes, None), vec![Layout::after_the_word_weight()]));
    study.has_samples().then(|| study.conclude(layouts))?
}

struct Study<'a> {
    probes: &'a [Probe],
    thousands: Option<char>,
    printouts: Vec<Printout>,
}

impl<'a> Study<'a> {
    fn new(probes: &'a [Probe], thousands: Option<char>) -> Self {
        let printouts = probes.iter().map(|it| Printout::new(&it.stdout, thousands)).collect();
        Self { probes, thousands, printouts }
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

    /// Keeps the convention and the layouts by which the solution is most nearly right.
    fn conclude(&self, mut layouts: Vec<Layout>) -> Option<Reader> {
        let readings: Vec<Weights> = layouts.iter().map(|it| self.read_by(it)).collect();
        let mut scores: HashMap<&Weights, usize> = readings.iter().map(|it| (it, 0)).collect();
        let is_exact = |it: &Convention| scores.contains_key(&self.expected_by(*it));
        let all_conventions = || Convention::usual().chain(Convention::unusual());
        let convention = match all_conventions().find(is_exact) {
            Some(exact) => exact,
            // The weights are all there, so the failure to find them is ours.
            None if Convention::usual().any(|it| self.prints_somewhere(it)) => return None,
            None => Convention::usual().min_by_key(|&convention| {
                let expected = self.expected_by(convention);
                std::cmp::Reverse(scores.keys().map(|it| self.likeness(it, &expected)).max())
            })?,
        };
        let expected = self.expected_by(convention);
        scores.iter_mut().for_each(|(read, score)| *score = self.likeness(read, &expected));
        let best = scores.values().copied().max().filter(|&best| best > 0)?;
        let mut is_best = readings.iter().map(|read| scores[read] == best);
        layouts.retain(|_| is_best.next() == Some(true));
        Some(Reader {
            convention,
            thousands: self.thousands,
            first_players: self.first_players(&layouts[0], convention),
            turn_words: self.turn_words(&layouts[0]),
            layouts,
        })
    }

    /// Of all turns but the last, which the closing words may have come before.
    fn places(&self, layout: &Layout) -> Vec<Vec<usize>> {
        let places = |(game, printout): (&Game, _)| {
            let count = (game.rolls().len() - 1) * usize::from(game.setup().players);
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
            let all_but_last = game.rolls()[..game.rolls().len() - 1].to_vec();
            let game = Game::new(game.setup(), convention, all_but_last);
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

    /// A numbering shows in a label at a fixed distance from each weight, or in the sender's
    /// number at a fixed distance from each turn's first weight.
    fn first_players(&self, layout: &Layout, convention: Convention) -> Vec<u16> {
        // Each is a printout, the place of a weight in it, and the index of a player.
        let (mut labels, mut senders) = (Vec::new(), Vec::new());
        for ((game, printout), places) in self.games().zip(self.places(layout)) {
            let players = game.setup().players;
            for (turn, &roll) in places.chunks(players.into()).zip(game.rolls()) {
                labels.extend(turn.iter().zip(0..).map(|(&place, index)| (printout, place, index)));
                senders.push((printout, turn[0], convention.read(roll, players).from.index()));
            }
        }
        let shows = |first: u16, sightings: &[(&Printout, usize, usize)]| {
            (-12..=2).any(|distance| {
                sightings.iter().all(|&(printout, place, index)| {
                    let near = place.checked_add_signed(distance);
                    let value = near.and_then(|place| printout.numbers.get(place)?.value);
                    value == Some(index as u128 + u128::from(first))
                })
            })
        };
        let mut shown = vec![1, 0];
        shown.retain(|&first| shows(first, &labels) || shows(first, &senders));
        if shown.is_empty() { vec![1, 0] } else { shown }
    }

    /// From the first weight of the first turn to that of the last but one, far from both ends.
    fn turn_words(&self, layout: &Layout) -> TurnWords {
        let mut words = TurnWords::default();
        for ((game, printout), places) in self.games().zip(self.places(layout)) {
            let starts: Vec<_> = places.into_iter().step_by(game.setup().players.into()).collect();
            if let [first, .., last_but_one] = starts[..] {
                printout.numbers[first..last_but_one].iter().for_each(|number| words.add(number));
            }
        }
        words
    }
}
