//! One frame of a stack, and whose code it is in.

use super::image::Image;
use super::source;
use crate::checkers::sync::model::place::Place;

/// An address in a file. For a caller it is the last byte of its call.
#[derive(Clone, Copy)]
pub(super) struct Frame<'a> {
    pub image: &'a Image,
    pub address: u64,
}

impl Frame<'_> {
    pub fn is_own(self) -> bool {
        !self.own_places().is_empty()
    }

    /// It is in the program's code, or in what the compiler has put there from headers.
    pub fn is_program(self) -> bool {
        match self.image.is_static() {
            true => !self.image.places(self.address).is_empty(),
            // The code that runs before `main` and after it has no tables to unwind by.
            false => {
                !self.image.is_library
                    && !self.image.is_stub(self.address)
                    && (self.image.frames.routine(self.address).is_some()
                        || !self.image.places(self.address).is_empty())
            }
        }
    }

    pub fn function(self) -> Option<String> {
        self.image.function(self.address)
    }

    pub fn is_in_c_library(self) -> bool {
        self.image.is_c_library()
            || (!self.image.is_library && self.image.places(self.address).is_empty())
    }

    pub fn own_places(self) -> Vec<Place> {
        if self.image.has_lines() {
            let is_own =
                |place: &Place| place.line.as_ref().is_some_and(|line| !source::is_foreign(line));
            return self.image.places(self.address).into_iter().filter(is_own).collect();
        }
        // A static program has the C library inside it.
        let place = self.image.bare_place(self.address);
        let is_reserved = |name: &String| name.starts_with('_') || is_primitive(name);
        let is_own = !self.image.is_library
            && !self.image.is_stub(self.address)
            && !place.function.iter().any(is_reserved);
        Vec::from_iter(is_own.then_some(place))
    }

    /// The functions that it lies in, inlined ones too, short of the program's own.
    pub fn foreign_functions(self) -> Vec<String> {
        let places = self.image.places(self.address);
        if places.is_empty() {
            return Vec::from_iter(self.image.function(self.address).filter(|_| !self.is_own()));
        }
        let foreign = places.into_iter().take_while(|it| it.line.iter().any(source::is_foreign));
        foreign.filter_map(|place| place.function).collect()
    }
}

pub(super) fn is_primitive(name: &str) -> bool {
    ["sem_", "pthread_", "mtx_", "cnd_"].iter().any(|prefix| name.starts_with(prefix))
}
