//! What a test is worth.

use std::fmt;
use std::iter::Sum;
use std::str::FromStr;

use serde::{Serialize, Serializer};

const PARTS: u64 = 1000;
const MOST: f64 = 1e6;

/// A number of thousandths, so that 0.1 and 0.2 add up to exactly 0.3.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub struct Points(u64);

impl Points {
    pub const ONE: Self = Self(PARTS);

    fn value(self) -> f64 {
        self.0 as f64 / PARTS as f64
    }
}

impl FromStr for Points {
    type Err = &'static str;

    fn from_str(text: &str) -> Result<Self, Self::Err> {
        let value: Option<f64> = text.parse().ok().filter(|it| (0.0..=MOST).contains(it));
        let points = value.map(|it| Self((it * PARTS as f64).round() as u64));
        points
            .filter(|it| Some(it.value()) == value)
            .ok_or("give a number from 0 to 1000000, with at most three decimals")
    }
}

impl Sum for Points {
    fn sum<I: Iterator<Item = Self>>(all: I) -> Self {
        Self(all.map(|it| it.0).sum())
    }
}

impl fmt::Display for Points {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        self.value().fmt(f)
    }
}

impl Serialize for Points {
    /// A whole number has no decimal point.
    fn serialize<S: Serializer>(&self, serializer: S) -> Result<S::Ok, S::Error> {
        match self.0 % PARTS {
            0 => serializer.serialize_u64(self.0 / PARTS),
            _ => serializer.serialize_f64(self.value()),
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn fractions_add_up_exactly_and_nothing_is_rounded() {
        let sum = |all: &[&str]| all.iter().map(|it| it.parse::<Points>().unwrap()).sum::<Points>();
        let json = serde_json::to_string(&[sum(&["0.1", "0.2"]), sum(&["1.5", "2.5"])]);
        assert_eq!(json.unwrap(), "[0.3,4]");
        for wrong in ["-1", "nan", "inf", "1e7", "0.3333", ""] {
            assert!(wrong.parse::<Points>().is_err(), "{wrong}");
        }
    }
}
