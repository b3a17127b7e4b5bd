use super::printout::{Mark, Printout, Word};

fn values(text: &str, thousands: Option<char>) -> Vec<Option<u128>> {
    Printout::new(text.as_bytes(), thousands).numbers.iter().map(|number| number.value).collect()
}

#[test]
fn a_number_is_read_whole_in_every_spelling() {
    let spellings = "P1=55, 055. 55.00 5.5e+01 \x1b[38;5;1m55\x1b[0m -55";
    assert_eq!(values(spellings, None), [1, 55, 55, 55, 55, 55, 55].map(Some));
    assert_eq!(values(&format!("0.55 {}", "9".repeat(50)), None), [None, None]);
    assert_eq!(values("1,5525,525", None), [1, 5525, 525].map(Some));
    assert_eq!(values("1,234,567,8, 5,525", Some(',')), [1234567, 8, 5525].map(Some));
    assert_eq!(values("5.525.", Some('.')), [Some(5525)]);
}

#[test]
fn a_number_knows_what_stands_around_it() {
    let printout = Printout::new("Gewichte\r\n  7 für Spieler 2: [-14] kg\nEnde".as_bytes(), None);
    let [first, _, last] = &printout.numbers[..] else { panic!("there are three numbers") };
    assert_eq!([first.heading, first.word_before], [Word::of("gewichte"), Word::NONE]);
    assert_eq!([first.word_after, first.first_word], [Word::of("FÜR"); 2]);
    assert_eq!([first.mark_before, first.mark_after], [Mark::LineEnd, Mark::Word]);
    assert_eq!([last.word_before, last.word_after], [Word::of("spieler"), Word::of("kg")]);
    assert_eq!([last.numbers_before, last.numbers_after, last.since_heading], [2, 0, 1]);
    assert_eq!((printout.spelling(2), last.mark_after), ("-14", Mark::Sign(']')));
    assert!(printout.text_through(0).ends_with("kg"));
}
