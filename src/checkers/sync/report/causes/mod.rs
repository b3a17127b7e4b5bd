//! Each link of a cause as a sentence. Some come with help that restates a manual page.

mod calls;
mod conditions;
mod locks;
mod memory;
mod order;
mod races;
mod sentence;
mod waits;

use super::narrator::Narrator;
use crate::checkers::sync::model::cause::Link;
use crate::checkers::sync::model::kind::Kind;
pub use sentence::Sentence;

/// `kind` is that of the bug. Only the order that a bug needs takes two sentences.
pub fn sentences(run: &Narrator<'_>, link: &Link, kind: Kind) -> Vec<Sentence> {
    vec![match *link {
        Link::Order(ref order) => return order::needed(run, order, kind).into(),
        Link::TwoSections { unlock, taking, .. } => order::two_sections(run, unlock, taking),

        Link::NoRetest { wait } => conditions::no_retest(run, wait),
        Link::Tests { read, write } => conditions::tests(run, read, write),
        Link::OutdatedTest { read, write } => conditions::outdated_test(run, read, write),
        Link::WrongWaiter { signal, woken, passed_over } => {
            conditions::wrong_waiter(run, signal, woken, passed_over)
        }

        Link::Failed { failure, because } => calls::failed(run, failure, because),
        Link::Ended { end } => calls::ended(run, end),
        Link::Killed { sending, death, handler } => calls::killed(run, sending, death, handler),
        Link::RunsOn { exec, step } => calls::runs_on(run, exec, step),
        Link::NoExit { fork } => calls::no_exit(run, fork),
        Link::Unwaited { end, print } => calls::unwaited(run, end, print),

        Link::NullAddress { fault, address } => memory::null_address(run, fault, address),
        Link::LastRead { read, write } => memory::last_read(run, read, write),
        Link::Unsized { mapping } => memory::longer_than_its_file(run, mapping),
        Link::Unmapped { unmapping } => memory::unmapped(run, unmapping),
        Link::ReadOnly { mapping } => memory::read_only(run, mapping),
        Link::PastTheEnd { sizing, access, size } => {
            memory::past_the_end(run, sizing, access, size)
        }
        Link::PrivatePointer { write, read } => memory::private_pointer(run, write, read),
        Link::TwoObjects { mappings, removal } => memory::two_objects(run, mappings, removal),
        Link::Stale { opening } => memory::stale(run, opening),

        Link::OwnCopy { ref uses } => locks::own_copy(run, uses),
        Link::ForThreads { waiter, lock, setting } => {
            locks::for_threads(run, waiter, lock, setting)
        }
        Link::HeldAtFork { taking, fork } => locks::held_at_fork(run, taking, fork),
        Link::SetAgain { using, setting } => locks::set_again(run, using, setting),
        Link::Overwritten { lock, setting, write } => locks::overwritten(run, lock, setting, write),
        Link::TakenBack { post, undoing } => locks::taken_back(run, post, undoing),
        Link::OpenLock { setting, surplus, passing } => locks::open(run, setting, surplus, passing),
        Link::MadeTwice { post, making } => locks::made_twice(run, post, making),
        Link::OtherPost { post } => locks::other_post(run, post),

        Link::CircularWait { ref links } => waits::circular(run, links),
        Link::Held { taking, outcome } => waits::held(run, taking, outcome),
        Link::InHandler { taking, handling, wait } => {
            waits::in_handler(run, taking, handling, wait)
        }
        Link::Posts { waiter, lock, setting, ref posts, takings } => {
            waits::posts(run, (waiter, lock), setting, posts, takings)
        }
        Link::TooFew { lock, setting, count, come } => {
            waits::too_few(run, lock, setting, count, come)
        }
        Link::FullPipe { wait, ref readers } => waits::full_pipe(run, wait, readers),
        Link::OpenPipe { wait, ref writers, is_forgotten } => {
            waits::open_pipe(run, wait, writers, is_forgotten)
        }
        Link::OwnMessage { sending, receiving } => waits::own_message(run, sending, receiving),
        Link::OtherMessages { wait, others } => waits::other_messages(run, wait, others),
        Link::Unreaped { parent, ref ends, ref handlings } => {
            waits::unreaped(run, parent, ends, handlings)
        }
        Link::EarlySignal { handling, wait } => waits::early_signal(run, handling, wait),
        Link::Polls { read, write } => waits::polls(run, read, write),
        Link::Closed { step } => waits::closed(run, step),
        Link::PrivateLoop { looper } => waits::private_loop(run, looper),
        Link::Starved { wait } => waits::starved(run, wait),

        Link::Locks { race, holds, is_sure } => races::locks(run, race, holds, is_sure),
        Link::PlainFlag { read, .. } => races::plain_flag(run, read),
        Link::InLibrary(actor) => races::in_library(run, actor),
        Link::LateSetup { setup } => races::late_setup(run, setup),
        Link::EarlyPost { post, access } => races::early_post(run, post, access),
        Link::NoReply { post, access, other } => races::no_reply(run, post, access, other),
        Link::SpareValue { setting, taking } => races::spare_value(run, setting, taking),
        Link::OtherChild { wait, access, other } => races::other_child(run, wait, access, other),
        Link::OnlySleeps { sleep, access } => races::only_sleeps(run, sleep, access),
    }]
}
