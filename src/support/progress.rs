//! The progress bar of a long run.

use std::io::{self, IsTerminal, stderr};
use std::sync::Mutex;
use std::time::{Duration, Instant};

use indicatif::{ProgressBar, ProgressDrawTarget, ProgressStyle, TermLike};

use crate::support::os::output::Output;
use crate::support::os::terminal::{is_dumb, is_in_background};

/// A shorter run gets no bar.
const LONG_RUN: Duration = Duration::from_millis(500);

#[derive(Clone, Copy)]
pub struct Progress {
    pub done: u64,
    pub total: u64,
    pub unit: &'static str,
}

/// It is moved from the program's own loop: indicatif's steady tick would be a second thread.
pub struct Bar {
    wanted_since: Option<Instant>,
    shown: Option<ProgressBar>,
}

impl Bar {
    /// There is none unless stderr is a terminal on which it would not draw over the shell.
    pub fn new(wanted: bool) -> Self {
        let wanted = wanted && stderr().is_terminal() && !is_dumb() && !is_in_background(stderr());
        Self { wanted_since: wanted.then(Instant::now), shown: None }
    }

    pub fn update(&mut self, progress: Option<Progress>) {
        let (Some(since), Some(progress)) = (self.wanted_since, progress) else { return };
        // Once the work is done, its result is about to be printed where the bar is.
        if progress.done >= progress.total {
            self.remove();
        } else if since.elapsed() >= LONG_RUN {
            self.shown.get_or_insert_with(|| new_bar(progress)).set_position(progress.done);
        }
    }

    /// Takes the bar off the screen while `print` runs.
    pub fn aside(&self, print: impl FnOnce()) {
        match &self.shown {
            Some(bar) => bar.suspend(print),
            None => print(),
        }
    }

    pub fn remove(&mut self) {
        self.shown.take().inspect(|bar| bar.finish_and_clear());
    }
}

fn new_bar(progress: Progress) -> ProgressBar {
    let style =
        ProgressStyle::with_template("[{wide_bar}] {percent}% {human_pos}/{human_len} {msg}");
    let style = style.expect("the template is valid").progress_chars("=> ");
    let target = ProgressDrawTarget::term_like_with_hz(Box::new(Stderr::default()), 10);
    let bar = ProgressBar::with_draw_target(Some(progress.total), target);
    bar.with_style(style).with_message(progress.unit)
}

/// indicatif's own terminal retries its writes, so after Ctrl-S no signal could end the program.
#[derive(Debug, Default)]
struct Stderr(Mutex<String>);

impl Stderr {
    fn move_cursor(&self, cells: usize, direction: char) -> io::Result<()> {
        if cells == 0 { Ok(()) } else { self.write_str(&format!("\x1b[{cells}{direction}")) }
    }
}

impl TermLike for Stderr {
    fn width(&self) -> u16 {
        terminal_size::terminal_size_of(stderr()).map_or(80, |(width, _)| width.0)
    }

    fn move_cursor_up(&self, cells: usize) -> io::Result<()> {
        self.move_cursor(cells, 'A')
    }

    fn move_cursor_down(&self, cells: usize) -> io::Result<()> {
        self.move_cursor(cells, 'B')
    }

    fn move_cursor_right(&self, cells: usize) -> io::Result<()> {
        self.move_cursor(cells, 'C')
    }

    fn move_cursor_left(&self, cells: usize) -> io::Result<()> {
        self.move_cursor(cells, 'D')
    }

    fn write_line(&self, line: &str) -> io::Result<()> {
        self.write_str(&format!("{line}\n"))
    }

    fn write_str(&self, text: &str) -> io::Result<()> {
        _ = self.0.lock().map(|mut pending| pending.push_str(text));
        Ok(())
    }

    fn clear_line(&self) -> io::Result<()> {
        self.write_str("\r\x1b[2K")
    }

    fn flush(&self) -> io::Result<()> {
        _ = self.0.lock().map(|mut pending| Output::stderr().print(&std::mem::take(&mut *pending)));
        Ok(())
    }
}
