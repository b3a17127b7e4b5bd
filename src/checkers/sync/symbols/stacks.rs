//! Walks the stack of a stopped thread. What it learns of files and stacks serves every run.

use std::collections::HashMap;
use std::fs::File;
use std::io::ErrorKind;
use std::ops::Range;
use std::path::{Path, PathBuf};
use std::rc::Rc;

use nix::errno::Errno;
use nix::unistd::Pid;
use procfs::process::{MMPermissions, MMapPath, MemoryMap};
use rangemap::RangeSet;
use rustc_hash::FxHashMap;

use super::code_map::{CodeAddress, CodeMap, SharedCode};
use super::declarations::{self, Home};
use super::frame::Frame;
use super::image::{Image, demangled};
use super::routines::{Uses, loop_exits, uses};
use super::site::site_of;
use super::unwind::Rule;
use crate::checkers::os::process::memory_maps;
use crate::checkers::sync::arch::{Registers, without_signature};
use crate::checkers::sync::model::ids::SiteId;
use crate::checkers::sync::model::layouts::{Shape, ShapeKind};
use crate::checkers::sync::model::library::{Function, Purpose};
use crate::checkers::sync::model::program::{Program, words};

const MOST_FRAMES: usize = 32;
/// A place and its callers, for a program that wraps `semop` in a function of its own.
const OWN_FRAMES: usize = 3;

/// Where a thread stands.
#[derive(Clone, Copy, Default)]
pub struct Whereabouts {
    pub site: SiteId,
    /// The stack pointer and the address in the program's own code. One call of a library has one.
    pub caller: (u64, u64),
    /// Its address. In a routine that stands for one atomic instruction, that of the call.
    pub instruction: u64,
}

/// A variable that the lines of a stack may mean.
pub struct Visible {
    pub name: String,
    pub address: u64,
    pub shape: Rc<Shape>,
    /// It is a global, or of the outermost frame.
    pub is_lasting: bool,
}

/// One call that is under way.
#[derive(Clone, Copy)]
struct Activation {
    code: CodeAddress,
    /// The address as the thread has it.
    address: u64,
    is_own: bool,
    stack: u64,
    frame_pointer: u64,
    callers_stack: u64,
}

/// What is known of an address.
#[derive(Clone, Copy, Default)]
struct Facts {
    rule: Option<Rule>,
    is_own: bool,
    is_outlined_atomic: bool,
}

#[derive(Default)]
pub struct Symbols {
    program: Program,
    images: Vec<Image>,
    image_by_path: HashMap<PathBuf, Option<usize>>,
    facts: FxHashMap<CodeAddress, Facts>,
    decoded: FxHashMap<CodeAddress, (u64, SharedCode)>,
    site_by_stack: FxHashMap<Vec<CodeAddress>, SiteId>,
    /// Why some code could not be read. Its locks would then look like races.
    failure: Option<Errno>,
}

impl Symbols {
    pub fn failure(&self) -> Option<Errno> {
        self.failure
    }

    pub fn new() -> Self {
        let mut symbols = Self::default();
        symbols.site_of(Vec::new());
        symbols
    }

    pub fn program(&self) -> &Program {
        &self.program
    }

    /// `word_at` reads the thread's stack.
    pub fn walk(
        &mut self,
        thread: Pid,
        map: &mut CodeMap,
        registers: &Registers,
        word_at: impl FnMut(u64) -> Option<u64>,
    ) -> Whereabouts {
        let (calls, instruction) = self.unwind(thread, map, registers, word_at);
        let caller = calls.iter().find(|it| it.is_own).map_or((0, 0), |it| (it.stack, it.address));
        Whereabouts {
            site: self.site_of(calls.iter().map(|it| it.code).collect()),
            caller,
            instruction,
        }
    }

