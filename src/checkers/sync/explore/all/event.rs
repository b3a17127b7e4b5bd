//! What a search keeps of each choice of a run.

use std::rc::Rc;

use crate::checkers::sync::model::footprint::{
    EnablingCondition, Footprint, Object, Preview, Serial, Use,
};
use crate::checkers::sync::model::ids::TaskId;
use crate::checkers::sync::model::step::Choice;

/// A choice that has been made.
pub struct Event {
    pub choice: Choice,
    pub footprint: Footprint,
    pub preview: Preview,
    /// The event without which it could not have been chosen.
    pub cause: Option<usize>,
    /// Nobody could get anywhere, so it comes after all that went before.
    pub is_forced: bool,
    pub lap: Lap,
    pub signature: u64,
    /// What could have been chosen instead, and which of those need not be.
    pub rivals: Vec<Choice>,
    pub asleep: Vec<Sleeper>,
    /// What can no longer be chosen, or no longer do what it would have done before.
    pub spoilt: Vec<Choice>,
}

/// A step whose gate has never opened.
pub struct Attempt {
    pub task: TaskId,
    pub gate: EnablingCondition,
    /// How many events there were when it was last seen.
    pub position: usize,
}

/// An event's place in the laps that a task has made in vain.
#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Lap {
    None,
    /// Its first look. To come after another's step instead is to leave the lap out.
    First,
    /// A later step of the first lap. Another's step may come before it, and so split the lap.
    Inner,
    Repeat,
}

/// A choice that has been tried, and what it touched.
#[derive(Clone)]
pub struct Sleeper {
    pub choice: Choice,
    pub marks: Marks,
    pub fresh: Serial,
}

pub type Marks = Rc<[(Object, Use)]>;

impl Sleeper {
    pub fn is_woken_by(&self, footprint: &Footprint) -> bool {
        footprint.touches.iter().any(|touch| {
            let object = touch.object.blurred(self.fresh);
            self.marks.iter().any(|&(ours, how)| ours == object && how.conflicts_with(touch.how))
        })
    }
}
