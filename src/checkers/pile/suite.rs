//! The games of each check: first one for each rule and edge, then random ones. They never vary.

use super::convention::{Convention, Roll};
use super::game::{Game, send};
use super::reading::moves::CROWD;
use crate::games::pile::dice::Dice;
use crate::games::pile::record::Record;
use crate::games::pile::rules::{MAX_PLAYERS, Move, Piles, Player, Reason, Setup};
use crate::games::pile::stack::End::{Bottom, Top};

pub struct Suite {
    convention: Convention,
    dice: Dice,
}

const fn setup(players: u16, cards: u32, turns: u64) -> Setup {
    Setup { players, cards, turns }
}

impl Suite {
    pub fn new(convention: Convention) -> Self {
        Self { convention, dice: Dice::seeded(1) }
    }

    /// Does the program run at all?
    pub fn first_game(self) -> Game {
        self.game(3, 2, 1, &[send(1, Bottom, 3)])
    }

    /// Games to learn a solution's ways from. Their weights have four digits, which nothing else
    /// has, and by no usual convention does a player send to itself, where many solutions fail.
    pub fn probes(mut self) -> Vec<Game> {
        let probe = |setup: Setup| {
            let is_plain = |roll: &Roll| {
                let mut moves = Convention::usual().map(|it| it.read(*roll, setup.players));
                moves.all(|Move { from, to, .. }| from != to)
            };
            let rolls = std::iter::repeat_with(|| self.roll()).filter(is_plain);
            let rolls = rolls.take(setup.turns as usize).collect();
            Game::new(setup, self.convention, rolls)
        };
        [setup(3, 25, 6), setup(4, 24, 8), setup(7, 26, 9), setup(5, 25, 7)].map(probe).into()
    }

    /// No pile runs out in these, which is a matter for `ending`.
    pub fn turns(mut self) -> Vec<Game> {
        let own_last_card =
            |end| [send(1, Top, 2), send(1, end, 1), send(2, Top, 1), send(1, Bottom, 2)];
        let there_and_back =
            [Top, Bottom, Bottom, Top].map(|end| [send(1, end, 2), send(2, Bottom, 1)]);
        let all_to_one = [2, 3, 4].map(|from| [send(from, Bottom, 1); 3]);
        let mut games = vec![
            self.game(2, 3, 2, &[send(1, Top, 2), send(2, Top, 1)]),
            self.game(2, 3, 2, &[send(2, Bottom, 1), send(2, Bottom, 1)]),
            self.game(2, 3, 2, &[send(1, Top, 1), send(2, Top, 1)]),
            self.game(2, 3, 3, &[send(2, Bottom, 2), send(2, Bottom, 1), send(2, Top, 1)]),
            self.game(2, 2, 4, &own_last_card(Top)),
            self.game(2, 2, 4, &own_last_card(Bottom)),
            self.game(
                2,
                1,
                4,
                &[1, 2].map(|it| [send(it, Top, it), send(it, Bottom, it)]).concat(),
            ),
            self.game(1, 3, 4, &[Bottom, Top, Bottom, Bottom].map(|end| send(1, end, 1))),
            self.game(1, 1, 3, &[Top, Bottom, Top].map(|end| send(1, end, 1))),
            self.game(2, 2, 8, &there_and_back.concat()),
            self.game(4, 4, 9, &all_to_one.concat()),
        ];
        let short = [(2, 2), (2, 3), (3, 2), (3, 3), (2, 4), (4, 2), (6, 5), (12, 12)];
        games.extend(
            short.map(|(players, cards)| self.random_to_the_limit(setup(players, cards, 10))),
        );
        let long = [setup(2, 3, 150), setup(4, 5, 150), setup(10, 13, 100)];
        games.extend(long.map(|setup| self.random_to_the_limit(setup)));
        games
    }

    /// Games whose winners differ, and are so plain that a solution with other bugs names them.
    pub fn plain_wins(&self, reason: Reason) -> Vec<Game> {
        let game = |(players, winner)| {
            let moves = [send(winner, Bottom, 1), send(winner, Bottom, players), send(4, Top, 1)];
            match reason {
                Reason::Lightest => self.game(players, 9, 3, &moves),
                Reason::Empty => {
                    self.game(players, 3, 10, &[moves[2], moves[0], moves[0], moves[1]])
                }
            }
        };
        [(6, 2), (9, 7), (8, 3), (6, 5)].map(game).into()
    }

    pub fn ending(mut self) -> Vec<Game> {
        let mut games = vec![
            // A pile runs out: before turn t, and on it.
            self.game(2, 2, 3, &[send(1, Top, 2); 2]),
            self.game(2, 1, 3, &[send(1, Top, 2)]),
            self.game(3, 1, 3, &[send(3, Bottom, 1)]),
            self.game(3, 2, 2, &[send(2, Top, 3), send(2, Top, 1)]),
            // Ties: of all, of the first two, of the last two, and of three that lie apart.
            self.game(2, 2, 1, &[send(2, Top, 2)]),
            self.game(2, 1, 1, &[send(1, Top, 1)]),
            self.game(3, 3, 2, &[send(1, Top, 3), send(2, Top, 3)]),
            self.game(3, 3, 2, &[send(3, Top, 1), send(2, Top, 1)]),
            self.game(10, 4, 3, &[send(7, Top, 1), send(6, Top, 1), send(9, Top, 2)]),
            // The first, the last and the only player win, and one with two digits.
            self.game(3, 3, 1, &[send(1, Top, 2)]),
            self.game(3, 3, 1, &[send(3, Top, 2)]),
            self.game(1, 4, 2, &[send(1, Bottom, 1); 2]),
            self.game(12, 3, 1, &[send(11, Bottom, 2)]),
            // Even the lightest pile outweighs a careless first guess at the minimum.
            self.game(3, 150, 1, &[send(2, Bottom, 1)]),
        ];
        let traps = [lightest_is_not_smallest, lightest_has_not_the_least_sum, unlike_piles_tie];
        games.extend(traps.repeat(2).into_iter().map(|trap| self.random_until(trap)));
        games.extend((0..12).map(|round| {
            let (players, cards) = (2 + round % 4, 2 + u32::from(round) % 3);
            self.random(setup(players, cards, 10 - u64::from(round) / 2))
        }));
        games.extend([setup(4, 5, 1000), setup(5, 30, 40)].map(|setup| self.random(setup)));
        games.extend([self.plain_wins(Reason::Lightest), self.plain_wins(Reason::Empty)].concat());
        games
    }

