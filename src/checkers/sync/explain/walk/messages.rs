//! Why a wait on a pipe or a message queue lasts.

use super::ends;
use super::own_messages::own_messages;
use crate::checkers::sync::model::cause::Link;
use crate::checkers::sync::model::evidence::Evidence;
use crate::checkers::sync::model::fact::{Channel, Fact};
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
