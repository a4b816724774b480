//! How a bot gets to a block: straight there, over steps, and through whatever else is in the way.

use glam::{DVec3, IVec3};
use hylith_voxel::{BlockPos, HEIGHT};

use crate::Mirror;

/// The blocks that a bot covers in one step, of which there are 30 a second.
const STRIDE: f64 = 0.17;
/// How far sideways a bot looks for a block.
const SEARCH_RADIUS: i32 = 24;
/// How far down it looks. Upwards it looks only as far as it reaches from the ground.
const SEARCH_DEPTH: i32 = 32;

/// What a bot does next on its way.
pub(super) enum Move {
    Arrived,
    Walk(DVec3),
    Dig(BlockPos),
}

/// The next move towards standing within `distance` blocks of a cell, along each axis.
pub(super) fn next_move(bot: &Mirror, goal: BlockPos, distance: i32) -> Move {
    let position = bot.position().unwrap_or_default();
    let here = BlockPos::containing(position);
    let offset = IVec3::new(goal.x - here.x, goal.y - here.y, goal.z - here.z);
    let is_beside = offset.x.abs().max(offset.z.abs()) <= distance;
    let (above, below) = (here.offset(IVec3::Y * 2), here.offset(IVec3::NEG_Y));
    let to = |cell: BlockPos| Move::Walk(cell.center().with_y(cell.y.into()));
    let rise = || if bot.is_solid(above) { Move::Dig(above) } else { to(here.offset(IVec3::Y)) };
    if is_beside {
        return match offset.y {
            // A drop falls, so the bot does not climb to where its block was.
            0.. if distance == 0 => Move::Arrived,
            3.. => rise(),
            y if y >= -distance => Move::Arrived,
            _ if bot.is_solid(below) => Move::Dig(below),
            _ => to(below),
        };
    }
    let step =
        if offset.x.abs() > offset.z.abs() { IVec3::X * offset.x.signum() } else { IVec3::Z * offset.z.signum() };
    let [feet, head, over] = [0, 1, 2].map(|height| here.offset(step + IVec3::Y * height));
    let is_ground = |cell: BlockPos| {
        bot.is_solid(cell) || bot.column(cell.chunk()).is_none_or(|column| !column.fluid(cell).is_empty())
    };
    let is_step = !bot.is_solid(head) && !bot.is_solid(over);
    match (bot.is_solid(feet), bot.is_solid(head)) {
        (true, _) | (_, true) if offset.y > 0 || is_step && !bot.is_solid(above) => rise(),
        (_, true) => Move::Dig(head),
        (true, _) => Move::Dig(feet),
        _ if here.y > 0 && !is_ground(below) && !is_ground(feet.offset(IVec3::NEG_Y)) => to(below),
        _ => Move::Walk(position.move_towards(feet.center().with_y(here.y.into()), STRIDE)),
    }
}

/// The first solid block on the line from the bot's eye to a cell, or else that cell.
pub(super) fn first_in_the_way(bot: &Mirror, goal: BlockPos) -> BlockPos {
    let eye = bot.eye().unwrap_or_default();
    let cells = (1..=32).map(|piece| BlockPos::containing(eye.lerp(goal.center(), f64::from(piece) / 32.0)));
    cells.into_iter().find(|&cell| bot.is_solid(cell)).unwrap_or(goal)
}

/// The nearest block with a wanted name.
pub(super) fn nearest(bot: &Mirror, is_wanted: impl Fn(&str) -> bool) -> Option<BlockPos> {
    let (own, ids) = (BlockPos::containing(bot.position()?), bot.block_ids(is_wanted));
    let span = || -SEARCH_RADIUS..=SEARCH_RADIUS;
    let mut best: Option<(i32, BlockPos)> = None;
    for (x, z) in span().flat_map(|x| span().map(move |z| (x, z))) {
        let foot = own.offset(IVec3::new(x, 0, z));
        if best.is_some_and(|(cost, _)| x.abs() + z.abs() >= cost) {
            continue;
        }
        let Some(column) = bot.column(foot.chunk()) else { continue };
        for y in (own.y - SEARCH_DEPTH).max(1)..(own.y + 8).min(HEIGHT) {
            // Digging takes far longer than walking.
            let (cell, cost) = (BlockPos { y, ..foot }, x.abs() + z.abs() + 4 * (y - own.y).abs());
            if best.is_none_or(|(least, _)| cost < least)
                && ids.contains(&column.block_id(cell))
                && column.fluid(cell).is_empty()
            {
                best = Some((cost, cell));
            }
        }
    }
    best.map(|(_, cell)| cell)
}

/// A solid block with a wanted name near the bot's feet, that it can see and that has air above.
pub(super) fn free_ground(bot: &Mirror, is_wanted: impl Fn(&str) -> bool) -> Option<BlockPos> {
    let own = BlockPos::containing(bot.position()?);
    let steps = [2, -2, 0, 1, -1];
    let offsets =
        steps.into_iter().flat_map(|x| steps.into_iter().flat_map(move |z| [-1, 0, -2].map(|y| IVec3::new(x, y, z))));
    offsets.filter(|offset| offset.x.abs().max(offset.z.abs()) == 2).map(|offset| own.offset(offset)).find(|&cell| {
        let above = cell.offset(IVec3::Y);
        bot.is_solid(cell)
            && bot.block(cell).is_some_and(|name| is_wanted(name) && !name.contains("Bench"))
            && bot.block(above) == Some("Empty")
            && first_in_the_way(bot, above) == above
    })
}
