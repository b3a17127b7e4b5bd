use proptest::prelude::*;

use super::*;
use crate::games::list::List;
use crate::games::pile::record::Record;
use crate::games::pile::stack::weigh;
use crate::testing::seeded;

fn played(players: u16, cards: u32, turns: u64, dice: &[[u64; 3]]) -> Piles<List<Card>> {
    let mut game = Piles::new(Setup { players, cards, turns });
    for &dice in dice {
        assert_eq!(game.outcome(), None);
        game.play(Move::from_dice(dice, players));
    }
    game
}

fn values(game: &Piles<List<Card>>, player: u16) -> Vec<u32> {
    game.pile(Player(player)).cards().iter().map(|card| card.0).collect()
}

fn outcome(turns: u64, winner: u16, reason: Reason) -> Option<Outcome> {
    Some(Outcome { turns, winner: Player(winner), reason })
}

#[test]
fn dice_pick_sender_end_and_recipient() {
    let picked = |from, end, to| Move { from: Player(from), end, to: Player(to) };
    assert_eq!(Move::from_dice([5, 8, 3], 4), picked(2, End::Top, 4));
    assert_eq!(Move::from_dice([u64::MAX, u64::MAX, 7], 7), picked(2, End::Bottom, 1));
}

#[test]
fn a_card_leaves_either_end_and_lands_on_top() {
    let game = played(2, 3, 9, &[[0, 1, 1], [1, 0, 0], [1, 1, 1]]);
    assert_eq!((values(&game, 1), values(&game, 2)), (vec![3, 1, 2], vec![3, 1, 2]));
    assert_eq!(game.pile(Player(1)).weight(), Weight(3 + 2 + 6));
}

#[test]
fn an_empty_pile_wins_even_on_the_last_turn() {
    assert_eq!(played(2, 1, 9, &[[1, 0, 0]]).outcome(), outcome(1, 2, Reason::Empty));
    assert_eq!(played(2, 1, 1, &[[1, 0, 0]]).outcome(), outcome(1, 2, Reason::Empty));
}

#[test]
fn sending_oneself_the_last_card_does_not_win() {
    assert_eq!(played(2, 1, 9, &[[0, 0, 0]]).outcome(), None);
}

#[test]
fn the_lightest_pile_wins_and_of_equals_the_lowest_number() {
    assert_eq!(played(3, 4, 1, &[[2, 0, 0]]).outcome(), outcome(1, 3, Reason::Lightest));
    assert_eq!(played(3, 4, 1, &[[2, 0, 2]]).outcome(), outcome(1, 1, Reason::Lightest));
}

#[test]
fn the_largest_pile_is_weighed_exactly() {
    let weight = Weight(333_333_383_333_335_000_000);
    assert_eq!(Weight::of_new_pile(MAX_CARDS), weight);
    assert_eq!(weigh((1..=MAX_CARDS).map(Card)), weight);
}

proptest! {
    #![proptest_config(seeded(200))]

    #[test]
    fn cards_are_kept_weights_are_true_and_the_record_agrees_with_the_lists(
        (players, cards) in (1..6u16, 1..9u32),
        all_dice in prop::collection::vec(any::<[u64; 3]>(), 1..150),
    ) {
        let setup = Setup { players, cards, turns: all_dice.len() as u64 };
        let (mut game, mut record) = (Piles::<List<Card>>::new(setup), Piles::<Record>::new(setup));
        let deck: Vec<u32> = (1..=cards).flat_map(|card| vec![card; players.into()]).collect();
        for dice in all_dice {
            let next = Move::from_dice(dice, players);
            let expected = record.pile(next.from).cards().card_at(next.end);
            prop_assert_eq!(Some(game.play(next).card), expected);
            record.play(next);
            for player in setup.all_players() {
                let (pile, list) = (game.pile(player), game.pile(player).cards());
                prop_assert_eq!(pile.weight(), weigh(list.iter().copied()));
                prop_assert_eq!(pile.size() as usize, list.iter().count());
                prop_assert!(record.pile(player).cards().iter().eq(list.iter().copied()));
            }
            let mut held: Vec<u32> = (1..=players).flat_map(|player| values(&game, player)).collect();
            held.sort_unstable();
            prop_assert_eq!(&held, &deck);
            if game.outcome().is_some() {
                break;
            }
        }
        prop_assert!(game.outcome().is_some());
        prop_assert_eq!(game.outcome(), record.outcome());
    }
}
