//! `sync-check`: runs another program in many orders of its processes, and reports what goes wrong.
//!
//! | Part | Job |
//! |---|---|
//! | [`order`] | Pure logic: the trace of a run, its races, and who goes next |
//! | `x86` | Registers and instructions |
//! | `code` | From addresses to source lines |
//! | `control` | One run, one step at a time |
//! | `report` | From a run's record to faults, and from those to text |
//! | `check` | The loop over the runs |

#![cfg_attr(not(target_arch = "x86_64"), allow(dead_code))]

#[cfg(target_arch = "x86_64")]
mod check;
#[cfg(target_arch = "x86_64")]
mod code;
#[cfg(target_arch = "x86_64")]
mod control;
mod input;
mod order;
#[cfg(target_arch = "x86_64")]
mod report;
pub mod settings;
#[cfg(target_arch = "x86_64")]
mod x86;

#[cfg(target_arch = "x86_64")]
pub use check::check;

#[cfg(not(target_arch = "x86_64"))]
pub fn check(_: &settings::Settings) -> Result<(), crate::error::Error> {
    let message = "only x86-64 programs can be checked; run this on such a machine";
    Err(crate::error::Error::Failed(message.to_owned()))
}
