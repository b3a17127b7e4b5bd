use proptest::prelude::*;

use super::check::{Verdict, check};
use super::plays::Layout;
use super::results::Claim;
use super::text::Text;
use super::transcript::{Transcript, Wording};
use crate::games::trick::card::Card;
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
    let verdict = check(lines.join("\n").as_bytes());
    let (Verdict::Right(text) | Verdict::Wrong(text) | Verdict::Unread(text)) = &verdict;
    assert!(verdict == kind(text.clone()) && says.iter().all(|it| text.contains(it)), "{text}");
}

/// What `see` makes of the text in the strictest layout.
fn read<T>(text: &str, see: impl Fn(&Transcript) -> T) -> T {
    let (text, layout) = (Text(text.as_bytes()), Layout::all().next().unwrap());
    let wording = Wording::of(text);
    let mut transcript = Transcript::new(text, &wording, layout);
    assert!(transcript.advance_to(0).is_ok());
    see(&transcript)
}

fn plays(text: &str) -> String {
    let name = |it: &super::transcript::Told| format!("{}{}", it.player, it.card);
    read(text, |it| Vec::from_iter(it.plays_from(0).iter().map(name)).join(" "))
}

fn claims(text: &str) -> Vec<Claim> {
    read(text, |it| it.statements_after(0).iter().map(|it| it.claim).collect())
}

/// The lines with each play in the form of `template`.
fn reworded(lines: &[String], template: &str) -> Vec<String> {
    let reword = |line: &String| {
        let (player, card) = line.strip_prefix("Player ")?.split_once(" plays ")?;
        let card: Card = crate::testing::cards(card)[0];
        let fields = [
            ("{p}", player.to_owned()),
            ("{p+1}", (player.parse::<u8>().unwrap() + 1).to_string()),
            ("{value}", card.value().to_string()),
            ("{rank}", card.rank().to_string()),
            ("{suit}", format!("{:?}", card.suit())),
            ("{s}", card.suit().letter().to_string()),
            ("{sign}", card.suit().symbol().to_string()),
        ];
        Some(fields.iter().fold(template.to_owned(), |text, (name, it)| text.replace(name, it)))
    };
    lines.iter().map(|line| reword(line).unwrap_or(line.clone())).collect()
}

#[test]
fn a_match_is_read_in_every_wording_and_a_wrong_play_is_found_in_it() {
    let right = seed(42, 1);
    let mut wrong = right.clone();
    wrong.swap(1, 7);
    for template in [
        "Player {p} put card value={value} category={suit}",
        "Player[{p}]: {value} ({suit})",
        "Player({p+1}) -> ({value}, {suit})",
        "{value} of {suit} played by player {p}",
        "{rank}{s} <- P{p+1}",
        "Round 3 {suit} {value} from player {p}, next is player 1",
        "Player {p} (pid 4711, team 1) plays [{rank}|{sign}]",
        "Player no. {p}, turn 5: {suit}:{value}",
        "player={p} suit={s} rank={rank}",
        r#"{"player": {p}, "rank": "{rank}", "suit": "{suit}"}"#,
        "Player {p} plays a card with value {value} and of the type {suit}, 5 cards left",
        "Player {p} can't keep it, and drops {rank}/{s}",
        "player_id: {p} card: {value}_of_{suit}",
        "It is player {p}'s turn, with 5 cards and no hearts\nPlayer {p} plays {value},{suit}",
        "Player {p} plays {rank}{s}\n{rank}{s} is on the table for player 3",
    ] {
        assert_verdict(&reworded(&right, template), Verdict::Right, &["1 major round, 27 scores"]);
        assert_verdict(&reworded(&wrong, template), Verdict::Wrong, &["right: 3D"]);
    }
}

#[test]
fn several_plays_may_share_a_line_with_their_cards_first() {
    let mut lines = reworded(&seed(42, 1), "{rank}{s} (P{p})");
    lines.retain(|line| !line.starts_with("team"));
    let lines = Vec::from_iter(lines.chunks(4).map(|minor| minor.join(", ")));
    assert_verdict(&lines, Verdict::Right, &["not checked:  scores", "not checked:  winners"]);
}

