//! Walks the stack of a stopped thread. What it learns of files and stacks serves every run.

use std::collections::HashMap;
use std::ops::{Index, Range};
use std::path::{Path, PathBuf};

use procfs::process::{MMPermissions, MMapPath, MemoryMap, Process};

use super::image::Image;
use super::site::{Frame, Site};
use super::unwind::Rule;
use crate::os::tracing::tracee::Tracee;
use crate::sync_check::order::trace::SiteId;
use crate::sync_check::x86::registers::Registers;

const MOST_FRAMES: usize = 32;
/// A place and its callers, for a program that wraps `semop` in a function of its own.
const OWN_FRAMES: usize = 3;
/// How much of a stack is read at once.
const STACK_PIECE: usize = 512;

#[derive(Clone, Copy, PartialEq, Eq, Hash)]
struct CodeAddress {
    image: usize,
    address: u64,
}

/// Where the code lies in one address space.
#[derive(Clone, Default)]
pub struct CodeMap(Vec<Stretch>);

#[derive(Clone)]
struct Stretch {
    addresses: Range<u64>,
    /// `None` for code that was made at run time.
    start: Option<CodeAddress>,
}

/// Where a thread stands.
#[derive(Clone, Copy, Default)]
pub struct Whereabouts {
    pub site: SiteId,
    /// The stack pointer and the address in the program's own code. One call of a library has one.
    pub caller: (u64, u64),
}

#[derive(Default)]
pub struct Stacks {
    images: Vec<Image>,
    image_by_path: HashMap<PathBuf, Option<usize>>,
    /// How to unwind from an address, and whether it is the program's own.
    facts: HashMap<CodeAddress, (Option<Rule>, bool)>,
    sites: Vec<Site>,
    site_by_stack: HashMap<Vec<CodeAddress>, SiteId>,
}

impl Index<SiteId> for Stacks {
    type Output = Site;

    fn index(&self, site: SiteId) -> &Site {
        &self.sites[site.0 as usize]
    }
}

impl Stacks {
    pub fn new() -> Self {
        let mut stacks = Self::default();
        stacks.site_of(Vec::new());
        stacks
    }

    pub fn walk(
        &mut self,
        tracee: Tracee,
        map: &mut CodeMap,
        registers: &Registers,
    ) -> Whereabouts {
        let (mut at, mut stack, mut frame) =
            (registers.instruction(), registers.stack(), registers.frame());
        let (mut frames, mut own, mut caller) = (Vec::new(), 0, (0, 0));
        let mut reader = StackReader { tracee, start: 0, bytes: Vec::new() };
        for depth in 0..MOST_FRAMES {
            let code = self.locate(tracee, map, at);
            let (rule, is_own) = code.map_or((None, false), |code| self.facts_of(code));
            frames.extend(code);
            if is_own && own == 0 {
                caller = (stack, at);
            }
            own += usize::from(is_own);
            // `clone` has no rule at its system call, and nor has the target of a wild call.
            let Some(rule) =
                rule.or((depth == 0).then_some(Rule::LEAF)).filter(|_| own < OWN_FRAMES)
            else {
                break;
            };
            stack = if rule.from_frame_pointer { frame } else { stack }
                .wrapping_add_signed(rule.offset);
            let mut saved = |offset: i64| reader.word(stack.wrapping_add_signed(offset));
            frame = rule.frame_pointer.and_then(&mut saved).unwrap_or(frame);
            match rule.return_address.map_or(Some(registers.arguments()[0]), saved) {
                Some(address @ 1..) => at = address - 1,
                _ => break,
            }
        }
        Whereabouts { site: self.site_of(frames), caller }
    }

    /// The address of the C library's `FILE` for stdout.
    pub fn stdout(&self, map: &CodeMap) -> Option<u64> {
        map.0.iter().find_map(|Stretch { addresses, start }| {
            let start = (*start)?;
            Some(self.images[start.image].stdout? + addresses.start - start.address)
        })
    }

    /// The files of the program's own that have debug information.
    pub fn debug_files(&self) -> impl Iterator<Item = &Path> {
        self.images.iter().filter(|image| image.has_lines()).map(|image| image.path.as_path())
    }

    /// Whether one of those files calls this function of a library.
    pub fn imports(&self, name: &str) -> bool {
        self.images.iter().any(|image| image.has_lines() && image.imports(name))
    }

    fn site_of(&mut self, stack: Vec<CodeAddress>) -> SiteId {
        *self.site_by_stack.entry(stack).or_insert_with_key(|stack| {
            let frame = |code: &CodeAddress| Frame {
                image: &self.images[code.image],
                address: code.address,
            };
            self.sites.push(Site::of(&Vec::from_iter(stack.iter().map(frame))));
            SiteId(self.sites.len() as u32 - 1)
        })
    }

    fn facts_of(&mut self, code: CodeAddress) -> (Option<Rule>, bool) {
        let (image, address) = (&self.images[code.image], code.address);
        let learn = || (image.frames.rule(address), Frame { image, address }.is_own());
        *self.facts.entry(code).or_insert_with(learn)
    }

    fn locate(&mut self, tracee: Tracee, map: &mut CodeMap, address: u64) -> Option<CodeAddress> {
        let holds_it = |stretch: &Stretch| stretch.addresses.contains(&address);
        if !map.0.iter().any(holds_it) {
            let all = memory_maps(tracee).into_iter();
            let code = all.filter(|mapping| mapping.perms.contains(MMPermissions::EXECUTE));
            map.0 = code.map(|mapping| self.stretch(&mapping)).collect();
        }
        let Stretch { addresses, start } = map.0.iter().find(|it| holds_it(it))?;
        start.map(|start| CodeAddress {
            address: start.address + address - addresses.start,
            ..start
        })
    }

    fn stretch(&mut self, mapping: &MemoryMap) -> Stretch {
        let image =
            if let MMapPath::Path(path) = &mapping.pathname { self.image(path) } else { None };
        let start = image.and_then(|image| {
            Some(CodeAddress {
                image,
                address: self.images[image].address_of_page(mapping.offset)?,
            })
        });
        Stretch { addresses: mapping.address.0..mapping.address.1, start }
    }

    fn image(&mut self, path: &Path) -> Option<usize> {
        *self.image_by_path.entry(path.to_owned()).or_insert_with(|| {
            self.images.push(Image::open(path)?);
            Some(self.images.len() - 1)
        })
    }
}

/// Empty if the thread is gone.
pub fn memory_maps(tracee: Tracee) -> Vec<MemoryMap> {
    let maps = Process::new(tracee.0.as_raw()).and_then(|process| process.maps());
    maps.map(|maps| maps.0).unwrap_or_default()
}

struct StackReader {
    tracee: Tracee,
    start: u64,
    bytes: Vec<u8>,
}

impl StackReader {
    fn word(&mut self, address: u64) -> Option<u64> {
        self.known_word(address).or_else(|| {
            self.bytes.resize(STACK_PIECE, 0);
            let count = self.tracee.read_some(address, &mut self.bytes).unwrap_or(0);
            self.bytes.truncate(count);
            self.start = address;
            self.known_word(address)
        })
    }

    fn known_word(&self, address: u64) -> Option<u64> {
        let rest = self.bytes.get(address.checked_sub(self.start)? as usize..)?;
        rest.first_chunk().copied().map(u64::from_ne_bytes)
    }
}
