//! Items that lie in the world.

use std::f64::consts::TAU;

use bevy_ecs::prelude::*;
use bson::doc;
use glam::DVec3;
use hylith_content::{Content, DropList};
use hylith_ecs::{AddReason, Delta, RemoveReason, Store, StoreCommands, Stored};
use hylith_npc::Land;
use hylith_server::Server;
use hylith_world::{Chunks, Item, Transform, WorldRng, WorldSettings};
use serde::{Deserialize, Serialize};

use crate::{Stack, actor};

const GRAVITY: f64 = 32.0;
const TOP_SPEED: f64 = 20.4;
/// Half the width of an item's box, which stands on its position.
const HALF: f64 = 0.25;
/// The longest move that is tested at once, and the longest time that a tick counts for.
const STRIDE: f64 = 0.4;
const LONGEST_TICK: f64 = 0.5;
/// How fast loot leaps up, and how fast several stacks fan out.
const LEAP: f64 = 3.25;
const FAN: f64 = 3.0;
/// The seconds until an item can be picked up, and until a thrown one can.
const DELAY: [f32; 2] = [0.5, 1.5];
/// The seconds after which a resting item looks whether its ground is still there.
const REST: f64 = 0.5;
const VOID: f64 = -32.0;
/// The most stacks that one block or one death leaves.
pub(crate) const MOST_STACKS: usize = 256;

/// On an item that players can pick up.
#[derive(Component, Default)]
pub(crate) struct Loose {
    velocity: DVec3,
    rest: f64,
    pub(super) delay: f32,
}

/// How long an item still lies on the ground. One that the game's server dropped gets it when it first ticks here.
#[derive(Component, Serialize, Deserialize)]
#[serde(rename_all = "PascalCase")]
pub(crate) struct Lifetime {
    version: i32,
    pub(super) seconds_left: f32,
}

/// Puts a stack on the ground, where it falls, can be picked up after half a second, and runs out in time.
pub fn drop_item(world: &mut World, stack: &Stack, position: DVec3, velocity: DVec3) -> Option<Entity> {
    let is_possible = Transform::is_possible(position) && velocity.is_finite() && stack.quantity > 0;
    let holder = doc! {"Components": {"Item": {"Item": stack.document(), "PickupDelay": 0.0}}};
    let loose = Loose { velocity: velocity.clamp_length_max(100.0), rest: 0.0, delay: DELAY[0] };
    let lifetime = Lifetime { version: 1, seconds_left: lifetime(world, &stack.id) };
    is_possible.then(|| world.load_entity(holder, (Transform::at(position), loose, lifetime), AddReason::Spawn))?
}

pub(super) fn lifetime(world: &World, item: &str) -> f32 {
    full_lifetime(&world.resource::<Server>().content(), world.resource(), item)
}

fn full_lifetime(content: &Content, settings: &WorldSettings, item: &str) -> f32 {
    let usual = content.gameplay(&settings.gameplay).item_lifetime;
    content.item(item).and_then(|item| item.lifetime).unwrap_or(usual)
}

/// Has stacks leap from one place.
pub(crate) fn scatter(world: &mut World, stacks: &[Stack], from: DVec3) {
    for (index, stack) in stacks.iter().enumerate() {
        let (sin, cos) = (TAU * index as f64 / stacks.len() as f64).sin_cos();
        let fan = if stacks.len() > 1 { FAN } else { 0.0 };
        drop_item(world, stack, from, DVec3::new(fan * cos, LEAP, fan * sin));
    }
}

pub(super) fn throw(world: &mut World, player: Entity, stack: Stack, speed: f64) {
    let Some((eye, &Transform { look, .. })) = actor::eye(world, player).zip(world.get(player)) else { return };
    let (yaw, pitch) = (f64::from(look.yaw), f64::from(look.pitch));
    let forward = DVec3::new(-yaw.sin() * pitch.cos(), pitch.sin(), -yaw.cos() * pitch.cos());
    let (chunks, content) = (world.resource::<Chunks>(), world.resource::<Server>().content());
    let from = if is_free(&Land::new(chunks, &content), eye + forward) { eye + forward } else { eye - DVec3::Y * HALF };
    let item = drop_item(world, &stack, from, forward * speed);
    item.and_then(|item| world.get_mut::<Loose>(item)).into_iter().for_each(|mut loose| loose.delay = DELAY[1]);
}

