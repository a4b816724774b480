//! Checks companion block spawners, which Hylith does not run.

use hylith_packs::Field;
use hylith_packs::form::{Form, Keys, choice, limited_unsigned, non_empty_list, non_empty_string, object, positive};

use super::context::Context;
use crate::limits;
use hylith_content::reading::AssetKind;
use hylith_content::reading::ReferenceStatus;
use hylith_content::reading::common_keys;

/// The values of `MatchBy`.
const MATCHES: &[(&str, ())] = &[("BlockId", ()), ("Tag", ())];

/// `exists` tells whether a block or a marker is loaded.
pub(crate) fn form(context: &Context, exists: impl Fn(AssetKind, &str) -> bool) -> impl Form<Value = ()> {
    object(move |keys| {
        common_keys(keys);
        let reference = |kind| {
            let exists = &exists;
            non_empty_string().then(move |field: Field<'_>, id| {
                context.record_reference(
                    kind,
                    field.value(),
                    if exists(kind, &id) { ReferenceStatus::Found } else { ReferenceStatus::MissingRequired },
                );
                Some(())
            })
        };
        keys.required("SpawnerBlockTypeKey", reference(AssetKind::BLOCK), "the block at the centre");
        keys.required("SpawnMarker", reference(AssetKind::MARKER), "the marker that is kept beside it");
        keys.or("Radius", positive(limits::DISTANCE), 1.0, "how near the other blocks must stand");
        keys.required("RequiredBlocks", non_empty_list(object(requirement)), "the other blocks");
        Some(())
    })
}

fn requirement(keys: &mut Keys<'_>) -> Option<()> {
    keys.optional("MatchBy", choice(MATCHES), "whether `Value` is a block or a tag");
    keys.optional("Value", non_empty_string(), "the block or the tag");
    keys.or("Count", limited_unsigned(1..=i32::MAX), 1, "how many are needed");
    Some(())
}
