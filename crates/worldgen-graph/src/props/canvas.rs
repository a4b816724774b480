//! The land as props see it while one tile of one stage is written.

use std::sync::Arc;

use glam::{IVec3, Vec3Swizzles};
use hylith_voxel::{HEIGHT, Orientation, Rotation};
use hylith_worldgen::Holder;

use crate::budget::Budget;
use crate::density::Scalar;
use crate::land::{Job, TILE, Tile, TilePos};
use crate::materials::{BlockMask, KindId, Material, add_angles};
use crate::positions::Densities;

pub(super) struct Canvas<'j, 'a> {
    pub(super) job: &'j mut Job<'a>,
    pub(super) budget: &'a Budget,
    pub(super) scalar: &'a Scalar<'a>,
    pub(super) pos: TilePos,
    /// The tile that is written. It is copied at the first write.
    pub(super) tile: Arc<Tile>,
    /// The cell that the distribution has given the prop that is running.
    pub(super) start: IVec3,
    /// The number of stages before this one.
    stage: usize,
    /// The tile of the stage before that was read last.
    last_read: (TilePos, Arc<Tile>),
}

/// How the props above a prop have turned and masked it.
#[derive(Clone, Copy)]
pub(super) struct View<'v> {
    /// From the prop's cells to the world's, unless they are the same: a turn about the origin, then a shift.
    turn: Option<(Orientation, IVec3)>,
    /// What is added to the angles of each written block.
    block_angles: Rotation,
    /// The innermost mask, and the view that has the others.
    mask: Option<(&'v BlockMask, &'v View<'v>)>,
    /// Whether patterns read the tile that is written, in place of the stage before.
    pub(super) reads_own_tile: bool,
}

impl<'v> View<'v> {
    pub(super) const WORLD: Self = Self { turn: None, block_angles: Rotation::NONE, mask: None, reads_own_tile: false };

    /// The view of a prop that is turned about a cell.
    pub(super) fn turned(&self, centre: IVec3, rotation: Rotation) -> Self {
        if rotation == Rotation::NONE {
            return *self;
        }
        let orientation = super::orientation(rotation).then(self.orientation());
        let turn = Some((orientation, self.to_world(centre).wrapping_sub(orientation.turn(centre))));
        Self { turn, block_angles: add_angles(self.block_angles, rotation), ..*self }
    }

    pub(super) fn masked(&'v self, mask: &'v BlockMask) -> Self {
        Self { mask: Some((mask, self)), ..*self }
    }

    pub(super) fn is_turned(&self) -> bool {
        self.turn.is_some()
    }

    pub(super) fn orientation(&self) -> Orientation {
        self.turn.map_or(Orientation::NONE, |(orientation, _)| orientation)
    }

    #[inline]
    pub(super) fn to_world(self, cell: IVec3) -> IVec3 {
        match self.turn {
            None => cell,
            Some((orientation, shift)) => orientation.turn(cell).wrapping_add(shift),
        }
    }
}

impl<'j, 'a> Canvas<'j, 'a> {
    pub(super) fn new(job: &'j mut Job<'a>, stage: usize, pos: TilePos) -> Self {
        let (tile, evaluator) = (job.tile(stage, pos), job.evaluator);
        let (budget, scalar, last_read) = (evaluator.budget(), &evaluator.scalar, (pos, Arc::clone(&tile)));
        Self { job, budget, scalar, pos, tile, start: IVec3::ZERO, stage, last_read }
    }

    /// What a pattern sees in a cell, unless that is outside the world.
    #[inline]
    pub(super) fn read(&mut self, view: &View<'_>, cell: IVec3) -> Option<KindId> {
        let cell = view.to_world(cell);
        if !(0..HEIGHT).contains(&cell.y) {
            return None;
        }
        Some(self.source(view, TilePos::containing(cell))?.get(cell).kind())
    }

    /// The tile that patterns read at a place.
    #[inline]
    pub(super) fn source(&mut self, view: &View<'_>, pos: TilePos) -> Option<&Tile> {
        if view.reads_own_tile {
            return if pos == self.pos { Some(&self.tile) } else { None };
        }
        if pos != self.last_read.0 {
            self.budget.spend(4);
            self.last_read = (pos, self.job.tile(self.stage, pos));
        }
        Some(&self.last_read.1)
    }

    /// Writes a cell, if it is in the tile and the view's masks allow it.
    pub(super) fn write(
        &mut self,
        view: &View<'_>,
        cell: IVec3,
        material: Material,
        block_entity: Option<&Arc<Holder>>,
    ) {
        let cell = view.to_world(cell);
        if !(0..HEIGHT).contains(&cell.y) || TilePos::containing(cell) != self.pos {
            return;
        }
        let old = self.tile.get(cell).kind();
        let mut masks = view.mask;
        while let Some((mask, outer)) = masks {
            if !self.budget.spend(1 + mask.advanced.len() as u64) || !mask.allows(material.kind(), old) {
                return;
            }
            masks = outer.mask;
        }
        Arc::make_mut(&mut self.tile).set(cell, material.turned(view.block_angles), block_entity);
    }

    /// Whether the box between two cells, both inclusive, reaches over the tile.
    pub(super) fn touches(&self, view: &View<'_>, a: IVec3, b: IVec3) -> bool {
        let (a, b, corner) = (view.to_world(a).xz(), view.to_world(b).xz(), self.pos.0 * TILE);
        a.max(b).cmpge(corner).all() && a.min(b).cmplt(corner + TILE).all()
    }
}
