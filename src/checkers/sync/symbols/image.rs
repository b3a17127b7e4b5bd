//! One executable or shared library. Addresses here are those of its file.

use std::collections::HashMap;
use std::fs::File;
use std::ops::Range;
use std::os::unix::fs::FileExt;
use std::path::{Path, PathBuf};

use addr2line::Loader;
use object::elf::PF_X;
use object::{
    Object, ObjectSection, ObjectSegment, ObjectSymbol, ObjectSymbolTable, RelocationTarget,
    SegmentFlags, SymbolKind,
};

use super::declarations::Declaration;
use super::globals::Globals;
use super::known_functions::is_known;
use super::source;
use super::unwind::Frames;
use crate::checkers::os::mapped_file::map_running_code;
use crate::checkers::sync::arch::{self, Callee, Reference, page_size};
use crate::checkers::sync::model::library::{Function, THROW};
use crate::checkers::sync::model::place::{Line, Place};
use crate::checkers::sync::model::program::LoadExtent;

/// No routine that scans a string is longer.
const LONGEST_SCANNER: u64 = 16 << 10;

pub struct Image {
    path: PathBuf,
    pub frames: Frames,
    /// It is the system's, and nothing in it is the user's own code.
    pub is_library: bool,
    file: File,
    /// The addresses of its code, and the offset in the file at which they start.
    segments: Vec<(Range<u64>, u64)>,
    /// In order of address.
    functions: Vec<(Range<u64>, String)>,
    /// The function whose address the loader puts in each slot.
    imports: HashMap<u64, String>,
    /// The C library's `FILE` for stdout, if it is in here.
    pub stdout: Option<u64>,
    pub errno_location: Option<u64>,
    has_c_library: bool,
    pub has_thread_locals: bool,
    /// The functions of the C library that we look into, if it is in here.
    pub library_functions: Vec<(u64, Function)>,
    /// If it is the C library: the address of each of its functions, under every name.
    exports: HashMap<String, u64>,
    /// What it imports of those that threads may not call in a proof.
    pub unknown_imports: Vec<&'static str>,
    pub variables: Vec<Declaration>,
    pub globals: Globals,
    /// The addresses of the stubs through which it calls libraries, and of its entry point.
    stubs: Vec<Range<u64>>,
    lines: Option<Loader>,
}

impl Image {
    pub fn open(path: &Path) -> Option<Self> {
        let file = File::open(path).ok()?;
        let contents = map_running_code(&file).ok()?;
        let elf = object::File::parse(&*contents).ok()?;
        let symbols = || elf.symbols().chain(elf.dynamic_symbols()).filter(|it| !it.is_undefined());
        let functions = symbols().filter(|symbol| symbol.kind() == SymbolKind::Text);
        let mut functions: Vec<(Range<u64>, String)> = functions
            .filter_map(|it| {
                Some((it.address()..it.address() + it.size(), it.name().ok()?.to_owned()))
            })
            .collect();
        // Of several names for one function, the shortest is the public one. But the C library has
        // one for `pthread_spin_init` and `pthread_spin_unlock`.
        functions.sort_by_key(|(addresses, name)| {
            (addresses.start, name.ends_with("_init"), name.len())
        });
        functions.dedup_by_key(|(addresses, _)| addresses.start);
        let relocations = elf.dynamic_relocations().into_iter().flatten();
        let imports = relocations.filter_map(|(slot, relocation)| {
            let RelocationTarget::Symbol(index) = relocation.target() else { return None };
            let symbol = elf.dynamic_symbol_table()?.symbol_by_index(index).ok()?;
            Some((slot, symbol.name().ok()?.to_owned()))
        });
        let imports = HashMap::<u64, String>::from_iter(imports);
        // Some linkers put several segments in one page of the file.
        let is_code = |flags: SegmentFlags| match flags {
            SegmentFlags::Elf { p_flags, .. } => p_flags.contains(PF_X),
            _ => false,
        };
        let segments = elf.segments().filter(|it| is_code(it.flags()));
        let segments =
            segments.map(|it| (it.address()..it.address() + it.size(), it.file_range().0));
        let frames = elf.section_by_name(".eh_frame");
        let frames =
            frames.and_then(|it| Some(Frames::new(it.data().ok()?.to_vec(), it.address())));
        let is_library = is_system_library(path);
        let address_of =
            |name: &str| symbols().find(|it| it.name() == Ok(name)).map(|it| it.address());
        let errno_location = address_of("__errno_location");
        let has_c_library = errno_location.or_else(|| address_of("__libc_start_main")).is_some();
        let known =
            functions.iter().filter_map(|(at, name)| Some((at.start, Function::named(name)?)));
        let library_functions = known.filter(|it| has_c_library || it.1.name == THROW).collect();
        let exports =
            symbols().filter(|it| is_library && has_c_library && it.kind() == SymbolKind::Text);
        let exports =
            exports.filter_map(|it| Some((it.name().ok()?.to_owned(), it.address()))).collect();
        let is_unknown =
            |name: &&String| !is_library && !is_known(name) && Function::named(name).is_none();
        let unknown_imports =
            imports.values().filter(is_unknown).map(|it| &*it.clone().leak()).collect();
        let stubs =
            elf.sections().filter(|it| it.name().is_ok_and(|name| name.starts_with(".plt")));
        let stubs = stubs.map(|it| it.address()..it.address() + it.size());
        let entry = frames.as_ref().and_then(|it| it.routine(elf.entry()));
        Some(Self {
            globals: if is_library { Globals::default() } else { Globals::read(&elf) },
            stubs: stubs.chain(entry).collect(),
            path: path.to_owned(),
            frames: frames.unwrap_or_default(),
            is_library,
            segments: segments.collect(),
            functions,
            imports,
            exports,
            unknown_imports,
            stdout: address_of("_IO_2_1_stdout_"),
            errno_location,
            has_c_library,
            has_thread_locals: [".tdata", ".tbss"]
                .iter()
                .any(|it| elf.section_by_name(it).is_some()),
            library_functions,
            variables: Vec::new(),
            lines: (!is_library && elf.has_debug_symbols())
                .then(|| Loader::new(path).ok())
                .flatten(),
            file,
        })
    }

