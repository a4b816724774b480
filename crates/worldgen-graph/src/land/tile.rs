//! Tiles: 8 by 8 block columns of the world's full height.

use std::collections::BTreeMap;
use std::sync::Arc;

use glam::{DVec3, IVec2, IVec3, Vec3Swizzles};
use hylith_voxel::HEIGHT;
use hylith_worldgen::Holder;

use crate::lanes::{LANES, Lanes};
use crate::materials::Material;

/// The width of a tile in blocks.
pub(crate) const TILE: i32 = 8;

/// The number of layers of a tile.
pub(super) const LAYERS: usize = HEIGHT as usize;

/// A rough size in bytes of a stored entity.
const ENTITY_BYTES: usize = 4096;

/// The [`Material`]s of one layer, by lane.
pub(super) type Row = [u32; LANES];

/// A tile's place, in tiles.
#[derive(Debug, Clone, Copy, PartialEq, Eq, Hash)]
pub(crate) struct TilePos(pub(crate) IVec2);

impl TilePos {
    #[inline]
    pub(crate) fn containing(cell: IVec3) -> Self {
        Self(cell.xz() >> 3)
    }

    pub(crate) fn offset(self, x: i32, z: i32) -> Self {
        Self(self.0 + IVec2::new(x, z))
    }

    /// The cell of a lane at a height.
    #[inline]
    pub(crate) fn cell(self, lane: usize, y: i32) -> IVec3 {
        IVec3::new(self.0.x * TILE + lane as i32 % TILE, y, self.0.y * TILE + lane as i32 / TILE)
    }

    /// The cell of each lane at y = 0.
    pub(super) fn points(self) -> [DVec3; LANES] {
        std::array::from_fn(|lane| self.cell(lane, 0).as_dvec3())
    }

    /// The x and the z of each lane.
    pub(super) fn columns(self) -> (Lanes, Lanes) {
        let points = self.points();
        (points.map(|point| point.x), points.map(|point| point.z))
    }
}

/// The lane of a cell within its tile.
#[inline]
pub(crate) fn lane_of(cell: IVec3) -> usize {
    ((cell.z & 7) * TILE + (cell.x & 7)) as usize
}

/// The cells of a tile. Most of its layers are like the one below, and share that one's row until a prop writes to
/// them.
#[derive(Debug, Clone)]
pub(crate) struct Tile {
    rows: Vec<Row>,
    /// The index of each layer's row.
    row_indexes: [u16; LAYERS],
    /// The rows from this index on belong to one layer each.
    shared_rows: usize,
    /// By y and lane.
    pub(super) block_entities: BTreeMap<(i32, usize), Arc<Holder>>,
    pub(crate) entities: Vec<Arc<Holder>>,
}

impl Default for Tile {
    fn default() -> Self {
        Self::from_layers(|_, _| {})
    }
}

impl Tile {
    /// Makes a tile from the bottom up. `fill` gets each y, with a row that holds the layer below, or air at first.
    pub(super) fn from_layers(mut fill: impl FnMut(i32, &mut Row)) -> Self {
        let (mut rows, mut row_indexes) = (Vec::<Row>::new(), [0; LAYERS]);
        let mut row = [Material::AIR.0; LANES];
        for (y, index) in row_indexes.iter_mut().enumerate() {
            fill(y as i32, &mut row);
            if rows.last() != Some(&row) {
                rows.push(row);
            }
            *index = rows.len() as u16 - 1;
        }
        rows.shrink_to_fit();
        Self { shared_rows: rows.len(), rows, row_indexes, block_entities: BTreeMap::new(), entities: Vec::new() }
    }

    /// Two layers with the same index are equal.
    #[inline]
    pub(crate) fn row_index(&self, y: usize) -> usize {
        self.row_indexes[y].into()
    }

    #[inline]
    pub(super) fn row(&self, y: usize) -> &Row {
        &self.rows[self.row_index(y)]
    }

    /// The material of a cell, whose y must be within the world. Its x and z count modulo 8.
    #[inline]
    pub(crate) fn get(&self, cell: IVec3) -> Material {
        Material(self.row(cell.y as usize)[lane_of(cell)])
    }

    /// Replaces a cell together with its block entity.
    pub(crate) fn set(&mut self, cell: IVec3, material: Material, block_entity: Option<&Arc<Holder>>) {
        let (y, lane) = (cell.y as usize, lane_of(cell));
        if self.get(cell) != material {
            if self.row_index(y) < self.shared_rows {
                self.rows.push(*self.row(y));
                self.row_indexes[y] = self.rows.len() as u16 - 1;
            }
            let index = self.row_index(y);
            self.rows[index][lane] = material.0;
        }
        match block_entity {
            Some(holder) => self.block_entities.insert((cell.y, lane), Arc::clone(holder)),
            None => self.block_entities.remove(&(cell.y, lane)),
        };
    }

    /// Roughly the bytes that the tile takes.
    pub(super) fn size(&self) -> usize {
        let rows = self.rows.capacity() * size_of::<Row>();
        size_of::<Self>() + rows + 64 * self.block_entities.len() + ENTITY_BYTES * self.entities.len()
    }
}
