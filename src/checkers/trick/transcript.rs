//! The plays and the results that a text tells, read a few major rounds at a time.

use super::plays::Layout;
use super::results::{Claim, FirstTeam};
use super::text::{LineNumber, Text};
use super::words::{Meaning, Vocabulary};
use crate::games::trick::card::Card;
use crate::games::trick::team::Player;

/// How many plays and statements are looked at to find the next major round.
pub const LOOKAHEAD: usize = 1 << 13;

#[derive(Clone, Copy)]
pub struct Told {
    pub player: Player,
    pub card: Card,
    pub line: LineNumber,
    /// Among all plays of the transcript.
    pub place: usize,
}

impl Told {
    pub fn repeats(&self, other: &Self) -> bool {
        (self.player, self.card) == (other.player, other.card)
    }
}

/// A score or a winner that the text gives.
#[derive(Clone, Copy)]
pub struct Statement {
    pub claim: Claim,
    pub line: LineNumber,
    pub plays_before: usize,
}

/// The first lines in which player 0 and player 4 play. There cannot be both.
pub struct FivePlayers(pub [LineNumber; 2]);

/// How a text words things, as learnt from its head.
pub struct Wording {
    vocabulary: Vocabulary,
    first_team: FirstTeam,
}

impl Wording {
    pub fn of(text: Text<'_>) -> Self {
        let (vocabulary, mut has_team) = (Vocabulary::of(text.head()), [false; 3]);
        for (_, line) in text.head().lines() {
            for word in vocabulary.words(&line) {
                if let Meaning::Team(number) = word.meaning {
                    has_team[usize::from(number)] = true;
                }
            }
        }
        Self { vocabulary, first_team: FirstTeam(u8::from(!has_team[0] || has_team[2])) }
    }
}

pub struct Transcript<'a> {
    wording: &'a Wording,
    layout: Layout,
    lines: Box<dyn Iterator<Item = (LineNumber, String)> + 'a>,
    /// The first lines in which player 0 and player 4 play.
    outer_players: [Option<LineNumber>; 2],
    plays_read: usize,
    /// Those that have been read and not yet forgotten.
    plays: Vec<Told>,
    statements: Vec<Statement>,
    pub is_all_read: bool,
}

impl<'a> Transcript<'a> {
    pub fn new(text: Text<'a>, wording: &'a Wording, layout: Layout) -> Self {
        Self {
            wording,
            layout,
            lines: Box::new(text.lines()),
            outer_players: [None; 2],
            plays_read: 0,
            plays: Vec::new(),
            statements: Vec::new(),
            is_all_read: false,
        }
    }

    /// The number that the text gives player 0.
    pub fn first_player(&self) -> u8 {
        u8::from(self.outer_players[1].is_some())
    }

    /// The plays that have been read, from the one at `place` on.
    pub fn plays_from(&self, place: usize) -> &[Told] {
        &self.plays[self.plays.partition_point(|it| it.place < place)..]
    }

    /// The statements that have been read after the play at `place`.
    pub fn statements_after(&self, place: usize) -> &[Statement] {
        &self.statements[self.statements.partition_point(|it| it.plays_before <= place)..]
    }

    /// Reads well past the play at `place`, and may forget all before that play.
    pub fn advance_to(&mut self, place: usize) -> Result<(), FivePlayers> {
        let ahead = self.plays_from(place).len() + self.statements_after(place).len();
        if self.is_all_read || ahead >= LOOKAHEAD {
            return Ok(());
        }
        self.plays.retain(|it| it.place >= place);
        self.statements.retain(|it| it.plays_before > place);
        while self.plays.len() + self.statements.len() < 2 * LOOKAHEAD && !self.is_all_read {
            match self.lines.next() {
                Some((number, line)) => self.read_line(number, &line)?,
                None => self.is_all_read = true,
            }
        }
        Ok(())
    }

    fn read_line(&mut self, line: LineNumber, text: &str) -> Result<(), FivePlayers> {
        let words = self.wording.vocabulary.words(text);
        let plays = self.layout.plays(&words);
        // "Player 1 (team 2) plays KH. Team 2 wins" is told after the play.
        if let Some(last_team) = words.iter().rposition(|it| matches!(it.meaning, Meaning::Team(_)))
        {
            let plays_before = self.plays_read + plays.partition_point(|play| play.0 < last_team);
            let claims =
                self.wording.first_team.claims(&words).into_iter().filter(|_| plays_before > 0);
            self.statements.extend(claims.map(|claim| Statement { claim, line, plays_before }));
        }
        for (_, number, card) in plays {
            self.note_number(number, line)?;
            let player = Player::ALL[usize::from(number - self.first_player())];
            self.plays.push(Told { player, card, line, place: self.plays_read });
            self.plays_read += 1;
        }
        Ok(())
    }

    /// The first play of a player 4 shows that the earlier ones were numbered from 1.
    fn note_number(&mut self, number: u8, line: LineNumber) -> Result<(), FivePlayers> {
        match (number, self.outer_players) {
            (0, [_, Some(four)]) => return Err(FivePlayers([line, four])),
            (4, [Some(zero), _]) => return Err(FivePlayers([zero, line])),
            (0, [None, _]) => self.outer_players[0] = Some(line),
            (4, [_, None]) => {
                self.outer_players[1] = Some(line);
                self.plays.iter_mut().for_each(|told| told.player = told.player.after(3));
            }
            _ => {}
        }
        Ok(())
    }
}
