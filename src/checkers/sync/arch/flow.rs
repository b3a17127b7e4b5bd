//! One iteration of a loop, and which registers and bytes decide that there is another.
//!
//! If those are the same before two iterations, the loop cannot end, whatever else it counts or computes.

use std::collections::BTreeSet;

/// Each architecture numbers its registers and flags.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub enum Cell {
    Register(usize),
    Flag(u32),
    Byte(u64),
}

/// What one instruction does with data.
#[derive(Default, PartialEq)]
pub struct Flow {
    pub(super) address: u64,
    pub(super) reads: Vec<Cell>,
    pub(super) writes: Vec<Cell>,
    /// What decides where it jumps, and which memory it touches.
    pub(super) steering: Vec<Cell>,
}

/// The cells on whose values at the start of an iteration its jumps depend, then or later.
pub fn deciding_cells(iteration: &[Flow]) -> BTreeSet<Cell> {
    let mut deciding = BTreeSet::new();
    loop {
        let mut needed = deciding.clone();
        for flow in iteration.iter().rev() {
            if flow.writes.iter().filter(|&cell| needed.remove(cell)).count() > 0 {
                needed.extend(&flow.reads);
            }
            needed.extend(&flow.steering);
        }
        if needed.is_subset(&deciding) {
            return deciding;
        }
        deciding.extend(needed);
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    /// Each instruction is the registers that it writes, reads and steers by.
    fn deciding(iteration: &[[&[usize]; 3]]) -> Vec<Cell> {
        let flow = |parts: &[&[usize]; 3]| {
            let [writes, reads, steering] =
                parts.map(|it| it.iter().copied().map(Cell::Register).collect());
            Flow { address: 0, reads, writes, steering }
        };
        Vec::from_iter(deciding_cells(&Vec::from_iter(iteration.iter().map(flow))))
    }

    #[test]
    fn a_counter_decides_nothing_unless_a_jump_depends_on_it_some_laps_later() {
        let (count, jump) = ([&[1][..], &[1], &[]], [&[][..], &[], &[2]]);
        assert_eq!(deciding(&[count, jump]), [Cell::Register(2)]);
        let delayed = [count, jump, [&[2], &[3], &[]], [&[3], &[1], &[]]];
        assert_eq!(deciding(&delayed), [1, 2, 3].map(Cell::Register));
        assert_eq!(deciding(&[[&[2], &[4], &[]], jump]), [Cell::Register(4)]);
    }
}
