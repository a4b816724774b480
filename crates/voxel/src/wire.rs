//! Sections and columns as packets, and back.
//!
//! A server sends [`column_frame`] once, then [`section_frames`] for each section. The frames hold
//! no spare capacity, so they can be cached and shared between viewers until the section changes.
//! A client fills a [`Section`] with the `decode_` functions.

use std::cell::RefCell;

use hylith_protocol::packets::{SetChunk, SetChunkEnvironments, SetColumn, SetFluids};
use hylith_protocol::{EncodeError, Frames, Packet};

pub use crate::codec::DecodeError;
use crate::codec::{self, Endian::Little, Reader};
use crate::{
    BlockId, ChunkPos, Column, EnvironmentId, Environments, EnvironmentsBuilder, FOOTPRINT, FluidId, Section,
    SectionPos,
};

/// The height that packets give a stack in which no block counts.
pub const NO_HEIGHT: i32 = i32::MIN;

/// Builds all that a client needs of a section: `SetChunk`, `SetFluids` if it is wet, and
/// `SetChunkEnvironments`.
pub fn section_frames(pos: SectionPos, section: &Section) -> Result<Frames, EncodeError> {
    let fluids = if section.has_fluid() { set_fluids_frame(pos, section)? } else { Frames::default() };
    Ok(Frames::concat([set_chunk_frame(pos, section)?, fluids, set_environments_frame(pos, section)?]))
}

/// Builds `SetColumn`, which carries the heights and tints.
pub fn column_frame(pos: ChunkPos, column: &Column) -> Result<Frames, EncodeError> {
    frame::<SetColumn>(|out| {
        write_i32s(out, [pos.x, pos.z]);
        write_i32s(out, (0..FOOTPRINT as i32).map(|at| column.height(at, at >> 5).unwrap_or(NO_HEIGHT)));
        write_sized(out, |out| codec::write_grid(out, &column.tints().map(u32::to_le_bytes)));
    })
}

/// Builds `SetChunkTintmap`, for tints that change after the column was sent.
pub fn tint_frame(pos: ChunkPos, column: &Column) -> Result<Frames, EncodeError> {
    frame::<hylith_protocol::packets::SetChunkTintmap>(|out| {
        write_i32s(out, [pos.x, pos.z]);
        write_sized(out, |out| codec::write_grid(out, &column.tints().map(u32::to_le_bytes)));
    })
}

/// Builds `SetChunk` alone: blocks, fillers and rotations. The client works out the light.
pub fn set_chunk_frame(pos: SectionPos, section: &Section) -> Result<Frames, EncodeError> {
    frame::<SetChunk>(|out| {
        // The optional fields are localLight, globalLight and data: their bits, then their offsets.
        let (present, data_offset) = if section.is_air() { (0b001, -1) } else { (0b101, 2) };
        out.push(present);
        write_i32s(out, [pos.x, pos.y, pos.z, 0, -1, data_offset]);
        write_sized(out, |out| out.push(0));
        if !section.is_air() {
            write_sized(out, |out| {
                codec::write_blocks(section, out, Little, |id, out| write_key(id.0, out));
                codec::write_fillers(section, out, Little, write_key);
                codec::write_rotations(section, out, Little, write_key);
            });
        }
    })
}

/// Builds `SetFluids` alone. For a dry section it tells the client that all fluid is gone.
pub fn set_fluids_frame(pos: SectionPos, section: &Section) -> Result<Frames, EncodeError> {
    frame::<SetFluids>(|out| {
        out.push(1);
        write_i32s(out, [pos.x, pos.y, pos.z]);
        write_sized(out, |out| codec::write_fluids(section, out, Little, |id, out| write_key(id.0, out)));
    })
}

/// Builds `SetChunkEnvironments` alone.
pub fn set_environments_frame(pos: SectionPos, section: &Section) -> Result<Frames, EncodeError> {
    frame::<SetChunkEnvironments>(|out| {
        write_i32s(out, [pos.x, pos.y, pos.z]);
        write_sized(out, |out| match section.environments().only() {
            Some(id) => {
                out.push(0);
                codec::write_varint(out, id.0);
            }
            None => {
                out.push(1);
                codec::write_environment_stacks(section.environments(), out, |id| id.0);
            }
        });
    })
}

