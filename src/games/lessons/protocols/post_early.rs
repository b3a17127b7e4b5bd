//! The turn is handed on before the card is written.

use crate::games::lessons::player::Me;
use crate::games::lessons::step::Sem::Turn;

pub fn play(me: &mut Me) {
    for round in 0..13 {
        me.wait(Turn(me.seat));
        me.post(Turn(me.next(round)));
        me.look();
        me.write_card();
    }
}
