use proptest::prelude::*;

use super::Stream;
use super::number::{Flaw, parse};
use crate::testing::{seeded, utf16};

#[derive(Debug, PartialEq)]
struct Reading {
    numbers: Vec<u64>,
    problem: Option<(u64, Flaw)>,
    notes: Vec<String>,
}

fn read_in_pieces<'a>(pieces: impl IntoIterator<Item = &'a [u8]>) -> Reading {
    let mut stream = Stream::new();
    pieces.into_iter().for_each(|piece| stream.feed(piece));
    stream.finish();
    Reading {
        numbers: std::iter::from_fn(|| stream.next_number()).collect(),
        problem: stream.problem().map(|problem| (problem.line, problem.flaw)),
        notes: std::iter::from_fn(|| stream.take_note()).collect(),
    }
}

/// Also checks that it makes no difference where the input is cut.
fn read(input: impl AsRef<[u8]>) -> Reading {
    let input = input.as_ref();
    let whole = read_in_pieces([input]);
    assert_eq!(read_in_pieces(input.chunks(1)), whole, "byte by byte");
    for cut in 0..input.len() {
        assert_eq!(read_in_pieces([&input[..cut], &input[cut..]]), whole, "cut at {cut}");
    }
    whole
}

fn numbers(input: impl AsRef<[u8]>) -> Vec<u64> {
    let reading = read(input);
    assert_eq!(reading.problem, None);
    reading.numbers
}

fn refusal(input: impl AsRef<[u8]>) -> (Vec<u64>, u64, Flaw) {
    let reading = read(input);
    let (line, flaw) = reading.problem.expect("the input was accepted");
    (reading.numbers, line, flaw)
}

fn ready_before_the_end(input: &str) -> usize {
    let mut stream = Stream::new();
    stream.feed(input.as_bytes());
    stream.numbers_ready()
}

#[test]
fn every_spelling_of_a_whole_number_is_read_exactly() {
    for token in ["7", "+7", "007", "7.", "7.0", "7.000000000000000000e+00", ".7E1", "700e-2"] {
        assert_eq!(parse(token), Ok(7), "{token}");
    }
    assert_eq!(parse("1.8446744073709551615e19"), Ok(u64::MAX));
    assert_eq!(parse("9007199254740993.0"), Ok((1 << 53) + 1));
    assert_eq!(parse("0e99999999999999999999"), Ok(0));
    assert_eq!(parse(&format!("{:064}", 5)), Ok(5));
}

#[test]
fn anything_else_is_refused_for_the_right_reason() {
    let too_long = format!("{:065}", 5);
    for (flaw, tokens) in [
        (Flaw::Negative, &["-5", "-1e3"][..]),
        (Flaw::Fraction, &["0.5", "15e-1", "1e-99999999999", "7.0000000000000000000001"]),
        (Flaw::TooLarge, &["18446744073709551616", "2e19", "1e99999999999"]),
        (
            Flaw::Word,
            &["12x", "0x10", "+", ".", "1e", "1.2.3", "++1", "1e+-2", "NaN", "1_000", "٣"],
        ),
        (Flaw::Binary, &["\0", "\x1b"]),
        (Flaw::TooLong, &[&too_long]),
    ] {
        for token in tokens {
            assert_eq!(refusal(format!("1\n2 {token} 3")), (vec![1, 2], 2, flaw), "{token}");
        }
    }
}

#[test]
fn files_as_people_save_them_give_the_same_numbers() {
    let texts = [
        "10\n2\n33\n",
        "10\r\n2\r\n33",
        "10\r2\r33\r",
        "[10, 2, 33]",
        "\"10\";'2';;“33”\n",
        "10\t\u{a0}2,,33,\n",
        "# 99\n10#9\n2 # 8 \r33",
        "Dice for 2026\n\n\"x\",\"y\",\"z\"\n10,2,33\n",
        ",Über,y\n10 2\n\u{feff}33",
    ];
    for text in texts {
        assert_eq!(numbers(text), [10, 2, 33], "{text:?}");
        assert_eq!(numbers(format!("\u{feff}{text}")), [10, 2, 33], "BOM, {text:?}");
        assert_eq!(numbers(utf16(text, u16::to_le_bytes)), [10, 2, 33], "UTF-16LE, {text:?}");
        assert_eq!(numbers(utf16(text, u16::to_be_bytes)), [10, 2, 33], "UTF-16BE, {text:?}");
    }
    assert_eq!(numbers(b"\xdcbung f\xfcr 4\n10 2 33"), [10, 2, 33]);
}

