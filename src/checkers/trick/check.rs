//! Takes a transcript through its major rounds.

use super::judge::{Bug, Judge};
use super::plays::Layout;
use super::report::{self, Report};
use super::results::Claim;
use super::round::{PLAYS, Round};
use super::text::Text;
use super::transcript::{FivePlayers, Statement, Told, Transcript, Wording};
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

/// Why a transcript does not pass.
enum Stop {
    Wrong(Bug),
    /// The first round that is not whole, or is not in the order of play.
    Unread(Round),
    FivePlayers(FivePlayers),
    /// Too much is told again after the latest round for the next to be found.
    Repeats,
}

/// `text` is UTF-8, in which other bytes mean nothing.
pub fn check(text: &[u8]) -> Verdict {
    let (text, mut judge) = (Text(text), Judge::new());
    let wording = Wording::of(text);
    let mut transcript = Transcript::new(text, &wording, best_layout(text, &wording));
    let outcome = follow(&mut transcript, &mut judge);
    let report = Report { text, first_player: transcript.first_player(), judge: &judge };
    match outcome {
        Ok(()) => Verdict::Right(report.right()),
        Err(Stop::Wrong(bug)) => Verdict::Wrong(report.wrong(&bug)),
        Err(Stop::Unread(fragment)) => Verdict::Unread(report.unread(&fragment)),
        Err(Stop::FivePlayers(players)) => Verdict::Unread(report::five_players(players)),
        Err(Stop::Repeats) => Verdict::Unread(report.repeats()),
    }
}

/// The strictest layout that makes the most sense of the first major round.
fn best_layout(text: Text<'_>, wording: &Wording) -> Layout {
    let mut best = None;
    for layout in Layout::all() {
        let (mut transcript, mut judge) =
            (Transcript::new(text.head(), wording, layout), Judge::new());
        // Five players are reported when the text is read in earnest.
        _ = transcript.advance_to(0);
        let round = Round::gather(transcript.plays_from(0));
        _ = judge.round(&round, &[]);
        let merit = (round.is_deal(), round.is_whole(), judge.right_plays, round.plays.len());
        if merit == (true, true, PLAYS, PLAYS) {
            return layout;
        }
        if best.is_none_or(|(most, _)| merit > most) {
            best = Some((merit, layout));
        }
    }
    best.expect("there are layouts").1
}

fn follow(transcript: &mut Transcript<'_>, judge: &mut Judge) -> Result<(), Stop> {
    transcript.advance_to(0).map_err(Stop::FivePlayers)?;
    // The second number counts the statements after the round's first play that are judged already.
    let (mut round, mut judged) = (Round::gather(transcript.plays_from(0)), 0);
    while round.is_whole() && !round.is_grouped_by_player() {
        let (first, last) = (round.plays[0].place, round.plays[PLAYS - 1].place);
        judge.round(&round, &transcript.statements_after(first)[judged..]).map_err(Stop::Wrong)?;
        transcript.advance_to(last).map_err(Stop::FivePlayers)?;
        let (rest, after) = (transcript.plays_from(last + 1), transcript.statements_after(last));
        let Some(next) = next_round(&round, rest, judge) else {
            after.iter().try_for_each(|&it| judge.statement(it)).map_err(Stop::Wrong)?;
            return if transcript.is_all_read { Ok(()) } else { Err(Stop::Repeats) };
        };
        let between = after.len() - transcript.statements_after(next.plays[0].place).len();
        judged = judge_interval(after, rest, &next, judge).map_err(Stop::Wrong)? - between;
        round = next;
    }
    Err(Stop::Unread(round))
}

/// Judges the statements that come before the `next` round, and counts them.
fn judge_interval(
    statements: &[Statement],
    plays: &[Told],
    next: &Round,
    judge: &mut Judge,
) -> Result<usize, Bug> {
    // If its first play is told twice, the first telling may still be of the round before.
    let (first, second) = (next.plays[0], next.plays.get(1).map_or(usize::MAX, |it| it.place));
    let tellings = plays.iter().take_while(|it| it.place < second).filter(|it| it.repeats(&first));
    let latest = tellings.last().unwrap_or(&first).place;
    let mut count = 0;
    for &statement in statements.iter().take_while(|it| it.plays_before <= latest) {
        match judge.statement(statement) {
            Ok(()) => {}
            // Minor points restart here.
            Err(_) if matches!(statement.claim, Claim::Score(Tally([0, 0]))) => {
                judge.right_scores += 1
            }
            Err(_) if statement.plays_before > first.place => break,
            Err(bug) => return Err(bug),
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
