//! Finds the scores and the winner that a line tells. In doubt it finds nothing.

use super::words::{Meaning, Word};
use crate::games::trick::team::{Tally, Team};

/// With one of these words a line states a rule, a hope or old news, and not the latest result.
const CONDITIONS: [&str; 9] =
    ["previous", "if", "when", "unless", "will", "would", "must", "needs", "far"];
const DENIALS: [&str; 9] = ["not", "t", "no", "nobody", "none", "neither", "never", "draw", "tie"];
/// "Rounds won" is a count.
const COUNTED: [&str; 5] = ["rounds", "tricks", "games", "hands", "total"];

#[derive(Clone, Copy)]
pub enum Claim {
    Score(Tally),
    Winner(Team, Prize),
}

/// What a team is said to have won. Its line may leave that open.
#[derive(Clone, Copy, Default)]
pub struct Prize {
    pub minor: bool,
    pub major: bool,
    pub whole_match: bool,
    /// The highest number that the line gives a round.
    pub round: Option<u64>,
}

/// The number that a text gives team 1. It is 0 if the text has a team 0 and no team 2.
#[derive(Clone, Copy)]
pub struct FirstTeam(pub u8);

impl FirstTeam {
    pub fn claims(self, words: &[Word<'_>]) -> Vec<Claim> {
        let winner = self.winner(words).map(|team| Claim::Winner(team, prize(words)));
        self.scores(words).into_iter().map(Claim::Score).chain(winner).collect()
    }

    fn team(self, word: &Word<'_>) -> Option<Team> {
        let Meaning::Team(number) = word.meaning else { return None };
        Team::BOTH.get(usize::from(number.checked_sub(self.0)?)).copied()
    }

    /// The first numbers after the two teams. A line may give several pairs.
    fn scores(self, words: &[Word<'_>]) -> Vec<Tally> {
        let numbered =
            |part: &[Word<'_>]| Some((self.team(&part[0])?, part.iter().find_map(Word::number)?));
        let parts = words.chunk_by(|_, next| self.team(next).is_none());
        let numbers = Vec::from_iter(parts.filter_map(numbered));
        let pair = |pair: &[(Team, u64)]| match *pair {
            [(Team::One, one), (Team::Two, two)] | [(Team::Two, two), (Team::One, one)] => {
                Some(Tally([one, two]))
            }
            _ => None,
        };
        // "Team 2 wins round 3. Team 1: 2, team 2: 1" has a number that belongs to no pair.
        Option::from_iter(numbers.chunks(2).map(pair)).unwrap_or_else(|| {
            numbers.windows(2).filter(|it| it[0].0 == Team::One).filter_map(pair).collect()
        })
    }

    /// The team of which the line says that it wins, if there is exactly one.
    fn winner(self, words: &[Word<'_>]) -> Option<Team> {
        if words.iter().any(|word| word.is(&CONDITIONS)) {
            return None;
        }
        let is_named = |team: Team| words.iter().any(|word| self.team(word) == Some(team));
        let has_both = Team::BOTH.into_iter().all(is_named);
        let mut winners = (0..words.len()).filter_map(|place| {
            let (before, word, after) = (&words[..place], &words[place], &words[place + 1..]);
            let is_next = |wanted: &str| after.first().is_some_and(|next| next.is(&[wanted]));
            if word.is(&["winner", "winners"]) {
                self.subject(before, word, has_both).or_else(|| self.object(after))
            } else if word.is(&["winning"]) {
                self.team(after.first().filter(|_| before.last().is_none_or(|it| !it.is(&["is"])))?)
            } else if word.is(&["goes"]) && is_next("to") {
                self.team(
                    after
                        .get(1)
                        .filter(|_| before.iter().any(|it| it.is(&["round", "point", "trick"])))?,
                )
            } else if !word.is(&["wins", "won"]) || is_next("t") || is_count(before, word, after) {
                None
            } else if is_next("by") {
                self.object(after)
            } else {
                self.subject(before, word, has_both)
            }
        });
        winners.next().filter(|&first| winners.all(|other| other == first))
    }

    /// The team in "team 1 (players 0 and 2) has won", of which `before` is all up to the verb.
    fn subject(self, before: &[Word<'_>], verb: &Word<'_>, has_both: bool) -> Option<Team> {
        let mut gap = verb.gap;
        let mut is_in_brackets = false;
        for (place, word) in before.iter().enumerate().rev() {
            is_in_brackets =
                (is_in_brackets || gap.contains([')', ']'])) && !gap.contains(['(', '[']);
            gap = word.gap;
            if is_in_brackets && !(place == 0 && word.names_somebody()) {
                continue;
            }
            if word.names_somebody() {
                // "Player 2 of team 1 wins" may mean the highest card, and not the higher sum.
                let is_of_player = before[..place]
                    .iter()
                    .rev()
                    .take(2)
                    .any(|it| matches!(it.meaning, Meaning::Player(_)))
                    && before[place - 1].is(&["of", "from", "in", "on"]);
                return self.team(word).filter(|_| !is_of_player);
            }
            // Beside the other team, only the nearest words are surely about this one.
            if word.is(&DENIALS) || (has_both && !word.is(&["has", "have", "is", "the"])) {
                return None;
            }
        }
        None
    }

    /// The team in "winner of round 3: team 1", of which `after` is all after "winner".
    fn object(self, after: &[Word<'_>]) -> Option<Team> {
        let place = after.iter().position(|word| word.names_somebody() || word.is(&DENIALS))?;
        // "Winners: team 1: 3, team 2: 5" is a score.
        let is_score = after
            .get(place + 1)
            .is_some_and(|next| next.number().is_some() && !next.gap.contains(['(', '[']));
        self.team(&after[place]).filter(|_| !is_score)
    }
}

/// Whether the "wins" or "won" between `before` and `after` counts rounds, as in "has won 3".
fn is_count(before: &[Word<'_>], verb: &Word<'_>, after: &[Word<'_>]) -> bool {
    let follows_count = before.last().is_some_and(|last| {
        let is_round_number =
            before.iter().rev().nth(1).is_some_and(|it| it.is(&["round", "trick"]));
        verb.is_joined() && (last.is(&COUNTED) || (last.number().is_some() && !is_round_number))
    });
    let leads_count = match after {
        [first, ..] if first.number().is_none() => false,
        // "Wins 1 point", "wins 7:6" and "wins 23 to 10" name a winner.
        [_, second, ..] if second.number().is_some() || second.is(&["to", "vs", "point"]) => false,
        [_, _, third, ..] if third.is(&["point"]) => false,
        rest => !rest.is_empty(),
    };
    follows_count || leads_count
}

fn prize(words: &[Word<'_>]) -> Prize {
    let mut prize = Prize::default();
    for (place, word) in words.iter().enumerate() {
        let (before, next) = (words[..place].last(), words.get(place + 1));
        let follows = |wanted: &[&str]| before.is_some_and(|it| it.is(wanted));
        if word.is(&["match", "overall", "final"]) {
            prize.whole_match = true;
        } else if word.is(&["game"]) {
            // Some call a major round a game.
            (prize.major, prize.whole_match) = (true, true);
        } else if word.is(&["round", "trick"])
            || (word.is(&["point"]) && follows(&["minor", "major"]))
        {
            // "After 1 major round" is not what has been won.
            let is_duration = place >= 3 && words[place - 3].is(&["after"]);
            prize.minor |= !is_duration && !follows(&["major"]);
            prize.major |= !is_duration && !follows(&["minor"]) && !word.is(&["trick"]);
            prize.round = prize.round.max(next.filter(|it| it.is_joined()).and_then(Word::number));
        }
    }
    if !(prize.minor || prize.major || prize.whole_match) {
        return Prize { minor: true, major: true, whole_match: true, ..prize };
    }
    prize
}
