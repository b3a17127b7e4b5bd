//! The whole protocol: how the turn gets from one process to the next.
//!
//! Each process has a semaphore of its own, and all start at 0. There is one *turn*, which the
//! referee has at first, and only its holder writes to the board. The referee writes a *route*, the
//! seats that are to act in order, and posts the first one's semaphore. Each player waits, writes,
//! and posts the next one's. The last posts the referee's.
//!
//! It cannot race: a process posts once for each time that it wakes, and only after its write. So
//! either one process is between its wait and its post, or one semaphore is at 1, but never both.
//! It cannot deadlock: nobody waits while holding the turn, and a semaphore keeps an early post.

use super::fault::Violation;
use super::game::Player;
use super::operations::Process;
use super::route::RouteKind;
use super::seat::{Seat, Seats};
use crate::support::os::semaphore::Waited;

/// A player's whole life. After an error it exits, so the referee hears that the turn is lost.
#[inline(never)] // so that a backtrace names it
pub fn take_turns<Board>(
    me: &mut Process<'_, Board>,
    player: &mut impl Player<Board>,
) -> Result<(), Violation> {
    let route = me.route();
    loop {
        while me.wait()? == Waited::Interrupted {} // sem_wait: now the turn is ours
        let kind = route.kind()?;
        if kind == RouteKind::Leave {
            return Ok(());
        }
        let step = route.step_of(me.seat())?;
        if kind == RouteKind::Play {
            me.write(step, |turn| player.act(turn))?; // the card goes on the board
        }
        let next = route.advance(step, me.seat())?;
        me.post(next)?; // sem_post: now the turn is theirs
    }
}

/// The referee sends the turn along `seats`.
pub fn send_turn<Board>(
    me: &mut Process<'_, Board>,
    kind: RouteKind,
    seats: &[Seat],
) -> Result<(), Violation> {
    me.route().lay(kind, seats);
    me.post(seats[0])
}

/// Then it waits, and returns true when the turn has come back. A signal cuts the wait short when
/// a player dies, and at each tick of a timer. It then asks `keep_waiting`: the dead never post.
pub fn await_turn<Board>(
    me: &mut Process<'_, Board>,
    mut keep_waiting: impl FnMut() -> bool,
) -> Result<bool, Violation> {
    while me.wait()? == Waited::Interrupted {
        if !keep_waiting() {
            return Ok(false);
        }
    }
    Ok(true)
}

/// The referee wakes every player to leave. Nobody writes any more, so all may wake at once.
pub fn dismiss<Board>(me: &mut Process<'_, Board>, seats: Seats) -> Result<(), Violation> {
    me.route().lay(RouteKind::Leave, &[]);
    seats.players().try_for_each(|seat| me.post(seat))
}
