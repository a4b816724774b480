//! Kinds of NPC.

use std::sync::{Arc, OnceLock};
use std::time::Duration;

use hylith_content::{Aabb, DropList};

use crate::read::{Scrutiny, TreeSource};
use crate::tree::Tree;
use crate::{Attitude, MotionController, Origin};

/// A role that can be spawned, with its variants and parameters resolved.
#[derive(Debug, Clone)]
#[non_exhaustive]
pub struct Role {
    /// The asset's id.
    pub name: String,
    /// Its position among the role files of its [`Bestiary`](crate::Bestiary). A reload may change it.
    pub index: u32,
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
    pub name_key: Arc<str>,
    /// The ways in which it moves, its `InitialMotionController` first. Types that plugins define are left out.
    pub controllers: Vec<MotionController>,
    /// Whether it can breathe air.
    pub breathes_air: bool,
    /// Whether it can breathe water.
    pub breathes_water: bool,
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
    /// Its `DefaultPlayerAttitude`.
    pub player_attitude: Attitude,
    /// What it drops when it is killed.
    pub drops: Option<DropList>,
    /// How long its corpse stays.
    pub death_time: Duration,
    pub(crate) source: TreeSource,
    pub(crate) tree: OnceLock<Arc<Tree>>,
}

impl Role {
    /// What its NPCs do. The first call for a role of the base game compiles that, which takes some milliseconds.
    pub fn tree(&self) -> &Tree {
        self.tree.get_or_init(|| Arc::new(self.source.compile(self, Scrutiny::Running).tree))
    }
}
