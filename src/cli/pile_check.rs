//! The `pile-check` program.

use crate::error::Error;

/// Check solutions of the pile game
#[derive(clap::Parser)]
#[command(name = "pile-check", version)]
pub struct Args {}

pub fn run(_: Args) -> Result<(), Error> {
    Err(Error::Usage("pile-check has no checks yet".to_owned()))
}
