//! Blocks that break or fall when nothing holds them.

use bevy_ecs::prelude::*;
use glam::{DVec3, IVec3};
use hylith_content::{Content, SupportMatch, SupportRule};
use hylith_ecs::{GameEvent, Store};
use hylith_voxel::{Block, BlockId, BlockPos, Filler, Rotation, occupied_cells};
use hylith_world::Chunks;

use crate::land::{Cell, Land};

/// The support value of a block that is never checked.
const DECORATION: u8 = 15;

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

#[derive(Clone, Copy, PartialEq)]
pub(crate) enum Verdict {
    Stays,
    /// A neighbouring column is not loaded yet.
    Wait,
    /// The block with this origin gets a new support value.
    Distance(BlockPos, u8),
    Lost(BlockPos, Block),
}

/// Judges the block that covers `pos`.
pub(crate) fn check(land: Land<'_>, pos: BlockPos) -> Verdict {
    let Some(block) = land.chunks.block(pos) else { return Verdict::Stays };
    let origin = block.filler.origin(pos);
    if land.is_pending_near(pos, block.filler.offset().abs().max_element()) {
        return Verdict::Wait;
    }
    let is_origin = |cell: &Cell<'_>| cell.block == Block { filler: Filler::NONE, ..block };
    let Some(own) = land.known(origin).filter(is_origin) else { return Verdict::Stays };
    let (support, old) = (&own.kind.support, value(land, origin));
    if old == DECORATION || land.is_protected(origin) {
        return Verdict::Stays;
    }
    let mut distances = Vec::new();
    for filler in occupied_cells(own.kind.bounds.min, own.kind.bounds.max, block.rotation) {
        if land.is_pending_near(origin.offset(filler.offset()), 1) {
            return Verdict::Wait;
        }
        distances.extend(distance(land, own, origin, filler.offset()));
    }
    let distances = distances.into_iter();
    match if support.any_cell_suffices { distances.min() } else { distances.max() }.unwrap_or(0) {
        new if new > support.max_distance => Verdict::Lost(origin, own.block),
        new if new != old => Verdict::Distance(origin, new),
        _ => Verdict::Stays,
    }
}

/// How far one cell of a block is from something that holds it, or `None` if no rule is about that cell.
fn distance(land: Land<'_>, own: Cell<'_>, origin: BlockPos, cell: IVec3) -> Option<u8> {
    let (mut matches, mut needs) = (Vec::new(), false);
    for rule in &own.kind.support.rules {
        let rotation = if rule.rotates { own.block.rotation } else { Rotation::NONE };
        if !rule.cells.is_empty() && !rule.cells.contains(&unturn(rotation, cell)) {
            continue;
        }
        let side = rotation.turn(rule.side.as_dvec3()).as_ivec3();
        let pos = origin.offset(cell + side);
        let Some(other) = land.known(pos) else { return Some(0) };
        if other.block.id != own.block.id || other.block.filler.origin(pos) != origin {
            needs |= rule.effect == SupportMatch::Required;
            matches.extend(is_match(land, rule, (own, cell), other, side).then_some((pos, rule)));
        }
    }
    let is_barred = |pos| matches.iter().any(|&(at, rule)| at == pos && rule.effect == SupportMatch::Disallowed);
    if !needs && !matches.iter().any(|&(pos, _)| is_barred(pos)) {
        return None;
    }
    let distances = matches.iter().filter(|&&(pos, _)| !is_barred(pos)).map(|&(pos, rule)| match rule.effect {
        SupportMatch::Required => 0,
        _ if rule.propagates => value(land, pos) % DECORATION + 1,
        _ => u8::MAX,
    });
    Some(distances.min().unwrap_or(u8::MAX))
}

fn is_match(land: Land<'_>, rule: &SupportRule, (own, cell): (Cell<'_>, IVec3), other: Cell<'_>, side: IVec3) -> bool {
    let offers = |by: Cell<'_>, face: &str, side, cell| {
        by.kind.support.offers(face, unturn(by.block.rotation, side), unturn(by.block.rotation, cell))
    };
    let holds = |condition: &Option<String>, test: &dyn Fn(&str) -> bool| condition.as_deref().is_none_or(test);
    let fluid = &land.content.fluid(other.fluid.id).name;
    holds(&rule.face, &|face| offers(other, face, -side, other.block.filler.offset()))
        && holds(&rule.own_face, &|face| offers(own, face, side, cell))
        && holds(&rule.block, &|name| other.kind.name.eq_ignore_ascii_case(name))
        && holds(&rule.tag, &|tag| other.kind.has_tag(tag))
        && holds(&rule.fluid, &|name| !other.kind.is_solid() && fluid.eq_ignore_ascii_case(name))
        // Block sets are not read, so the doubt goes in favour of the block that is there.
        && holds(&rule.block_set, &|_| rule.effect != SupportMatch::Disallowed && !other.block.is_empty())
        && match rule.same_type {
            SupportMatch::Required => other.block.id == own.block.id,
            SupportMatch::Disallowed => other.block.id != own.block.id,
            _ => true,
        }
}

fn value(land: Land<'_>, pos: BlockPos) -> u8 {
    land.chunks.column(pos.chunk()).map_or(0, |column| column.section(pos.y >> 5).support(pos.cell()))
}

/// Undoes a rotation.
fn unturn(rotation: Rotation, step: IVec3) -> IVec3 {
    DVec3::AXES.map(|axis| rotation.turn(axis).as_ivec3().dot(step)).into()
}

impl Verdict {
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
                let mut cells = occupied_cells(kind.bounds.min, kind.bounds.max, block.rotation);
                let falls = kind.support.falls
                    && cells.all(|cell| chunks.block(below.offset(cell.offset())).is_some_and(Block::is_empty));
                if !falls || chunks.set_block(below, block.id, block.rotation).is_err() {
                    world.raise(SupportLost { pos, block });
                }
            }
        }
    }
}
