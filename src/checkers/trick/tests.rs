use proptest::prelude::*;

use super::check::{Verdict, check};
use super::transcript::Transcript;
use crate::games::trick::deal::Deals;
use crate::games::trick::rules::{Event, Length, Match, Next, OpenerRule, card_to_play};
use crate::testing::seeded;

/// Each play on a line, and after each minor round its sums and the minor points.
fn game(deals: &Deals, rounds: u64, rule: OpenerRule) -> Vec<String> {
    let (mut game, mut lines) = (Match::new(Length::Rounds(rounds), rule), Vec::new());
    loop {
        match game.next() {
            Next::Nothing => return lines,
            Next::Deal { major } => _ = game.deal(deals.hands(major).unwrap()),
            Next::Card(player) => {
                let opened = game.plays().first().map(|play| play.card.suit());
                let card = card_to_play(game.hand(player).iter(), opened).unwrap();
                game.play(card, |event| lines.extend(told(event))).unwrap();
            }
        }
    }
}

fn told(event: Event) -> Vec<String> {
    let score = |[one, two]: [u64; 2]| format!("team 1: {one}, team 2: {two}");
    match event {
        Event::Card(play) => vec![format!("Player {} plays {}", play.player, play.card)],
        Event::Minor(round) => vec![score(round.sums.0), score(round.score.0)],
        Event::Major(round) => vec![score(round.score.0)],
        _ => Vec::new(),
    }
}

fn seed(seed: u64, rounds: u64) -> Vec<String> {
    game(&Deals::Shuffled { seed }, rounds, OpenerRule::HighestCard)
}

#[track_caller]
fn assert_verdict(lines: &[String], kind: fn(String) -> Verdict, says: &[&str]) {
    let verdict = check(&lines.join("\n"));
    let (Verdict::Right(text) | Verdict::Wrong(text) | Verdict::Unread(text)) = &verdict;
    assert!(verdict == kind(text.clone()) && says.iter().all(|it| text.contains(it)), "{text}");
}

fn plays(text: &str) -> String {
    let plays = Transcript::read(text).ok().unwrap().plays;
    Vec::from_iter(plays.iter().map(|it| format!("{}{}", it.player, it.card))).join(" ")
}

#[test]
fn a_play_is_read_in_every_form() {
    for form in [
        "Player 2 plays KH",
        "player2: kh",
        "[P2] \x1b[1;31mK♥\u{fe0f}\x1b[0m",
        "Round 4: PLAYER 2 puts a King of Hearts on the 1st pile",
        "player-2 -> 13 of hearts 13",
        "P2 Hearts K",
        "P2 plays a heart 13",
        "Player #2 (♥K)",
        "Player 2's card: H13",
        "Player 2 plays KH as the opener",
        "Player 2 has no clubs, king of hearts (KH)",
    ] {
        assert_eq!(plays(form), "2KH", "{form}");
    }
    assert_eq!(plays("P1 10♥ P2 (T♣) P3 AS P0 KS\rP1 1 of clubs"), "1TH 2TC 3AS 0KS 1AC");
    assert_eq!(plays("p1 puts as down\np2 puts ks down"), "1AS 2KS");
}

#[test]
fn other_text_is_no_play() {
    for text in [
        "Player 1 holds KH 2C",
        "player 1  ♠ -  ♥ -  ♦ -  ♣ K Q J",
        "Player 1 starts as the opener",
        "Player 1 has a heart left",
        "Player 1 wins the 4th round",
        "Player 1's 5 cards",
        "Player 1 round 3 hearts K",
        "Player 7 plays KH",
        "Player 1 plays 14 of hearts",
        "KH by player 1",
        "Player 1 is Da\u{302}mi",
    ] {
        assert_eq!(plays(text), "", "{text}");
    }
}

#[test]
fn a_score_needs_both_teams_and_a_play_before_it() {
    let text = "team 1: 9, team 2: 9\nP1 KH\nTeam 1 beats team 2 in round 3\nTEAM2 (players 1 & 3)=4 TEAM1 (players 0 and 2)=3\n\
        Team 2 wins round 3. Team 1 has 5, team 2 has 6\nteam 1 7 team 2 8; team 1 0 team 2 1";
    let scores = Transcript::read(text).ok().unwrap().scores;
    assert_eq!(
        Vec::from_iter(scores.iter().map(|it| it.tally.0)),
        [[3, 4], [5, 6], [7, 8], [0, 1]]
    );
}

