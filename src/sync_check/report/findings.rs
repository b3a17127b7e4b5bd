//! Which faults of a run are news: not ignored, and not the same mistake as an earlier one.

use std::collections::{BTreeSet, HashSet};
use std::path::PathBuf;

use super::ends::{self, Outcome};
use super::fault::{Fault, Mark};
use super::names::{Evidence, named_memories};
use super::{races, standstill};
use crate::sync_check::code::layouts::Layouts;
use crate::sync_check::code::stacks::Stacks;
use crate::sync_check::control::record::{Actor, Ending, Record};
use crate::sync_check::order::trace::MemoryId;
use crate::sync_check::settings::{Ignore, Kind, Settings};

pub struct Findings<'a> {
    settings: &'a Settings,
    layouts: Layouts,
    /// Of the latest run.
    named: BTreeSet<MemoryId>,
    /// The files whose structs are in `layouts`.
    learnt: HashSet<PathBuf>,
    known: BTreeSet<(Kind, Mark)>,
    /// The first run that ended well, for `--same-output`.
    reference: Option<Outcome>,
    /// By their places in the settings.
    used_ignores: BTreeSet<usize>,
    pub has_seen_hang: bool,
}

impl<'a> Findings<'a> {
    pub fn new(settings: &'a Settings) -> Self {
        Self {
            settings,
            layouts: Layouts::default(),
            named: BTreeSet::new(),
            learnt: HashSet::new(),
            known: BTreeSet::new(),
            reference: None,
            used_ignores: BTreeSet::new(),
            has_seen_hang: false,
        }
    }

    pub fn news(&mut self, record: &Record, stacks: &Stacks) -> Vec<Fault> {
        for file in stacks.debug_files().filter(|&file| self.learnt.insert(file.to_owned())) {
            self.layouts.learn(file);
        }
        self.has_seen_hang |= matches!(record.ending, Ending::Looping(..));
        self.named = named_memories(record, stacks, &self.layouts);
        let evidence = Evidence { record, stacks, layouts: &self.layouts, named: &self.named };
        let (ignores, used) = (&self.settings.ignored, &mut self.used_ignores);
        let mut is_wanted = |kind: Kind, actors: &[Actor]| {
            let places = || actors.iter().flat_map(|&actor| &evidence.site(actor).places);
            let fits = |it: &Ignore| {
                *it == Ignore::Kind(kind) || places().any(|place| place.is_named_by(it))
            };
            let fitting: Vec<usize> =
                (0..ignores.len()).filter(|&index| fits(&ignores[index])).collect();
            used.extend(&fitting);
            fitting.is_empty()
        };

        let mut found = races::find(evidence);
        found.retain(|race| {
            is_wanted(Kind::Race, &[race.earlier, race.later].map(|it| evidence.actor(it)))
        });
        let mut faults = races::faults(evidence, &found, |mark| {
            self.known.contains(&(Kind::Race, mark.clone()))
        });
        let mut others =
            Vec::from_iter(record.doublings.iter().map(|it| ends::doubled_output(evidence, it)));
        match &record.ending {
            Ending::Cut => {}
            Ending::Blocked(waiters) => others.push(standstill::blocked(evidence, waiters)),
            Ending::Looping(loopers, waiters) => {
                others.push(standstill::hang(evidence, loopers, waiters))
            }
            &Ending::Crashed(actor, signal) => others.push(ends::crash(evidence, actor, signal)),
            Ending::Finished => {
                let mut leaks = Vec::from_iter(&record.leftovers);
                leaks.retain(|leak| {
                    is_wanted(Kind::Leak, &[Actor { process: leak.maker, site: leak.site }])
                });
                faults.extend((!leaks.is_empty()).then(|| ends::leak(evidence, &leaks)));
                others.extend(
                    self.reference
                        .as_ref()
                        .and_then(|other| ends::differing_output(evidence, other)),
                );
            }
        }
        others.retain(|fault| {
            is_wanted(fault.kind, &Vec::from_iter(fault.witnesses.iter().map(|it| it.actor)))
        });
        faults.extend(others);
        faults.iter_mut().for_each(|fault| fault.notes.extend(ends::injection(evidence)));
        faults.sort_by_key(|fault| fault.kind);
        faults.retain(|fault| {
            let marks =
                fault.marks.iter().map(|mark| self.known.insert((fault.kind, mark.clone())));
            marks.filter(|is_new| !is_new).count() == 0
        });
        faults
    }

    /// Of the run whose news came last.
    pub fn evidence<'e>(&'e self, record: &'e Record, stacks: &'e Stacks) -> Evidence<'e> {
        Evidence { record, stacks, layouts: &self.layouts, named: &self.named }
    }

    /// Call it last: it takes the run's output.
    pub fn remember_outcome(&mut self, record: Record) {
        if self.settings.same_output && matches!(record.ending, Ending::Finished) {
            self.reference.get_or_insert(Outcome {
                seed: record.seed,
                stdout: record.stdout,
                status: record.status,
            });
        }
    }

    /// Each `--ignore`, and whether it has left a fault out.
    pub fn ignores(&self) -> impl Iterator<Item = (&Ignore, bool)> {
        self.settings
            .ignored
            .iter()
            .enumerate()
            .map(|(index, it)| (it, self.used_ignores.contains(&index)))
    }
}