#[test]
fn a_winner_is_read_only_where_one_team_is_said_to_win() {
    let winner = |line: &str| {
        let named =
            |claim| if let Claim::Winner(team, _) = claim { Some(team.number()) } else { None };
        claims(&format!("P1 KH\n{line}")).into_iter().find_map(named)
    };
    for line in [
        "Team 2 wins the minor round",
        "TEAM2 WON!",
        "Team 2 (Player 1 & Player 3) has won",
        "Team 2 scores 23 and wins",
        "Team 1: 10, team 2: 25 -> team 2 wins 1 point",
        "Team 2 wins against team 1",
        "Team 2 wins 25 to 10",
        "Round 3 won by team 2",
        "The winner of round 3 is Team[2]",
        "Team 1: 3, team 2: 5. Winner: team 2",
        "Team 2 is the winner, and player 1 opens",
        "Winning team: 2",
        "Major round 1 goes to team 2: minor points 6:7",
        "Team 1 wins, not team 0",
    ] {
        assert_eq!(winner(line), Some(2), "{line}");
    }
    for line in [
        "Team 1 has won 3 rounds",
        "Team 1 wins: 3",
        "Team 1: 3 wins",
        "Rounds won by team 1: 3",
        "Team 1 won 7, team 2 won 6",
        "Team 1: 10, team 2: 10, nobody wins",
        "Team 1 beats team 2 and wins",
        "Team 1 has not won",
        "Team 1 hasn't won",
        "Team 1 won't open",
        "Team 1 wins if its sum is higher",
        "Player 2 (team 1) wins the trick",
        "Player 2 of team 1 wins the opening",
        "Team 1: player 2 wins the opening",
        "Winner: player 2 (team 1)",
        "Winner: none, says team 1",
        "The turn goes to team 1",
    ] {
        assert_eq!(winner(line), None, "{line}");
    }
}

#[test]
fn a_winner_must_have_won_what_has_just_ended() {
    // Team 2 wins the first minor round and the major round, and team 1 the last minor round.
    let with = |place: usize, said: &str| {
        let mut lines = seed(42, 1);
        lines.insert(place, said.to_owned());
        lines
    };
    assert_verdict(&with(4, "Team 2 wins"), Verdict::Right, &["1 winner "]);
    let evidence = "last:  player 1 KD, player 2 3D, player 3 QD, player 0 7D; sums 10:25";
    assert_verdict(&with(4, "Team 1 wins"), Verdict::Wrong, &["line 5:", evidence, "team 2 wins"]);
    for (said, is_right) in [
        ("Team 1 wins", true),
        ("Team 2 wins", true),
        ("Team 1 wins minor round 13", true),
        ("Team 2 wins minor round 13", false),
        ("Team 2 won minor round 1", true),
        ("Team 2 wins the major round with 7 minor points", true),
        ("Team 1 wins the major round with 7 minor points", false),
        ("Team 2 wins the game", true),
        ("Team 1 wins the match after 1 major round", false),
    ] {
        assert_verdict(
            &with(79, said),
            if is_right { Verdict::Right } else { Verdict::Wrong },
            &[],
        );
    }
}

#[test]
fn plays_that_are_grouped_by_player_were_not_flushed() {
    for rounds in [1, 2] {
        let mut lines = seed(42, rounds);
        lines.sort_by_key(|line| line[..8].to_owned());
        assert_verdict(&lines, Verdict::Unread, &["flush"]);
    }
}

#[test]
fn a_long_text_is_checked_to_its_end_also_as_one_line() {
    let mut lines = seed(7, 330);
    lines.retain(|line| line.starts_with("Player"));
    let last = lines.len() - 1;
    lines.swap(last, last - 1);
    assert_verdict(&[lines.join(" ")], Verdict::Wrong, &["of major round 330"]);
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
    let score = |claim| if let Claim::Score(tally) = claim { Some(tally.0) } else { None };
    let scores = Vec::from_iter(claims(text).into_iter().filter_map(score));
    assert_eq!(scores, [[3, 4], [5, 6], [7, 8], [0, 1]]);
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
    assert_verdict(
        &swapped(12, 13),
        Verdict::Wrong,
        &["line 9:", "last:  player 1 QH, ", "(6)", "right: player 0 opens"],
    );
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
    #![proptest_config(seeded(24))]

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
        assert_verdict(&lines, Verdict::Right, &["3 major rounds, 81 scores"]);
    }

    #[test]
    fn no_match_passes_with_a_play_left_out(number: u64, play in 0..104usize) {
        let mut lines = seed(number, 2);
        lines.retain(|line| line.starts_with("Player"));
        lines.remove(play);
        prop_assert!(!matches!(check(lines.join("\n").as_bytes()), Verdict::Right(_)));
    }

    #[test]
    fn no_text_causes_a_panic(text in "(P[0-5] |team [12] |[aAkK0-9]|[sH♥]| of | |\n|\x1b|é){0,300}") {
        prop_assert!(matches!(check(text.as_bytes()), Verdict::Unread(_)));
    }
}
