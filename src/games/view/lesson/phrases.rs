//! What a teacher would say of a lesson's steps and of its verdict.

use crate::games::lessons::{Action, Bug, Lesson, Step, Verdict};
use crate::games::trick::card::Card;
use crate::support::text::counted;
use crate::support::text::wrapped;

#[derive(Clone, Copy)]
pub struct Teacher {
    pub lesson: &'static Lesson,
    pub seed: u64,
    /// Suits are symbols, not letters.
    pub unicode: bool,
}

/// A verdict in words.
pub struct Speech {
    pub headline: &'static str,
    pub what_happened: String,
    /// The steps that did it, or who waits for whom; a line each.
    pub evidence: Vec<String>,
    pub advice: String,
}

const WIDTH: usize = 78;
const LUCK: &str = "That was luck, which is why a test can miss such a bug. Another schedule \
    breaks it: try again.";
const PROOF: &str = "No schedule can break it. There is one turn, which lies in one \
    semaphore or with one player, and it is posted only after the write.";

impl Teacher {
    pub fn title(self) -> String {
        format!("Lesson {}, seed {}", self.lesson.name, self.seed)
    }

    /// A phrase that follows the player's name.
    pub fn action(self, action: Action) -> String {
        match action {
            Action::Takes(sem) => format!("waits on {sem}, and takes it at once"),
            Action::Sleeps(sem) => format!("waits on {sem}, which is 0, and sleeps"),
            Action::Wakes(sem) => format!("wakes, and has taken {sem}"),
            Action::Posts(sem) => format!("posts {sem}"),
            Action::Looks { down, in_turn } => match down % 4 {
                0 => format!("looks: nobody has opened, player-{in_turn}'s turn"),
                down => {
                    format!("looks: {} down, player-{in_turn}'s turn", counted(down as u64, "card"))
                }
            },
            Action::Writes { card, place } => {
                let (card, minor, place) = (self.card(card), place / 4 + 1, place % 4 + 1);
                format!("writes {card} as card {place} of minor round {minor}")
            }
            Action::SaysAsleep(true) => "raises its flag, to say that it sleeps".to_owned(),
            Action::SaysAsleep(false) => "lowers its flag".to_owned(),
            Action::Sees { other, is_asleep: true } => {
                format!("sees player-{other}'s flag up")
            }
            Action::Sees { other, is_asleep: false } => {
                format!("sees player-{other}'s flag down, so posts nothing")
            }
        }
    }

    pub fn step(self, Step { number, player, line, action }: Step) -> String {
        format!("{number:>4}  player-{player}  line {line:<2}  {}", self.action(action))
    }

    pub fn speech(self, verdict: &Verdict) -> Speech {
        let (bug, steps) = match verdict {
            Verdict::Failed { bug, steps } => (bug, steps),
            Verdict::EndedWell(round) => {
                let score = round.minor_score;
                let advice = match self.lesson.fix {
                    Some(_) => LUCK,
                    None => PROOF,
                };
                return Speech {
                    headline: "The round ended well",
                    what_happened: format!(
                        "All 52 cards were played in turn; minor points {score}."
                    ),
                    evidence: Vec::new(),
                    advice: advice.to_owned(),
                };
            }
        };
        let mut evidence: Vec<String> = steps.iter().map(|&step| self.step(step)).collect();
        if let Bug::CircularWait(links) = bug {
            evidence.extend(links.iter().map(|link| {
                let (waiter, lock, holder) = (link.waiter, link.lock, link.holder);
                format!("   player-{waiter} waits for {lock}, which player-{holder} holds")
            }));
        }
        let advice = match (bug, self.lesson.fix) {
            (Bug::Death { .. }, _) | (_, None) => {
                "A lesson has no recovery. A match without --lesson would restart the players."
                    .into()
            }
            (_, Some(fix)) => format!("To fix it, {fix}"),
        };
        let (headline, what_happened) = self.bug(bug);
        Speech { headline, what_happened, evidence, advice }
    }

    /// A headline, and a sentence or two.
    fn bug(self, bug: &Bug) -> (&'static str, String) {
        match *bug {
            Bug::OutOfTurn { player, card, in_turn } => (
                "A card out of turn",
                format!(
                    "player-{player} played {} when it was player-{in_turn}'s turn.",
                    self.card(card)
                ),
            ),
            Bug::Overwritten { player, victim, lost } => (
                "A race condition, and a lost card",
                format!(
                    "player-{player} looked out of turn, before player-{victim} had played. Both \
                     chose the same place, and {} was written over.",
                    self.card(lost)
                ),
            ),
            Bug::NoCardToFollow { player, in_turn } => (
                "No card to follow",
                format!(
                    "player-{player} was handed the turn and looked at the table, but \
                     player-{in_turn} had not written its card yet."
                ),
            ),
            Bug::LostWakeUp { sleeper, poster } => (
                "A lost wake-up",
                format!(
                    "It is player-{sleeper}'s turn, but everybody sleeps. Between its look and its \
                     flag, player-{poster} played, saw no flag, and so did not post."
                ),
            ),
            Bug::CircularWait(_) => (
                "A deadlock",
                "Each player holds one lock and waits for its neighbour's: a circular wait."
                    .to_owned(),
            ),
            Bug::Death { player, ref cause } => {
                ("A player is gone", format!("player-{player} {cause}."))
            }
        }
    }

    fn card(self, card: Card) -> String {
        if self.unicode { format!("{card:#}") } else { card.to_string() }
    }

    /// The verdict as a page of text.
    pub fn page(self, verdict: &Verdict) -> String {
        let Speech { headline, what_happened, evidence, advice } = self.speech(verdict);
        let heading = format!("{headline} (lesson {}, seed {})", self.lesson.name, self.seed);
        let mut paragraphs = vec![[vec![heading], wrapped(&what_happened, WIDTH)].concat()];
        paragraphs
            .extend([evidence, wrapped(&advice, WIDTH)].into_iter().filter(|it| !it.is_empty()));
        Vec::from_iter(paragraphs.iter().map(|lines| lines.join("\n") + "\n")).join("\n")
    }
}