    /// Where the call that the program has made returns to, and then its callers.
    pub fn return_addresses(
        &mut self,
        thread: Pid,
        map: &mut CodeMap,
        registers: &Registers,
        word_at: impl FnMut(u64) -> Option<u64>,
    ) -> Vec<u64> {
        let calls = self.unwind(thread, map, registers, word_at).0.into_iter().skip(1);
        calls.skip_while(|it| !it.is_own).map(|it| it.address + 1).collect()
    }

    /// The variables that the lines of the stack name, the outermost first; and then the other globals.
    pub fn variables(
        &mut self,
        thread: Pid,
        map: &mut CodeMap,
        registers: &Registers,
        word_at: impl FnMut(u64) -> Option<u64>,
    ) -> Vec<Visible> {
        let (calls, _) = self.unwind(thread, map, registers, word_at);
        let site = self.site_of(calls.iter().map(|it| it.code).collect());
        let named = Vec::from_iter(self.program[site].texts.iter().flat_map(|it| words(&it.code)));
        let (mut globals, mut locals, mut seen) = (Vec::new(), Vec::<Visible>::new(), Vec::new());
        for call in calls.iter().rev().filter(|it| it.is_own) {
            let is_outermost = locals.is_empty();
            for variable in &self.images[call.code.image].variables {
                let visible = |address: u64, is_lasting: bool| Visible {
                    name: variable.name.clone(),
                    address,
                    shape: Rc::clone(&variable.shape),
                    is_lasting,
                };
                match variable.home {
                    Home::Static(address) if !seen.contains(&call.code.image) => {
                        globals.push(visible(
                            address.wrapping_add(call.address - call.code.address),
                            true,
                        ));
                    }
                    Home::Frame { ref function, offset, from_frame_pointer }
                        if function.contains(&call.code.address)
                            && (named.contains(&variable.name.as_str())
                                || variable.name == "this") =>
                    {
                        let base = if from_frame_pointer {
                            call.frame_pointer
                        } else {
                            call.callers_stack
                        };
                        locals.push(visible(base.wrapping_add_signed(offset), is_outermost));
                    }
                    _ => {}
                }
            }
            seen.push(call.code.image);
        }
        globals.sort_by_key(|it| !named.contains(&it.name.as_str()));
        let count = globals.partition_point(|it| named.contains(&it.name.as_str()));
        globals.splice(count..count, locals);
        globals
    }

    /// The `int` parameters of the functions on the stack: the function, the name and the address.
    pub fn int_parameters(
        &mut self,
        (thread, map, registers): (Pid, &mut CodeMap, &Registers),
        word_at: impl FnMut(u64) -> Option<u64>,
    ) -> Vec<(String, String, u64)> {
        let (calls, _) = self.unwind(thread, map, registers, word_at);
        let mut found = Vec::new();
        for call in calls.iter().filter(|it| it.is_own) {
            for variable in &self.images[call.code.image].variables {
                if let Home::Frame { ref function, offset, from_frame_pointer } = variable.home
                    && let Some(owner) = &variable.parameter_of
                    && function.contains(&call.code.address)
                    && (variable.shape.size, &variable.shape.kind) == (4, &ShapeKind::Opaque)
                {
                    let base =
                        if from_frame_pointer { call.frame_pointer } else { call.callers_stack };
                    found.push((
                        owner.clone(),
                        variable.name.clone(),
                        base.wrapping_add_signed(offset),
                    ));
                }
            }
        }
        found
    }

    /// The address and the stack pointer with which the frame at `depth` goes on after its call.
    pub fn way_back_to(
        &mut self,
        depth: usize,
        (thread, map, registers): (Pid, &mut CodeMap, &Registers),
        word_at: impl FnMut(u64) -> Option<u64>,
    ) -> Option<(u64, u64)> {
        let (calls, _) = self.unwind(thread, map, registers, word_at);
        calls.get(depth).map(|it| (it.address + 1, it.stack))
    }

