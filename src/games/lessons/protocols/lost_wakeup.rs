//! A player looks, then says that it sleeps. It is posted only if it has said so.

use crate::games::lessons::player::Me;
use crate::games::lessons::step::Sem::Alarm;

pub fn play(me: &mut Me) {
    for round in 0..13 {
        while !me.look().is_my_turn {
            me.say_asleep(true);
            me.wait(Alarm(me.seat));
            me.say_asleep(false);
        }
        me.write_card();
        if me.sees_asleep(me.next(round)) {
            me.post(Alarm(me.next(round)));
        }
    }
}
