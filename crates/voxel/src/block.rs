//! What a cell holds: a block with its rotation and filler, and a fluid.

use glam::{DVec3, IVec3};

use crate::{BlockId, BlockPos, FluidId};

/// The block in one cell.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Hash)]
pub struct Block {
    /// The block's type.
    pub id: BlockId,
    /// Where the cell lies within a block that is larger than one cell.
    pub filler: Filler,
    /// How the block is turned.
    pub rotation: Rotation,
}

impl Block {
    /// Air.
    pub const EMPTY: Self = Self::new(BlockId::EMPTY);

    /// Makes an unturned block that is its own origin.
    pub const fn new(id: BlockId) -> Self {
        Self { id, filler: Filler::NONE, rotation: Rotation::NONE }
    }

    /// Tells whether the block is air.
    pub const fn is_empty(self) -> bool {
        self.id.0 == BlockId::EMPTY.0
    }
}

impl From<BlockId> for Block {
    fn from(id: BlockId) -> Self {
        Self::new(id)
    }
}

/// The fluid in one cell, which may also hold a block.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Hash)]
pub struct Fluid {
    /// The fluid's type.
    pub id: FluidId,
    /// How full the cell is, 1 to 15, relative to the fluid's maximum. A source has level 1.
    pub level: u8,
}

impl Fluid {
    /// No fluid.
    pub const EMPTY: Self = Self { id: FluidId::EMPTY, level: 0 };

    /// Makes a fluid. No fluid and level 0 imply each other, and levels stop at 15.
    pub const fn new(id: FluidId, level: u8) -> Self {
        if id.0 == FluidId::EMPTY.0 || level == 0 {
            Self::EMPTY
        } else {
            Self { id, level: if level > 15 { 15 } else { level } }
        }
    }

    /// Tells whether the cell is dry.
    pub const fn is_empty(self) -> bool {
        self.id.0 == FluidId::EMPTY.0
    }
}

/// Quarter turns of a block, applied as roll (about Z), then pitch (X), then yaw (Y).
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Hash, PartialOrd, Ord)]
pub struct Rotation(u8);

impl Rotation {
    /// No turn at all.
    pub const NONE: Self = Self(0);

    /// Makes a rotation from quarter turns, each taken modulo 4.
    pub const fn new(yaw: u8, pitch: u8, roll: u8) -> Self {
        Self((roll & 3) << 4 | (pitch & 3) << 2 | yaw & 3)
    }

    /// Returns the rotation `roll * 16 + pitch * 4 + yaw`, or `None` from 64 on.
    pub const fn from_index(index: u8) -> Option<Self> {
        if index < 64 { Some(Self(index)) } else { None }
    }

    /// Returns the index that packets and saves carry.
    pub const fn index(self) -> u8 {
        self.0
    }

    /// Returns the quarter turns about Y.
    pub const fn yaw(self) -> u8 {
        self.0 & 3
    }

    /// Returns the quarter turns about X.
    pub const fn pitch(self) -> u8 {
        self.0 >> 2 & 3
    }

    /// Returns the quarter turns about Z.
    pub const fn roll(self) -> u8 {
        self.0 >> 4
    }

    /// Turns a direction, or a point measured from the centre of a cell.
    pub fn turn(self, mut v: DVec3) -> DVec3 {
        for _ in 0..self.roll() {
            v = DVec3::new(-v.y, v.x, v.z);
        }
        for _ in 0..self.pitch() {
            v = DVec3::new(v.x, -v.z, v.y);
        }
        for _ in 0..self.yaw() {
            v = DVec3::new(v.z, v.y, -v.x);
        }
        v
    }

    /// Turns a hitbox about the centre of its cell, and returns the new `(min, max)`.
    ///
    /// Corners are measured from the cell's lowest corner, so a full block is 0 to 1.
    pub fn turn_box(self, min: DVec3, max: DVec3) -> (DVec3, DVec3) {
        let (a, b) = (self.turn(min - 0.5) + 0.5, self.turn(max - 0.5) + 0.5);
        (a.min(b), a.max(b))
    }
}

/// A cell's offset from the origin of a block that fills several cells.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Hash, PartialOrd, Ord)]
pub struct Filler(u16);

impl Filler {
    /// The origin itself, and every block of one cell.
    pub const NONE: Self = Self(0);

