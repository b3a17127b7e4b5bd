//! Whose code a stack is in: the program's, or which kind of library function.

use super::frame::Frame;
use crate::checkers::sync::model::library::THROW;
use crate::checkers::sync::model::program::Role;

const ALLOCATOR: [&str; 12] = [
    "malloc",
    "calloc",
    "realloc",
    "reallocarray",
    "free",
    "cfree",
    "memalign",
    "posix_memalign",
    "aligned_alloc",
    "valloc",
    "operator new",
    "operator delete",
];
/// Each of these lists holds the beginnings of names.
const THREADING: [&str; 10] = [
    "pthread_",
    "sem_",
    "mtx_",
    "cnd_",
    "thrd_",
    "tss_",
    "call_once",
    "std::thread::",
    "std::condition_variable",
    "cxa_thread_atexit",
];
const COPYING: [&str; 24] = [
    "mem",
    "bzero",
    "bcopy",
    "strlen",
    "strnlen",
    "strcpy",
    "strncpy",
    "stpcpy",
    "strcat",
    "strncat",
    "strcmp",
    "strncmp",
    "strchr",
    "strrchr",
    "strstr",
    "strdup",
    "sprintf",
    "snprintf",
    "vsprintf",
    "vsnprintf",
    "qsort",
    "std::__cxx11::basic_string<",
    "std::_Rb_tree_",
    "std::__detail::_List_node_base",
];
/// These are whole names. Each hands the caller's buffer straight to the kernel.
const TRANSFERS: [&str; 8] =
    ["read", "write", "pread", "pwrite", "recv", "send", "recvfrom", "sendto"];
const PRINTING: [&str; 16] = [
    "printf",
    "fprintf",
    "vprintf",
    "vfprintf",
    "dprintf",
    "put",
    "fput",
    "fwrite",
    "fflush",
    "perror",
    "std::ostream::",
    "std::basic_ostream<",
    "std::__ostream_insert",
    "std::operator<<",
    "std::endl",
    "std::flush",
];
/// These run code of the program's, or never return to their caller.
const CALLING_BACK: [&str; 19] = [
    "exit",
    "quick_exit",
    "pthread_exit",
    "thrd_exit",
    "pthread_once",
    "call_once",
    "pthread_testcancel",
    "pthread_unwind",
    "qsort",
    "bsearch",
    "longjmp",
    "siglongjmp",
    "swapcontext",
    "setcontext",
    "cxa_throw",
    "cxa_rethrow",
    "Unwind_",
    "std::__throw",
    "std::rethrow",
];
const THREAD_STARTERS: [&str; 3] = ["pthread_create", "thrd_create", "std::thread::_M_start"];

/// The fields of the same names in a [`Site`](crate::checkers::sync::model::program::Site).
#[derive(Default)]
pub(super) struct Roles {
    pub role: Role,
    pub resumes_in: Option<usize>,
    pub starts_thread: bool,
    pub calls_allocator: bool,
}

/// `frames` begins with the innermost.
pub(super) fn roles_of(frames: &[Frame<'_>]) -> Roles {
    let caller = frames.iter().position(|frame| frame.is_program());
    if caller == Some(0) {
        return Roles { role: Role::Program, ..Roles::default() };
    }
    let library = &frames[..caller.unwrap_or(frames.len())];
    // A function may have passed the call on with a jump, so both of its names count.
    let called = caller.and_then(|it| frames[it].image.callee(frames[it].address + 1));
    let entered = library.last().and_then(|frame| frame.function());
    // A function of the program's may have ended with a jump to the allocator.
    let is_from_program = caller == Some(1) && !frames[1].image.calls_import(frames[1].address + 1);
    let calls_allocator =
        called.iter().chain(entered.iter().filter(|_| is_from_program)).any(|it| is_allocator(it));
    let names = Vec::from_iter(called.into_iter().chain(entered));
    let calls = |list: &[&str]| names.iter().any(|name| begins_with_any(name, list));
    let is_called = |list: &[&str]| names.iter().any(|name| list.contains(&bare(name)));

    let housekeeper = library.iter().rposition(|frame| {
        frame.image.is_loader() || frame.function().is_some_and(|it| is_allocator(&it))
    });
    let is_internal = names.iter().any(|name| is_allocator(name)) || calls(&THREADING);
    let is_unwinding = |name: String| name == THROW || name.starts_with("_Unwind_");
    let throws = library.iter().filter_map(|frame| frame.function()).any(is_unwinding);
    let role = if caller.is_none() || housekeeper.is_some() || is_internal {
        Role::Internal
    } else if calls(&["cxa_guard_"]) || library.iter().any(|it| it.image.may_synchronise()) {
        Role::Synchronising
    } else if throws {
        Role::Other
    } else if calls(&COPYING) || is_called(&TRANSFERS) {
        Role::Copying
    } else if calls(&PRINTING) {
        Role::Printing
    } else {
        Role::Other
    };
    let returns = !calls(&CALLING_BACK) && !throws && role != Role::Synchronising;
    // Only the allocator's or the loader's part of another call is left out. At the first call of a
    // function, the loader's outermost frame jumps to that function and so never returns.
    let after_housekeeper = housekeeper.and_then(|depth| match library[depth].image.is_loader() {
        true if caller.is_some() => Some(depth).filter(|&it| it > 0),
        _ => Some(depth + 1),
    });
    let is_one_piece = returns && (is_internal || housekeeper.is_none());
    let resumes_in = caller.filter(|_| is_one_piece).or(after_housekeeper);
    Roles { role, resumes_in, starts_thread: calls(&THREAD_STARTERS), calls_allocator }
}

fn is_allocator(name: &str) -> bool {
    ALLOCATOR.contains(&bare(name).trim_end_matches("[]"))
}

fn begins_with_any(name: &str, list: &[&str]) -> bool {
    // The name of a C++ template begins with the type of its result.
    let words = [bare(name)].into_iter().chain(name.split("& ").skip(1));
    words.into_iter().any(|word| list.iter().any(|start| word.starts_with(start)))
}

/// A name without its parameters, and without what the C library adds to it.
fn bare(name: &str) -> &str {
    let name = name.split('(').next().unwrap_or(name).trim_start_matches('_');
    name.trim_start_matches("libc_").trim_start_matches("IO_").trim_end_matches("_chk")
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_function_is_known_under_all_its_names() {
        for name in ["free", "__libc_malloc", "operator new[](unsigned long)"] {
            assert!(is_allocator(name), "{name}");
        }
        assert!(!is_allocator("freeaddrinfo") && !is_allocator("freelocale"));
        let insert = "std::basic_ostream<char>& std::operator<< <char>(std::basic_ostream<char>&)";
        for name in ["__printf_chk", "_IO_puts", insert] {
            assert!(begins_with_any(name, &PRINTING), "{name}");
        }
        assert!(!begins_with_any("sprintf", &PRINTING));
    }
}
