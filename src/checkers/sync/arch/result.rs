//! Whether the code after a call cares what that has returned.

use std::collections::BTreeSet;

/// Code that has not dropped it by then is taken to use it.
const MOST_INSTRUCTIONS: usize = 48;

/// What one instruction does with the register in which a call has returned an `int`.
#[derive(Debug, PartialEq, Eq)]
pub enum Fate {
    Dropped,
    Used,
    Returned,
    /// It is left alone, or is only asked whether it is above 0. The code goes on at one of these.
    Kept(Vec<u64>),
}

/// The code does the same for any result above 0. `returns` are where the call returns to, and
/// then its callers.
pub fn ignores_result(returns: &[u64], mut fate_at: impl FnMut(u64) -> Option<Fate>) -> bool {
    let (mut ahead, mut seen) = (vec![(0, returns.first().copied())], BTreeSet::new());
    while let Some(place @ (depth, address)) = ahead.pop() {
        if seen.insert(place) {
            match address.filter(|_| seen.len() <= MOST_INSTRUCTIONS).and_then(&mut fate_at) {
                Some(Fate::Dropped) => {}
                Some(Fate::Kept(next)) => {
                    ahead.extend(next.into_iter().map(|it| (depth, Some(it))))
                }
                Some(Fate::Returned) => ahead.push((depth + 1, returns.get(depth + 1).copied())),
                Some(Fate::Used) | None => return false,
            }
        }
    }
    true
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn every_way_must_drop_it_or_go_round() {
        let fate_at = |address| {
            Some(match address {
                0 => Fate::Kept(vec![1]),
                1 => Fate::Kept(vec![0, 2]),
                2 => Fate::Returned,
                3 => Fate::Dropped,
                4 => Fate::Used,
                _ => Fate::Kept(vec![address + 1]),
            })
        };
        assert!(ignores_result(&[0, 3], fate_at));
        for returns in [&[0, 4][..], &[0], &[5], &[]] {
            assert!(!ignores_result(returns, fate_at), "{returns:?}");
        }
    }
}