    /// Returns the filler of the cell at `offset` from the origin, or `None` outside -16 to 15.
    pub const fn from_offset(offset: IVec3) -> Option<Self> {
        match (offset.x, offset.y, offset.z) {
            (x @ -16..=15, y @ -16..=15, z @ -16..=15) => Some(Self::pack(x, y, z)),
            _ => None,
        }
    }

    const fn pack(x: i32, y: i32, z: i32) -> Self {
        Self((x & 31 | (z & 31) << 5 | (y & 31) << 10) as u16)
    }

    /// Returns the filler with these bits, or `None` from 32,768 on.
    pub const fn from_bits(bits: u16) -> Option<Self> {
        if bits < 1 << 15 { Some(Self(bits)) } else { None }
    }

    /// Returns the value that packets and saves carry.
    pub const fn bits(self) -> u16 {
        self.0
    }

    /// Returns the cell's offset from the origin.
    pub const fn offset(self) -> IVec3 {
        let bits = self.0 as i32;
        IVec3::new(bits << 27 >> 27, bits << 17 >> 27, bits << 22 >> 27)
    }

    /// Returns the origin of the block whose cell at `pos` has this filler.
    ///
    /// Real worlds hold fillers whose origin is gone, so check what is there.
    pub fn origin(self, pos: BlockPos) -> BlockPos {
        pos.offset(-self.offset())
    }
}

/// Lists the cells that a block with this bounding box occupies when turned by `rotation`.
///
/// Each cell comes as its [`Filler`], whose [`offset`](Filler::offset) leads from the origin to it.
/// The origin is always first. Cells beyond a filler's reach are left out.
pub fn occupied_cells(min: DVec3, max: DVec3, rotation: Rotation) -> impl Iterator<Item = Filler> {
    let (min, max) = rotation.turn_box(min, max);
    let low = min.floor().as_ivec3().max(IVec3::splat(-16));
    let high = (max.ceil() - 1.0).as_ivec3().min(IVec3::splat(15));
    let others = (low.y..=high.y)
        .flat_map(move |y| (low.z..=high.z).flat_map(move |z| (low.x..=high.x).map(move |x| Filler::pack(x, y, z))));
    std::iter::once(Filler::NONE).chain(others.filter(|&filler| filler != Filler::NONE))
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn yaw_takes_north_through_west() {
        let turned = [0, 1, 2, 3].map(|yaw| Rotation::new(yaw, 0, 0).turn(DVec3::NEG_Z));
        assert_eq!(turned, [DVec3::NEG_Z, DVec3::NEG_X, DVec3::Z, DVec3::X]);
    }

    #[test]
    fn roll_comes_before_pitch_and_yaw() {
        let rotation = Rotation::from_index(16 + 4 + 1).unwrap();
        assert_eq!(rotation.turn(DVec3::new(1.0, 2.0, 3.0)), DVec3::new(1.0, -3.0, 2.0));
        assert_eq!(Rotation::from_index(64), None);
    }

    #[test]
    fn fillers_convert_both_ways() {
        assert_eq!(Filler::from_offset(IVec3::Y).unwrap().bits(), 1024);
        assert_eq!(Filler::from_offset(IVec3::NEG_X).unwrap().bits(), 31);
        assert_eq!(Filler::from_offset(IVec3::new(0, 0, 16)), None);
        for bits in 0..1 << 15 {
            let filler = Filler::from_bits(bits).unwrap();
            assert_eq!(Filler::from_offset(filler.offset()), Some(filler));
        }
    }

    #[test]
    fn a_bed_occupies_the_cell_it_is_turned_to() {
        let cells = |yaw| -> Vec<_> {
            occupied_cells(DVec3::ZERO, DVec3::new(1.0, 0.6, 1.9), Rotation::new(yaw, 0, 0))
                .map(Filler::offset)
                .collect()
        };
        assert_eq!(cells(0), [IVec3::ZERO, IVec3::Z]);
        assert_eq!(cells(1), [IVec3::ZERO, IVec3::X]);
        assert_eq!(cells(2), [IVec3::ZERO, IVec3::NEG_Z]);
    }

    #[test]
    fn an_endless_box_stops_at_the_reach_of_a_filler() {
        let cells = occupied_cells(DVec3::NEG_INFINITY, DVec3::INFINITY, Rotation::NONE);
        assert_eq!(cells.count(), 32 * 32 * 32);
    }
}
