//! Reads the keys of a role that concern its behaviour, apart from its instructions.

use std::sync::Arc;

use hylith_content::reading::AssetKind;
use hylith_packs::Value;

use super::keys::{Or, text_of};
use super::part::Part;
use crate::tree::{InventorySettings, Separation, Settings};
use crate::{Attitude, BlockSet, ItemAttitude, kinds};

/// The keys of a role that are read elsewhere, or that the game has and Hylith does not act on.
pub(super) const ROLE_KEYS: &[&str] = &[
    "Type",
    "Parameters",
    "TestType",
    "FailReason",
    "Appearance",
    "MaxHealth",
    "NameTranslationKey",
    "MotionControllerList",
    "InitialMotionController",
    "BreathesInAir",
    "BreathesInWater",
    "Invulnerable",
    "FlockSpawnTypes",
    "FlockSpawnTypesRandom",
    "FlockCanLead",
    "DespawnAnimationTime",
    "SpawnLockTime",
    "DeathAnimationTime",
    "DropList",
    "DefaultPlayerAttitude",
    "IsMemory",
    "MemoriesCategory",
    "MemoriesNameOverride",
    "SpawnParticles",
    "SpawnParticlesOffset",
    "SpawnViewDistance",
    "Inertia",
    "StayInEnvironment",
    "AllowedEnvironments",
    "CollisionForceFalloff",
    "CollisionRadius",
    "EntityAvoidanceStrength",
    "AvoidanceMode",
    "FlockInfluenceRange",
    "FlockWeightAlignment",
    "FlockWeightCohesion",
    "FlockWeightSeparation",
];

/// The prefix of an entry in `HotbarItems` that names a drop list.
const DROP_LIST_PREFIX: &str = "Droplist:";

/// `replaced_variables` is a variant's `_InteractionVars`.
pub(super) fn read(role: &mut Part<'_>, replaced_variables: Option<&Value>) -> Settings {
    let (player_attitude, npc_attitudes) = attitudes(role);
    let own_variables = role.variables();
    let head_pitch_range = role.range("HeadPitchAngleRange", Or([-89.0, 89.0]), [-90.0, 90.0]).map(f64::to_radians);
    let collision_distance = role.reach("CollisionDistance", Or(5.0), crate::limits::BLOCK_RANGE);
    Settings {
        player_attitude,
        npc_attitudes,
        item_attitudes: item_attitudes(role),
        disable_damage_flock: role.flag("DisableDamageFlock", true),
        disable_damage_groups: role.groups("DisableDamageGroups"),
        corpse_stays_in_flock: role.flag("CorpseStaysInFlock", false),
        flock_allowed_roles: role.texts("FlockAllowedNPC"),
        opaque_blocks: block_set_or(role, "OpaqueBlockSet", "Opaque"),
        fence_blocks: fence_blocks(role),
        knockback_scale: role.amount("KnockbackScale", 1.0),
        head_pitch_range: role.flag("OverrideHeadPitchAngle", true).then_some(head_pitch_range),
        separation: separation(role),
        avoidance_distance: role.flag("ApplyAvoidance", false).then_some(collision_distance),
        collision_view_angle: role.angle("CollisionViewAngle", 320.0),
        display_names: role.texts("DisplayNames"),
        variables: match replaced_variables {
            Some(variables) => role.variables_in(role.field.with_value(variables)),
            None => own_variables,
        },
        entity_effect: None,
        inventory: inventory(role),
        death_interaction: role.root("DeathInteraction"),
        death_particles: role.text("DeathParticles").unwrap_or_else(|| "Effect_Death".into()),
        drop_death_items_instantly: role.flag("DropDeathItemsInstantly", false),
        pickup_drop_on_death: role.flag("PickupDropOnDeath", false),
    }
}

/// The attitude to players, and to each role.
fn attitudes(role: &mut Part<'_>) -> (Attitude, Box<[Attitude]>) {
    let (library, own_index) = (role.around.library, role.around.role.map_or(0, |role| role.index));
    let mut to_players = role.around.role.map_or(Attitude::Hostile, |role| role.player_attitude);
    let to_npcs = role.choice("DefaultNPCAttitude", Attitude::NAMED, Or(Attitude::Neutral));
    let mut to_roles = vec![to_npcs; library.files.ids().count()].into_boxed_slice();
    let name = role.value("AttitudeGroup");
    let Some(file) = name.and_then(|name| role.look_up(kinds::ATTITUDE_GROUP, &library.attitude_groups, &name)) else {
        return (to_players, to_roles);
    };
    let groups = role.field.with_value(file).get("Groups");
    for &(key, attitude) in Attitude::NAMED {
        let Some(set) = role.inner(groups).groups(key) else { continue };
        if set.has_players {
            to_players = attitude;
        }
        // To its own role only `$self` applies.
        let others = set.members.ones().filter(|&index| index != own_index as usize);
        for index in others.chain(set.has_own_role.then_some(own_index as usize)) {
            to_roles[index] = attitude;
        }
    }
    (to_players, to_roles)
}

