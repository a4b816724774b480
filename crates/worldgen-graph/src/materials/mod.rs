//! What cells are filled with, and the nodes that choose it.

mod lookup;
mod provider;

use hylith_voxel::{BlockId, FluidId, Rotation};
pub(crate) use lookup::Lookup;
pub(crate) use provider::{Condition, Counts, DepthLayers, Provider, Site, Thickness};

/// The index of a block and a fluid in a structure's list of [`Kind`]s. Patterns and masks compare only this.
pub(crate) type KindId = u16;

/// A block type together with a fluid type.
#[derive(Debug, Clone, Copy, Default, PartialEq, Eq, Hash)]
pub(crate) struct Kind {
    pub(crate) block: BlockId,
    pub(crate) fluid: FluidId,
}

/// All that a cell holds. From the lowest bit up: 16 bits of [`KindId`], 8 of rotation, 4 of the fluid's level and 4 of
/// the support value.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub(crate) struct Material(pub(crate) u32);

impl Material {
    /// Dry air, which is the first kind of every structure.
    pub(crate) const AIR: Self = Self(0);

    pub(crate) fn new(kind: KindId, rotation: Rotation, level: u8, support: u8) -> Self {
        let [low, high] = kind.to_le_bytes();
        Self(u32::from_le_bytes([low, high, rotation.index(), level.min(15) | support.min(15) << 4]))
    }

    pub(crate) fn kind(self) -> KindId {
        self.0 as KindId
    }

    pub(crate) fn rotation(self) -> Rotation {
        Rotation::from_index((self.0 >> 16) as u8).unwrap_or_default()
    }

    pub(crate) fn level(self) -> u8 {
        (self.0 >> 24) as u8 & 15
    }

    pub(crate) fn support(self) -> u8 {
        (self.0 >> 28) as u8
    }

    /// Adds to each of the block's three angles.
    pub(crate) fn turned(self, by: Rotation) -> Self {
        Self::new(self.kind(), add_angles(self.rotation(), by), self.level(), self.support())
    }
}

/// The game turns a block by adding angle to angle, which is not the same as one turn after the other.
pub(crate) fn add_angles(a: Rotation, b: Rotation) -> Rotation {
    Rotation::new(a.yaw() + b.yaw(), a.pitch() + b.pitch(), a.roll() + b.roll())
}

/// Some kinds, or all but those.
#[derive(Debug, Clone)]
pub(crate) struct KindSet {
    /// Sorted.
    pub(crate) kinds: Vec<KindId>,
    pub(crate) is_inclusive: bool,
}

impl KindSet {
    pub(crate) const EMPTY: Self = Self { kinds: Vec::new(), is_inclusive: true };

    #[inline]
    pub(crate) fn contains(&self, kind: KindId) -> bool {
        let is_listed = match self.kinds[..] {
            [only] => only == kind,
            _ => self.kinds.binary_search(&kind).is_ok(),
        };
        is_listed == self.is_inclusive
    }
}

/// Rules for what may be written over what.
#[derive(Debug, Clone)]
pub(crate) struct BlockMask {
    pub(crate) dont_place: KindSet,
    pub(crate) dont_replace: KindSet,
    /// Each source, with all that it may replace.
    pub(crate) advanced: Vec<(KindSet, KindSet)>,
}

impl BlockMask {
    pub(crate) const NONE: Self =
        Self { dont_place: KindSet::EMPTY, dont_replace: KindSet::EMPTY, advanced: Vec::new() };

    pub(crate) fn allows(&self, new: KindId, old: KindId) -> bool {
        if self.dont_place.contains(new) {
            return false;
        }
        match self.advanced.iter().find(|(source, _)| source.contains(new)) {
            Some((_, can_replace)) => can_replace.contains(old),
            None => !self.dont_replace.contains(old),
        }
    }
}
