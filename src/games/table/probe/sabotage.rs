//! Named points at which a test makes a process misbehave. Release builds compile them out.
//!
//! `CARD_TABLE_SABOTAGE="kill after-write 2 5"` makes player-2 kill itself the fifth time that it
//! reaches `after-write`. A fifth word says in how many starts that happens (one by default).

use std::cell::Cell;
use std::env;
use std::sync::atomic::AtomicU8;
use std::sync::atomic::Ordering::Relaxed;

use nix::sys::signal::{Signal, raise};
use rand::{Rng, SeedableRng};
use rand_chacha::ChaCha8Rng;

use crate::games::table::seat::Seat;

pub struct Sabotage<'t>(Option<Plot<'t>>);

struct Plot<'t> {
    action: String,
    point: String,
    occurrence: u64,
    reached: Cell<u64>,
    data: &'t [AtomicU8],
}

impl<'t> Sabotage<'t> {
    /// Reads the plot, if it is meant for this process. `data` is the segment's.
    pub fn arm(seat: Seat, restarts: u64, data: &'t [AtomicU8]) -> Self {
        let read = || {
            let text = env::var("CARD_TABLE_SABOTAGE").ok()?;
            let words: Vec<&str> = text.split_whitespace().collect();
            let number = |index: usize| words.get(index)?.parse::<u64>().ok();
            if number(2)? != u64::from(seat.0) || restarts >= number(4).unwrap_or(1) {
                return None;
            }
            let (action, point) = (words[0].to_owned(), words[1].to_owned());
            Some(Plot { action, point, occurrence: number(3)?, reached: Cell::new(0), data })
        };
        Self(if cfg!(debug_assertions) { read() } else { None })
    }

    pub fn is_armed(&self) -> bool {
        cfg!(debug_assertions) && self.0.is_some()
    }

    /// Passes a point at which there is no way to cheat.
    pub fn reach(&self, point: &str) {
        self.cheats(point);
    }

    /// Passes `point` and carries out the plot if its time has come. True if the caller is to cheat.
    pub fn cheats(&self, point: &str) -> bool {
        self.is_armed() && self.0.as_ref().is_some_and(|plot| plot.point == point && plot.unfold())
    }
}

impl Plot<'_> {
    fn unfold(&self) -> bool {
        self.reached.update(|count| count + 1);
        if self.reached.get() != self.occurrence {
            return false;
        }
        let mut rng = ChaCha8Rng::seed_from_u64(self.occurrence);
        let mut scribble = || self.data.iter().for_each(|b| b.store(rng.next_u32() as u8, Relaxed));
        match self.action.as_str() {
            "kill" => _ = raise(Signal::SIGKILL),
            "stop" => _ = raise(Signal::SIGSTOP),
            "hang" => nix::unistd::pause(),
            "panic" => panic!("sabotage"),
            "scribble" => scribble(),
            "keep-scribbling" => loop {
                scribble();
            },
            _ => {}
        }
        self.action == "cheat"
    }
}
