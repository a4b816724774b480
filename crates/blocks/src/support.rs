//! Blocks that break or fall when nothing holds them.

use bevy_ecs::prelude::*;
use glam::{DVec3, IVec3};
use hylith_content::{Content, SupportMatch, SupportRule};
use hylith_ecs::{GameEvent, Store};
use hylith_voxel::{Block, BlockId, BlockPos, Filler, Rotation, occupied_cells};
use hylith_world::Chunks;

use crate::cells::{Cell, CellView};

/// The support value of a block that is never checked.
pub(crate) const DECORATION: u8 = 15;

/// A block has broken because nothing held it. A handler drops its items.
#[derive(Clone, Copy, Debug)]
#[non_exhaustive]
pub struct SupportLost {
    /// Where its origin was.
    pub pos: BlockPos,
    /// What it was.
    pub block: Block,
}

impl GameEvent for SupportLost {}

/// What a support check has found.
#[derive(Clone, Copy, PartialEq)]
pub(crate) enum SupportOutcome {
    Stays,
    /// A neighbouring column is not loaded yet.
    Wait,
    /// The block with this origin gets a new support value.
    Distance(BlockPos, u8),
    /// Nothing holds the block with this origin.
    Lost(BlockPos, Block),
}

/// Judges the block that covers `pos`.
pub(crate) fn check(cells: CellView<'_>, pos: BlockPos) -> SupportOutcome {
    let Some(block) = cells.chunks.block(pos) else { return SupportOutcome::Stays };
    let origin = block.filler.origin(pos);
    if cells.is_pending_near(pos, block.filler.offset().abs().max_element()) {
        return SupportOutcome::Wait;
    }
    let is_origin = |cell: &Cell<'_>| cell.block == Block { filler: Filler::NONE, ..block };
    let Some(own) = cells.known(origin).filter(is_origin) else { return SupportOutcome::Stays };
    let (support, old) = (&own.kind.support, value(cells, origin));
    if old == DECORATION || cells.is_protected(origin) {
        return SupportOutcome::Stays;
    }
    let mut distances = Vec::new();
    for filler in occupied_cells(own.kind.bounds.min, own.kind.bounds.max, block.rotation) {
        if cells.is_pending_near(origin.offset(filler.offset()), 1) {
            return SupportOutcome::Wait;
        }
        distances.extend(distance(cells, own, origin, filler.offset()));
    }
    let distances = distances.into_iter();
    match if support.any_cell_suffices { distances.min() } else { distances.max() }.unwrap_or(0) {
        new if new > support.max_distance => SupportOutcome::Lost(origin, own.block),
        new if new != old => SupportOutcome::Distance(origin, new),
        _ => SupportOutcome::Stays,
    }
}

/// How far one cell of a block is from something that holds it, or `None` if no rule is about that cell.
fn distance(cells: CellView<'_>, own: Cell<'_>, origin: BlockPos, cell: IVec3) -> Option<u8> {
    let (mut matches, mut needs) = (Vec::new(), false);
    for rule in &own.kind.support.rules {
        let rotation = rotation_of(rule, own);
        if !rule.cells.is_empty() && !rule.cells.contains(&unrotate(rotation, cell)) {
            continue;
        }
        let side = rotation.turn(rule.side.as_dvec3()).as_ivec3();
        let pos = origin.offset(cell + side);
        let Some(other) = cells.known(pos) else { return Some(0) };
        if other.block.id != own.block.id || other.block.filler.origin(pos) != origin {
            needs |= rule.effect == SupportMatch::Required;
            if is_match(cells, rule, (own, cell), other, side) {
                matches.push((pos, rule));
            }
        }
    }
    let is_disallowed = |pos| matches.iter().any(|&(at, rule)| at == pos && rule.effect == SupportMatch::Disallowed);
    if !needs && !matches.iter().any(|&(pos, _)| is_disallowed(pos)) {
        return None;
    }
    let distances = matches.iter().filter(|&&(pos, _)| !is_disallowed(pos)).map(|&(pos, rule)| match rule.effect {
        SupportMatch::Required => 0,
        _ if rule.propagates => value(cells, pos) % DECORATION + 1,
        _ => u8::MAX,
    });
    Some(distances.min().unwrap_or(u8::MAX))
}

pub(crate) fn rotation_of(rule: &SupportRule, own: Cell<'_>) -> Rotation {
    if rule.rotates { own.block.rotation } else { Rotation::NONE }
}

pub(crate) fn is_match(
    cells: CellView<'_>,
    rule: &SupportRule,
    (own, cell): (Cell<'_>, IVec3),
    other: Cell<'_>,
    side: IVec3,
) -> bool {
    let offers = |by: Cell<'_>, face: &str, side, cell| {
        by.kind.support.offers(face, unrotate(by.block.rotation, side), unrotate(by.block.rotation, cell))
    };
    let holds = |condition: &Option<String>, test: &dyn Fn(&str) -> bool| condition.as_deref().is_none_or(test);
    let fluid = &cells.content.fluid(other.fluid.id).name;
    holds(&rule.face, &|face| offers(other, face, -side, other.block.filler.offset()))
        && holds(&rule.own_face, &|face| offers(own, face, side, cell))
        && holds(&rule.block, &|name| other.kind.name.eq_ignore_ascii_case(name))
        && holds(&rule.tag, &|tag| other.kind.has_tag(tag))
        && holds(&rule.fluid, &|name| !other.kind.is_solid() && fluid.eq_ignore_ascii_case(name))
        // A rule's block set is not looked up. Any block meets it, so that nothing breaks by mistake.
        && holds(&rule.block_set, &|_| rule.effect != SupportMatch::Disallowed && !other.block.is_empty())
        && match rule.same_type {
            SupportMatch::Required => other.block.id == own.block.id,
            SupportMatch::Disallowed => other.block.id != own.block.id,
            _ => true,
        }
}

pub(crate) fn value(cells: CellView<'_>, pos: BlockPos) -> u8 {
    cells.chunks.column(pos.chunk()).map_or(0, |column| column.section(pos.y >> 5).support(pos.cell()))
}

/// Undoes a rotation.
fn unrotate(rotation: Rotation, step: IVec3) -> IVec3 {
    DVec3::AXES.map(|axis| rotation.turn(axis).as_ivec3().dot(step)).into()
}

impl SupportOutcome {
    pub(crate) fn apply(self, world: &mut World, content: &Content) {
        let mut chunks = world.resource_mut::<Chunks>();
        match self {
            Self::Stays | Self::Wait => {}
            Self::Distance(pos, distance) => {
                chunks.set_support(pos, distance);
                chunks.wake_around(pos);
            }
            // A fluid may have turned the block to stone since it was judged.
            Self::Lost(pos, block) if chunks.block(pos) != Some(block) => {}
            Self::Lost(pos, block) => {
                if chunks.set_block(pos, BlockId::EMPTY, Rotation::NONE).is_err() {
                    return;
                }
                let (kind, below) = (content.block(block.id), pos.offset(IVec3::NEG_Y));
                let mut own_cells = occupied_cells(kind.bounds.min, kind.bounds.max, block.rotation);
                let falls = kind.support.falls
                    && own_cells.all(|cell| chunks.block(below.offset(cell.offset())).is_some_and(Block::is_empty));
                if !falls || chunks.set_block(below, block.id, block.rotation).is_err() {
                    world.raise(SupportLost { pos, block });
                }
            }
        }
    }
}