#[test]
fn a_wrong_play_is_shown_with_its_rule() {
    let right = seed(42, 1);
    let swapped = |one: usize, other: usize| {
        let mut lines = right.clone();
        lines.swap(one, other);
        lines.retain(|line| line.starts_with("Player"));
        lines
    };
    let hand = "hand:  KD QH QC JC TD TC 8D 7C 6S 5S 5D 4S 2D";
    assert_verdict(&swapped(0, 13), Verdict::Wrong, &["line 1:", hand, "highest card (3)", "KD"]);
    assert_verdict(&swapped(1, 7), Verdict::Wrong, &["line 2:", "opened suit (4)", "right: 3D"]);
    assert_verdict(&swapped(15, 25), Verdict::Wrong, &["line 12:", "lowest", "right: AH"]);
    assert_verdict(&swapped(0, 1), Verdict::Wrong, &["line 1:", "right: player 1 opens"]);
    assert_verdict(&swapped(1, 2), Verdict::Wrong, &["line 2:", "right: player 2 plays next"]);
    assert_verdict(&swapped(12, 13), Verdict::Wrong, &["line 9:", "(6)", "right: player 0 opens"]);
    // Another player's card, and its own.
    for card in ["KD", "3D"] {
        let mut lines = right.clone();
        lines[7] = format!("Player 2 plays {card}");
        assert_verdict(&lines, Verdict::Wrong, &["line 8:", "dealt once"]);
    }
}

#[test]
fn a_wrong_score_is_shown_and_only_a_new_round_starts_from_nothing() {
    let mut lines = seed(42, 2);
    lines.insert(79, "team 1: 0, team 2: 0".into());
    assert_verdict(&lines, Verdict::Right, &["2 major rounds"]);
    assert_verdict(&lines[..80], Verdict::Wrong, &["line 80:"]);
    lines[4] = "team 1: 25, team 2: 10".into();
    assert_verdict(&lines, Verdict::Wrong, &["line 5:", "sums 10:25, minor points 0:1"]);
}

#[test]
fn the_gaps_in_the_rules_may_be_filled_either_way_but_only_one() {
    let deals = Deals::Shuffled { seed: 5 };
    let [ours, theirs] =
        [OpenerRule::HighestCard, OpenerRule::WinningTeam].map(|it| game(&deals, 20, it));
    assert_verdict(&ours, Verdict::Right, &["the highest counted", "sums:   nobody", "by suit"]);
    assert_verdict(&theirs, Verdict::Right, &["the winning team's"]);
    assert_verdict(&[&ours[..790], &theirs[790..]].concat(), Verdict::Wrong, &["(6)"]);

    let resuit = |line: &String| line.replace('S', "c").replace('C', "s");
    assert_verdict(&Vec::from_iter(ours.iter().map(resuit)), Verdict::Right, &["another order"]);

    let (mut points, mut lines) = ([0, 0], Vec::new());
    for minor in ours.chunks(79).flat_map(|major| major[..78].chunks(6).enumerate()) {
        let (index, minor) = minor;
        let sums =
            Vec::from_iter(minor[4].split([' ', ',']).filter_map(|it| it.parse::<u8>().ok()));
        points = if index == 0 { [0, 0] } else { points };
        points[usize::from(sums[1] >= sums[0])] += 1;
        lines.extend_from_slice(&minor[..4]);
        lines.push(format!("team 1: {}, team 2: {}", points[0], points[1]));
    }
    assert_verdict(&lines, Verdict::Right, &["sums:   team 2 scores"]);
}

#[test]
fn the_same_hands_may_be_dealt_again() {
    let hands = Deals::Shuffled { seed: 1 }.hands(1).unwrap();
    let deals = Deals::Given { file: String::new(), deals: vec![hands; 5].into() };
    assert_verdict(&game(&deals, 5, OpenerRule::HighestCard), Verdict::Right, &["5 major rounds"]);
}

#[test]
fn what_cannot_be_read_never_passes() {
    let mut lines = seed(42, 2);
    assert_verdict(&[], Verdict::Unread, &["no play"]);
    assert_verdict(&lines[..3], Verdict::Unread, &["round 1", "3 | Player 3 plays QD"]);
    assert_verdict(&lines[..90], Verdict::Unread, &["major round 2 is not whole"]);
    lines[3] = "Player 0 plays the seven".into();
    assert_verdict(&lines, Verdict::Unread, &["12 by player 0"]);
    lines[3] = "Player 4 plays 7D".into();
    assert_verdict(&lines, Verdict::Unread, &["player 4 in line 4"]);
}

proptest! {
    #![proptest_config(seeded(100))]

    #[test]
    fn plays_may_be_told_again(number: u64, echo in 1..60usize, every in 1..5usize) {
        let (mut lines, mut plays) = (Vec::new(), Vec::new());
        for line in seed(number, 3) {
            lines.push(line.clone());
            if line.starts_with("Player") {
                plays.truncate(plays.len() % 52);
                plays.push(line);
                if plays.len() % every == 0 {
                    lines.extend_from_slice(&plays[plays.len().saturating_sub(echo)..]);
                }
            }
        }
        assert_verdict(&lines, Verdict::Right, &["3 major rounds and 81 scores"]);
    }

    #[test]
    fn no_match_passes_with_a_play_left_out(number: u64, play in 0..104usize) {
        let mut lines = seed(number, 2);
        lines.retain(|line| line.starts_with("Player"));
        lines.remove(play);
        prop_assert!(!matches!(check(&lines.join("\n")), Verdict::Right(_)));
    }

    #[test]
    fn no_text_causes_a_panic(text in "(P[0-5] |team [12] |[aAkK0-9]|[sH♥]| of | |\n|\x1b|é){0,300}") {
        prop_assert!(matches!(check(&text), Verdict::Unread(_)));
    }
}