    /// The address of the executable page that begins at this offset in the file.
    pub fn address_of_page(&self, offset: u64) -> Option<u64> {
        let page = page_size();
        let (addresses, start) =
            self.segments.iter().rfind(|&&(_, start)| start / page * page <= offset)?;
        Some((addresses.start + offset).wrapping_sub(*start))
    }

    pub fn name(&self) -> String {
        self.path.file_name().unwrap_or_default().to_string_lossy().into_owned()
    }

    /// The loader counts as part of it.
    pub fn is_c_library(&self) -> bool {
        self.is_library && is_runtime(&self.name()) && !self.name().contains("++")
    }

    /// One that is neither the user's nor the C library or its like.
    pub fn is_other_library(&self) -> bool {
        self.is_library && !is_runtime(&self.name())
    }

    /// Whether it is one of the system's shells.
    pub fn is_shell(&self) -> bool {
        self.is_installed() && ["dash", "bash", "busybox"].contains(&self.name().as_str())
    }

    fn is_installed(&self) -> bool {
        self.path.starts_with("/bin") || self.path.starts_with("/usr/bin")
    }

    pub fn is_loader(&self) -> bool {
        self.is_library && self.name().starts_with("ld-")
    }

    /// It is a program that has the C library inside it.
    pub fn is_static(&self) -> bool {
        !self.is_library && self.has_c_library
    }

    /// It is a library that may have locks of its own making.
    pub fn may_synchronise(&self) -> bool {
        self.is_other_library() && !self.name().starts_with("libm.")
    }

    pub fn is_stub(&self, address: u64) -> bool {
        self.stubs.iter().any(|it| it.contains(&address))
    }

    /// Whether its accesses to private memory can be judged. That needs C or C++ with the C
    /// library's locks and allocator, and a way to tell that library from the program.
    pub fn can_be_followed(&self) -> bool {
        const RUNTIMES: [&str; 9] = [
            "Py_BytesMain",
            "Py_Main",
            "perl_run",
            "ruby_init",
            "JLI_Launch",
            "node_module_register",
            "hs_init",
            "__asan_init",
            "__tsan_init",
        ];
        let defined = || self.functions.iter().map(|it| it.1.as_str());
        let mut names = defined().chain(self.imports.values().map(String::as_str));
        match (self.is_library, self.is_static()) {
            (true, _) => self.is_c_library() || !defined().any(|name| name == "malloc"),
            _ if self.is_installed() || self.has_own_locks() => false,
            _ if names.any(|name| RUNTIMES.contains(&name)) => false,
            // The joins that a static C++ library makes cannot be told from the C library's own.
            (_, true) => self.has_lines() && !self.uses("__gxx_personality_v0"),
            (_, false) => !defined().any(|name| name == "malloc"),
        }
    }

    /// Whether it has a use for the function `name` of the C library.
    pub fn uses(&self, name: &str) -> bool {
        self.imports.values().chain(self.functions.iter().map(|it| &it.1)).any(|it| it == name)
    }

    /// What the routine that has `address` in it refers to.
    pub fn references(&self, address: u64) -> Vec<Reference> {
        let routine = self.frames.routine(address).unwrap_or_default();
        arch::references(&self.code(routine.clone()), routine.start)
    }

    /// This may be a lock of the C library's: musl has no tables to unwind by, and a stripped static
    /// program has no names.
    pub fn may_hide_a_lock(&self, address: u64) -> bool {
        let is_nameless = self.functions.is_empty() && self.imports.is_empty();
        self.frames.routine(address).is_none_or(|it| {
            is_nameless
                && arch::synchronises(&self.code(it.clone()), it.start, |it| self.code_at(it))
        })
    }

