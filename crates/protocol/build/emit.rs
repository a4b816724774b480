//! Writes the Rust for one schema. The code that all entries share is in the macros of `src/macros.rs`.

use std::fmt::{Error, Result, Write};

use heck::ToSnakeCase;

use crate::layout::{self, Layout};
use crate::schema::{Entry, Field, Kind, Schema, Type};

pub(crate) fn module(schema: &Schema) -> std::result::Result<String, Error> {
    let mut out = String::from("use crate::macros::prelude::*;\n");
    let Schema { version, build, crc, .. } = schema;
    writeln!(out, "/// The number in the ALPN name, `hytale/{version}`.\npub const VERSION: u32 = {version};")?;
    writeln!(out, "/// The game's build number.\npub const BUILD: i32 = {build};")?;
    writeln!(
        out,
        "/// The checksum that client and server compare, to check that they use the same schema.\npub const CRC: i32 = {crc};"
    )?;
    let mut packets = Vec::new();
    for entry in &schema.entries {
        match &entry.kind {
            Kind::Record { fields, packet, .. } => {
                record(&mut out, schema, entry, fields)?;
                packets.extend(packet.as_ref().map(|packet| (&entry.name, packet)));
            }
            Kind::Enum { bytes, members } => {
                writeln!(out, "wire_enum! {{ {}: {bytes},", entry.name)?;
                for (name, value) in members {
                    writeln!(out, "    {} {name:?} = {value},", identifier(name))?;
                }
                writeln!(out, "}}")?;
            }
            Kind::Union { members } => {
                writeln!(out, "wire_union! {{ {},", entry.name)?;
                for (name, tag) in members {
                    writeln!(out, "    {name}({}) = {tag},", variant_type(schema, name))?;
                }
                writeln!(out, "}}")?;
            }
        }
    }
    packets.sort_by_key(|(_, packet)| packet.id);
    writeln!(out, "wire_packets! {{")?;
    for (name, packet) in packets {
        let to = heck::AsUpperCamelCase(&packet.to);
        let rust_type = packet_variant_type(schema, name);
        writeln!(
            out,
            "    {name}({rust_type}) = {}, {to}, {}, {}, {};",
            packet.id, packet.channel, packet.zstd, packet.max
        )?;
    }
    writeln!(out, "}}")?;
    Ok(out)
}

fn record(out: &mut String, schema: &Schema, entry: &Entry, fields: &[Field]) -> Result {
    let name = &entry.name;
    let layout = layout::of(schema, fields);
    let has_array = fields.iter().any(|field| matches!(field.ty, Type::Array(..)));
    match &entry.kind {
        Kind::Record { packet: Some(packet), .. } => {
            writeln!(out, "/// Packet {} ({}), sent to: {}.", packet.id, entry.group, packet.to)?;
        }
        _ => writeln!(out, "/// A record nested in others ({}).", entry.group)?,
    }
    let copy = if layout.variable.is_empty() && is_copy(schema, fields) { "Copy, " } else { "" };
    let default = if has_array { "" } else { "Default, " };
    writeln!(out, "#[derive(Clone, {copy}Debug, {default}PartialEq)]\npub struct {name} {{")?;
    for field in fields {
        writeln!(out, "    pub {}: {},", field_name(field), field_type(schema, name, field))?;
    }
    writeln!(out, "}}")?;
    if has_array {
        writeln!(out, "impl Default for {name} {{ fn default() -> Self {{ Self {{")?;
        for field in fields {
            let value = match field.ty {
                Type::Array(_, count) if !field.optional => format!("[Default::default(); {count}]"),
                _ => "Default::default()".into(),
            };
            writeln!(out, "    {}: {value},", field_name(field))?;
        }
        writeln!(out, "}} }} }}")?;
    }
    let slots = if layout.variable.len() > 1 { 4 * layout.variable.len() } else { 0 };
    writeln!(out, "impl Wire for {name} {{\n    const MIN_SIZE: usize = {};", layout.fixed_size + slots)?;
    write_fn(out, name, &layout)?;
    read_fn(out, name, &layout)?;
    writeln!(out, "}}")?;
    let keys = list(fields.iter().map(|field| format!("{} {:?}", field_name(field), field.name)));
    writeln!(out, "wire_record! {{ {name} {{ {keys} }} }}")
}

