//! From the sixteen tiles of a column to its sections.

use std::sync::Arc;

use glam::IVec2;
use hylith_voxel::{
    Block, BlockId, CELLS, CellIndex, ChunkPos, Column, ColumnEnvironments, EnvironmentId, Environments, FOOTPRINT,
    Fluid, Rotation, SECTIONS, SIZE, Section,
};
use hylith_worldgen::GeneratedColumn;

use super::tile::Row;
use super::{Job, TILE, Tile, TilePos};
use crate::materials::{Kind, Material};

/// The tiles along one side of a column.
const SIDE: usize = (SIZE / TILE) as usize;

impl Job<'_> {
    /// Makes a column, still without fillers and heights.
    pub(crate) fn column(&mut self, pos: ChunkPos) -> GeneratedColumn {
        let corner = TilePos(IVec2::new(pos.x, pos.z) * SIDE as i32);
        let places: Vec<_> = (0..SIDE * SIDE).map(|at| corner.offset((at % SIDE) as i32, (at / SIDE) as i32)).collect();
        let tiles: Vec<_> = places.iter().map(|&place| self.finished_tile(place)).collect();
        let mut sections: [Section; SECTIONS] = std::array::from_fn(|y| section(&tiles, y * 32, &self.structure.kinds));
        let environments: Vec<_> = places.iter().map(|&place| self.environments(place)).collect();
        for (section, environments) in sections.iter_mut().zip(section_environments(&environments)) {
            section.set_environments(environments);
        }
        let mut generated = GeneratedColumn { column: Column::from_sections(sections), ..GeneratedColumn::default() };
        let tints: Vec<_> = places.iter().map(|&place| self.tints(place)).collect();
        generated.column.set_tints(&std::array::from_fn(|at| tints[split(at).0][split(at).1]));
        for (place, tile) in places.iter().zip(&tiles) {
            generated.entities.extend(tile.entities.iter().map(|holder| (**holder).clone()));
            for (&(y, lane), holder) in &tile.block_entities {
                generated.block_entities.insert(place.cell(lane, y).into(), (**holder).clone());
            }
        }
        generated
    }
}

/// The tile and the lane of an index into a column's footprint.
fn split(footprint: usize) -> (usize, usize) {
    let (x, z) = (footprint % 32, footprint / 32);
    (z / 8 * SIDE + x / 8, z % 8 * 8 + x % 8)
}

fn section_environments(tiles: &[Vec<(i32, Row)>]) -> [Environments; SECTIONS] {
    let first = tiles[0][0].1[0];
    if tiles.iter().flatten().all(|(_, row)| row.iter().all(|&id| id == first)) {
        return std::array::from_fn(|_| Environments::uniform(EnvironmentId(first)));
    }
    let mut environments = ColumnEnvironments::default();
    for (tile, lane) in (0..FOOTPRINT).map(split) {
        for (top, row) in &tiles[tile] {
            environments.push(*top, EnvironmentId(row[lane]));
        }
    }
    environments.finish()
}

fn section(tiles: &[Arc<Tile>], bottom: usize, kinds: &[Kind]) -> Section {
    let contents = |material: Material| {
        let kind = kinds[usize::from(material.kind())];
        let rotation = if kind.block == BlockId::EMPTY { Rotation::NONE } else { material.rotation() };
        (Block { rotation, ..Block::new(kind.block) }, Fluid::new(kind.fluid, material.level()), material.support())
    };
    let is_plain = |&(block, _, support): &(Block, Fluid, u8)| block.rotation == Rotation::NONE && support == 0;

    let first = tiles[0].row(bottom)[0];
    let is_uniform = tiles.iter().all(|tile| {
        (bottom..bottom + 32).all(|y| tile.row_index(y) == tile.row_index(bottom)) && *tile.row(bottom) == [first; _]
    });
    let only = contents(Material(first));
    if is_uniform && is_plain(&only) && only.1.is_empty() {
        return Section::filled(only.0.id);
    }

    let (cells, palette) = index_cells(tiles, bottom);
    let table: Vec<_> = palette.iter().map(|&material| contents(Material(material))).collect();
    let mut section = Section::from_dense(&cells, &table.iter().map(|entry| entry.0.id).collect::<Vec<_>>());
    if table.iter().any(|entry| !entry.1.is_empty()) {
        section.set_fluids_dense(&cells, &table.iter().map(|entry| entry.1).collect::<Vec<_>>());
    }
    // What the palette could not say is set cell by cell.
    let mut needs_more = [false; 256];
    for (needs_more, entry) in needs_more.iter_mut().zip(&table) {
        *needs_more = !is_plain(entry);
    }
    needs_more[usize::from(OVERFLOW)] = table.len() == usize::from(OVERFLOW);
    if needs_more.contains(&true) {
        for cell in CellIndex::all().filter(|cell| needs_more[usize::from(cells[cell.index()])]) {
            let (tile, lane) = split(cell.footprint());
            let (block, fluid, support) = contents(Material(tiles[tile].row(bottom + cell.y() as usize)[lane]));
            section.set_block(cell, block);
            section.set_fluid(cell, fluid);
            section.set_support(cell, support);
        }
    }
    section
}

/// The palette index of each material that a full palette has no room for.
const OVERFLOW: u8 = 255;

/// The cells of a section as indexes into a palette of materials.
fn index_cells(tiles: &[Arc<Tile>], bottom: usize) -> (Box<[u8; CELLS]>, Vec<u32>) {
    let (mut cells, mut palette) = (Box::new([0; CELLS]), Vec::new());
    // The last material with each value of the low bits, and its index.
    let mut recent = [(u32::MAX, 0); 64];
    let mut index_of = |material: u32| {
        let recent = &mut recent[material as usize % 64];
        if recent.0 != material {
            let index = palette.iter().position(|&known| known == material).unwrap_or(palette.len());
            if index == palette.len() && index < usize::from(OVERFLOW) {
                palette.push(material);
            }
            *recent = (material, index as u8);
        }
        recent.1
    };
    for (number, tile) in tiles.iter().enumerate() {
        let corner = number / SIDE * 8 * 32 + number % SIDE * 8;
        let mut indexes = [0; 64];
        for y in bottom..bottom + 32 {
            if y == bottom || tile.row_index(y) != tile.row_index(y - 1) {
                for (index, &material) in indexes.iter_mut().zip(tile.row(y)) {
                    *index = index_of(material);
                }
            }
            for (z, line) in indexes.as_chunks::<8>().0.iter().enumerate() {
                cells[(y - bottom) * FOOTPRINT + corner + z * 32..][..8].copy_from_slice(line);
            }
        }
    }
    (cells, palette)
}
