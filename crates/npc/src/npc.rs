//! Making NPCs, and bringing stored ones to life.

use std::sync::Arc;

use bevy_ecs::prelude::*;
use glam::DVec3;
use hylith_combat::{Health, Living, Sheltered};
use hylith_ecs::{AddReason, EntityAdded, Raised, Store, Stored};
use hylith_npc_assets::{MotionController, Role};
use hylith_physics::BlockView;
use hylith_replication::Motion;
use hylith_world::{Chunks, Model, Transform, WorldRng};
use serde::{Deserialize, Serialize};

use crate::step::{MoveProfile, bounds_of};
use crate::{Body, Leaving, Mind, NpcAssets, Vector, flock};

/// The components that the game gives every NPC. Any other that Hylith does not know may mark a pet.
const ORDINARY_COMPONENTS: [&str; 10] = [
    "DisplayName",
    "FromWorldGen",
    "Interactable",
    "Interactions",
    "Invulnerable",
    "PrefabCopyable",
    "RefId",
    "UIComponentList",
    "Velocity",
    "WorldGenId",
];

/// What makes an entity an NPC. It is saved in the game's form.
#[derive(Component, Clone, Debug, PartialEq, Serialize, Deserialize)]
#[non_exhaustive]
pub struct Npc {
    #[serde(rename = "Version", default)]
    version: i32,
    /// The id of its role.
    #[serde(rename = "RoleName")]
    pub role: String,
    /// The place round which it wanders.
    #[serde(rename = "LeashPos", default)]
    pub home: Vector,
    /// The environment to whose population it belongs, if a world spawn made it.
    #[serde(rename = "Env", default, skip_serializing_if = "Option::is_none")]
    pub environment: Option<String>,
    /// The id of the world spawn or beacon that made it.
    #[serde(rename = "SpawnConfig", default, skip_serializing_if = "Option::is_none")]
    pub rule: Option<String>,
    /// The role that the rule asked for, which for a member of a mixed flock is its leader's.
    #[serde(rename = "SpawnName", default, skip_serializing_if = "Option::is_none")]
    pub spawned_as: Option<String>,
}

/// On an NPC that no rule may despawn and no hazard harms: its role is missing, or it was stored with components that
/// Hylith does not know, as a pet is. Plugins can add it too. It is not saved.
#[derive(Component, Clone, Copy, Debug, Default)]
#[require(Sheltered)]
pub struct Kept;

/// On an NPC that waits for a reload to bring its role.
#[derive(Component)]
pub(crate) struct MissingRole;

/// An NPC that is about to be made.
#[derive(Clone, Debug)]
#[non_exhaustive]
pub struct NewNpc {
    /// Its role.
    pub role: Arc<Role>,
    /// Where it is and how it faces.
    pub transform: Transform,
    /// Its size, or `None` to draw one from its model's range.
    pub scale: Option<f64>,
    /// How it moves, or `None` for whichever of its role's controllers suits the place.
    pub controller: Option<MotionController>,
    /// See [`Npc::environment`].
    pub environment: Option<String>,
    /// See [`Npc::rule`].
    pub rule: Option<String>,
    /// See [`Npc::spawned_as`].
    pub spawned_as: Option<String>,
}

/// The controller that a new NPC was placed with.
#[derive(Component)]
#[component(storage = "SparseSet")]
struct Placed(Option<MotionController>);

impl NewNpc {
    /// An NPC at `position`, which is not tested.
    pub fn new(role: Arc<Role>, position: DVec3) -> Self {
        let (scale, controller, environment, rule, spawned_as) = Default::default();
        Self { role, transform: Transform::at(position), scale, controller, environment, rule, spawned_as }
    }

    /// Adds it to the world, with `more` components. `None` means that a handler removed it again, or that the position
    /// is not possible.
    pub fn spawn(self, world: &mut World, more: impl Bundle) -> Option<Entity> {
        let Self { role, transform, scale, controller, environment, rule, spawned_as } = self;
        let [min, max] = role.scale;
        let scale = scale.unwrap_or_else(|| min + (max - min) * world.resource_mut::<WorldRng>().0.f64());
        if !Transform::is_possible(transform.position) {
            return None;
        }
        let home = transform.position.into();
        let npc = Npc { version: 5, role: role.name.clone(), home, environment, rule, spawned_as };
        let mut model = Model::new(&role.model);
        model.scale = scale as f32;
        if let Some(asset) = world.resource::<Chunks>().content().model(&role.model) {
            let mut rng = world.resource_mut::<WorldRng>();
            model.attachments.extend(asset.pick_attachments(|| rng.0.f64()));
        }
        world.add_entity((npc, transform, model, Placed(controller), more), AddReason::Spawn)
    }
}

/// Gives an NPC what it needs to live. One whose role cannot be used is left exactly as it is.
pub(crate) fn on_added(world: &mut World, added: &mut Raised<EntityAdded>) {
    activate(world, added.entity, added.reason == AddReason::Spawn);
}

