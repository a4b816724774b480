//! A column while it is being made.

use hylith_voxel::{CELLS, Column, FOOTPRINT, HEIGHT, SIZE, Section, footprint_index};

use super::palette::{Material, Palette};

/// One byte for each cell, in the order of sections. Coordinates are relative to the column's corner.
pub(super) struct Canvas {
    cells: Vec<u8>,
    /// For each x and z, a height above which there is only air and water.
    tops: [i32; FOOTPRINT],
}

impl Canvas {
    /// Air, with room for blocks up to the height `highest`.
    pub(super) fn new(highest: i32) -> Self {
        let sections = highest.min(HEIGHT - 1) as usize / SIZE as usize + 1;
        Self { cells: vec![Material::Air as u8; sections * CELLS], tops: [0; FOOTPRINT] }
    }

    pub(super) fn fill_layers(&mut self, from: i32, to: i32, cell: Material) {
        self.cells[from as usize * FOOTPRINT..(to + 1) as usize * FOOTPRINT].fill(cell as u8);
        for top in self.tops.iter_mut() {
            *top = to.max(*top);
        }
    }

    /// Fills the heights `from` to `to`, both included, at one x and z.
    #[inline]
    pub(super) fn fill(&mut self, x: i32, z: i32, from: i32, to: i32, cell: Material) {
        let stack = footprint_index(x, z);
        for y in from..to + 1 {
            self.cells[y as usize * FOOTPRINT + stack] = cell as u8;
        }
        self.tops[stack] = self.tops[stack].max(to);
    }

    /// Whether a cell lies in the column and holds `cell`.
    #[inline]
    pub(super) fn is(&self, x: i32, y: i32, z: i32, cell: Material) -> bool {
        let inside = (0..SIZE).contains(&x) && (0..SIZE).contains(&z) && y >= 0;
        inside && self.cells.get(y as usize * FOOTPRINT + footprint_index(x, z)) == Some(&(cell as u8))
    }

    #[inline]
    pub(super) fn set(&mut self, x: i32, y: i32, z: i32, cell: Material) {
        self.fill(x, z, y, y, cell);
    }

    /// Sets a cell if it lies in the column and holds `old`.
    #[inline]
    pub(super) fn replace(&mut self, x: i32, y: i32, z: i32, old: Material, new: Material) {
        if self.is(x, y, z, old) {
            self.set(x, y, z, new);
        }
    }

    /// Converts the canvas to a column with blocks, fluids and heights.
    pub(super) fn finish(&self, palette: &Palette) -> Column {
        let highest = self.tops.iter().copied().max().unwrap_or(0) as usize;
        let (layers, _) = self.cells.as_chunks::<CELLS>();
        let mut column = Column::from_sections(std::array::from_fn(|y| {
            let Some(cells) = layers.get(y) else { return Section::new() };
            if y * SIZE as usize > highest {
                return Section::new();
            }
            let mut section = Section::from_dense(cells, &palette.blocks);
            if cells.contains(&(Material::Water as u8))
                || cells.contains(&(Material::Lava as u8))
                || cells.contains(&(Material::Seaweed as u8))
            {
                section.set_fluids_dense(cells, &palette.fluids);
            }
            section
        }));
        column.set_heights(|x, z| {
            let stack = footprint_index(x, z);
            (0..=self.tops[stack])
                .rev()
                .find(|&y| palette.has_height[usize::from(self.cells[y as usize * FOOTPRINT + stack])])
        });
        column
    }
}

/// Every x and z of a column, in footprint order.
pub(super) fn footprint() -> impl Iterator<Item = (i32, i32)> {
    (0..SIZE * SIZE).map(|at| (at % SIZE, at / SIZE))
}
