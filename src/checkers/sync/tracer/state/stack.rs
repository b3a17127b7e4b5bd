//! The call stack of one task, read with the program's symbols.

use super::tasks::thread::Thread;
use crate::checkers::sync::model::library::Function;
use crate::checkers::sync::symbols::code_map::CodeMap;
use crate::checkers::sync::symbols::stacks::{Symbols, Visible, Whereabouts};

pub struct Stack<'a> {
    pub(super) symbols: &'a mut Symbols,
    pub(super) thread: &'a Thread,
    pub(super) code: &'a mut CodeMap,
}

impl Stack<'_> {
    pub fn whereabouts(self) -> Whereabouts {
        let Self { symbols, thread, code } = self;
        symbols
            .walk(thread.tracee().0, code, &thread.registers(), |it| thread.page_cache().word(it))
    }

    /// The variables that are in scope in any frame.
    pub fn variables(self) -> Vec<Visible> {
        let Self { symbols, thread, code } = self;
        let word = |address| thread.page_cache().word(address);
        symbols.variables(thread.tracee().0, code, &thread.registers(), word)
    }

    /// Those of every frame: the function, the name and the address.
    pub fn int_parameters(self) -> Vec<(String, String, u64)> {
        let Self { symbols, thread, code } = self;
        let word = |address| thread.page_cache().word(address);
        symbols.int_parameters((thread.tracee().0, code, &thread.registers()), word)
    }

    pub fn return_addresses(self) -> Vec<u64> {
        let Self { symbols, thread, code } = self;
        let word = |address| thread.page_cache().word(address);
        symbols.return_addresses(thread.tracee().0, code, &thread.registers(), word)
    }

    /// The address and the stack pointer with which the frame at `depth` goes on after its call.
    pub fn way_back_to(self, depth: usize) -> Option<(u64, u64)> {
        let Self { symbols, thread, code } = self;
        let word = |address| thread.page_cache().word(address);
        symbols.way_back_to(depth, (thread.tracee().0, code, &thread.registers()), word)
    }

    /// For each loop that the task is in, the innermost first: the addresses at which it is left.
    pub fn loop_exits(self) -> Vec<Vec<u64>> {
        let Self { symbols, thread, code } = self;
        let word = |address| thread.page_cache().word(address);
        symbols.loop_exits((thread.tracee().0, code, &thread.registers()), word)
    }

    /// The local variable that has `address` in it.
    pub fn local_at(self, address: u64) -> Option<Visible> {
        let Self { symbols, thread, code } = self;
        let word = |address| thread.page_cache().word(address);
        symbols.local_at(address, (thread.tracee().0, code, &thread.registers()), word)
    }

    /// The functions of the C library that get a breakpoint, with their addresses.
    pub fn library_functions(self) -> Vec<(u64, Function)> {
        self.symbols.library_functions(self.thread.tracee().0, self.code)
    }
}
