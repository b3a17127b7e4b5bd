//! The types of a C or C++ program, which say what lies at an offset of its shared memory.
//!
//! Nothing records which type a mapping holds. It is taken to be the struct that has its size, or
//! else what the variables that point there are declared to point to.

use std::cell::OnceCell;
use std::rc::Rc;

use super::ids::Location;

#[derive(PartialEq, Eq)]
pub struct Shape {
    pub size: u64,
    pub kind: ShapeKind,
}

#[derive(PartialEq, Eq)]
pub enum ShapeKind {
    Opaque,
    Atomic,
    Float,
    Pointer(Pointee),
    Array(Rc<Shape>),
    Struct(Vec<Member>),
}

/// It is filled in last, since a struct may point to itself. It stays empty for `void`.
#[derive(Default)]
pub struct Pointee(pub OnceCell<Rc<Shape>>);

/// One source file may know less of it than another.
impl PartialEq for Pointee {
    fn eq(&self, _: &Self) -> bool {
        true
    }
}

impl Eq for Pointee {}

#[derive(PartialEq, Eq)]
pub struct Member {
    pub name: String,
    pub offset: u64,
    pub shape: Rc<Shape>,
}

/// What lies at an offset.
pub struct Field {
    /// As `hands[2].size`.
    pub path: String,
    pub shape: Rc<Shape>,
}

/// A pointer of the program's, and where in shared memory it has pointed.
#[derive(Clone)]
pub struct Pointer {
    pub path: String,
    pub target: Location,
    pub pointee: Option<Rc<Shape>>,
    /// It is a global, or a variable of the outermost function that uses it.
    pub is_lasting: bool,
}

/// A variable in private memory, or a block of the heap that a variable points to.
#[derive(Clone)]
pub struct Variable {
    pub name: String,
    pub start: Location,
    pub size: u64,
    /// The type of the variable, or of one element of the block.
    pub shape: Option<Rc<Shape>>,
    pub is_behind_pointer: bool,
}

impl Variable {
    pub fn contains(&self, at: Location) -> bool {
        at.memory == self.start.memory && at.offset.wrapping_sub(self.start.offset) < self.size
    }

    /// `None` unless `at` lies within the variable.
    pub fn field(&self, at: Location) -> Option<Field> {
        let offset = self.contains(at).then(|| at.offset - self.start.offset)?;
        let name = &self.name;
        let typed = self.shape.as_ref().and_then(|shape| match self.is_behind_pointer {
            true => Field::behind(name, shape, offset),
            false => Field::within(shape, offset)
                .map(|field| Field { path: format!("{name}{}", field.path), ..field }),
        });
        Some(typed.unwrap_or_else(|| Field {
            path: if self.is_behind_pointer { format!("{name}[…]") } else { name.clone() },
            shape: Rc::new(Shape { size: self.size, kind: ShapeKind::Opaque }),
        }))
    }
}

#[derive(Default)]
pub struct Layouts(Vec<Rc<Shape>>);

impl Layouts {
    pub fn learn(&mut self, structs: Vec<Rc<Shape>>) {
        for shape in structs {
            if !self.0.contains(&shape) {
                self.0.push(shape);
            }
        }
    }

    /// `None` unless exactly one struct has the memory's size.
    pub fn field(&self, size: u64, offset: u64) -> Option<Field> {
        let mut fitting = self.0.iter().filter(|shape| shape.size == size);
        member(fitting.next().filter(|_| fitting.next().is_none())?, offset)
    }

    /// The atomic fields that would lie at `offset` if the memory held one of the structs, or an
    /// array of it. Each comes with whether that struct has exactly the memory's size.
    pub fn atomics_at(&self, size: u64, offset: u64) -> impl Iterator<Item = (Field, bool)> {
        self.0.iter().filter(move |shape| shape.size <= size).filter_map(move |shape| {
            let offset = if size.is_multiple_of(shape.size) { offset % shape.size } else { offset };
            let field = member(shape, offset).filter(|it| it.shape.kind == ShapeKind::Atomic)?;
            Some((field, shape.size == size))
        })
    }
}

