//! A game to learn from.

use super::printout::{Number, Printout};
use crate::games::pile::rules::Setup;
use crate::games::pile::stack::Weight;

/// A game whose weights, right or wrong, can be told from other numbers by their size.
pub struct Sample<'a> {
    pub setup: Setup,
    pub printout: &'a Printout,
}

impl Sample<'_> {
    pub fn could_be_weight(&self, number: &Number) -> bool {
        let Weight(start) = Weight::of_new_pile(self.setup.cards);
        number.value.is_some_and(|value| (start / 4..start * 5 / 2).contains(&value))
    }

    pub fn likely_weights(&self) -> impl Iterator<Item = &Number> {
        self.printout.numbers.iter().filter(|number| self.could_be_weight(number))
    }
}
