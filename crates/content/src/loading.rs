//! What the decoders of all asset types share.

use hylith_packs::{Asset, AssetType, Diagnostic, Diagnostics, Field, LeftOut, Packs};

use crate::registry::{Named, Registry};

/// The packs being read, and what was found so far.
pub(crate) struct Loading<'a> {
    pub(crate) packs: &'a Packs,
    pub(crate) diagnostics: Diagnostics,
    pub(crate) left_out: Vec<LeftOut>,
    /// Whether to read the keys of blocks and items that only clients use. A recording has them already.
    pub(crate) wants_looks: bool,
}

impl<'a> Loading<'a> {
    pub(crate) fn new(packs: &'a Packs) -> Self {
        let mut diagnostics = Diagnostics::new();
        diagnostics.extend(packs.diagnostics().iter().cloned());
        Self { packs, diagnostics, left_out: Vec::new(), wants_looks: true }
    }

    /// Every asset of a type, sorted by id.
    pub(crate) fn all<T>(&mut self, kind: &AssetType, decode: impl FnMut(&str, Field<'_>) -> Option<T>) -> Vec<T> {
        let assets = self.packs.load(kind, &mut self.diagnostics, decode);
        self.left_out.extend_from_slice(assets.left_out());
        assets.into_assets().map(|asset: Asset<T>| asset.value).collect()
    }
}

/// The index of the `kind` of asset that a field names. One that is missing costs only this value, because a mod may
/// well refer to a base game that is not at hand.
pub(crate) fn reference<T: Named>(field: Field<'_>, kind: &str, registry: &Registry<T>) -> Option<u32> {
    let name = field.str()?;
    registry.index(name).or_else(|| {
        let finding = Diagnostic::error("missing-reference", format!("no pack has the {kind} `{name}`"))
            .about_absent(kind, name)
            .with_suggestion(name, registry.names());
        field.forgiving().report(finding);
        None
    })
}

pub(crate) fn text(field: Field<'_>) -> Option<String> {
    field.str().map(str::to_owned)
}

/// A vector `{"X", "Y", "Z"}`, in which a missing axis is 0.
pub(crate) fn vector(field: Field<'_>) -> Option<[f32; 3]> {
    field.present().map(|field| ["X", "Y", "Z"].map(|axis| field.get(axis).f32().unwrap_or(0.0)))
}

/// Reads an enum whose members packs spell as Rust does.
macro_rules! choice {
    ($field:expr, $type:ident: $($member:ident)*) => {
        $field.choice(&[$((stringify!($member), $type::$member)),*])
    };
}
pub(crate) use choice;
