//! Running a stranger's program within bounds, so that none of its processes or objects is left.

mod arch;
mod belongings;
mod descendants;
pub mod keeper;
mod listener;
mod request;
pub mod workers;
