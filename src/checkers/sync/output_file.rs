//! `--output`: a file that takes the place of stdout.

use std::io::{self, BufRead, BufReader};
use std::path::Path;

use super::isolation::Isolation;
use super::model::record::{OutputFile, Printed};
use crate::support::error::Error;
use crate::support::os::signals::check_quit;
use crate::support::text::printable;

/// Only a file with holes can be longer than what a run may write.
const LONGEST: u64 = 1 << 30;

/// Makes the file absent for the run that is about to start.
pub fn hide(path: &Path, isolation: &mut Isolation) -> Result<(), Error> {
    isolation.files.hide_output(path).map_err(|cause| {
        let way_out = "give --output the file that the program writes its results to";
        Error::system(format_args!("use {}", printable(path)), cause, way_out)
    })
}

/// The file as a run has left it. It is empty if the run has not made it, or has not ended.
pub fn read(path: &Path, has_ended: bool, isolation: &Isolation) -> Result<OutputFile, Error> {
    let (name, mut content) = (printable(path), Printed::default());
    let unreadable = |cause: io::Error| {
        Error::system(
            format_args!("read {name}"),
            cause,
            "let the program make it readable, as with mode 0644",
        )
    };
    if has_ended && let Some(file) = isolation.files.open_output().map_err(unreadable)? {
        if file.metadata().map_err(unreadable)?.len() > LONGEST {
            return Err(Error::Failed(format!(
                "{name} holds more than 1 GiB; give the program less work"
            )));
        }
        let mut reader = BufReader::new(file);
        while let bytes @ [_, ..] = reader.fill_buf().map_err(unreadable)? {
            check_quit()?;
            let count = bytes.len();
            content.add(bytes);
            reader.consume(count);
        }
    }
    Ok(OutputFile { name, content })
}
