//! The trick game's scene: the table, the scores and the latest rounds.

use std::collections::VecDeque;

use ratatui::buffer::Buffer;
use ratatui::layout::Constraint::{Fill, Length};
use ratatui::layout::{Layout, Rect};
use ratatui::style::{Style, Stylize};
use ratatui::text::{Line, Span, Text};
use ratatui::widgets::Widget;

use super::cards;
use super::colours::of_team;
use super::scene::{Scene, remember};
use super::trick_table::TrickTable;
use crate::games::table::Seat;
use crate::games::table::snapshot::Snapshot;
use crate::games::trick::card::Card;
use crate::games::trick::rules::{
    self, Deal, Event, MINOR_ROUNDS, MajorRound, OpenerRule, Outcome, Play,
};
use crate::games::trick::team::{Tally, Team};
use crate::games::view::trick::phrases::{Terms, major_round_line, winner_or_draw};
use crate::support::terminal::theme::panel;

fn rules_in_brief(opener: OpenerRule) -> String {
    let opens = match opener {
        OpenerRule::HighestCard => "The highest counted card opens next.",
        OpenerRule::WinningTeam => "That team's highest card opens next.",
    };
    format!(
        "The opener plays their highest card,
the others their highest of that suit,
or their lowest, which does not count.
The higher sum scores a minor point.
{opens}
Ace is 1, T is 10, king is 13. Most
minor points score a major point."
    )
}

pub struct TrickScene {
    terms: Terms,
    /// With the hands as they are now.
    deal: Option<Deal>,
    /// The cards of the latest minor round.
    plays: Vec<Play>,
    /// The referee has taken them off the table.
    is_swept: bool,
    minor: u8,
    minor_score: Tally,
    majors: Vec<MajorRound>,
    latest_event: Event,
    /// The finished minor and major rounds, newest first.
    rounds: VecDeque<Event>,
    outcome: Option<Outcome>,
}

impl TrickScene {
    pub fn new(terms: Terms) -> Self {
        Self {
            terms,
            deal: None,
            plays: Vec::new(),
            is_swept: false,
            minor: 0,
            minor_score: Tally::default(),
            majors: Vec::new(),
            latest_event: Event::Start,
            rounds: VecDeque::new(),
            outcome: None,
        }
    }

    fn land(&mut self, play: Play) {
        if self.plays.len() == 4 {
            self.plays.clear();
            self.minor += 1;
        }
        self.is_swept = false;
        self.plays.push(play);
        if let Some(deal) = &mut self.deal {
            deal.hands[play.player.index()].remove(play.card);
        }
    }

    /// What has just happened, in words.
    fn caption(&self) -> Line<'static> {
        let verdict = |winner: Option<Team>, what: &str, score: Tally| {
            let text = match winner {
                Some(team) => format!("Team {} takes the {what}, {score}", team.number()),
                None => format!("The {what} is drawn, {score}"),
            };
            Line::styled(text, of_winner(winner).bold())
        };
        match self.latest_event {
            Event::Start => "The players sit down".into(),
            Event::Deal(deal) => format!("player-{} has dealt", deal.dealer).into(),
            Event::Card(play) => {
                let (verb, remark) = match (self.plays.len(), play.counts) {
                    (1, _) => ("opens with", ""),
                    (_, true) => ("follows with", ""),
                    (_, false) => ("cannot follow: ", " does not count"),
                };
                let who = format!("player-{} {verb}", play.player);
                Line::from(vec![who.into(), cards::played(play), remark.into()])
            }
            Event::Minor(round) => verdict(round.winner, "minor round", round.sums),
            Event::Major(round) => verdict(round.winner, "major round", round.minor_score),
            Event::End(outcome) => verdict(outcome.winner, "match", outcome.score),
        }
    }

    fn draw_scores(&self, area: Rect, buffer: &mut Buffer) {
        let title = match self.deal {
            Some(deal) => format!("Major {}, minor {}/{MINOR_ROUNDS}", deal.major, self.minor),
            None => "Score".to_owned(),
        };
        let row = |label: &str, cell: &dyn Fn(Team) -> String| {
            let [one, two] =
                Team::BOTH.map(|team| Span::styled(format!("{:>6}", cell(team)), of_team(team)));
            Line::from(vec![format!("{label:<9}").into(), one, " ".into(), two])
        };
        let tally = |label: &str, tally: Tally| row(label, &|team| tally.of(team).to_string());
        let major_score = self.majors.last().map_or(Tally::default(), |round| round.score);
        let rows = [
            row("", &|team| team.to_string()),
            tally("card sum", rules::sums(&self.plays)),
            tally("minor pts", self.minor_score),
            tally("major pts", major_score).bold(),
        ];
        Text::from_iter(rows).render(panel(&title, area, buffer), buffer);
    }

    fn draw_rounds(&self, area: Rect, buffer: &mut Buffer) {
        let inside = panel("Latest rounds", area, buffer);
        let line =
            |what: String, cards: &[Play], Tally([one, two]): Tally, winner: Option<Team>| {
                let mut spans = vec![format!("{what:<9}").into()];
                if inside.width >= 38 {
                    spans.extend(cards.iter().map(|&play| cards::played(play)));
                    spans.push(" ".repeat(1 + 4 * (4 - cards.len())).into());
                }
                spans.push(format!("{one:>2}:{two:<2} ").into());
                spans.push(Span::styled(winner_or_draw(winner), of_winner(winner)));
                Line::from(spans)
            };
        let lines = self.rounds.iter().filter_map(|event| match *event {
            Event::Minor(r) => Some(line(format!("minor {}", r.minor), &r.plays, r.sums, r.winner)),
            Event::Major(r) => {
                Some(line(format!("MAJOR {}", r.major), &[], r.minor_score, r.winner).bold())
            }
            _ => None,
        });
        if self.rounds.is_empty() {
            "None finished yet.".dim().render(inside, buffer);
        }
        Text::from_iter(lines).render(inside, buffer);
    }
}

