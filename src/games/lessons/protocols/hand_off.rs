//! The table's own protocol: a semaphore for each process. The opener's starts at 1.

use crate::games::lessons::player::Me;
use crate::games::lessons::step::Sem::Turn;

pub fn play(me: &mut Me) {
    for round in 0..13 {
        me.wait(Turn(me.seat));
        me.look();
        me.write_card();
        me.post(Turn(me.next(round)));
    }
}
