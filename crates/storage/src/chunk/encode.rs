//! From a chunk to a document, in the layout that the chunk came in. A new chunk gets the column
//! layout, which every release of the game reads.

use std::sync::LazyLock;

use bson::spec::ElementType;
use hylith_voxel::codec::{self, Endian};
use hylith_voxel::{Column, EnvironmentId, FOOTPRINT, SECTIONS, Section};

use super::extras::{StoredParts, heights_digest, section_components};
use super::name::NameWriter;
use super::section::{self, BlockHeader};
use super::tree::{Doc, Value};
use super::{Chunk, EncodeError, Limits, column_environments};
use crate::Names;

/// The keys of the array of sections. BSON stores an array as a document with decimal keys.
const ARRAY_KEYS: [&str; SECTIONS] = ["0", "1", "2", "3", "4", "5", "6", "7", "8", "9"];
/// Components that sections have only in the section layout.
const SECTION_LAYOUT: [&str; 4] = ["Environment", "BlockHealthSection", "BlockComponent", "Entity"];
/// The data of an empty `BlockHealthChunk`: version 2, no damaged blocks and no fragile ones.
const NO_BLOCK_HEALTH: [u8; 9] = [2, 0, 0, 0, 0, 0, 0, 0, 0];

/// A chunk's document, which may be too large to be read again.
pub(crate) struct Encoded {
    pub(crate) document: Vec<u8>,
    values: usize,
}

impl Encoded {
    pub(crate) fn fits(&self, limits: Limits) -> bool {
        self.document.len() <= limits.bytes && self.values <= limits.values
    }
}

pub(crate) fn chunk(chunk: &Chunk, names: &dyn Names) -> Result<Encoded, EncodeError> {
    let (column, stored_parts) = (&chunk.column, chunk.extras.stored_parts());
    let mut names = NameWriter::new(names);
    let mut root = stored_parts.skeleton();
    let components = root.make_doc("Components");

    let column_layout = !stored_parts.has_separate_heightmap
        && section_components(components).all(|(_, parts)| !SECTION_LAYOUT.iter().any(|key| parts.has(key)));
    components.make_doc("WorldChunk");
    write_grids(components, column, stored_parts);
    if column_layout {
        complete_column_layout(components);
    }
    let shared_environments = components.has("EnvironmentChunk");
    if shared_environments {
        let data = column_environments::write(column, &stored_parts.out_of_range_runs, &mut names);
        components.make_doc("EnvironmentChunk").set_bytes("Data", data);
    }

    let holders = components.make_doc("ChunkColumn").make_array("Sections");
    holders.0.extend(ARRAY_KEYS.iter().skip(holders.0.len()).map(|&key| (key, Value::NULL)));
    for (((_, holder), section), header) in holders.0.iter_mut().zip(column.sections()).zip(stored_parts.blocks) {
        let is_new = holder.is_null();
        if is_new && !column_layout && is_blank(section) {
            continue;
        }
        let parts = holder.make(Value::Doc).make_doc("Components");
        if column_layout || is_new && !stored_parts.has_separate_heightmap {
            parts.make_doc("ChunkSection");
        }
        let version = if stored_parts.has_separate_heightmap { BlockHeader::NEWEST } else { BlockHeader::OLDEST };
        write_section(parts, section, header.unwrap_or_else(|| BlockHeader::new(version, names.names)), &mut names);
        let has_environment = is_new || section.environments().only() != Some(EnvironmentId::UNKNOWN);
        if parts.has("Environment") || !shared_environments && has_environment {
            let data = section::write_environments(section.environments(), &mut names);
            parts.make_doc("Environment").set_bytes("Data", data);
        }
    }
    names.finish()?;
    Ok(Encoded { document: root.to_bytes(), values: root.value_count() })
}

fn is_blank(section: &Section) -> bool {
    static BLANK: LazyLock<Section> = LazyLock::new(Section::new);
    *section == *BLANK
}

/// Adds the components that the game expects in every chunk of the column layout.
fn complete_column_layout(components: &mut Doc<'_>) {
    components.make_doc("EnvironmentChunk");
    if !components.has("EntityChunk") {
        components.make_doc("EntityChunk").make_array("Entities");
    }
    if !components.has("BlockComponentChunk") {
        components.make_doc("BlockComponentChunk").make_doc("BlockComponents");
    }
    if !components.has("BlockHealthChunk") {
        components.make_doc("BlockHealthChunk").set_bytes("Data", NO_BLOCK_HEALTH.to_vec());
    }
}

fn write_grids(components: &mut Doc<'_>, column: &Column, stored_parts: &StoredParts) {
    let heights = |none: i16| -> [_; FOOTPRINT] {
        std::array::from_fn(|at| column.height(at as i32, at as i32 >> 5).map_or(none, |y| y as i16).to_le_bytes())
    };
    let mut data = vec![stored_parts.needs_physics.into()];
    if !stored_parts.has_separate_heightmap {
        codec::write_grid(&mut data, &heights(0));
    }
    codec::write_grid(&mut data, &column.tints().map(u32::to_le_bytes));
    let component = components.make_doc("BlockChunk");
    *component.slot("Version") = Value::Int(if stored_parts.has_separate_heightmap { 4 } else { 3 });
    component.set_bytes("Data", data);

    // A heightmap of an unknown kind is kept until a height changes.
    let is_unchanged = stored_parts.unknown_heightmap_digest.is_some_and(|digest| digest == heights_digest(column));
    if (stored_parts.has_separate_heightmap || components.has("HeightmapColumn")) && !is_unchanged {
        let heightmap = components.make_doc("HeightmapColumn").slot("Heightmap");
        if stored_parts.unknown_heightmap_digest.is_some() {
            *heightmap = Value::NULL;
        }
        let heightmap = heightmap.make(Value::Doc);
        *heightmap.slot("Id") = Value::Other(ElementType::String, b"\x07\0\0\0Legacy\0");
        let mut data = Vec::new();
        codec::write_grid(&mut data, &heights(i16::MIN));
        heightmap.set_bytes("Height", data);
    }
}

fn write_section(parts: &mut Doc<'_>, section: &Section, header: BlockHeader, names: &mut NameWriter<'_>) {
    let block = parts.make_doc("Block");
    *block.slot("Version") = Value::Int(header.version);
    block.set_bytes("Data", section::write_blocks(section, header, names));

    let mut data = Vec::new();
    codec::write_fluids(section, &mut data, Endian::Big, |id, out| names.fluid(id, out));
    parts.make_doc("Fluid").set_bytes("Data", data);

    let mut data = Vec::new();
    if codec::write_support(section, &mut data) || parts.has("BlockPhysics") {
        parts.make_doc("BlockPhysics").set_bytes("Data", data);
    }
}
