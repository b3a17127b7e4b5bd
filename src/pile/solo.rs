//! The pile game in one process: the same rules on the same lists, with no table.

use super::dice::Dice;
use super::rules::{Event, Game, Move};
use super::stack::Card;
use crate::error::Error;
use crate::list::List;
use crate::report::Printer;
use crate::table::{Audience, Readiness, signals};

pub fn main_loop(
    game: &mut Game<List<Card>>,
    mut dice: Dice,
    printer: &mut Printer<Event>,
) -> Result<(), Error> {
    let players = game.setup().players;
    loop {
        signals::check_quit()?;
        if let Some(outcome) = game.outcome() {
            printer.show(&Event::End(outcome));
            return Ok(());
        }
        if printer.keep_up()? == Readiness::Held {
            continue;
        }
        let rolled = dice.roll();
        dice.take_note().inspect(|note| printer.remark(note));
        if let Some(numbers) = rolled {
            printer.show(&Event::Turn(game.play(Move::from_dice(numbers, players))));
        } else if printer.flush()? == Readiness::Ready {
            dice.await_numbers(game.turns_played() + 1)?;
        }
    }
}
