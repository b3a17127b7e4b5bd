//! The fixes that may remove a data race. Those that repair the program's own synchronisation come
//! before those that add more.

use std::cmp::Reverse;
use std::collections::{BTreeMap, HashSet};

use super::patched::same_lock;
use super::spans;
use crate::checkers::sync::detect::lock_history::{LockHistories, LockHistory, LockUse};
use crate::checkers::sync::explain::walk::races::{holding, last_use};
use crate::checkers::sync::model::cause::Link;
use crate::checkers::sync::model::evidence::Evidence;
use crate::checkers::sync::model::fact::LockVerb;
use crate::checkers::sync::model::fix::{Anchor, Fix, NewSemaphore, Proposal, Span};
use crate::checkers::sync::model::ids::{Lock, TaskId};
use crate::checkers::sync::model::trace::{Direction, Race};

/// A sleep comes just before an access if no more steps lie between them.
const JUST_BEFORE: usize = 4;
/// No more accesses to a variable are asked which lock they hold.
const MOST_ACCESSES: usize = 200;
const MOST_LOCKS: usize = 2;

/// A race as one of its sides sees it.
struct Side<'a> {
    evidence: Evidence<'a>,
    histories: &'a LockHistories,
    races: &'a [Race],
    own: usize,
    other: usize,
}

pub fn proposals(
    evidence: Evidence<'_>,
    histories: &LockHistories,
    races: &[Race],
    cause: &[Link],
) -> Vec<Proposal> {
    let Race { earlier, later, .. } = races[0];
    let sides = [(earlier, later), (later, earlier)].map(|(own, other)| Side {
        evidence,
        histories,
        races,
        own,
        other,
    });
    let mut all = Vec::new();
    for link in cause {
        match *link {
            Link::OpenLock { surplus, .. } => return surplus_post(&sides, surplus),
            Link::OtherChild { access, .. } => {
                all.extend(
                    sides
                        .iter()
                        .filter(|it| it.own == access)
                        .filter_map(Side::waiting_for_children),
                );
            }
            // A read-write lock that both hold has only been taken in the wrong way.
            Link::Locks { holds: [Some(ours), Some(theirs)], .. }
                if is_one_lock(evidence, ours, theirs) =>
            {
                return Vec::new();
            }
            Link::Locks { .. } => {}
            // No further synchronisation helps while that mistake is there.
            _ => return Vec::new(),
        }
    }
    let repairs = [
        Side::moving_the_post,
        Side::lowering_the_value,
        Side::adding_the_wait,
        Side::adding_a_reply,
    ];
    all.extend(repairs.into_iter().flat_map(|repair| sides.iter().filter_map(repair)));
    let locks = usual_locks(evidence, histories, races[0]);
    if locks.is_empty() {
        all.extend(sides.iter().flat_map(Side::reading_after_the_write));
    }
    let locks = locks.into_iter().map(Some).chain([None]);
    all.extend(
        locks.filter_map(|lock| Some((protection(evidence, histories, races, lock, lock)?, None))),
    );
    all
}

/// A critical section that also covers the `races` of a run in which it was tried.
pub fn widened(
    fix: &Fix,
    original: Evidence<'_>,
    evidence: Evidence<'_>,
    races: &[Race],
) -> Option<Fix> {
    let Fix::Protect { lock, spans } = fix else { return None };
    let there =
        lock.map(|it| same_lock(it, &original.semaphore_sets(), &evidence.semaphore_sets()));
    let more = protection(evidence, &LockHistories::of(evidence), races, *lock, there)?;
    let Fix::Protect { spans: more, .. } = more else { return None };
    let is_new = |it: &Span| !spans.iter().any(|old| old.includes(it));
    let all = spans.iter().cloned().chain(more.into_iter().filter(is_new));
    Some(Fix::Protect { lock: *lock, spans: Span::joined(all.collect()) })
}

