//! The stack that the kernel hands a new program.

use nix::libc::{AT_IGNORE, AT_NULL, AT_RANDOM, AT_SYSINFO_EHDR};

use super::registers::Registers;
use crate::os::tracing::tracee::Tracee;

const WORD: u64 = 8;

/// Hides the vDSO, so that reading a clock is a system call, and replaces the kernel's random bytes.
pub fn make_repeatable(tracee: Tracee, registers: &Registers, random: [u64; 2]) -> nix::Result<()> {
    let [argument_count] = tracee.read_words(registers.stack())?;
    let mut address = registers.stack() + (argument_count + 2) * WORD;
    // The environment ends with a null, and the auxiliary vector follows.
    while tracee.read_words(address)? != [0] {
        address += WORD;
    }
    for entry in (address + WORD..).step_by(2 * WORD as usize) {
        match tracee.read_words(entry)? {
            [AT_NULL, _] => break,
            [AT_SYSINFO_EHDR, _] => tracee.write_words(entry, [AT_IGNORE])?,
            [AT_RANDOM, bytes] => tracee.write_words(bytes, random)?,
            _ => {}
        }
    }
    Ok(())
}
