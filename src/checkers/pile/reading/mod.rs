//! Learns to read one solution's output, whatever its words.
//!
//! The output is cut into numbers with their surroundings ([`printout`]). In a few games the
//! weights cannot be mistaken for anything else, and those show where weights stand ([`layout`],
//! [`clue`], [`spacing`]) and how the dice are taken ([`study`]). A few more show where the winner
//! stands ([`closing`], [`winner`]), and one which lines tell the [`moves`].

pub mod closing;
mod clue;
mod layout;
pub mod moves;
mod numbering;
pub mod printout;
mod sample;
mod spacing;
pub mod study;
#[cfg(test)]
mod tests;
pub mod weights;
pub mod winner;
