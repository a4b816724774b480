//! Works out where a record's fields go, and checks that against the figures in the schema.

use std::collections::HashSet;

use crate::schema::{Field, Kind, Schema, Type};

/// A record's fields in wire order.
pub(crate) struct Layout<'a> {
    /// The fields that have a presence bit.
    pub(crate) optional: Vec<&'a Field>,
    /// The constant-size fields. Each inner list is one field, or a run of `bit` fields that share bytes.
    pub(crate) cells: Vec<Vec<&'a Field>>,
    /// The variable-size fields, which come last.
    pub(crate) variable: Vec<&'a Field>,
    /// The size of the presence bits and the cells.
    pub(crate) fixed_size: usize,
}

/// The widest run of bits that the codec reads at once.
const MAX_BITS: usize = 128;

pub(crate) fn check(schema: &Schema) -> Result<(), String> {
    let mut ids = HashSet::new();
    for entry in &schema.entries {
        let fail = |message: String| Err(format!("line {}: {}: {message}", entry.line, entry.name));
        let Kind::Record { fixed, fields, packet } = &entry.kind else { continue };
        if let Some(name) = fields.iter().find_map(|field| first_undefined_type(schema, &field.ty)) {
            return fail(format!("the type {name} is not defined"));
        }
        let layout = of(schema, fields);
        if layout.fixed_size != *fixed {
            return fail(format!("it says fixed={fixed}, but its fields take {} bytes", layout.fixed_size));
        }
        if layout.optional.len() > MAX_BITS || layout.cells.iter().any(|cell| cell.len() > MAX_BITS) {
            return fail(format!("more than {MAX_BITS} bits in a run"));
        }
        if let Some(packet) = packet.as_ref().filter(|packet| !ids.insert(packet.id)) {
            return fail(format!("the id {} is taken", packet.id));
        }
    }
    Ok(())
}

pub(crate) fn of<'a>(schema: &Schema, fields: &'a [Field]) -> Layout<'a> {
    let (mut cells, mut variable) = (Vec::<Vec<&Field>>::new(), Vec::new());
    for field in fields {
        match cells.last_mut() {
            _ if !is_constant(schema, &field.ty) => variable.push(field),
            Some(run) if matches!((&run[0].ty, &field.ty), (Type::Bit, Type::Bit)) => run.push(field),
            _ => cells.push(vec![field]),
        }
    }
    let optional: Vec<_> = cells.iter().flatten().chain(&variable).copied().filter(|field| field.optional).collect();
    let cell_size = |cell: &Vec<&Field>| match cell[0].ty {
        Type::Bit => cell.len().div_ceil(8),
        ref ty => constant_size(schema, ty),
    };
    let fixed_size = optional.len().div_ceil(8) + cells.iter().map(cell_size).sum::<usize>();
    Layout { optional, cells, variable, fixed_size }
}

pub(crate) fn is_constant(schema: &Schema, ty: &Type) -> bool {
    match ty {
        Type::Scalar(..) | Type::Bit | Type::FixedAscii(_) => true,
        Type::Array(item, _) => is_constant(schema, item),
        Type::Text { .. } | Type::List { .. } | Type::Map { .. } => false,
        Type::Named(name) => match schema.get(name).map(|entry| &entry.kind) {
            Some(Kind::Enum { .. }) => true,
            Some(Kind::Record { fields, .. }) => {
                !contains_by_value(schema, name, name) && fields.iter().all(|field| is_constant(schema, &field.ty))
            }
            Some(Kind::Union { .. }) | None => false,
        },
    }
}

/// Whether the record `outer` holds `inner` by value, at any depth.
pub(crate) fn contains_by_value(schema: &Schema, outer: &str, inner: &str) -> bool {
    let (mut unvisited, mut seen) = (vec![outer], HashSet::new());
    while let Some(name) = unvisited.pop() {
        let Some(Kind::Record { fields, .. }) = schema.get(name).map(|entry| &entry.kind) else { continue };
        for field in fields {
            match &field.ty {
                Type::Named(next) if next == inner => return true,
                Type::Named(next) if seen.insert(next) => unvisited.push(next),
                _ => {}
            }
        }
    }
    false
}

fn constant_size(schema: &Schema, ty: &Type) -> usize {
    match ty {
        Type::Scalar(_, size) | Type::FixedAscii(size) => *size,
        Type::Array(item, count) => count * constant_size(schema, item),
        Type::Named(name) => match schema.get(name).map(|entry| &entry.kind) {
            Some(Kind::Enum { bytes, .. }) => *bytes,
            Some(Kind::Record { fields, .. }) => of(schema, fields).fixed_size,
            _ => 0,
        },
        _ => 0,
    }
}

fn first_undefined_type<'a>(schema: &Schema, ty: &'a Type) -> Option<&'a str> {
    match ty {
        Type::Array(item, _) | Type::List { item, .. } => first_undefined_type(schema, item),
        Type::Map { key, value, .. } => {
            first_undefined_type(schema, key).or_else(|| first_undefined_type(schema, value))
        }
        Type::Named(name) if schema.get(name).is_none() => Some(name),
        _ => None,
    }
}
