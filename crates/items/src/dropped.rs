//! Items that lie in the world.

use std::f64::consts::TAU;
use std::ops::{Deref, DerefMut};

use bevy_ecs::prelude::*;
use bson::doc;
use glam::DVec3;
use hylith_content::Content;
use hylith_ecs::{AddReason, Delta, EntityAdded, Raised, RemoveReason, Store, StoreCommands, Stored};
use hylith_physics::{BlockView, BoundingBox, Gravity, VOID_HEIGHT, sweep};
use hylith_play::actor;
use hylith_protocol::packets::{ComponentUpdate, ItemUpdate};
use hylith_replication::{Drawable, SyncContext};
use hylith_server::Server;
use hylith_world::{Chunks, EntityScale, Transform, WorldSettings};
use serde::{Deserialize, Serialize};

use crate::Stack;

const GRAVITY: Gravity = Gravity { acceleration: 32.0, max_speed: 20.4 };
const BOUNDS: BoundingBox = BoundingBox { min: DVec3::new(-0.25, 0.0, -0.25), max: DVec3::new(0.25, 0.5, 0.25) };
/// The fastest that an item can be thrown, in blocks a second.
const MAX_SPEED: f64 = 100.0;
/// The most seconds that one tick moves an item for.
const MAX_TICK_SECONDS: f64 = 0.5;
/// How fast scattered items leap up.
const SCATTER_UP_SPEED: f64 = 3.25;
/// How fast several of them fan out.
const SCATTER_OUT_SPEED: f64 = 3.0;
/// The seconds until a dropped item can be picked up.
const PICKUP_DELAY: f32 = 0.5;
/// The same for one that a player has thrown.
const THROWN_PICKUP_DELAY: f32 = 1.5;
/// The seconds after which a resting item looks whether its ground is still there.
const REST_SECONDS: f64 = 0.5;

/// A stack that lies in the world. It dereferences to the [`Stack`]. It is saved, and clients see it if a pack has the
/// item. By itself it is only for show: [`drop_item`] makes one that falls and can be picked up.
#[derive(Component, Clone, Debug, PartialEq)]
#[require(Drawable)]
pub struct Item(pub Stack);

/// On an item that falls, and that players can pick up.
#[derive(Component, Default)]
pub(crate) struct Dropped {
    velocity: DVec3,
    /// The seconds for which it is taken to lie still.
    rest: f64,
    pub(crate) pickup_delay: f32,
}

/// How long an item still lies on the ground. One that the game's server dropped gets it when it first ticks here.
#[derive(Component, Serialize, Deserialize)]
#[serde(rename_all = "PascalCase")]
pub(crate) struct Lifetime {
    version: i32,
    seconds_left: f32,
}

impl Item {
    /// A stack that does not wear.
    pub fn new(id: impl Into<String>, quantity: i32) -> Self {
        Self(Stack::named(id, quantity))
    }
}

impl Deref for Item {
    type Target = Stack;

    fn deref(&self) -> &Stack {
        &self.0
    }
}

impl DerefMut for Item {
    fn deref_mut(&mut self) -> &mut Stack {
        &mut self.0
    }
}

impl Lifetime {
    /// The whole time that an item has.
    pub(crate) fn full(content: &Content, settings: &WorldSettings, item: &str) -> Self {
        let default = content.gameplay(&settings.gameplay).item_lifetime;
        Self { version: 1, seconds_left: content.item(item).and_then(|item| item.lifetime).unwrap_or(default) }
    }
}

/// Puts a stack on the ground, where it falls, can be picked up after half a second, and expires in time.
pub fn drop_item(world: &mut World, stack: &Stack, position: DVec3, velocity: DVec3) -> Option<Entity> {
    if !Transform::is_possible(position) || !velocity.is_finite() || stack.quantity <= 0 {
        return None;
    }
    // The game tells an item that can be picked up from a prop by this key.
    let holder = doc! {"Components": {"Item": {"Item": stack.document(), "PickupDelay": 0.0}}};
    let dropped = Dropped { velocity: velocity.clamp_length_max(MAX_SPEED), rest: 0.0, pickup_delay: PICKUP_DELAY };
    let lifetime = Lifetime::full(&world.resource::<Server>().content(), world.resource(), &stack.id);
    world.load_entity(holder, (Transform::at(position), dropped, lifetime), AddReason::Spawn)
}

