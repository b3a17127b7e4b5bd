//! One semaphore, which starts at 1, is a mutex around the table.

use crate::games::lessons::player::Me;
use crate::games::lessons::step::Sem::Mutex;

pub fn play(me: &mut Me) {
    while me.has_cards() {
        me.wait(Mutex);
        me.look();
        me.write_card();
        me.post(Mutex);
    }
}