/// Replaces a section's blocks with those in `SetChunk.data`, which is absent for air.
///
/// On an error the section is unchanged.
pub fn decode_blocks(section: &mut Section, data: Option<&[u8]>) -> Result<(), DecodeError> {
    let mut new = Section::new();
    if let Some(data) = data {
        let reader = &mut Reader::new(data);
        codec::read_blocks(&mut new, reader, Little, read_key, |id| Ok::<_, DecodeError>(BlockId(id)))?;
        codec::read_fillers(&mut new, reader, Little, read_key)?;
        codec::read_rotations(&mut new, reader, Little, read_key)?;
        reader.finish()?;
    }
    (section.blocks, section.fillers, section.rotations) = (new.blocks, new.fillers, new.rotations);
    Ok(())
}

/// Replaces a section's fluids with those in `SetFluids.data`. Absent data means dry.
///
/// On an error the section is unchanged.
pub fn decode_fluids(section: &mut Section, data: Option<&[u8]>) -> Result<(), DecodeError> {
    let mut new = Section::new();
    if let Some(data) = data {
        let reader = &mut Reader::new(data);
        codec::read_fluids(&mut new, reader, Little, read_key, |id| Ok::<_, DecodeError>(FluidId(id)))?;
        reader.finish()?;
    }
    section.fluids = new.fluids;
    Ok(())
}

/// Replaces a section's environments with those in `SetChunkEnvironments.environments`.
///
/// On an error the section is unchanged.
pub fn decode_environments(section: &mut Section, data: &[u8]) -> Result<(), DecodeError> {
    let reader = &mut Reader::new(data);
    let environments = if reader.flag()? {
        let mut builder = EnvironmentsBuilder::default();
        for _ in 0..FOOTPRINT {
            codec::read_environment_stack(reader, |last_y, id| {
                builder.push(last_y, EnvironmentId(id));
                Some(())
            })?;
        }
        builder.finish()
    } else {
        Environments::uniform(EnvironmentId(reader.varint()?))
    };
    reader.finish()?;
    section.set_environments(environments);
    Ok(())
}

/// Makes a column of air with the heights and tints of a `SetColumn`.
pub fn decode_column(packet: &SetColumn) -> Result<Column, DecodeError> {
    let reader = &mut Reader::new(&packet.tintmap);
    let tints = codec::read_grid(reader)?.map(u32::from_le_bytes);
    reader.finish()?;
    let mut column = Column::new();
    column.set_tints(&tints);
    column.set_heights(|x, z| packet.heightmap.get(crate::footprint_index(x, z)).copied().filter(|&y| y != NO_HEIGHT));
    Ok(column)
}

fn frame<P: Packet>(write: impl FnOnce(&mut Vec<u8>)) -> Result<Frames, EncodeError> {
    thread_local! {
        /// A buffer that is reused for every frame that this thread builds.
        static PAYLOAD: RefCell<Vec<u8>> = const { RefCell::new(Vec::new()) };
    }
    PAYLOAD.with_borrow_mut(|payload| {
        payload.clear();
        write(payload);
        Frames::from_payload::<P>(payload)
    })
}

/// Writes bytes, preceded by their length as a varint.
fn write_sized(out: &mut Vec<u8>, write: impl FnOnce(&mut Vec<u8>)) {
    // Three bytes are reserved for the length. That is exact for any data with a cell array in it, so large data never
    // has to be moved.
    const RESERVED_BYTES: usize = 3;
    let start = out.len();
    out.extend([0; RESERVED_BYTES]);
    write(out);
    let mut length = Vec::with_capacity(5);
    codec::write_varint(&mut length, (out.len() - start - RESERVED_BYTES) as u32);
    out.splice(start..start + RESERVED_BYTES, length);
}

fn write_i32s(out: &mut Vec<u8>, values: impl IntoIterator<Item = i32>) {
    for value in values {
        out.extend_from_slice(&value.to_le_bytes());
    }
}

fn write_key(key: impl Into<u32>, out: &mut Vec<u8>) {
    out.extend(key.into().to_le_bytes());
}

fn read_key(reader: &mut Reader<'_>) -> Result<u32, DecodeError> {
    let key = i32::from_le_bytes(reader.array()?);
    key.try_into().map_err(|_| reader.error(format_args!("the palette value {key} is negative")))
}
