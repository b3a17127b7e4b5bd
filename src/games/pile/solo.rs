//! The pile game in one process: the same rules on the same lists, with no table.

use super::dice::Dice;
use super::rules::{Event, Move, Piles};
use super::stack::Card;
use crate::games::list::List;
use crate::support::error::Error;
use crate::support::os::signals;

/// Where the game is written. No call blocks for longer than a tick of the clock.
pub trait Transcript {
    fn write(&mut self, event: &Event);

    /// A line for stderr.
    fn note(&mut self, line: &str);

    /// Gets out what is ready, or with `everything` all of it. False while the reader lags.
    fn catch_up(&mut self, everything: bool) -> Result<bool, Error>;
}

pub fn main_loop(
    piles: &mut Piles<List<Card>>,
    mut dice: Dice,
    transcript: &mut impl Transcript,
) -> Result<(), Error> {
    let players = piles.setup().players;
    transcript.write(&Event::Start);
    loop {
        signals::check_quit()?;
        if let Some(outcome) = piles.outcome() {
            transcript.write(&Event::End(outcome));
            return Ok(());
        }
        if !transcript.catch_up(false)? {
            continue;
        }
        let rolled = dice.roll();
        while let Some(note) = dice.take_note() {
            transcript.note(&note);
        }
        if let Some(numbers) = rolled {
            transcript.write(&Event::Turn(piles.play(Move::from_dice(numbers, players))));
        } else if transcript.catch_up(true)? {
            dice.await_numbers(piles.turns_played() + 1)?;
        }
    }
}
