use proptest::prelude::*;

use super::{Flaw, Problem, decode};
use crate::games::trick::rules::Hands;
use crate::testing::{cards, seeded, utf16};

const DEAL: &str = "N:AT5.KQ2.J98.7643 KQ2.J98.7643.AT5 J98.7643.AT5.KQ2 7643.AT5.KQ2.J98";

fn hands() -> Hands {
    [
        "AS TS 5S KH QH 2H JD 9D 8D 7C 6C 4C 3C",
        "KS QS 2S JH 9H 8H 7D 6D 4D 3D AC TC 5C",
        "JS 9S 8S 7H 6H 4H 3H AD TD 5D KC QC 2C",
        "7S 6S 4S 3S AH TH 5H KD QD 2D JC 9C 8C",
    ]
    .map(|hand| cards(hand).into_iter().collect())
}

fn parse(bytes: &[u8]) -> Result<Vec<Hands>, Problem> {
    super::parse(&decode(bytes).unwrap()).map(|contents| contents.deals)
}

fn tag(deal: &str) -> String {
    format!("[Deal \"{deal}\"]\n")
}

#[test]
fn hands_go_clockwise_from_the_named_seat() {
    let [first, second, third, fourth] = hands();
    assert_eq!(parse(tag(DEAL).as_bytes()), Ok(vec![hands()]));
    let from_west = tag(&DEAL.replace("N:", "W:"));
    assert_eq!(parse(from_west.as_bytes()), Ok(vec![[second, third, fourth, first]]));
}

#[test]
fn every_way_of_writing_a_deal_gives_the_same_hands() {
    let (good, bad) = (tag(DEAL), tag("N:A... K... Q... J..."));
    let texts = [
        DEAL.to_owned(),
        format!("  {DEAL} ; board 1"),
        good.to_lowercase(),
        good.replace('T', "10"),
        good.replace("AT5", "5AT"),
        good.replace("AT5.KQ2.J98.7643 ", "- "),
        good.replace(' ', "\r\n  "),
        format!("[ Deal {{which}} \"{DEAL}\" ]"),
        format!("[Board \"1\"][Dealer \"N\"] {good}[Deal \"\"] [Deal \"?\"]"),
        format!("% {bad}; {bad}{{\n\n{bad}{DEAL}\n}} {good}"),
        format!("[Event \"a {{ b ; \\\"c\\\" [Deal\"] {good}"),
        format!("[Event \"two\nlines; of it\"] {good}"),
        format!("[Site \"C:\\\"]\n{good}"),
        format!("[Event \"unclosed]\n{DEAL}\n[Board \"2\"]"),
        format!("{good}[Remarks \"x\"]\nN: 3.5 IMPs\nS: -\n\"{DEAL}\""),
        format!("[Event \"12\" pizza\"]\n{good}"),
        format!("[ScoreTable \"Names\"]\n\"a \\\"{{\\\" b\"\n{good}{{remark}}"),
        format!("{}{good}{}", tag("N:- - - -"), tag("- - - -")),
        format!("[ScoreTable \"Names\"]\n1 \"A; {{B\" 50%\nN: leads the ace.\nS:A\nN S 9\n{good}"),
    ];
    for text in texts {
        for bytes in [
            text.clone().into_bytes(),
            format!("\u{feff}{text}").into_bytes(),
            [b"[Site \"Malm\xf6\"]\r", text.as_bytes()].concat(),
            utf16(&text, u16::to_le_bytes),
            utf16(&text, u16::to_be_bytes),
        ] {
            assert_eq!(parse(&bytes), Ok(vec![hands()]), "{text}");
        }
    }
}

#[test]
fn a_quoted_line_is_a_deal_unless_it_is_in_a_section() {
    assert_eq!(parse(format!("\"{DEAL}\"\r").as_bytes()), Ok(vec![hands()]));
    assert_eq!(parse(format!("[Table \"x\"]\n\"{DEAL}\"").as_bytes()), Ok(vec![]));
}

#[test]
fn a_hash_repeats_the_deal_before_it() {
    assert_eq!(parse((tag(DEAL) + &tag("#")).as_bytes()), Ok(vec![hands(); 2]));
    for unknown in ["", "?", "W:- - - -"] {
        let text = [DEAL, unknown, "#", "#"].map(tag).concat();
        assert_eq!(parse(text.as_bytes()), Ok(vec![hands()]), "{unknown}");
    }
}

