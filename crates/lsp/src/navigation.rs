//! Go to definition, and find references.

use std::fs;
use std::ops::Range;
use std::path::{Path, PathBuf};

use hylith_check::{Definition, Inspection, Step, Workspace};
use hylith_content::reading::{AssetKind, lang};
use hylith_packs::{Diagnostics, PackFile, Source};
use serde_json::{Value, json};
use tempfile::TempDir;

use crate::Cursor;
use crate::document::{Lines, uri_of};

/// The most references in one answer.
const MAX_REFERENCES: usize = 10_000;

/// Copies of the files in archives that the editor has been sent to. They are removed when the session ends.
#[derive(Default)]
pub(crate) struct Extracted(Option<TempDir>);

impl Extracted {
    /// A path at which the editor can open a file.
    fn path_of(&mut self, file: &PackFile) -> Option<PathBuf> {
        if file.archive_index().is_none() {
            return Some(file.location().into());
        }
        if self.0.is_none() {
            self.0 = tempfile::Builder::new().prefix("hylith-lsp-").tempdir().ok();
        }
        let pack: String = file.pack().id().chars().map(|c| if c.is_ascii_alphanumeric() { c } else { '_' }).collect();
        let path = self.0.as_ref()?.path().join(pack).join(file.path());
        fs::create_dir_all(path.parent()?).ok()?;
        fs::write(&path, file.read().ok()?).ok()?;
        Some(path)
    }

    pub(crate) fn contains(&self, path: &Path) -> bool {
        self.0.as_ref().and_then(|dir| dir.path().canonicalize().ok()).is_some_and(|dir| path.starts_with(dir))
    }
}

/// The kind of name that stands at the cursor.
pub(crate) fn kind_at(inspection: &Inspection, cursor: &Cursor) -> Option<AssetKind> {
    if cursor.is_key { inspection.kind_of_key(&cursor.path) } else { inspection.kind_of_value(&cursor.path) }
}

pub(crate) fn definition(
    workspace: &Workspace,
    location: &str,
    text: &str,
    offset: usize,
    extracted: &mut Extracted,
) -> Option<Value> {
    let cursor = Cursor::find(text, offset)?;
    let definitions = match kind_at(&workspace.inspect(location, &cursor.json)?, &cursor) {
        Some(kind) if cursor.text.eq_ignore_ascii_case("super") => {
            let all = workspace.definitions(kind, workspace.file(location)?.stem());
            all.into_iter().skip_while(|definition| definition.file.location() != location).skip(1).take(1).collect()
        }
        Some(kind) => workspace.definitions(kind, &cursor.text),
        None if cursor.is_key => return None,
        // A role passes ids on through parameters, whose kind only shows where they are used.
        None => workspace.assets_named(&cursor.text),
    };
    Some(definitions.iter().filter_map(|definition| place_of(definition, extracted)).collect())
}

/// The links to the name at the cursor, or else to the asset that the file is.
pub(crate) fn references(
    workspace: &Workspace,
    location: &str,
    (text, offset): (&str, usize),
    declarations: Option<&mut Extracted>,
) -> Option<Value> {
    let file = workspace.file(location)?;
    let own_asset = || Some((AssetKind::of_any_path(file.path())?, file.stem().to_owned()));
    let (kind, name) = name_at(workspace, &file, text, offset).or_else(own_asset)?;
    let mut places = Vec::new();
    if let Some(extracted) = declarations {
        places
            .extend(workspace.definitions(kind, &name).iter().filter_map(|definition| place_of(definition, extracted)));
    }
    for link in workspace.links_to(kind, &name).take(MAX_REFERENCES) {
        let source = link.span.source();
        places.extend(place(Path::new(source.name()), source.text(), link.span.range()));
    }
    Some(places.into())
}

fn name_at(workspace: &Workspace, file: &PackFile, text: &str, offset: usize) -> Option<(AssetKind, String)> {
    if file.path().ends_with(".lang") {
        let entries = lang::parse(&Source::new("", text), &mut Diagnostics::new());
        let entry = entries.iter().rfind(|entry| entry.key.range().start <= offset)?;
        return Some((AssetKind::TEXT, lang::key_prefix(lang::language_and_path(file)?.1) + entry.key.text()));
    }
    let cursor = Cursor::find(text, offset).filter(|cursor| !cursor.text.eq_ignore_ascii_case("super"))?;
    if !cursor.is_key && cursor.path.last() == Some(&Step::Key("ExportAs".to_owned())) {
        return Some((AssetKind::EXPORT, cursor.text));
    }
    let kind = kind_at(&workspace.inspect(&file.location(), &cursor.json)?, &cursor)?;
    (!cursor.range.is_empty()).then_some((kind, cursor.text))
}

fn place_of(definition: &Definition, extracted: &mut Extracted) -> Option<Value> {
    let (text, range) = definition.span.as_ref().map_or(("", 0..0), |span| (span.source().text(), span.range()));
    place(&extracted.path_of(&definition.file)?, text, range)
}

fn place(path: &Path, text: &str, range: Range<usize>) -> Option<Value> {
    Some(json!({"uri": uri_of(path)?, "range": Lines::new(text).range(range)}))
}
