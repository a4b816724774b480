//! The keys of a role that concern its behaviour, apart from its instructions.

use std::sync::Arc;

use super::{Range, RootLink, Variables};
use crate::{Attitude, BlockSet, ItemAttitude, RoleSet};

#[derive(Debug, Default)]
pub struct Settings {
    /// Its attitude to players.
    pub player_attitude: Attitude,
    /// Its attitude to the NPCs of each role, by [`Role::index`](crate::Role::index).
    pub npc_attitudes: Box<[Attitude]>,
    /// The item tags to which it has an attitude.
    pub item_attitudes: Vec<(String, ItemAttitude)>,
    pub disable_damage_flock: bool,
    pub disable_damage_groups: Option<RoleSet>,
    pub corpse_stays_in_flock: bool,
    /// The ids in `FlockAllowedNPC`.
    pub flock_allowed_roles: Vec<String>,
    /// The `Transparent` blocks that it cannot see through.
    pub opaque_blocks: Option<Arc<BlockSet>>,
    /// The blocks that it does not climb.
    pub fence_blocks: Option<Arc<BlockSet>>,
    pub knockback_scale: f64,
    /// With none, it is the model's.
    pub head_pitch_range: Option<Range>,
    pub separation: Option<Separation>,
    /// The `CollisionDistance` of a role with `ApplyAvoidance`.
    pub avoidance_distance: Option<f64>,
    pub collision_view_angle: f64,
    pub display_names: Vec<String>,
    pub variables: Option<Variables>,
    /// The effect of its `CombatConfig`, which it is always under.
    pub entity_effect: Option<String>,
    pub inventory: InventorySettings,
    pub death_interaction: Option<RootLink>,
    pub death_particles: String,
    pub drop_death_items_instantly: bool,
    pub pickup_drop_on_death: bool,
}

#[derive(Debug)]
pub struct Separation {
    pub distance: f64,
    pub weight: f64,
    pub distance_target: f64,
    /// `SeparationNearRadiusTarget` and `SeparationFarRadiusTarget`.
    pub target_radii: Range,
    pub legacy_strength: f64,
    /// Whether `SeparationMode` is `Push`.
    pub is_push: bool,
}

#[derive(Debug, Default)]
pub struct InventorySettings {
    pub hotbar_size: u16,
    pub off_hand_slots: u16,
    pub inventory_size: u16,
    /// Each is an item's id, or `Droplist:` and a drop list's.
    pub hotbar_items: Vec<String>,
    pub off_hand_items: Vec<String>,
    pub armor: Vec<String>,
    pub possible_inventory_items: Option<String>,
    pub default_off_hand_slot: Option<u16>,
}

impl Settings {
    /// Its attitude to an NPC of a role, or with `None` to a player.
    pub fn attitude(&self, role: Option<u32>) -> Attitude {
        match role {
            Some(role) => self.npc_attitudes.get(role as usize).copied().unwrap_or_default(),
            None => self.player_attitude,
        }
    }
}
