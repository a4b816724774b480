//! Grass, which spreads to bare soil and dies under cover.

use bevy_ecs::prelude::*;
use glam::IVec3;
use hylith_content::Content;
use hylith_voxel::{BlockId, BlockPos, Opacity, Rotation};
use hylith_world::{Chunks, SetBlockFlags, WorldRng};

use crate::BlockTick;
use crate::cells::CellView;

/// The `Type` of the random tick procedure.
pub(crate) const KIND: &str = "SpreadTo";

pub(crate) fn spread(world: &mut World, content: &Content, tick: &BlockTick<'_>) {
    let rng = &mut world.resource_mut::<WorldRng>().0;
    let side = IVec3::new(rng.i32(-1..=1), 0, rng.i32(-1..=1));
    let cells = CellView { chunks: world.resource(), content };
    if let Some((pos, id)) = change(cells, tick, side).filter(|&(pos, _)| !cells.is_protected(pos)) {
        // Nothing is woken: a cube becomes a cube, and land that nobody has touched must stay at rest.
        _ = world.resource_mut::<Chunks>().set_block_with(pos, id, Rotation::NONE, SetBlockFlags::NO_PARTICLES);
    }
}

fn change(cells: CellView<'_>, tick: &BlockTick<'_>, side: IVec3) -> Option<(BlockPos, BlockId)> {
    let setting = |key| tick.settings.get(key)?.as_str();
    let id_at = |pos: BlockPos| Some(cells.chunks.column(pos.chunk())?.block_id(pos));
    let above = cells.content.block(id_at(tick.pos.offset(IVec3::Y))?);
    if above.opacity == Opacity::Solid {
        let dead = cells.content.block_id(setting("RevertBlock")?)?;
        return (!above.is_placeholder).then_some((tick.pos, dead));
    }
    let tag = setting("AllowedTag")?;
    let is_soil = |pos| {
        let other = id_at(pos).filter(|&id| id != tick.block.id).map(|id| cells.content.block(id));
        other.is_some_and(|kind| !kind.is_placeholder && kind.has_tag(tag))
    };
    let mut targets = [1, 0, -1].into_iter().map(|y| tick.pos.offset(side.with_y(y)));
    targets.find(|&pos| is_soil(pos) && is_outdoors(cells, pos)).map(|pos| (pos, tick.block.id))
}

/// Whether a block's top is dry, and has nothing opaque anywhere above it.
fn is_outdoors(cells: CellView<'_>, pos: BlockPos) -> bool {
    cells.chunks.column(pos.chunk()).is_some_and(|column| {
        let lets_light = |y| cells.content.block(column.block_id(BlockPos { y, ..pos })).opacity != Opacity::Solid;
        let top = column.height(pos.x, pos.z).unwrap_or(0).max(pos.y + 1);
        column.fluid(pos.offset(IVec3::Y)).is_empty() && (pos.y + 1..=top).all(lets_light)
    })
}
