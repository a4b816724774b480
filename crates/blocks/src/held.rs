//! Finds the blocks that depend on others to hold them up.

use std::collections::VecDeque;

use glam::IVec3;
use hylith_content::{Content, SupportMatch};
use hylith_voxel::{BlockPos, Region, occupied_cells};
use hylith_world::Chunks;
use rustc_hash::FxHashSet;

use crate::cells::CellView;
use crate::support::{DECORATION, is_match, rotation_of, value};

/// The most cells that one search visits.
const MAX_CELLS: usize = 4096;
/// A search that would need more widens its box by this much. It is further than any support reaches through other blocks.
const FALLBACK_REACH: i32 = 16;
const SIDES: [IVec3; 6] = [IVec3::X, IVec3::NEG_X, IVec3::Y, IVec3::NEG_Y, IVec3::Z, IVec3::NEG_Z];

/// A box that has `region`, and every block that may break or fall once the blocks in it are gone, such as a tree's
/// leaves without its trunk. A block counts even if something else holds it too.
pub fn held_region(chunks: &Chunks, content: &Content, region: Region) -> Region {
    let widened = |region: Region| {
        let reach = IVec3::splat(FALLBACK_REACH);
        Region::new(region.min().saturating_sub(reach), region.max().saturating_add(reach))
    };
    if region.volume() >= MAX_CELLS as u64 {
        return widened(region);
    }
    // Each cell comes with the number of blocks through which support has been passed on to it.
    let (min, max, mut queue) = (region.min(), region.max(), VecDeque::new());
    for y in min.y..=max.y {
        for z in min.z..=max.z {
            queue.extend((min.x..=max.x).map(|x| (BlockPos::new(x, y, z), 0)));
        }
    }
    let mut seen = FxHashSet::from_iter(queue.iter().map(|&(pos, _)| pos));
    let (cells, mut held) = (CellView { chunks, content }, region);
    while let Some((pos, steps)) = queue.pop_front() {
        if seen.len() >= MAX_CELLS {
            return widened(held);
        }
        for side in SIDES {
            let neighbour = pos.offset(side);
            let (Some(steps), Some(own)) = (steps_to(cells, (pos, steps), side), cells.known(neighbour)) else {
                continue;
            };
            let origin = own.block.filler.origin(neighbour);
            for filler in occupied_cells(own.kind.bounds.min, own.kind.bounds.max, own.block.rotation) {
                let cell = origin.offset(filler.offset());
                if seen.insert(cell) {
                    held = held.union(Region::new(cell, cell));
                    queue.push_back((cell, steps));
                }
            }
        }
    }
    held
}

/// If the block at `pos` holds its neighbour on one side, through how many blocks that support has then been passed.
fn steps_to(cells: CellView<'_>, (pos, steps): (BlockPos, u8), side: IVec3) -> Option<u8> {
    let neighbour = pos.offset(side);
    let (holder, own) = (cells.known(pos)?, cells.known(neighbour)?);
    if own.kind.support.rules.is_empty() || value(cells, own.block.filler.origin(neighbour)) == DECORATION {
        return None;
    }
    let matching = own.kind.support.rules.iter().filter(|rule| {
        rotation_of(rule, own).turn(rule.side.as_dvec3()).as_ivec3() == -side
            && is_match(cells, rule, (own, own.block.filler.offset()), holder, -side)
    });
    let distances = matching.filter_map(|rule| match rule.effect {
        SupportMatch::Required => Some(0),
        SupportMatch::Disallowed => None,
        _ if rule.propagates && steps < own.kind.support.max_distance => Some(steps + 1),
        _ => None,
    });
    distances.min()
}
