//! Prefabs: trees, boulders, buildings and many of the caves' chambers.
//!
//! No chunk reads a neighbour. Each one works out every prefab that could reach it, and pastes its own part.

mod column_order;
mod file;
mod paste;
mod place;
mod store;
mod unique;

use std::sync::Arc;

use glam::{DVec2, DVec3, IVec2, IVec3};
use hylith_voxel::{Block, Filler, Rotation};
use hylith_worldgen::JavaRandom;
pub(crate) use paste::{PasteStyle, paste};
pub(crate) use place::add_biome_prefabs;
pub(crate) use store::{PrefabId, PrefabStore};
pub(crate) use unique::{UniquePrefab, add_unique_prefabs, place_unique_prefabs, spawn_points};

use crate::grid::Grid;
use crate::materials::{BlockMask, Environment, Parents};
use crate::profile::Profile;
use crate::rules::BiomeSet;
use crate::values::{Mask, Range, Weighted};

/// The prefabs that a biome scatters on one grid.
#[derive(Debug)]
pub(crate) struct PrefabEntry {
    pub(crate) site: Site,
    pub(crate) grid: Grid,
    /// The salt of `displacement`.
    pub(crate) salt: i32,
    pub(crate) displacement: Range,
    /// Whether it stands on the highest ground within its heights, even under an overhang.
    pub(crate) searches_deep: bool,
    pub(crate) base_checks: Vec<BaseCheck>,
}

/// A prefab that occurs once in a world, such as the one in which players start.
#[derive(Debug)]
pub(crate) struct UniqueEntry {
    pub(crate) name: String,
    pub(crate) site: Site,
    pub(crate) biomes: BiomeSet,
    /// The middle of the disc in which its place is sought.
    pub(crate) anchor: DVec2,
    pub(crate) max_distance: f64,
    pub(crate) attempts: i32,
    /// The least border distance of its place.
    pub(crate) border_exclusion: f64,
    /// Where players start, measured from its origin, if they do.
    pub(crate) spawn_offset: Option<DVec3>,
}

/// What the two kinds of entry share: the files, where they may stand, and how they are pasted.
#[derive(Debug)]
pub(crate) struct Site {
    pub(crate) files: Weighted<PrefabId>,
    /// Without any, the prefab is not turned and nothing is drawn.
    pub(crate) turns: Vec<Turns>,
    pub(crate) mask: Mask,
    pub(crate) heights: Option<Arc<Profile>>,
    pub(crate) parents: Parents,
    pub(crate) is_on_water: bool,
    /// How far it keeps from unique prefabs.
    pub(crate) exclusion_radius: f64,
    /// A prefab of a higher category pushes one of a lower category out of its way.
    pub(crate) category: i32,
    pub(crate) block_mask: Option<Arc<BlockMask>>,
    pub(crate) environment: Option<Environment>,
    pub(crate) follows_ground: bool,
    pub(crate) is_submerged: bool,
}

/// Keeps a large prefab from hanging over a drop.
#[derive(Debug)]
pub(crate) struct BaseCheck {
    /// It applies to prefabs of at least this size.
    pub(crate) min_size: i32,
    /// The part of the prefab's width that needs ground.
    pub(crate) scale: f32,
    /// How far the ground may lie below the prefab.
    pub(crate) tolerance: i32,
}

/// A prefab at a place.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub(crate) struct Spot {
    pub(crate) file: PrefabId,
    /// Where its anchor lands.
    pub(crate) origin: IVec3,
    pub(crate) turns: Turns,
}

/// Quarter turns about the vertical. Each takes (x, z) to (z, -x).
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub(crate) struct Turns(pub(crate) u8);

impl Site {
    fn paste_style(&self) -> PasteStyle<'_> {
        PasteStyle {
            priority: crate::canvas::priority::PREFAB,
            mask: self.block_mask.as_deref(),
            environment: self.environment,
            is_submerged: self.is_submerged,
            follows_ground: self.follows_ground,
            heights: self.heights.as_deref(),
        }
    }
}

impl Turns {
    pub(crate) const NONE: Self = Self(0);
    pub(crate) const ALL: [Self; 4] = [Self(0), Self(1), Self(2), Self(3)];

    /// Draws one of some rotations, even if there is only one. If there is none, nothing is drawn.
    pub(crate) fn draw(choices: &[Self], random: &mut JavaRandom) -> Self {
        if choices.is_empty() { Self::NONE } else { choices[random.below(choices.len() as i32) as usize] }
    }

    pub(crate) fn then(self, other: Self) -> Self {
        Self((self.0 + other.0) % 4)
    }

    pub(crate) fn inverse(self) -> Self {
        Self((4 - self.0) % 4)
    }

    #[inline]
    pub(crate) fn column(self, at: IVec2) -> IVec2 {
        (0..self.0).fold(at, |at, _| IVec2::new(at.y, -at.x))
    }

    pub(crate) fn cell(self, at: IVec3) -> IVec3 {
        (0..self.0).fold(at, |at, _| IVec3::new(at.z, at.y, -at.x))
    }

    #[inline]
    pub(crate) fn point(self, at: DVec3) -> DVec3 {
        self.rotation().turn(at)
    }

    fn rotation(self) -> Rotation {
        Rotation::new(self.0, 0, 0)
    }

    fn block(self, block: Block) -> Block {
        let old = block.rotation;
        Block {
            id: block.id,
            rotation: Rotation::new(old.yaw() + self.0, old.pitch(), old.roll()),
            filler: Filler::from_offset(self.cell(block.filler.offset())).unwrap_or(block.filler),
        }
    }
}
