//! The command that repeats a run.

use std::ffi::OsString;

use humantime::format_duration;

use crate::checkers::sync::model::bug::{Repeat, Repetition, Symptom};
use crate::checkers::sync::model::cause::Link;
use crate::checkers::sync::model::evidence::Evidence;
use crate::checkers::sync::model::fact::Fact;
use crate::checkers::sync::model::schedule::{LONGEST_SCHEDULE, Schedule};
use crate::checkers::sync::model::status::ExpectedStatus;
use crate::checkers::sync::settings::{DEFAULT_TIME, DEFAULT_TIMEOUT, Settings};
use crate::support::text::shell_line;

pub fn commands(settings: &Settings, seed: u64, symptom: &Symptom, repeat: &Repeat) -> Vec<String> {
    let schedule = Some(&repeat.schedule).filter(|_| repeat.repetition != Repetition::Fails);

    match symptom {
        Symptom::Output { other_seed, other_schedule, .. } => {
            [(*other_seed, Some(other_schedule)), (seed, schedule)]
                .map(|it| command(settings, Runs::One(it.0, it.1), true))
                .into()
        }
        // It takes the other schedules to know of the handler.
        Symptom::Warning(_, links) if matches!(links[0], Link::Killed { .. }) => {
            vec![command(settings, Runs::All, false)]
        }
        _ => vec![command(settings, Runs::One(seed, schedule), false)],
    }
}

/// Why the command may not bring the bug about.
pub fn doubt(evidence: Evidence<'_>, repeat: &Repeat) -> Option<String> {
    let reason = (repeat.repetition == Repetition::Fails).then(|| likely_reason(evidence))?;
    Some(format!(
        "the program did not repeat this under the same schedule, so the command below may not either. Most likely {reason}"
    ))
}

/// Why a program does not repeat.
pub fn likely_reason(evidence: Evidence<'_>) -> &'static str {
    if evidence.program.imports.iter().any(|it| it.contains("random_device")) {
        "it uses std::random_device"
    } else if evidence.facts().any(|it| *it.2 == Fact::ReadsRandomDevice) {
        "it reads /dev/urandom"
    } else {
        "it depends on its processor time, or on something else outside the run"
    }
}

pub enum Runs<'a> {
    /// With no schedule, in that of its seed.
    One(u64, Option<&'a Schedule>),
    All,
}

/// With every option that affects the run. Two runs that are to be compared need `--log`.
pub fn command(settings: &Settings, runs: Runs<'_>, with_log: bool) -> String {
    let mut words: Vec<OsString> = vec!["sync-check".into()];
    let mut add = |option: &str, value: Option<OsString>| {
        words.extend([option.into()].into_iter().chain(value))
    };
    let (seed, schedule, count) = match runs {
        Runs::One(seed, schedule) => (seed, schedule.map(Schedule::to_string), 1),
        Runs::All => (settings.seed, None, settings.runs),
    };
    add("--seed", Some(seed.to_string().into()));
    let is_wanted = settings.order.is_some() || settings.all || settings.watch;
    match schedule.filter(|it| it.len() <= LONGEST_SCHEDULE || is_wanted) {
        Some(schedule) => add("--order", Some(schedule.into())),
        None if settings.all && count > 1 => add("--all", None),
        None => add("--runs", Some(count.to_string().into())),
    }
    for (option, time, default) in
        [("--time", settings.time, DEFAULT_TIME), ("--timeout", settings.timeout, DEFAULT_TIMEOUT)]
    {
        if time != default {
            add(option, Some(format_duration(time).to_string().into()));
        }
    }
    if settings.status != ExpectedStatus::default() {
        add("--status", Some(settings.status.to_string().into()));
    }
    settings.input.iter().for_each(|path| add("--input", Some(path.into())));
    settings.output.iter().for_each(|path| add("--output", Some(path.into())));
    settings.judge.iter().for_each(|judge| add("--judge", Some(judge.clone())));
    settings.firsts.iter().for_each(|first| add("--first", Some(first.clone())));
    settings.injection.iter().for_each(|injection| add("--inject", Some(injection.name().into())));
    settings.ignored.iter().for_each(|ignore| add("--ignore", Some(ignore.to_string().into())));
    for (option, is_given) in [
        ("--same-output", settings.same_output),
        ("--tty", settings.tty),
        ("--keep-files", settings.keep_files),
        ("--strict", settings.strict),
        ("--log", with_log),
    ] {
        if is_given {
            add(option, None);
        }
    }
    let folder = settings.folder.as_ref().filter(|it| it.as_os_str() != ".");
    let entering = folder.map_or(String::new(), |it| format!("cd {} && ", shell_line([it])));
    entering + &shell_line(words.iter().chain(&settings.command))
}
