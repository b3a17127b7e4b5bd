//! The signal actions that a process has set.

use std::collections::BTreeMap;

use nix::libc::{SA_NODEFER, SA_RESETHAND, SA_SIGINFO, SIG_DFL, SIG_IGN};

use crate::checkers::os::tracing::tracee::SignalSet;

/// The kernel's `struct sigaction`: the handler, the flags, the way back and the mask.
#[derive(Clone, Copy, Default)]
pub struct SignalAction(pub [u64; 4]);

#[derive(Clone, Default)]
pub struct SignalActions(BTreeMap<i32, SignalAction>);

impl SignalAction {
    pub fn handler(self) -> Option<u64> {
        Some(self.0[0]).filter(|&it| it != SIG_DFL as u64 && !self.ignores())
    }

    pub fn ignores(self) -> bool {
        self.0[0] == SIG_IGN as u64
    }

    /// What is added to the mask while its handler runs for `signal`.
    pub fn blocks(self, signal: i32) -> SignalSet {
        let itself = SignalSet::of((!self.has_flag(SA_NODEFER)).then_some(signal));
        SignalSet(self.0[3] | itself.0)
    }

    /// Whether its handler is given a `siginfo_t`.
    pub fn has_info(self) -> bool {
        self.has_flag(SA_SIGINFO)
    }

    fn has_flag(self, flag: i32) -> bool {
        self.0[1] as i32 & flag != 0
    }
}

impl SignalActions {
    pub fn get(&self, signal: i32) -> SignalAction {
        self.0.get(&signal).copied().unwrap_or_default()
    }

    pub fn set(&mut self, signal: i32, action: SignalAction) {
        self.0.insert(signal, action);
    }

    pub fn note_delivery(&mut self, signal: i32) {
        if self.get(signal).has_flag(SA_RESETHAND) {
            self.0.remove(&signal);
        }
    }
}