/// Drops stacks so that they leap apart from one place.
pub fn scatter(world: &mut World, stacks: &[Stack], from: DVec3) {
    let out_speed = if stacks.len() > 1 { SCATTER_OUT_SPEED } else { 0.0 };
    for (index, stack) in stacks.iter().enumerate() {
        let (sin, cos) = (TAU * index as f64 / stacks.len() as f64).sin_cos();
        drop_item(world, stack, from, DVec3::new(out_speed * cos, SCATTER_UP_SPEED, out_speed * sin));
    }
}

/// Drops a stack in the direction in which a player looks.
pub(crate) fn throw(world: &mut World, player: Entity, stack: Stack, speed: f64) {
    let (Some(eye), Some(&Transform { look, .. })) = (actor::eye(world, player), world.get(player)) else { return };
    let forward = hylith_world::forward(look);
    let content = world.resource::<Server>().content();
    let has_room = BlockView::ticking(world.resource(), &content).obstacle(BOUNDS.at(eye + forward)).is_none();
    let from = if has_room { eye + forward } else { eye - BOUNDS.center() };
    if let Some(item) = drop_item(world, &stack, from, forward * speed)
        && let Some(mut dropped) = world.get_mut::<Dropped>(item)
    {
        dropped.pickup_delay = THROWN_PICKUP_DELAY;
    }
}

/// Makes a stored item one that can be picked up, unless it is a prop.
pub(crate) fn on_added(world: &mut World, added: &mut Raised<EntityAdded>) {
    let Some(stored) = world.get::<Stored>(added.entity) else { return };
    let has_delay = stored
        .component("Item")
        .is_some_and(|item| item.as_document().is_some_and(|own| own.contains_key("PickupDelay")));
    let is_prop = ["PreventPickup", "Prop"].iter().any(|id| stored.has(id));
    if added.reason == AddReason::Load && has_delay && !is_prop {
        world.entity_mut(added.entity).insert(Dropped::default());
    }
}

pub(crate) fn update_for_clients(item: &Item, context: &SyncContext<'_>) -> Option<ComponentUpdate> {
    let entity_scale = context.entity.get::<EntityScale>().map_or(0.0, |scale| scale.0);
    Some(ItemUpdate { item: item.packet(context.content)?, entity_scale }.into())
}

type Falling = (Entity, &'static Item, &'static mut Dropped, Option<&'static mut Lifetime>, &'static mut Transform);

pub(crate) fn advance(
    mut items: Query<Falling>,
    (chunks, settings, delta): (Res<Chunks>, Res<WorldSettings>, Res<Delta>),
    mut commands: Commands,
) {
    let content = chunks.content();
    let (blocks, seconds) = (BlockView::ticking(&chunks, &content), delta.0.as_secs_f64().min(MAX_TICK_SECONDS));
    for (entity, item, mut dropped, lifetime, mut transform) in &mut items {
        dropped.pickup_delay -= delta.0.as_secs_f32();
        // An item whose pack is missing waits for it. One that rests has been looked up within half a second.
        if dropped.rest <= 0.0 && content.item(&item.id).is_none() {
            continue;
        }
        let Some(mut lifetime) = lifetime else {
            commands.entity(entity).try_insert(Lifetime::full(&content, &settings, &item.id));
            continue;
        };
        // The time alone is no reason to save the column again.
        lifetime.bypass_change_detection().seconds_left -= delta.0.as_secs_f32();
        dropped.rest -= seconds;
        if lifetime.seconds_left <= 0.0 || transform.position.y < VOID_HEIGHT {
            commands.remove_entity(entity, RemoveReason::Remove);
        } else if dropped.rest <= 0.0 {
            let mut moved = *transform;
            moved.position = dropped.fly(&blocks, moved.position, seconds);
            transform.set_if_neq(moved);
        }
    }
}

impl Dropped {
    /// Where the item is after `seconds`.
    fn fly(&mut self, blocks: &BlockView<'_>, position: DVec3, seconds: f64) -> DVec3 {
        match blocks.obstacle(BOUNDS.at(position)) {
            // A block was put where it lies, so it rises to the top.
            Some(top) if top.is_finite() => return position.with_y(top),
            Some(_) => return position,
            None => {}
        }
        let across = sweep(blocks, BOUNDS, position, self.velocity.with_y(0.0) * seconds);
        let fall = GRAVITY.fall(blocks, BOUNDS, across.feet, self.velocity.y, seconds);
        self.velocity.y = fall.vertical_speed;
        for axis in [0, 2] {
            if across.is_blocked[axis] || fall.has_landed {
                self.velocity[axis] = 0.0;
            }
        }
        if fall.has_landed {
            self.rest = REST_SECONDS;
        }
        fall.feet
    }
}
