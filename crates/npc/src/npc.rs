//! The saved part of an NPC, and making new ones.

use std::sync::Arc;

use bevy_ecs::prelude::*;
use bson::doc;
use glam::DVec3;
use hylith_combat::Sheltered;
use hylith_ecs::{AddReason, Store};
use hylith_npc_assets::tree::RoleChange;
use hylith_npc_assets::{ControllerKind, MotionController, Role};
use hylith_world::{Chunks, GameClock, Model, Transform, WorldRng};
use jiff::Timestamp;
use serde::{Deserialize, Serialize};

use crate::Vector;
use crate::saved::StoredValue;

/// What makes an entity an NPC. It is saved in the game's form.
#[derive(Component, Clone, Debug, PartialEq, Serialize, Deserialize)]
#[non_exhaustive]
pub struct Npc {
    #[serde(rename = "Version", default)]
    version: i32,
    /// The id of its role.
    #[serde(rename = "RoleName")]
    pub role: String,
    /// Its leash point: where it has spawned, unless its instructions have moved that.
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
    // These are kept in whatever form they were stored, so that an unexpected one does not make the whole NPC unreadable.
    #[serde(rename = "LeashHdg", default, skip_serializing_if = "Option::is_none")]
    leash_yaw: Option<Box<StoredValue>>,
    #[serde(rename = "SpawnInstant", default, skip_serializing_if = "Option::is_none")]
    spawn_instant: Option<Box<StoredValue>>,
    #[serde(rename = "AlarmStore", default, skip_serializing_if = "Option::is_none")]
    alarms: Option<Box<StoredValue>>,
    #[serde(rename = "ActiveMC", default, skip_serializing_if = "Option::is_none")]
    controller: Option<Box<StoredValue>>,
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
pub(crate) struct Placed(pub(crate) Option<MotionController>);

/// On an NPC whose `Role` action is carried out at the end of the tick.
#[derive(Component)]
#[component(storage = "SparseSet")]
pub(crate) struct ChangingRole(pub(crate) Arc<RoleChange>);

impl Npc {
    /// When it has spawned, by the game's clock.
    pub(crate) fn spawned_at(&self) -> Option<Timestamp> {
        self.spawn_instant.as_ref()?.as_str()?.parse().ok()
    }

    pub(crate) fn set_leash(&mut self, place: &Transform) {
        (self.home, self.leash_yaw) = (place.position.into(), StoredValue::of(f64::from(place.body.yaw)));
    }

    /// The kind of controller that it was last seen to change to.
    pub(crate) fn controller(&self) -> Option<ControllerKind> {
        ControllerKind::named(self.controller.as_ref()?.as_str()?)
    }

    pub(crate) fn set_controller(&mut self, kind: ControllerKind) {
        self.controller = StoredValue::of(format!("{kind:?}"));
    }

    /// When an alarm goes off, by the game's clock.
    pub(crate) fn alarm(&self, name: &str) -> Option<Timestamp> {
        let alarms = self.alarms.as_ref()?.as_document()?.get_document("Parameters").ok()?;
        alarms.get_document(name).ok()?.get_str("Instant").ok()?.parse().ok()
    }

    pub(crate) fn set_alarm(&mut self, name: &str, instant: Option<Timestamp>) {
        let store = self.alarms.as_ref().and_then(|store| store.as_document());
        let mut alarms = store.and_then(|store| store.get_document("Parameters").ok()).cloned().unwrap_or_default();
        // A key of a stored document ends at its first zero byte.
        if !name.contains('\0') {
            alarms.insert(name, instant.map_or_else(|| doc! {}, |instant| doc! {"Instant": instant.to_string()}));
        }
        self.alarms = StoredValue::of(doc! {"Parameters": alarms});
    }
}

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
        let npc = Npc {
            version: 5,
            role: role.name.clone(),
            home: transform.position.into(),
            environment,
            rule,
            spawned_as,
            leash_yaw: None,
            spawn_instant: StoredValue::of(world.resource::<GameClock>().now.to_string()),
            alarms: None,
            controller: None,
        };
        let model = new_model(world, &role.model, scale);
        world.add_entity((npc, transform, model, Placed(controller), more), AddReason::Spawn)
    }
}

/// A model with its attachments drawn.
fn new_model(world: &mut World, id: &str, scale: f64) -> Model {
    let mut model = Model::new(id);
    model.scale = scale as f32;
    if let Some(asset) = world.resource::<Chunks>().content().model(id) {
        let mut rng = world.resource_mut::<WorldRng>();
        model.attachments.extend(asset.pick_attachments(|| rng.0.f64()));
    }
    model
}

/// Gives an NPC the looks of another model, at a size from that model's range.
pub(crate) fn change_model(world: &mut World, npc: Entity, id: &str) {
    let content = world.resource::<Chunks>().content();
    let Some(asset) = content.model(id) else { return };
    let scale = crate::geometry::draw(
        &mut world.resource_mut::<WorldRng>().0,
        [asset.min_scale, asset.max_scale].map(f64::from),
    );
    let model = new_model(world, &asset.name, scale);
    if let Some(mut own) = world.get_mut::<Model>(npc) {
        *own = model;
    }
}
