//! The choices of a run, as one word: `0x9,1x4,w2,t,1`.

use std::fmt;
use std::iter::repeat_n;
use std::str::FromStr;

use super::ids::{ProcessId, TaskId};
use super::step::{Choice, Enabled};

/// The longest schedule that is printed, in letters. Nobody would copy a longer one.
pub const LONGEST_SCHEDULE: usize = 240;
/// The word for a schedule with no choice in it.
const EMPTY: &str = "none";

/// Each choice, and how often in a row it is made.
#[derive(Clone, Debug, Default, PartialEq, Eq)]
pub struct Schedule(Vec<(Choice, u32)>);

/// The first choice of a schedule that could not be made.
pub struct Divergence {
    /// From 1.
    pub step: u64,
    pub choice: Choice,
    /// `None` if the run was over.
    pub enabled: Option<Enabled>,
}

impl Schedule {
    pub fn push(&mut self, choice: Choice) {
        match self.0.last_mut() {
            Some((last, count)) if *last == choice && *count < u32::MAX => *count += 1,
            _ => self.0.push((choice, 1)),
        }
    }

    /// Each choice, and how often in a row it is made.
    pub fn stretches(&self) -> &[(Choice, u32)] {
        &self.0
    }

    pub fn choices(&self) -> impl Iterator<Item = Choice> {
        self.0.iter().flat_map(|&(choice, count)| repeat_n(choice, count as usize))
    }
}

impl FromIterator<Choice> for Schedule {
    fn from_iter<Choices: IntoIterator<Item = Choice>>(choices: Choices) -> Self {
        let mut order = Self::default();
        choices.into_iter().for_each(|choice| order.push(choice));
        order
    }
}

impl fmt::Display for Choice {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self {
            Self::Step(task) => write!(f, "{}", task.0),
            Self::Wake(task) => write!(f, "w{}", task.0),
            Self::Kill(process) => write!(f, "k{}", process.0),
            Self::Tick => f.write_str("t"),
            Self::TimeOut(task) => write!(f, "t{}", task.0),
            Self::FastForward => f.write_str("l"),
            Self::SpuriousWake(task) => write!(f, "s{}", task.0),
            Self::Interrupt => f.write_str("i"),
        }
    }
}

impl fmt::Display for Schedule {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let words = self.0.iter().map(|(choice, count)| match count {
            1 => choice.to_string(),
            _ => format!("{choice}x{count}"),
        });
        if self.0.is_empty() {
            return f.write_str(EMPTY);
        }
        f.write_str(&Vec::from_iter(words).join(","))
    }
}

impl FromStr for Schedule {
    type Err = &'static str;

    fn from_str(text: &str) -> Result<Self, Self::Err> {
        let words = text.split(',').filter(|_| text != EMPTY);
        let order = words.map(parse_word).collect::<Option<_>>().map(Self);
        order.ok_or("give a schedule as a report has it, such as 0x9,1x4,0x6,1")
    }
}

fn parse_word(word: &str) -> Option<(Choice, u32)> {
    let (choice, count) = word.split_once('x').unwrap_or((word, "1"));
    let choice = match choice.split_at_checked(1)? {
        ("t", "") => Choice::Tick,
        ("l", "") => Choice::FastForward,
        ("i", "") => Choice::Interrupt,
        ("t", task) => Choice::TimeOut(TaskId(task.parse().ok()?)),
        ("w", task) => Choice::Wake(TaskId(task.parse().ok()?)),
        ("s", task) => Choice::SpuriousWake(TaskId(task.parse().ok()?)),
        ("k", process) => Choice::Kill(ProcessId(process.parse().ok()?)),
        _ => Choice::Step(TaskId(choice.parse().ok()?)),
    };
    Some((choice, count.parse().ok().filter(|&count| count > 0)?))
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_schedule_is_written_as_it_is_read_and_nonsense_is_refused() {
        for text in ["0x9,1x4,w2,tx2,t1,l,s2,k3,i,12", "none"] {
            let mut copy = Schedule::default();
            text.parse::<Schedule>().unwrap().choices().for_each(|choice| copy.push(choice));
            assert_eq!(copy.to_string(), text);
        }
        for text in ["", "1,", "x3", "1x", "1x0", "w", "l1", "é", "k70000", "1x2x3"] {
            assert!(text.parse::<Schedule>().is_err(), "{text}");
        }
    }
}
