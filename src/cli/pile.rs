//! The `pile-game` and `cards` programs.

use std::io::{IsTerminal, stdin};

use clap::Parser;
use nix::unistd::tcgetpgrp;

use super::run::begin_work;
use super::table::TableArgs;
use super::values::{FORMATS, one_of, whole};
use crate::games::pile::dice::Dice;
use crate::games::pile::referee::PileReferee;
use crate::games::pile::rules::{Event, MAX_CARDS, MAX_PLAYERS, Piles, Setup};
use crate::games::pile::solo;
use crate::games::pile::stack::BYTES_PER_CARD;
use crate::games::view::format::FormatName;
use crate::games::view::live::PileScene;
use crate::games::view::pile::format;
use crate::games::view::printer::Printer;
use crate::support::error::Error;
use crate::support::os::memory;
use crate::support::os::output::say;
use crate::support::os::signals;

fn more_help(program: &str) -> String {
    format!(
        "\
Rules:
  Each player starts with cards 1 (top) to C. A turn takes three numbers x y z
  from stdin: player x mod N + 1 sends its top card (y even) or its bottom card
  (y odd) to the top of player z mod N + 1. A player with no cards left wins.
  After T turns the lightest pile wins: the least sum of depth x value.

Examples:
  {program} 4 5 1000 --seed 43
  echo 1 0 2  3 1 0 | {program} 4 5 2 --format json
  perl -e 'srand(43); print int(rand(2**31)), \"\\n\" while 1' | {program} 4 5 1000

Exit status:
  0 finished, 1 bad input or a system failure, 2 bad arguments"
    )
}

#[derive(clap::Args)]
struct GameArgs {
    /// Players: 1 to 1024
    #[arg(value_parser = whole(1, MAX_PLAYERS))]
    n: u16,

    /// Cards in each pile; N x C is at most 10000000
    #[arg(value_parser = whole(1, MAX_CARDS))]
    c: u32,

    /// The most turns to play
    #[arg(value_parser = whole(1, u64::MAX))]
    t: u64,

    /// Take the numbers of srand48(S) instead of stdin
    #[arg(long, value_name = "S", value_parser = whole(0, u32::MAX))]
    seed: Option<u32>,

    /// text (default), summary or json
    #[arg(long, value_name = "NAME", default_value = "text", value_parser = one_of(FORMATS))]
    #[arg(hide_default_value = true, hide_possible_values = true)]
    format: FormatName,
}

/// The pile game, played by N processes through shared memory
#[derive(Parser)]
#[command(name = "pile-game", version, allow_negative_numbers = true)]
#[command(after_long_help = more_help("pile-game") + ",\n  3 given up after a fault")]
pub struct AtTableArgs {
    #[command(flatten)]
    game: GameArgs,

    /// Show the live view
    ///
    /// Space pauses, n plays one turn, Enter takes one step, + and - set the
    /// speed, and q ends. The arrows select a player; k kills it, s stops it
    /// and c continues it.
    #[arg(long, conflicts_with = "format", verbatim_doc_comment)]
    watch: bool,

    #[command(flatten)]
    table: TableArgs,
}

/// The pile game in one process, with the same output as pile-game
#[derive(Parser)]
#[command(name = "cards", version, allow_negative_numbers = true)]
#[command(after_long_help = more_help("cards"))]
pub struct SoloArgs {
    #[command(flatten)]
    game: GameArgs,
}

pub fn run_at_table(AtTableArgs { game, watch, table }: AtTableArgs) -> Result<(), Error> {
    let setup = game.setup()?;
    check_memory(setup, 1)?;
    // Only our own terminal tells us its foreground group.
    if watch && game.is_typed() && tcgetpgrp(stdin()).is_ok() {
        return Err(Error::Usage(
            "--watch reads its keys from the terminal, so numbers cannot be typed there; \
             pipe them in, redirect a file, or use --seed"
                .to_owned(),
        ));
    }
    let obstacle = watch.then(|| table.obstacle_to_live_view()).flatten();
    let frontend = if watch && obstacle.is_none() {
        table.live_view(PileScene::new(setup))?
    } else {
        table.printer(format(game.format, setup), game.is_typed())
    };
    let replay_suffix = if game.seed.is_none() { "  # with the same numbers on stdin" } else { "" };
    let referee = PileReferee::new(setup, game.dice());
    table.noting(obstacle, || table.play(referee, &Event::Start, frontend, replay_suffix))
}

pub fn run_solo(SoloArgs { game }: SoloArgs) -> Result<(), Error> {
    let setup = game.setup()?;
    check_memory(setup, setup.players)?;
    // The bar must not draw over what the user types.
    let mut printer = Printer::new(format(game.format, setup), !game.is_typed());
    // Large piles take a while to build, and until `begin_work` a signal ends us at once.
    let (mut piles, dice) = (Piles::new(setup), game.dice());
    begin_work()?;
    let played = solo::main_loop(&mut piles, dice, &mut printer);
    let closed = printer.close();
    signals::check_quit().and(played).and(closed)
}

/// A list that runs out of memory can only abort, so that is ruled out first.
fn check_memory(setup: Setup, piles_in_one_process: u16) -> Result<(), Error> {
    let bytes = |piles: u16| usize::from(piles) * setup.cards as usize * BYTES_PER_CARD;
    let (one_process, all) = (bytes(piles_in_one_process), bytes(setup.players));
    let (needed, limit) = if !memory::can_reserve(one_process) {
        (one_process, "the limit on memory (ulimit -v, ulimit -d)")
    } else if all as u64 > memory::capacity() {
        (all, "the memory of this machine or container")
    } else {
        return Ok(());
    };
    Err(Error::Failed(format!(
        "the piles need {} MiB and do not fit in memory; lower C, or raise {limit}",
        needed.div_ceil(1 << 20)
    )))
}

impl GameArgs {
    fn setup(&self) -> Result<Setup, Error> {
        let Self { n, c, t, .. } = *self;
        let most = MAX_CARDS / u32::from(n);
        if c > most {
            return Err(Error::Usage(format!(
                "{n} piles of {c} are more than {MAX_CARDS} cards; lower N, or C to at most {most}"
            )));
        }
        Ok(Setup { players: n, cards: c, turns: t })
    }

    fn is_typed(&self) -> bool {
        self.seed.is_none() && stdin().is_terminal()
    }

    fn dice(&self) -> Dice {
        if self.is_typed() {
            say("type three whole numbers a turn (sender, end, recipient), or rerun with --seed 1");
        }
        self.seed.map_or_else(Dice::from_stdin, Dice::seeded)
    }
}
