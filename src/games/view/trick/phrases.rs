//! The phrases that the transcript, the summary and the live view share.

use crate::games::trick::rules::{Length, MajorRound, OpenerRule, Outcome};
use crate::games::trick::team::Team;
use crate::support::terminal::style::{BLUE, PURPLE};
use crate::support::text::counted;

/// What was settled before the match.
#[derive(Clone, Copy)]
pub struct Terms {
    /// `None` for given deals.
    pub seed: Option<u64>,
    pub length: Length,
    pub opener: OpenerRule,
}

impl Terms {
    pub fn source(self) -> String {
        self.seed.map_or("given deals".to_owned(), |seed| format!("seed {seed}"))
    }

    pub fn goal(self) -> String {
        match self.length {
            Length::To(points) => format!("first to {}", counted(points, "major point")),
            Length::Rounds(rounds) => counted(rounds, "major round"),
        }
    }

    pub fn summary(self, Outcome { majors, winner, score }: Outcome) -> String {
        let verdict = match winner {
            Some(team) => format!("Team {} wins the match", team.number()),
            None => "The match is drawn".to_owned(),
        };
        format!("{verdict}, {score} after {} ({}).", counted(majors, "major round"), self.source())
    }
}

pub fn winner_or_draw(winner: Option<Team>) -> String {
    winner.map_or("draw".to_owned(), |team| team.to_string())
}

pub fn major_round_line(round: MajorRound) -> String {
    let MajorRound { major, minor_score, winner, score } = round;
    let verdict = winner.map_or("is drawn".to_owned(), |team| format!("goes to {team}"));
    format!("Major round {major} {verdict}: minor points {minor_score}, major points {score}.")
}

pub const fn team_colour(team: Team) -> u8 {
    match team {
        Team::One => BLUE,
        Team::Two => PURPLE,
    }
}
