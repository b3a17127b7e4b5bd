//! The `referee` program.

use std::path::PathBuf;
use std::rc::Rc;

use clap::Parser;

use super::run::begin_work;
use super::table::TableArgs;
use super::values::{FORMATS, one_of, whole};
use crate::games::lessons::{LESSONS, Lesson, Round};
use crate::games::trick::deal::Deals;
use crate::games::trick::pbn;
use crate::games::trick::referee::TrickReferee;
use crate::games::trick::rules::{Event, Length, Match, OpenerRule};
use crate::games::view::format::FormatName;
use crate::games::view::lesson::{self, phrases::Teacher};
use crate::games::view::live::{self, TrickScene};
use crate::games::view::trick::format;
use crate::games::view::trick::json::opener_name;
use crate::games::view::trick::phrases::Terms;
use crate::support::error::Error;
use crate::support::os::signals;
use crate::support::terminal::screen;
use crate::support::terminal::style::Look;
use crate::support::text::{counted, printable};

const DEFAULT_POINTS: u64 = 3;
const NOT_FOR_LESSONS: [&str; 6] = ["explain", "stats", "trace", "on_fault", "timeout", "wait"];
const OPENER_RULES: [OpenerRule; 2] = [OpenerRule::HighestCard, OpenerRule::WinningTeam];

const MORE_HELP: &str = "\
Keys in the live view:
  Space  pause or resume   Enter  one step   n  one card   + -  faster, slower
  Arrows select a player   k  kill it   s  stop it   c  continue it   q  end
  In a lesson, Backspace takes a step back and r starts again.

Examples:
  referee                                 watch a match
  referee --lesson lost-wakeup            be the scheduler, and break a protocol
  referee --seed 42 --format text         read the same match every time
  referee --deals club.pbn                play the deals of a bridge event
  referee --rounds 1 --explain 2>&1 | less    follow the protocol
  referee --rounds 100000 --format summary --stats

Exit status:
  0 finished, 1 bad input or a system failure, 2 bad arguments,
  3 given up after a fault, or a lesson's bug showed";

/// A team trick game, played by four processes through shared memory
///
/// Players 0 and 2 play against 1 and 3. The opener plays their highest card,
/// and the others their highest of that suit, or else their lowest, which does
/// not count. The higher sum scores a minor point. After 13 minor rounds, the
/// team with more minor points scores a major point.
#[derive(Parser)]
#[command(name = "referee", version, verbatim_doc_comment, after_long_help = MORE_HELP)]
#[command(allow_negative_numbers = true)]
pub struct Args {
    /// Break a protocol: no-semaphores, one-lock, ...
    #[arg(long, value_name = "NAME", hide_possible_values = true)]
    #[arg(value_parser = one_of(LESSONS.each_ref().map(|lesson| (lesson.name, lesson))))]
    #[arg(conflicts_with_all = ["deals", "to", "rounds"], conflicts_with_all = NOT_FOR_LESSONS)]
    #[arg(long_help = "Play one major round with another protocol, and no recovery.\n\n\
        no-semaphores  everybody plays when they like\n\
        one-lock       one semaphore as a mutex around the table\n\
        post-early     the turn is handed on before the card is written\n\
        lost-wakeup    a player is posted only if it has said that it sleeps\n\
        two-locks      a player takes the locks on its left and on its right\n\
        hand-off       the table's own, which no schedule can break\n\n\
        In the live view you choose who takes each step. Elsewhere --seed does.")]
    lesson: Option<&'static Lesson>,

    /// Fix the match: 0 to 2^64-1 [default: a random one]
    #[arg(long, value_name = "S", value_parser = whole(0, u64::MAX))]
    seed: Option<u64>,

    /// Play the deals of a PBN file instead of shuffling
    #[arg(long, value_name = "FILE", conflicts_with = "seed")]
    deals: Option<PathBuf>,

    /// Play until a team has N major points [default: 3]
    #[arg(long, value_name = "N", value_parser = whole(1, u64::MAX))]
    to: Option<u64>,

    /// Play exactly N major rounds
    ///
    /// With --deals and neither --to nor --rounds, every deal is played.
    #[arg(long, value_name = "N", value_parser = whole(1, u64::MAX), conflicts_with = "to")]
    rounds: Option<u64>,

