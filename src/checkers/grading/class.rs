//! Checks many programs side by side, and reports them in the order given. Both checkers do that.

use std::collections::HashMap;

use crate::checkers::os::program::keeper::Keeper;
use crate::checkers::os::program::workers::Workers;
use crate::support::error::Error;
use crate::support::os::output::Output;
use crate::support::os::signals;
use crate::support::progress::{Bar, Progress};

pub const NO_ANSWER: &str = "its checker was ended: does it signal its parent?";

pub struct Class {
    pub workers: Workers,
    size: usize,
    jobs: usize,
    bar: Bar,
}

impl Class {
    pub fn new(size: usize, jobs: usize) -> Result<Self, Error> {
        let workers = Workers::new()
            .map_err(|cause| Error::system("adopt orphans", cause, "allow the prctl call"))?;
        Ok(Self { workers, size, jobs, bar: Bar::new(true) })
    }

    /// `examine` runs in a process of its own for each index. `row` gets what that has returned,
    /// which is nothing if it was killed, and gives what is to be printed.
    pub fn check(
        mut self,
        examine: impl Fn(usize, &Keeper) -> Vec<u8>,
        mut row: impl FnMut(usize, &[u8]) -> String,
    ) -> Result<(), Error> {
        let (mut unstarted, mut answers, mut printed) = (0..self.size, HashMap::new(), 0);
        while printed < self.size {
            signals::check_quit()?;
            for index in unstarted.by_ref().take(self.jobs - self.workers.busy()) {
                let started = self.workers.start(index, |keeper| examine(index, keeper));
                started.map_err(|cause| Error::system("start a process", cause, "lower --jobs"))?;
            }
            answers.extend(self.workers.await_answer());
            let (done, total) = ((printed + answers.len()) as u64, self.size as u64);
            self.bar.update(Some(Progress { done, total, unit: "checks" }));
            while let Some(answer) = answers.remove(&printed) {
                let (row, mut written) = (row(printed, &answer), Ok(()));
                self.bar.aside(|| written = Output::stdout().print(&row));
                written?;
                printed += 1;
            }
        }
        Ok(())
    }
}

impl Drop for Class {
    fn drop(&mut self) {
        self.bar.remove();
    }
}
