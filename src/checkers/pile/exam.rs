//! The record of one solution's examination: which bugs are worth a report, and when to stop.

use std::io;
use std::time::Duration;

use super::bug::Bug;
use super::explain::Explainer;
use super::game::Game;
use super::judge::{Evidence, Judge};
use super::solution::Solution;
use super::verdict::{Check, Grade, Verdict};

pub struct Exam<'a> {
    pub solution: &'a Solution<'a>,
    pub verdict: Verdict,
    /// The bugs of the games so far.
    reported: Vec<(Check, Bug)>,
    /// What a small game takes, once one has ended.
    pub usual_time: Option<Duration>,
}

impl<'a> Exam<'a> {
    pub fn new(solution: &'a Solution<'a>, wanted: &[Check]) -> Self {
        Self { solution, verdict: Verdict::open(wanted), reported: Vec::new(), usual_time: None }
    }

    /// Reports the first bug of each kind.
    pub fn play(
        &mut self,
        check: Check,
        judge: &Judge,
        games: impl IntoIterator<Item = Game>,
    ) -> io::Result<()> {
        if !self.is_due(check) {
            return Ok(());
        }
        self.verdict.checks.insert(check, Grade::Passed);
        for game in games {
            if let Some(evidence) = judge.try_game(&game, self.solution.timeout)? {
                self.weigh(check, judge, evidence)?;
            }
            if self.is_cut_short() {
                break;
            }
        }
        Ok(())
    }

    /// Reports a bug, unless it looks like one that has been reported.
    pub fn weigh(&mut self, check: Check, judge: &Judge, evidence: Evidence) -> io::Result<()> {
        let alike = self.reported.iter().filter(|(_, bug)| evidence.bug.repeats(bug));
        let earlier_checks: Vec<Check> = alike.map(|(check, _)| *check).collect();
        if earlier_checks.contains(&check) {
            return Ok(());
        }
        // Only a game that has to be large can show a bug of its own kind twice.
        let is_new = |evidence: &Evidence| {
            let setup = evidence.game.setup();
            let is_large = setup.players > 12 || setup.cards > 50 || setup.turns > 200;
            earlier_checks.is_empty() || (check == Check::Size && is_large)
        };
        let evidence = if is_new(&evidence) { self.shrink(judge, evidence)? } else { evidence };
        if is_new(&evidence) {
            self.report(check, evidence);
        } else if self.grade(check) == Grade::Passed {
            self.verdict.checks.insert(check, Grade::Blocked);
        }
        Ok(())
    }

    pub fn shrink(&self, judge: &Judge, evidence: Evidence) -> io::Result<Evidence> {
        match self.usual_time {
            None if evidence.bug.is_costly() => Ok(evidence),
            time => judge.shrink(evidence, time.unwrap_or_default()),
        }
    }

    pub fn report(&mut self, check: Check, evidence: Evidence) {
        self.verdict.fail(self.explainer().game(check, &evidence));
        self.reported.push((check, evidence.bug));
    }

    pub fn explainer(&self) -> Explainer<'_> {
        Explainer { solution: self.solution, first_player: self.verdict.first_player }
    }

    pub fn grade(&self, check: Check) -> Grade {
        self.verdict.checks[&check]
    }

    pub fn is_due(&self, check: Check) -> bool {
        self.grade(check) != Grade::Skipped && !self.is_cut_short()
    }

    pub fn is_cut_short(&self) -> bool {
        self.reported.iter().any(|(_, bug)| bug.is_costly())
    }
}
