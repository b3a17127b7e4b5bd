//! One way to fill the gaps in the rules, and the points that it leads to.

use crate::games::trick::rules::{OpenerRule, Play, next_opener, sums};
use crate::games::trick::team::{Player, Tally, Team};

/// Who scores if the teams are level.
#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Tie {
    Nobody,
    Always(Team),
    Both,
    Opener,
    OtherThanOpener,
    HighestCard,
}

const TIES: [Tie; 7] = {
    use Tie::*;
    [Nobody, Always(Team::One), Always(Team::Two), Both, Opener, OtherThanOpener, HighestCard]
};

#[derive(Clone, Copy)]
pub struct Reading {
    pub opener_rule: OpenerRule,
    pub equal_sums: Tie,
    /// Decided as the last minor round would be.
    pub equal_points: Tie,
    pub minor_points: Tally,
    pub major_points: Tally,
    /// The points that the latest minor round gave, and those of the latest major round.
    pub minor_award: Tally,
    pub major_award: Tally,
}

impl Reading {
    /// The project's own rulings come first.
    pub fn all() -> Vec<Self> {
        let (mut all, nothing) = (Vec::new(), Tally::default());
        for opener_rule in [OpenerRule::HighestCard, OpenerRule::WinningTeam] {
            for equal_sums in TIES {
                let reading = |equal_points| Self {
                    opener_rule,
                    equal_sums,
                    equal_points,
                    minor_points: nothing,
                    major_points: nothing,
                    minor_award: nothing,
                    major_award: nothing,
                };
                all.extend(TIES.map(reading));
            }
        }
        all
    }

    /// After equal sums, the team that was given the point may count as the winning one or not.
    pub fn openers(&self, plays: &[Play; 4]) -> [Player; 2] {
        let scored = self.equal_sums.award(sums(plays), plays);
        [sums(plays), scored].map(|it| next_opener(plays, it.leader(), self.opener_rule))
    }

    pub fn score_minor_round(&mut self, plays: &[Play; 4]) {
        self.minor_award = self.equal_sums.award(sums(plays), plays);
        add(&mut self.minor_points, self.minor_award);
    }

    pub fn score_major_round(&mut self, last_plays: &[Play; 4]) {
        self.major_award = self.equal_points.award(self.minor_points, last_plays);
        add(&mut self.major_points, self.major_award);
    }
}

fn add(points: &mut Tally, award: Tally) {
    Team::BOTH.into_iter().for_each(|team| points.add(team, award.of(team)));
}

impl Tie {
    /// The points that `contest` gives.
    fn award(self, contest: Tally, plays: &[Play; 4]) -> Tally {
        let mut points = Tally::default();
        if points.award(contest).is_some() {
            return points;
        }
        let scores = |team: &Team| match self {
            Self::Nobody => false,
            Self::Always(favoured) => *team == favoured,
            Self::Both => true,
            Self::Opener => *team == plays[0].player.team(),
            Self::OtherThanOpener => *team != plays[0].player.team(),
            Self::HighestCard => *team == next_opener(plays, None, OpenerRule::HighestCard).team(),
        };
        Team::BOTH.into_iter().filter(scores).for_each(|team| points.add(team, 1));
        points
    }
}
