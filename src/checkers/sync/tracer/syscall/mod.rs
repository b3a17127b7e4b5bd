//! The program's system calls. Each is decoded once, by its family, into a [`Syscall`].
//!
//! `call` is what a family implements, and `dispatch` takes a call through the kernel. `request`, `files`,
//! `buffers`, `kernel_accesses`, `siblings` and `isolating` serve all families. Every other file is one.

mod buffers;
mod call;
mod descriptors;
pub mod dispatch;
mod files;
mod futex;
mod isolating;
mod kernel_accesses;
mod memory;
mod names;
mod other;
mod processes;
mod queues;
mod request;
mod siblings;
mod signals;
mod system_v;
mod time;
mod timers;
mod transfers;

use crate::checkers::sync::arch::Sysno;
use call::{Decoded, Syscall};
use request::Arguments;

const FAMILIES: [fn(Sysno, Arguments) -> Decoded; 11] = [
    futex::decode,
    memory::decode,
    system_v::decode,
    time::decode,
    timers::decode,
    signals::decode,
    processes::decode,
    transfers::decode,
    descriptors::decode,
    names::decode,
    queues::decode,
];

fn decode(number: Sysno, arguments: Arguments) -> Box<dyn Syscall> {
    let known = FAMILIES.iter().find_map(|decode| decode(number, arguments));
    known.unwrap_or_else(|| other::decode(number, arguments))
}
