//! `--each`: a check of each program in its own folder.

use std::env::set_current_dir;
use std::path::{Path, PathBuf};

use super::check::examine;
use super::input::Input;
use super::report::result::CheckResult;
use super::report::rows::Rows;
use super::settings::Settings;
use crate::checkers::grading::class::{Class, NO_ANSWER};
use crate::checkers::os::program::keeper::Keeper;
use crate::support::error::Error;
use crate::support::os::affinity::Affinity;
use crate::support::os::output::Output;
use crate::support::text::printable;

/// `settings.command` holds only their arguments. `Error::Fault` unless all pass.
pub fn check_each(settings: &Settings, programs: &[PathBuf], jobs: usize) -> Result<(), Error> {
    let (input, mut rows) =
        (Input::open(settings.input.as_deref())?, Rows::new(settings, programs));
    let class = Class::new(programs.len(), jobs)?;
    let examine = |index: usize, keeper: &Keeper| {
        // A check stays on one processor, so two on the same one would never part.
        let mut affinity = Affinity::of_this_process();
        if jobs > 1 && programs.len() > 1 {
            affinity.pin(
                affinity.allowed().get(keeper.slot % affinity.allowed().len().max(1)).copied(),
            );
        }
        serde_json::to_vec(&check_one(settings, &programs[index], &input)).unwrap_or_default()
    };
    class.check(examine, |index, answer| {
        let result = serde_json::from_slice(answer);
        rows.add(&programs[index], &result.unwrap_or(CheckResult::failed(NO_ANSWER.to_owned())))
    })?;
    Output::stdout().print(&rows.ending())?;
    if rows.have_all_passed() { Ok(()) } else { Err(Error::Fault) }
}

fn check_one(settings: &Settings, program: &Path, input: &Input) -> CheckResult {
    let folder = program.parent().filter(|it| !it.as_os_str().is_empty()).unwrap_or(Path::new("."));
    let name = Path::new(".").join(program.file_name().unwrap_or_default());
    let command = [name.into()].into_iter().chain(settings.command.iter().cloned()).collect();
    let settings = Settings { command, folder: Some(folder.to_owned()), ..settings.clone() };
    let entered = set_current_dir(folder).map_err(|cause| {
        Error::system(format_args!("enter {}", printable(folder)), cause, "check the path")
    });
    entered.and_then(|()| examine(&settings, input)).unwrap_or_else(|error| match error {
        Error::Failed(message) => CheckResult::failed(message),
        _ => CheckResult::failed(NO_ANSWER.to_owned()),
    })
}
