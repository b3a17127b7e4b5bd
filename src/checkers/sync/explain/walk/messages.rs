//! Why a wait on a pipe or a message queue lasts.

use std::collections::{HashMap, VecDeque};

use super::ends;
use crate::checkers::sync::model::cause::Link;
use crate::checkers::sync::model::evidence::Evidence;
use crate::checkers::sync::model::fact::{Channel, Fact, Passage};
use crate::checkers::sync::model::ids::{Actor, ProcessId};
use crate::checkers::sync::model::record::Awaited;

pub fn walk(evidence: Evidence<'_>, waiter: Actor, awaited: &Awaited) -> Vec<Link> {
    let Some(wait) = evidence.wait_of(waiter.task) else { return Vec::new() };
    let channel = channel_at(evidence, wait + 1);
    let stolen = || {
        let mut own = own_messages(evidence).into_iter();
        own.rfind(|it| {
            let receiving = it.steps()[0];
            channel_at(evidence, receiving) == channel
                && evidence.actor(receiving).process != waiter.process
        })
    };
    match awaited {
        Awaited::Pipe { is_writing: true, other_end, .. } => {
            vec![Link::FullPipe { wait, readers: other_end.clone() }]
        }
        Awaited::Pipe { other_end, .. } => {
            let is_forgotten =
                other_end.iter().all(|&(it, _)| has_forgotten(evidence, waiter, it, channel));
            let open = Link::OpenPipe { wait, writers: other_end.clone(), is_forgotten };
            vec![stolen().unwrap_or(open)]
        }
        &Awaited::Message { others, .. } => match stolen() {
            Some(link) => vec![link],
            None if others > 0 => vec![Link::OtherMessages { wait, others }],
            None => ends::early_end(evidence, 0, |_| true),
        },
        Awaited::OtherEnd { .. } | Awaited::Room => ends::early_end(evidence, 0, |_| true),
        _ => Vec::new(),
    }
}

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

fn channel_at(evidence: Evidence<'_>, entry: usize) -> Option<Channel> {
    let Fact::Passes { channel, .. } = *evidence.record.trace.get(entry)?.fact()? else {
        return None;
    };
    Some(channel)
}

/// Whether a process that has the writing end open is not going to write: it is the reader itself,
/// it waits for a child, or it reads the same pipe.
fn has_forgotten(
    evidence: Evidence<'_>,
    reader: Actor,
    process: ProcessId,
    channel: Option<Channel>,
) -> bool {
    let last = evidence.steps_before(evidence.record.trace.len(), Some(process)).next();
    process == reader.process
        || last.is_some_and(|step| {
            evidence.site(evidence.actor(step)).calls("wait")
                || channel_at(evidence, step + 1) == channel
        })
}
