//! A session, as the scheduler of one run.

use std::cell::RefCell;

use super::session::{Leave, Session};
use crate::checkers::sync::explore::scheduler::Scheduler;
use crate::checkers::sync::model::evidence::Run;
use crate::checkers::sync::model::snapshot::AtRest;
use crate::checkers::sync::model::step::{Choice, Enabled};
use crate::checkers::sync::runner::Runner;
use crate::support::error::Error;

pub struct Keyboard<'session, 'a, 'target> {
    session: &'session RefCell<Session<'a, 'target>>,
    decision: Result<Option<Choice>, Leave>,
}

impl<'session, 'a, 'target> Keyboard<'session, 'a, 'target> {
    pub fn new(session: &'session RefCell<Session<'a, 'target>>) -> Self {
        session.borrow_mut().begin_run();
        Self { session, decision: Ok(None) }
    }

    /// After its run. True if the user wants another.
    pub fn conclude(self, runner: &mut Runner<'a>, run: &Run) -> Result<bool, Error> {
        match self.decision.and_then(|_| self.session.borrow_mut().show_the_end(runner, run)) {
            Ok(()) | Err(Leave::Quit) => Ok(false),
            Err(Leave::Back) => Ok(true),
            Err(Leave::Failed(error)) => Err(error),
        }
    }
}

impl Scheduler for Keyboard<'_, '_, '_> {
    fn look(&mut self, run: &mut dyn AtRest, enabled: Option<&Enabled>) {
        let mut session = self.session.borrow_mut();
        match enabled {
            Some(enabled) => self.decision = session.decide(run, enabled),
            None if self.decision.is_ok() => session.see_the_end(run),
            None => {}
        }
    }

    fn choose(&mut self, _: &Enabled) -> Option<Choice> {
        *self.decision.as_ref().ok()?
    }
}
