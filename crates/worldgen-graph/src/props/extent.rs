//! The boxes of cells that patterns, scanners and props declare.

use glam::{IVec3, Vec3Swizzles};
use hylith_voxel::{Region, Rotation};

/// Extents are cut off here, far beyond any limit, so that sums of them cannot overflow.
const MAX: IVec3 = IVec3::splat(1 << 28);

/// A box of cells relative to some cell, which may be empty.
#[derive(Debug, Clone, Copy, Default, PartialEq, Eq)]
pub(crate) struct Extent(pub(crate) Option<Region>);

impl Extent {
    pub(crate) const EMPTY: Self = Self(None);

    /// The cells from one corner to the other, both inclusive.
    pub(crate) fn between(a: IVec3, b: IVec3) -> Self {
        Self(Some(Region::new(a.clamp(-MAX, MAX), b.clamp(-MAX, MAX))))
    }

    /// The cells from `min` up to, but not including, `max`.
    pub(crate) fn up_to(min: IVec3, max: IVec3) -> Self {
        if min.cmplt(max).all() { Self::between(min, max - 1) } else { Self::EMPTY }
    }

    pub(crate) fn origin() -> Self {
        Self::between(IVec3::ZERO, IVec3::ZERO)
    }

    /// The smallest box that holds some cells.
    pub(crate) fn of(cells: impl Iterator<Item = IVec3>) -> Self {
        cells.fold(Self::EMPTY, |all, cell| all.union(Self::between(cell, cell)))
    }

    pub(crate) fn union(self, other: Self) -> Self {
        match (self.0, other.0) {
            (Some(a), Some(b)) => Self(Some(a.union(b))),
            (a, b) => Self(a.or(b)),
        }
    }

    /// The box itself, and every sum of one of its cells and one of the other's.
    pub(crate) fn plus(self, other: Self) -> Self {
        let (Some(a), Some(b)) = (self.0, other.0) else { return self };
        self.union(Self::between(a.min() + b.min(), a.max() + b.max()))
    }

    pub(crate) fn moved(self, by: IVec3) -> Self {
        self.map(|corner| corner.saturating_add(by))
    }

    /// Stretches the box until it touches the point 0, 0, 0, which is a corner of cells and not a cell.
    pub(crate) fn reaching_origin(self) -> Self {
        self.0.map_or(self, |cells| Self::between(cells.min().min(IVec3::ZERO), cells.max().max(IVec3::NEG_ONE)))
    }

    /// The box that holds this one turned by each of some rotations.
    pub(crate) fn in_each(self, rotations: impl Iterator<Item = Rotation>) -> Self {
        rotations
            .fold(Self::EMPTY, |all, rotation| all.union(self.map(|corner| super::orientation(rotation).turn(corner))))
    }

    fn map(self, function: impl Fn(IVec3) -> IVec3) -> Self {
        self.0.map_or(self, |cells| Self::between(function(cells.min()), function(cells.max())))
    }

    /// Whether the box has cells, and all are in the block column at 0, 0.
    pub(crate) fn is_own_column(self) -> bool {
        self.0.is_some() && self.reach() == 0
    }

    /// How far the box reaches along x or z.
    pub(crate) fn reach(self) -> i32 {
        self.0.map_or(0, |cells| cells.min().xz().abs().max(cells.max().xz().abs()).max_element())
    }
}
