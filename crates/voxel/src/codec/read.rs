//! Reads the parts of a section.

use std::borrow::Cow;
use std::ops::Range;

use super::{DecodeError, Endian, Reader};
use crate::array::{Width, level_runs};
use crate::palette::Palette;
use crate::spans::Spans;
use crate::{BlockId, CELLS, Filler, Fluid, FluidId, Rotation, Section};

/// A palette as stored: keys by local id, and the array. The stored counts are not trusted.
#[derive(Debug)]
struct RawPalette<'a, K> {
    keys: Vec<Option<K>>,
    width: Width,
    array: Cow<'a, [u8]>,
    /// A reader at the start of the array, which gives errors their offset.
    at: Reader<'a>,
}

impl<'a, K: Copy> RawPalette<'a, K> {
    /// Reads a palette whose keys `key` reads. The empty palette gives `None`.
    fn read(
        reader: &mut Reader<'a>,
        endian: Endian,
        mut key: impl FnMut(&mut Reader<'a>) -> Result<K, DecodeError>,
    ) -> Result<Option<Self>, DecodeError> {
        let width = match reader.u8()? {
            0 => return Ok(None),
            1 => Width::Nibble,
            2 => Width::Byte,
            3 => Width::Short,
            other => return Err(reader.error(format_args!("palette type {other} is unknown"))),
        };
        let mut keys = Vec::with_capacity(width.capacity().min(64));
        for _ in 0..reader.u16(endian)? {
            let local = usize::from(if width == Width::Short { reader.u16(endian)? } else { reader.u8()?.into() });
            if keys.len() <= local {
                keys.resize(local + 1, None);
            }
            if keys[local].replace(key(reader)?).is_some() {
                return Err(reader.error(format_args!("the palette lists local id {local} twice")));
            }
            reader.take(2)?;
        }
        let at = reader.clone();
        let mut array = Cow::Borrowed(reader.take(width.bytes(CELLS))?);
        if (width, endian) == (Width::Short, Endian::Big) {
            for pair in array.to_mut().as_chunks_mut::<2>().0.iter_mut() {
                pair.reverse();
            }
        }
        Ok(Some(Self { keys, width, array, at }))
    }

    fn key(&self, local: u16) -> Result<K, DecodeError> {
        let key = self.keys.get(usize::from(local)).copied().flatten();
        key.ok_or_else(|| self.at.error(format_args!("the palette lacks local id {local}, which is used in the array")))
    }

    /// Visits each run of cells with its key.
    fn runs(&self, mut visit: impl FnMut(Range<usize>, K)) -> Result<(), DecodeError> {
        let mut missing = None;
        self.width.runs(&self.array, |cells, local| match self.keys.get(usize::from(local)) {
            Some(&Some(key)) => visit(cells, key),
            _ => missing = Some(local),
        });
        if let Some(local) = missing {
            self.key(local)?;
        }
        Ok(())
    }
}

/// Reads the block palette, and tells whether it was other than the empty one.
///
/// `id` is asked only for keys that some cell uses.
pub fn read_blocks<'a, K: Copy, E: From<DecodeError>>(
    section: &mut Section,
    reader: &mut Reader<'a>,
    endian: Endian,
    key: impl FnMut(&mut Reader<'a>) -> Result<K, DecodeError>,
    mut id: impl FnMut(K) -> Result<BlockId, E>,
) -> Result<bool, E> {
    let raw = RawPalette::read(reader, endian, key)?;
    section.blocks = match &raw {
        Some(raw) => Palette::from_array(raw.width, &raw.array, |local| id(raw.key(local)?))?,
        None => Palette::uniform(BlockId::EMPTY),
    };
    Ok(raw.is_some())
}

/// Reads the filler palette, whose keys `number` reads.
pub fn read_fillers<'a>(
    section: &mut Section,
    reader: &mut Reader<'a>,
    endian: Endian,
    number: impl Fn(&mut Reader<'a>) -> Result<u32, DecodeError>,
) -> Result<(), DecodeError> {
    section.fillers = read_spans(reader, endian, |reader| {
        let bits = number(reader)?;
        let filler = u16::try_from(bits).ok().and_then(Filler::from_bits);
        filler.ok_or_else(|| reader.error(format_args!("filler {bits} is above 32767")))
    })?;
    Ok(())
}

/// Reads the rotation palette, whose keys `number` reads.
pub fn read_rotations<'a>(
    section: &mut Section,
    reader: &mut Reader<'a>,
    endian: Endian,
    number: impl Fn(&mut Reader<'a>) -> Result<u32, DecodeError>,
) -> Result<(), DecodeError> {
    section.rotations = read_spans(reader, endian, |reader| {
        let index = number(reader)?;
        let rotation = u8::try_from(index).ok().and_then(Rotation::from_index);
        rotation.ok_or_else(|| reader.error(format_args!("rotation {index} is above 63")))
    })?;
    Ok(())
}

fn read_spans<'a, T: Copy + Default + PartialEq>(
    reader: &mut Reader<'a>,
    endian: Endian,
    key: impl FnMut(&mut Reader<'a>) -> Result<T, DecodeError>,
) -> Result<Spans<T>, DecodeError> {
    let mut spans = Spans::default();
    if let Some(raw) = RawPalette::read(reader, endian, key)? {
        raw.runs(|cells, value| spans.push(cells, value))?;
        spans.shrink_to_fit();
    }
    Ok(spans)
}

/// Reads the fluid palette and the levels. A cell is wet only where both say so.
pub fn read_fluids<'a, K: Copy, E: From<DecodeError>>(
    section: &mut Section,
    reader: &mut Reader<'a>,
    endian: Endian,
    key: impl FnMut(&mut Reader<'a>) -> Result<K, DecodeError>,
    mut id: impl FnMut(K) -> Result<FluidId, E>,
) -> Result<(), E> {
    let raw = RawPalette::read(reader, endian, key)?;
    let levels = if reader.flag()? { Some(reader.take(CELLS / 2)?) } else { None };
    section.fluids = Spans::default();
    let (Some(raw), Some(levels)) = (raw, levels) else { return Ok(()) };

    let keys = raw.keys.iter().map(|key| key.map(&mut id).transpose()).collect::<Result<_, _>>()?;
    let mut ids = Vec::new();
    RawPalette { keys, width: raw.width, array: raw.array, at: raw.at }.runs(|cells, id| ids.push((cells.end, id)))?;
    let mut ids = ids.as_slice();
    level_runs(levels, |mut cells, level| {
        while !cells.is_empty()
            && let [(end, id), later @ ..] = ids
        {
            let shared = cells.start..cells.end.min(*end);
            cells.start = shared.end;
            if shared.end == *end {
                ids = later;
            }
            section.fluids.push(shared, Fluid::new(*id, level as u8));
        }
    });
    section.fluids.shrink_to_fit();
    Ok(())
}

/// Reads a flag and, if it is set, the support values.
pub fn read_support(section: &mut Section, reader: &mut Reader<'_>) -> Result<(), DecodeError> {
    section.support = Spans::default();
    if reader.flag()? {
        Width::Nibble.runs(reader.take(CELLS / 2)?, |cells, value| section.support.push(cells, value as u8));
        section.support.shrink_to_fit();
    }
    Ok(())
}

/// Reads the ticking bits of a save: their count, the number of words, and the words.
pub fn read_ticking(section: &mut Section, reader: &mut Reader<'_>) -> Result<(), DecodeError> {
    reader.take(2)?;
    let words = usize::from(reader.u16(Endian::Big)?);
    if words > CELLS / 64 {
        return Err(reader.error(format_args!("{words} words of ticking bits are more than a section has")));
    }
    section.ticking = Spans::default();
    for (index, &word) in reader.take(words * 8)?.as_chunks().0.iter().enumerate() {
        let mut word = u64::from_be_bytes(word);
        while word != 0 {
            let cell = index * 64 + word.trailing_zeros() as usize;
            section.ticking.push(cell..cell + 1, true);
            word &= word - 1;
        }
    }
    section.ticking.shrink_to_fit();
    Ok(())
}

/// Reads the runs of one stack, and gives `visit` each run's last local y and its number.
pub fn read_environment_stack(
    reader: &mut Reader<'_>,
    mut visit: impl FnMut(u8, u32) -> Option<()>,
) -> Result<(), DecodeError> {
    let boundaries = reader.u8()?;
    let tops = reader.take(boundaries.into())?;
    if !tops.is_sorted_by(|a, b| a < b) || tops.last().is_some_and(|&top| top > 30) {
        return Err(reader.error("environment runs must end at rising heights from 0 to 30"));
    }
    for &last_y in tops.iter().chain(&[31]) {
        let number = reader.varint()?;
        visit(last_y, number).ok_or_else(|| reader.error(format_args!("environment {number} is not listed")))?;
    }
    Ok(())
}
