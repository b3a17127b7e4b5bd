//! What happens to one task, apart from its system calls.
//!
//! | Part | Job |
//! |---|---|
//! | `aliasing`, `protection` | Forbids watched memory, and opens it again |
//! | `access`, `exclusive`, `recording` | Lets one access through, and records it |
//! | `private_access`, `suspension` | Which accesses to private memory count, and what runs unwatched |
//! | `threads`, `locking`, `spurious` | What the threads of a process share, and how they synchronise |
//! | `delivery` | Hides our faults and traps from the program's signal handlers |
//! | `handlers`, `errno` | Whether a search sees all that a signal handler shares |
//! | `naming`, `pointers` | What the program calls that memory, and the addresses that it keeps there |
//! | `calls`, `patching` | Catches calls of the C library, with breakpoints |
//! | `ahead`, `spin` | Gets to the next step: in the tracer, or on the processor |
//! | `life`, `waking` | Creation, exit, and the ends of waits on a futex |

pub mod access;
pub mod ahead;
pub mod aliasing;
pub mod calls;
pub mod delivery;
mod errno;
mod exclusive;
pub mod handlers;
pub mod life;
mod locking;
pub mod naming;
pub mod patching;
pub mod pointers;
pub mod private_access;
pub mod protection;
mod recording;
pub mod spin;
pub mod spurious;
pub mod suspension;
pub mod threads;
pub mod waking;