fn item_attitudes(role: &mut Part<'_>) -> Vec<(String, ItemAttitude)> {
    let (mut attitudes, table) = (Vec::new(), &role.around.library.item_attitude_groups);
    if let Some(name) = role.value("ItemAttitudeGroup")
        && let Some(file) = role.look_up(kinds::ITEM_ATTITUDE_GROUP, table, &name)
    {
        let mut tags = role.inner(role.field.with_value(file).get("Attitudes"));
        for &(key, attitude) in ItemAttitude::NAMED {
            attitudes.extend(tags.texts(key).into_iter().map(|tag| (tag, attitude)));
        }
    }
    attitudes
}

/// The block set that a key names, or else the game's usual one, which no pack need have.
fn block_set_or(part: &mut Part<'_>, key: &'static str, default: &str) -> Option<Arc<BlockSet>> {
    let sets = &part.around.library.block_sets;
    match part.value(key) {
        Some(name) => part.look_up(AssetKind::BLOCK_SET, sets, &name).cloned(),
        None => sets.get(default).ok().cloned(),
    }
}

fn fence_blocks(role: &mut Part<'_>) -> Option<Arc<BlockSet>> {
    let controllers = role.field.value()?.get("MotionControllerList")?.as_array()?;
    let walk = controllers.iter().find(|controller| controller.get("Type").and_then(Value::as_str) == Some("Walk"))?;
    block_set_or(&mut role.inner(role.field.with_value(walk)), "FenceBlockSet", "Fence")
}

fn separation(role: &mut Part<'_>) -> Option<Separation> {
    let separation = Separation {
        distance: role.reach("SeparationDistance", Or(3.0), crate::limits::BLOCK_RANGE),
        weight: role.amount("SeparationWeight", 1.0),
        distance_target: role.amount("SeparationDistanceTarget", 1.0),
        target_radii: [role.amount("SeparationNearRadiusTarget", 1.0), role.amount("SeparationFarRadiusTarget", 5.0)],
        legacy_strength: role.amount("SeparationLegacySteeringStrength", 0.5),
        is_push: role.choice("SeparationMode", &[("Legacy", false), ("Push", true)], Or(false)),
    };
    role.flag("ApplySeparation", false).then_some(separation)
}

fn inventory(role: &mut Part<'_>) -> InventorySettings {
    let hotbar_size = role.bounded("HotbarSize", Or(3.0), [3.0, 8.0]) as u16;
    let off_hand_slots = role.bounded("OffHandSlots", Or(0.0), [0.0, 4.0]) as u16;
    let default_slot = role.bounded("DefaultOffHandSlot", Or(-1.0), [-1.0, 4.0]);
    InventorySettings {
        hotbar_size,
        off_hand_slots,
        inventory_size: role.bounded("InventorySize", Or(0.0), [0.0, 36.0]) as u16,
        hotbar_items: items(role, "HotbarItems", hotbar_size),
        off_hand_items: items(role, "OffHandItems", off_hand_slots),
        armor: items(role, "Armor", 4),
        possible_inventory_items: role.asset("PossibleInventoryItems", kinds::DROP_LIST),
        default_off_hand_slot: (default_slot >= 0.0).then_some(default_slot as u16),
    }
}

/// A list of the items in some slots. An empty id leaves its slot empty.
fn items(role: &mut Part<'_>, key: &'static str, slots: u16) -> Vec<String> {
    let written = role.values(key);
    if written.len() > slots.into() {
        let message = format!("`{key}` has {} items for {slots} slots", written.len());
        role.refuse(key, "out-of-range", &message, "raise `HotbarSize` or `OffHandSlots`, or list fewer");
    }
    for name in &written {
        match text_of(name).strip_prefix(DROP_LIST_PREFIX) {
            Some(list) => _ = role.note_use(kinds::DROP_LIST, Value::from_text(name.span().clone(), list)),
            None if text_of(name).is_empty() => {}
            None => _ = role.note_use(kinds::ITEM, name.clone()),
        }
    }
    written.iter().map(|name| text_of(name).to_owned()).collect()
}