    /// For each of the program's loops that the thread is in, the innermost first: the addresses
    /// at which it is left. A return leaves a loop too.
    pub fn loop_exits(
        &mut self,
        (thread, map, registers): (Pid, &mut CodeMap, &Registers),
        word_at: impl FnMut(u64) -> Option<u64>,
    ) -> Vec<Vec<u64>> {
        let (calls, mut loops) = (self.unwind(thread, map, registers, word_at).0, Vec::new());
        for (depth, call) in calls.iter().enumerate() {
            let (image, address) = (&self.images[call.code.image], call.code.address);
            if (Frame { image, address }).is_program() {
                let way_back = calls.get(depth + 1).map(|caller| caller.address + 1);
                loops.extend(loop_exits(image, address).into_iter().map(|exits| {
                    let exits = exits.into_iter().map(|it| it.wrapping_add(call.address - address));
                    exits.chain(way_back).collect()
                }));
            }
        }
        loops
    }

    /// The variable in the thread's frames that has `address` in it.
    pub fn local_at(
        &mut self,
        address: u64,
        (thread, map, registers): (Pid, &mut CodeMap, &Registers),
        word_at: impl FnMut(u64) -> Option<u64>,
    ) -> Option<Visible> {
        let (calls, _) = self.unwind(thread, map, registers, word_at);
        let call = calls
            .iter()
            .find(|it| (it.stack..it.callers_stack).contains(&address))
            .or(calls.first())?;
        self.images[call.code.image].variables.iter().find_map(|variable| {
            let Home::Frame { ref function, offset, from_frame_pointer } = variable.home else {
                return None;
            };
            let base = if from_frame_pointer { call.frame_pointer } else { call.callers_stack };
            let start = base.wrapping_add_signed(offset);
            let fits = address.wrapping_sub(start) < variable.shape.size;
            (fits && function.contains(&call.code.address)).then(|| Visible {
                name: variable.name.clone(),
                address: start,
                shape: Rc::clone(&variable.shape),
                is_lasting: false,
            })
        })
    }

    /// The global that has `address` in it, by its debug information or else by its symbol.
    pub fn global_at(&self, map: &CodeMap, address: u64) -> Option<Visible> {
        self.loaded(map).find_map(|(image, bias)| {
            let (addresses, symbol) = image.globals.symbol(address.wrapping_sub(bias))?;
            let is_it = |home: &Home| matches!(*home, Home::Static(it) if it == addresses.start);
            let opaque = Shape { size: addresses.end - addresses.start, kind: ShapeKind::Opaque };
            let (name, shape) = match image.variables.iter().find(|it| is_it(&it.home)) {
                Some(variable) => (variable.name.clone(), Rc::clone(&variable.shape)),
                None => (demangled(symbol), Rc::new(opaque)),
            };
            let address = addresses.start.wrapping_add(bias);
            Some(Visible { name, address, shape, is_lasting: true })
        })
    }

    /// The addresses of the program's own globals.
    pub fn globals(&self, map: &CodeMap) -> RangeSet<u64> {
        let all = self
            .loaded(map)
            .flat_map(|(image, bias)| image.globals.bytes().iter().map(move |it| biased(it, bias)));
        all.collect()
    }

    /// What the function at `address` uses.
    pub fn uses_of(&self, map: &CodeMap, address: u64) -> Uses {
        let Some(code) = map.locate(address) else { return Uses::default() };
        let mut uses = uses(&self.images[code.image], code.address);
        let data = uses.globals.iter_mut().map(|it| &mut it.0).chain(&mut uses.constants);
        data.for_each(|it| *it = biased(it, address - code.address));
        uses
    }

    pub fn is_in_a_shell(&self, map: &CodeMap, address: u64) -> bool {
        map.locate(address).is_some_and(|it| self.images[it.image].is_shell())
    }

