//! Interactions: the programs in the packs that say what a click, a collision or an arrow's impact does.
//!
//! A *root* is a list of *interactions*, each of which links to further ones. Client and server both compile a root to
//! a flat list of operations and run it side by side, so they must agree on every index in that list. To make sure of
//! that, an [`Interaction`] keeps the very record that clients are sent, and roots are compiled from those records.
//! What only the server knows, such as the amount of damage, is kept beside the record as an [`Action`].
//!
//! `linker` finds all assets and numbers them, `sent` and `action` read one interaction, and `compile` makes the
//! operations. Under a recording, `pairing` replaces our records with the recorded ones and keeps the actions.

mod action;
mod compile;
mod damage;
mod linker;
mod npc_roots;
mod owners;
mod pairing;
mod projectile;
mod selector;
mod sent;
mod shared_keys;
mod types;

pub use action::{Action, Refill, SpawnNpc, StageChange, StatsWithModifier};
pub use compile::Operation;
pub(crate) use damage::velocity_config;
pub use damage::{DamageEffects, DamageSpec, DamageVariant, Explosion, Guard, GuardModifiers};
use hylith_packs::{Packs, Value};
use hylith_protocol::packets::{self as p, InteractionType, UpdateType};
use hylith_protocol::{EncodeError, Frames};
pub use npc_roots::InlineRoot;
pub(crate) use owners::load;
pub(crate) use pairing::{RecordedInteractions, pair};
pub use projectile::{LegacyProjectile, ProjectileConfig};
use rustc_hash::FxHashMap;

use crate::registry::Registry;

/// The index that stands for no interaction and for no root.
pub const NO_INDEX: i32 = i32::MIN;

/// All interactions and roots, under the indexes that clients know them by.
#[derive(Debug)]
pub struct Interactions {
    interactions: Vec<Interaction>,
    roots: Vec<Root>,
    /// The index of each root, under its id in lower case.
    root_indexes: FxHashMap<String, i32>,
    /// The indexes of the roots that are written in NPCs' files. There are none for one that a recording lacks.
    inline_roots: FxHashMap<InlineRoot, Vec<i32>>,
    unarmed: Roots,
    projectile_configs: Registry<ProjectileConfig>,
    legacy_projectiles: Registry<LegacyProjectile>,
}

/// One step of a chain.
#[derive(Debug, Clone)]
#[non_exhaustive]
pub struct Interaction {
    /// The asset's id. It is empty for a recorded one that no pack has.
    pub id: String,
    /// The asset's `Type`.
    pub type_name: String,
    /// The record that clients have.
    pub sent: p::Interaction,
    /// The keys that only the server reads.
    pub action: Action,
    /// Whether `sent` does not say what it does, so that a handler must be registered for its `type_name`.
    pub needs_handler: bool,
    /// Whether it stands in for an id that is linked to and that no pack has.
    pub is_missing: bool,
    /// How far away other players are shown it.
    pub view_distance: f32,
}

/// A list of interactions that a chain can start at, or enter.
#[derive(Debug, Clone, Default)]
#[non_exhaustive]
pub struct Root {
    /// The asset's id.
    pub id: String,
    /// The record that clients have.
    pub sent: p::RootInteraction,
    /// Its tags, by name.
    pub tags: Vec<String>,
    /// What it compiles to. There are none for a root that is missing or beyond the limits.
    pub operations: Box<[Operation]>,
    /// Whether a player's client takes part when the server starts it.
    pub needs_client: bool,
    /// The types among its operations that [need a handler](Interaction::needs_handler).
    pub handled_types: Vec<String>,
}

/// The root for each type of chain, as an item, a block, a fluid or a projectile has them.
#[derive(Debug, Clone, Default)]
pub struct Roots {
    pub(crate) by_type: Vec<(InteractionType, i32)>,
    /// The owner's JSON, from when it is loaded until its roots are numbered.
    pub(crate) source: Option<Value>,
}

impl Interactions {
    /// The interaction with an index.
    pub fn interaction(&self, index: i32) -> Option<&Interaction> {
        self.interactions.get(usize::try_from(index).ok()?)
    }

