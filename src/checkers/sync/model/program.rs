//! What is known of the program's code. It grows from run to run.

use std::collections::HashSet;
use std::ops::Index;

use super::ids::SiteId;
use super::layouts::Layouts;
use super::library::Primitive;
use super::place::Place;
use super::trace::AccessKind;

#[derive(Default)]
pub struct Program {
    pub sites: Vec<Site>,
    pub layouts: Layouts,
    /// Some file of its own has debug information.
    pub has_lines: bool,
    /// It is in Rust or Go, whose locks are not the C library's.
    pub has_own_locks: bool,
    /// The functions of libraries that those files call.
    pub imports: HashSet<String>,
}

impl Index<SiteId> for Program {
    type Output = Site;

    fn index(&self, site: SiteId) -> &Site {
        &self.sites[site.0 as usize]
    }
}

/// What a stack means: where in the program's own code it is, and what that code has called.
#[derive(Default)]
pub struct Site {
    /// In the program's own code: the innermost, then its callers. Never empty.
    pub places: Vec<Place>,
    /// The library's function that the first place has called, if it is in one.
    pub callee: Option<String>,
    pub is_in_library: bool,
    /// False in the loader, and in the C library before `main` and after it.
    pub is_own: bool,
    /// It is in a lock's function that the program has called, and not the C library for itself.
    pub is_own_call: bool,
    /// The kind of an access that is made here by an instruction with no lock.
    pub kind: AccessKind,
    pub load_extent: LoadExtent,
    /// The source text of each place.
    pub texts: Vec<SourceText>,
    /// So many of the first places are in small wrappers, such as `P()`.
    pub wrappers: usize,
    /// The file of the library that it is in, unless that is the C library.
    pub library: Option<String>,
    /// It may be in a lock of a C library that we cannot recognise.
    pub is_doubtful: bool,
    pub role: Role,
    /// The frame, counted from the innermost, that runs next when the library's work is done. It
    /// is `None` in the program's code, and in a library that may call back into that.
    pub resumes_in: Option<usize>,
    /// The program's code has called the library to start a thread.
    pub starts_thread: bool,
    /// The program's code has called `malloc`, `free` or one of their kin itself.
    pub calls_allocator: bool,
    /// It is in a C library that is linked into the program.
    pub is_in_static_library: bool,
}

/// Whose code runs at a site. That decides which of its accesses to private memory are recorded.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub enum Role {
    /// The program's, with all that was compiled into it from headers.
    Program,
    /// A function that only works on the memory that it is given, such as `memcpy`.
    Copying,
    /// An output function. It reads the program's memory, and writes its own under a lock.
    Printing,
    /// Code that may synchronise through any word that it touches: the guard of a C++ static, or
    /// a library that is not known.
    Synchronising,
    /// The allocator, the loader, and the functions on threads and locks.
    #[default]
    Internal,
    /// Any other function of the C or C++ library. What it uses on the heap may be its own.
    Other,
}

#[derive(Clone, Default)]
pub struct SourceText {
    /// `None` if it cannot be read.
    pub line: Option<String>,
    /// The line without its comments and strings.
    pub code: String,
}

/// How much of what a load fetches its routine really looks at.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub enum LoadExtent {
    #[default]
    All,
    /// The routine scans, like `strlen`, and this load begins where its argument points.
    FromStart,
    /// The routine scans, and the load begins at an aligned address before this argument.
    #[allow(dead_code, reason = "not every architecture has it")]
    FromArgument(usize),
    /// The routine scans, and this load may lie before or beyond the string.
    Unknown,
}

impl Site {
    pub fn place(&self) -> &Place {
        &self.places[0]
    }

    /// The place that says most, and those that have called it.
    pub fn shown(&self) -> &[Place] {
        &self.places[self.wrappers..]
    }

    pub fn has_source(&self) -> bool {
        self.texts[0].line.is_some()
    }

    /// Whether its line has this word in it.
    pub fn mentions(&self, is_it: impl Fn(&str) -> bool) -> bool {
        words(&self.texts[0].code).any(is_it)
    }

    pub fn calls(&self, prefix: &str) -> bool {
        self.callee.as_deref().is_some_and(|callee| callee.starts_with(prefix))
    }

    /// What a wait here is on.
    pub fn primitive(&self) -> Primitive {
        Primitive::of_function(self.callee.as_deref().unwrap_or_default())
    }
}

pub fn words(code: &str) -> impl Iterator<Item = &str> {
    code.split(|it: char| !it.is_alphanumeric() && it != '_').filter(|word| !word.is_empty())
}
