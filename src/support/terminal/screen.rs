//! The terminal: taking it over, drawing on it, and giving it back however the game ends.

use std::fs::File;
use std::io::{IsTerminal, Read, stdout};
use std::os::fd::AsFd;
use std::panic;
use std::time::Duration;

use nix::errno::Errno;
use nix::poll::{PollFd, PollFlags, ppoll};
use nix::sys::signal::Signal;
use nix::sys::termios::{self, LocalFlags, SetArg, SpecialCharacterIndices, Termios};
use nix::unistd::{Pid, getpgrp, tcgetpgrp};
use ratatui::backend::{Backend, CrosstermBackend};
use ratatui::buffer::Buffer;
use ratatui::layout::Rect;

use super::chrome;
use super::keys::{Decoder, Key};
use super::theme;
use crate::support::error::Error;
use crate::support::os::clock::{self, TICK};
use crate::support::os::output::Output;
use crate::support::os::signals;
use crate::support::os::terminal::{is_dumb, is_in_background};
use crate::support::terminal::style::Look;

/// The alternate screen, with the cursor hidden and pasted text marked.
const ENTER: &str = "\x1b[?1049h\x1b[?25l\x1b[?2004h";
/// And back. It clears first, for terminals that have no alternate screen.
const LEAVE: &str = "\x1b[0m\x1b[H\x1b[J\x1b[?2004l\x1b[?25h\x1b[?1049l";
const CLEAR: &[u8] = b"\x1b[2J";

/// The obstacle that the user can remove by enlarging the window.
pub const TOO_SMALL: &str = "the terminal is smaller than 80 x 24";

/// Why stdout cannot show the live view, if it cannot.
pub fn obstacle() -> Option<&'static str> {
    if !stdout().is_terminal() || is_dumb() {
        Some("stdout is not a full-screen terminal")
    } else if tcgetpgrp(stdout()) != Ok(getpgrp()) {
        Some("the program is not in the terminal's foreground")
    } else if !chrome::fits(size()) {
        Some(TOO_SMALL)
    } else {
        None
    }
}

fn size() -> Rect {
    // Some terminals report absurd sizes, and each cell costs memory.
    const LARGEST: u16 = 1000;
    let size = terminal_size::terminal_size_of(stdout());
    size.map_or(Rect::ZERO, |(w, h)| Rect::new(0, 0, w.0.min(LARGEST), h.0.min(LARGEST)))
}

pub struct Screen {
    keyboard: File,
    decoder: Decoder,
    output: Output,
    look: Look,
    /// The settings to give back, while we have the terminal.
    saved: Option<Termios>,
    /// What the terminal shows.
    shown: Buffer,
}

impl Screen {
    pub fn open() -> Result<Self, Error> {
        let keyboard = File::open("/dev/tty").map_err(terminal_error)?;
        signals::defer_suspend();
        // The message of a panic would vanish with the alternate screen. Players inherit the hook.
        let (referee, report) = (Pid::this(), panic::take_hook());
        panic::set_hook(Box::new(move |info| {
            if Pid::this() == referee {
                _ = Output::stdout().print(LEAVE);
            }
            report(info);
        }));
        Ok(Self {
            keyboard,
            decoder: Decoder::default(),
            output: Output::stdout(),
            look: Look::of_stdout(),
            saved: None,
            shown: Buffer::default(),
        })
    }

    /// Follows Ctrl-Z, `fg`, `bg` and resizes. True if the screen must be drawn anew.
    pub fn keep_up(&mut self) -> Result<bool, Error> {
        check_still_there()?;
        if signals::take_suspend_asked() {
            self.leave();
            signals::suspend();
            signals::check_quit()?;
        }
        // After a stop that we could not catch, the shell has used the terminal.
        if signals::take_continued() {
            self.leave();
        }
        if self.saved.is_none() && !is_in_background(&self.keyboard) {
            self.enter().or_else(|cause| check_still_there().and(Err(terminal_error(cause))))?;
        }
        let size = size();
        if self.saved.is_none() || size == self.shown.area {
            return Ok(false);
        }
        self.output.buffer.extend_from_slice(CLEAR);
        self.shown = Buffer::empty(size);
        Ok(true)
    }

    /// Keys come one by one and unechoed, but Ctrl-C and Ctrl-Z keep their meaning.
    fn enter(&mut self) -> nix::Result<()> {
        let saved = termios::tcgetattr(&self.keyboard)?;
        let mut settings = saved.clone();
        settings.local_flags.remove(LocalFlags::ICANON | LocalFlags::ECHO);
        settings.control_chars[SpecialCharacterIndices::VMIN as usize] = 0;
        settings.control_chars[SpecialCharacterIndices::VTIME as usize] = 0;
        termios::tcsetattr(&self.keyboard, SetArg::TCSANOW, &settings)?;
        self.output.buffer.extend_from_slice(ENTER.as_bytes());
        (self.saved, self.shown) = (Some(saved), Buffer::default());
        Ok(())
    }

    /// Errors are of no use here: a terminal that refuses has gone.
    pub fn leave(&mut self) {
        let Some(saved) = self.saved.take() else { return };
        if !std::thread::panicking() {
            _ = self.output.print(LEAVE);
        }
        if !is_in_background(&self.keyboard) {
            _ = termios::tcsetattr(&self.keyboard, SetArg::TCSANOW, &saved);
        }
    }

    /// Writes only the cells that differ from what is shown.
    pub fn draw(&mut self, paint: impl FnOnce(Rect, &mut Buffer)) -> Result<(), Error> {
        if self.saved.is_none() {
            return Ok(());
        }
        let mut next = Buffer::empty(self.shown.area);
        paint(next.area, &mut next);
        theme::adapt(&mut next, self.look);
        let changes = self.shown.diff(&next);
        if !changes.is_empty() {
            let mut backend = CrosstermBackend::new(&mut self.output.buffer);
            backend.draw(changes.into_iter()).expect("writing to memory cannot fail");
        }
        self.shown = next;
        self.output.drain().or_else(|error| check_still_there().and(Err(error)))
    }

    /// The keys that have been pressed. Never blocks.
    pub fn keys(&mut self) -> Vec<Key> {
        let mut bytes = [0; 4096];
        let count =
            if self.saved.is_some() { self.keyboard.read(&mut bytes).unwrap_or(0) } else { 0 };
        self.decoder.keys(&bytes[..count])
    }

    /// Blocks until a key or a signal comes, or for `time`.
    pub fn await_key(&self, time: Duration) {
        if self.saved.is_some() {
            let readable = PollFd::new(self.keyboard.as_fd(), PollFlags::POLLIN);
            _ = ppoll(&mut [readable], Some(time.min(TICK).into()), None);
        } else {
            clock::nap(time);
        }
    }
}

impl Drop for Screen {
    fn drop(&mut self) {
        self.leave();
    }
}

/// A closed terminal ends the game even if no SIGHUP reaches us.
fn check_still_there() -> Result<(), Error> {
    match termios::tcgetattr(stdout()) {
        Err(Errno::EIO) if signals::is_ignored(Signal::SIGHUP) => Err(terminal_error(Errno::EIO)),
        Err(Errno::EIO) => Err(Error::Quit(Signal::SIGHUP)),
        _ => Ok(()),
    }
}

fn terminal_error(cause: impl Into<std::io::Error>) -> Error {
    Error::system("use the terminal", cause, "use --format text instead of the live view")
}