    /// Whether the program's own files have thread-local variables.
    pub fn has_thread_locals(&self, map: &CodeMap) -> bool {
        self.loaded(map).any(|(image, _)| !image.is_library && image.has_thread_locals)
    }

    /// Whether the accesses of this process to its private memory can be judged.
    pub fn can_be_followed(&self, map: &CodeMap) -> bool {
        self.loaded(map).all(|(image, _)| image.can_be_followed())
            && self.loaded(map).any(|(image, _)| !image.library_functions.is_empty())
    }

    /// Whether the program's own files use any of these functions of the C library.
    pub fn uses_any(&self, map: &CodeMap, names: &[&str]) -> bool {
        let mut own = self.loaded(map).filter(|(image, _)| !image.is_library);
        own.any(|(image, _)| names.iter().any(|name| image.uses(name)))
    }

    /// The address of the C library's `FILE` for stdout.
    pub fn stdout(&self, map: &CodeMap) -> Option<u64> {
        self.loaded(map).find_map(|(image, bias)| Some(image.stdout?.wrapping_add(bias)))
    }

    pub fn errno_location(&self, map: &CodeMap) -> Option<u64> {
        self.loaded(map).find_map(|(image, bias)| Some(image.errno_location?.wrapping_add(bias)))
    }

    pub fn library_functions(&mut self, thread: Pid, map: &mut CodeMap) -> Vec<(u64, Function)> {
        self.read_map(thread, map);
        let all = self.loaded(map).flat_map(|(image, bias)| {
            image.library_functions.iter().map(move |&(at, it)| (at.wrapping_add(bias), it))
        });
        let imported = self.loaded(map).flat_map(|(image, _)| &image.unknown_imports);
        let unknown = imported.filter_map(|&name| {
            let mut images = self.loaded(map);
            let at =
                images.find_map(|(image, bias)| Some(image.export(name)?.wrapping_add(bias)))?;
            Some((at, Function { name, purpose: Purpose::Unfollowed }))
        });
        all.chain(unknown).collect()
    }

    /// Each with what is added to its addresses.
    fn loaded(&self, map: &CodeMap) -> impl Iterator<Item = (&Image, u64)> {
        map.images().map(|(image, bias)| (&self.images[image], bias))
    }

    /// The innermost first, and [`Whereabouts::instruction`].
    fn unwind(
        &mut self,
        thread: Pid,
        map: &mut CodeMap,
        registers: &Registers,
        mut word_at: impl FnMut(u64) -> Option<u64>,
    ) -> (Vec<Activation>, u64) {
        let (mut address, mut stack, mut frame_pointer) =
            (registers.instruction(), registers.stack(), registers.frame());
        let (mut calls, mut own, mut instruction) = (Vec::with_capacity(8), 0, address);
        for depth in 0..MOST_FRAMES {
            let code = self.locate(thread, map, address);
            let Facts { rule, is_own, is_outlined_atomic } =
                code.map(|code| self.facts_of(code)).unwrap_or_default();
            if is_outlined_atomic && depth == 0 {
                address = registers.spare().wrapping_sub(1);
                instruction = address;
                continue;
            }
            // `clone` has no rule at its system call, and nor has the target of a wild call.
            let rule = rule.or((depth == 0).then_some(Rule::LEAF));
            let callers_stack = rule.map_or(0, |rule| {
                if rule.from_frame_pointer { frame_pointer } else { stack }
                    .wrapping_add_signed(rule.offset)
            });
            calls.extend(code.map(|code| Activation {
                code,
                address,
                is_own,
                stack,
                frame_pointer,
                callers_stack,
            }));
            own += usize::from(is_own);
            let Some(rule) = rule.filter(|_| own < OWN_FRAMES) else { break };
            stack = callers_stack;
            let mut saved = |offset: i64| word_at(stack.wrapping_add_signed(offset));
            frame_pointer = rule.frame_pointer.and_then(&mut saved).unwrap_or(frame_pointer);
            // A call has overwritten the spare register of all but the innermost.
            let spare = (depth == 0).then(|| registers.spare());
            match rule.return_address.map_or(spare, saved).map(without_signature) {
                Some(way_back @ 1..) => address = way_back - 1,
                _ => break,
            }
        }
        (calls, instruction)
    }

