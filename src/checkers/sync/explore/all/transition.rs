//! What a search keeps of each choice of a run.

use std::rc::Rc;

use crate::checkers::sync::model::effect::{Object, Serial, Use};
use crate::checkers::sync::model::footprint::{EnablingCondition, Footprint, Preview};
use crate::checkers::sync::model::ids::TaskId;
use crate::checkers::sync::model::step::Choice;

/// A choice that has been made, and what came of it.
pub struct Transition {
    pub choice: Choice,
    pub footprint: Footprint,
    pub preview: Preview,
    /// The transition without which this one could not have been chosen.
    pub cause: Option<usize>,
    /// Nobody could go on, so this comes after all that went before.
    pub is_forced: bool,
    pub idle: Idle,
    /// A hash of what was on offer, which shows whether a later run repeats this one.
    pub signature: u64,
    /// All that could have been chosen at this point.
    pub alternatives: Vec<Choice>,
    /// The steps that were on offer but would have blocked, or would only have polled.
    pub withheld: Vec<Choice>,
    pub sleep_set: Vec<Sleeper>,
    /// The alternatives that this transition has made impossible.
    pub disabled: Vec<Choice>,
}

/// A step that is held back, since its enabling condition is not met.
pub struct HeldStep {
    pub task: TaskId,
    pub condition: EnablingCondition,
    /// How many transitions there were when it was last seen.
    pub position: usize,
}

/// A transition's place in the iterations of a polling loop that have changed nothing.
#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Idle {
    No,
    /// The first iteration, up to its first read. Another step that comes before this one only
    /// leaves the iteration out.
    Start,
    /// The rest of the first iteration, which another step can split.
    Rest,
    /// A later iteration.
    Repeat,
}

/// A choice that has been tried, with its effects. It need not be tried again before a transition
/// that conflicts with it.
#[derive(Clone)]
pub struct Sleeper {
    pub choice: Choice,
    pub uses: SleeperUses,
    pub fresh: Serial,
}

pub type SleeperUses = Rc<[(Object, Use)]>;

impl Sleeper {
    pub fn is_woken_by(&self, footprint: &Footprint) -> bool {
        footprint.effects.iter().any(|effect| {
            let object = effect.object.blurred(self.fresh);
            self.uses.iter().any(|&(ours, how)| ours == object && how.conflicts_with(effect.how))
        })
    }
}
