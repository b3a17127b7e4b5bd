//! What happens to one task, apart from its system calls.
//!
//! | Part | Job |
//! |---|---|
//! | `aliasing`, `access`, `exclusive`, `recording` | Forbids shared memory, lets one access through, and records it |
//! | `naming`, `pointers` | What the program calls that memory, and the addresses that it keeps there |
//! | `calls`, `patching` | Catches calls of the C library, with breakpoints |
//! | `ahead`, `spin` | Gets to the next step: in the tracer, or on the processor |
//! | `life`, `waking` | Births, deaths, and the ends of waits on a futex |

pub mod access;
pub mod ahead;
pub mod aliasing;
pub mod calls;
mod exclusive;
pub mod life;
mod naming;
pub mod patching;
pub mod pointers;
mod recording;
pub mod spin;
pub mod waking;
