//! Output that differs from another run's.

use crate::checkers::sync::model::bug::{Difference, Symptom};
use crate::checkers::sync::model::record::Record;

/// `None` if the two runs gave the same.
pub fn difference(other: &Record, record: &Record) -> Option<Symptom> {
    let difference = if record.results().is_same_as(other.results()) {
        (record.status != other.status)
            .then_some(Difference::Status([other.status, record.status]))?
    } else {
        let texts = [other, record].map(|it| String::from_utf8_lossy(it.results().start()));
        let [mut theirs, mut ours] = texts.each_ref().map(|text| text.split_inclusive('\n'));
        let pairs = std::iter::repeat_with(|| [theirs.next(), ours.next()]);
        let first = (1..).zip(pairs.take_while(|it| *it != [None; 2])).find(|(_, [a, b])| a != b);
        first.map_or(Difference::LateLine, |(number, lines)| Difference::Line {
            number,
            texts: lines.map(|line| Some(line?.trim_end_matches('\n').to_owned())),
        })
    };
    Some(Symptom::Output { other_seed: other.seed, other_schedule: other.schedule(), difference })
}
