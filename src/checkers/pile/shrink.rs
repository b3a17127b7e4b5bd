//! Makes a failing game as small as it can be and still fail.

use std::iter::successors;

use super::game::Game;
use crate::games::pile::rules::{Move, Player, Setup};

/// What a smaller game comes to.
pub enum Trial {
    Fails,
    Passes,
    GiveUp,
}

/// Each game that `try_game` says fails is smaller than the one before.
pub fn shrink(mut game: Game, wrong_turn: Option<usize>, mut try_game: impl FnMut(&Game) -> Trial) {
    if let Some(turn) = wrong_turn {
        let cut_off = Game::new(game.setup(), game.convention(), game.rolls()[..turn].to_vec());
        if let Trial::Fails = try_game(&cut_off) {
            game = cut_off;
        }
    }
    let steps = [fewer_turns, fewer_cards, fewer_players, fewer_cards_and_turns, smaller_numbers];
    let mut has_shrunk = true;
    while std::mem::take(&mut has_shrunk) {
        for step in steps {
            'step: loop {
                for smaller in step(&game).into_iter().filter(|it| size(it) < size(&game)) {
                    match try_game(&smaller) {
                        Trial::Fails => {
                            (game, has_shrunk) = (smaller, true);
                            continue 'step;
                        }
                        Trial::Passes => {}
                        Trial::GiveUp => return,
                    }
                }
                break;
            }
        }
    }
}

/// Every step lowers this, so shrinking ends.
fn size(game: &Game) -> impl Ord + use<> {
    let Setup { players, cards, turns } = game.setup();
    (game.rolls().len(), players, cards, turns, game.rolls().concat().iter().sum::<u64>())
}

/// All of `most`, a half, a quarter, and so on down to 1.
fn halves(most: u64) -> impl Iterator<Item = u64> {
    successors(Some(most), |cut| Some(cut / 2)).take_while(|&cut| cut > 0)
}

fn fewer_turns(game: &Game) -> Vec<Game> {
    const MOST_CUTS: usize = 40;
    let (setup, played) = (game.setup(), game.rolls().len());
    let with = |setup, rolls| Game::new(setup, game.convention(), rolls);
    let lower_limit = halves(setup.turns - 1)
        .map(|cut| with(Setup { turns: setup.turns - cut, ..setup }, game.rolls().to_vec()));
    let cuts = halves(played as u64 - 1).flat_map(|length| {
        let length = length as usize;
        (0..played).step_by(length).map(move |start| start..played.min(start + length))
    });
    let cut_out = cuts
        .take(MOST_CUTS)
        .map(|cut| with(setup, [&game.rolls()[..cut.start], &game.rolls()[cut.end..]].concat()));
    lower_limit.chain(cut_out).collect()
}

fn fewer_cards(game: &Game) -> Vec<Game> {
    let setup = game.setup();
    let with =
        |cards| Game::new(Setup { cards, ..setup }, game.convention(), game.rolls().to_vec());
    halves(u64::from(setup.cards) - 1).map(|cut| with(setup.cards - cut as u32)).collect()
}

/// With a card less, it takes a turn less to get down to the last one.
fn fewer_cards_and_turns(game: &Game) -> Vec<Game> {
    let setup = game.setup();
    if setup.cards == 1 || !(2..=12).contains(&game.rolls().len()) {
        return Vec::new();
    }
    let without = |turn| {
        let mut rolls = game.rolls().to_vec();
        rolls.remove(turn);
        Game::new(Setup { cards: setup.cards - 1, ..setup }, game.convention(), rolls)
    };
    (0..game.rolls().len()).map(without).collect()
}

/// Two are kept, since a game of one is a matter of its own.
fn fewer_players(game: &Game) -> Vec<Game> {
    let players = game.setup().players;
    // The `count` players up to `last` leave, and a neighbour takes their turns.
    let without = |last: u16, count: u16| {
        let renumber = |Player(old)| {
            Player(if old > last { old - count } else { old.min(last - count).max(1) })
        };
        let moves = game.moves().into_iter();
        let moves = moves.map(|it| Move { from: renumber(it.from), to: renumber(it.to), ..it });
        let setup = Setup { players: players - count, ..game.setup() };
        Game::of_moves(setup, game.convention(), &Vec::from_iter(moves))
    };
    let from_the_end =
        halves(players.saturating_sub(2).into()).map(|it| without(players, it as u16));
    let one_by_one = (1..players.min(12)).filter(|_| players > 2).map(|last| without(last, 1));
    from_the_end.chain(one_by_one).collect()
}

/// Each number modulo something small helps where the solution's convention is not known.
fn smaller_numbers(game: &Game) -> Vec<Game> {
    let (setup, convention) = (game.setup(), game.convention());
    let period = 2 * u64::from(setup.players);
    let remainders = game.rolls().iter().map(|roll| roll.map(|number| number % period));
    vec![
        Game::of_moves(setup, convention, &game.moves()),
        Game::new(setup, convention, remainders.collect()),
    ]
}
