use proptest::prelude::*;

use super::*;
use crate::games::trick::deal::Deals;
use crate::testing::{cards, seeded};

fn choice(hand: &str, opened: Option<Suit>) -> String {
    card_to_play(cards(hand).into_iter(), opened).unwrap().to_string()
}

/// Plays the one legal card, and returns what followed.
fn play_on(game: &mut Match) -> Vec<Event> {
    let Next::Card(player) = game.next() else { panic!("no card is next") };
    let opened = game.plays().first().map(|play| play.card.suit());
    let card = card_to_play(game.hand(player).iter(), opened).unwrap();
    let mut events = Vec::new();
    game.play(card, |event| events.push(event)).unwrap();
    events
}

fn dealt(hands: [&str; 4], rule: OpenerRule) -> Match {
    let mut game = Match::new(Length::Rounds(1), rule);
    game.deal(hands.map(|hand| cards(hand).into_iter().collect()));
    game
}

/// The first minor round of these hands, which player 1 opens, and who opens the next.
fn minor_round(hands: [&str; 4], rule: OpenerRule) -> ([u64; 2], Option<Team>, usize) {
    let mut game = dealt(hands, rule);
    let last = (0..4).flat_map(|_| play_on(&mut game)).last();
    let (Some(Event::Minor(round)), Next::Card(next)) = (last, game.next()) else { panic!() };
    (round.sums.0, round.winner, next.index())
}

fn whole_match(length: Length, rule: OpenerRule, hands: impl Fn(u64) -> Hands) -> Vec<Event> {
    let (mut game, mut events) = (Match::new(length, rule), Vec::new());
    loop {
        match game.next() {
            Next::Deal { major } => events.push(Event::Deal(game.deal(hands(major)))),
            Next::Card(_) => events.extend(play_on(&mut game)),
            Next::Nothing => return events,
        }
    }
}

/// Each player holds a whole suit, so the first opener takes all 13 minor rounds.
fn one_suit_each(_major: u64) -> Hands {
    Suit::HIGH_TO_LOW.map(|suit| Card::deck().into_iter().filter(|c| c.suit() == suit).collect())
}

#[test]
fn an_opener_plays_the_highest_card_and_the_ace_is_low() {
    assert_eq!(choice("AS 2C QD TS", None), "QD");
}

#[test]
fn a_follower_plays_the_highest_of_the_suit_or_must_play_the_lowest() {
    assert_eq!(choice("KS 3H 9H AC", Some(Suit::Hearts)), "9H");
    assert_eq!(choice("KS 3H 9H 2C", Some(Suit::Diamonds)), "2C");
}

#[test]
fn suits_break_ties() {
    assert_eq!(choice("KC KS KH KD", None), "KS");
    assert_eq!(choice("KC KH KD", None), "KH");
    assert_eq!(choice("AS AC AD", Some(Suit::Hearts)), "AC");
    assert_eq!(choice("AS AD", Some(Suit::Hearts)), "AD");
}

#[test]
fn a_card_of_another_suit_neither_counts_nor_opens() {
    let round = minor_round(["KS", "5H", "2H", "QC"], OpenerRule::HighestCard);
    assert_eq!(round, ([2, 5], Some(Team::Two), 1));
}

#[test]
fn the_two_readings_of_rule_6_differ_when_the_highest_card_loses() {
    let hands = ["9H", "KH", "8H", "2H"];
    assert_eq!(minor_round(hands, OpenerRule::HighestCard), ([17, 15], Some(Team::One), 1));
    assert_eq!(minor_round(hands, OpenerRule::WinningTeam), ([17, 15], Some(Team::One), 0));
}

#[test]
fn equal_sums_are_a_draw_after_which_the_highest_card_opens() {
    for rule in [OpenerRule::HighestCard, OpenerRule::WinningTeam] {
        assert_eq!(minor_round(["2H", "7H", "TH", "5H"], rule), ([12, 12], None, 2));
    }
}

#[test]
fn an_illegal_card_changes_nothing() {
    let mut game = dealt(["2H", "7H 3H", "TH", "5H"], OpenerRule::HighestCard);
    for card in cards("3H TH KS") {
        assert_eq!(game.play(card, |event| panic!("{event:?}")), Err(IllegalCard));
    }
    let play = Play { player: Player::ALL[1], card: cards("7H")[0], counts: true };
    assert_eq!(play_on(&mut game), [Event::Card(play)]);
}

#[test]
fn a_match_ends_at_its_points_or_its_rounds_and_may_be_drawn() {
    let end = |length| *whole_match(length, OpenerRule::HighestCard, one_suit_each).last().unwrap();
    let outcome =
        |majors, winner, score| Event::End(Outcome { majors, winner, score: Tally(score) });
    assert_eq!(end(Length::To(3)), outcome(5, Some(Team::Two), [2, 3]));
    assert_eq!(end(Length::Rounds(4)), outcome(4, None, [2, 2]));
}

#[test]
fn equal_minor_points_score_no_major_point() {
    let deals = Deals::Shuffled { seed: 1 };
    let events =
        whole_match(Length::Rounds(200), OpenerRule::HighestCard, |k| deals.hands(k).unwrap());
    let (mut before, mut draws) = (Tally::default(), 0);
    for event in events {
        let Event::Major(round) = event else { continue };
        if round.minor_score.0[0] == round.minor_score.0[1] {
            assert_eq!((round.winner, round.score), (None, before));
            draws += 1;
        }
        before = round.score;
    }
    assert!(draws > 0);
}

proptest! {
    #![proptest_config(seeded(100))]

    #[test]
    fn every_dealt_card_is_played_once_in_turn_and_every_point_is_earned(seed: u64, by_team: bool) {
        let rule = if by_team { OpenerRule::WinningTeam } else { OpenerRule::HighestCard };
        let deals = Deals::Shuffled { seed };
        let (mut hands, mut minors, mut majors) = (Hands::default(), [0; 2], [0; 2]);
        for event in whole_match(Length::Rounds(5), rule, |major| deals.hands(major).unwrap()) {
            match event {
                Event::Deal(deal) => {
                    prop_assert_eq!(deal.dealer.index() as u64, (deal.major - 1) % 4);
                    prop_assert_eq!(deal.hands.iter().flat_map(|hand| hand.iter()).collect::<CardSet>().len(), 52);
                    (hands, minors) = (deal.hands, [0; 2]);
                }
                Event::Card(play) => {
                    prop_assert!(hands[play.player.index()].contains(play.card));
                    hands[play.player.index()].remove(play.card);
                }
                Event::Minor(round) => {
                    let order = [0, 1, 2, 3].map(|places| round.plays[0].player.after(places));
                    prop_assert_eq!(round.plays.map(|play| play.player), order);
                    prop_assert_eq!(hands.map(CardSet::len), [13 - usize::from(round.minor); 4]);
                    minors = [0, 1].map(|t| minors[t] + u64::from(round.sums.0[t] > round.sums.0[1 - t]));
                    prop_assert_eq!(round.score, Tally(minors));
                }
                Event::Major(round) => {
                    majors = [0, 1].map(|t| majors[t] + u64::from(minors[t] > minors[1 - t]));
                    prop_assert_eq!((hands, round.score), (Hands::default(), Tally(majors)));
                }
                Event::End(outcome) => prop_assert_eq!((outcome.majors, outcome.score), (5, Tally(majors))),
                Event::Start => {}
            }
        }
    }
}
