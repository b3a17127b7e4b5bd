//! The `trick-check` program.

use std::fs::File;
use std::io::{self, IsTerminal, Read};
use std::path::{Path, PathBuf};

use crate::checkers::trick::check::{Verdict, check};
use crate::support::error::Error;
use crate::support::os::output::{Output, say};
use crate::support::text::printable;

/// Some 40,000 major rounds of the referee's text.
const MAX_BYTES: u64 = 64 << 20;

const MORE_HELP: &str = "\
What is read:
  A play    A player and exactly one card, in either order: Player 2 plays KH,
            P2 10♥, player[2]: (13, Hearts). Players count from 0 or from 1.
  A score   team 1 and team 2 in one line, each followed by a number: the
            sums, the minor points or the major points of that moment.
  A winner  A line that says of one team that it wins or won.

  All other text is passed over, and so is a play that is told again.

Examples:
  ./mine | trick-check
  trick-check transcript.txt
  sync-check --judge trick-check ./mine

Exit status:
  0 all is right, 1 it cannot be read, 2 bad arguments,
  3 a wrong play, score or winner";

/// Check what a solution of the trick game printed against the rules
#[derive(clap::Parser)]
#[command(name = "trick-check", version, after_long_help = MORE_HELP)]
pub struct Args {
    /// The solution's output [default: stdin]
    file: Option<PathBuf>,
}

pub fn run(Args { file }: Args) -> Result<(), Error> {
    let bytes = read(file.as_deref().filter(|&path| path != Path::new("-")))?;
    let verdict = match encoding_rs::Encoding::for_bom(&bytes) {
        Some((encoding, _)) => check(encoding.decode(&bytes).0.as_bytes()),
        None => check(&bytes),
    };
    match verdict {
        Verdict::Right(report) => Output::stdout().print(&report),
        Verdict::Wrong(report) => Output::stdout().print(&report).and(Err(Error::Fault)),
        Verdict::Unread(message) => Err(Error::Failed(message)),
    }
}

fn read(file: Option<&Path>) -> Result<Vec<u8>, Error> {
    let (name, mut bytes) = (file.map_or("stdin".to_owned(), printable), Vec::new());
    if file.is_none() && io::stdin().is_terminal() {
        say("paste a solution's output and press Ctrl-D, or run ./mine | trick-check");
    }
    let read = match file {
        Some(path) => {
            File::open(path).and_then(|it| it.take(MAX_BYTES + 1).read_to_end(&mut bytes))
        }
        None => io::stdin().take(MAX_BYTES + 1).read_to_end(&mut bytes),
    };
    let way_out = "give a readable file with what the solution printed";
    if read.map_err(|cause| Error::system(format_args!("read {name}"), cause, way_out))? as u64
        > MAX_BYTES
    {
        return Err(Error::Failed(format!("{name} holds more than 64 MiB; play fewer rounds")));
    }
    if bytes.starts_with(b"\x7fELF") {
        return Err(Error::Failed(format!(
            "{name} is a program; pipe its output into trick-check"
        )));
    }
    Ok(bytes)
}
