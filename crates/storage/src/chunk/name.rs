//! Names inside byte strings: a big-endian length, then UTF-8.

use std::borrow::Cow;

use hylith_voxel::codec::{self, Endian, Reader};
use hylith_voxel::{BlockId, EnvironmentId, FluidId};

use super::{DecodeError, EncodeError};
use crate::Names;

/// The name of block 0 and of fluid 0.
const EMPTY: &str = "Empty";
/// The name of environment 0.
const UNKNOWN: &str = "Unknown";

pub(super) fn read<'a>(reader: &mut Reader<'a>) -> Result<&'a str, codec::DecodeError> {
    let len = reader.u16(Endian::Big)?;
    str::from_utf8(reader.take(len.into())?).map_err(|_| reader.error("a name is not UTF-8"))
}

pub(super) fn block_id(name: &str, names: &dyn Names) -> Result<BlockId, DecodeError> {
    Ok(if name == EMPTY { BlockId::EMPTY } else { names.block_id(name)? })
}

pub(super) fn fluid_id(name: &str, names: &dyn Names) -> Result<FluidId, DecodeError> {
    Ok(if name == EMPTY { FluidId::EMPTY } else { names.fluid_id(name)? })
}

pub(super) fn read_environment(reader: &mut Reader<'_>, names: &dyn Names) -> Result<EnvironmentId, DecodeError> {
    let name = read(reader)?;
    Ok(if name == UNKNOWN { EnvironmentId::UNKNOWN } else { names.environment_id(name)? })
}

/// Writes names, and remembers the first id that has none.
pub(super) struct NameWriter<'a> {
    pub(super) names: &'a dyn Names,
    error: Option<EncodeError>,
}

impl<'a> NameWriter<'a> {
    pub(super) fn new(names: &'a dyn Names) -> Self {
        Self { names, error: None }
    }

    pub(super) fn block(&mut self, id: BlockId, out: &mut Vec<u8>) {
        let name = if id == BlockId::EMPTY { Some(EMPTY.into()) } else { self.names.block_name(id) };
        self.write("block", id.0, name, out);
    }

    pub(super) fn fluid(&mut self, id: FluidId, out: &mut Vec<u8>) {
        let name = if id == FluidId::EMPTY { Some(EMPTY.into()) } else { self.names.fluid_name(id) };
        self.write("fluid", id.0, name, out);
    }

    pub(super) fn environment(&mut self, id: EnvironmentId, out: &mut Vec<u8>) {
        let name = if id == EnvironmentId::UNKNOWN { Some(UNKNOWN.into()) } else { self.names.environment_name(id) };
        self.write("environment", id.0, name, out);
    }

    fn write(&mut self, kind: &'static str, id: u32, name: Option<Cow<'_, str>>, out: &mut Vec<u8>) {
        match name.filter(|name| name.len() <= u16::MAX.into()) {
            Some(name) => {
                out.extend((name.len() as u16).to_be_bytes());
                out.extend_from_slice(name.as_bytes());
            }
            None => _ = self.error.get_or_insert(EncodeError::Unnamed { kind, id }),
        }
    }

    pub(super) fn finish(self) -> Result<(), EncodeError> {
        self.error.map_or(Ok(()), Err)
    }
}
