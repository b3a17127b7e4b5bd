//! The semaphores, the locks and the shared variables that the run has come to, with their values.

use std::collections::BTreeMap;
use std::ops::Range;

use super::tasks::holders_of;
use crate::checkers::sync::detect::lock_history::{LockHistories, LockHistory};
use crate::checkers::sync::model::fact::LockVerb;
use crate::checkers::sync::model::ids::{Location, Lock};
use crate::checkers::sync::model::record::Record;
use crate::checkers::sync::model::snapshot::Present;
use crate::checkers::sync::model::trace::{Access, Entry};
use crate::checkers::sync::report::narrator::Narrator;
use crate::checkers::sync::report::values;
use crate::checkers::sync::report::who::Who;
use crate::checkers::sync::watch::target::Target;
use crate::support::text::excerpt;

/// More would fit no screen.
const MOST_SHOWN: usize = 100;

pub struct VariableRow {
    pub name: String,
    pub value: Value,
    /// Who holds a lock.
    pub holders: Vec<Who>,
    /// It has changed last.
    pub is_highlighted: bool,
    /// It is part of the bug's cause.
    pub matters: bool,
}

pub enum Value {
    Semaphore(i32),
    Other(String),
}

/// What is known of a variable from the steps on it.
#[derive(Clone, Copy)]
struct Observed {
    latest: Access,
    /// The access is a library's, which takes it for a run of bytes.
    is_bulk: bool,
    is_highlighted: bool,
    matters: bool,
}

/// From the entry `now` on, the trace holds steps that are yet to be taken.
pub fn all(
    narrator: &Narrator<'_>,
    histories: &LockHistories,
    present: &Present,
    target: Option<&Target>,
    now: usize,
) -> Vec<VariableRow> {
    let highlighted = latest_change(narrator.record, now)..now;
    let locks = histories.all().map(|(it, history)| VariableRow {
        is_highlighted: history
            .items()
            .iter()
            .any(|it| highlighted.contains(&it.entry) && changes(it.verb)),
        matters: target.is_some_and(|target| target.uses(it)),
        ..lock(narrator, histories, it, history)
    });
    let mut all = Vec::from_iter(locks);
    let mut data = Vec::from_iter(data(narrator, target, &highlighted).into_values());
    if data.len() > MOST_SHOWN {
        data.sort_by_key(|it| (!it.matters, !it.is_highlighted));
    }
    all.extend(data.iter().take(MOST_SHOWN).map(|it| VariableRow {
        name: narrator.variable(it.latest.at).bare(),
        value: Value::Other(value(narrator, present, it).unwrap_or("…".to_owned())),
        holders: Vec::new(),
        is_highlighted: it.is_highlighted,
        matters: it.matters,
    }));
    all.sort_by_key(|it| !it.matters);
    all
}

/// The first entry of the latest move that has changed something.
fn latest_change(record: &Record, now: usize) -> usize {
    let is_change = |entry: &Entry| {
        entry.access().is_some_and(|it| it.changes && it.is_on_data())
            || entry.lock_event().is_some_and(|it| changes(it.verb))
    };
    let entry = record.trace[..now].iter().rposition(is_change);
    let made = entry.and_then(|it| record.moves[..record.moves_until(it)].last());
    made.map_or(now, |it| it.first_entry)
}

fn changes(verb: LockVerb) -> bool {
    verb != LockVerb::Blocks
}

fn lock(
    narrator: &Narrator<'_>,
    histories: &LockHistories,
    lock: Lock,
    history: &LockHistory,
) -> VariableRow {
    let mut name = narrator.lock(lock).bare();
    if let (Lock::Private { process, .. }, 2..) = (lock, narrator.record.processes) {
        name += &format!(" of {process}");
    }
    let holders = holders_of(narrator, histories, lock);
    let value = history.items().iter().rev().find_map(|it| it.value).map(Value::Semaphore);
    let value =
        value.unwrap_or(Value::Other(if holders.is_empty() { "free" } else { "" }.to_owned()));
    VariableRow { name, value, holders, is_highlighted: false, matters: false }
}

fn data(
    narrator: &Narrator<'_>,
    target: Option<&Target>,
    highlighted: &Range<usize>,
) -> BTreeMap<Location, Observed> {
    let mut all = BTreeMap::new();
    // Those of the cause are there before anybody touches them.
    if let Some(target) = target {
        let mapped = |it: &&Access| target.shares(it.at.memory, &narrator.record.memories);
        for &access in target.accesses.iter().filter(|it| it.is_on_data()).filter(mapped) {
            let latest = Access { value: None, ..access };
            all.insert(
                access.at,
                Observed { latest, is_bulk: false, is_highlighted: false, matters: true },
            );
        }
    }
    for (index, entry) in narrator.record.trace.iter().enumerate() {
        let site = narrator.site(entry.actor);
        let is_variable = |it: &Access| it.is_on_data() && !it.continues && !site.calls("sem_");
        let Some(latest) = entry.access().filter(is_variable) else { continue };
        let is_bulk = site.is_in_library;
        let data = all.entry(latest.at).or_insert(Observed {
            latest,
            is_bulk,
            is_highlighted: false,
            matters: false,
        });
        if index < highlighted.end {
            (data.latest, data.is_bulk) = (latest, is_bulk);
            data.is_highlighted |= latest.changes && highlighted.contains(&index);
        }
    }
    all
}

/// As the memory has it, or once that is gone, as it was last seen.
fn value(narrator: &Narrator<'_>, present: &Present, data: &Observed) -> Option<String> {
    let (access, bytes) = (data.latest, present.bytes(data.latest.at));
    let declared = narrator.declaration(access.at).map(|it| it.shape.size as u32);
    let size = declared.unwrap_or(access.size);
    if size == 1 && (data.is_bulk || access.size > 1) && !bytes.is_empty() {
        let text = bytes.split(|&byte| byte == 0).next().unwrap_or_default();
        return Some(excerpt(&String::from_utf8_lossy(text)));
    }
    let held = match bytes.get(..size as usize) {
        Some(&[byte]) => Some(byte.cast_signed().into()),
        Some(&[a, b]) => Some(i16::from_ne_bytes([a, b]).into()),
        Some(&[a, b, c, d]) => Some(i32::from_ne_bytes([a, b, c, d]).into()),
        Some(bytes) => bytes.try_into().ok().map(i64::from_ne_bytes),
        None => access.value.filter(|_| access.size == size),
    };
    values::value(narrator, Access { size, value: held, ..access })
}
