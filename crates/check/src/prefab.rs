//! Mistakes in prefabs, and the blocks and fluids that they name.
//!
//! The server's reader of prefabs keeps no places, because its files can be very large. So the keys are first read here,
//! with their places, and that reader then has the last word.

use hylith_content::Content;
use hylith_content::reading::AssetKind;
use hylith_packs::form::Keys;
use hylith_packs::{Detail, Diagnostic, Diagnostics, Field, PackFile, Value, limits};
use hylith_storage::{InternedNames, Prefab};
use rustc_hash::FxHashSet;

use crate::files::FileType;
use crate::reading::Document;
use crate::walk::Link;

/// The `blockIdVersion` of a file that has none.
const DEFAULT_BLOCK_ID_VERSION: u32 = 8;

#[derive(Default)]
pub(crate) struct Examined {
    pub(crate) findings: Vec<Diagnostic>,
    /// The first use of each block and fluid.
    pub(crate) links: Vec<Link>,
    /// The file, if it was traced in full.
    pub(crate) document: Option<Document>,
}

pub(crate) fn examine(file: &PackFile, content: &Content, detail: Detail) -> Examined {
    let (mut findings, mut examined) = (Diagnostics::new(), Examined::default());
    if file.size() <= limits::TEXT_BYTES
        && let Some(source) = file.read_text(&mut findings)
        && let Some(json) = Value::parse(&source, &mut findings)
    {
        if detail == Detail::Full {
            source.start_trace(detail);
        }
        json.read(&mut findings, |field| {
            examined.links = read(&mut Keys::open(field), content);
            Some(())
        });
        if detail == Detail::Full {
            let trace = source.finish_trace();
            examined.document = Some(Document { file: file.clone(), file_type: FileType::Prefab, json, trace });
        }
    }
    if !findings.iter().any(|finding| finding.vanilla_refuses || finding.fix.is_some())
        && !findings.has_errors()
        && let Ok(bytes) = file.read()
        && let Err(error) = Prefab::from_json(&bytes, &InternedNames::new())
    {
        let finding = Diagnostic::warning("bad-prefab", format!("Hylith cannot read the prefab: {error}"));
        findings.push(finding.in_file(file.location()).with_help("save it again from the game, or make it smaller"));
    }
    examined.findings.extend(findings);
    examined
}

fn read(keys: &mut Keys<'_>, content: &Content) -> Vec<Link> {
    whole(keys.at("version"), 0, i32::MAX);
    let version = whole(keys.at("blockIdVersion"), 0, i32::MAX).map_or(DEFAULT_BLOCK_ID_VERSION, i32::unsigned_abs);
    for key in ["anchorX", "anchorY", "anchorZ"] {
        whole(keys.at(key), i32::MIN, i32::MAX);
    }
    for entity in keys.at("entities").items() {
        _ = entity.entries();
    }
    let (mut links, mut seen) = (Vec::new(), FxHashSet::default());
    let lists = [
        (keys.at("blocks").required(), AssetKind::BLOCK, &[("rotation", 63), ("filler", 32_767), ("support", 15)][..]),
        (keys.at("fluids"), AssetKind::named("fluid"), &[("level", 15)]),
    ];
    for (list, kind, numbers) in lists {
        for cell in list.items() {
            for axis in ["x", "y", "z"] {
                whole(cell.get(axis).required(), i32::MIN, i32::MAX);
            }
            for &(key, max) in numbers {
                whole(cell.get(key), 0, max);
            }
            let place = cell.get("name").required();
            place.links_to(kind.name);
            if let Some(name) = place.str()
                && seen.insert((kind.name, name))
            {
                let name = plain_name(name);
                let name = if kind == AssetKind::BLOCK { content.migrate_block(name, version) } else { name.into() };
                links.push(Link { kind, name: name.into_owned(), span: place.span(), is_required: false });
            }
        }
    }
    links
}

/// A whole number, which a script may have written as `3.0`.
fn whole(field: Field<'_>, min: i32, max: i32) -> Option<i32> {
    field.describe(|| serde_json::json!({"type": "integer", "minimum": min, "maximum": max}));
    let number = field.present()?.f64()?;
    if number.fract() == 0.0 && (f64::from(min)..=f64::from(max)).contains(&number) {
        return Some(number as i32);
    }
    field.int(min..=max)
}

/// A name without a chance before it, as in `30%Rock_Stone`, and without the suffixes of older files, as in `|Yaw=90`.
fn plain_name(name: &str) -> &str {
    let name = name.split_once('%').map_or(name, |(_, rest)| rest);
    name.split('|').next().unwrap_or(name)
}
