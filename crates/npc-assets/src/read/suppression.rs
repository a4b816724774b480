//! Reads suppressions.

use hylith_packs::form::{Form, boolean, list, non_empty_string, object, positive};
use std::sync::Arc;

use fixedbitset::FixedBitSet;

use super::context::Context;
use super::tables::PackReader;
use crate::{Origin, RoleSet, Suppression, Table, limits};
use hylith_content::reading::AssetKind;
use hylith_content::reading::common_keys;

pub(super) fn load(reader: &mut PackReader<'_>, context: &Context) -> Table<Suppression> {
    let assets = reader.load(AssetKind::SUPPRESSION, context, form(context));
    reader
        .rules(AssetKind::SUPPRESSION, assets, context, |zone, name, origin| (zone.name, zone.origin) = (name, origin))
}

pub(crate) fn form(context: &Context) -> impl Form<Value = Suppression> {
    object(|keys| {
        common_keys(keys);
        let groups =
            list(non_empty_string().then(|field, _| Some(context.find(AssetKind::GROUP, &context.groups, field))));
        let groups =
            keys.optional("SuppressedGroups", groups, "the NPC groups that it holds back; none means every role");
        let roles = groups.filter(|groups| !groups.is_empty()).map(|groups| {
            let mut members = FixedBitSet::new();
            for group in groups.into_iter().flatten() {
                members.union_with(&group.members);
            }
            RoleSet { roles: Arc::clone(context.roles.index()), members, ..RoleSet::default() }
        });
        Some(Suppression {
            name: String::new(),
            origin: Origin::default(),
            radius: keys.or("SuppressionRadius", positive(limits::REACH), 10.0, "its reach, in blocks"),
            roles,
            suppresses_markers: keys.or("SuppressSpawnMarkers", boolean(), false, "whether it holds markers back too"),
        })
    })
}
