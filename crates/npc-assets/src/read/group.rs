//! Reads NPC groups.

use hylith_packs::form::{Form, object};
use std::sync::Arc;

use fixedbitset::FixedBitSet;
use hylith_packs::{Field, Value};

use super::context::Context;
use super::role::Files;
use super::tables::PackReader;
use crate::{RoleSet, Table, Unusable};
use hylith_content::reading::AssetKind;
use hylith_content::reading::sets::{self, name_list};
use hylith_content::reading::{self, common_keys};

/// A group as its file describes it. In each pair, the first list is included and then the second is excluded.
pub(crate) struct Definition {
    groups: [Vec<Value>; 2],
    roles: [Vec<Value>; 2],
}

pub(super) fn load(reader: &mut PackReader<'_>, context: &Context, roles: &Files) -> Table<RoleSet> {
    let lists = ["IncludeGroups", "ExcludeGroups", "IncludeRoles", "ExcludeRoles"];
    let asset_type = AssetKind::GROUP.asset_type().not_inheriting(&lists);
    let assets = reader.packs.load(&asset_type, &mut reader.diagnostics, |id, file| {
        reading::check_id(id, file, context.is_checking);
        form(context, roles).read(file)
    });
    let definitions = reading::table(AssetKind::GROUP, assets, |asset| Arc::new(asset.value));
    for name in definitions.iter().flat_map(|group| links(group)) {
        let is_found = name.as_str().and_then(|id| definitions.index().find(id)).is_some();
        context.record_optional_reference(AssetKind::GROUP, Some(name), is_found);
    }
    sets::resolve(AssetKind::GROUP, &definitions, &mut reader.diagnostics, links, |_, group, linked| {
        let members = FixedBitSet::with_capacity(roles.ids().count());
        let mut set = RoleSet { roles: Arc::clone(roles.index()), members, ..RoleSet::default() };
        for (position, other) in linked.into_iter().enumerate() {
            match other {
                Ok::<Arc<RoleSet>, _>(other) if position < group.groups[0].len() => set.add(&other),
                Ok(other) => set.subtract(&other),
                Err(broken @ Unusable::Broken(_)) => return Err(broken),
                Err(_) => {}
            }
        }
        for (list, is_member) in group.roles.iter().zip([true, false]) {
            for name in list.iter().filter_map(Value::as_str) {
                match roles.index().find(name) {
                    Some(position) => set.members.set(position, is_member),
                    None if name.eq_ignore_ascii_case("$player") => set.has_players = is_member,
                    None if name.eq_ignore_ascii_case("$self") => set.has_own_role = is_member,
                    None if sets::is_pattern(name) => {
                        sets::set_matching(&mut set.members, name, is_member, roles.ids().enumerate());
                    }
                    None => {}
                }
            }
        }
        Ok(Arc::new(set))
    })
}

fn links(group: &Definition) -> Vec<&Value> {
    group.groups.iter().flatten().collect()
}

pub(super) fn form(context: &Context, roles: &Files) -> impl Form<Value = Definition> {
    object(|keys| {
        common_keys(keys);
        let role = |field: Field<'_>, id: &str| {
            // `$self` stands for whichever role asks.
            context.record_optional_reference(
                AssetKind::ROLE,
                field.value(),
                id.starts_with('$') || roles.index().find(id).is_some(),
            );
        };
        Some(Definition {
            groups: [
                name_list(keys, "IncludeGroups", "the groups whose roles are added", |_, _| {}),
                name_list(keys, "ExcludeGroups", "the groups whose roles are then removed", |_, _| {}),
            ],
            roles: [
                name_list(keys, "IncludeRoles", "the roles that are then added; `*` and `?` are wild", role),
                name_list(keys, "ExcludeRoles", "the roles that are then removed; `*` and `?` are wild", role),
            ],
        })
    })
}
