//! A copy of the shared memory that has been read lately, to save system calls. While we do the
//! threads' instructions for them, nothing else of the run can change that memory.

use std::cell::{Cell, RefCell};
use std::collections::hash_map::Entry;

use rustc_hash::FxHashMap;

use crate::checkers::sync::model::ids::Location;

/// No page is smaller, so a line can be read whole or not at all.
const LINE: usize = 256;

#[derive(Default)]
pub struct SharedCopy {
    lines: RefCell<FxHashMap<Location, [u8; LINE]>>,
    /// When they were read. A thread that has run since has also stopped.
    stops: Cell<u64>,
}

impl SharedCopy {
    /// `stops` is the tracer's count of them. `read_line` fills a line that begins so many bytes
    /// before `at`. `None` if that fails, and for bytes that straddle two lines.
    pub fn load(
        &self,
        stops: u64,
        at: Location,
        bytes: &mut [u8],
        read_line: impl FnOnce(u64, &mut [u8]) -> Option<()>,
    ) -> Option<()> {
        if self.stops.replace(stops) != stops {
            self.forget();
        }
        let ((start, into), mut lines) = (line_of(at, bytes)?, self.lines.borrow_mut());
        let line = match lines.entry(start) {
            Entry::Occupied(known) => known.into_mut(),
            Entry::Vacant(room) => {
                let mut line = [0; LINE];
                read_line(into as u64, &mut line)?;
                room.insert(line)
            }
        };
        bytes.copy_from_slice(&line[into..][..bytes.len()]);
        Some(())
    }

    /// We have written these bytes to the real memory.
    pub fn note_store(&self, at: Location, bytes: &[u8]) {
        let Some((start, into)) = line_of(at, bytes) else { return self.forget() };
        if let Some(line) = self.lines.borrow_mut().get_mut(&start) {
            line[into..][..bytes.len()].copy_from_slice(bytes);
        }
    }

    pub fn forget(&self) {
        self.lines.borrow_mut().clear();
    }
}

/// The start of the one line that has all the bytes, and how far into it they are.
fn line_of(at: Location, bytes: &[u8]) -> Option<(Location, usize)> {
    let into = at.offset as usize % LINE;
    (into + bytes.len() <= LINE)
        .then_some((Location { offset: at.offset - into as u64, ..at }, into))
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::checkers::sync::model::ids::MemoryId;

    #[test]
    fn a_line_has_our_stores_and_is_read_again_once_another_may_have_written() {
        let (copy, at) = (SharedCopy::default(), |offset| Location { memory: MemoryId(0), offset });
        let load = |stops, offset, real| {
            let mut bytes = [0; 2];
            let read_line = |_, line: &mut [u8]| {
                line.fill(real);
                Some(())
            };
            copy.load(stops, at(offset), &mut bytes, read_line).map(|()| bytes)
        };
        assert_eq!(load(0, 300, 1), Some([1, 1]));
        copy.note_store(at(301), &[7, 8]);
        assert_eq!(load(0, 300, 2), Some([1, 7]));
        assert_eq!(load(0, 44, 2), Some([2, 2]));
        assert_eq!(load(1, 300, 3), Some([3, 3]));
        assert_eq!(load(1, 255, 3), None);
        copy.note_store(at(255), &[4, 4]);
        assert_eq!(load(1, 256, 4), Some([4, 4]));
    }
}
