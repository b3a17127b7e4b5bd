//! The report on giving up.

use crate::games::table::PostMortem;
use crate::games::table::snapshot::Process;
use crate::support::os::output::say;

/// `replay` is the command that plays the game again.
pub fn report(PostMortem { faults, fruitless, table, kernel_states }: &PostMortem, replay: &str) {
    for fault in faults {
        say(&match fruitless {
            Some(count) => format!("{fault}; giving up after {count} starts with no play"),
            None => format!("{fault}; giving up (--on-fault abort)"),
        });
    }
    let mut text = format!("the table as it stood:\n  it was {}'s turn", table.turn_holder);
    for (Process { seat, pid, semaphore, .. }, state) in table.processes.iter().zip(kernel_states) {
        let pid = pid.map_or("-".to_owned(), |pid| pid.to_string());
        let state = state.as_deref().unwrap_or("dead");
        text += &format!("\n  {seat:<11} pid {pid:<7} semaphore {semaphore}  state {state}");
    }
    say(&format!("{text}\n  replay: {replay}"));
}
