//! Semaphores whose value is not what their users take it for.

use std::collections::BTreeMap;

use crate::checkers::sync::detect::lock_history::{LockHistories, LockHistory};
use crate::checkers::sync::model::clue::Clue;
use crate::checkers::sync::model::fact::LockVerb::{Blocks, Gives, Sets, Takes, TakesBack};

pub fn find(histories: &LockHistories) -> Vec<Clue> {
    let of = |history: &LockHistory| {
        let open = open_lock(history).filter(|_| history.is_lock());
        [set_again(history), taken_back(history), open]
    };
    histories.all().flat_map(|(_, history)| of(history)).flatten().collect()
}

/// While another process or thread is using it.
fn set_again(history: &LockHistory) -> Option<Clue> {
    let mut in_use = None;
    history.items().iter().find_map(|item| {
        if item.verb == Sets {
            let holder = history.holds(item.entry).pop().filter(|_| history.is_lock());
            let user = holder.or(in_use.take()).filter(|it| it.actor.task != item.actor.task)?;
            return Some(Clue::SetAgain { taking: user.entry, setting: item.entry });
        }
        in_use =
            Some(*item).filter(|it| it.verb == Blocks || (it.verb == Gives && it.value > Some(0)));
        in_use.take_if(|it| it.verb == Gives && history.start().is_some_and(|start| start.1 > 0));
        None
    })
}

fn taken_back(history: &LockHistory) -> Option<Clue> {
    let undoing = history.with(TakesBack).next()?;
    let post = history.with(Gives).rfind(|it| it.actor.process == undoing.actor.process)?;
    Some(Clue::TakenBack { post: post.entry, undoing: undoing.entry })
}

/// It began at 1, and has passed that.
pub fn open_lock(history: &LockHistory) -> Option<Clue> {
    let (setting, _) = history.start().filter(|&(_, value)| value == 1)?;
    let passing = history.items().iter().find(|it| it.verb != Sets && it.value > Some(1))?.entry;
    let mut held = BTreeMap::<_, i32>::new();
    let surplus = history.items().iter().take_while(|it| it.entry < passing).find(|item| {
        let count = held.entry(item.actor.task).or_default();
        *count += i32::from(item.verb == Takes) - i32::from(item.verb == Gives);
        *count < 0
    });
    Some(Clue::OpenLock { setting, surplus: surplus.map(|it| it.entry), passing: Some(passing) })
}
