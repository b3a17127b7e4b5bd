//! Where the weights stand among the numbers of a printout.
//!
//! Clues sift the numbers, and counting finds the weights among those that remain. Either may do
//! all the work: clues where a turn's text varies, counting where there are no words.

use std::collections::{HashMap, HashSet};

use super::clue::Clue;
use super::printout::{Printout, Word};
use super::sample::Sample;
use super::spacing::{Sifted, Spacing};
use crate::games::pile::rules::Setup;

/// Every pair of clues is tried.
const MOST_CLUES: usize = 40;

#[derive(Clone, Debug)]
pub struct Layout {
    clues: Vec<Clue>,
    spacing: Spacing,
}

impl Layout {
    /// Those that find a game in every sample. The ones that sift best come first.
    pub fn candidates(samples: &[Sample]) -> Vec<Self> {
        let mut sieves = Vec::from_iter(sieves(samples));
        sieves.sort_by_cached_key(|(kept, _)| (kept.concat().len(), kept.clone()));
        let mut layouts = Vec::new();
        for (kept, clue_sets) in sieves {
            let sifted =
                samples.iter().zip(&kept).map(|(sample, places)| Sifted { sample, places });
            for spacing in Spacing::all_that_fit(&Vec::from_iter(sifted)) {
                layouts.extend(clue_sets.iter().cloned().map(|clues| Self { clues, spacing }));
            }
        }
        layouts
    }

    /// A guess, for a solution whose weights are far off.
    pub fn after_the_word_weight() -> Self {
        let clues = vec![Clue::WordBefore(Word::of("weight")), Clue::SinceHeading(0)];
        Self { clues, spacing: Spacing::default() }
    }

    /// As it is once so many more numbers have been printed.
    pub fn shifted(&self, numbers: usize) -> Self {
        Self { clues: self.clues.clone(), spacing: self.spacing.shifted(numbers) }
    }

    /// The places of the weights, turn by turn and player by player, as far as there are numbers.
    pub fn places(&self, printout: &Printout, setup: Setup) -> impl Iterator<Item = usize> {
        let mut sifted = sift(&self.clues, printout, setup);
        let mut passed = 0;
        (0..).map_while(move |index| {
            let rank = self.spacing.rank(index, setup);
            sifted.nth(rank - std::mem::replace(&mut passed, rank + 1))
        })
    }
}

fn sift(clues: &[Clue], printout: &Printout, setup: Setup) -> impl Iterator<Item = usize> {
    let fits = move |number| clues.iter().all(|clue| clue.holds(number, setup.players));
    (0..printout.numbers.len()).filter(move |&place| fits(&printout.numbers[place]))
}

/// The places that are kept in each sample, and the sets of clues that keep just those.
///
/// Sets that sift the samples alike may part in a game where the solution says something new.
fn sieves(samples: &[Sample]) -> HashMap<Vec<Vec<usize>>, Vec<Vec<Clue>>> {
    let clues = common_clues(samples);
    let kept_by = |clues: &[Clue]| -> Vec<Vec<usize>> {
        samples.iter().map(|it| sift(clues, it.printout, it.setup).collect()).collect()
    };
    let mut sieves = HashMap::from([(kept_by(&[]), vec![Vec::new()])]);
    for (index, &first) in clues.iter().enumerate() {
        for &second in &clues[index..] {
            sieves.entry(kept_by(&[first, second])).or_default().push(vec![first, second]);
        }
    }
    for clue_sets in sieves.values_mut() {
        let all_together = clues.iter().filter(|clue| clue_sets.iter().any(|it| it.contains(clue)));
        clue_sets.push(all_together.copied().collect());
    }
    sieves
}

/// The clues that hold for at least four turns' worth of likely weights in every sample.
fn common_clues(samples: &[Sample]) -> Vec<Clue> {
    let Some(first) = samples.first() else { return Vec::new() };
    let is_common = |clue: &Clue| {
        samples.iter().all(|sample| {
            let players = sample.setup.players;
            let fitting = sample.likely_weights().filter(|number| clue.holds(number, players));
            fitting.count() >= 4 * usize::from(players)
        })
    };
    let mut seen = HashSet::new();
    let clues = first.likely_weights().flat_map(|it| Clue::all_for(it, first.setup.players));
    clues.filter(|&clue| seen.insert(clue)).filter(is_common).take(MOST_CLUES).collect()
}
