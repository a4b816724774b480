//! The byte strings of a section: `Block`, `Fluid` and `Environment`.

use hylith_voxel::codec::{self, Endian::Big, Reader};
use hylith_voxel::{Environments, EnvironmentsBuilder, FOOTPRINT, Section};
use rustc_hash::FxHashMap;

use super::name::{self, NameWriter};
use super::{DEFAULT_MIGRATION_COUNT, DecodeError, invalid};
use crate::Names;

/// What a section's `Block` holds beside its cells.
#[derive(Clone, Copy, Debug)]
pub(super) struct BlockHeader {
    pub(super) version: i32,
    /// How many block migrations, which rename blocks, have been applied to the section.
    migration_count: u32,
    /// The section had light, which is not kept, so the game must compute it again.
    relight: bool,
}

impl BlockHeader {
    /// The oldest version of a section's `Block` that is read.
    pub(super) const OLDEST: i32 = 6;
    /// The newest version that is read.
    pub(super) const NEWEST: i32 = 7;

    pub(super) fn new(version: i32, names: &dyn Names) -> Self {
        let count = names.migration_count();
        Self { version, migration_count: if count == 0 { DEFAULT_MIGRATION_COUNT } else { count }, relight: false }
    }
}

pub(super) fn read_blocks(
    section: &mut Section,
    reader: &mut Reader<'_>,
    version: i32,
    names: &dyn Names,
) -> Result<BlockHeader, DecodeError> {
    let stored_count = u32::try_from(i32::from_be_bytes(reader.array()?));
    let stored_count = stored_count.map_err(|_| invalid("the migration count is negative"))?;
    let migration_count = stored_count.max(names.migration_count());
    let id = |name| {
        let name = if stored_count < migration_count { names.migrate(name, stored_count) } else { name.into() };
        name::block_id(&name, names)
    };
    if codec::read_blocks(section, reader, Big, name::read, id)? {
        codec::read_ticking(section, reader)?;
    }
    codec::read_fillers(section, reader, Big, |reader| reader.u16(Big).map(u32::from))?;
    codec::read_rotations(section, reader, Big, |reader| reader.u8().map(u32::from))?;

    let mut relight = false;
    for _local_then_global in 0..2 {
        relight |= reader.u16(Big)? != 0;
        if reader.flag()? {
            // Writers disagree on the byte order of the length, and the tree says where it ends.
            reader.take(4)?;
            skip_light_node(reader, 0)?;
            relight = true;
        }
    }
    relight |= reader.array()? != [0; 4];
    if version >= 7 {
        reader.take(8)?;
    }
    Ok(BlockHeader { version, migration_count, relight })
}

fn skip_light_node(reader: &mut Reader<'_>, depth: u8) -> Result<(), codec::DecodeError> {
    let mask = reader.u8()?;
    if mask == 0 {
        return reader.take(16).map(drop);
    }
    if depth == 4 {
        return Err(reader.error("the light tree is too deep"));
    }
    (0..8).try_for_each(|child| match mask >> child & 1 {
        1 => skip_light_node(reader, depth + 1),
        _ => reader.take(2).map(drop),
    })
}

pub(super) fn write_blocks(section: &Section, header: BlockHeader, names: &mut NameWriter<'_>) -> Vec<u8> {
    let mut out = header.migration_count.to_be_bytes().to_vec();
    // An all-air section is written as an empty palette, but that form cannot hold ticking bits.
    if section.is_air() && section.ticking_cells().next().is_none() {
        out.push(0);
    } else {
        codec::write_blocks(section, &mut out, Big, |id, out| names.block(id, out));
        codec::write_ticking(section, &mut out);
    }
    codec::write_fillers(section, &mut out, Big, |bits, out| out.extend(bits.to_be_bytes()));
    codec::write_rotations(section, &mut out, Big, |index, out| out.push(index));
    // No light trees. Light counts as stale when its counter is ahead of its change id.
    let counter = header.relight.into();
    out.extend([0, 0, 0, 0, 0, 0, 0, counter, 0, counter]);
    if header.version >= 7 {
        out.extend([0; 8]);
    }
    out
}

pub(super) fn read_environments(reader: &mut Reader<'_>, names: &dyn Names) -> Result<Environments, DecodeError> {
    let table = (0..reader.varint()?).map(|_| name::read_environment(reader, names)).collect::<Result<Vec<_>, _>>()?;
    let listed = |number: u32| table.get(number as usize).copied();
    let mut builder = EnvironmentsBuilder::default();
    let mut read_stack = |reader: &mut Reader<'_>| {
        codec::read_environment_stack(reader, |last_y, number| listed(number).map(|id| builder.push(last_y, id)))
    };
    match reader.u8()? {
        0 => {
            let id = listed(reader.varint()?).ok_or_else(|| reader.error("the environment is not listed"))?;
            return Ok(Environments::uniform(id));
        }
        1 => (0..FOOTPRINT).try_for_each(|_| read_stack(reader))?,
        2 => {
            let count = reader.varint()? as usize;
            if !(1..=FOOTPRINT).contains(&count) {
                return Err(reader.error(format_args!("{count} different stacks cannot fill a section")).into());
            }
            let mut stacks = Vec::with_capacity(count);
            for _ in 0..count {
                stacks.push(reader.clone());
                codec::read_environment_stack(reader, |_, _| Some(()))?;
            }
            let bits = count.next_power_of_two().ilog2() as usize;
            let packed = reader.take(FOOTPRINT * bits / 8)?;
            for stack in 0..FOOTPRINT {
                let number = (stack * bits..(stack + 1) * bits)
                    .fold(0, |number, bit| number << 1 | usize::from(packed[bit / 8] >> (7 - bit % 8) & 1));
                let start = stacks.get(number).ok_or_else(|| reader.error("a stack of environments is not listed"))?;
                read_stack(&mut start.clone())?;
            }
        }
        mode => return Err(reader.error(format_args!("environment mode {mode} is unknown")).into()),
    }
    Ok(builder.finish())
}

pub(super) fn write_environments(environments: &Environments, names: &mut NameWriter<'_>) -> Vec<u8> {
    let (mut numbers, mut table) = (FxHashMap::default(), Vec::new());
    let mut number = |id| {
        let next = numbers.len() as u32;
        *numbers.entry(id).or_insert_with(|| {
            names.environment(id, &mut table);
            next
        })
    };
    let mut cells = vec![u8::from(environments.only().is_none())];
    match environments.only() {
        Some(id) => codec::write_varint(&mut cells, number(id)),
        None => codec::write_environment_stacks(environments, &mut cells, number),
    }
    let mut count = Vec::new();
    codec::write_varint(&mut count, numbers.len() as u32);
    [count, table, cells].concat()
}
