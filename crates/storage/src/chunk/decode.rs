//! From a document to a chunk. Each component is read for itself, since one chunk may mix layouts.

use hylith_voxel::codec::{self, Endian, Reader};
use hylith_voxel::{BlockId, CellIndex, Column, FOOTPRINT, SECTIONS, Section, footprint_index};

use super::extras::{Extras, StoredParts, heights_digest};
use super::section::{self, BlockHeader};
use super::tree::{Doc, Value};
use super::{Chunk, DecodeError, Limits, column_environments, invalid, name};
use crate::Names;

type Heights = [[u8; 2]; FOOTPRINT];

pub(crate) fn chunk(document: &[u8], names: &dyn Names, limits: Limits) -> Result<Chunk, DecodeError> {
    let mut root = Doc::parse(document, limits)?;
    root.check_keys()?;
    root.version(0)?;
    let components = root.doc("Components")?.ok_or_else(|| invalid("Components is missing"))?;
    let mut stored_parts = StoredParts::default();

    let grids = read_data(components, "BlockChunk", 3..=4, |reader, version| {
        (stored_parts.has_separate_heightmap, stored_parts.needs_physics) = (version == 4, reader.flag()?);
        let heights: Option<Heights> = if version == 3 { Some(codec::read_grid(reader)?) } else { None };
        Ok((heights, codec::read_grid(reader)?.map(u32::from_le_bytes)))
    })?;
    let (old_heights, tints) = grids.ok_or_else(|| invalid("BlockChunk is missing"))?;

    let mut sections: [Section; SECTIONS] = Default::default();
    read_data(components, "EnvironmentChunk", 0..=0, |reader, _| {
        let environments;
        (environments, stored_parts.out_of_range_runs) = column_environments::read(reader, names)?;
        sections.iter_mut().zip(environments).for_each(|(section, own)| section.set_environments(own));
        Ok(())
    })?;

    let holders = components.doc("ChunkColumn")?.ok_or_else(|| invalid("ChunkColumn is missing"))?;
    holders.version(0).map_err(|error| error.within("ChunkColumn"))?;
    let Some(Value::Array(holders)) = holders.get_mut("Sections") else {
        return Err(invalid("ChunkColumn.Sections is missing or not an array"));
    };
    for (y, ((_, holder), section)) in holders.0.iter_mut().zip(&mut sections).enumerate() {
        let header = read_section(holder, section, names);
        stored_parts.blocks[y] = header.map_err(|error| error.within(format_args!("section {y}")))?;
    }

    let mut column = Column::from_sections(sections);
    column.set_tints(&tints);
    match (read_heightmap(components).map_err(|error| error.within("HeightmapColumn"))?, old_heights) {
        (Some(heights), _) => {
            column.set_heights(|x, z| Some(height(&heights, x, z)).filter(|&y| y != i32::from(i16::MIN)))
        }
        (None, Some(heights)) => {
            // This older grid says 0 both for "none" and for a block at the very bottom.
            let floor = column.section(0).clone();
            let has_floor = |x, z| {
                let id = floor.block_id(CellIndex::at(x, 0, z));
                id != BlockId::EMPTY && names.opacity(id).has_height()
            };
            column.set_heights(|x, z| Some(height(&heights, x, z)).filter(|&y| y != 0 || has_floor(x, z)));
        }
        (None, None) => column.recompute_heights(|id| names.opacity(id)),
    }
    if components.doc("HeightmapColumn")?.is_some_and(|component| legacy_heightmap(component).is_none()) {
        stored_parts.unknown_heightmap_digest = Some(heights_digest(&column));
    }
    Ok(Chunk { column, extras: Extras::new(root, stored_parts) })
}

fn height(heights: &Heights, x: i32, z: i32) -> i32 {
    i16::from_le_bytes(heights[footprint_index(x, z)]).into()
}

fn legacy_heightmap<'a, 'b>(component: &'b mut Doc<'a>) -> Option<&'b mut Doc<'a>> {
    component.doc("Heightmap").ok().flatten().filter(|heightmap| heightmap.has_text("Id", "Legacy"))
}

/// Reads `HeightmapColumn`, unless it is absent or of a kind whose layout is not known.
fn read_heightmap(components: &mut Doc<'_>) -> Result<Option<Heights>, DecodeError> {
    let Some(component) = components.doc("HeightmapColumn")? else { return Ok(None) };
    component.version(0)?;
    let Some(heightmap) = legacy_heightmap(component) else { return Ok(None) };
    heightmap.version(0)?;
    let data = heightmap.take_bytes("Height")?;
    let reader = &mut Reader::new(&data);
    let heights = codec::read_grid(reader)?;
    reader.finish()?;
    Ok(Some(heights))
}

fn read_section(
    holder: &mut Value<'_>,
    section: &mut Section,
    names: &dyn Names,
) -> Result<Option<BlockHeader>, DecodeError> {
    let holder = match holder {
        Value::Doc(holder) => holder,
        other if other.is_null() => return Ok(None),
        _ => return Err(invalid("it is not a document")),
    };
    holder.version(0)?;
    let Some(components) = holder.doc("Components")? else { return Ok(None) };
    read_data(components, "Fluid", 0..=0, |reader, _| {
        codec::read_fluids(section, reader, Endian::Big, name::read, |name| name::fluid_id(name, names))
    })?;
    read_data(components, "BlockPhysics", 0..=0, |reader, _| Ok(codec::read_support(section, reader)?))?;
    read_data(components, "Environment", 0..=0, |reader, _| {
        section::read_environments(reader, names).map(|own| section.set_environments(own))
    })?;
    read_data(components, "Block", BlockHeader::OLDEST..=BlockHeader::NEWEST, |reader, version| {
        section::read_blocks(section, reader, version, names)
    })
}

/// Takes the `Data` out of a component, if that is there, and has `read` read all of it.
fn read_data<T>(
    components: &mut Doc<'_>,
    key: &str,
    versions: std::ops::RangeInclusive<i32>,
    read: impl FnOnce(&mut Reader<'_>, i32) -> Result<T, DecodeError>,
) -> Result<Option<T>, DecodeError> {
    let Some(component) = components.doc(key)? else { return Ok(None) };
    let whole = || {
        let version = component.version(*versions.end())?;
        if !versions.contains(&version) {
            return Err(invalid(format_args!(
                "Version {version} is from before the game's release; load and save the chunk in the game to convert it"
            )));
        }
        let data = component.take_bytes("Data")?;
        let reader = &mut Reader::new(&data);
        let value = read(reader, version)?;
        reader.finish()?;
        Ok(Some(value))
    };
    whole().map_err(|error| error.within(key))
}