pub(crate) fn activate(world: &mut World, entity: Entity, is_new: bool) {
    let chance = world.resource_mut::<WorldRng>().0.f64();
    let role =
        world.get::<Npc>(entity).and_then(|npc| world.resource::<NpcAssets>().roles.get(&npc.role).ok().cloned());
    let position = world.get::<Transform>(entity).map(|transform| transform.position);
    let placed = world.entity_mut(entity).take::<Placed>().and_then(|placed| placed.0);
    let Some((role, position)) = role.zip(position.filter(|&position| Transform::is_possible(position))) else {
        world.entity_mut(entity).insert((Kept, MissingRole));
        return;
    };
    let scale = scale_of(world, entity, &role);
    let controller = placed.or_else(|| best_controller(world, &role, position, scale));
    // A new NPC stands still for its role's time.
    let lock = if is_new { role.spawn_lock_time.as_secs_f64() } else { 0.0 };

    let mut npc = world.entity_mut(entity);
    let is_foreign =
        npc.get::<Stored>().is_some_and(|stored| stored.unread().any(|id| !ORDINARY_COMPONENTS.contains(&id)));
    let value = npc.get::<Health>().map_or(role.max_health, |health| health.value);
    let living = living(&role, npc.as_readonly());
    npc.insert((
        living,
        Health { value, max: role.max_health },
        bounds_of(&role, scale),
        Motion::default(),
        Mind::new(role.clone(), lock + chance / 2.0),
    ));
    npc.insert_if_new(Model::new(&role.model));
    if let Some(mut npc) = npc.get_mut::<Npc>().filter(|npc| npc.home == Vector::default()) {
        npc.home = position.into();
    }
    if let Some(controller) = controller {
        npc.insert(Body::new(MoveProfile::new(&role, scale, controller)));
    }
    if is_foreign {
        npc.insert(Kept);
    } else if value <= 0.0 {
        npc.insert(Leaving { seconds: 0.0 });
    }
    flock::enter(world, entity);
}

/// Has a living NPC go on under the reloaded form of its role. It keeps its state, its way and its share of health.
pub(crate) fn change_role(world: &mut World, entity: Entity, old: &Role, role: Arc<Role>) {
    let (scale, position) =
        (scale_of(world, entity, &role), world.get::<Transform>(entity).map(|place| place.position));
    let kind = world.get::<Body>(entity).map(|body| std::mem::discriminant(&body.profile.controller));
    let alike = role.controllers.iter().copied().find(|other| Some(std::mem::discriminant(other)) == kind);
    let profile = alike
        .or_else(|| best_controller(world, &role, position?, scale))
        .map(|controller| MoveProfile::new(&role, scale, controller));
    let mut npc = world.entity_mut(entity);
    let living = living(&role, npc.as_readonly());
    npc.insert(living);
    if role.max_health != old.max_health
        && let Some(mut health) = npc.get_mut::<Health>()
    {
        let share = if health.max > 0.0 { health.value / health.max } else { 1.0 };
        *health = Health { value: share * role.max_health, max: role.max_health };
    }
    if role.hitbox != old.hitbox {
        npc.insert(bounds_of(&role, scale));
    }
    match (npc.get_mut::<Body>(), profile) {
        (Some(mut body), Some(profile)) => body.set_profile(profile),
        (None, Some(profile)) => _ = npc.insert(Body::new(profile)),
        (_, None) => _ = npc.remove::<Body>(),
    }
    if let Some(mut mind) = npc.get_mut::<Mind>() {
        mind.set_role(role);
    }
}

/// An NPC cannot be hurt if its role or its stored form says so, or while it leaves.
fn living(role: &Role, npc: EntityRef<'_>) -> Living {
    let is_stored_invulnerable = npc.get::<Stored>().is_some_and(|stored| stored.component("Invulnerable").is_some());
    let mut living = npc.get::<Living>().cloned().unwrap_or_default();
    living.is_invulnerable = role.is_invulnerable || is_stored_invulnerable || npc.contains::<Leaving>();
    living.name_key = Some(role.name_key.clone());
    living
}

/// A stored scale is trusted only so far, since the cells of the box are searched at every step.
fn scale_of(world: &World, entity: Entity, role: &Role) -> f64 {
    let ([min, max], scale) = (role.scale, world.get::<Model>(entity).map_or(1.0, |model| f64::from(model.scale)));
    if scale.is_finite() { scale.clamp(min / 4.0, max * 2.0) } else { max }
}

/// A swimmer in water swims, and a flyer that is off the ground flies.
fn best_controller(world: &World, role: &Role, position: DVec3, scale: f64) -> Option<MotionController> {
    let chunks = world.resource::<Chunks>();
    let content = chunks.content();
    let blocks = BlockView::ticking(chunks, &content);
    let rank = |controller: &MotionController| {
        let profile = MoveProfile::new(role, scale, *controller);
        match controller {
            MotionController::Dive(_) if profile.is_submerged(&blocks, position) => 0,
            MotionController::Fly(_) if blocks.ground(profile.bounds, position, 0.5).is_none() => 1,
            MotionController::Walk(_) => 2,
            _ => 3,
        }
    };
    role.controllers.iter().copied().min_by_key(rank)
}