#[test]
fn up_to_twenty_title_lines_are_skipped_and_only_before_the_first_number() {
    let reading = read(format!("\nfirst 1\n{}5", "more 2\n".repeat(19)));
    assert_eq!(reading.numbers, [5]);
    assert_eq!(
        reading.notes,
        [r#"skipped 20 lines of text, from line 2: "first 1" to line 21: "more 2""#]
    );
    assert_eq!(refusal("title\n".repeat(21)), (vec![], 21, Flaw::Word));
    assert_eq!(refusal("5\ntitle\n"), (vec![5], 2, Flaw::Word));
    assert_eq!(refusal("PK\x03\x04\n5"), (vec![], 1, Flaw::Binary));
}

#[test]
fn every_kind_of_line_end_counts_once() {
    assert_eq!(refusal("1\r\n2\r3\n\n\r\nx"), (vec![1, 2, 3], 6, Flaw::Word));
    assert_eq!(refusal("1\r\n2\r\n3\r\n\n4\r\r\nx"), (vec![1, 2, 3, 4], 7, Flaw::Word));
}

#[test]
fn a_first_run_that_could_be_one_number_is_refused_unplayed() {
    for run in [
        "1,321,405",
        "100,200,300,",
        "\"1,000\"",
        "+1,000",
        "1,000.00",
        "18,446,744,073,709,551,615",
    ] {
        assert_eq!(refusal(format!("4, 5\n{run}\n6")), (vec![4, 5], 2, Flaw::Commas), "{run}");
    }
}

#[test]
fn no_break_spaces_are_judged_like_commas() {
    assert_eq!(refusal("1,2\n1\u{a0}321;5"), (vec![1, 2], 2, Flaw::NoBreakSpaces));
    assert_eq!(refusal("12\u{202f}000"), (vec![], 1, Flaw::NoBreakSpaces));
    assert_eq!(numbers("1\u{a0}2 1\u{a0}321"), [1, 2, 1, 321]);
}

#[test]
fn any_other_first_run_makes_all_commas_separators() {
    assert_eq!(numbers("1,2 1,000"), [1, 2, 1, 0]);
    assert_eq!(numbers("0,100 1,000"), [0, 100, 1, 0]);
    assert_eq!(numbers("1000,100"), [1000, 100]);
    assert_eq!(numbers("1,100,1000"), [1, 100, 1000]);
    assert_eq!(numbers("1.0,100"), [1, 100]);
    assert_eq!(numbers("18,446,744,073,709,551,616"), [18, 446, 744, 73, 709, 551, 616]);
}

#[test]
fn numbers_are_held_back_only_as_long_as_it_takes_to_tell() {
    assert_eq!(ready_before_the_end("1 2 3"), 2);
    assert_eq!(ready_before_the_end("1\n"), 1);
    assert_eq!(ready_before_the_end("1,200,300,"), 0);
    assert_eq!(ready_before_the_end("1,200,3000"), 2);
    assert_eq!(ready_before_the_end("1,200,3,"), 3);
    assert_eq!(ready_before_the_end("1, "), 1);
    assert_eq!(ready_before_the_end("1000,"), 1);
}

#[test]
fn a_header_with_as_many_names_makes_columns_of_the_first_run() {
    for header in ["x,y,z", "Dice, again\n\"x\", \"y\", \"z\"", "x,y,z,", ",y,z", "x,y,z\nNaN,1,2"]
    {
        assert_eq!(numbers(format!("{header}\r\n413,106,222\r\n1,000")), [413, 106, 222, 1, 0]);
    }
    for (header, run) in [
        ("x,y", "413,106,222"),
        ("x,y,z,w", "413,106,222"),
        ("x,y,z\nnumber", "413,106,222"),
        ("Dice, seed 43, 2026", "413,106,222"),
        ("x,y,z", "\"413,106,222\",\"7\",\"8\""),
        ("x,y,z", "413,106,222;7;8"),
    ] {
        assert_eq!(refusal(format!("{header}\n{run}\n")).2, Flaw::Commas, "{header} {run}");
    }
}

#[test]
fn a_spreadsheet_s_error_value_is_no_comment() {
    for cell in ["#N/A", "#DIV/0!", "\"#VALUE!\"", "#NAME?", "#NV", "#¡REF!"] {
        assert_eq!(refusal(format!("1,2\n3,{cell},4")), (vec![1, 2, 3], 2, Flaw::ErrorValue));
        assert_eq!(refusal(cell), (vec![], 1, Flaw::ErrorValue));
    }
    let long = "#".repeat(200);
    assert_eq!(numbers(format!("#TODO! 5\n# #N/A\n1#N/Another\n{long} 6\n#\n2")), [1, 2]);
}

#[test]
fn a_doubtful_stream_is_played_as_it_stands_with_one_note() {
    for (text, count, line, says) in [
        ("0,13,6,22\n1,7,19,4\n2,10,33,5\n", 12, 1, "row label"),
        ("# R\n\"1\",13\r\n\r\n\"2\",7\r\n\"3\",10", 6, 2, "row label"),
        ("0000000 9 8 7 6\n0000040 5 4 3 2\n0000100\n", 11, 1, "row label"),
        (" [1] 13  6 22  7\n", 5, 1, "row label"),
        ("[1] 13\n", 2, 1, "row label"),
        ("  [,1] [,2] [,3]\n[1,] 13 6 22\n", 7, 1, "row label"),
        ("13,00;6,00;22,00\n7,00;19,00;4,00\n", 12, 1, "decimal comma"),
        ("7\n1300,00\n600,00\n", 5, 2, "decimal comma"),
        ("7\n8\t6,5\n", 4, 2, "decimal comma"),
        ("5\n6\n1'234'567\n7'654'321\n", 8, 3, "grouped"),
        ("5\n12’345 6\n", 4, 2, "grouped"),
        ("5\n4.13812e+09\n4.13812E9\n", 3, 2, "rounded"),
        ("4E+09", 1, 1, "rounded"),
    ] {
        let Reading { numbers, problem, notes } = read(text);
        assert_eq!((numbers.len(), problem, notes.len()), (count, None, 1), "{text:?}");
        assert!(
            notes[0].contains(&format!("line {line}:")) && notes[0].contains(says),
            "{notes:?}"
        );
    }
}

#[test]
fn ordinary_streams_get_no_note() {
    for text in [
        "1\n2\n3\n4\n",
        "0,5,6\n1,7,8\n2,9,9\n",
        "1 5 6 7\n2 7 8 9\n4 9 9 9\n",
        "3 5\n3 7\n3 9\n",
        "[1]\n[2]\n[3]\n",
        "[1] [0] [2] [5]\n",
        "[1, 0, 2, 5]\n",
        "1,2,3;4,5,6\n",
        "13,0\n6,0\n",
        "13,00,07\n",
        "'123','456' '789'\n",
        "7.000000000000000000e+00 1.321405333e+09 1e3 0.0e9",
    ] {
        assert_eq!(read(text).notes, [""; 0], "{text:?}");
    }
}

#[test]
fn a_doubt_is_told_only_when_the_game_takes_the_number() {
    let mut stream = Stream::new();
    stream.feed(b"1\n4.1e9\n");
    assert_eq!((stream.next_number(), stream.take_note()), (Some(1), None));
    assert_eq!(stream.next_number(), Some(4_100_000_000));
    assert!(stream.take_note().is_some_and(|note| note.contains("4100000000")));
}

proptest! {
    #![proptest_config(seeded(300))]

    #[test]
    fn random_bytes_read_the_same_however_they_are_cut(bytes in prop::collection::vec(any::<u8>(), 0..80)) {
        prop_assert!(read(&bytes).numbers.len() <= bytes.len());
    }

    #[test]
    fn near_misses_read_the_same_however_they_are_cut(text in "([0-9]{1,4}[,, \r\n]|[0-9+.e#;\"'\t\\[\\]xé-]){0,25}") {
        prop_assert!(read(&text).numbers.len() <= text.len());
    }

    #[test]
    fn any_numbers_come_back(values in prop::collection::vec((any::<u64>(), 0..64u32), 0..12), gap in "\r?\n|, | ") {
        let values: Vec<u64> = values.into_iter().map(|(value, shift)| value >> shift).collect();
        let text: Vec<String> = values.iter().map(u64::to_string).collect();
        prop_assert_eq!(numbers(text.join(&gap)), values);
    }
}
