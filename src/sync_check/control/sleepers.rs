//! Whether a thread that is in a system call has gone to sleep there.

use std::fs;

use procfs::process::Process;

use crate::os::tracing::tracee::Tracee;
use crate::os::tracing::tracer::Tracer;

/// The kernel's letter for the thread's state. It is `S` a moment before the thread sleeps, and
/// may be so for one that then finds that it need not.
pub fn kernel_state(tracee: Tracee) -> char {
    Process::new(tracee.0.as_raw()).and_then(|it| it.stat()).map_or('X', |stat| stat.state)
}

/// It is off the processor, with no wish to be on it, and has not stopped for us.
pub fn is_at_rest(tracer: &mut Tracer, tracee: Tracee) -> bool {
    // The kernel answers this only when the thread has left the processor, or is sure not to.
    let call = fs::read(format!("/proc/{}/syscall", tracee.0));
    let is_off =
        call.map_or_else(|_| kernel_state(tracee) == 'S', |it| !it.starts_with(b"running"));
    is_off && !tracer.has_news_of(tracee)
}
