//! `--judge`: a command of the user's that says whether a run has given the right result.

use std::ffi::{OsStr, OsString};
use std::process::ExitStatus;
use std::time::Duration;

use super::isolation::Isolation;
use super::model::record::{Objection, Record};
use super::tracer::shell::{ShellResult, run_shell};
use crate::support::error::Error;
use crate::support::text::{CANNOT_START, escaped};

const TIME_LIMIT: Duration = Duration::from_secs(10);
/// So many of the judge's first lines are quoted, and so many of its last.
const LINES_KEPT: usize = 4;

/// Adds the judge's objection, if it has one, to the record. `None` if the run is to be made again.
pub fn hear(
    command: &OsStr,
    arguments: &[OsString],
    record: Record,
    isolation: &mut Isolation,
) -> Result<Option<Record>, Error> {
    if !record.results().is_whole() {
        return Err(Error::Failed(
            "the program writes more than the 4 MiB that a judge can be given; give it less work"
                .to_owned(),
        ));
    }
    // The word after the command is the shell's `$0`, with which it signs its messages.
    let words = [&[command.to_owned(), "sh".into()], arguments].concat();
    let Some(result) = run_shell(&words, record.results().start(), TIME_LIMIT, isolation)? else {
        return Ok(None);
    };
    Ok(Some(Record { objection: objection(result, &record)?, ..record }))
}

fn objection(
    ShellResult { status, output }: ShellResult,
    record: &Record,
) -> Result<Option<Objection>, Error> {
    let text = String::from_utf8_lossy(&output);
    let mut lines =
        Vec::from_iter(text.lines().filter(|line| !line.trim().is_empty()).map(str::to_owned));
    if status.is_some_and(|it| is_syntax_error(it, &lines, record)) {
        return Err(Error::Failed(format!(
            "the judge has a syntax error: {}; run it by hand and fix it",
            escaped(&lines.join(" "))
        )));
    }
    if lines.len() > 2 * LINES_KEPT + 1 {
        lines.splice(LINES_KEPT..lines.len() - LINES_KEPT, ["...".to_owned()]);
    }
    match status {
        None => Err(Error::Failed(
            "the judge has not ended in 10 s; it must read its stdin, say what is wrong, and exit"
                .to_owned(),
        )),
        Some(status) if status.code().is_some_and(|it| CANNOT_START.contains(&it)) => {
            Err(Error::Failed(format!(
                "cannot start the judge: {}; give a command that runs in the program's folder",
                escaped(lines.last().map_or("not found", String::as_str))
            )))
        }
        Some(status) => Ok((!status.success()).then_some(Objection { status, lines })),
    }
}

/// Whether the judge's interpreter has refused it. A judge that only quotes the program has not.
fn is_syntax_error(status: ExitStatus, lines: &[String], record: &Record) -> bool {
    /// Shells and awk exit with 2, Perl with 255, and Python with 1.
    const MESSAGES: [(i32, &str); 5] = [
        (2, ": syntax error"),
        (255, "syntax error at "),
        (1, "syntaxerror: "),
        (1, "indentationerror: "),
        (1, "taberror: "),
    ];
    let said = lines.join("\n").to_lowercase();
    let printed = || String::from_utf8_lossy(record.results().start()).to_lowercase();
    // Python gives a traceback if it was the program's output that it could not parse.
    !said.contains("traceback")
        && MESSAGES.iter().any(|&(code, words)| {
            status.code() == Some(code) && said.contains(words) && !printed().contains(words)
        })
}
