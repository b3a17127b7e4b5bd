//! The progress bar of a long run that prints only its summary.

use std::time::{Duration, Instant};

use indicatif::{ProgressBar, ProgressStyle};

/// A shorter run gets no bar.
const LONG_RUN: Duration = Duration::from_millis(500);

#[derive(Clone, Copy)]
pub struct Progress {
    pub done: u64,
    pub total: u64,
    pub unit: &'static str,
}

/// It is moved from the referee's own loop: indicatif's steady tick would be a second thread.
pub struct Bar {
    wanted_since: Option<Instant>,
    shown: Option<ProgressBar>,
}

impl Bar {
    pub fn new(wanted: bool) -> Self {
        Self { wanted_since: wanted.then(Instant::now), shown: None }
    }

    pub fn update(&mut self, progress: Option<Progress>) {
        let (Some(since), Some(progress)) = (self.wanted_since, progress) else { return };
        // Once the game is done, the summary is about to be printed where the bar is.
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
    ProgressBar::new(progress.total).with_style(style).with_message(progress.unit)
}