/// Puts every racing access under a lock, unless it holds that already. `there` is how this run
/// knows the lock.
fn protection(
    evidence: Evidence<'_>,
    histories: &LockHistories,
    races: &[Race],
    lock: Option<Lock>,
    there: Option<Lock>,
) -> Option<Fix> {
    let mut sites = HashSet::new();
    let sides = races.iter().flat_map(|it| [it.earlier, it.later]);
    let is_bare = |&side: &usize| {
        histories.held_by(evidence.actor(side).task, side).iter().all(|it| Some(it.lock) != there)
    };
    let bare = Vec::from_iter(sides.filter(|&it| sites.insert(evidence.actor(it))).filter(is_bare));
    Some(Fix::Protect {
        lock,
        spans: spans::covering(evidence, &bare).filter(|it| !it.is_empty())?,
    })
}

/// The locks that are held during accesses to the variable, the most frequent first.
fn usual_locks(evidence: Evidence<'_>, histories: &LockHistories, race: Race) -> Vec<Lock> {
    let others =
        evidence.accesses().filter(|it| it.1.at == race.at && it.1.is_on_data()).map(|it| it.0);
    let mut counts = BTreeMap::<Lock, usize>::new();
    for entry in others.take(MOST_ACCESSES).chain([race.earlier, race.later]) {
        let held =
            holding(evidence, histories, entry).filter(|it| histories.can_be_patched(it.lock));
        held.into_iter().for_each(|it| *counts.entry(it.lock).or_default() += 1);
    }
    let mut locks = Vec::from_iter(counts.keys().copied());
    locks.sort_by_key(|it| Reverse(counts[it]));
    locks.truncate(MOST_LOCKS);
    locks
}

fn is_one_lock(evidence: Evidence<'_>, first: usize, second: usize) -> bool {
    let [first, second] = [first, second].map(|it| evidence.record.lock_at(it));
    first == second
}

