//! The props that fill a box.

use glam::IVec3;
use hylith_voxel::Region;

use super::DensityShape;
use super::canvas::{Canvas, View};
use crate::density::Context;
use crate::materials::{Counts, Material, Provider, Site};

/// The cells of a box, by x, then z, then y.
pub(crate) fn cells_of(cells: Region) -> impl Iterator<Item = IVec3> {
    let (min, max) = (cells.min(), cells.max());
    (min.x..=max.x)
        .flat_map(move |x| (min.z..=max.z).flat_map(move |z| (min.y..=max.y).map(move |y| IVec3::new(x, y, z))))
}

impl Canvas<'_, '_> {
    /// The lowest cell of each stack of a box that reaches over the tile. This also pays for those stacks' cells.
    fn stacks_over_tile(&self, view: &View<'_>, cells: Region) -> Vec<IVec3> {
        let (min, max, size) = (cells.min(), cells.max(), cells.size());
        if !self.touches(view, min, max) || !self.budget.spend(size.x as u64 * size.z as u64) {
            return Vec::new();
        }
        let floor = cells_of(Region::new(min, max.with_y(min.y)));
        let stacks: Vec<_> = floor.filter(|&cell| self.touches(view, cell, cell.with_y(max.y))).collect();
        if self.budget.spend(2 * stacks.len() as u64 * size.y as u64) { stacks } else { Vec::new() }
    }

    #[inline(never)]
    pub(super) fn fill_box(&mut self, view: &View<'_>, cells: Region, material: Material) {
        for stack in self.stacks_over_tile(view, cells) {
            for y in stack.y..=cells.max().y {
                self.write(view, stack.with_y(y), material, None);
            }
        }
    }

    #[inline(never)]
    pub(super) fn fill_cuboid(&mut self, view: &View<'_>, cells: Region, provider: &Provider) {
        let (bottom, top) = (cells.min().y, cells.max().y + 1);
        for stack in self.stacks_over_tile(view, cells) {
            for y in bottom..top {
                let counts = Counts {
                    depth_into_floor: top - y,
                    depth_into_ceiling: y - bottom,
                    space_above_floor: i32::MAX,
                    space_below_ceiling: i32::MAX,
                };
                let site = Site { cell: stack.with_y(y), counts, context: Context::NONE };
                self.write(view, site.cell, provider.at(&site, self.scalar).unwrap_or(Material::AIR), None);
            }
        }
    }

    #[inline(never)]
    pub(super) fn fill_by_density(&mut self, shape: &DensityShape, view: &View<'_>, cell: IVec3) {
        let Some(cells) = shape.cells else { return };
        let Some((search, mask)) = &shape.older_form else {
            return self.fill_one_by_density(shape, view, cells.offset(cell), cell);
        };
        for found in search.find(self, view, cell) {
            self.fill_one_by_density(shape, &view.masked(mask), cells.offset(found), found);
        }
    }

    fn fill_one_by_density(&mut self, shape: &DensityShape, view: &View<'_>, cells: Region, anchor: IVec3) {
        let stacks = self.stacks_over_tile(view, cells);
        if stacks.is_empty() {
            return;
        }
        let layers = cells.min().y..=cells.max().y;
        let is_solid = self.job.evaluator.positive_cells(&shape.field, &stacks, layers.clone(), anchor.as_dvec3());
        for (stack, is_solid) in stacks.iter().zip(is_solid.chunks(cells.size().y as usize)) {
            for (y, counts) in layers.clone().zip(Counts::of_stack(is_solid)) {
                let cell = stack.with_y(y);
                let ask = |cell| shape.provider.at(&Site { cell, counts, context: Context::NONE }, self.scalar);
                let material = match shape.older_form {
                    Some(_) => ask(anchor).or(Some(Material::AIR)),
                    None => ask(cell),
                };
                if let Some(material) = material {
                    self.write(view, cell, material, None);
                }
            }
        }
    }
}
