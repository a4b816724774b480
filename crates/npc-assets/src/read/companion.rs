//! Checks companion block spawners, which Hylith does not run.

use hylith_packs::Field;

use super::context::{Context, Status};
use super::forms::{choice, count, filled, name, positive};
use super::keys::{Form, Keys, object};
use super::kind::Kind;
use super::tables::common_keys;
use crate::limits;

const MATCHES: &[(&str, ())] = &[("BlockId", ()), ("Tag", ())];

/// `exists` tells whether a block or a marker is at hand.
pub(crate) fn form(context: &Context, exists: impl Fn(Kind, &str) -> bool) -> impl Form<Value = ()> {
    object(move |keys| {
        common_keys(keys);
        let reference = |kind| {
            let exists = &exists;
            name().then(move |field: Field<'_>, id| {
                context.mention(kind, field.value(), if exists(kind, &id) { Status::Found } else { Status::Needed });
                Some(())
            })
        };
        keys.required("SpawnerBlockTypeKey", reference(Kind::BLOCK), "the block at the centre");
        keys.required("SpawnMarker", reference(Kind::MARKER), "the marker that is kept beside it");
        keys.or("Radius", positive(limits::DISTANCE), 1.0, "how near the other blocks must stand");
        keys.required("RequiredBlocks", filled(object(requirement)), "the other blocks");
        Some(())
    })
}

fn requirement(keys: &mut Keys<'_>) -> Option<()> {
    keys.optional("MatchBy", choice(MATCHES), "whether `Value` is a block or a tag");
    keys.optional("Value", name(), "the block or the tag");
    keys.or("Count", count(1..=i32::MAX), 1, "how many are needed");
    Some(())
}
