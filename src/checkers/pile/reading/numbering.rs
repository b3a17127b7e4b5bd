//! Whether a solution's turns count the players from 1 or from 0. The winner must agree with them.

use super::printout::Printout;
use crate::games::pile::rules::Player;

/// A place near which a player's number may stand.
struct Sighting<'a> {
    printout: &'a Printout,
    place: usize,
    player_index: usize,
}

#[derive(Default)]
pub struct Numbering<'a> {
    by_weight: Vec<Sighting<'a>>,
    by_start_of_line: Vec<Sighting<'a>>,
    senders: Vec<Sighting<'a>>,
}

impl<'a> Numbering<'a> {
    /// `weights` are the places of one turn's weights.
    pub fn see_turn(&mut self, printout: &'a Printout, weights: &[usize], sender: Player) {
        let sighting = |place, player_index| Sighting { printout, place, player_index };
        for (index, &place) in weights.iter().enumerate() {
            let start_of_line = place - printout.numbers[place].numbers_before as usize;
            self.by_weight.push(sighting(place, index));
            self.by_start_of_line.push(sighting(start_of_line, index));
        }
        self.senders.push(sighting(weights[0], sender.index()));
    }

    /// Both, if the turns show neither.
    pub fn first_players(&self) -> Vec<u16> {
        let kinds = [&self.by_weight, &self.by_start_of_line, &self.senders];
        let mut shown = vec![1, 0];
        shown.retain(|&first| kinds.iter().any(|sightings| count_from(first, sightings)));
        if shown.is_empty() { vec![1, 0] } else { shown }
    }
}

/// Whether the player's number stands at one and the same distance from every place.
fn count_from(first: u16, sightings: &[Sighting]) -> bool {
    (-12..=2).any(|distance| {
        sightings.iter().all(|Sighting { printout, place, player_index }| {
            let near = place.checked_add_signed(distance).and_then(|it| printout.numbers.get(it));
            near.and_then(|number| number.value) == Some(*player_index as u128 + u128::from(first))
        })
    })
}
