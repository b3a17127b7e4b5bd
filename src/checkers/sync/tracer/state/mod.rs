//! All that a run remembers. Each file owns one part, and nothing else can change its fields.
//!
//! `machine` holds the parts together, and `current` is the machine as one task sees it, with
//! its reads and writes in `task_memory`.

pub mod breakpoints;
pub mod buffers;
pub mod caught_call;
pub mod clock;
pub mod current;
pub mod footprints;
pub mod journal;
pub mod known_names;
pub mod leftovers;
pub mod locks;
pub mod loops;
pub mod machine;
pub mod memory;
pub mod page_cache;
pub mod results;
pub mod shared_copy;
pub mod space;
pub mod stored_pointers;
pub mod task;
mod task_memory;
pub mod tasks;
pub mod thread;
pub mod timers;
