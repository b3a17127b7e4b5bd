//! Puts a bug into words that a student can follow on paper.

use nix::sys::signal::Signal;

use super::bug::{Bug, Misnaming};
use super::game::{Game, Invocation, weights_of};
use super::judge::Evidence;
use super::quote::{SHOWN_ITEMS, SHOWN_LINES, cut, quotes, row};
use super::solution::Solution;
use super::verdict::{Check, Failure};
use crate::checkers::os::program::keeper::{Ending, MAX_PROCESSES, MAX_RESIDENT_BYTES, Run};
use crate::games::pile::rules::{Move, Outcome, Player, Reason};
use crate::support::os::signals::signal_name;
use crate::support::text::{counted, shell_line};

pub struct Explainer<'a> {
    pub solution: &'a Solution<'a>,
    /// Players are numbered as the solution does it. `None` if its output could not be read.
    pub first_player: Option<u16>,
}

impl Explainer<'_> {
    pub fn game(&self, check: Check, Evidence { game, run, bug }: &Evidence) -> Failure {
        let mut details = Vec::new();
        // Without a reading of the output, it is not known what moves the solution made.
        if self.first_player.is_some() {
            details.extend(self.story(game, bug));
            details.extend(self.expected_and_got(game, bug));
        }
        details.extend(quotes(run, bug));
        self.failure(check, &game.invocation(), self.sentence(bug), details)
    }

    pub fn bad_arguments(&self, invocation: &Invocation, run: &Run, bug: &Bug) -> Failure {
        let given = match invocation.arguments.len() {
            0 => "no arguments".to_owned(),
            _ => format!("the arguments {}", invocation.arguments.join(" ")),
        };
        let message = format!("given {given}, {}", self.sentence(bug));
        let expected = "expected: a message that says what is wrong, and no game".to_owned();
        self.failure(
            Check::Arguments,
            invocation,
            message,
            [vec![expected], quotes(run, bug)].concat(),
        )
    }

    fn failure(
        &self,
        check: Check,
        given: &Invocation,
        message: String,
        details: Vec<String>,
    ) -> Failure {
        let listed: Vec<_> = given.needed.iter().chain(&given.spare).map(u64::to_string).collect();
        let stdin = match listed.join(" ") {
            none if none.is_empty() => format!("seq {}", given.count_up_to),
            listed => format!("(printf '%s\\n' {listed}; seq {})", given.count_up_to),
        };
        let arguments = given.arguments.iter().map(AsRef::as_ref);
        let program = shell_line([self.solution.path.as_os_str()].into_iter().chain(arguments));
        Failure {
            check,
            arguments: given.arguments.clone(),
            numbers: given.needed.clone(),
            message,
            details,
            command: Some(format!("{stdin} | {program}")),
        }
    }

    fn sentence(&self, bug: &Bug) -> String {
        let timeout = humantime::format_duration(self.solution.timeout);
        match bug {
            Bug::BadEnding(Ending::Signalled(signal)) => {
                format!("it crashes with {}", crash(*signal))
            }
            Bug::BadEnding(Ending::Exited(status)) => format!("it exits with status {status}"),
            Bug::BadEnding(Ending::TimedOut) => {
                format!("it hangs; if it only needs more than {timeout}, raise --timeout")
            }
            Bug::BadEnding(Ending::LeftProcesses) => {
                format!("it leaves a process behind, still running after {timeout}")
            }
            Bug::BadEnding(Ending::TooMuchOutput) => "it prints without end".to_owned(),
            Bug::BadEnding(Ending::SignalledParent) => "it tries to signal its parent".to_owned(),
            Bug::BadEnding(Ending::TooMuchMemory) => {
                format!("it takes more than {} GiB of memory", MAX_RESIDENT_BYTES >> 30)
            }
            Bug::BadEnding(Ending::TooManyProcesses) => {
                format!("it forks more than {MAX_PROCESSES} processes")
            }
            Bug::Weights { turn, .. } => format!("a weight is wrong after turn {turn}"),
            Bug::StopsShort { turn } => format!("it ends without the weights of turn {turn}"),
            Bug::Move { turn, misnaming, .. } => match misnaming {
                Misnaming::Sender => format!("turn {turn} does not name its sender"),
                Misnaming::Recipient => format!("turn {turn} does not name its recipient"),
                Misnaming::Neither => format!(
                    "turn {turn} names neither its sender nor its recipient; print both by number"
                ),
                Misnaming::OwnCard => {
                    format!("turn {turn} does not name its sender as its recipient")
                }
                Misnaming::Reversed => format!("turn {turn} swaps its sender and its recipient"),
            },
            Bug::GoesOn => "it plays on when the game is over".to_owned(),
            Bug::WrongWinner { .. } => "it names the wrong winner".to_owned(),
            Bug::WinnerUnnamed => "it does not name the right winner".to_owned(),
            Bug::NoWeightsFound => {
                "cannot read its output; print every player's weight after every turn, in order"
                    .to_owned()
            }
            Bug::NoWinnerFound => {
                "cannot read who wins; end with a line such as \"Player 2 wins.\"".to_owned()
            }
            Bug::Silent => "it says nothing".to_owned(),
            Bug::Plays => "it plays a game".to_owned(),
        }
    }

    /// The game up to the turn that went wrong, with the piles before that turn.
    fn story(&self, game: &Game, bug: &Bug) -> Vec<String> {
        let (setup, moves) = (game.setup(), game.moves());
        let last = bug.turn().unwrap_or(moves.len());
        let tell = |turn: usize| {
            let Move { from, end, to } = moves[turn - 1];
            let recipient = if from == to { "itself".to_owned() } else { self.name(to) };
            format!("turn {turn}: {} sends its {} card to {recipient}", self.name(from), end.name())
        };
        let mut lines = vec![format!(
            "game: {} with {} each, at most {}",
            counted(setup.players.into(), "player"),
            counted(setup.cards.into(), "card"),
            counted(setup.turns, "turn"),
        )];
        let first = last.saturating_sub(SHOWN_ITEMS) + 1;
        lines.extend((first > 1).then(|| "...".to_owned()));
        lines.extend((first..last).map(tell));
        lines.push(format!("piles before turn {last}, from the top:"));
        let (piles, Move { from, to, .. }) = (game.piles_after(last - 1), moves[last - 1]);
        let is_few = usize::from(setup.players) <= SHOWN_LINES;
        for player in setup.all_players().filter(|&it| is_few || it == from || it == to) {
            lines.push(format!(
                "  {}: {}",
                self.name(player),
                row(piles.pile(player).cards().iter())
            ));
        }
        lines.push(tell(last));
        lines
    }

    fn expected_and_got(&self, game: &Game, bug: &Bug) -> Vec<String> {
        let (expected, got) = match bug {
            Bug::Weights { turn, got, .. } => {
                let expected = &game.weights()[turn - 1];
                let is_wrong = |it: &Player| expected[it.index()].to_string() != got[it.index()];
                match game.setup().all_players().find(is_wrong) {
                    Some(player) if got.len() > SHOWN_ITEMS => {
                        let weighs = |weight| format!("{} weighs {weight}", self.name(player));
                        (
                            weighs(&expected[player.index()].to_string()),
                            weighs(&got[player.index()]),
                        )
                    }
                    _ => (format!("weights {}", row(expected)), format!("weights {}", row(got))),
                }
            }
            Bug::StopsShort { turn } => {
                (format!("weights {}", row(&game.weights()[turn - 1])), "no weights".to_owned())
            }
            Bug::GoesOn => {
                let weights = row(game.weights_after_spare_move());
                (self.result(game), format!("another turn, with weights {weights}"))
            }
            Bug::WrongWinner { got, .. } => {
                (self.result(game), format!("player {} wins", cut(got)))
            }
            Bug::Move { turn, .. } => {
                let Move { from, to, .. } = game.moves()[turn - 1];
                return vec![format!("expected: from {} to {}", self.name(from), self.name(to))];
            }
            Bug::WinnerUnnamed | Bug::NoWinnerFound => {
                return vec![format!("expected: {}", self.result(game))];
            }
            _ => return Vec::new(),
        };
        vec![format!("expected: {expected}"), format!("got:      {got}")]
    }

    fn result(&self, game: &Game) -> String {
        let (Outcome { winner, reason, .. }, weights) =
            (game.outcome(), weights_of(&game.final_piles()));
        let is_tie = !game.tied_losers().is_empty();
        let why = match reason {
            Reason::Empty => "its pile is empty".to_owned(),
            Reason::Lightest if is_tie => {
                format!("it is the first of the lightest in {}", row(weights))
            }
            Reason::Lightest => format!("it is the lightest in {}", row(weights)),
        };
        format!("the end; {} wins, as {why}", self.name(winner))
    }

    fn name(&self, player: Player) -> String {
        format!("player {}", player.index() + usize::from(self.first_player.unwrap_or(1)))
    }
}

fn crash(signal: i32) -> String {
    match Signal::try_from(signal) {
        Ok(Signal::SIGSEGV) => "SIGSEGV, a bad memory access".to_owned(),
        Ok(Signal::SIGFPE) => "SIGFPE, often a division by zero".to_owned(),
        Ok(Signal::SIGABRT) => "SIGABRT, as from an uncaught exception or a bad free".to_owned(),
        _ => signal_name(signal),
    }
}