    /// The root with an index.
    pub fn root(&self, index: i32) -> Option<&Root> {
        self.roots.get(usize::try_from(index).ok()?)
    }

    /// The index of the root with an id, in any letter case.
    pub fn root_index(&self, id: &str) -> Option<i32> {
        self.root_indexes.get(&id.to_lowercase()).copied()
    }

    /// The index of a root that is written inline in a role or in one of its combat assets.
    pub fn inline_root(&self, root: InlineRoot) -> Option<i32> {
        self.inline_roots.get(&root)?.iter().copied().find(|&index| index != NO_INDEX)
    }

    /// Whether the NPCs' files of some packs hold no inline root that was not there when these were loaded.
    pub(crate) fn has_inline_roots_of(&self, packs: &Packs) -> bool {
        npc_roots::keys(packs).all(|root| self.inline_roots.contains_key(&root))
    }

    /// Every interaction, in the order of the indexes.
    pub fn interactions(&self) -> &[Interaction] {
        &self.interactions
    }

    /// Every root, in the order of the indexes.
    pub fn roots(&self) -> &[Root] {
        &self.roots
    }

    /// The roots of an empty hand.
    pub fn unarmed(&self) -> &Roots {
        &self.unarmed
    }

    /// The asset in `ProjectileConfigs` with an id.
    pub fn projectile_config(&self, id: &str) -> Option<&ProjectileConfig> {
        self.projectile_configs.by_name(id)
    }

    /// The asset in `Projectiles` with an id.
    pub fn legacy_projectile(&self, id: &str) -> Option<&LegacyProjectile> {
        self.legacy_projectiles.by_name(id)
    }

    pub(crate) fn projectile_configs(&self) -> &[ProjectileConfig] {
        self.projectile_configs.entries()
    }

    /// The registries of interactions, of roots and of the empty hand.
    pub(crate) fn encode(&self) -> Result<Frames, EncodeError> {
        let r#type = UpdateType::Init;
        let interactions = (0..).zip(&self.interactions).map(|(index, one)| (index, one.sent.clone())).collect();
        let roots = (0..).zip(&self.roots).map(|(index, root)| (index, root.sent.clone())).collect();
        let (interaction_count, root_count) = (self.interactions.len() as i32, self.roots.len() as i32);
        Ok(Frames::concat([
            Frames::of(&p::UpdateInteractions { r#type, max_id: interaction_count, interactions: Some(interactions) })?,
            Frames::of(&p::UpdateRootInteractions { r#type, max_id: root_count, interactions: Some(roots) })?,
            Frames::of(&p::UpdateUnarmedInteractions { r#type, interactions: Some(self.unarmed.by_type.clone()) })?,
        ]))
    }
}

impl Roots {
    /// The index of the root for a type of chain.
    pub fn get(&self, kind: InteractionType) -> Option<i32> {
        self.by_type.iter().find(|(own, _)| *own == kind).map(|&(_, root)| root)
    }

    /// Each type of chain with the index of its root.
    pub fn all(&self) -> &[(InteractionType, i32)] {
        &self.by_type
    }

    /// The roots that an asset's JSON names, before they have indexes.
    pub(crate) fn unlinked(source: Option<&Value>) -> Self {
        Self { by_type: Vec::new(), source: source.cloned() }
    }

    /// Takes the roots of `others` for the types that this lacks.
    fn fill_from(&mut self, others: &Self) {
        for &(kind, root) in &others.by_type {
            if self.get(kind).is_none() {
                self.by_type.push((kind, root));
            }
        }
    }
}

impl FromIterator<(InteractionType, i32)> for Roots {
    fn from_iter<I: IntoIterator<Item = (InteractionType, i32)>>(roots: I) -> Self {
        Self { by_type: roots.into_iter().filter(|&(_, root)| root != NO_INDEX).collect(), source: None }
    }
}

impl PartialEq for Roots {
    fn eq(&self, other: &Self) -> bool {
        self.by_type == other.by_type
    }
}
