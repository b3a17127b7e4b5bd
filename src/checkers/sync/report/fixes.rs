//! A tested fix in words: what to change, and on which line.

use std::path::Path;

use super::narrator::Narrator;
use crate::checkers::sync::model::fix::{Anchor, Fix, NewSemaphore, Span};
use crate::checkers::sync::model::ids::Lock;
use crate::checkers::sync::model::library::Primitive;
use crate::support::text::{listed, printable};

pub fn help(run: &Narrator<'_>, fix: &Fix) -> String {
    let words = FixWords::new(run);
    match fix {
        Fix::Protect { lock, spans } => words.protect(*lock, spans),
        Fix::KeepLock { lock, gap, whole } => format!(
            "keep {} {}, as one critical section: in between, do not release it ({}) or take it again, and release it on every way out",
            run.lock(*lock),
            words.extent(whole),
            words.first(gap)
        ),
        Fix::MovePost { lock, span } => format!(
            "move the {} of {} on {} to after {}",
            words.release(*lock),
            run.lock(*lock),
            words.first(span),
            words.last(span)
        ),
        Fix::TakeFirst { first, second, lines, only } => {
            let lines = listed(&Vec::from_iter(lines.iter().map(|it| words.first(it))));
            let only = only.map_or(String::new(), |it| format!("in {} alone, ", run.who(it)));
            let (first, second) = (run.lock(*first), run.lock(*second));
            format!(
                "{only}take {first} before {second}: move the wait for {first} to before {lines}"
            )
        }
        Fix::ReleaseDuring { lock, line } => format!(
            "release {} before the wait on {}, and take it again after that",
            run.lock(*lock),
            words.first(line)
        ),
        Fix::ReleaseBefore { lock, line } => format!(
            "release {} on the path that comes to {} while it is still held",
            run.lock(*lock),
            words.first(line)
        ),
        Fix::ReleaseAtExit { lock, line } => format!(
            "release {} on the path from {} that ends while it is still held",
            run.lock(*lock),
            words.first(line)
        ),
        Fix::AddWait { lock, before } => {
            format!("wait for {} {}", run.lock(*lock), words.before(before))
        }
        Fix::DropPost { lock, line, waits_instead } => {
            let post = format!(
                "the {} of {} on {}",
                words.release(*lock),
                run.lock(*lock),
                words.first(line)
            );
            if *waits_instead { format!("make {post} a wait") } else { format!("remove {post}") }
        }
        Fix::FirstValue { lock, line, from, to } => {
            format!(
                "let {} start at {to} in place of {from}, on {}",
                run.lock(*lock),
                words.first(line)
            )
        }
        Fix::Both(fixes) => fixes.each_ref().map(|it| help(run, it)).join("; and "),
        Fix::NewSemaphores(all) => words.new_semaphores(all),
        Fix::WaitForChildren { parent, before, are_threads } => {
            let (who, when) = (
                run.who(*parent),
                before.as_ref().map_or("before it exits".to_owned(), |it| words.before(it)),
            );
            match are_threads {
                true => format!("let {who} join all the other threads {when}"),
                false => format!(
                    "let {who} wait for all its children {when}: while (wait(NULL) > 0) {{}}"
                ),
            }
        }
    }
}

struct FixWords<'a> {
    run: &'a Narrator<'a>,
    /// The run has steps in several source files, so a line's number alone would not do.
    names_files: bool,
}

impl<'a> FixWords<'a> {
    fn new(run: &'a Narrator<'a>) -> Self {
        let lines = run.program.sites.iter().filter(|it| it.is_own).flat_map(|it| &it.places);
        let mut files = lines.filter_map(|it| Some(&it.line.as_ref()?.file));
        let first = files.next();
        Self { run, names_files: files.any(|it| Some(it) != first) }
    }

    fn protect(&self, lock: Option<Lock>, spans: &[Span]) -> String {
        let places = listed(&Vec::from_iter(spans.iter().map(|it| self.lines(it))));
        let (sections, each) = if spans.len() == 1 {
            ("a critical section", "the section")
        } else {
            ("critical sections", "each")
        };
        let shared = if self.run.record.processes > 1 { " in shared memory" } else { "" };
        let lock = lock.map_or(format!("one new lock{shared}"), |it| self.run.lock(it).to_string());
        format!(
            "make {places} {sections}: take {lock} before {each}, and release it on every way out"
        )
    }

    fn new_semaphores(&self, all: &[NewSemaphore]) -> String {
        let shared = if self.run.record.processes > 1 { "shared " } else { "" };
        let each = all.iter().map(|it| {
            format!(
                "a new {shared}semaphore that starts at {}, is signalled {} and is waited for {}",
                it.first_value,
                self.after(&it.post_after),
                self.before(&it.wait_before)
            )
        });
        format!("add {}", Vec::from_iter(each).join("; and add "))
    }

    fn before(&self, anchor: &Anchor) -> String {
        format!(
            "before {}{}",
            if anchor.is_a_loop { "the loop around " } else { "" },
            self.first(&anchor.span)
        )
    }

    fn after(&self, anchor: &Anchor) -> String {
        format!(
            "after {}{}",
            if anchor.is_a_loop { "the loop around " } else { "" },
            self.last(&anchor.span)
        )
    }

    /// "from line 18 to line 23", or "throughout line 18".
    fn extent(&self, span: &Span) -> String {
        match span.first == span.last {
            true => format!("throughout {}", self.first(span)),
            false => format!("from {} to {}", self.first(span), self.last(span)),
        }
    }

    /// "line 18", or "lines 18 to 23".
    fn lines(&self, span: &Span) -> String {
        match span.first == span.last {
            true => self.first(span),
            false => format!("lines {} to {}{}", span.first, span.last, self.file(span)),
        }
    }

    fn first(&self, span: &Span) -> String {
        format!("line {}{}", span.first, self.file(span))
    }

    fn last(&self, span: &Span) -> String {
        format!("line {}{}", span.last, self.file(span))
    }

    fn file(&self, span: &Span) -> String {
        let name = printable(Path::new(span.file.file_name().unwrap_or_default()));
        if self.names_files { format!(" of {name}") } else { String::new() }
    }

    /// "post" or "unlock".
    fn release(&self, lock: Lock) -> &'static str {
        let mut uses = self
            .run
            .record
            .trace
            .iter()
            .filter(|it| it.lock_event().is_some_and(|it| it.lock == lock));
        let is_semaphore =
            uses.any(|it| self.run.site(it.actor).primitive() == Primitive::Semaphore);
        if is_semaphore { "post" } else { "unlock" }
    }
}
