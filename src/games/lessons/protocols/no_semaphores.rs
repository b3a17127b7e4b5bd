//! Everybody plays when they like.

use crate::games::lessons::player::Me;

pub fn play(me: &mut Me) {
    while me.has_cards() {
        me.look();
        me.write_card();
    }
}
