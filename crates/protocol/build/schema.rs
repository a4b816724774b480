//! Reads the schema notation.

use std::collections::HashMap;
use std::str::FromStr;

pub(crate) struct Schema {
    pub(crate) version: u32,
    pub(crate) build: u32,
    pub(crate) crc: i32,
    pub(crate) entries: Vec<Entry>,
    by_name: HashMap<String, usize>,
}

pub(crate) struct Entry {
    pub(crate) name: String,
    pub(crate) group: String,
    pub(crate) line: usize,
    pub(crate) kind: Kind,
}

pub(crate) enum Kind {
    Record { fixed: usize, fields: Vec<Field>, packet: Option<PacketLine> },
    Enum { bytes: usize, members: Vec<(String, u32)> },
    Union { members: Vec<(String, u32)> },
}

/// What a `packet` line says beyond its fields.
pub(crate) struct PacketLine {
    pub(crate) id: u16,
    pub(crate) to: String,
    pub(crate) channel: String,
    pub(crate) zstd: bool,
    pub(crate) max: usize,
}

pub(crate) struct Field {
    pub(crate) name: String,
    pub(crate) ty: Type,
    pub(crate) optional: bool,
}

pub(crate) enum Type {
    /// A constant-size value: its Rust type and its size.
    Scalar(&'static str, usize),
    Bit,
    FixedAscii(usize),
    Text {
        ascii: bool,
        max: Option<usize>,
    },
    Array(Box<Type>, usize),
    List {
        item: Box<Type>,
        sparse: bool,
        max: Option<usize>,
    },
    Map {
        key: Box<Type>,
        value: Box<Type>,
        max: Option<usize>,
    },
    Named(String),
}

impl Schema {
    pub(crate) fn get(&self, name: &str) -> Option<&Entry> {
        self.by_name.get(name).map(|&index| &self.entries[index])
    }
}

pub(crate) fn parse(text: &str) -> Result<Schema, String> {
    let mut schema = Schema { version: 0, build: 0, crc: 0, entries: Vec::new(), by_name: HashMap::new() };
    let mut group = String::new();
    for (line, text) in (1..).zip(text.lines()) {
        parse_line(&mut schema, &mut group, line, text).map_err(|error| format!("line {line}: {error}"))?;
    }
    if schema.build == 0 {
        return Err("the `protocol` line is missing".into());
    }
    Ok(schema)
}

fn parse_line(schema: &mut Schema, group: &mut String, line: usize, text: &str) -> Result<(), String> {
    let words: Vec<&str> = text.split_whitespace().take_while(|word| !word.starts_with('#')).collect();
    match words[..] {
        [] => {}
        [name, value] if text.starts_with(' ') => match schema.entries.last_mut().map(|entry| &mut entry.kind) {
            Some(Kind::Record { fields, .. }) => {
                let (ty, optional) = split_optional(value);
                fields.push(Field { name: name.into(), ty: parse_type(ty)?, optional });
            }
            Some(Kind::Enum { members, .. } | Kind::Union { members }) => members.push((name.into(), number(value)?)),
            None => return Err("a member comes before any entry".into()),
        },
        ["protocol", ..] => {
            schema.version = attribute(&words, "version")?;
            schema.build = attribute(&words, "build")?;
            schema.crc = attribute(&words, "crc")?;
        }
        ["group", name] => *group = name.into(),
        [keyword, name, ..] => {
            if schema.by_name.insert(name.into(), schema.entries.len()).is_some() {
                return Err(format!("{name} is defined twice"));
            }
            let kind = parse_header(keyword, &words)?;
            schema.entries.push(Entry { name: name.into(), group: group.clone(), line, kind });
        }
        [_] => return Err("expected a name and a value".into()),
    }
    Ok(())
}

fn parse_header(keyword: &str, words: &[&str]) -> Result<Kind, String> {
    let record = |packet| Ok(Kind::Record { fixed: attribute(words, "fixed")?, fields: Vec::new(), packet });
    match keyword {
        "struct" => record(None),
        "packet" => record(Some(PacketLine {
            id: attribute(words, "id")?,
            to: attribute(words, "to")?,
            channel: attribute(words, "channel")?,
            zstd: words.contains(&"zstd"),
            max: attribute(words, "max")?,
        })),
        "enum" => {
            let bytes = if words.len() > 2 { attribute(words, "bytes")? } else { 1 };
            Ok(Kind::Enum { bytes, members: Vec::new() })
        }
        "union" => Ok(Kind::Union { members: Vec::new() }),
        other => Err(format!("`{other}` is not a kind of entry")),
    }
}

fn parse_type(text: &str) -> Result<Type, String> {
    let inside = |open, close| text.strip_prefix(open).and_then(|rest| rest.strip_suffix(close));
    let limit = |bound: Option<&str>| bound.map(|bound| number(bound.trim_start_matches("<="))).transpose();
    if let Some(inner) = inside('[', ']') {
        let (item, bound) = split_outside_brackets(inner, ';');
        let (item, sparse) = split_optional(item);
        let item = Box::new(parse_type(item)?);
        return Ok(match bound {
            Some(count) if !count.starts_with("<=") => Type::Array(item, number(count)?),
            _ => Type::List { item, sparse, max: limit(bound)? },
        });
    }
    if let Some(inner) = inside('{', '}') {
        let (pair, bound) = split_outside_brackets(inner, ';');
        let (key, value) = split_outside_brackets(pair, ':');
        let value = Box::new(parse_type(value.ok_or("a map needs a value type")?)?);
        return Ok(Type::Map { key: Box::new(parse_type(key)?), value, max: limit(bound)? });
    }
    let (name, size) = match text.strip_suffix(')').and_then(|rest| rest.split_once('(')) {
        Some((name, size)) => (name, Some(number(size)?)),
        None => (text, None),
    };
    Ok(match name {
        "bool" => Type::Scalar("bool", 1),
        "i8" => Type::Scalar("i8", 1),
        "i16" => Type::Scalar("i16", 2),
        "i32" => Type::Scalar("i32", 4),
        "i64" => Type::Scalar("i64", 8),
        "f32" => Type::Scalar("f32", 4),
        "f64" => Type::Scalar("f64", 8),
        "uuid" => Type::Scalar("::uuid::Uuid", 16),
        "vec2f" => Type::Scalar("[f32; 2]", 8),
        "vec3f" => Type::Scalar("[f32; 3]", 12),
        "quatf" => Type::Scalar("[f32; 4]", 16),
        "bit" => Type::Bit,
        "fixed_ascii" => Type::FixedAscii(size.ok_or("fixed_ascii needs a size")?),
        "str" | "ascii" => Type::Text { ascii: name == "ascii", max: size },
        _ => Type::Named(name.into()),
    })
}

fn split_optional(text: &str) -> (&str, bool) {
    text.strip_suffix('?').map_or((text, false), |rest| (rest, true))
}

/// Splits at the first `mark` that is not inside `[]` or `{}`.
fn split_outside_brackets(text: &str, mark: char) -> (&str, Option<&str>) {
    let mut depth = 0;
    for (at, character) in text.char_indices() {
        match character {
            '[' | '{' => depth += 1,
            ']' | '}' => depth -= 1,
            _ if character == mark && depth == 0 => return (&text[..at], Some(&text[at + 1..])),
            _ => {}
        }
    }
    (text, None)
}

fn attribute<T: FromStr>(words: &[&str], key: &str) -> Result<T, String> {
    let value = words.iter().find_map(|word| word.strip_prefix(key)?.strip_prefix('='));
    number(value.ok_or_else(|| format!("`{key}=` is missing"))?)
}

fn number<T: FromStr>(text: &str) -> Result<T, String> {
    text.parse().map_err(|_| format!("`{text}` is not a valid number here"))
}
