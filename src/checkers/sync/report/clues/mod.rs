//! Each clue as a sentence, and the help that it is evidence for.

mod calls;
mod guards;
mod locks;
mod memory;
mod order;
mod reason;
mod waits;

use super::narrator::Narrator;
use crate::checkers::sync::model::clue::Clue;
use reason::Reason;

pub fn reason(it: &Narrator<'_>, clue: &Clue) -> Reason {
    match *clue {
        Clue::Failed { failure, because } => calls::failed(it, failure, because),
        Clue::RunsOn { exec, step } => calls::runs_on(it, exec, step),
        Clue::NoExit { fork } => calls::no_exit(it, fork),
        Clue::Killed { sending, death, handler } => calls::killed(it, sending, death, handler),
        Clue::GaveUp { end } => calls::gave_up(it, end),
        Clue::InLibrary(actor) => memory::in_library(it, actor),
        Clue::Unsized { mapping } => memory::longer_than_its_file(it, mapping),
        Clue::Unmapped { unmapping } => memory::unmapped(it, unmapping),
        Clue::ReadOnly { mapping } => memory::read_only(it, mapping),
        Clue::Unwritten { read } => memory::unwritten(it, read),
        Clue::TwoObjects { mappings, removal } => memory::two_objects(it, mappings, removal),
        Clue::PastTheEnd { sizing, access, size } => memory::past_the_end(it, sizing, access, size),
        Clue::StrayPointer { write, read } => memory::stray_pointer(it, write, read),
        Clue::Stale { opening } => memory::stale(it, opening),
        Clue::HeldAtFork { taking, fork } => locks::held_at_fork(it, taking, fork),
        Clue::OwnCopy { ref uses } => locks::own_copy(it, uses),
        Clue::ForThreads { waiter, lock, setting } => locks::for_threads(it, waiter, lock, setting),
        Clue::SetAgain { taking, setting } => locks::set_again(it, taking, setting),
        Clue::TakenBack { post, undoing } => locks::taken_back(it, post, undoing),
        Clue::OpenLock { setting, surplus, passing } => locks::open(it, setting, surplus, passing),
        Clue::Circle { ref links } => waits::circle(it, links),
        Clue::Kept { taking, fate, is_given_back } => waits::kept(it, taking, fate, is_given_back),
        Clue::FullPipe { wait, ref readers } => waits::full_pipe(it, wait, readers),
        Clue::OpenPipe { wait, ref writers } => waits::open_pipe(it, wait, writers),
        Clue::Unreaped { parent, ref ends, ref handlings } => {
            waits::unreaped(it, parent, ends, handlings)
        }
        Clue::EarlySignal { handling, wait } => waits::early_signal(it, handling, wait),
        Clue::History { waiter, lock, setting, ref posts, takings } => {
            waits::history(it, (waiter, lock), setting, posts, takings)
        }
        Clue::Overwritten { lock, setting, write } => locks::overwritten(it, lock, setting, write),
        Clue::UnheardPost { post, making } => locks::unheard_post(it, post, making),
        Clue::TooFew { lock, setting, count, come } => {
            waits::too_few(it, lock, setting, count, come)
        }
        Clue::OtherMessages { wait, others } => waits::other_messages(it, wait, others),
        Clue::Starved { wait } => waits::starved(it, wait),
        Clue::Loop { looper, read, write } => waits::in_loop(it, looper, read, write),
        Clue::Crossings { ref pairs, other_way, gap, sleep } => {
            order::crossings(it, pairs, other_way, gap, sleep)
        }
        Clue::TooSoon { step, missing, other_way, sleep } => {
            order::too_soon(it, step, missing, other_way, sleep)
        }
        Clue::Race(race) => order::race(it, race),
        Clue::Guards { race, sides } => guards::guards(it, race, sides),
    }
}