#[test]
fn a_deal_that_is_passed_over_is_noted_with_the_line_where_its_hiding_place_opens() {
    let lines = |text: String| super::parse(&format!("\n{text}")).unwrap().hiding_lines;
    let good = tag(DEAL);
    for hidden in [
        format!("{{ unclosed\n\n{good}{good}{{ closed }}"),
        format!("{{\n{DEAL}\n}}"),
        format!("; {}", good.to_lowercase()),
        format!("%{good}"),
        format!("[Site \"C:\\\"] {good}"),
        format!("[Table \"x\"] \"unclosed {good}"),
    ] {
        assert_eq!(lines(hidden.clone()), [2], "{hidden}");
    }
    assert_eq!(lines(format!("{{ [Dealer \"N\"] a good Deal }} [Event \"[Deal\"] {good}")), [0; 0]);
    let many = super::parse(&format!(";{good}").repeat(23)).unwrap().note().unwrap();
    assert!(many.starts_with("lines 1, 2, 3,") && many.contains(" 20 and 3 more:"), "{many}");
}

#[test]
fn each_flaw_is_named_with_its_line() {
    let changed = |from, to| tag(&DEAL.replacen(from, to, 1));
    let short =
        Flaw::HandSize { seat: "North", count: 12, way_out: "add 5S, which no hand has".into() };
    let east_is_short =
        Flaw::HandSize { seat: "East", count: 11, way_out: "add QS, which no hand has".into() };
    let cases = [
        (changed("AT5", "ATK"), Flaw::Twice(cards("KS")[0])),
        (changed("AT5", "AT"), short),
        (changed("AT5", "AT1"), Flaw::Rank('1', "AT1.KQ2.J98.7643".into())),
        (changed("AT5.", "AT5"), Flaw::SuitCount("AT5KQ2.J98.7643".into())),
        (changed(" ", ""), Flaw::HandCount(3)),
        (tag("N:- - AKQJT98765432... .AKQJT98765432.."), Flaw::Unknowns),
        (DEAL[2..].to_owned(), Flaw::NoSeat(DEAL[2..].into())),
        (DEAL[..30].to_owned(), Flaw::HandCount(2)),
        (DEAL[..5].to_owned(), Flaw::HandCount(1)),
        (tag(&DEAL.replacen("AT5", "AT52", 1).replacen(" KQ2", " K", 1)), east_is_short),
        (format!("[Deal {DEAL}]"), Flaw::BrokenTag),
        (format!("[Deal \"{DEAL}"), Flaw::BrokenTag),
        (format!("{{ {}", tag(DEAL)), Flaw::OpenComment),
    ];
    for (text, flaw) in cases {
        let file = format!("{}\r\n\r{text}", tag(DEAL));
        assert_eq!(parse(file.as_bytes()), Err(Problem { line: 4, flaw }));
    }
}

#[test]
fn a_file_cut_at_any_byte_gives_an_error_or_only_right_deals() {
    let text = format!("% é\n[Event \"x\"] {{c}}\n{}{DEAL}", tag(DEAL));
    for bytes in [text.clone().into_bytes(), utf16(&text, u16::to_le_bytes)] {
        for cut in 0..bytes.len() {
            assert!(parse(&bytes[..cut]).unwrap_or_default().iter().all(|deal| *deal == hands()));
            assert!(parse(&bytes[cut..]).unwrap_or_default().iter().all(|deal| *deal == hands()));
        }
    }
}

proptest! {
    #![proptest_config(seeded(500))]

    #[test]
    fn random_bytes_hold_no_deal(bytes in prop::collection::vec(any::<u8>(), 0..300)) {
        prop_assert!(parse(&bytes).unwrap_or_default().is_empty());
    }

    #[test]
    fn a_damaged_file_gives_an_error_or_whole_decks(
        damage in prop::collection::vec((0..150usize, "[\\[\\]{}\";%:.\n 10AKé\\\\-]?"), 1..5),
    ) {
        let mut text: Vec<String> = (tag(DEAL) + DEAL).chars().map(String::from).collect();
        for (index, replacement) in damage {
            let length = text.len();
            text[index % length] = replacement;
        }
        for deal in parse(text.concat().as_bytes()).unwrap_or_default() {
            let mut deck: Vec<_> = deal.iter().flat_map(|hand| hand.iter()).collect();
            deck.sort();
            prop_assert_eq!(deck, crate::games::trick::card::Card::deck());
            prop_assert_eq!(deal.map(|hand| hand.len()), [13; 4]);
        }
    }
}
