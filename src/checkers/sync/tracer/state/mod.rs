//! All that a run remembers. Each part owns its state, and only its methods can change that.
//!
//! | Part | Owns |
//! |---|---|
//! | `tasks/` | The threads and processes, and the `ptrace` connection to them |
//! | `memory/` | The watched memory, and the address spaces that map it |
//! | `clock/` | The virtual time, and the timers |
//! | `files/` | The program's output, and the names and objects that it has made |
//! | `signals`, `locks` | The signals that are yet to be noticed; what the kernel keeps for locks |
//! | `journal`, `footprints/` | The trace; the effects of the step that is being taken |
//!
//! `machine` holds the parts together for the scheduling loop. The code that handles one task gets
//! a `current` instead, and imports a trait for each part that it needs. No part knows another's fields.

pub mod clock;
pub mod current;
pub mod files;
pub mod footprints;
pub mod journal;
pub mod locks;
pub mod machine;
pub mod memory;
mod pruning;
pub mod random;
pub mod results;
pub mod serials;
pub mod signals;
pub mod stack;
pub mod tasks;
