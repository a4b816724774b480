//! Sitting, lying and riding.

mod bed;
mod cart;
mod sleep;

use std::f32::consts::{FRAC_PI_2, PI};

pub(crate) use bed::{bed_codec, can_break_bed, on_block_removed, use_bed};
use bevy_ecs::prelude::*;
pub(crate) use cart::{cart_codec, mount_target, on_mount_movement, spawn_cart};
use glam::{DVec3, Vec3};
use hylith_combat::Dead;
use hylith_ecs::Raised;
use hylith_play::PlayerMove;
use hylith_protocol::packets::{
    BlockMount, BlockMountType, ComponentUpdate, DismountNPC, MountController, MountedUpdate,
};
use hylith_replication::SyncContext;
use hylith_voxel::{Block, BlockPos};
use hylith_world::{Chunks, NetworkId, Tick, Transform};
pub(crate) use sleep::sleep;

use crate::Step;

/// For this many seconds after sitting down, the positions that a client reports are still those from before.
const SETTLING_SECONDS: f32 = 0.6;
/// How far a rider may be from their seat, in blocks.
const MAX_STRAY: f64 = 24.0;

/// On an entity that sits or lies on a block, or rides another entity. It is synced, and not saved.
#[derive(Component, Clone, Debug)]
pub struct Mounted {
    on: Mount,
    seconds: f32,
}

#[derive(Clone, Debug)]
enum Mount {
    Block { origin: BlockPos, block: Block, kind: BlockMountType, position: DVec3, yaw: f32 },
    Entity { entity: Entity, network_id: i32, offset: DVec3, controller: MountController },
}

impl Mounted {
    /// The entity that is ridden, unless it is a block.
    pub fn entity(&self) -> Option<Entity> {
        match self.on {
            Mount::Entity { entity, .. } => Some(entity),
            Mount::Block { .. } => None,
        }
    }

    /// Whether it lies in a bed.
    pub fn is_in_bed(&self) -> bool {
        matches!(self.on, Mount::Block { kind: BlockMountType::Bed, .. })
    }
}

/// Seats a rider on an entity that has none, at an offset from its feet. A player then steers it. It tells whether the
/// seat was free.
pub fn mount(world: &mut World, rider: Entity, entity: Entity, offset: DVec3, controller: MountController) -> bool {
    let is_taken = world.query::<&Mounted>().iter(world).any(|other| other.entity() == Some(entity));
    let network_id = world.get::<NetworkId>(entity).map(|id| id.get());
    match (network_id, world.get_entity_mut(rider)) {
        (Some(network_id), Ok(mut own)) if !is_taken && rider != entity => {
            own.insert(Mounted { on: Mount::Entity { entity, network_id, offset, controller }, seconds: 0.0 });
            true
        }
        _ => false,
    }
}

/// Has an entity get up or get off, and tells whether it was [`Mounted`].
pub fn dismount(world: &mut World, rider: Entity) -> bool {
    world.get_entity_mut(rider).is_ok_and(|mut rider| rider.take::<Mounted>().is_some())
}

pub(crate) fn sit(world: &mut World, step: &mut Step<'_>) -> bool {
    step.block(world).is_some_and(|block| take_block(world, step, block, BlockMountType::Seat))
}

/// Puts the user on the free point of a block that is nearest to the cell that they clicked.
fn take_block(world: &mut World, step: &Step<'_>, (origin, block): (BlockPos, Block), kind: BlockMountType) -> bool {
    let rules = &step.content.block(block.id).rules;
    let clicked = step.aimed_cell(world).unwrap_or(origin).center();
    let mut riders = world.query::<&Mounted>();
    let mut is_free =
        |place| !riders.iter(world).any(|other| matches!(other.on, Mount::Block { position, .. } if position == place));
    let points = if kind == BlockMountType::Bed { &rules.beds } else { &rules.seats };
    let places = points.iter().map(|point| (origin.center() + block.rotation.turn(point.offset), point.yaw));
    let nearest = places
        .filter(|&(place, _)| is_free(place))
        .min_by(|a, b| a.0.distance(clicked).total_cmp(&b.0.distance(clicked)));
    let (Some((position, yaw)), Ok(mut user)) = (nearest, world.get_entity_mut(step.context.owner)) else {
        return false;
    };
    let yaw = f32::from(block.rotation.yaw()) * FRAC_PI_2 + PI + yaw;
    user.insert(Mounted { on: Mount::Block { origin, block, kind, position, yaw }, seconds: 0.0 });
    if let Some(mut transform) = user.get_mut::<Transform>() {
        (transform.position, transform.body.yaw) = (position, yaw);
    }
    true
}

pub(crate) fn update_for_clients(mounted: &Mounted, _: &SyncContext<'_>) -> Option<ComponentUpdate> {
    let update = match mounted.on {
        Mount::Block { block, kind, position, yaw, .. } => MountedUpdate {
            controller: MountController::BlockMount,
            block: Some(BlockMount {
                r#type: kind,
                position: position.as_vec3().into(),
                orientation: Vec3::new(0.0, yaw, 0.0).into(),
                block_type_id: block.id.0 as i32,
            }),
            ..MountedUpdate::default()
        },
        Mount::Entity { network_id, offset, controller, .. } => MountedUpdate {
            mounted_to_entity: network_id,
            attachment_offset: offset.as_vec3().into(),
            controller,
            block: None,
        },
    };
    Some(update.into())
}

pub(crate) fn on_dismount(world: &mut World, player: Entity, _: &DismountNPC) {
    dismount(world, player);
}

pub(crate) fn on_move(world: &mut World, step: &mut Raised<PlayerMove>) {
    if world.get::<Mounted>(step.player).is_some_and(|own| own.entity().is_none() && own.seconds >= SETTLING_SECONDS) {
        dismount(world, step.player);
    }
}

/// Keeps each rider in place, until their mount is gone or something, such as a teleport, has taken them far from it.
pub(crate) fn ride(
    mut riders: Query<(Entity, &mut Mounted)>,
    mut places: Query<(&mut Transform, Has<Dead>)>,
    (chunks, tick): (Res<Chunks>, Res<Tick>),
    mut commands: Commands,
) {
    for (rider, mut mounted) in &mut riders {
        // Clients need not hear of this.
        mounted.bypass_change_detection().seconds += tick.elapsed.as_secs_f32();
        let seat = match mounted.on {
            Mount::Block { origin, block, position, .. } => {
                let content = chunks.content();
                let is_same = |there: Block| content.block(there.id).rules.item == content.block(block.id).rules.item;
                chunks.block(origin).is_some_and(is_same).then_some(position)
            }
            Mount::Entity { entity, offset, .. } => match places.get(entity) {
                Ok((mount, false)) => Some(mount.position + offset.rotate_y(mount.body.yaw.into())),
                _ => None,
            },
        };
        match (seat, places.get_mut(rider)) {
            (Some(seat), Ok((mut own, _))) if own.position.distance(seat) <= MAX_STRAY => {
                if own.position != seat {
                    own.position = seat;
                }
            }
            _ => _ = commands.entity(rider).try_remove::<Mounted>(),
        }
    }
}
