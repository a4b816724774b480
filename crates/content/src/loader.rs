//! What the decoders of all asset types share.

use hylith_packs::form::{Form, Keys, custom, float, open_object, reject_array_as_vector, string};
use hylith_packs::{AssetType, Diagnostic, Diagnostics, LeftOut, Packs, Value};

use crate::registry::{Named, Registry};

/// Loads assets from packs, and collects the diagnostics and the files that were left out.
pub(crate) struct Loader<'a> {
    pub(crate) packs: &'a Packs,
    pub(crate) diagnostics: Diagnostics,
    pub(crate) left_out: Vec<LeftOut>,
    /// Whether to read the keys of blocks and items that only clients use. With a recording they are not needed.
    pub(crate) wants_appearances: bool,
}

impl<'a> Loader<'a> {
    pub(crate) fn new(packs: &'a Packs) -> Self {
        let mut diagnostics = Diagnostics::new();
        diagnostics.extend(packs.diagnostics().iter().cloned());
        Self { packs, diagnostics, left_out: Vec::new(), wants_appearances: true }
    }

    /// Every asset of a type, sorted by id.
    pub(crate) fn all<T>(
        &mut self,
        kind: &AssetType,
        mut decode: impl FnMut(&str, &mut Keys<'_>) -> Option<T>,
    ) -> Vec<T> {
        let assets = self.packs.load(kind, &mut self.diagnostics, |id, file| decode(id, &mut Keys::open(file)));
        self.left_out.extend_from_slice(assets.left_out());
        assets.into_assets().map(|asset| asset.value).collect()
    }

    /// The id of every asset of a type, and its JSON after inheritance, for a type that is decoded in a later step.
    pub(crate) fn all_json(&mut self, kind: &AssetType) -> Vec<(String, Value)> {
        self.all(kind, |id, keys| {
            // Listing the members reports a file that is not an object.
            _ = keys.field().entries();
            Some((id.to_owned(), keys.field().value()?.clone()))
        })
    }
}

/// The name of another asset, which is read as that asset's index. A missing asset is only a warning, because a mod may
/// refer to a base game that is not loaded.
pub(crate) fn reference<T: Named>(kind: &'static str, registry: &Registry<T>) -> impl Form<Value = u32> {
    string().then(move |field, name| {
        field.links_to(kind);
        let index = registry.index(&name);
        if index.is_none() {
            let finding = Diagnostic::error("missing-reference", format!("no pack has the {kind} `{name}`"))
                .about_absent(kind, &name)
                .with_suggestion(&name, registry.names());
            field.forgiving().report(finding);
        }
        index
    })
}

/// A vector `{"X", "Y", "Z"}`, in which a missing axis is 0.
pub(crate) fn vector() -> impl Form<Value = [f32; 3]> {
    let axes = || {
        open_object(|keys| Some(["X", "Y", "Z"].map(|axis| keys.or(axis, float(), 0.0, "the length along this axis"))))
    };
    custom(move |field| if reject_array_as_vector(field) { None } else { axes().read(field) }, move || axes().schema())
}

/// The form of an enum whose variants have the same names in packs as in Rust.
macro_rules! variants {
    ($type:ident: $($member:ident)*) => {
        hylith_packs::form::choice(&[$((stringify!($member), $type::$member)),*])
    };
}
pub(crate) use variants;
