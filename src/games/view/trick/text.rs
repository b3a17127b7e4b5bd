//! The trick game's transcript for people.

use std::io::{self, Write};

use anstyle::Style;

use super::phrases::{Terms, major_round_line, team_colour, winner_or_draw};
use crate::games::trick::card::{CardSet, Suit};
use crate::games::trick::rules::{Deal, Event, MinorRound, OpenerRule, Play};
use crate::games::trick::team::{Player, Tally, Team};
use crate::games::view::format::Format;
use crate::support::terminal::style::{Look, RED, coloured};

const BOLD: Style = Style::new().bold();
const DIM: Style = Style::new().dimmed();

pub struct Text {
    pub terms: Terms,
    pub look: Look,
}

impl Format<Event> for Text {
    fn write(&mut self, event: &Event, out: &mut Vec<u8>) -> io::Result<()> {
        match *event {
            Event::Start => self.write_heading(out),
            Event::Deal(deal) => self.write_deal(deal, out),
            Event::Card(_) => Ok(()),
            Event::Minor(round) => self.write_minor_round(round, out),
            Event::Major(round) => writeln!(out, "\n  {}", major_round_line(round)),
            Event::End(outcome) => {
                writeln!(out, "\n{}", self.look.paint(BOLD, self.terms.summary(outcome)))
            }
        }
    }
}

impl Text {
    fn write_heading(&self, out: &mut Vec<u8>) -> io::Result<()> {
        let opener = match self.terms.opener {
            OpenerRule::HighestCard => "The highest counted card opens next.",
            OpenerRule::WinningTeam => "The winning team's highest counted card opens next.",
        };
        let title = format!("Trick game: {}, {}", self.terms.source(), self.terms.goal());
        let [one, two] = Team::BOTH.map(|team| self.in_team_colour(Some(team), team.to_string()));
        writeln!(out, "{}", self.look.paint(BOLD, title))?;
        writeln!(
            out,
            "Players 0 and 2 are {one}, players 1 and 3 {two}. Scores give team 1 first."
        )?;
        writeln!(out, "A card in (parentheses) does not count. {opener}")
    }

    fn write_deal(&self, deal: Deal, out: &mut Vec<u8>) -> io::Result<()> {
        let title = format!("Major round {}, dealt by player {}", deal.major, deal.dealer);
        writeln!(out, "\n{}\n", self.look.paint(BOLD, title))?;
        let longest = |suit: Suit| deal.hands.iter().map(|hand| hand.in_suit(suit).count()).max();
        for player in Player::ALL {
            let mut line = self.in_team_colour(Some(player.team()), format!("player {player}"));
            for suit in Suit::HIGH_TO_LOW {
                let width = 2 * longest(suit).unwrap_or(0).max(1);
                let ranks = ranks(deal.hands[player.index()], suit);
                line += &format!("  {} {ranks:width$}", self.in_suit_colour(suit, self.sign(suit)));
            }
            writeln!(out, "  {}", line.trim_end())?;
        }
        let columns = "minor   cards, in order of play                sums    point    score";
        writeln!(out, "\n  {}", self.look.paint(DIM, columns))
    }

    fn write_minor_round(&self, round: MinorRound, out: &mut Vec<u8>) -> io::Result<()> {
        let plays = round.plays.map(|play| self.play(play)).join("  ");
        let winner =
            self.in_team_colour(round.winner, format!("{:6}", winner_or_draw(round.winner)));
        let (sums, score) = (aligned(round.sums), aligned(round.score));
        writeln!(out, "  {:5}   {plays}    {sums}   {winner}   {}", round.minor, score.trim_end())
    }

    fn play(&self, Play { player, card, counts }: Play) -> String {
        let name = self.in_team_colour(Some(player.team()), format!("P{player}"));
        let face = format!("{}{}", card.rank(), self.sign(card.suit()));
        if counts {
            format!("{name}  {} ", self.in_suit_colour(card.suit(), face))
        } else {
            format!("{name} {}", self.look.paint(DIM, format!("({face})")))
        }
    }

    fn sign(&self, suit: Suit) -> String {
        if self.look.unicode { suit.symbol() } else { suit.letter() }.to_string()
    }

    fn in_suit_colour(&self, suit: Suit, text: String) -> String {
        if suit.is_red() { self.look.paint(coloured(RED), text) } else { text }
    }

    fn in_team_colour(&self, team: Option<Team>, text: String) -> String {
        self.look.paint(team.map_or(DIM, |team| coloured(team_colour(team))), text)
    }
}

fn ranks(hand: CardSet, suit: Suit) -> String {
    let ranks: String = hand.in_suit(suit).flat_map(|card| [card.rank(), ' ']).collect();
    if ranks.is_empty() { "-".to_owned() } else { ranks }
}

fn aligned(Tally([one, two]): Tally) -> String {
    format!("{one:>2}:{two:<2}")
}
