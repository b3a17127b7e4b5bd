//! Puts a verdict into words, with the players numbered as the transcript numbers them.

use super::judge::{Breach, Fault, Judge};
use super::reading::{Reading, Tie};
use super::round::{PLAYS, Round};
use super::transcript::{FivePlayers, LineNumber, Transcript};
use crate::games::trick::rules::OpenerRule;
use crate::games::trick::team::Player;
use crate::support::text::{counted, escaped};

const SHOWN_CHARACTERS: usize = 100;
const SHOWN_LINES: usize = 5;
const FORM: &str = "print each play as a player and exactly one card, as in \"Player 2 plays KH\"";

pub struct Report<'a> {
    pub transcript: &'a Transcript,
    /// As it stood when it stopped.
    pub judge: &'a Judge,
}

pub fn five_players(FivePlayers([zero, four]): FivePlayers) -> String {
    format!("player 0 plays in line {zero} and player 4 in line {four}; count from 0 or from 1")
}

impl Report<'_> {
    pub fn right(&self) -> String {
        let Judge { major, right_scores, keeps_suit_order, .. } = *self.judge;
        let (rounds, scores) = (counted(major, "major round"), counted(right_scores, "score"));
        let values = if keeps_suit_order {
            "by suit, S > H > D > C"
        } else {
            "in another order than S > H > D > C"
        };
        let opener = self.found(|it| match it.opener_rule {
            OpenerRule::HighestCard => "the highest counted card opens".to_owned(),
            OpenerRule::WinningTeam => "the winning team's highest card opens".to_owned(),
        });
        format!(
            "ok: {rounds} and {scores} follow the rules\n  players:      from {}\n  \
             equal values: {values}\n  equal sums:   {}\n  equal points: {}\n  rule 6:       {opener}\n",
            self.transcript.first_player,
            self.found(|it| scorer(it.equal_sums)),
            self.found(|it| scorer(it.equal_points)),
        )
    }

    pub fn wrong(&self, fault: &Fault) -> String {
        let Judge { major, right_plays, .. } = *self.judge;
        let (line, minor, what, details) = match fault {
            Fault::Play { told, hand, breach } => {
                let hand = hand
                    .map_or("not known, as the plays are not 13 each of one deck".into(), |hand| {
                        Vec::from_iter(hand.iter().map(|card| card.to_string())).join(" ")
                    });
                let (rule, right) = self.rule_and_right(breach);
                let what = format!("{} plays {}", self.name(told.player), told.card);
                (
                    told.line,
                    right_plays / 4 + 1,
                    what,
                    format!("hand:  {hand}\n  rule:  {rule}\n  right: {right}"),
                )
            }
            Fault::Score { told, sums, reading: Reading { minor_points, major_points, .. } } => {
                let details = format!(
                    "rule:  the higher sum of counted cards scores a minor point (5), and more of \
                     those a major point (7)\n  \
                     right: sums {sums}, minor points {minor_points} or major points {major_points}"
                );
                (
                    told.line,
                    right_plays.div_ceil(4),
                    format!("the score is given as {}", told.tally),
                    details,
                )
            }
        };
        let quote = self.quote(|number| number == line);
        format!(
            "line {line}: {what}, in minor round {minor} of major round {major}{quote}\n  {details}\n"
        )
    }

    pub fn unread(&self, fragment: &Round) -> String {
        let plays = &fragment.plays;
        if plays.is_empty() {
            let start = self.quote(|_| true);
            let text = if start.is_empty() { "There is no text." } else { "The text starts:" };
            return format!("found no play; {FORM}. {text}{start}");
        }
        let counts =
            Player::ALL.map(|it| format!("{} by {}", fragment.plays_of(it).count(), self.name(it)));
        format!(
            "major round {} is not whole: of {PLAYS} plays, found {}; {FORM}. Taken for plays:{}",
            self.judge.major + 1,
            counts.join(", "),
            self.quote_all(|number| plays.iter().any(|it| it.line == number), PLAYS),
        )
    }

    fn rule_and_right(&self, breach: &Breach) -> (&'static str, String) {
        match breach {
            Breach::FirstOpener { due } => (
                "the deal starts with the first player and moves on (1), and the next one opens (3)",
                format!("{} opens", self.name(*due)),
            ),
            Breach::Opener { due } => (
                "the highest counted card opens next: of all, or always of the winning team (6)",
                Vec::from_iter(due.iter().map(|&it| self.name(it))).join(" or ") + " opens",
            ),
            Breach::Turn { due } => (
                "play goes round in order (4)",
                format!(
                    "{} plays next; if it did, flush each line as it is printed",
                    self.name(*due)
                ),
            ),
            Breach::Twice { first } => (
                "each card is dealt once (2)",
                format!("another card, as this one was played in line {first}"),
            ),
            Breach::Choice { opened, right } => {
                let rule = match opened {
                    None => "an opener plays their highest card (3)",
                    Some(suit) if *suit == right.suit() => {
                        "a player plays their highest card of the opened suit (4)"
                    }
                    Some(_) => "a player with none of the opened suit plays their lowest card (4)",
                };
                (rule, right.to_string())
            }
        }
    }

    /// The first reading that is left, which is ours if that fits.
    fn found(&self, describe: impl Fn(&Reading) -> String) -> String {
        let left = Vec::from_iter(self.judge.readings.iter().map(&describe));
        if Reading::all().iter().all(|it| left.contains(&describe(it))) {
            return "not shown".into();
        }
        let is_alone = left.iter().all(|it| *it == left[0]);
        left[0].clone() + if is_alone { "" } else { ", though another way fits too" }
    }

    fn name(&self, player: Player) -> String {
        format!("player {}", player.index() + usize::from(self.transcript.first_player))
    }

    fn quote(&self, is_wanted: impl Fn(LineNumber) -> bool) -> String {
        self.quote_all(is_wanted, SHOWN_LINES)
    }

    fn quote_all(&self, is_wanted: impl Fn(LineNumber) -> bool, most: usize) -> String {
        let lines = self.transcript.lines().filter(|it| is_wanted(it.0) && !it.1.trim().is_empty());
        let shown = lines.take(most).map(|(number, line)| {
            let start = String::from_iter(line.trim().chars().take(SHOWN_CHARACTERS));
            let more = if start.len() < line.trim().len() { "..." } else { "" };
            format!("\n  {number:>5} | {}{more}", escaped(&start.replace('\t', " ")))
        });
        shown.collect()
    }
}

fn scorer(tie: Tie) -> String {
    match tie {
        Tie::Nobody => "nobody scores".into(),
        Tie::Always(team) => format!("{team} scores"),
        Tie::Both => "both teams score".into(),
        Tie::Opener => "the opener's team scores".into(),
        Tie::OtherThanOpener => "the team that did not open scores".into(),
        Tie::HighestCard => "the highest card's team scores".into(),
    }
}