fn member(whole: &Rc<Shape>, offset: u64) -> Option<Field> {
    let field = Field::within(whole, offset)?;
    Some(Field { path: field.path.trim_start_matches('.').to_owned(), ..field })
}

impl Field {
    /// Its path is what follows the name of the whole: `.size`, `[2]` or nothing.
    pub fn within(whole: &Rc<Shape>, mut offset: u64) -> Option<Self> {
        let (mut shape, mut path) = (Some(whole).filter(|it| offset < it.size)?, String::new());
        loop {
            match &shape.kind {
                ShapeKind::Array(element) => {
                    path += &format!("[{}]", offset.checked_div(element.size)?);
                    (shape, offset) = (element, offset % element.size);
                }
                ShapeKind::Struct(members) => {
                    let holds =
                        |it: &&Member| (it.offset..it.offset + it.shape.size).contains(&offset);
                    let member = members.iter().find(holds)?;
                    path += &format!(".{}", member.name);
                    (shape, offset) = (&member.shape, offset - member.offset);
                }
                _ => return Some(Self { path, shape: Rc::clone(shape) }),
            }
        }
    }

    /// `offset` bytes on from where `pointer` points: `*tickets`, `mem->bond` or `cards[3]`.
    pub fn behind(pointer: &str, pointee: &Rc<Shape>, offset: u64) -> Option<Self> {
        let index = offset.checked_div(pointee.size)?;
        let Self { path, shape } = Self::within(pointee, offset % pointee.size)?;
        let path = match (index, path.strip_prefix('.')) {
            (0, Some(member)) => format!("{pointer}->{member}"),
            (0, None) if path.is_empty() => format!("*{pointer}"),
            _ => format!("{pointer}[{index}]{path}"),
        };
        Some(Self { path, shape })
    }
}

impl Pointer {
    /// By the pointer that tells most of `at`.
    pub fn field(pointers: &[Self], at: Location) -> Option<Field> {
        let below = pointers.iter().filter(|it| it.target.memory == at.memory && it.target <= at);
        let best = below.rev().max_by_key(|it| {
            let (size, is_struct) = it
                .pointee
                .as_ref()
                .map_or((0, false), |it| (it.size, matches!(it.kind, ShapeKind::Struct(_))));
            let covers = at.offset - it.target.offset < size;
            (size > 0, covers && size > 1, it.is_lasting, it.target.offset, is_struct)
        })?;
        let byte = Rc::new(Shape { size: 1, kind: ShapeKind::Opaque });
        let offset = at.offset - best.target.offset;
        match &best.pointee {
            Some(pointee) => Field::behind(&best.path, pointee, offset),
            None if offset == 0 => Field::behind(&best.path, &byte, 0),
            None => Some(Field { path: format!("*({} + {offset})", best.path), shape: byte }),
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    /// `struct { int count; struct { int size; } hands[2]; }`
    fn table(first: &str) -> Rc<Shape> {
        let shape = |size, kind| Rc::new(Shape { size, kind });
        let member = |name: &str, offset, shape| Member { name: name.to_owned(), offset, shape };
        let int = shape(4, ShapeKind::Opaque);
        let hand = shape(4, ShapeKind::Struct(vec![member("size", 0, Rc::clone(&int))]));
        let hands = member("hands", 4, shape(8, ShapeKind::Array(hand)));
        shape(12, ShapeKind::Struct(vec![member(first, 0, int), hands]))
    }

    #[test]
    fn a_field_is_named_by_a_pointer_or_by_the_only_struct_of_its_size() {
        let behind = |offset| Field::behind("it", &table("count"), offset).unwrap().path;
        assert_eq!([3, 8, 12].map(behind), ["it->count", "it->hands[1].size", "it[1].count"]);
        let mut layouts = Layouts::default();
        layouts.learn(vec![table("count"), table("count")]);
        assert_eq!(layouts.field(12, 4).unwrap().path, "hands[0].size");
        assert!(layouts.field(16, 4).is_none() && layouts.field(12, 12).is_none());
        layouts.learn(vec![table("turn")]);
        assert!(layouts.field(12, 4).is_none());
    }
}