/// Emits `Wire::write`: the presence bits, the constant-size fields, the offset slots and the variable-size fields.
fn write_fn(out: &mut String, name: &str, layout: &Layout) -> Result {
    writeln!(out, "    fn write(&self, w: &mut Writer<'_>) {{\n        w.at({name:?});")?;
    if !layout.optional.is_empty() {
        let flags = list(layout.optional.iter().map(|field| format!("self.{}.is_some()", field_name(field))));
        writeln!(out, "        w.bits(&[{flags}]);")?;
    }
    for cell in &layout.cells {
        let (first, id) = (cell[0], field_name(cell[0]));
        match first.ty {
            Type::Bit => {
                let flags = list(cell.iter().map(|field| format!("self.{}", field_name(field))));
                writeln!(out, "        w.bits(&[{flags}]);")?;
            }
            Type::FixedAscii(size) => writeln!(out, "        w.fixed_ascii(&self.{id}, {size});")?,
            _ if first.optional => writeln!(out, "        w.cell(self.{id}.as_ref());")?,
            _ => writeln!(out, "        self.{id}.write(w);")?,
        }
    }
    if !layout.variable.is_empty() {
        writeln!(out, "        let slots = &mut w.slots({});", layout.variable.len())?;
    }
    for field in &layout.variable {
        let id = field_name(field);
        let value = if field.optional { format!("self.{id}.as_ref()") } else { format!("Some(&self.{id})") };
        writeln!(out, "        w.field(slots, &{}, {value});", spec(name, field))?;
    }
    writeln!(out, "    }}")
}

/// Emits `Wire::read`, the reverse of [`write_fn`].
fn read_fn(out: &mut String, name: &str, layout: &Layout) -> Result {
    let present = |field: &Field| {
        let bit = layout.optional.iter().position(|other| other.name == field.name);
        bit.map(|bit| format!("present.get({bit})"))
    };
    writeln!(out, "    #[allow(clippy::field_reassign_with_default)]")?;
    writeln!(out, "    fn read(r: &mut Reader<'_>) -> Read<Self> {{\n        r.enter({name:?})?;")?;
    writeln!(out, "        #[allow(unused_mut)] let mut value = Self::default();")?;
    if !layout.optional.is_empty() {
        writeln!(out, "        let present = r.bits({})?;", layout.optional.len())?;
    }
    for cell in &layout.cells {
        for (index, field) in cell.iter().enumerate() {
            let id = field_name(field);
            match (&field.ty, present(field)) {
                (Type::Bit, _) => {
                    if index == 0 {
                        writeln!(out, "        let run = r.bits({})?;", cell.len())?;
                    }
                    writeln!(out, "        value.{id} = run.get({index});")?;
                }
                (Type::FixedAscii(size), _) => writeln!(out, "        value.{id} = r.fixed_ascii({size})?;")?,
                (_, Some(present)) => writeln!(out, "        r.cell(&mut value.{id}, {present})?;")?,
                (_, None) => writeln!(out, "        r.value(&mut value.{id})?;")?,
            }
        }
    }
    if !layout.variable.is_empty() {
        writeln!(out, "        let slots = &mut r.slots({})?;", layout.variable.len())?;
    }
    for field in &layout.variable {
        let (id, spec) = (field_name(field), spec(name, field));
        match present(field) {
            Some(present) => writeln!(out, "        r.optional_field(&mut value.{id}, slots, &{spec}, {present})?;")?,
            None => writeln!(out, "        r.field(&mut value.{id}, slots, &{spec})?;")?,
        }
    }
    writeln!(out, "        r.leave();\n        Ok(value)\n    }}")
}