    pub fn size(mut self) -> Vec<Game> {
        vec![
            // Weights pass 2^32. The second pile is the lighter, though not in its low 32 bits.
            self.game(2, 2345, 2, &[send(2, Bottom, 1), send(2, Top, 2)]),
            self.game(3, 3000, 3, &crowd(3)),
            self.game(300, 3, 3, &crowd(300)),
            self.random_to_the_limit(setup(40, 40, 100)),
            self.random_to_the_limit(setup(2, 6, 5000)),
        ]
    }

    /// No card, turn, weight or echoed number looks like these players, and each acts once a game.
    pub fn moves(mut self) -> Vec<Game> {
        let games: [(u32, &[Move]); 7] = [
            (5, &[send(8, Top, 10), send(11, Bottom, 9)]),
            (5, &[send(9, Bottom, 11), send(10, Top, 8)]),
            (5, &[send(8, Bottom, CROWD), send(11, Top, 10)]),
            (5, &[send(9, Bottom, 1), send(CROWD, Top, 8)]),
            (5, &[send(8, Bottom, 10), send(9, Top, 9)]),
            (5, &[send(9, Bottom, 11), send(8, Bottom, 8)]),
            // The turn that empties a pile.
            (1, &[send(8, Top, 10)]),
        ];
        let game = |(cards, moves): (u32, &[Move])| {
            let convention = self.convention;
            let rolls = moves.iter().map(|&it| convention.write(it, CROWD, self.roll()));
            Game::new(setup(CROWD, cards, 2), convention, rolls.collect())
        };
        games.map(game).into()
    }

    /// t does not fit in 16 bits, though a pile soon runs out.
    pub fn distant_limit(&self) -> Game {
        self.game(2, 2, (1 << 16) + 1, &[send(2, Top, 1); 2])
    }

    pub fn most_players(&self) -> Game {
        self.game(MAX_PLAYERS, 2, 3, &crowd(MAX_PLAYERS))
    }

    /// A single depth × value passes 2^31.
    pub fn deepest_piles(&self) -> Game {
        self.game(2, 47_000, 1, &[send(2, Top, 1)])
    }

    fn game(&self, players: u16, cards: u32, turns: u64, moves: &[Move]) -> Game {
        Game::of_moves(setup(players, cards, turns), self.convention, moves)
    }

    fn roll(&mut self) -> Roll {
        self.dice.roll().expect("a seed never runs out")
    }

    /// With numbers as large as the exercise's generator gives.
    fn random_roll(&mut self, players: u16) -> Roll {
        // The low bits of `lrand48` repeat too soon.
        let wanted = Move::from_dice(self.roll().map(|number| number >> 8), players);
        let noise = self.roll();
        self.convention.write(wanted, players, noise)
    }

    fn random(&mut self, setup: Setup) -> Game {
        let rolls = (0..setup.turns).map(|_| self.random_roll(setup.players)).collect();
        Game::new(setup, self.convention, rolls)
    }

    fn random_to_the_limit(&mut self, setup: Setup) -> Game {
        let (mut piles, mut rolls) = (Piles::<Record>::new(setup), Vec::new());
        while piles.turns_left() > 0 {
            let roll = self.random_roll(setup.players);
            let next = self.convention.read(roll, setup.players);
            if next.from == next.to || piles.pile(next.from).size() > 1 {
                piles.play(next);
                rolls.push(roll);
            }
        }
        Game::new(setup, self.convention, rolls)
    }

    fn random_until(&mut self, is_wanted: fn(&Game) -> bool) -> Game {
        let mut games = std::iter::repeat_with(|| self.random_to_the_limit(setup(3, 4, 7)));
        games.find(is_wanted).expect("the games never run out")
    }
}

/// Moves between the first players and the last.
fn crowd(last: u16) -> [Move; 3] {
    [send(last, Top, 1), send(2, Bottom, last), send(last - 1, Bottom, last)]
}

fn lightest_is_not_smallest(game: &Game) -> bool {
    let piles = game.final_piles();
    wins_though_not_least(game, |player| piles.pile(player).size())
}

fn lightest_has_not_the_least_sum(game: &Game) -> bool {
    let piles = game.final_piles();
    wins_though_not_least(game, |player| piles.pile(player).cards().iter().map(|it| it.0).sum())
}

fn wins_though_not_least(game: &Game, measure: impl Fn(Player) -> u32) -> bool {
    let beats_winner = |player| measure(player) < measure(game.outcome().winner);
    game.tied_losers().is_empty() && game.setup().all_players().any(beats_winner)
}

/// The lowest number wins a tie, even against a pile of fewer cards.
fn unlike_piles_tie(game: &Game) -> bool {
    let piles = game.final_piles();
    let size = |player| piles.pile(player).size();
    game.tied_losers().into_iter().any(|loser| size(loser) < size(game.outcome().winner))
}
