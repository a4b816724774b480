//! Kinds of NPC.

use std::time::Duration;

use hylith_content::{Aabb, Attack, DropList};

use crate::Origin;

/// A role that can be spawned, with its variants and parameters resolved.
#[derive(Debug, Clone)]
#[non_exhaustive]
pub struct Role {
    /// The asset's id.
    pub name: String,
    /// Where it comes from.
    pub origin: Origin,
    /// The id of its model, which [`Content::model`](hylith_content::Content::model) has.
    pub model: String,
    /// The model's box at scale 1.
    pub hitbox: Aabb,
    /// The height of the model's eyes at scale 1.
    pub eye_height: f64,
    /// The least and the greatest scale.
    pub scale: [f64; 2],
    /// Its health when it is new.
    pub max_health: f32,
    /// The translation key of its name.
    pub name_key: String,
    /// The ways in which it moves, its `InitialMotionController` first. Types that plugins define are left out.
    pub controllers: Vec<MotionController>,
    /// Whether it can breathe air.
    pub breathes_air: bool,
    /// Whether it can breathe water.
    pub breathes_water: bool,
    /// The state in which it starts.
    pub start_state: String,
    /// The states in which it is never despawned.
    pub busy_states: Vec<String>,
    /// Whether nothing harms it.
    pub is_invulnerable: bool,
    /// The roles of the other members of a flock that it leads. Where there are none, they share its own.
    pub flock_roles: Vec<String>,
    /// Whether those are drawn at random, and not in turn.
    pub flock_roles_are_random: bool,
    /// Whether it takes over a flock that loses its leader.
    pub can_lead: bool,
    /// How long its `Despawn` animation plays. It is zero if the model has none.
    pub despawn_time: Duration,
    /// How long a new one stands still.
    pub spawn_lock_time: Duration,
    /// How it treats players.
    pub temper: Temper,
    /// What its hit does, if its `InteractionVars` say.
    pub attack: Option<Attack>,
    /// From how far it hits: its parameter `AttackDistance`, at most 8 blocks.
    pub attack_distance: Option<f64>,
    /// What it drops when it is killed.
    pub drops: Option<DropList>,
    /// How long its corpse stays.
    pub death_time: Duration,
}

/// How a role treats players.
#[derive(Debug, Clone, Copy, PartialEq)]
#[non_exhaustive]
pub struct Temper {
    /// Whether its `DefaultPlayerAttitude` is `Hostile`.
    pub is_hostile: bool,
    /// How far it notices players: its parameter `ViewRange`, or else 12 blocks.
    pub view_range: f64,
}

/// A way to move. Speeds are in blocks a second.
#[derive(Debug, Clone, Copy, PartialEq)]
#[non_exhaustive]
pub enum MotionController {
    /// On the ground.
    Walk(Walk),
    /// In the air.
    Fly(Fly),
    /// In water.
    Dive(Dive),
}

/// The settings of a `Walk` controller.
#[derive(Debug, Clone, Copy, PartialEq)]
#[non_exhaustive]
pub struct Walk {
    /// `MaxWalkSpeed`.
    pub speed: f64,
    /// `Gravity`.
    pub gravity: f64,
    /// `MaxFallSpeed`.
    pub fall_speed: f64,
    /// `MaxClimbHeight`.
    pub climb_height: f64,
    /// `MaxDropHeight`.
    pub drop_height: f64,
}

/// The settings of a `Fly` controller.
#[derive(Debug, Clone, Copy, PartialEq)]
#[non_exhaustive]
pub struct Fly {
    /// `MaxHorizontalSpeed`.
    pub speed: f64,
    /// `MaxClimbSpeed`.
    pub climb_speed: f64,
    /// `MinHeightOverGround` and `MaxHeightOverGround`, the lesser first.
    pub height_over_ground: [f64; 2],
}

/// The settings of a `Dive` controller.
#[derive(Debug, Clone, Copy, PartialEq)]
#[non_exhaustive]
pub struct Dive {
    /// `MaxSwimSpeed`.
    pub speed: f64,
    /// `Gravity`.
    pub gravity: f64,
    /// `SwimDepth`: where the water's surface is, from -1 at the feet through 0 at the eyes to 1 at the top.
    pub swim_depth: f64,
}