    /// Whether it is in a routine that stands for one atomic instruction of its caller.
    pub fn is_outlined_atomic(&self, address: u64) -> bool {
        self.frames
            .routine(address)
            .is_some_and(|it| arch::is_outlined_atomic(&self.code_at(it.start)))
    }

    /// It is in Rust, stripped or not, or in Go.
    pub fn has_own_locks(&self) -> bool {
        let is_telling = |name: &String| {
            ["rust_eh_personality", "runtime.main", "__cxa_thread_atexit_impl"]
                .contains(&name.as_str())
        };
        !self.is_library
            && self.functions.iter().map(|it| &it.1).chain(self.imports.values()).any(is_telling)
    }

    pub fn has_lines(&self) -> bool {
        self.lines.is_some()
    }

    pub fn export(&self, name: &str) -> Option<u64> {
        self.exports.get(name).copied()
    }

    pub fn imports(&self) -> impl Iterator<Item = String> {
        self.imports.values().cloned()
    }

    pub fn function(&self, address: u64) -> Option<String> {
        let after = self.functions.partition_point(|(addresses, _)| addresses.start <= address);
        let (_, name) = self.functions[..after].last().filter(|(it, _)| it.contains(&address))?;
        Some(demangled(name))
    }

    /// The innermost first, with one more for each inlined function. Empty with no debug information.
    pub fn places(&self, address: u64) -> Vec<Place> {
        let mut places = Vec::new();
        let mut frames = self.lines.as_ref().and_then(|lines| lines.find_frames(address).ok());
        while let Some(Ok(Some(frame))) = frames.as_mut().map(|frames| frames.next()) {
            let line = frame
                .location
                .and_then(|it| Some(Line { file: source::true_path(it.file?), number: it.line? }));
            let function = frame.function.and_then(|name| Some(name.demangle().ok()?.into_owned()));
            let function = function.or_else(|| self.function(address));
            places.extend(line.map(|line| Place { line: Some(line), function, address: None }));
        }
        places
    }

    pub fn bare_place(&self, address: u64) -> Place {
        let name = self.name();
        Place {
            line: None,
            function: self.function(address),
            address: Some(format!("{name}+{address:#x}")),
        }
    }

    /// The function that is called just before `return_address`.
    pub fn callee(&self, return_address: u64) -> Option<String> {
        self.name_of(arch::callee(return_address, |address| self.code_at(address))?)
    }

    /// Whether the call just before `return_address` names a function of a library.
    pub fn calls_import(&self, return_address: u64) -> bool {
        let callee = arch::callee(return_address, |address| self.code_at(address));
        matches!(callee, Some(Callee::Imported(slot)) if self.imports.contains_key(&slot))
            || (self.is_static() && callee.is_some())
    }

    /// The function that a call of `target` leads to.
    pub fn destination(&self, target: u64) -> Option<String> {
        self.name_of(arch::destination(target, |address| self.code_at(address))?)
    }

    pub fn name_of(&self, callee: Callee) -> Option<String> {
        match callee {
            Callee::At(address) => self.function(address),
            Callee::Imported(slot) => self.imports.get(&slot).map(|name| demangled(name)),
        }
    }

    pub fn reach_of_load(&self, address: u64) -> LoadExtent {
        match self.frames.routine(address).filter(|it| it.end - it.start <= LONGEST_SCANNER) {
            Some(routine) => {
                arch::reach_of_load(&self.code(routine.clone()), address - routine.start)
            }
            None => LoadExtent::All,
        }
    }

    /// Enough for one instruction, or for a few short ones.
    fn code_at(&self, address: u64) -> Vec<u8> {
        self.code(address..address.saturating_add(16))
    }

    /// Empty if it is not in the file.
    fn code(&self, addresses: Range<u64>) -> Vec<u8> {
        let mut code = vec![0; (addresses.end - addresses.start) as usize];
        let segment = self.segments.iter().find(|(it, _)| it.contains(&addresses.start));
        let offset = segment.map(|(segment, offset)| offset + addresses.start - segment.start);
        let count = offset.and_then(|offset| self.file.read_at(&mut code, offset).ok());
        code.truncate(count.unwrap_or(0));
        code
    }
}

pub(super) fn demangled(name: &str) -> String {
    addr2line::demangle_auto(name.into(), None).into_owned()
}

fn is_runtime(name: &str) -> bool {
    let runtime =
        ["libc.", "libc-", "ld-", "libpthread", "librt", "libstdc++", "libc++", "libgcc_s"];
    runtime.iter().any(|it| name.starts_with(it))
}

fn is_system_library(path: &Path) -> bool {
    let name = path.file_name().unwrap_or_default().to_string_lossy();
    let is_installed =
        ["/lib", "/lib64", "/usr/lib", "/usr/lib64"].iter().any(|it| path.starts_with(it));
    name.contains(".so") && (is_installed || is_runtime(&name))
}