    fn site_of(&mut self, stack: Vec<CodeAddress>) -> SiteId {
        *self.site_by_stack.entry(stack).or_insert_with_key(|stack| {
            let frame = |code: &CodeAddress| Frame {
                image: &self.images[code.image],
                address: code.address,
            };
            self.program.sites.push(site_of(&Vec::from_iter(stack.iter().map(frame))));
            SiteId(self.program.sites.len() as u32 - 1)
        })
    }

    fn facts_of(&mut self, code: CodeAddress) -> Facts {
        let (image, address) = (&self.images[code.image], code.address);
        let learn = || Facts {
            rule: image.frames.rule(address),
            is_own: Frame { image, address }.is_own(),
            is_outlined_atomic: image.is_outlined_atomic(address),
        };
        *self.facts.entry(code).or_insert_with(learn)
    }

    fn locate(&mut self, thread: Pid, map: &mut CodeMap, address: u64) -> Option<CodeAddress> {
        if !map.has(address) {
            self.read_map(thread, map);
        }
        map.locate(address)
    }

    fn read_map(&mut self, thread: Pid, map: &mut CodeMap) {
        *map = CodeMap::default();
        let maps = match memory_maps(thread) {
            Ok(maps) => maps,
            // The thread has been killed, which the next use of it will show.
            Err(Errno::ESRCH) => return,
            Err(cause) => return self.failure = Some(cause),
        };
        for it in maps.iter().filter(|it| it.perms.contains(MMPermissions::EXECUTE)) {
            let start = self.start_of(it);
            let is_fixed = !it.perms.contains(MMPermissions::WRITE);
            let code = start.filter(|_| is_fixed).map(|start| self.decoded(start, it.address.0));
            map.add(it.address.0..it.address.1, start, code);
        }
    }

    /// What has been decoded of the code from `start` on, when that was mapped at `address`.
    fn decoded(&mut self, start: CodeAddress, address: u64) -> SharedCode {
        let known = self.decoded.entry(start).or_insert_with(|| (address, Rc::default()));
        if known.0 != address {
            *known = (address, Rc::default());
        }
        if known.1.borrow().may_be_stale { Rc::default() } else { Rc::clone(&known.1) }
    }

    fn start_of(&mut self, mapping: &MemoryMap) -> Option<CodeAddress> {
        let MMapPath::Path(path) = &mapping.pathname else { return None };
        let image = self.image(path)?;
        Some(CodeAddress { image, address: self.images[image].address_of_page(mapping.offset)? })
    }

    fn image(&mut self, path: &Path) -> Option<usize> {
        *self.image_by_path.entry(path.to_owned()).or_insert_with(|| {
            // A file that has been deleted, as one from `memfd_create` is, has no symbols to read.
            let refusal = File::open(path).err().filter(|it| it.kind() != ErrorKind::NotFound);
            self.failure =
                self.failure.or(refusal.and_then(|it| it.raw_os_error()).map(Errno::from_raw));
            let mut image = Image::open(path)?;
            self.program.has_own_locks |= image.has_own_locks();
            if image.has_lines() {
                self.program.has_lines = true;
                self.program.imports.extend(image.imports());
                let declared = declarations::read(path).unwrap_or_default();
                self.program.layouts.learn(declared.structs);
                image.variables = declared.variables;
            }
            self.images.push(image);
            Some(self.images.len() - 1)
        })
    }
}

fn biased(addresses: &Range<u64>, bias: u64) -> Range<u64> {
    addresses.start.wrapping_add(bias)..addresses.end.wrapping_add(bias)
}