    /// Who opens: highest-card (default) or winning-team
    #[arg(long, value_name = "RULE", default_value = "highest-card")]
    #[arg(value_parser = one_of(OPENER_RULES.map(|rule| (opener_name(rule), rule))))]
    #[arg(hide_default_value = true, hide_possible_values = true)]
    #[arg(long_help = "Who opens the next minor round.\n\n\
        highest-card  whoever played the highest counted card (default)\n\
        winning-team  the same within the team that scored, if one did")]
    opener: OpenerRule,

    /// text, summary or json [default: live view, or text]
    ///
    /// Without it, a terminal of 80 x 24 or more gets the live view.
    #[arg(long, value_name = "NAME", value_parser = one_of(FORMATS), hide_possible_values = true)]
    format: Option<FormatName>,

    /// Show the live view, as is the default on a terminal
    #[arg(long, conflicts_with = "format", hide_short_help = true)]
    watch: bool,

    #[command(flatten)]
    table: TableArgs,
}

pub fn run(args: Args) -> Result<(), Error> {
    let seed = args.seed.unwrap_or_else(|| rand::random::<u32>().into());
    let obstacle = args.format.is_none().then(|| args.table.obstacle_to_live_view()).flatten();
    let is_live = args.format.is_none() && obstacle.is_none();
    // Whoever pipes the output expects text, and needs no note unless they asked to watch.
    let obstacle = obstacle.filter(|&obstacle| args.watch || obstacle == screen::TOO_SMALL);
    if let Some(lesson) = args.lesson {
        let teacher = Teacher { lesson, seed, unicode: Look::of_stdout().unicode };
        return args.table.noting(obstacle, || teach(teacher, is_live, &args))?.finish();
    }
    args.deals.iter().try_for_each(|path| args.table.protect(path))?;
    let deals = match &args.deals {
        Some(path) => Deals::Given { file: printable(path), deals: Rc::new(pbn::load(path)?) },
        None => Deals::Shuffled { seed },
    };
    let terms = Terms { seed: deals.seed(), length: length(&args, &deals)?, opener: args.opener };
    let frontend = if is_live {
        args.table.live_view(TrickScene::new(terms))?
    } else {
        args.table.printer(format(args.format.unwrap_or(FormatName::Text), terms), false)
    };
    let chosen_seed = terms.seed.filter(|_| args.seed.is_none());
    let replay_suffix = chosen_seed.map_or(String::new(), |seed| format!(" --seed {seed}"));
    let referee = TrickReferee { record: Match::new(terms.length, terms.opener), deals };
    args.table
        .noting(obstacle, || args.table.play(referee, &Event::Start, frontend, &replay_suffix))
}

/// Plays a lesson up to its verdict.
fn teach(teacher: Teacher, is_live: bool, args: &Args) -> Result<Round, Error> {
    let hands = Deals::Shuffled { seed: teacher.seed }.hands(1).expect("a seed never runs out");
    begin_work()?;
    let start = || Round::start(teacher.lesson, hands, args.opener);
    let taught = if is_live {
        live::teach(start, teacher, args.table.delay)
    } else {
        let (mut round, format) = (start()?, args.format.unwrap_or(FormatName::Text));
        let delay = args.table.delay.unwrap_or_default();
        lesson::print(&mut round, teacher, format, delay).and(Ok(round))
    };
    signals::check_quit().and(taught)
}

fn length(args: &Args, deals: &Deals) -> Result<Length, Error> {
    match (args.to, args.rounds, deals) {
        (Some(points), _, _) => Ok(Length::To(points)),
        (_, Some(rounds), Deals::Given { file, deals }) if rounds > deals.len() as u64 => {
            let held = counted(deals.len() as u64, "deal");
            Err(Error::Failed(format!(
                "{file} holds {held}, too few for --rounds {rounds}; lower it, or leave it out"
            )))
        }
        (_, Some(rounds), _) => Ok(Length::Rounds(rounds)),
        (_, _, Deals::Given { deals, .. }) => Ok(Length::Rounds(deals.len() as u64)),
        (_, _, Deals::Shuffled { .. }) => Ok(Length::To(DEFAULT_POINTS)),
    }
}
