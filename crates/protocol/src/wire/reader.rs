//! Reads a payload, within limits of depth and memory.

use super::{FieldSpec, Read, Slots, Wire};
use crate::{Budget, DecodeError, Fault};

/// How deeply records may nest. The game's own data stays below ten levels.
const MAX_DEPTH: usize = 48;
/// A decoded value may take this much memory for each byte of its payload: an absent record takes a slot of four
/// bytes on the wire and several hundred in memory.
const MEMORY_PER_BYTE: usize = 128;
/// The memory that a decoded value may take on top of that, however small its payload.
const MEMORY_FLOOR: usize = 256 << 10;

/// A cursor over a payload.
pub struct Reader<'a> {
    data: &'a [u8],
    offset: usize,
    depth: usize,
    remaining: Budget,
    /// The record or field that is being read, for errors.
    place: &'static str,
}

/// A run of bits, the first in the lowest place.
#[derive(Clone, Copy)]
pub(crate) struct Bits(u128);

impl Bits {
    pub(crate) fn get(self, index: usize) -> bool {
        self.0 >> index & 1 == 1
    }
}

impl<'a> Reader<'a> {
    /// Reads one value that fills `data` exactly, and tells how much of the budget's memory it has taken.
    pub(crate) fn whole<T: Wire>(data: &'a [u8], budget: Budget) -> Result<(T, usize), DecodeError> {
        let mut value = None;
        let memory = Self::run(data, budget, &mut |reader| T::read(reader).map(|read| value = Some(read)))?;
        value.map(|value| (value, memory)).ok_or(DecodeError { place: "", offset: 0, fault: Fault::Truncated })
    }

    /// The part of [`Reader::whole`] that is compiled once for all types.
    fn run(data: &'a [u8], budget: Budget, read: &mut dyn FnMut(&mut Self) -> Read<()>) -> Result<usize, DecodeError> {
        let memory = data.len().saturating_mul(MEMORY_PER_BYTE).saturating_add(MEMORY_FLOOR).min(budget.memory);
        let mut reader = Self { data, offset: 0, depth: 0, remaining: Budget { memory, ..budget }, place: "" };
        reader.charge(data.len(), 1).and_then(|()| read(&mut reader)).map_err(|error| *error)?;
        if reader.offset < data.len() {
            return Err(*reader.error(Fault::TrailingBytes));
        }
        Ok(memory - reader.remaining.memory)
    }

    #[cold]
    pub(crate) fn error(&self, fault: Fault) -> Box<DecodeError> {
        Box::new(DecodeError { place: self.place, offset: self.offset, fault })
    }

    /// The error for a number that the enum or union `name` does not have.
    #[cold]
    pub(crate) fn unknown_member(&self, name: &'static str, number: u32) -> Box<DecodeError> {
        Box::new(DecodeError { place: name, offset: self.offset, fault: Fault::UnknownMember(number) })
    }

    /// Begins a nested record, and checks the depth.
    pub(crate) fn enter(&mut self, record: &'static str) -> Read<()> {
        self.place = record;
        self.depth += 1;
        if self.depth > MAX_DEPTH { Err(self.error(Fault::TooDeep)) } else { Ok(()) }
    }

    pub(crate) fn leave(&mut self) {
        self.depth -= 1;
    }

    // This crate is optimised for size, so without forced inlining each number would cost several function calls.

