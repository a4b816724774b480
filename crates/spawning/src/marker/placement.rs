//! Where a marker's NPC would stand.
//!
//! Of the game's keys for this only the names, the defaults and a line of meaning are known. So a marker that one of them
//! turns down is never removed for that: its failure is [`Rejection::Other`], which does not count against it.

use fastrand::Rng;
use glam::DVec3;
use hylith_npc_assets::{Marker, Placement, Role};
use hylith_physics::BoundingBox;
use hylith_play::PlayerIndex;
use hylith_voxel::BlockPos;
use hylith_world::Transform;

use crate::Rejection;
use crate::audit::Audit;
use crate::candidate::Candidate;
use crate::position::{ScaledRole, Spot};
use crate::view::{SpawnView, between};

/// The most places beside a marker that one attempt tries.
const MAX_OFFSETS: u32 = 16;
/// How far above the ground a flyer starts, which is also how much further below a marker the ground may be.
const FLYER_HEIGHT: f64 = 2.0;

/// A player in the way gives [`Rejection::IntersectsEntity`].
pub(crate) fn find_place(
    audit: &mut Audit,
    view: &SpawnView<'_>,
    asset: &Marker,
    role: &Role,
    marker: Transform,
    rng: &mut Rng,
) -> Result<Spot, Rejection> {
    let near = view.world.resource::<PlayerIndex>().within(marker.position, asset.exclusion_radius);
    let blocking_players = near.filter(|player| player.is_adventurer && asset.exclusion_radius > 0.0).count();
    let texts = || (format!("no player in adventure mode within {} blocks", asset.exclusion_radius), blocking_players);
    if !audit.check("ExclusionRadius", blocking_players == 0, texts) {
        return Err(Rejection::IntersectsEntity);
    }
    let scaled_role = ScaledRole { role, scale: between(rng, role.scale) };
    let at_marker = try_at(audit, view, asset, scaled_role, marker.position, rng);
    let spot = at_marker.or_else(|why| {
        let offsets = offsets(&asset.placement, marker.body.yaw, rng);
        let mut beside = offsets.into_iter().map(|offset| marker.position + offset);
        let found = beside.find_map(|at| try_at(&mut Audit::silent(), view, asset, scaled_role, at, rng).ok());
        if asset.placement.max_offset > 0.0 {
            let wanted = || format!("a place within {} blocks of the marker", asset.placement.max_offset);
            audit.check("MaxHorizontalSpawnOffset", found.is_some(), || (wanted(), found.is_some()));
        }
        found.ok_or(why)
    })?;
    validate(audit, view, asset, marker.position)?;
    Ok(spot)
}

/// Tests the marker's own position.
fn validate(audit: &mut Audit, view: &SpawnView<'_>, asset: &Marker, position: DVec3) -> Result<(), Rejection> {
    let Placement { refuses_inside_blocks, refuses_over_empty_space, max_lift, .. } = asset.placement;
    let cell = BlockPos::containing(position);
    let is_buried = (0..=max_lift.ceil() as i32).all(|lift| view.land.is_wall(BlockPos { y: cell.y + lift, ..cell }));
    if refuses_inside_blocks && is_buried {
        audit.check("ValidatePosition", false, || {
            (format!("a marker at most {max_lift} deep in blocks"), "a deeper one")
        });
        return Err(Rejection::Other);
    }
    let depth = asset.max_drop_height + FLYER_HEIGHT;
    let is_over_nothing = view.stack(cell.x, cell.z).is_some_and(|stack| {
        let mut below = (cell.y - depth.ceil() as i32 - 1).max(0)..=cell.y;
        below.all(|y| !stack.is_wet(y) && !stack.content.block(stack.column.block_id(stack.at(y))).is_solid())
    });
    if refuses_over_empty_space && is_over_nothing {
        audit.check("ValidateBelowPosition", false, || (format!("a block or a fluid within {depth} below"), "none"));
        return Err(Rejection::Other);
    }
    Ok(())
}

/// The level offsets to try when there is no place at the marker itself, nearest first.
fn offsets(placement: &Placement, yaw: f32, rng: &mut Rng) -> Vec<DVec3> {
    let count = if placement.searches_all_round && placement.max_offset > 0.0 {
        MAX_OFFSETS
    } else {
        (placement.max_offset.ceil() as u32).min(MAX_OFFSETS)
    };
    let offset = |step: u32| {
        let yaw = if placement.searches_all_round { rng.f64() * std::f64::consts::TAU } else { yaw.into() };
        DVec3::NEG_Z.rotate_y(yaw) * placement.max_offset * f64::from(step) / f64::from(count)
    };
    (1..=count).map(offset).collect()
}

fn try_at(
    audit: &mut Audit,
    view: &SpawnView<'_>,
    asset: &Marker,
    scaled_role: ScaledRole<'_>,
    position: DVec3,
    rng: &mut Rng,
) -> Result<Spot, Rejection> {
    let pos = BlockPos::containing(position);
    let stack = view.stack(pos.x, pos.z).ok_or(Rejection::NotLoaded)?;
    let spot = Candidate::for_marker(scaled_role).try_near(audit, view, &stack, pos.y, rng)?;
    let distance = spot.position.distance(position);
    let texts = || (format!("at most {} blocks from the marker", asset.max_drop_height), format!("{distance:.1}"));
    if !audit.check("MaxDropHeight", distance <= asset.max_drop_height, texts) {
        return Err(Rejection::TooHigh);
    }
    if asset.placement.must_fit_at_marker_height {
        let (min, max) = scaled_role.bounds();
        let fits = view.land.obstacle(BoundingBox { min, max }.at(spot.position.with_y(position.y))).is_none();
        if !audit.check("RequireFitAtMarkerHeight", fits, || ("room at the marker's own height", fits)) {
            return Err(Rejection::Other);
        }
    }
    Ok(spot)
}
