//! A player's side of the protocol: wait, act, advance the route, ring the next seat.

use std::convert::Infallible;

use zerocopy::FromBytes;

use super::game::{Garbled, Player};
use super::journal::Stopwatch;
use super::route::MAX_STEPS;
use super::sabotage::{self, Point};
use super::seat::Seat;
use super::segment::Segment;
use super::shared::Shared;
use super::wait::Waiter;

/// Takes turns until the referee ends the process.
///
/// A player who is woken and cannot make sense of the table returns, and so dies, rather than go
/// back to sleep. The turn is thus never lost without the referee hearing of it.
///
/// The lines with `stopwatch` and `sabotage` are for measuring and testing; read past them.
pub fn take_turns<Board: FromBytes + Sync>(
    segment: &Segment<Shared<Board>>,
    me: Seat,
    mut player: impl Player<Board>,
    mut waiter: Waiter,
    mut stopwatch: Stopwatch,
) -> Result<Infallible, Garbled> {
    let Shared { route, board, pulse, hints, notes } = segment.data();
    let my_bell = segment.bell(me).ok_or(Garbled)?;
    // The first route is a roll call, which only shows that everyone has sat down.
    let mut roll_call = true;
    loop {
        // 1. Wait for the turn: `sem_wait` on our own bell.
        let Some(wake) = waiter.wait(my_bell, route, hints) else { continue };
        stopwatch.woke(wake);
        let mut step = route.position();
        if route.seat_at(step) != Some(me) {
            return Err(Garbled);
        }

        // 2. Write on the board and advance the route, for as long as the next step is ours.
        let next = loop {
            if step >= MAX_STEPS {
                return Err(Garbled);
            }
            if !std::mem::take(&mut roll_call) {
                sabotage::reach(Point::BeforeWrite);
                player.act(board, step, pulse)?;
                sabotage::reach(Point::AfterWrite);
            }
            stopwatch.note_step(&notes[step]);
            route.advance(step, me);
            step += 1;
            let next = route.seat_at(step).ok_or(Garbled)?;
            if next != me && !sabotage::cheats(Point::KeepTurn) {
                break next;
            }
        };

        // 3. Hand the turn on: `sem_post` on the next bell.
        sabotage::reach(Point::BeforePost);
        segment.bell(next).ok_or(Garbled)?.ring().map_err(|_| Garbled)?;
        sabotage::reach(Point::AfterPost);
    }
}
