//! Runs a shell command in a pseudo-terminal and reads its screen.

use std::io::{Read, Write};
use std::num::NonZeroU16;
use std::os::fd::AsFd;
use std::process::{Child, ExitStatus};
use std::time::{Duration, Instant};

use nix::poll::{PollFd, PollFlags, poll};
use nix::sys::termios::{LocalFlags, tcgetattr};
use pty_process::Size;
use pty_process::blocking::{Command, Pty};

/// `scripts/aarch64.sh` builds the tests for a machine that is a hundred times as slow.
pub const WATCHDOG: Duration =
    Duration::from_secs(if option_env!("EMULATED").is_some() { 900 } else { 240 });

pub struct Terminal {
    pty: Option<Pty>,
    child: Child,
    parser: vt100::Parser,
    /// The latest read brought something.
    is_flowing: bool,
    /// Every byte that has reached the terminal.
    pub received: Vec<u8>,
}

impl Terminal {
    pub fn open(script: &str, path: &str, (columns, rows): (u16, u16)) -> Self {
        let (pty, pts) = pty_process::blocking::open().unwrap();
        pty.resize(Size::new(rows, columns)).unwrap();
        let shell = Command::new("/bin/sh").args(["-c", script]).env_clear();
        let shell = shell.envs([("PATH", path), ("TERM", "xterm-256color"), ("LANG", "C.UTF-8")]);
        let (child, parser) =
            (shell.spawn(pts).unwrap(), vt100::Parser::new(cells(rows), cells(columns), 0));
        Self { pty: Some(pty), child, parser, is_flowing: false, received: Vec::new() }
    }

    pub fn pid(&self) -> i32 {
        self.child.id().cast_signed()
    }

    pub fn press(&mut self, keys: &str) {
        self.pty().write_all(keys.as_bytes()).unwrap();
    }

    pub fn resize(&mut self, (columns, rows): (u16, u16)) {
        self.parser.screen_mut().set_size(cells(rows), cells(columns));
        self.pty().resize(Size::new(rows, columns)).unwrap();
    }

    /// Closes the window.
    pub fn hang_up(&mut self) {
        (self.pty, self.is_flowing) = (None, false);
    }

    pub fn screen(&self) -> &vt100::Screen {
        self.parser.screen()
    }

    pub fn text(&self) -> String {
        self.screen().contents()
    }

    pub fn is_restored(&self) -> bool {
        let modes = tcgetattr(self.pty()).unwrap().local_flags;
        modes.contains(LocalFlags::ICANON | LocalFlags::ECHO | LocalFlags::ISIG)
            && !self.screen().alternate_screen()
            && !self.screen().hide_cursor()
    }

    /// Waits until `text` is on the screen, and returns the screen.
    pub fn expect(&mut self, text: &str) -> String {
        self.until(text, |terminal| terminal.text().contains(text));
        self.text()
    }

    pub fn until(&mut self, what: &str, mut is_done: impl FnMut(&mut Self) -> bool) {
        let start = Instant::now();
        while self.is_in_mid_frame() || !is_done(self) {
            assert!(start.elapsed() < WATCHDOG, "never saw {what:?} in:\n{}", self.text());
            self.read(5);
        }
    }

    /// Reads until nothing has come for a while, and returns the screen.
    pub fn settle(&mut self) -> String {
        self.until("a still screen", |terminal| !terminal.read(200));
        self.text()
    }

    pub fn finish(&mut self) -> ExitStatus {
        self.until("the end", |terminal| terminal.child.try_wait().unwrap().is_some());
        self.settle();
        self.child.wait().unwrap()
    }

    /// A frame can arrive in pieces. Each ends by resetting the style.
    fn is_in_mid_frame(&self) -> bool {
        self.is_flowing && self.screen().alternate_screen() && !self.received.ends_with(b"\x1b[0m")
    }

    fn pty(&self) -> &Pty {
        self.pty.as_ref().expect("the terminal is closed")
    }

    /// True if something came within `millis`.
    fn read(&mut self, millis: u8) -> bool {
        let Some(mut pty) = self.pty.as_ref() else { return false };
        let mut bytes = [0; 1 << 16];
        let is_ready = poll(&mut [PollFd::new(pty.as_fd(), PollFlags::POLLIN)], millis) == Ok(1);
        let count = if is_ready { pty.read(&mut bytes).unwrap_or(0) } else { 0 };
        self.parser.process(&bytes[..count]);
        self.received.extend(&bytes[..count]);
        self.is_flowing = count > 0;
        self.is_flowing
    }
}

impl Drop for Terminal {
    fn drop(&mut self) {
        _ = self.child.kill();
        _ = self.child.wait();
    }
}

fn cells(count: u16) -> NonZeroU16 {
    NonZeroU16::new(count).expect("a terminal has at least one cell")
}
