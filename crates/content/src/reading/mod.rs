//! What the readers of assets that refer to one another share: block sets here, and roles and spawn rules in
//! `hylith-npc-assets`. They load files into [`Table`]s, and record each [`Reference`] so that a checker can judge it.

mod kind;
pub mod lang;
pub mod sets;

use std::sync::Arc;

use hylith_packs::form::{Keys, non_empty_string, tags};
use hylith_packs::{Asset, Assets, Diagnostic, Field, LeftOut, Table, Unusable, Value};
pub use kind::AssetKind;

/// A place where a file names another asset.
#[derive(Debug, Clone)]
pub struct Reference {
    /// The type of the asset that is named.
    pub kind: AssetKind,
    /// The name as it is written, which is a string with its place.
    pub name: Value,
    /// Whether a loaded pack has that asset.
    pub status: ReferenceStatus,
}

/// Whether a [`Reference`] could be resolved.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum ReferenceStatus {
    /// A loaded pack has the asset.
    Found,
    /// None has it, and vanilla refuses a file with such a reference.
    MissingRequired,
    /// None has it, and vanilla only warns.
    MissingOptional,
}

/// A table of what `convert` makes of each asset, with the reason for each file that gave no asset.
pub fn table<T, U>(kind: AssetKind, assets: Assets<T>, mut convert: impl FnMut(Asset<T>) -> Arc<U>) -> Table<U> {
    let unusable: Vec<_> = assets.left_out().iter().rev().map(|left| unusable_entry(kind, left)).collect();
    let usable = assets.into_assets().map(|asset| (asset.id().to_owned(), Ok(convert(asset))));
    Table::new(usable.chain(unusable))
}

/// The entry in a [`Table`] for a file that gave no asset.
pub fn unusable_entry<T>(kind: AssetKind, left: &LeftOut) -> (String, Result<T, Unusable>) {
    (left.file.stem().to_owned(), Err(unusable(kind, &left.cause)))
}

/// Why the error `cause` makes an asset of the type `kind` unusable.
pub fn unusable(kind: AssetKind, cause: &Diagnostic) -> Unusable {
    if let Some(absent) = &cause.absent {
        // What is missing is either a role's model or a parent, which has the asset's own type.
        let kind = if absent.kind == AssetKind::MODEL.name { AssetKind::MODEL } else { kind };
        return Unusable::NeedsMissingAsset { kind: kind.name, id: absent.id.clone() };
    }
    let line = cause.line.map(|line| format!(":{line}")).unwrap_or_default();
    Unusable::Broken(format!("{}{line}: {}", cause.file.as_deref().unwrap_or_default(), cause.message))
}

/// Whether an asset is the starter pack's.
pub fn is_built_in<T>(asset: &Asset<T>) -> bool {
    asset.file.pack().id() == crate::STARTER_ID
}

/// Asks for the keys that every asset with a `Parent` may have.
pub fn common_keys(keys: &mut Keys<'_>) {
    let meaning = "the asset of this type to start from, or `super` for an earlier pack's of this id";
    keys.optional("Parent", non_empty_string(), meaning);
    keys.optional("Tags", tags(), "free labels");
    keys.undocumented("Id");
}

/// Reports a top-level `Id`, which the game's guides show but vanilla does not read. One that differs from the file's
/// name gets a warning. Any other gets a note if `is_checking` is set.
pub fn check_id(id: &str, file: Field<'_>, is_checking: bool) {
    let Some(written) = file.value().and_then(|file| file.get("Id")) else { return };
    let finding = match written.as_str() {
        Some(written) if !written.eq_ignore_ascii_case(id) => {
            Diagnostic::warning("id-key", format!("`Id` is not used: the id is the file's name, `{id}`"))
                .with_help(format!("remove the key, or rename the file to `{written}.json`"))
        }
        _ if is_checking => {
            Diagnostic::note("id-key", "`Id` is not used: the id is the file's name").with_help("remove the key")
        }
        _ => return,
    };
    file.report(finding.at(written.span()));
}
