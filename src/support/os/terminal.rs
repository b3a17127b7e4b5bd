//! What is known of the terminal.

use std::env;
use std::io::{IsTerminal, stdout};
use std::os::fd::AsFd;
use std::os::fd::OwnedFd;

use nix::fcntl::{FcntlArg, FdFlag, fcntl};
use nix::pty::{OpenptyResult, Winsize, openpty};
use nix::sys::termios;
use nix::unistd::{getpgrp, tcgetpgrp};

pub fn is_in_background(terminal: impl AsFd) -> bool {
    tcgetpgrp(terminal).is_ok_and(|foreground| foreground != getpgrp())
}

/// The terminal understands no escape sequences.
pub fn is_dumb() -> bool {
    setting("TERM").is_some_and(|term| term == "dumb")
}

pub fn stdout_has_colour() -> bool {
    // `anstyle_query` takes DEC's terminals for colour ones.
    let is_monochrome = setting("TERM").is_some_and(|term| term.starts_with("vt"));
    stdout().is_terminal()
        && anstyle_query::term_supports_color()
        && !anstyle_query::no_color()
        && !is_monochrome
}

/// A variable of the environment that is set and not empty.
pub fn setting(name: &str) -> Option<String> {
    let value = env::var_os(name).filter(|value| !value.is_empty())?;
    Some(value.to_string_lossy().into_owned())
}

/// Our end of a new terminal that changes no byte, and the program's.
pub fn open_plain_terminal() -> nix::Result<(OwnedFd, OwnedFd)> {
    let size = Winsize { ws_row: 24, ws_col: 80, ws_xpixel: 0, ws_ypixel: 0 };
    let OpenptyResult { master, slave } = openpty(&size, None)?;
    let mut modes = termios::tcgetattr(&slave)?;
    termios::cfmakeraw(&mut modes);
    termios::tcsetattr(&slave, termios::SetArg::TCSANOW, &modes)?;
    [&master, &slave]
        .into_iter()
        .try_for_each(|end| fcntl(end, FcntlArg::F_SETFD(FdFlag::FD_CLOEXEC)).map(drop))?;
    Ok((master, slave))
}
