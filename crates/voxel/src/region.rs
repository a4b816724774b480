//! Boxes of cells, and the ways to turn them.

use glam::{DVec3, IVec3};

use crate::{Block, BlockPos, ChunkPos, Filler, HEIGHT, Rotation, SIZE, SectionPos};

/// A box of cells, with both corners included.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Region {
    min: IVec3,
    max: IVec3,
}

impl Region {
    /// Makes the box that has these two opposite corners.
    pub fn new(a: impl Into<IVec3>, b: impl Into<IVec3>) -> Self {
        let (a, b) = (a.into(), b.into());
        Self { min: a.min(b), max: a.max(b) }
    }

    /// Returns the corner with the least coordinates.
    pub fn min(self) -> IVec3 {
        self.min
    }

    /// Returns the corner with the greatest coordinates.
    pub fn max(self) -> IVec3 {
        self.max
    }

    /// Returns the number of cells along each axis, which stops at `i32::MAX`.
    pub fn size(self) -> IVec3 {
        self.max.saturating_sub(self.min).saturating_add(IVec3::ONE)
    }

    /// Returns the number of cells, which stops at `u64::MAX`.
    pub fn volume(self) -> u64 {
        self.size().to_array().into_iter().fold(1, |volume, side| volume.saturating_mul(side as u64))
    }

    /// Tells whether a cell is in the box.
    #[inline]
    pub fn contains(self, pos: IVec3) -> bool {
        pos.cmpge(self.min).all() && pos.cmple(self.max).all()
    }

    /// Returns the box moved by `by`, stopping at the ends of `i32`.
    #[must_use]
    pub fn offset(self, by: IVec3) -> Self {
        Self { min: self.min.saturating_add(by), max: self.max.saturating_add(by) }
    }

    /// Returns the least box that holds both.
    #[must_use]
    pub fn union(self, other: Self) -> Self {
        Self { min: self.min.min(other.min), max: self.max.max(other.max) }
    }

    /// Returns the cells that are in both, if there are any.
    pub fn intersection(self, other: Self) -> Option<Self> {
        let (min, max) = (self.min.max(other.min), self.max.min(other.max));
        min.cmple(max).all().then_some(Self { min, max })
    }

    /// Returns the part that is neither below nor above the world.
    pub fn within_height(self) -> Option<Self> {
        self.intersection(Self { min: IVec3::MIN.with_y(0), max: IVec3::MAX.with_y(HEIGHT - 1) })
    }

    /// Lists the columns that the box touches.
    pub fn columns(self) -> impl Iterator<Item = ChunkPos> + use<> {
        let (first, last) = (BlockPos::from(self.min).chunk(), BlockPos::from(self.max).chunk());
        (first.x..=last.x).flat_map(move |x| (first.z..=last.z).map(move |z| ChunkPos::new(x, z)))
    }

    /// Lists the world's sections that the box touches, column by column and from the top down.
    pub fn sections(self) -> impl Iterator<Item = SectionPos> + use<> {
        let (low, high) = (self.min.y.max(0) >> 5, self.max.y.min(HEIGHT - 1) >> 5);
        self.columns().flat_map(move |column| (low..=high).rev().map(move |y| column.section(y)))
    }
}

impl From<SectionPos> for Region {
    fn from(pos: SectionPos) -> Self {
        let min = IVec3::new(pos.x << 5, pos.y << 5, pos.z << 5);
        Self { min, max: min + (SIZE - 1) }
    }
}

/// One of the 48 ways to turn and mirror a box by right angles.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Orientation([IVec3; 3]);

impl Orientation {
    /// No turn at all.
    pub const NONE: Self = Self(IVec3::AXES);

    /// Makes the orientation that takes the three axes to these, if they are unit steps at right angles.
    pub fn from_axes(axes: [IVec3; 3]) -> Option<Self> {
        let are_units = axes.iter().all(|axis| IVec3::AXES.iter().any(|&unit| *axis == unit || *axis == -unit));
        (are_units && axes.iter().map(|axis| axis.abs()).sum::<IVec3>() == IVec3::ONE).then_some(Self(axes))
    }

    /// Makes the mirroring that reverses the chosen ones of x, y and z.
    pub fn mirror(reversed: [bool; 3]) -> Self {
        Self([0, 1, 2].map(|axis| if reversed[axis] { -IVec3::AXES[axis] } else { IVec3::AXES[axis] }))
    }

    /// Returns this orientation followed by `next`.
    #[must_use]
    pub fn then(self, next: Self) -> Self {
        Self(self.0.map(|axis| next.turn(axis)))
    }

    /// Returns the orientation that undoes this one.
    #[must_use]
    pub fn inverse(self) -> Self {
        Self([0, 1, 2].map(|axis| self.0.map(|image| image[axis]).into()))
    }

    /// Turns a step from one cell to another.
    #[inline]
    pub fn turn(self, step: IVec3) -> IVec3 {
        self.0[0] * step.x + self.0[1] * step.y + self.0[2] * step.z
    }

    /// Turns a direction, or a point measured from the centre of the turn.
    pub fn turn_point(self, point: DVec3) -> DVec3 {
        (0..3).map(|axis| self.0[axis].as_dvec3() * point[axis]).sum()
    }

    /// Turns a block and its filler. No block has a mirror image, so each is taken to be alike on its left and right.
    pub fn turn_block(self, block: Block) -> Block {
        let filler = Filler::from_offset(self.turn(block.filler.offset())).unwrap_or(block.filler);
        let is_mirrored = self.0[0].cross(self.0[1]) != self.0[2];
        let (old, wanted) = (block.rotation, Self::mirror([is_mirrored, false, false]));
        let wanted = wanted.then(old.into()).then(self);
        // Several indexes mean the same turn. One that keeps the pitch and the roll comes first.
        let yaws = (0..4).map(|more| Rotation::new(old.yaw() + more, old.pitch(), old.roll()));
        let rotation = yaws.chain((0..64).filter_map(Rotation::from_index)).find(|&other| Self::from(other) == wanted);
        Block { id: block.id, filler, rotation: rotation.unwrap_or(old) }
    }
}

impl Default for Orientation {
    fn default() -> Self {
        Self::NONE
    }
}

impl From<Rotation> for Orientation {
    fn from(rotation: Rotation) -> Self {
        Self(DVec3::AXES.map(|axis| rotation.turn(axis).as_ivec3()))
    }
}
