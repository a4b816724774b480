//! Finds the block that a step acts on, and checks that its user can reach and see it.

use bevy_ecs::prelude::*;
use glam::DVec3;
use hylith_blocks::is_reserved;
use hylith_content::Content;
use hylith_ecs::{Cancellable, GameEvent, Store};
use hylith_physics::{BlockView, cells_on_line};
use hylith_play::{Player, actor};
use hylith_protocol::packets::{BlockFace, Interaction as Sent};
use hylith_voxel::{Block, BlockId, BlockPos};
use hylith_world::{Chunks, forward};

use super::{origin, position};
use crate::types::Viewpoint;
use crate::{Context, Step};

/// How far an entity that is no player reaches, in blocks.
const NPC_REACH: f64 = 8.0;
/// How far from a cell's middle its corners and faces are looked at. This is just inside the cell.
const NEAR_SURFACE: f64 = 0.49;

/// An interaction is about to use a block without breaking it: to open it, harvest it or sit on it. A handler may cancel.
#[derive(Clone, Copy, Debug)]
#[non_exhaustive]
pub struct InteractBlock {
    /// The player or the NPC.
    pub by: Entity,
    /// The block's origin.
    pub pos: BlockPos,
    /// The block.
    pub block: Block,
}

impl GameEvent for InteractBlock {
    fn entity(&self) -> Option<Entity> {
        Some(self.by)
    }
}

impl Cancellable for InteractBlock {}

impl InteractBlock {
    /// Raises the event for a cell, and tells whether it may be used. One that a builder edit is changing may not.
    pub fn ask(world: &mut World, by: Entity, pos: BlockPos) -> bool {
        let block = world.resource::<Chunks>().block(pos).unwrap_or_default();
        !is_reserved(world, pos) && !world.raise(Self { by, pos, block }).is_cancelled()
    }
}

impl Step<'_> {
    /// The origin of the block that the step acts on, and the block. There is none if the user cannot reach or see it,
    /// or if a handler cancels the [`InteractBlock`] that this raises.
    pub fn block(&self, world: &mut World) -> Option<(BlockPos, Block)> {
        self.visible_block(world).filter(|&(pos, _)| InteractBlock::ask(world, self.context.owner, pos))
    }

    /// As [`Step::block`], for a step that only looks, or that raises an event of its own.
    pub(crate) fn visible_block(&self, world: &World) -> Option<(BlockPos, Block)> {
        let cell = self.aimed_cell(world).filter(|&cell| can_touch(world, self.content, self.context, cell))?;
        origin(world, cell).filter(|(_, block)| block.id != BlockId::UNKNOWN)
    }

    /// The cell that is aimed at, which nothing has checked yet.
    pub(crate) fn aimed_cell(&self, world: &World) -> Option<BlockPos> {
        let uses_latest = match &self.interaction.sent {
            Sent::SimpleBlockInteraction(sent) => sent.use_latest_target,
            Sent::BreakBlockInteraction(sent) => sent.use_latest_target,
            Sent::UseBlockInteraction(sent) => sent.use_latest_target,
            Sent::ChangeBlockInteraction(sent) => sent.use_latest_target,
            Sent::ChangeStateInteraction(sent) => sent.use_latest_target,
            Sent::BlockConditionInteraction(sent) => sent.use_latest_target,
            _ => false,
        };
        match self.client {
            Some(client) if uses_latest => client.block_position.map(position),
            _ if self.is_with_client || self.context.block.is_some() => self.context.block,
            _ => {
                let user = Viewpoint::of(world, self.content, self.context.user)?;
                let mut cells = cells_on_line(user.eye, user.eye + forward(user.look) * NPC_REACH);
                cells.find(|&cell| origin(world, cell).is_some())
            }
        }
    }

    /// The face of the block that is aimed at.
    pub(crate) fn block_face(&self) -> BlockFace {
        self.client.map_or(BlockFace::Up, |client| client.block_face)
    }
}

/// How far from its eye the user of a chain can act, with room for lag.
pub(crate) fn reach(world: &World, content: &Content, context: &Context) -> f64 {
    let Some(player) = world.get::<Player>(context.user) else { return NPC_REACH };
    let mut of_item = context.held_item(content).into_iter().flat_map(|item| &item.use_distances);
    match of_item.find(|(mode, _)| *mode == player.game_mode()) {
        Some(&(_, distance)) if !actor::is_creative(world, context.user) => distance + actor::LAG_ALLOWANCE,
        Some(&(_, distance)) => actor::reach(world, context.user).max(distance + actor::LAG_ALLOWANCE),
        None => actor::reach(world, context.user),
    }
}

/// Whether a cell is in the user's reach, and some part of it is not hidden by whole cubes. A player in creative mode
/// places and erases rows of blocks behind one another, so only their reach counts.
pub(crate) fn can_touch(world: &World, content: &Content, context: &Context, cell: BlockPos) -> bool {
    let Some(Viewpoint { eye, .. }) = Viewpoint::of(world, content, context.user) else { return false };
    if eye.distance(cell.center()) > reach(world, content, context) {
        return false;
    }
    let (blocks, own_cell) = (BlockView::loaded(world.resource(), content), BlockPos::containing(eye));
    let can_see = |offset: DVec3| {
        let mut on_the_way = cells_on_line(eye, cell.center() + offset * NEAR_SURFACE);
        !on_the_way.any(|other| other != cell && other != own_cell && blocks.is_wall(other))
    };
    let steps = [0.0, 1.0, -1.0];
    let mut offsets =
        steps.into_iter().flat_map(|x| steps.into_iter().flat_map(move |z| steps.map(|y| DVec3::new(x, y, z))));
    actor::is_creative(world, context.user) || offsets.any(can_see)
}
