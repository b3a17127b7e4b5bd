//! Reads the values of arguments, and words what is wrong with them.

use std::fmt::Display;
use std::str::FromStr;
use std::time::Duration;

use clap::builder::{PossibleValuesParser, TypedValueParser};

use crate::view::format::FormatName;

pub const FORMATS: [(&str, FormatName); 3] =
    [("text", FormatName::Text), ("summary", FormatName::Summary), ("json", FormatName::Json)];

/// A parser for one of these names.
pub fn one_of<T: Copy + Send + Sync + 'static, const N: usize>(
    choices: [(&'static str, T); N],
) -> impl TypedValueParser<Value = T> {
    PossibleValuesParser::new(choices.map(|(name, _)| name)).map(move |given: String| {
        choices.iter().find(|(name, _)| *name == given).expect("clap has checked the name").1
    })
}

/// A parser for whole numbers from `least` to `most`.
pub fn whole<T>(least: T, most: T) -> impl Fn(&str) -> Result<T, String> + Clone
where
    T: FromStr + Display + PartialOrd + Copy,
{
    move |text: &str| {
        let number = text.parse().ok().filter(|number| (least..=most).contains(number));
        number.ok_or_else(|| format!("give a whole number from {least} to {most}"))
    }
}

pub fn duration(text: &str) -> Result<Duration, &'static str> {
    humantime::parse_duration(text)
        .map_err(|_| "give a time with its unit, such as 250ms or 5s, or 0")
}

/// clap's message as one line, with the usage if it gave one.
pub fn plain(mistake: &clap::Error) -> String {
    let text = mistake.to_string();
    let (usage, cause): (Vec<&str>, Vec<&str>) = text
        .trim_start_matches("error: ")
        .split("\n\n")
        .filter(|paragraph| {
            !paragraph.starts_with("For more") && !paragraph.contains("tip: to pass")
        })
        .partition(|paragraph| paragraph.starts_with("Usage:"));
    let cause = cause.join(";");
    let words: Vec<&str> = cause.split(|c: char| c == ' ' || c.is_control()).collect();
    let words: Vec<&str> = words.into_iter().filter(|word| !word.is_empty()).collect();
    let line = format!("{} (see --help)", words.join(" "));
    usage.iter().fold(line, |message, usage| format!("{message}\n{}", usage.trim_end()))
}
