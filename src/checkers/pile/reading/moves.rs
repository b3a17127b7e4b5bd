//! Whether a solution names each turn's sender and recipient, whatever its words.
//!
//! Lists of weights mention all players alike. So a player is *named* if its number stands more
//! often than a bystander's does, in lines of one shape. That takes a crowd to tell; in a smaller
//! game, a number counts unless its line has the shape of such a list.

use std::collections::{HashMap, HashSet};

use super::printout::{Line, Printout, Shape};
use crate::checkers::pile::bug::{Bug, Misnaming};
use crate::checkers::pile::game::Game;
use crate::games::pile::rules::{Move, Player};

/// Players enough that most of them take no part in two turns.
pub const CROWD: u16 = 12;

const VERBS: [&str; 8] = ["sends", "sent", "gives", "gave", "passes", "passed", "moves", "moved"];
const ARROWS: [&str; 5] = ["->", "-->", "=>", "==>", "→"];

pub struct MoveReader {
    /// The numbers that the first player may have.
    first_players: Vec<u16>,
    /// Of the lines that only ever list all players.
    lists: HashSet<Shape>,
    /// Of the lines that tell both players of a move.
    sentences: HashSet<Shape>,
}

/// How often each player's number stands in the lines of each shape.
type Mentions = HashMap<Shape, Vec<usize>>;

fn mentions(lines: &[Line], players: u16, first: u16) -> Mentions {
    let mut mentions = Mentions::new();
    for line in lines {
        let indices = line.numbers.iter().filter_map(|&(_, it)| it?.checked_sub(first.into()));
        for index in indices.filter(|&index| index < players.into()) {
            mentions.entry(line.shape).or_insert_with(|| vec![0; players.into()])
                [index as usize] += 1;
        }
    }
    mentions
}

/// The least count of those who take no part. Others share their numbers with cards and turns.
fn usual(counts: &[usize], moves: &[Move]) -> usize {
    let takes_part =
        |index| moves.iter().any(|it| [it.from, it.to].map(Player::index).contains(&index));
    let bystanders = counts.iter().enumerate().filter(|&(index, _)| !takes_part(index));
    bystanders.map(|(_, &count)| count).min().unwrap_or_default()
}

fn number(player: Player, first: u16) -> Option<u128> {
    Some(player.index() as u128 + u128::from(first))
}

impl MoveReader {
    /// From a game of a [`CROWD`] in which nobody sends to itself.
    pub fn learn(game: &Game, printout: &Printout, first_players: Vec<u16>) -> Self {
        let (lines, moves, first) = (printout.lines(), game.moves(), first_players[0]);
        let is_list = |counts: &[usize]| {
            let mut parties = moves.iter().flat_map(|it| [it.from, it.to]);
            let usual = usual(counts, &moves);
            usual > 0 && parties.all(|player| counts[player.index()] <= usual)
        };
        let mentions = mentions(&lines, game.setup().players, first).into_iter();
        let lists = HashSet::from_iter(mentions.filter(|it| is_list(&it.1)).map(|it| it.0));
        let is_sentence = |line: &&Line| {
            let has = |player| line.numbers.iter().any(|it| it.1 == number(player, first));
            !lists.contains(&line.shape) && moves.iter().any(|it| has(it.from) && has(it.to))
        };
        let sentences = lines.iter().filter(is_sentence).map(|line| line.shape).collect();
        Self { first_players, lists, sentences }
    }

    /// Judges the first `turns` turns.
    pub fn check(&self, game: &Game, turns: usize, printout: &Printout) -> Option<Bug> {
        let (lines, moves) = (printout.lines(), game.moves());
        let by_numbering = self.first_players.iter().map(|&first| {
            let mentions = mentions(&lines, game.setup().players, first);
            (1..=turns).zip(&moves).find_map(|(turn, &played)| {
                let misnaming = self.omission(played, &moves, &mentions);
                Some((turn, misnaming.or_else(|| reversal(played, &lines, first))?))
            })
        });
        let (turn, misnaming) = *Option::<Vec<_>>::from_iter(by_numbering)?.first()?;
        let told = lines.iter().filter(|line| !self.lists.contains(&line.shape));
        let printed = Vec::from_iter(told.map(|line| line.text)).join("\n");
        Some(Bug::Move { turn, misnaming, printed })
    }

    fn omission(
        &self,
        Move { from, to, .. }: Move,
        moves: &[Move],
        mentions: &Mentions,
    ) -> Option<Misnaming> {
        let namings = |player: Player| {
            mentions.iter().map(move |(shape, counts)| {
                let count = counts[player.index()];
                let in_lists = match counts.len() >= CROWD.into() {
                    true => usual(counts, moves),
                    false if self.lists.contains(shape) => count,
                    false => 0,
                };
                (shape, count.saturating_sub(in_lists))
            })
        };
        let is_named = |player| namings(player).any(|(_, count)| count > 0);
        // "To itself" names a player once, but the usual sentence has room for two.
        let lacks_second = |(shape, count): (&Shape, usize)| {
            count == 1 && self.sentences.contains(shape) && shape.has_words()
        };
        match (is_named(from), is_named(to)) {
            (false, false) => Some(Misnaming::Neither),
            (false, true) => Some(Misnaming::Sender),
            (true, false) => Some(Misnaming::Recipient),
            _ => (from == to && namings(to).any(lacks_second)).then_some(Misnaming::OwnCard),
        }
    }
}

/// Either player may come first, so only an arrow or plain English can be the wrong way round.
fn reversal(Move { from, to, .. }: Move, lines: &[Line], first: u16) -> Option<Misnaming> {
    let is_told =
        |from, to| lines.iter().any(|it| says(it, number(from, first), number(to, first)));
    (is_told(to, from) && !is_told(from, to)).then_some(Misnaming::Reversed)
}

/// "2 -> 3", "from 2 to 3" or "2 sends ... to 3".
fn says(line: &Line, sender: Option<u128>, recipient: Option<u128>) -> bool {
    let words = |gap: &str| {
        let gap = gap.to_lowercase().replace("player", "");
        let words = gap.split(|it: char| it.is_whitespace() || "#\":,".contains(it));
        let words = words.map(|word| word.strip_suffix('p').unwrap_or(word));
        Vec::from_iter(words.filter(|word| !word.is_empty()).map(str::to_owned))
    };
    let ends_with = |gap: &str, word: &str| words(gap).last().is_some_and(|last| last == word);
    let numbers = &line.numbers;
    (1..numbers.len()).filter(|&next| numbers[next - 1].1 == sender).any(|next| {
        let after = words(numbers[next].0);
        let is_arrow = matches!(&after[..], [arrow] if ARROWS.contains(&arrow.as_str()));
        let is_subject = after.first().is_some_and(|word| VERBS.contains(&word.as_str()));
        // The card's value may stand between the two.
        let mut later = numbers[next..].iter().take(2);
        (is_arrow && numbers[next].1 == recipient)
            || ((is_subject || ends_with(numbers[next - 1].0, "from"))
                && later.any(|&(gap, value)| value == recipient && ends_with(gap, "to")))
    })
}
