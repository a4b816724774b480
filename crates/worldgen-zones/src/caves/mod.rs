//! Caves, and ores, which are caves that are filled with a block.
//!
//! A cave is a tree of nodes that depends only on its entry column. It is grown once and cached, and each chunk writes
//! the nodes that reach it.

mod carve;
mod grow;
mod hollow;

use std::sync::Arc;

pub(crate) use carve::add_caves;
use glam::{DVec3, IVec2};
pub(crate) use hollow::Hollow;

use crate::climate::ZoneId;
use crate::grid::{Grid, Rect};
use crate::materials::{BlockMask, Environment, Material};
use crate::prefabs::{PrefabId, Spot, Turns};
use crate::profile::Profile;
use crate::rules::{BiomeSet, Cover};
use crate::values::{Mask, NoisyInteger, Range, Range32, Weighted};

#[derive(Debug)]
pub(crate) struct CaveType {
    pub(crate) name: String,
    pub(crate) zone: ZoneId,
    pub(crate) entries: Grid,
    /// How far from a chunk entries are sought. A longer cave ends abruptly there, as in the game.
    pub(crate) reach: i32,
    pub(crate) mask: Mask,
    /// The chance of an entry, by its column's height.
    pub(crate) heights: Option<Arc<Profile>>,
    /// The height of the first node. Without it, that is the column's height.
    pub(crate) start_height: Option<NoisyInteger>,
    pub(crate) depth: Range32,
    pub(crate) yaw: Range32,
    /// 0 points straight up.
    pub(crate) pitch: Range32,
    /// What radii are multiplied by.
    pub(crate) radius_factor: Option<Arc<Profile>>,
    pub(crate) block_mask: Arc<BlockMask>,
    /// What fills the cave at and below a height.
    pub(crate) fluid_level: Option<(Material, i32)>,
    pub(crate) environment: Option<Environment>,
    /// Whether it leaves air alone, and ends at the surface.
    pub(crate) is_surface_limited: bool,
    /// Whether water fills its prefabs.
    pub(crate) is_submerged: bool,
    /// The first is the entry.
    pub(crate) nodes: Vec<NodeType>,
}

#[derive(Debug)]
pub(crate) struct NodeType {
    pub(crate) shape: ShapeType,
    /// Nodes are written in ascending order of this.
    pub(crate) order: i32,
    /// The chance that the node is kept, by the heights of its ends.
    pub(crate) heights: Option<Arc<Profile>>,
    pub(crate) filling: Weighted<Material>,
    pub(crate) environment: Option<Environment>,
    pub(crate) covers: Vec<Cover>,
    /// The work of the covers in one column.
    pub(crate) cover_cost: u64,
    pub(crate) max_children: Option<Range>,
    pub(crate) children: Vec<Branch>,
    pub(crate) decorations: Vec<Decoration>,
}

#[derive(Debug)]
pub(crate) enum ShapeType {
    Pipe {
        length: Range,
        radius: Range,
        middle_radius: Option<Range>,
        inherits_radius: bool,
        has_flat_ends: bool,
    },
    /// It only moves the start of its children.
    Line {
        length: Range,
    },
    Ellipsoid {
        radii: [Range; 3],
    },
    /// A chamber, a mine's gallery or a dungeon's room. There is at least one file.
    Prefab {
        files: Arc<[PrefabId]>,
        mask: Option<Arc<BlockMask>>,
    },
}

/// One entry of a node's `Children`.
#[derive(Debug)]
pub(crate) struct Branch {
    /// Indexes into [`CaveType::nodes`].
    pub(crate) nodes: Weighted<usize>,
    pub(crate) repeat: Range,
    pub(crate) chance: f64,
    pub(crate) yaw: Steering,
    pub(crate) pitch: Steering,
    pub(crate) offset: DVec3,
    /// The rotations of a prefab node. There is at least one.
    pub(crate) turns: Vec<Turns>,
    pub(crate) max_depth: Option<Range>,
}

/// How a child's angle follows from its parent's.
#[derive(Debug)]
pub(crate) enum Steering {
    Keep,
    Add(Range32),
    Set(Range32),
}

/// Prefabs that are scattered in a node, such as stalactites.
#[derive(Debug)]
pub(crate) struct Decoration {
    pub(crate) files: Weighted<PrefabId>,
    pub(crate) attempts: Range,
    pub(crate) biomes: BiomeSet,
    pub(crate) mask: Mask,
    pub(crate) placement: Placement,
    pub(crate) displacement: Range,
    pub(crate) heights: Option<Arc<Profile>>,
    pub(crate) turns: Vec<Turns>,
    pub(crate) block_mask: Option<Arc<BlockMask>>,
}

#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub(crate) enum Placement {
    Floor,
    Ceiling,
    Middle,
}

/// A grown cave.
#[derive(Debug)]
pub(crate) struct Cave {
    /// In the order of writing, without the lines.
    pub(crate) nodes: Vec<Node>,
    /// The columns that each node can change. They are apart from `nodes`, since each chunk goes through all of them.
    footprints: Vec<Rect>,
    /// In the order of writing.
    decorations: Vec<PlacedDecoration>,
    /// The work that growing took.
    work: u64,
}

#[derive(Debug)]
pub(crate) struct Node {
    /// An index into [`CaveType::nodes`].
    pub(crate) kind: usize,
    pub(crate) salt: i32,
    pub(crate) shape: Shape,
}

#[derive(Debug, Clone)]
pub(crate) enum Shape {
    Hollow(Hollow),
    Line { from: DVec3, to: DVec3 },
    Prefab { file: PrefabId, origin: DVec3, turns: Turns },
}

#[derive(Debug)]
struct PlacedDecoration {
    /// The index of its node's type, and that of its entry there.
    entry: (usize, usize),
    spot: Spot,
}

/// What a cave is cached under: the index of its type, and its entry.
pub(crate) type CaveKey = (usize, IVec2);
