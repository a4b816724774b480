//! Turns loaded files into tables.

use std::sync::Arc;

use hylith_packs::{Asset, Assets, Diagnostic, Diagnostics, Field, LeftOut, Packs};
use rustc_hash::FxHashSet;

use super::context::{Context, Remarks};
use super::forms::{form, name};
use super::keys::{Form, Keys};
use super::kind::Kind;
use crate::{Origin, Table, Unusable};

/// The packs being read, and what was found so far.
pub(crate) struct Reader<'a> {
    pub(crate) packs: &'a Packs,
    pub(crate) diagnostics: Diagnostics,
}

/// A decoded file. The value is boxed, because loading moves it about.
pub(crate) type Decoded<T> = (Box<T>, Remarks);

impl Reader<'_> {
    /// Every file of a type that has parents.
    pub(crate) fn load<T>(&mut self, kind: Kind, context: &Context, form: impl Form<Value = T>) -> Assets<Decoded<T>> {
        self.packs.load(&kind.asset_type(), &mut self.diagnostics, |id, file| {
            context.remarks.take();
            check_id(id, file, context);
            Some((Box::new(form.read(file)?), context.remarks.take()))
        })
    }

    /// Reads the files of a type only for their findings, and gives their ids in lower case.
    pub(crate) fn skim(&mut self, kind: Kind, context: &Context, form: impl Form) -> FxHashSet<String> {
        let assets = self.packs.load(&kind.asset_type(), &mut self.diagnostics, |id, file| {
            context.remarks.take();
            check_id(id, file, context);
            form.read(file).map(drop)
        });
        let mut ids = ids_of(assets.left_out());
        ids.extend(assets.into_assets().map(|asset| asset.id().to_lowercase()));
        ids
    }

    /// A table of spawn rules. `place` gives a rule its id and origin.
    pub(crate) fn rules<T>(
        &mut self,
        kind: Kind,
        assets: Assets<Decoded<T>>,
        context: &Context,
        mut place: impl FnMut(&mut T, String, Origin),
    ) -> Table<T> {
        let broken = ids_of(assets.left_out());
        table(kind, assets, |mut asset| {
            let remarks = std::mem::take(&mut asset.value.1);
            let origin = origin(&asset, remarks, &broken);
            if !origin.not_at_hand.is_empty() && !context.is_checking {
                self.diagnostics.push(not_at_hand(&origin).with_help(context.missing_asset_help));
            }
            place(&mut asset.value.0, asset.file.stem().to_owned(), origin);
            asset.value.0.into()
        })
    }
}

/// A table of what `finish` makes of each asset, and of why the other files gave none.
pub(crate) fn table<T, U>(kind: Kind, assets: Assets<T>, mut finish: impl FnMut(Asset<T>) -> Arc<U>) -> Table<U> {
    let unusable: Vec<_> = assets.left_out().iter().rev().map(|left| unusable_entry(kind, left)).collect();
    let usable = assets.into_assets().map(|asset| (asset.id().to_owned(), Ok(finish(asset))));
    Table::new(usable.chain(unusable))
}

pub(crate) fn unusable_entry<T>(kind: Kind, left: &LeftOut) -> (String, Result<T, Unusable>) {
    (left.file.stem().to_owned(), Err(unusable(kind, &left.cause)))
}

/// What an error makes of an asset. If something is absent, it is of the type `kind`.
pub(crate) fn unusable(kind: Kind, cause: &Diagnostic) -> Unusable {
    if let Some(absent) = &cause.absent {
        let kind = if absent.kind == Kind::MODEL.name { Kind::MODEL } else { kind };
        return Unusable::NotAtHand { kind: kind.name, id: absent.id.clone() };
    }
    let line = cause.line.map(|line| format!(":{line}")).unwrap_or_default();
    Unusable::Broken(format!("{}{line}: {}", cause.file.as_deref().unwrap_or_default(), cause.message))
}

/// The ids of files, in lower case.
pub(crate) fn ids_of(files: &[LeftOut]) -> FxHashSet<String> {
    files.iter().map(|left| left.file.stem().to_lowercase()).collect()
}

/// Where an asset comes from. `broken` holds the [`ids_of`] the files of its type that were left out.
pub(crate) fn origin<T>(asset: &Asset<T>, remarks: Remarks, broken: &FxHashSet<String>) -> Origin {
    let mut differences: Vec<String> = asset.findings.iter().filter_map(difference).collect();
    // The starter pack's rules and its block sets are never on a vanilla server.
    if !is_built_in(asset) {
        differences.extend(remarks.differences);
    }
    if !broken.is_empty() && broken.contains(&asset.id().to_lowercase()) {
        differences.push("another file of this id is broken, and vanilla would not start".to_owned());
    }
    Origin {
        file: asset.file.location(),
        overrides: asset.overridden.iter().map(|file| file.location()).collect(),
        vanilla_differences: differences,
        not_at_hand: remarks.not_at_hand,
    }
}

pub(crate) fn is_built_in<T>(asset: &Asset<T>) -> bool {
    asset.file.pack().id() == hylith_content::STARTER_ID
}

/// The phrase for a finding about something that vanilla treats otherwise.
pub(crate) fn difference(finding: &Diagnostic) -> Option<String> {
    match finding.code {
        "reversed-range" | "limit" => Some(finding.message.clone()),
        "unusable-role" => None,
        _ => finding.vanilla_refuses.then(|| format!("vanilla refuses the file: {}", finding.message)),
    }
}

fn not_at_hand(origin: &Origin) -> Diagnostic {
    let names: Vec<String> = origin.not_at_hand.iter().map(|(kind, id)| format!("the {kind} `{id}`")).collect();
    Diagnostic::warning("missing-reference", format!("the file goes without {}", names.join(", ")))
        .in_file(&origin.file)
}

/// Asks for the keys that every asset with parents has.
pub(crate) fn common_keys(keys: &mut Keys<'_>) {
    let tags = form(
        |field| Some(field.tags()),
        || serde_json::json!({"type": "object", "additionalProperties": {"type": "array", "items": {"type": "string"}}}),
    );
    keys.optional(
        "Parent",
        name(),
        "the asset of this type to start from, or `super` for an earlier pack's of this id",
    );
    keys.optional("Tags", tags, "free labels");
    keys.tolerated("Id");
}

/// The guide's examples have an `Id`, which vanilla does not read.
pub(crate) fn check_id(id: &str, file: Field<'_>, context: &Context) {
    let Some(written) = file.value().and_then(|file| file.get("Id")) else { return };
    let finding = match written.as_str() {
        Some(written) if !written.eq_ignore_ascii_case(id) => {
            Diagnostic::warning("id-key", format!("`Id` is not used: the id is the file's name, `{id}`"))
                .with_help(format!("remove the key, or rename the file to `{written}.json`"))
        }
        _ if context.is_checking => {
            Diagnostic::note("id-key", "`Id` is not used: the id is the file's name").with_help("remove the key")
        }
        _ => return,
    };
    file.report(finding.at(written.span()));
}
