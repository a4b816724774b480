//! Grids of jittered points, which place biomes, cave entries and prefabs.

use glam::{DVec2, IVec2};
use hylith_voxel::{ChunkPos, SIZE};

use crate::math::floor2;
use crate::noise::{Batch, CellCache, Cells, Noises, Warp};

/// A rectangle of columns, with both corners included.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub(crate) struct Rect {
    pub(crate) min: IVec2,
    pub(crate) max: IVec2,
}

impl Rect {
    pub(crate) fn at(column: IVec2) -> Self {
        Self { min: column, max: column }
    }

    pub(crate) fn of_chunk(pos: ChunkPos) -> Self {
        let min = IVec2::new(pos.x, pos.z) * SIZE;
        Self { min, max: min + (SIZE - 1) }
    }

    /// The rectangle between two opposite corners.
    pub(crate) fn spanning(first: IVec2, second: IVec2) -> Self {
        Self { min: first.min(second), max: first.max(second) }
    }

    pub(crate) fn widened(self, by: i32) -> Self {
        Self { min: self.min - by, max: self.max + by }
    }

    pub(crate) fn union(self, other: Self) -> Self {
        Self { min: self.min.min(other.min), max: self.max.max(other.max) }
    }

    #[inline]
    pub(crate) fn intersection(self, other: Self) -> Option<Self> {
        let (min, max) = (self.min.max(other.min), self.max.min(other.max));
        if min.x <= max.x && min.y <= max.y { Some(Self { min, max }) } else { None }
    }

    #[inline]
    pub(crate) fn contains(self, column: IVec2) -> bool {
        self.intersection(Self::at(column)).is_some()
    }

    pub(crate) fn size(self) -> IVec2 {
        self.max - self.min + 1
    }

    /// The columns in the game's order, with x outermost.
    pub(crate) fn columns(self) -> impl Iterator<Item = IVec2> + Clone {
        (self.min.x..=self.max.x).flat_map(move |x| (self.min.y..=self.max.y).map(move |z| IVec2::new(x, z)))
    }

    /// A column's place among [`columns`](Self::columns).
    #[inline]
    pub(crate) fn index(self, column: IVec2) -> usize {
        ((column.x - self.min.x) * self.size().y + (column.y - self.min.y)) as usize
    }
}

#[derive(Debug, Clone, PartialEq)]
pub(crate) struct Grid {
    pub(crate) cells: Cells,
    pub(crate) salt: i32,
    /// The cells to a block.
    pub(crate) scale: f64,
    pub(crate) offset: DVec2,
    pub(crate) warp: Warp,
}

impl Grid {
    /// The cell whose point is nearest to a column, and the distance to that point in blocks.
    pub(crate) fn nearest(&self, noises: &Noises, seed: i32, column: IVec2) -> (IVec2, f64) {
        let at = noises.warp(&self.warp, seed, column.as_dvec2() + self.offset) * self.scale;
        let nearest = CellCache::forgetful(&self.cells, seed.wrapping_add(self.salt)).nearest(at);
        (nearest.cell, nearest.measure.sqrt() / self.scale)
    }

    /// The [`nearest`](Self::nearest) cell of each of many columns, with the distance.
    pub(crate) fn nearest_cells(
        &self,
        noises: &Noises,
        seed: i32,
        columns: impl Iterator<Item = IVec2>,
    ) -> Vec<(IVec2, f64)> {
        let warped = Batch::new(noises, seed, columns.map(|at| at.as_dvec2() + self.offset)).warped(&self.warp);
        let mut cache = CellCache::new(&self.cells, seed.wrapping_add(self.salt));
        let nearest = warped.positions().map(|at| cache.nearest(at * self.scale));
        nearest.map(|nearest| (nearest.cell, nearest.measure.sqrt() / self.scale)).collect()
    }

    /// About how many cells [`points`](Self::points) goes through for a chunk that is widened by `reach`.
    pub(crate) fn cells_searched(&self, reach: i32) -> i64 {
        let side = (f64::from(SIZE + 2 * reach) * self.scale) as i64 + 2;
        if self.cells.is_hex { 2 * (side + 2).pow(2) } else { side.pow(2) }
    }

    /// The points that the game finds for a rectangle, in its order. It ignores the warp, offsets the points but not
    /// the rectangle, and takes those of square cells even where they lie outside.
    pub(crate) fn points(&self, seed: i32, rect: Rect) -> Vec<IVec2> {
        let seed = seed.wrapping_add(self.salt);
        let [min, max] = [rect.min, rect.max].map(|corner| self.cells.to_own_units(corner.as_dvec2() * self.scale));
        // Far out, a fine grid has more cells than there are indexes.
        let [first, last] = [min, max].map(|corner| self.cells.home(corner).map(|at| at.clamp(-1 << 30, 1 << 30)));
        let mut points = Vec::new();
        let mut visit = |x, y| {
            let point = self.cells.point(seed, IVec2::new(x, y));
            let is_wanted = !self.cells.is_hex || (point.position.cmpge(min) & point.position.cmple(max)).all();
            if point.exists && is_wanted {
                points.push(floor2(self.cells.to_plain_units(point.position) / self.scale + self.offset));
            }
        };
        if self.cells.is_hex {
            let rows = last.y - first.y + 2;
            for row in 0..=rows {
                let start = first.x - 1 - (row >> 1);
                (0..last.x - first.x + 3 + (rows >> 1)).for_each(|step| visit(start + step, first.y - 1 + row));
            }
        } else {
            for y in first.y..=last.y {
                (first.x..=last.x).for_each(|x| visit(x, y));
            }
        }
        points
    }
}
