//! Turns loaded files into tables.

use hylith_packs::form::Form;
use hylith_packs::{Asset, Assets, Diagnostic, Diagnostics, LeftOut, Packs};
use rustc_hash::FxHashSet;

use super::context::{Context, OriginNotes};
use crate::{Origin, Table};
use hylith_content::reading::AssetKind;
use hylith_content::reading::{check_id, is_built_in, table};

/// The packs being read, and what was found so far.
pub(crate) struct PackReader<'a> {
    pub(crate) packs: &'a Packs,
    pub(crate) diagnostics: Diagnostics,
}

/// A decoded file and its notes. The value is boxed because it is large, and loading moves it several times.
pub(crate) type Decoded<T> = (Box<T>, OriginNotes);

impl PackReader<'_> {
    /// Every file of a type that has parents.
    pub(crate) fn load<T>(
        &mut self,
        kind: AssetKind,
        context: &Context,
        form: impl Form<Value = T>,
    ) -> Assets<Decoded<T>> {
        self.packs.load(&kind.asset_type(), &mut self.diagnostics, |id, file| {
            context.origin_notes.take();
            check_id(id, file, context.is_checking);
            Some((Box::new(form.read(file)?), context.origin_notes.take()))
        })
    }

    /// Reads the files of a type only for their diagnostics, and returns their ids in lower case.
    pub(crate) fn check_only(&mut self, kind: AssetKind, context: &Context, form: impl Form) -> FxHashSet<String> {
        let assets = self.packs.load(&kind.asset_type(), &mut self.diagnostics, |id, file| {
            context.origin_notes.take();
            check_id(id, file, context.is_checking);
            form.read(file).map(drop)
        });
        let mut ids = ids_of(assets.left_out());
        ids.extend(assets.into_assets().map(|asset| asset.id().to_lowercase()));
        ids
    }

    /// A table of spawn rules. `set_origin` gives a rule its id and origin.
    pub(crate) fn rules<T>(
        &mut self,
        kind: AssetKind,
        assets: Assets<Decoded<T>>,
        context: &Context,
        mut set_origin: impl FnMut(&mut T, String, Origin),
    ) -> Table<T> {
        let broken = ids_of(assets.left_out());
        table(kind, assets, |mut asset| {
            let origin_notes = std::mem::take(&mut asset.value.1);
            let origin = origin(&asset, origin_notes, &broken);
            if !origin.missing_references.is_empty() && !context.is_checking {
                self.diagnostics.push(missing_references(&origin).with_help(context.missing_asset_help));
            }
            set_origin(&mut asset.value.0, asset.file.stem().to_owned(), origin);
            asset.value.0.into()
        })
    }
}

/// The ids of files, in lower case.
pub(crate) fn ids_of(files: &[LeftOut]) -> FxHashSet<String> {
    files.iter().map(|left| left.file.stem().to_lowercase()).collect()
}

/// Where an asset comes from. `broken` holds the [`ids_of`] the files of its type that were left out.
pub(crate) fn origin<T>(asset: &Asset<T>, origin_notes: OriginNotes, broken: &FxHashSet<String>) -> Origin {
    let mut differences: Vec<String> = asset.findings.iter().filter_map(difference).collect();
    // The starter pack's rules and its block sets are never on a vanilla server.
    if !is_built_in(asset) {
        differences.extend(origin_notes.differences);
    }
    if !broken.is_empty() && broken.contains(&asset.id().to_lowercase()) {
        differences.push("another file of this id is broken, and vanilla would not start".to_owned());
    }
    Origin {
        file: asset.file.location(),
        overrides: asset.overridden.iter().map(|file| file.location()).collect(),
        vanilla_differences: differences,
        missing_references: origin_notes.missing_references,
    }
}

/// If a diagnostic is about something that vanilla treats differently, the phrase that says so.
pub(crate) fn difference(finding: &Diagnostic) -> Option<String> {
    match finding.code {
        "reversed-range" | "limit" => Some(finding.message.clone()),
        "unusable-role" => None,
        _ => finding.vanilla_refuses.then(|| format!("vanilla refuses the file: {}", finding.message)),
    }
}

fn missing_references(origin: &Origin) -> Diagnostic {
    let names: Vec<String> = origin.missing_references.iter().map(|(kind, id)| format!("the {kind} `{id}`")).collect();
    Diagnostic::warning("missing-reference", format!("the file is loaded without {}", names.join(", ")))
        .in_file(&origin.file)
}
