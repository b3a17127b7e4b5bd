//! Takes a transcript through its major rounds.

use super::judge::{Fault, Judge};
use super::report::{self, Report};
use super::round::{PLAYS, Round};
use super::transcript::{Score, Told, Transcript};
use crate::games::trick::team::Tally;

/// How many repeated plays after a major round are tried as the start of the next.
const MOST_STARTS: usize = 4 * PLAYS;

/// Each with its text, which is safe on a terminal.
#[derive(Debug, PartialEq, Eq)]
pub enum Verdict {
    Right(String),
    Wrong(String),
    Unread(String),
}

pub fn check(text: &str) -> Verdict {
    let transcript = match Transcript::read(text) {
        Ok(transcript) => transcript,
        Err(players) => return Verdict::Unread(report::five_players(players)),
    };
    let mut judge = Judge::new();
    let outcome = follow(&transcript, &mut judge);
    let report = Report { transcript: &transcript, judge: &judge };
    match outcome {
        Ok(None) => Verdict::Right(report.right()),
        Ok(Some(fragment)) => Verdict::Unread(report.unread(&fragment)),
        Err(fault) => Verdict::Wrong(report.wrong(&fault)),
    }
}

/// Returns the first round that is not whole, if there is one.
fn follow(
    Transcript { plays, scores, .. }: &Transcript,
    judge: &mut Judge,
) -> Result<Option<Round>, Fault> {
    let (mut round, mut scores) = (Round::gather(plays), &scores[..]);
    while round.is_whole() {
        let last = round.plays[PLAYS - 1].place;
        let (within, after) = scores.split_at(scores.partition_point(|it| it.plays_before <= last));
        judge.round(&round, within)?;
        let Some(next) = next_round(&round, &plays[last + 1..], judge) else {
            after.iter().try_for_each(|&score| judge.score(score))?;
            return Ok(None);
        };
        scores = &after[judge_interval(after, plays, &next, judge)?..];
        round = next;
    }
    Ok(Some(round))
}

/// Judges the scores that come before the `next` round, and counts them.
fn judge_interval(
    scores: &[Score],
    plays: &[Told],
    next: &Round,
    judge: &mut Judge,
) -> Result<usize, Fault> {
    // If its first play is told twice, the first telling may still be of the round before.
    let (first, second) = (next.plays[0], next.plays.get(1).map_or(plays.len(), |it| it.place));
    let latest = plays[..second].iter().rfind(|it| it.repeats(&first)).unwrap_or(&first).place;
    let mut count = 0;
    for &score in scores.iter().take_while(|it| it.plays_before <= latest) {
        match judge.score(score) {
            Ok(()) => {}
            // Minor points restart here.
            Err(_) if score.tally == Tally::default() => judge.right_scores += 1,
            Err(_) if score.plays_before > first.place => break,
            Err(fault) => return Err(fault),
        }
        count += 1;
    }
    Ok(count)
}

/// A play of the round before may be told again, or be made again from a new deal. So each is
/// tried as the start, up to the first new play, and the start that explains the most is taken.
fn next_round(before: &Round, rest: &[Told], judge: &Judge) -> Option<Round> {
    let trial = |start: usize| {
        let (round, mut judge) = (Round::gather(&rest[start..]), judge.clone());
        _ = judge.round(&round, &[]);
        ((round.is_deal(), judge.right_plays), round)
    };
    let mut trials = Vec::new();
    for start in (0..rest.len().min(MOST_STARTS)).take_while(|&it| before.has(&rest[it])) {
        match trial(start) {
            ((true, PLAYS), round) => return Some(round),
            imperfect => trials.push(imperfect),
        }
    }
    match rest.iter().position(|play| !before.has(play)) {
        Some(first_new) => trials.push(trial(first_new)),
        // The same hands once more are a new round only if they start as one.
        None => trials.retain(|&((is_deal, right_plays), _)| is_deal && right_plays >= 4),
    }
    trials.into_iter().max_by_key(|(merit, _)| *merit).map(|(_, round)| round)
}
