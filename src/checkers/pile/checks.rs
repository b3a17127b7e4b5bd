//! Takes one solution through the checks.

use std::io;

use super::arguments::{self, BAD_ARGUMENTS};
use super::bug::Bug;
use super::convention::Convention;
use super::exam::Exam;
use super::game::Game;
use super::judge::{Evidence, Judge};
use super::reading::closing::Closing;
use super::reading::moves::MoveReader;
use super::reading::study::{Probe, study};
use super::reading::weights::Reader;
use super::reading::winner::WinnerReader;
use super::solution::{Solution, bad_ending};
use super::suite::Suite;
use super::verdict::{Check, Grade, Verdict};
use crate::games::pile::rules::Reason;

pub fn examine(solution: &Solution, wanted: &[Check]) -> Verdict {
    let mut exam = Exam::new(solution, wanted);
    if let Err(cause) = exam.run(wanted) {
        exam.verdict.fail_outright(solution.why_it_does_not_start(&cause));
    }
    exam.verdict
}

impl Exam<'_> {
    fn run(&mut self, wanted: &[Check]) -> io::Result<()> {
        let reader = match wanted[0] {
            Check::Arguments => None,
            first => self.learn_to_read(first)?,
        };
        let mut winners = None;
        if let Some(reader) = &reader {
            self.verdict.dice = Some(reader.convention.to_string());
            self.verdict.first_player = Some(reader.first_players[0]);
            let judge = Judge::new(self.solution, Some(reader));
            let suite = || Suite::new(reader.convention);
            let probes = Suite::new(Convention::OURS).probes().into_iter();
            let probes =
                probes.map(|it| Game::new(it.setup(), reader.convention, it.rolls().into()));
            self.play(Check::Turns, &judge, suite().turns().into_iter().chain(probes))?;
            winners = self.check_ending(reader)?;
            self.check_size(reader, winners.as_ref())?;
            self.check_moves(reader, winners.as_ref())?;
        }
        // One that has never ended would only be waited for again.
        if wanted.contains(&Check::Arguments) && (self.usual_time.is_some() || !self.is_cut_short())
        {
            self.check_arguments(winners.as_ref())?;
        }
        Ok(())
    }

    /// If that fails, the failure is `check`'s.
    fn learn_to_read(&mut self, check: Check) -> io::Result<Option<Reader>> {
        let suite = || Suite::new(Convention::OURS);
        let (mut probes, mut trouble, mut unread) = (Vec::new(), None, None);
        for (index, game) in [suite().first_game()].into_iter().chain(suite().probes()).enumerate()
        {
            let run = self.solution.play(&game, self.solution.timeout)?;
            if let Some(bug) = bad_ending(&run) {
                let is_costly = bug.is_costly();
                let evidence = Evidence { game, run, bug };
                if is_costly || trouble.is_none() {
                    trouble = Some(evidence);
                }
                if is_costly {
                    probes.clear();
                    break;
                }
                continue;
            }
            self.usual_time = self.usual_time.max(Some(run.took));
            if index > 0 {
                probes.push(Probe { game: game.clone(), stdout: run.stdout.clone() });
                unread.get_or_insert(Evidence { game, run, bug: Bug::NoWeightsFound });
            }
        }
        let reader = study(&probes);
        if reader.is_none() {
            let judge = Judge::new(self.solution, None);
            let trouble = trouble.map(|evidence| self.shrink(&judge, evidence)).transpose()?;
            let evidence = trouble.or(unread).expect("a probe either ends or does not");
            self.report(check, evidence);
        }
        Ok(reader)
    }

    fn check_ending(&mut self, reader: &Reader) -> io::Result<Option<WinnerReader>> {
        if !self.is_due(Check::Ending) {
            return Ok(None);
        }
        let (suite, mut closings) = (Suite::new(reader.convention), Vec::new());
        let reasons = [Reason::Lightest, Reason::Empty];
        for game in reasons.iter().flat_map(|&reason| suite.plain_wins(reason)) {
            let run = self.solution.play(&game, self.solution.timeout)?;
            if let Some(bug) = bad_ending(&run).filter(Bug::is_costly) {
                let judge = Judge::new(self.solution, None);
                let evidence = self.shrink(&judge, Evidence { game, run, bug })?;
                self.report(Check::Ending, evidence);
                return Ok(None);
            }
            let printout = reader.printout(&run.stdout);
            if let Ok(last_turn) = reader.follow(&game, &printout) {
                closings.push(Closing { game, printout, last_turn });
            }
        }
        let winners = WinnerReader::learn(reader, &closings);
        self.verdict.first_player = Some(winners.first_player);
        let judge = Judge { winners: Some(&winners), ..Judge::new(self.solution, Some(reader)) };
        self.play(Check::Ending, &judge, suite.ending())?;
        // Closing words that merely mention the winner must not pass for naming it.
        let unread = closings.into_iter().find(|it| !winners.can_read(it.game.outcome().reason));
        if let (Some(Closing { game, .. }), Grade::Passed) = (unread, self.grade(Check::Ending)) {
            let run = self.solution.play(&game, self.solution.timeout)?;
            self.report(Check::Ending, Evidence { game, run, bug: Bug::NoWinnerFound });
        }
        Ok(Some(winners))
    }

    fn check_size(&mut self, reader: &Reader, winners: Option<&WinnerReader>) -> io::Result<()> {
        // What is wrong in the plainest games, or in the ending, would only be found again.
        if reader.is_guess && self.grade(Check::Turns) == Grade::Failed {
            return Ok(());
        }
        let winners = winners.filter(|_| self.grade(Check::Ending) == Grade::Passed);
        let judge = Judge { winners, ..Judge::new(self.solution, Some(reader)) };
        let suite = Suite::new(reader.convention);
        let games = Suite::new(reader.convention).size();
        let games = games.into_iter().chain(winners.map(|_| suite.distant_limit()));
        self.play(Check::Size, &judge, games)?;
        self.play_heavy(&judge, &suite.most_players(), |bug| !bug.is_costly())?;
        self.play_heavy(&judge, &suite.deepest_piles(), |bug| matches!(bug, Bug::Weights { .. }))
    }

    /// A right solution may be too slow for such a game, so the wait is short and few bugs count.
    fn play_heavy(
        &mut self,
        judge: &Judge,
        game: &Game,
        counts: fn(&Bug) -> bool,
    ) -> io::Result<()> {
        if self.grade(Check::Size) != Grade::Passed {
            return Ok(());
        }
        let evidence = judge.try_game(game, self.solution.timeout / 4)?;
        let evidence = evidence.filter(|evidence| counts(&evidence.bug));
        evidence.map_or(Ok(()), |evidence| self.weigh(Check::Size, judge, evidence))
    }

    fn check_moves(&mut self, reader: &Reader, winners: Option<&WinnerReader>) -> io::Result<()> {
        // With the dice in doubt, so is every move.
        if !self.is_due(Check::Moves)
            || (reader.is_guess && self.grade(Check::Turns) == Grade::Failed)
        {
            return Ok(());
        }
        let first_players = match winners {
            Some(winners) if self.grade(Check::Ending) == Grade::Passed => {
                vec![winners.first_player]
            }
            _ => reader.first_players.clone(),
        };
        let games = Suite::new(reader.convention).moves();
        let run = self.solution.play(&games[0], self.solution.timeout)?;
        let moves = MoveReader::learn(&games[0], &reader.printout(&run.stdout), first_players);
        let judge = Judge { moves: Some(&moves), ..Judge::new(self.solution, Some(reader)) };
        self.play(Check::Moves, &judge, games)
    }

    fn check_arguments(&mut self, winners: Option<&WinnerReader>) -> io::Result<()> {
        self.verdict.checks.insert(Check::Arguments, Grade::Passed);
        let mut bugs: Vec<Bug> = Vec::new();
        for bad in BAD_ARGUMENTS {
            let invocation = arguments::invocation(bad);
            let run = self.solution.run(&invocation)?;
            let bug = arguments::judge(self.solution, bad, &run, winners)?;
            if let Some(bug) = bug.filter(|new| !bugs.iter().any(|old| old.is_like(new))) {
                self.verdict.fail(self.explainer().bad_arguments(&invocation, &run, &bug));
                bugs.push(bug);
            }
            if bugs.iter().any(Bug::is_costly) {
                break;
            }
        }
        Ok(())
    }
}
