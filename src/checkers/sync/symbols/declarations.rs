//! Reads the structs and variables of a C or C++ program from its debug information.

use std::borrow::Cow;
use std::fs::File;
use std::iter;
use std::ops::Range;
use std::path::Path;
use std::rc::Rc;

use gimli::{AttributeValue, DwAt, DwarfSections, EndianSlice, LittleEndian, Operation};
use object::{Object, ObjectSection, ReadCache};

use super::types::{Entry, Types, is_struct};
use crate::checkers::sync::model::layouts::{Shape, ShapeKind};

/// A larger program is no exercise, and would take seconds to read.
const MOST_DEBUG_BYTES: u64 = 4 << 20;

#[derive(Default)]
pub struct Declarations {
    pub structs: Vec<Rc<Shape>>,
    pub variables: Vec<Declaration>,
}

/// A variable that has a place of its own, which an optimised local seldom has.
#[derive(Clone)]
pub struct Declaration {
    pub name: String,
    pub shape: Rc<Shape>,
    pub home: Home,
    /// The function whose parameter it is.
    pub parameter_of: Option<String>,
}

#[derive(Clone)]
pub enum Home {
    Static(u64),
    /// In a frame of the function at these addresses: so far from its frame pointer, or else
    /// from its caller's stack pointer.
    Frame {
        function: Range<u64>,
        offset: i64,
        from_frame_pointer: bool,
    },
}

pub fn read(path: &Path) -> Option<Declarations> {
    let cache = ReadCache::new(File::open(path).ok()?);
    let elf = object::File::parse(&cache).ok()?;
    elf.section_by_name(".debug_info").filter(|section| section.size() <= MOST_DEBUG_BYTES)?;
    let load = |id: gimli::SectionId| {
        elf.section_by_name(id.name()).map_or(Ok(Cow::default()), |it| it.uncompressed_data())
    };
    let sections = DwarfSections::load(load).ok()?;
    let dwarf = sections.borrow(|section| EndianSlice::new(section, LittleEndian));
    let (mut units, mut found) = (dwarf.units(), Declarations::default());
    while let Some(header) = units.next().ok()? {
        let unit = dwarf.unit(header).ok()?;
        let (mut types, mut entries) = (Types::new(unit.unit_ref(&dwarf)), unit.entries());
        let (mut function, mut name) = (None, None);
        while let Some(entry) = entries.next_dfs().ok()? {
            match entry.tag() {
                gimli::DW_TAG_subprogram => {
                    function = frame_of(&types, entry).or(function);
                    name = types.name(entry);
                }
                gimli::DW_TAG_formal_parameter => {
                    let parameter = variable(&mut types, entry, function.as_ref());
                    found.variables.extend(
                        parameter.map(|it| Declaration { parameter_of: name.clone(), ..it }),
                    );
                }
                gimli::DW_TAG_variable => {
                    found.variables.extend(variable(&mut types, entry, function.as_ref()));
                }
                _ if is_struct(entry) => found.structs.extend(
                    types
                        .shape(entry.offset())
                        .filter(|it| it.size > 0 && matches!(it.kind, ShapeKind::Struct(_))),
                ),
                _ => {}
            }
        }
        types.fill_in_pointees();
    }
    Some(found)
}

/// A function's addresses, and whether its variables lie relative to its frame pointer.
type FunctionFrame = (Range<u64>, bool);

fn frame_of<'data>(types: &Types<'_, 'data>, entry: &Entry<'data>) -> Option<FunctionFrame> {
    let code = types.unit().die_ranges(entry).ok()?.next().ok()??;
    let [base] = operations(types, entry, gimli::DW_AT_frame_base)?[..] else { return None };
    Some((code.begin..code.end, !matches!(base, Operation::CallFrameCFA)))
}

fn variable<'data>(
    types: &mut Types<'_, 'data>,
    entry: &Entry<'data>,
    frame: Option<&FunctionFrame>,
) -> Option<Declaration> {
    let unit = types.unit();
    let location = operations(types, entry, gimli::DW_AT_location)?;
    let home = match location[..] {
        [Operation::Address { address }] => Home::Static(address),
        [Operation::AddressIndex { index }] => Home::Static(unit.address(index).ok()?),
        [Operation::FrameOffset { offset }]
        | [Operation::FrameOffset { offset }, Operation::Deref { .. }] => {
            let (function, from_frame_pointer) = frame?.clone();
            Home::Frame { function, offset, from_frame_pointer }
        }
        _ => return None,
    };
    // One that a header declares has its name and its type there.
    let declared = match entry.attr_value(gimli::DW_AT_specification) {
        Some(AttributeValue::UnitRef(offset)) => &unit.entry(offset).ok()?,
        _ => entry,
    };
    // Of an array of variable length, the frame holds only the address.
    let shape = if location.len() == 1 { types.type_of(declared) } else { types.decayed(declared) };
    Some(Declaration { name: types.name(declared)?, shape: shape?, home, parameter_of: None })
}

fn operations<'data>(
    types: &Types<'_, 'data>,
    entry: &Entry<'data>,
    attribute: DwAt,
) -> Option<Vec<Operation<EndianSlice<'data, LittleEndian>>>> {
    let expression = entry.attr_value(attribute)?.exprloc_value()?;
    let mut operations = expression.operations(types.unit().encoding());
    iter::from_fn(|| operations.next().transpose()).collect::<Result<_, _>>().ok()
}
