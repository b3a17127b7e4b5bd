//! The programs: arguments in, exit status out. Nothing else knows of `clap`.

#[cfg(all(feature = "checkers", target_pointer_width = "64"))]
mod check_options;
mod generate;
mod pile;
#[cfg(feature = "checkers")]
mod pile_check;
#[cfg(all(feature = "checkers", target_pointer_width = "64"))]
mod plan;
mod run;
#[cfg(all(feature = "checkers", target_pointer_width = "64"))]
mod sync_check;
mod table;
mod trick;
#[cfg(feature = "checkers")]
mod trick_check;
mod values;

use std::process::ExitCode;

use run::exit_status;

/// Runs `referee`, the trick game, on this process's arguments.
///
/// Like its siblings, it is a whole program: it takes over signals, and may end the process by
/// one. It also forks, so call it from `main` with no other thread running.
pub fn referee() -> ExitCode {
    exit_status(trick::run)
}

/// Runs `pile-game` on this process's arguments. See [`referee`] for the conditions.
pub fn pile_game() -> ExitCode {
    exit_status(pile::run_at_table)
}

/// Runs `cards` on this process's arguments. See [`referee`] for the conditions.
pub fn cards() -> ExitCode {
    exit_status(pile::run_solo)
}

/// Runs `pile-check` on this process's arguments. See [`referee`] for the conditions.
#[cfg(feature = "checkers")]
pub fn pile_check() -> ExitCode {
    run::exit_status_of_checker(pile_check::run)
}

/// Runs `sync-check` on this process's arguments. See [`referee`] for the conditions.
#[cfg(feature = "checkers")]
pub fn sync_check() -> ExitCode {
    #[cfg(target_pointer_width = "64")]
    if crate::checkers::sync::IS_SUPPORTED {
        return run::exit_status_of_checker(sync_check::run);
    }
    eprintln!(
        "sync-check: only x86-64 and aarch64 programs can be checked; run this on such a machine"
    );
    ExitCode::FAILURE
}

/// Runs `trick-check` on this process's arguments. See [`referee`] for the conditions.
#[cfg(feature = "checkers")]
pub fn trick_check() -> ExitCode {
    exit_status(trick_check::run)
}
