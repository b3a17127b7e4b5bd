//! The working half of [`super`], in debug builds.

use std::cell::RefCell;
use std::sync::atomic::AtomicU8;
use std::sync::atomic::Ordering::Relaxed;
use std::{env, ptr, slice};

use clap::ValueEnum;
use nix::sys::signal::{Signal, raise};
use rand::{Rng, SeedableRng};
use rand_chacha::ChaCha8Rng;

use super::Point;
use crate::table::Seat;

#[derive(Clone, Copy, ValueEnum)]
enum Action {
    Kill,
    Stop,
    Hang,
    Panic,
    Cheat,
    /// Random bytes over all of the table's data.
    Scribble,
    /// Random bytes over the table's data, for ever, while holding on to the turn.
    KeepScribbling,
}

struct Plot {
    action: Action,
    point: Point,
    occurrence: u64,
    reached: u64,
    data: &'static [AtomicU8],
}

thread_local! {
    static PLOT: RefCell<Option<Plot>> = const { RefCell::new(None) };
}

/// In a new process: reads the plot, if it is meant for this process. `data` is the segment's.
pub fn arm<T>(seat: Seat, reseats: u64, data: &T) {
    let Ok(text) = env::var("CARD_TABLE_SABOTAGE") else { return };
    let words: Vec<&str> = text.split_whitespace().collect();
    let number = |index: usize| words.get(index)?.parse::<u64>().ok();
    let parse = || {
        if number(2)? != u64::from(seat.0) || reseats >= number(4).unwrap_or(1) {
            return None;
        }
        Some(Plot {
            action: Action::from_str(words[0], false).ok()?,
            point: Point::from_str(words[1], false).ok()?,
            occurrence: number(3)?,
            reached: 0,
            // SAFETY: no point is reached after the segment is unmapped, and its data is valid for any bytes.
            data: unsafe { slice::from_raw_parts(ptr::from_ref(data).cast(), size_of::<T>()) },
        })
    };
    PLOT.set(parse());
}

/// Passes `point` and carries out the plot if it is due. True if the caller is to cheat.
pub fn cheats(point: Point) -> bool {
    PLOT.with_borrow_mut(|plot| {
        let Some(plot) = plot.as_mut().filter(|plot| plot.point == point) else { return false };
        plot.reached += 1;
        if plot.reached != plot.occurrence {
            return false;
        }
        let mut rng = ChaCha8Rng::seed_from_u64(plot.occurrence);
        let mut scribble = || plot.data.iter().for_each(|b| b.store(rng.next_u32() as u8, Relaxed));
        match plot.action {
            Action::Kill => _ = raise(Signal::SIGKILL),
            Action::Stop => _ = raise(Signal::SIGSTOP),
            Action::Hang => nix::unistd::pause(),
            Action::Panic => panic!("sabotage"),
            Action::Cheat => return true,
            Action::Scribble => scribble(),
            Action::KeepScribbling => loop {
                scribble();
            },
        }
        false
    })
}
