//! Calls that block in the kernel with a time limit. The kernel is told to wait for ever; when the
//! program's clock says so, the call is interrupted and made again with a limit of zero.

use std::time::Duration;

use nix::libc;
use syscalls::Sysno;

use super::virtual_time::read_time;
use crate::sync_check::control::clock::Fraction;
use crate::sync_check::control::task::Call;
use crate::sync_check::control::world::World;
use crate::sync_check::order::schedule::TaskId;

#[derive(Clone, Copy)]
enum Limit {
    Millis,
    Span(Fraction),
    /// The same, and the kernel writes back what is left.
    Countdown(Fraction),
    Date,
}

/// Which argument it is, too.
fn limit_of(number: Sysno) -> Option<(usize, Limit)> {
    Some(match number {
        Sysno::poll => (2, Limit::Millis),
        Sysno::epoll_wait | Sysno::epoll_pwait => (3, Limit::Millis),
        Sysno::rt_sigtimedwait => (2, Limit::Span(Fraction::Nanos)),
        Sysno::semtimedop | Sysno::epoll_pwait2 => (3, Limit::Span(Fraction::Nanos)),
        Sysno::ppoll => (2, Limit::Countdown(Fraction::Nanos)),
        Sysno::pselect6 => (4, Limit::Countdown(Fraction::Nanos)),
        Sysno::select => (4, Limit::Countdown(Fraction::Micros)),
        Sysno::mq_timedsend | Sysno::mq_timedreceive => (4, Limit::Date),
        _ => return None,
    })
}

/// No limit, or one that the kernel will refuse, is left as it is.
pub fn before(world: &World<'_>, id: TaskId, call: &mut Call, arguments: &mut [u64; 6]) {
    let Some((index, limit)) = limit_of(call.number) else { return };
    let time = match limit {
        Limit::Millis => u64::try_from(call.int(index)).ok().map(Duration::from_millis),
        Limit::Span(unit) | Limit::Countdown(unit) => {
            read_time(world, id, call.arguments[index], unit).ok()
        }
        Limit::Date => read_time(world, id, call.arguments[index], Fraction::Nanos).ok(),
    };
    let Some(time) = time else { return };
    let deadline = world.clock.deadline(libc::CLOCK_REALTIME, time, matches!(limit, Limit::Date));
    let has_expired = *call.deadline.get_or_insert(deadline) <= world.clock.now;
    let zero = world.tasks[&id].registers.lowest_used_stack() - size_of::<libc::timespec>() as u64;
    arguments[index] = match (limit, has_expired) {
        (Limit::Millis, false) => u64::MAX,
        (Limit::Millis, true) | (_, false) => 0,
        (_, true) => world.write(id, zero, [0, 0]).map_or(arguments[index], |()| zero),
    };
}

pub fn after(world: &World<'_>, id: TaskId, call: &Call) {
    if let (Some((index, Limit::Countdown(unit))), Some(deadline)) =
        (limit_of(call.number), call.deadline)
    {
        _ = world.write(id, call.arguments[index], unit.encode(world.clock.until(deadline)));
    }
}