fn of_winner(winner: Option<Team>) -> Style {
    winner.map_or(Style::new(), of_team)
}

impl Scene for TrickScene {
    type Event = Event;

    const WRITE: &'static str = "writes to the board";

    fn show(&mut self, event: &Event) -> u32 {
        self.latest_event = *event;
        match *event {
            Event::Start => 0,
            Event::Deal(deal) => {
                (self.deal, self.minor, self.minor_score) = (Some(deal), 1, Tally::default());
                self.plays.clear();
                3
            }
            Event::Card(play) => {
                self.land(play);
                0
            }
            Event::Minor(round) => {
                self.minor_score = round.score;
                remember(&mut self.rounds, *event);
                4
            }
            Event::Major(round) => {
                self.majors.push(round);
                remember(&mut self.rounds, *event);
                9
            }
            Event::End(outcome) => {
                self.outcome = Some(outcome);
                9
            }
        }
    }

    fn begin_route(&mut self) {
        self.is_swept = self.plays.len() == 4;
    }

    fn face(card: u32) -> Span<'static> {
        Card::from_code(card as u8).map_or("?".into(), cards::face)
    }

    /// A player takes its whole hand at its first turn after the deal.
    fn untaken(&self, seat: Seat, listed: usize) -> Vec<u32> {
        let hand = self.deal.filter(|_| listed == 0).map(|deal| deal.hands[usize::from(seat.0)]);
        hand.unwrap_or_default().iter().map(|card| card.code().into()).collect()
    }

    fn title(&self) -> String {
        format!("Trick game · {} · {}", self.terms.source(), self.terms.goal())
    }

    fn draw(&self, area: Rect, processes: &Snapshot, _selected: Seat, buffer: &mut Buffer) {
        let side_width = if area.width >= 136 { 42 } else { 26 };
        let [table, side] = Layout::horizontal([Fill(1), Length(side_width)]).areas(area);
        let has_room_for_rules = side.width >= 42 && side.height >= 24;
        let rows = [Length(6), Fill(1), Length(if has_room_for_rules { 9 } else { 0 })];
        let [scores, rounds, rules] = Layout::vertical(rows).areas(side);
        Text::from(rules_in_brief(self.terms.opener))
            .render(panel("How it is played", rules, buffer), buffer);
        let dealer = self.deal.map(|deal| deal.dealer);
        let plays = if self.is_swept { &[] } else { &self.plays[..] };
        TrickTable {
            hands: self.deal.map(|deal| deal.hands).unwrap_or_default(),
            plays,
            dealer,
            opener: plays.first().map(|play| play.player),
            processes: Some(processes),
            caption: self.caption(),
        }
        .draw(table, buffer);
        self.draw_scores(scores, buffer);
        self.draw_rounds(rounds, buffer);
    }

    fn recap(&self) -> String {
        let ending = match self.outcome {
            Some(outcome) => self.terms.summary(outcome),
            None => format!("The match was not finished ({}).", self.terms.source()),
        };
        let lines = self.majors.iter().map(|&round| major_round_line(round)).chain([ending]);
        lines.map(|line| line + "\n").collect()
    }
}
