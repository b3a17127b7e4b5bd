//! Drives the live views.

use nix::unistd::Pid;

use super::terminal::Terminal;
use super::{path, processes};

pub const SMALL: (u16, u16) = (80, 24);
pub const LARGE: (u16, u16) = (140, 40);
pub const DOWN: &str = "\x1b[B";
pub const UP: &str = "\x1b[A";

pub fn open(script: &str, size: (u16, u16)) -> Terminal {
    Terminal::open(script, &path(), size)
}

/// Seed 42, paused before its first card.
pub fn paused(prefix: &str, options: &str) -> Terminal {
    let mut terminal =
        open(&format!("{prefix} exec referee --seed 42 --delay 1h {options}"), SMALL);
    terminal.expect("has dealt");
    terminal.press(" ");
    terminal.expect("PAUSED");
    terminal
}

pub fn players(terminal: &Terminal) -> Vec<(String, Pid)> {
    processes::players_of(Pid::from_raw(terminal.pid()))
}

/// The words of a process's row on a small screen: name, pid, semaphore, and its state's first.
pub fn row(terminal: &Terminal, name: &str) -> Vec<String> {
    let text = terminal.text();
    let rows = text.lines().skip_while(|line| !line.contains("Processes"));
    let line = rows.filter_map(|line| line.split('│').nth(1)).find(|cell| cell.contains(name));
    let words = line.unwrap_or_default().split_whitespace().skip_while(|&word| word != name);
    words.map(str::to_owned).chain(std::iter::repeat(String::new())).take(4).collect()
}