/// A post that no wait has come before is one too many, stands for a wait, or lacks its wait.
fn surplus_post(sides: &[Side<'_>; 2], surplus: usize) -> Vec<Proposal> {
    let evidence = sides[0].evidence;
    let (Some(event), Some(line)) =
        (evidence.record.trace[surplus].lock_event(), spans::line(evidence, surplus))
    else {
        return Vec::new();
    };
    let lock = event.lock;
    let posters =
        sides.iter().filter(|it| evidence.actor(it.own).task == evidence.actor(surplus).task);
    let waits = posters.filter_map(|it| Some(Fix::AddWait { lock, before: it.first_anchor()? }));
    let drops = [false, true].map(|waits_instead| Fix::DropPost {
        lock,
        line: line.clone(),
        waits_instead,
    });
    drops.into_iter().chain(waits).map(|it| (it, None)).collect()
}

impl Side<'_> {
    /// It has posted what the other side waits for, and makes the access only afterwards.
    fn moving_the_post(&self) -> Option<Proposal> {
        let (post, _) = self
            .last_use()
            .filter(|it| it.0.verb == LockVerb::Gives && self.lets_the_other_go(it.1))?;
        let stay = self.evidence.steps_after(self.own, self.task());
        let stay = stay.take_while(|&it| {
            self.evidence.record.trace[it].access().is_some_and(|it| it.is_on_data())
        });
        let racing = self.accesses();
        let is_racing = |&it: &usize| {
            racing.iter().any(|&side| self.evidence.actor(side) == self.evidence.actor(it))
        };
        let spans = [self.own].into_iter().chain(stay.filter(is_racing));
        let span = spans
            .filter_map(|it| spans::between(self.evidence, post.entry, it))
            .max_by_key(|it| it.last)?;
        let link = Link::EarlyPost { post: post.entry, access: self.own };
        Some((Fix::MovePost { lock: post.lock, span }, Some(link)))
    }

    /// It has passed a semaphore on the strength of its first value.
    fn lowering_the_value(&self) -> Option<Proposal> {
        let (taking, history) = self.last_use().filter(|it| it.0.verb == LockVerb::Takes)?;
        let (setting, from) = history.start().filter(|it| it.1 > 0)?;
        let is_a_lock = history.is_taken_and_given_by_each() && history.is_given_back();
        let to = if is_a_lock { 1 } else { from - 1 };
        let fix = Fix::FirstValue {
            lock: taking.lock,
            line: spans::line(self.evidence, setting)?,
            from,
            to,
        };
        (to < from).then_some((fix, Some(Link::SpareValue { setting, taking: taking.entry })))
    }

    /// The other side posts a semaphore after its access, and nobody ever waits for that.
    fn adding_the_wait(&self) -> Option<Proposal> {
        let is_after = |it: &LockUse| {
            it.entry > self.other && it.actor.task == self.evidence.actor(self.other).task
        };
        let unheard = self.histories.all().filter(|it| it.1.waits().next().is_none());
        let post = unheard
            .filter_map(|it| it.1.with(LockVerb::Gives).find(is_after))
            .min_by_key(|it| it.entry)?;
        Some((Fix::AddWait { lock: post.lock, before: self.first_anchor()? }, None))
    }

    /// It writes and posts in a loop, and nothing tells it that the other side has read.
    fn adding_a_reply(&self) -> Option<Proposal> {
        let (post, history) =
            self.last_use().filter(|it| it.0.verb == LockVerb::Gives && !it.1.is_lock())?;
        let is_a_handover = self.lets_the_other_go(history)
            && self.evidence.access(self.own).direction != Direction::Read;
        let reply = NewSemaphore {
            first_value: 1,
            wait_before: self.first_anchor()?,
            post_after: self.flipped().last_anchor()?,
        };
        let link = Link::NoReply { post: post.entry, access: self.own, other: self.other };
        is_a_handover.then_some((Fix::NewSemaphores(vec![reply]), Some(link)))
    }

    fn waiting_for_children(&self) -> Option<Proposal> {
        let (evidence, own, other) =
            (self.evidence, self.evidence.actor(self.own), self.evidence.actor(self.other));
        let are_threads = own.process == other.process;
        let fork = evidence.birth(other.process).map(|it| evidence.actor(it));
        let fix = match fork {
            _ if are_threads && evidence.record.threads.contains_key(&own.task) => return None,
            // Only its own parent can wait for a grandchild.
            Some(parent) if !are_threads && parent.process != own.process => {
                evidence.lineage(parent.process).find(|&it| it == own.process)?;
                Fix::WaitForChildren { parent, before: None, are_threads }
            }
            None if !are_threads => return None,
            _ => Fix::WaitForChildren {
                parent: own,
                before: Some(self.first_anchor()?),
                are_threads,
            },
        };
        Some((fix, None))
    }

    /// It only reads, and the other side writes. A lock would remove the race, and still let it read
    /// too soon.
    fn reading_after_the_write(&self) -> Vec<Proposal> {
        let is_read = |&it: &usize| self.evidence.access(it).direction == Direction::Read;
        let writer = self.flipped();
        let (Some(first_read), Some(last_write)) = (self.first_anchor(), writer.last_anchor())
        else {
            return Vec::new();
        };
        if !self.accesses().iter().all(is_read)
            || self.is_polling()
            || self.has_the_same_part()
            || self.reads_twice()
        {
            return Vec::new();
        }
        let mut recent = self
            .evidence
            .steps_before(self.own, Some(self.evidence.actor(self.own).process))
            .take(JUST_BEFORE);
        let sleep = recent
            .find(|&it| self.evidence.is_sleep(it) && self.evidence.actor(it).task == self.task());
        let link = sleep.map(|sleep| Link::OnlySleeps { sleep, access: self.own });

        let written =
            NewSemaphore { first_value: 0, post_after: last_write, wait_before: first_read };
        let read = self.last_anchor().zip(writer.first_anchor());
        let both = read.map(|(post_after, wait_before)| {
            vec![written.clone(), NewSemaphore { first_value: 1, post_after, wait_before }]
        });
        let semaphores = [vec![written]].into_iter().chain(both).map(Fix::NewSemaphores);
        let joining = self.waiting_for_children().filter(|_| self.passes() == 1).map(|it| it.0);
        joining.into_iter().chain(semaphores).map(|fix| (fix, link.clone())).collect()
    }

    fn flipped(&self) -> Self {
        Self { own: self.other, other: self.own, ..*self }
    }

    fn task(&self) -> TaskId {
        self.evidence.actor(self.own).task
    }

    fn last_use(&self) -> Option<(LockUse, &LockHistory)> {
        last_use(self.evidence, self.histories, self.own)
            .filter(|it| self.histories.can_be_patched(it.0.lock))
    }

    /// The other side holds that lock, or waits on that semaphore.
    fn lets_the_other_go(&self, history: &LockHistory) -> bool {
        let other = self.evidence.actor(self.other).task;
        match history.is_lock() {
            true => {
                history.holds(self.other).iter().any(|it| it.actor.task == other)
                    || self.flipped().has_just_given(history)
            }
            false => history.waits().any(|it| it.actor.task == other),
        }
    }

    fn has_just_given(&self, history: &LockHistory) -> bool {
        self.last_use().is_some_and(|it| std::ptr::eq(it.1, history))
            && self.evidence.actor(self.own).site == self.evidence.actor(self.other).site
    }

    /// The racing accesses of its task, in their order.
    fn accesses(&self) -> Vec<usize> {
        let sides = self.races.iter().flat_map(|it| [it.earlier, it.later]);
        let mut own =
            Vec::from_iter(sides.filter(|&it| self.evidence.actor(it).task == self.task()));
        own.sort_unstable();
        own
    }

    /// How often its task makes this access to this address.
    fn passes(&self) -> usize {
        let (actor, at) = (self.evidence.actor(self.own), self.evidence.access(self.own).at);
        self.evidence
            .accesses()
            .filter(|it| self.evidence.actor(it.0) == actor && it.1.at == at)
            .count()
    }

    /// The other side has run its line too, so neither is the one that should wait.
    fn has_the_same_part(&self) -> bool {
        let (own, other) = (self.evidence.actor(self.own), self.evidence.actor(self.other));
        self.evidence
            .record
            .trace
            .iter()
            .any(|it| (it.actor.task, it.actor.site) == (other.task, own.site))
    }

    /// It has read the variable on another line before, and counts on the value to stay.
    fn reads_twice(&self) -> bool {
        let (own, at) = (self.evidence.actor(self.own), self.evidence.access(self.own).at);
        let place = |actor| self.evidence.site(actor).place();
        self.evidence
            .accesses()
            .filter(|it| it.1.at == at && it.1.direction == Direction::Read)
            .any(|(entry, _)| {
                let actor = self.evidence.actor(entry);
                actor.task == own.task && place(actor) != place(own)
            })
    }

    /// Its line reads the variable in order to wait for a value.
    fn is_polling(&self) -> bool {
        self.evidence.site(self.evidence.actor(self.own)).mentions(|word| word == "while")
    }

    fn first_anchor(&self) -> Option<Anchor> {
        self.anchor(*self.accesses().first()?)
    }

    fn last_anchor(&self) -> Option<Anchor> {
        let (accesses, mut seen) = (self.accesses(), HashSet::new());
        self.anchor(
            accesses.into_iter().filter(|&it| seen.insert(self.evidence.actor(it).site)).last()?,
        )
    }

    fn anchor(&self, access: usize) -> Option<Anchor> {
        let site = self.evidence.site(self.evidence.actor(access));
        let span = spans::covering(self.evidence, &self.accesses())?
            .into_iter()
            .find(|it| it.contains(site))?;
        Some(spans::anchor(self.evidence, access, span))
    }
}