/// What a drop list gives. An item that no pack has is left out.
pub(crate) fn roll(world: &mut World, content: &Content, list: &DropList) -> Vec<Stack> {
    let mut rng = world.resource_mut::<WorldRng>();
    let stacks = content.roll(list, || rng.0.f64()).into_iter().flat_map(|loot| {
        let mut stacks = stacks_of(content, &loot.item, loot.quantity);
        if let Some(metadata) = &loot.metadata {
            stacks.iter_mut().for_each(|stack| stack.set_metadata(metadata));
        }
        stacks
    });
    stacks.take(MOST_STACKS).collect()
}

/// A number of items, in stacks that each fit a slot.
pub(crate) fn stacks_of(content: &Content, item: &str, quantity: i32) -> Vec<Stack> {
    let Some(item) = content.item(item) else { return Vec::new() };
    let starts = (0..quantity).step_by(item.max_stack as usize).take(MOST_STACKS);
    starts.map(|start| Stack::new(item, item.max_stack.min(quantity - start))).collect()
}

/// Makes a stored item one that can be picked up, unless it is a prop.
pub(crate) fn wake(world: &mut World, item: Entity) {
    let is_loose = world.get::<Stored>(item).is_some_and(|stored| {
        let has_delay = stored.component("Item").and_then(|item| item.as_document()?.get("PickupDelay")).is_some();
        has_delay && ["PreventPickup", "Prop"].iter().all(|id| stored.component(id).is_none())
    });
    if is_loose {
        world.entity_mut(item).insert(Loose::default());
    }
}

type Falling = (Entity, &'static Item, &'static mut Loose, Option<&'static mut Lifetime>, &'static mut Transform);

pub(crate) fn fall(
    mut items: Query<Falling>,
    (chunks, settings, delta): (Res<Chunks>, Res<WorldSettings>, Res<Delta>),
    mut commands: Commands,
) {
    let content = chunks.content();
    let (land, seconds) = (Land::new(&chunks, &content), delta.0.as_secs_f64().min(LONGEST_TICK));
    for (entity, item, mut loose, lifetime, mut transform) in &mut items {
        loose.delay -= delta.0.as_secs_f32();
        // An item whose pack is missing waits for it.
        if content.item(&item.id).is_none() {
            continue;
        }
        let Some(mut lifetime) = lifetime else {
            let seconds_left = full_lifetime(&content, &settings, &item.id);
            commands.entity(entity).try_insert(Lifetime { version: 1, seconds_left });
            continue;
        };
        // The time alone is no reason to save the column again.
        lifetime.bypass_change_detection().seconds_left -= delta.0.as_secs_f32();
        loose.rest -= seconds;
        if lifetime.seconds_left <= 0.0 || transform.position.y < VOID {
            commands.remove_entity(entity, RemoveReason::Remove);
        } else if loose.rest <= 0.0 {
            let mut moved = *transform;
            moved.position = loose.travel(&land, moved.position, seconds);
            transform.set_if_neq(moved);
        }
    }
}

impl Loose {
    fn travel(&mut self, land: &Land<'_>, mut at: DVec3, seconds: f64) -> DVec3 {
        match obstacle(land, at) {
            // A block was put where it lies, so it rises to the top.
            Some(top) if top.is_finite() => return at.with_y(top),
            Some(_) => return at,
            None => {}
        }
        self.velocity.y = (self.velocity.y - GRAVITY * seconds).max(-TOP_SPEED);
        let strides = (self.velocity.length() * seconds / STRIDE).ceil().max(1.0);
        for axis in (0..strides as usize).flat_map(|_| [0, 2, 1]) {
            let next = at + DVec3::AXES[axis] * self.velocity[axis] * seconds / strides;
            match obstacle(land, next) {
                None => at = next,
                Some(top) if axis == 1 && self.velocity.y < 0.0 => {
                    (self.velocity, self.rest) = (DVec3::ZERO, REST);
                    return at.with_y(top.min(at.y));
                }
                Some(_) => self.velocity[axis] = 0.0,
            }
        }
        at
    }
}

fn obstacle(land: &Land<'_>, at: DVec3) -> Option<f64> {
    land.obstacle(at - DVec3::new(HALF, 0.0, HALF), at + DVec3::new(HALF, 2.0 * HALF, HALF))
}

fn is_free(land: &Land<'_>, at: DVec3) -> bool {
    obstacle(land, at).is_none()
}
