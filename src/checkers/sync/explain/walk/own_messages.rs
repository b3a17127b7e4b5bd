//! Who has received whose message.

use std::collections::{HashMap, VecDeque};

use crate::checkers::sync::model::cause::Link;
use crate::checkers::sync::model::evidence::Evidence;
use crate::checkers::sync::model::fact::{Channel, Fact, Passage};

/// Each message that its own sender has received, on a channel that another process reads too.
pub fn own_messages(evidence: Evidence<'_>) -> Vec<Link> {
    let mut unread = HashMap::<(Channel, i64), VecDeque<(usize, u64)>>::new();
    let (mut readers, mut own) = (Vec::new(), Vec::new());
    for (entry, actor, fact) in evidence.facts() {
        let Fact::Passes { channel, passage } = *fact else { continue };
        if let Passage::Sends { kind, bytes } = passage {
            unread.entry((channel, kind)).or_default().push_back((entry, bytes));
            continue;
        }
        if !readers.contains(&(channel, actor.process)) {
            readers.push((channel, actor.process));
        }
        let Passage::Receives { kind, bytes: mut wanted } = passage else { continue };
        let queue = unread.entry((channel, kind)).or_default();
        if let Some(&(sending, _)) =
            queue.front().filter(|it| wanted > 0 && evidence.actor(it.0).process == actor.process)
        {
            own.push((channel, actor.process, Link::OwnMessage { sending, receiving: entry }));
        }
        while let Some((_, left)) = queue.front_mut().filter(|_| wanted > 0) {
            let taken = wanted.min(*left);
            (wanted, *left) = (wanted - taken, *left - taken);
            if *left == 0 {
                queue.pop_front();
            }
        }
    }
    own.retain(|&(channel, process, _)| {
        readers.iter().any(|it| it.0 == channel && it.1 != process)
    });
    own.into_iter().map(|it| it.2).collect()
}
