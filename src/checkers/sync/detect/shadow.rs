//! Who last touched each byte of one memory. It is kept by stretches, so a huge `memset` is cheap.

use std::collections::BTreeMap;
use std::ops::Range;

use super::vector_clock::Epoch;

#[derive(Clone, Copy)]
pub struct PastAccess {
    /// Its index in the trace.
    pub entry: usize,
    pub epoch: Epoch,
    pub writes: bool,
    pub is_atomic: bool,
}

/// By first byte. Each stretch reaches to the next.
#[derive(Default)]
pub struct Shadow(BTreeMap<u64, Vec<PastAccess>>);

impl Shadow {
    /// Records `touch`, and shows `meet` each earlier one that it could race with, and where.
    pub fn touch(
        &mut self,
        bytes: Range<u64>,
        touch: PastAccess,
        mut meet: impl FnMut(PastAccess, u64),
    ) {
        self.split_at(bytes.start);
        self.split_at(bytes.end);
        for (&offset, earlier) in self.0.range_mut(bytes.clone()) {
            let conflicts = |other: &&PastAccess| {
                (other.writes || touch.writes) && !(other.is_atomic && touch.is_atomic)
            };
            earlier.iter().filter(conflicts).for_each(|&other| meet(other, offset));
            let kind = |touch: &PastAccess| (touch.epoch.task, touch.writes, touch.is_atomic);
            earlier.retain(|other| kind(other) != kind(&touch));
            earlier.push(touch);
        }
        // Whatever races with an earlier touch has now been met, or races with this write.
        if touch.writes && !touch.is_atomic {
            let covered: Vec<u64> = self.0.range(bytes.clone()).map(|(&start, _)| start).collect();
            covered.iter().for_each(|start| _ = self.0.remove(start));
            self.0.insert(bytes.start, vec![touch]);
        }
    }

    /// Drops the history of these bytes, which have been given back to the allocator.
    pub fn forget(&mut self, bytes: Range<u64>) {
        self.split_at(bytes.end);
        let covered: Vec<u64> = self.0.range(bytes.clone()).map(|(&start, _)| start).collect();
        covered.iter().for_each(|start| _ = self.0.remove(start));
        self.0.insert(bytes.start, Vec::new());
    }

    fn split_at(&mut self, offset: u64) {
        match self.0.range(..=offset).next_back() {
            Some((&start, _)) if start == offset => {}
            around => _ = self.0.insert(offset, around.map_or(Vec::new(), |(_, it)| it.clone())),
        }
    }
}
