//! What the kernel returns from a system call.

/// The kernel's private errors, for a call that it begins again: unless a handler without
/// `SA_RESTART` runs; in any case; unless any handler runs; and the same, from saved state.
pub const ERESTARTSYS: i64 = -512;
const ERESTARTNOINTR: i64 = -513;
pub const ERESTARTNOHAND: i64 = -514;
pub const ERESTART_RESTARTBLOCK: i64 = -516;

pub const fn failure(errno: i32) -> i64 {
    -(errno as i64)
}

pub fn will_restart(result: i64) -> bool {
    matches!(result, ERESTARTSYS | ERESTARTNOINTR | ERESTARTNOHAND)
}
