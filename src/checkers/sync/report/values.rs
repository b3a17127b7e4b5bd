//! What an access touches, and its value, field by field.

use super::narrator::Narrator;
use super::phrases::Name;
use crate::checkers::sync::model::ids::Location;
use crate::checkers::sync::model::layouts::{Field, ShapeKind};
use crate::checkers::sync::model::trace::Access;

/// An access to more fields is named by its first one.
const MOST_FIELDS: usize = 16;

/// The variable that an access touches: one field, or the struct or array that it covers.
pub fn variable(narrator: &Narrator<'_>, access: Access) -> Name {
    let fields = fields(narrator, access);
    match (&fields[..], whole(narrator, access, &fields)) {
        (_, Some(path)) => narrator.named(access.at, &path),
        ([first, second], None) => {
            narrator.named(access.at, &format!("{}, {}", first.1.path, second.1.path))
        }
        _ => narrator.variable(access.at),
    }
}

/// What was read or written: `7`, `0.5`, or `{value = 13, suit = 3}`.
pub fn value(narrator: &Narrator<'_>, access: Access) -> Option<String> {
    let (bytes, fields) = (access.value?.to_le_bytes(), fields(narrator, access));
    let of_field = |(offset, field): &(u64, Field)| {
        let bytes = bytes.get(*offset as usize..(offset + field.shape.size) as usize)?;
        Some(number(bytes, Some(&field.shape.kind)))
    };
    let whole = whole(narrator, access, &fields);
    let labelled = |field: &(u64, Field)| {
        let member = whole.as_ref().and_then(|it| field.1.path.strip_prefix(it)?.strip_prefix('.'));
        Some(member.map_or(String::new(), |it| format!("{it} = ")) + &of_field(field)?)
    };
    match &fields[..] {
        [only] if only.1.shape.size == u64::from(access.size) => of_field(only),
        [_, _, ..] => {
            let values = Option::<Vec<String>>::from_iter(fields.iter().map(labelled))?;
            Some(format!("{{{}}}", values.join(", ")))
        }
        _ => Some(number(bytes.get(..access.size as usize)?, None)),
    }
}

/// The declared fields that begin within an access, each with its offset from the access's start.
fn fields(narrator: &Narrator<'_>, access: Access) -> Vec<(u64, Field)> {
    let (mut fields, mut offset) = (Vec::new(), 0);
    while offset < u64::from(access.size).max(1) && fields.len() <= MOST_FIELDS {
        let Some(field) = narrator.leaf(moved(access.at, offset)) else { break };
        let size = field.shape.size.max(1);
        fields.push((offset, field));
        offset += size;
    }
    fields
}

/// The path of the struct or array that consists of exactly these fields, if there are several.
fn whole(narrator: &Narrator<'_>, access: Access, fields: &[(u64, Field)]) -> Option<String> {
    let [(_, first), .., (_, last)] = fields else { return None };
    let is_within = |whole: &str, path: &str| {
        path.strip_prefix(whole).is_some_and(|rest| rest.starts_with(['.', '[']))
    };
    let starts = first.path.rmatch_indices(['.', '[']).map(|it| &first.path[..it.0]);
    let whole = starts.into_iter().find(|it| is_within(it, &last.path))?;
    let before = access.at.offset.checked_sub(1).map(|offset| Location { offset, ..access.at });
    let neighbours = before.into_iter().chain([moved(access.at, access.size.into())]);
    let is_larger =
        neighbours.filter_map(|at| narrator.leaf(at)).any(|it| is_within(whole, &it.path));
    (!is_larger && fields.len() <= MOST_FIELDS).then(|| whole.to_owned())
}

fn moved(at: Location, by: u64) -> Location {
    Location { offset: at.offset + by, ..at }
}

/// Eight bytes of an unknown type may be two numbers or an address, which hexadecimal shows.
fn number(bytes: &[u8], kind: Option<&ShapeKind>) -> String {
    let sign = if bytes.last().is_some_and(|it| *it >= 0x80) { 0xff } else { 0 };
    let value = i64::from_le_bytes(std::array::from_fn(|at| *bytes.get(at).unwrap_or(&sign)));
    match (kind, bytes.len()) {
        (Some(ShapeKind::Float), 4) => format!("{:?}", f32::from_bits(value as u32)),
        (Some(ShapeKind::Float), _) => format!("{:?}", f64::from_bits(value as u64)),
        (Some(ShapeKind::Pointer(_)), _) => format!("{value:#x}"),
        (None, _) if i32::try_from(value).is_err() => format!("{value:#018x}"),
        _ => value.to_string(),
    }
}