/// The `FieldSpec` expression with the name and the limits of a variable-size field.
fn spec(record: &str, field: &Field) -> String {
    let (max, ascii) = match field.ty {
        Type::Text { max, ascii } => (max, ascii),
        Type::List { max, .. } | Type::Map { max, .. } => (max, false),
        _ => (None, false),
    };
    let max = max.map_or("DEFAULT_LIMIT".into(), |max| max.to_string());
    format!("FieldSpec {{ name: \"{record}.{}\", max: {max}, ascii: {ascii} }}", field.name)
}

/// The Rust type of a field. A record that contains itself is boxed.
fn field_type(schema: &Schema, record: &str, field: &Field) -> String {
    let plain = match &field.ty {
        Type::Named(name) if name == record || layout::contains_by_value(schema, name, record) => {
            format!("Box<{name}>")
        }
        other => rust_type(other),
    };
    if field.optional { format!("Option<{plain}>") } else { plain }
}

fn rust_type(ty: &Type) -> String {
    match ty {
        Type::Scalar(name, _) => (*name).into(),
        Type::Bit => "bool".into(),
        Type::FixedAscii(_) | Type::Text { .. } => "String".into(),
        Type::Array(item, count) => format!("[{}; {count}]", rust_type(item)),
        Type::List { item, sparse: true, .. } => format!("Vec<Option<{}>>", rust_type(item)),
        Type::List { item, .. } if matches!(**item, Type::Scalar("i8", _)) => "::bytes::Bytes".into(),
        Type::List { item, .. } => format!("Vec<{}>", rust_type(item)),
        Type::Map { key, value, .. } => format!("Vec<({}, {})>", rust_type(key), rust_type(value)),
        Type::Named(name) => name.clone(),
    }
}

/// Variable-size members of a union are boxed, so that a list of small members stays small.
fn variant_type(schema: &Schema, name: &str) -> String {
    if layout::is_constant(schema, &Type::Named(name.into())) { name.into() } else { format!("Box<{name}>") }
}

/// As [`variant_type`], and large constant-size packets are boxed too, since each `AnyPacket` is as large as the largest.
fn packet_variant_type(schema: &Schema, name: &str) -> String {
    /// The most bytes on the wire of a packet that is not boxed. `ClientMovement`, which is nearly all that players
    /// send, is just below this, and so needs no allocation.
    const MAX_INLINE_SIZE: usize = 128;
    match schema.get(name).map(|entry| &entry.kind) {
        Some(Kind::Record { fixed, .. }) if *fixed > MAX_INLINE_SIZE => format!("Box<{name}>"),
        _ => variant_type(schema, name),
    }
}

/// Whether constant-size fields are all `Copy`: only padded text is not.
fn is_copy(schema: &Schema, fields: &[Field]) -> bool {
    fields.iter().all(|field| match &field.ty {
        Type::FixedAscii(_) => false,
        Type::Named(name) => match schema.get(name).map(|entry| &entry.kind) {
            Some(Kind::Record { fields, .. }) => is_copy(schema, fields),
            _ => true,
        },
        _ => true,
    })
}

fn field_name(field: &Field) -> String {
    identifier(&field.name.to_snake_case())
}

/// A name from the schema as a Rust identifier.
fn identifier(name: &str) -> String {
    const KEYWORDS: &str = "abstract as async await become box break const continue do dyn else enum extern false final \
        fn for gen if impl in let loop macro match mod move mut override priv pub ref return static struct trait true try \
        type typeof unsafe unsized use virtual where while yield";
    match name {
        "Self" | "self" | "super" | "crate" => format!("{name}_"),
        _ if KEYWORDS.split_whitespace().any(|keyword| keyword == name) => format!("r#{name}"),
        _ => name.into(),
    }
}

fn list(items: impl Iterator<Item = String>) -> String {
    items.collect::<Vec<_>>().join(", ")
}
