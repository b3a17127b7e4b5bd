//! The types of one source file, from its debug information.

use std::collections::HashMap;
use std::rc::Rc;

use gimli::{AttributeValue, DwAt, EndianSlice, LittleEndian, UnitOffset, UnitRef};

use crate::checkers::sync::model::layouts::{Member, Pointee, Shape, ShapeKind};

const DEEPEST: usize = 32;

type TypeReader<'a> = EndianSlice<'a, LittleEndian>;
pub type Entry<'a> = gimli::DebuggingInformationEntry<TypeReader<'a>>;

pub struct Types<'a, 'data> {
    unit: UnitRef<'a, TypeReader<'data>>,
    known: HashMap<UnitOffset, Option<Rc<Shape>>>,
    /// The pointers whose pointees are yet to be read.
    pointers: Vec<(Rc<Shape>, Entry<'data>)>,
    depth: usize,
}

pub fn is_struct(entry: &Entry<'_>) -> bool {
    matches!(entry.tag(), gimli::DW_TAG_structure_type | gimli::DW_TAG_class_type)
}

fn number(entry: &Entry<'_>, name: DwAt) -> Option<u64> {
    entry.attr(name)?.udata_value()
}

fn type_offset(entry: &Entry<'_>) -> Option<UnitOffset> {
    let AttributeValue::UnitRef(offset) = entry.attr_value(gimli::DW_AT_type)? else { return None };
    Some(offset)
}

impl<'a, 'data> Types<'a, 'data> {
    pub fn new(unit: UnitRef<'a, TypeReader<'data>>) -> Self {
        Self { unit, known: HashMap::new(), pointers: Vec::new(), depth: 0 }
    }

    pub fn unit(&self) -> UnitRef<'a, TypeReader<'data>> {
        self.unit
    }

    pub fn shape(&mut self, offset: UnitOffset) -> Option<Rc<Shape>> {
        if !self.known.contains_key(&offset) && self.depth < DEEPEST {
            self.depth += 1;
            let shape = self.unit.entry(offset).ok().and_then(|entry| self.read(&entry));
            self.depth -= 1;
            self.known.insert(offset, shape);
        }
        self.known.get(&offset)?.clone()
    }

    pub fn type_of(&mut self, entry: &Entry<'data>) -> Option<Rc<Shape>> {
        self.shape(type_offset(entry)?)
    }

    /// A pointer to the elements of `variable`, if that is an array of one dimension.
    pub fn decayed(&mut self, variable: &Entry<'data>) -> Option<Rc<Shape>> {
        let array = self.unit.entry(type_offset(variable)?).ok()?;
        let is_flat = array.tag() == gimli::DW_TAG_array_type && self.children(&array).len() == 1;
        is_flat.then(|| self.pointer(array))
    }

    pub fn name(&self, entry: &Entry<'data>) -> Option<String> {
        let name = self.unit.attr_string(entry.attr_value(gimli::DW_AT_name)?).ok()?;
        Some(name.to_string_lossy().into_owned())
    }

    pub fn fill_in_pointees(&mut self) {
        while let Some((pointer, entry)) = self.pointers.pop() {
            if let (ShapeKind::Pointer(pointee), Some(shape)) =
                (&pointer.kind, self.type_of(&entry))
            {
                pointee.0.get_or_init(|| shape);
            }
        }
    }

    fn read(&mut self, entry: &Entry<'data>) -> Option<Rc<Shape>> {
        let size = number(entry, gimli::DW_AT_byte_size);
        let is_float = entry.attr_value(gimli::DW_AT_encoding)
            == Some(AttributeValue::Encoding(gimli::DW_ATE_float));
        let (size, kind) = match entry.tag() {
            gimli::DW_TAG_atomic_type => (self.type_of(entry)?.size, ShapeKind::Atomic),
            gimli::DW_TAG_pointer_type | gimli::DW_TAG_reference_type => {
                return Some(self.pointer(entry.clone()));
            }
            gimli::DW_TAG_array_type => {
                let element = self.type_of(entry);
                return self.children(entry).iter().rev().fold(element, |element, bounds| {
                    let last = number(bounds, gimli::DW_AT_upper_bound);
                    let count =
                        number(bounds, gimli::DW_AT_count).or(last.map(|it| it.wrapping_add(1)))?;
                    let size = element.as_ref()?.size.checked_mul(count)?;
                    Some(Rc::new(Shape { size, kind: ShapeKind::Array(element?) }))
                });
            }
            _ if is_struct(entry) && self.is_own(entry) => {
                let children = self.children(entry);
                let members = children.iter().filter_map(|child| self.member(child));
                (size?, ShapeKind::Struct(members.collect()))
            }
            _ if size.is_none() => return self.type_of(entry),
            _ if is_float => (size?, ShapeKind::Float),
            _ => (size?, ShapeKind::Opaque),
        };
        Some(Rc::new(Shape { size, kind }))
    }

    /// To the type of `entry`.
    fn pointer(&mut self, entry: Entry<'data>) -> Rc<Shape> {
        let kind = ShapeKind::Pointer(Pointee::default());
        let pointer = Rc::new(Shape { size: size_of::<u64>() as u64, kind });
        self.pointers.push((Rc::clone(&pointer), entry));
        pointer
    }

    fn member(&mut self, entry: &Entry<'data>) -> Option<Member> {
        let offset = number(entry, gimli::DW_AT_data_member_location)?;
        Some(Member { name: self.name(entry)?, offset, shape: self.type_of(entry)? })
    }

    /// The system's headers declare a hundred structs, of every size.
    fn is_own(&self, entry: &Entry<'data>) -> bool {
        let folder = || {
            let AttributeValue::FileIndex(index) = entry.attr_value(gimli::DW_AT_decl_file)? else {
                return None;
            };
            let header = self.unit.line_program.as_ref()?.header();
            let file = header.file(index)?;
            let is_built_in = self.unit.attr_string(file.path_name()).ok()?.starts_with(b"<");
            self.unit.attr_string(file.directory(header)?).ok().filter(|_| !is_built_in)
        };
        folder().is_some_and(|it| !it.starts_with(b"/usr/include") && !it.starts_with(b"/usr/lib"))
    }

    fn children(&self, entry: &Entry<'data>) -> Vec<Entry<'data>> {
        let mut found = Vec::new();
        if let Ok(mut tree) = self.unit.entries_tree(Some(entry.offset()))
            && let Ok(root) = tree.root()
        {
            let mut children = root.children();
            while let Ok(Some(child)) = children.next() {
                found.push(child.entry().clone());
            }
        }
        found
    }
}
