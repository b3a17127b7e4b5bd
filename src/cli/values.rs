//! Reads the values of arguments, and words what is wrong with them.

use std::fmt::Display;
use std::str::FromStr;
use std::time::Duration;

use clap::builder::{PossibleValuesParser, TypedValueParser};

use crate::games::view::format::FormatName;
use crate::support::text::escaped;

pub const FORMATS: [(&str, FormatName); 3] =
    [("text", FormatName::Text), ("summary", FormatName::Summary), ("json", FormatName::Json)];

const TOO_LONG: &str = "that number is out of range; give a time such as 250ms or 5s";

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

/// A time such as `1m 30s`. One of more than a century is cut to that, so that no sum overflows.
pub fn duration(text: &str) -> Result<Duration, &'static str> {
    const CENTURY: Duration = Duration::from_secs(100 * 365 * 24 * 60 * 60);
    // humantime can panic when it adds terms up, so it is given one at a time.
    let (mut rest, mut sum) = (text, Duration::ZERO);
    loop {
        let unit = rest.find(char::is_alphabetic).unwrap_or(rest.len());
        let end =
            rest[unit..].find(|c: char| c.is_ascii_digit()).map_or(rest.len(), |at| unit + at);
        let term = humantime::parse_duration(&rest[..end]).map_err(|cause| match cause {
            humantime::DurationError::NumberOverflow => TOO_LONG,
            _ => "give a time with its unit, such as 250ms or 5s, or 0",
        })?;
        (rest, sum) = (&rest[end..], sum.checked_add(term).ok_or(TOO_LONG)?);
        if rest.is_empty() {
            return Ok(sum.min(CENTURY));
        }
    }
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
    let line = format!("{} (see --help)", escaped(&words.join(" ")));
    usage.iter().fold(line, |message, usage| format!("{message}\n{}", usage.trim_end()))
}
