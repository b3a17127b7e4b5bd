//! What the code of a routine shows without a run: its loops, its globals and its calls.
//! Addresses here are those of the file.

use std::ops::Range;

use super::frame::Frame;
use super::image::Image;
use crate::checkers::sync::arch::{Callee, Reference};

/// The search for a handler's variables follows its calls into at most this many routines.
const MOST_ROUTINES: usize = 64;
/// A global with no symbol is taken to be an `int`.
const USUAL_SIZE: u64 = 4;

/// For each loop around `address`, the innermost first: where the routine goes on after it.
pub(super) fn loop_exits(image: &Image, address: u64) -> Vec<Vec<u64>> {
    let jumps = image.references(address).into_iter().filter_map(|it| match it {
        Reference::Jump { from, to } => Some((from, to)),
        _ => None,
    });
    let routine = image.frames.routine(address).unwrap_or_default();
    exits_of_loops(&Vec::from_iter(jumps.filter(|it| routine.contains(&it.1))), address)
        .into_iter()
        .map(|exits| exits.into_iter().filter(|it| routine.contains(it)).collect())
        .collect()
}

/// A loop reaches from the target of a backward jump to that jump.
fn exits_of_loops(jumps: &[(Range<u64>, u64)], address: u64) -> Vec<Vec<u64>> {
    let spans = jumps.iter().map(|(from, to)| *to..from.end);
    let mut spans = Vec::from_iter(spans.filter(|span| span.contains(&address)));
    spans.sort_by_key(|span| span.end - span.start);
    let mut body = address..address;
    let exits = |span: Range<u64>| {
        body = body.start.min(span.start)..body.end.max(span.end);
        let leaving = jumps.iter().filter(|it| body.contains(&it.0.start) && !body.contains(&it.1));
        leaving.map(|it| it.1).chain([body.end]).collect()
    };
    spans.into_iter().map(exits).collect()
}

/// What a routine and its callees use beyond their own stack frames.
#[derive(Default)]
pub struct Uses {
    /// Each with whether it is written.
    pub globals: Vec<(Range<u64>, bool)>,
    /// The other data that it names, which may hold addresses.
    pub constants: Vec<Range<u64>>,
    pub library_functions: Vec<String>,
    /// The lists have it all: all that it uses has a name, and is not reached through a pointer.
    pub is_complete: bool,
}

pub(super) fn uses(image: &Image, address: u64) -> Uses {
    let is_complete =
        Frame { image, address }.is_program() && image.frames.routine(address).is_some();
    let mut uses = Uses { is_complete, ..Uses::default() };
    for reference in outside_references(image, address) {
        match reference {
            Reference::Data { address, writes } if image.globals.bytes().contains(&address) => {
                let symbol = image.globals.symbol(address).map(|it| it.0);
                uses.is_complete &= symbol.is_some();
                uses.globals.push((symbol.unwrap_or(address..address + USUAL_SIZE), writes));
            }
            Reference::Data { writes: true, .. } | Reference::Indirect => {
                uses.is_complete = false;
            }
            Reference::Data { address, .. } => match image.name_of(Callee::Imported(address)) {
                Some(name) => uses.library_functions.push(name),
                None => {
                    let symbol = image.globals.symbol(address).map(|it| it.0);
                    uses.constants.push(symbol.unwrap_or(address..address.saturating_add(8)));
                }
            },
            Reference::Call(to) | Reference::Jump { to, .. } => match image.destination(to) {
                Some(name) => uses.library_functions.push(name),
                None => uses.is_complete = false,
            },
        }
    }
    uses
}

/// What the routine at `address` and its callees in the program refer to, other than each other.
fn outside_references(image: &Image, address: u64) -> Vec<Reference> {
    let (mut routines, mut outside) = (Vec::from_iter(image.frames.routine(address)), Vec::new());
    for index in 0..MOST_ROUTINES {
        let Some(start) = routines.get(index).map(|it| it.start) else { break };
        for reference in image.references(start) {
            let (Reference::Call(to) | Reference::Jump { to, .. }) = reference else {
                outside.push(reference);
                continue;
            };
            if routines.iter().any(|it| it.contains(&to)) {
                continue;
            }
            let is_followed =
                routines.len() < MOST_ROUTINES && Frame { image, address: to }.is_program();
            match image.frames.routine(to).filter(|_| is_followed) {
                Some(callee) => routines.push(callee),
                None => outside.push(reference),
            }
        }
    }
    outside
}

#[cfg(test)]
mod tests {
    use super::exits_of_loops;

    #[test]
    fn a_loop_is_left_at_its_end_or_by_a_jump_out_of_it() {
        let (inner, breaking, outer) = ((28..30, 20), (24..26, 60), (48..50, 10));
        let jumps = [outer, breaking, inner];
        assert_eq!(exits_of_loops(&jumps, 22), [[60, 30], [60, 50]]);
        assert_eq!(exits_of_loops(&jumps, 40), [[60, 50]]);
        assert!(exits_of_loops(&jumps, 55).is_empty());
    }
}
