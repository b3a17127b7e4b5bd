//! Puts a verdict into words, with the players numbered as the transcript numbers them.

use super::judge::{Bug, Judge, Violation};
use super::reading::{Reading, Tie};
use super::results::{Claim, Prize};
use super::round::{PLAYS, Round};
use super::text::{LineNumber, Text};
use super::transcript::{FivePlayers, LOOKAHEAD, Statement};
use crate::games::trick::rules::{OpenerRule, Play, sums};
use crate::games::trick::team::{Player, Tally};
use crate::support::text::{counted, escaped};

const SHOWN_CHARACTERS: usize = 100;
const SHOWN_LINES: usize = 5;
const FORM: &str = "print each play as a player and exactly one card, as in \"Player 2 plays KH\"";

pub struct Report<'a> {
    pub text: Text<'a>,
    /// The number that the text gives player 0.
    pub first_player: u8,
    /// As it stood when it stopped.
    pub judge: &'a Judge,
}

pub fn five_players(FivePlayers([zero, four]): FivePlayers) -> String {
    format!("player 0 plays in line {zero} and player 4 in line {four}; count from 0 or from 1")
}

impl Report<'_> {
    pub fn right(&self) -> String {
        let Judge { major, right_scores, right_winners, keeps_suit_order, .. } = *self.judge;
        let (rounds, scores) = (counted(major, "major round"), counted(right_scores, "score"));
        let winners = counted(right_winners, "winner");
        let mut unchecked = String::new();
        if right_scores == 0 {
            unchecked += "  not checked:  scores, as no line is like \"team 1: 3, team 2: 5\"\n";
        }
        if right_winners == 0 {
            unchecked += "  not checked:  winners, as no line is like \"team 1 wins\"\n";
        }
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
            "ok: {rounds}, {scores} and {winners} follow the rules\n  players:      from {}\n  \
             equal values: {values}\n  equal sums:   {}\n  equal points: {}\n  rule 6:       {opener}\n{unchecked}",
            self.first_player,
            self.found(|it| scorer(it.equal_sums)),
            self.found(|it| scorer(it.equal_points)),
        )
    }

    pub fn wrong(&self, bug: &Bug) -> String {
        let Judge { major, right_plays, .. } = *self.judge;
        let (line, minor, what, details) = match *bug {
            Bug::Play { told, hand, ref violation } => {
                let evidence = match (violation, hand) {
                    (Violation::Opener { .. }, _) => self.last_minor_round(),
                    (_, None) => {
                        "hand:  not known, as the plays are not 13 each of one deck".into()
                    }
                    (_, Some(hand)) => {
                        let cards = Vec::from_iter(hand.iter().map(|card| card.to_string()));
                        format!("hand:  {}", cards.join(" "))
                    }
                };
                let (rule, right) = self.rule_and_right(violation);
                let what = format!("{} plays {}", self.name(told.player), told.card);
                let details = format!("{evidence}\n  rule:  {rule}\n  right: {right}");
                (told.line, right_plays / 4 + 1, what, details)
            }
            Bug::Statement(Statement { claim, line, .. }) => {
                let (what, right) = match claim {
                    Claim::Score(tally) => {
                        (format!("the score is given as {tally}"), self.scores())
                    }
                    Claim::Winner(team, prize) => {
                        (format!("{team} is said to win"), self.winners(prize))
                    }
                };
                let details = format!(
                    "{}\n  rule:  the higher sum of counted cards scores a minor point (5), and \
                     more of those a major point (7)\n  right: {right}",
                    self.last_minor_round()
                );
                (line, right_plays.div_ceil(4), what, details)
            }
        };
        let quote = self.quote(|number| number == line, 1);
        format!(
            "line {line}: {what}, in minor round {minor} of major round {major}{quote}\n  {details}\n"
        )
    }

    pub fn unread(&self, fragment: &Round) -> String {
        let plays = &fragment.plays;
        if plays.is_empty() {
            let start = self.quote(|_| true, SHOWN_LINES);
            let text = if start.is_empty() { "There is no text." } else { "The text starts:" };
            return format!("found no play; {FORM}. {text}{start}");
        }
        let major = self.judge.major + 1;
        let problem = if fragment.is_grouped_by_player() {
            format!(
                "the plays of major round {major} are grouped by player, so their order is lost; \
                 flush the output after each line, as with fflush(stdout), and print no hand one \
                 card a line"
            )
        } else {
            let count =
                |it: Player| format!("{} by {}", fragment.plays_of(it).count(), self.name(it));
            let counts = Player::ALL.map(count).join(", ");
            format!("major round {major} is not whole: of {PLAYS} plays, found {counts}; {FORM}")
        };
        let lines = self.quote(|number| plays.iter().any(|it| it.line == number), PLAYS);
        format!("{problem}. Taken for plays:{lines}")
    }

    pub fn repeats(&self) -> String {
        format!(
            "after major round {}, more than {LOOKAHEAD} plays and scores bring no new play; \
             does the solution print in an endless loop?",
            self.judge.major
        )
    }

    fn last_minor_round(&self) -> String {
        let Some(plays) = self.judge.last_minor else {
            return "last:  no minor round has ended".to_owned();
        };
        let told = plays.map(|Play { player, card, counts }| {
            format!("{} {card}{}", self.name(player), if counts { "" } else { " (not counted)" })
        });
        format!("last:  {}; sums {}", told.join(", "), sums(&plays))
    }

    fn scores(&self) -> String {
        let Reading { minor_points, major_points, .. } = self.judge.readings[0];
        let sums = self.judge.sums();
        format!("sums {sums}, minor points {minor_points} or major points {major_points}")
    }

    fn winners(&self, prize: Prize) -> String {
        let (prize, reading) =
            (self.judge.just_ended(prize).unwrap_or(prize), self.judge.readings[0]);
        let winner =
            |points: Tally| points.leader().map_or("neither team".into(), |it| it.to_string());
        let Reading { minor_award, major_award, minor_points, major_points, .. } = reading;
        let prizes = [
            (prize.minor, format!("{} wins the minor round", winner(minor_award))),
            (prize.major, format!("{} wins the major round, {minor_points}", winner(major_award))),
            (
                prize.whole_match,
                format!("{} leads the match, {major_points}", winner(major_points)),
            ),
        ];
        Vec::from_iter(prizes.into_iter().filter(|it| it.0).map(|it| it.1)).join("; ")
    }

    fn rule_and_right(&self, violation: &Violation) -> (&'static str, String) {
        match violation {
            Violation::FirstOpener { expected } => (
                "the deal starts with the first player and moves on (1), and the next one opens (3)",
                format!("{} opens", self.name(*expected)),
            ),
            Violation::Opener { expected } => (
                "the highest counted card opens next: of all, or always of the winning team (6)",
                Vec::from_iter(expected.iter().map(|&it| self.name(it))).join(" or ") + " opens",
            ),
            Violation::Turn { expected } => (
                "play goes round in order (4)",
                format!(
                    "{} plays next; if it did, flush each line as it is printed",
                    self.name(*expected)
                ),
            ),
            Violation::Twice { first } => (
                "each card is dealt once (2)",
                format!("another card, as this one was played in line {first}"),
            ),
            Violation::Choice { opened, right } => {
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
        format!("player {}", player.index() + usize::from(self.first_player))
    }

    fn quote(&self, is_wanted: impl Fn(LineNumber) -> bool, most: usize) -> String {
        let lines = self.text.lines().filter(|it| is_wanted(it.0) && !it.1.trim().is_empty());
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