    #[inline(always)]
    pub(super) fn rest(&self) -> &'a [u8] {
        &self.data[self.offset..]
    }

    #[inline(always)]
    pub(super) fn take(&mut self, count: usize) -> Read<&'a [u8]> {
        let bytes = self.rest().get(..count).ok_or_else(|| self.error(Fault::Truncated))?;
        self.offset += count;
        Ok(bytes)
    }

    #[inline(always)]
    pub(super) fn array<const N: usize>(&mut self) -> Read<[u8; N]> {
        let bytes = *self.rest().first_chunk().ok_or_else(|| self.error(Fault::Truncated))?;
        self.offset += N;
        Ok(bytes)
    }

    pub(crate) fn varint(&mut self) -> Read<u32> {
        let mut number = 0u64;
        for shift in [0, 7, 14, 21, 28] {
            let [byte] = self.array()?;
            number |= u64::from(byte & 0x7f) << shift;
            if byte < 0x80 {
                let shortest = byte != 0 || shift == 0;
                if shortest && number < 1 << 31 {
                    return Ok(number as u32);
                }
                break;
            }
        }
        Err(self.error(Fault::BadVarint))
    }

    /// Reads a count, and checks it against the field's limit and against the bytes left.
    pub(super) fn count(&mut self, limit: usize, min_item_size: usize) -> Read<usize> {
        let length = self.varint()? as usize;
        if length > limit {
            return Err(self.error(Fault::TooLong { length, limit }));
        }
        if length.saturating_mul(min_item_size) > self.rest().len() {
            return Err(self.error(Fault::Truncated));
        }
        Ok(length)
    }

    /// Accounts for memory that is about to be allocated.
    pub(super) fn charge(&mut self, count: usize, size: usize) -> Read<()> {
        let remaining = self.remaining.memory.checked_sub(count.saturating_mul(size));
        self.remaining.memory = remaining.ok_or_else(|| self.error(Fault::TooLarge))?;
        Ok(())
    }

    /// Accounts for the items of a list or map.
    pub(super) fn charge_items(&mut self, count: usize, size: usize) -> Read<()> {
        self.remaining.items = self.remaining.items.checked_sub(count).ok_or_else(|| self.error(Fault::TooMany))?;
        self.charge(count, size)
    }

    pub(crate) fn bits(&mut self, count: usize) -> Read<Bits> {
        let bytes = self.take(count.div_ceil(8))?;
        Ok(Bits(bytes.iter().rev().fold(0, |word, &byte| word << 8 | u128::from(byte))))
    }

    /// Reads an enum's number, which takes `size` bytes.
    pub(crate) fn member(&mut self, size: usize) -> Read<u32> {
        Ok(self.bits(8 * size)?.0 as u32)
    }

    pub(super) fn text(&self, bytes: &[u8], ascii: bool) -> Read<String> {
        if ascii && !bytes.is_ascii() {
            return Err(self.error(Fault::NotAscii));
        }
        str::from_utf8(bytes).map(str::to_owned).map_err(|_| self.error(Fault::NotUtf8))
    }

    pub(crate) fn fixed_ascii(&mut self, size: usize) -> Read<String> {
        let bytes = self.take(size)?;
        self.text(&bytes[..bytes.iter().position(|&byte| byte == 0).unwrap_or(size)], true)
    }

    // The methods that read one field write it in place, and are never inlined. That keeps each record's generated code
    // to a call for each field, which is most of what the crate takes to compile.

    /// Reads a constant-size field.
    #[inline(never)]
    pub(crate) fn value<T: Wire>(&mut self, field: &mut T) -> Read<()> {
        *field = T::read(self)?;
        Ok(())
    }

    /// Reads an optional constant-size field, which takes its room even when absent.
    #[inline(never)]
    pub(crate) fn cell<T: Wire>(&mut self, field: &mut Option<T>, present: bool) -> Read<()> {
        if present {
            *field = Some(T::read(self)?);
        } else {
            self.take(T::MIN_SIZE)?;
        }
        Ok(())
    }

    pub(crate) fn slots(&mut self, fields: usize) -> Read<Slots> {
        let slots = Slots::new(self.offset, fields);
        self.take(slots.block - slots.next)?;
        Ok(slots)
    }

    #[inline(never)]
    pub(crate) fn field<T: Wire>(&mut self, field: &mut T, slots: &mut Slots, spec: &FieldSpec) -> Read<()> {
        self.check_slot(slots, spec, true)?;
        *field = T::read_field(self, spec)?;
        Ok(())
    }

    #[inline(never)]
    pub(crate) fn optional_field<T: Wire>(
        &mut self,
        field: &mut Option<T>,
        slots: &mut Slots,
        spec: &FieldSpec,
        present: bool,
    ) -> Read<()> {
        self.check_slot(slots, spec, present)?;
        if present {
            *field = Some(T::read_field(self, spec)?);
        }
        Ok(())
    }

    /// Checks that a field's slot points at the reader's position, or holds -1 for an absent field.
    fn check_slot(&mut self, slots: &mut Slots, spec: &FieldSpec, present: bool) -> Read<()> {
        self.place = spec.name;
        let Some(&bytes) = slots.take().and_then(|at| self.data[at..].first_chunk()) else { return Ok(()) };
        let found = i32::from_le_bytes(bytes);
        let wanted = if present { (self.offset - slots.block) as i64 } else { -1 };
        if i64::from(found) == wanted { Ok(()) } else { Err(self.error(Fault::BadSlot(found))) }
    }
}
