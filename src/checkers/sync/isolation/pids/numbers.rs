//! The pids that a run sees, and the real ones that they stand for.

use std::hash::{DefaultHasher, Hash, Hasher};

use nix::unistd::Pid;
use rustc_hash::FxHashMap;

/// Linux never gives out a higher pid, so there is no doubt which kind a number is.
const HIGHEST_REAL_PID: i32 = 4_194_304;
/// The seed picks the first pid from this many. All then have seven digits, as real ones may.
const FIRST_PIDS: u64 = 4_000_000;

#[derive(Default)]
pub struct Pids {
    first: i32,
    /// The real id of each process and thread, in order of creation.
    real: Vec<Pid>,
    shown: FxHashMap<i32, i32>,
}

impl Pids {
    pub fn new(seed: u64) -> Self {
        let mut hasher = DefaultHasher::new();
        seed.hash(&mut hasher);
        Self {
            first: HIGHEST_REAL_PID + 1 + (hasher.finish() % FIRST_PIDS) as i32,
            real: Vec::new(),
            // We adopt the orphans, and a program knows an orphan by its parent's being process 1.
            shown: FxHashMap::from_iter([(Pid::this().as_raw(), 1)]),
        }
    }

    /// A process or a thread of the run has been created.
    pub fn add(&mut self, real: Pid) {
        self.shown.insert(real.as_raw(), self.first + self.real.len() as i32);
        self.real.push(real);
    }

    /// The real ids of all that the run has created, living or not.
    pub fn all(&self) -> &[Pid] {
        &self.real
    }

    /// A negative number is a process group. A pid from outside the run stays as it is.
    pub fn shown(&self, real: i32) -> i32 {
        self.shown.get(&real.saturating_abs()).map_or(real, |shown| shown * real.signum())
    }

    /// The inverse of [`Self::shown`]. A real pid stays as it is.
    pub fn real(&self, shown: i32) -> i32 {
        let index = usize::try_from(shown.saturating_abs() - self.first).ok();
        index.and_then(|it| self.real.get(it)).map_or(shown, |real| real.as_raw() * shown.signum())
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_seed_fixes_the_pids_and_other_numbers_pass_unchanged() {
        let shown = |seed, real: [i32; 2]| {
            let mut pids = Pids::new(seed);
            real.into_iter().for_each(|it| pids.add(Pid::from_raw(it)));
            for it in [real[0], real[1], -real[1], 0, -1, i32::MIN, i32::MAX] {
                assert_eq!((pids.real(pids.shown(it)), pids.real(it)), (it, it));
            }
            real.map(|it| pids.shown(it))
        };
        assert_eq!(shown(1, [70, 71]), shown(1, [900, 12]));
        assert_ne!(shown(1, [70, 71]), shown(2, [70, 71]));
        assert!(shown(u64::MAX, [70, 71]).iter().all(|it| (4_194_305..10_000_000).contains(it)));
    }
}
