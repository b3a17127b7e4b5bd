//! A lock lies between each two neighbours, and a player takes those on both its sides.

use crate::games::lessons::player::Me;
use crate::games::lessons::step::Sem::Lock;

pub fn play(me: &mut Me) {
    while me.has_cards() {
        me.wait(Lock(me.seat));
        me.wait(Lock(me.seat.after(1)));
        if me.look().is_my_turn {
            me.write_card();
        }
        me.post(Lock(me.seat.after(1)));
        me.post(Lock(me.seat));
    }
}
