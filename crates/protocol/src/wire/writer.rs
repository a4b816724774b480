//! Writes a payload.

use super::{FieldSpec, Slots, Wire};
use crate::{EncodeError, Fault};

/// Appends to a buffer, and remembers the first rule that a value broke.
pub struct Writer<'a> {
    pub(super) out: &'a mut Vec<u8>,
    place: &'static str,
    error: Option<EncodeError>,
}

impl<'a> Writer<'a> {
    /// Runs `write` on the end of `out`, and leaves `out` as it was if that fails.
    pub(crate) fn append(out: &'a mut Vec<u8>, write: &dyn Fn(&mut Self)) -> Result<(), EncodeError> {
        let start = out.len();
        let mut writer = Self { out, place: "", error: None };
        write(&mut writer);
        if let Some(error) = writer.error {
            writer.out.truncate(start);
            return Err(error);
        }
        Ok(())
    }

    #[cold]
    pub(super) fn fail(&mut self, fault: Fault) {
        self.error.get_or_insert(EncodeError { place: self.place, fault });
    }

    /// Names the record or field that is being written, for errors.
    pub(crate) fn at(&mut self, place: &'static str) {
        self.place = place;
    }

    #[inline(never)]
    pub(crate) fn bytes(&mut self, bytes: &[u8]) {
        self.out.extend_from_slice(bytes);
    }

    pub(crate) fn varint(&mut self, mut number: usize) {
        while number > 0x7f {
            self.out.push(number as u8 | 0x80);
            number >>= 7;
        }
        self.out.push(number as u8);
    }

    pub(super) fn count(&mut self, length: usize, limit: usize) {
        if length > limit {
            self.fail(Fault::TooLong { length, limit });
        }
        self.varint(length);
    }

    #[inline(never)]
    pub(crate) fn bits(&mut self, flags: &[bool]) {
        for group in flags.chunks(8) {
            self.out.push(group.iter().rev().fold(0, |byte, &flag| byte << 1 | u8::from(flag)));
        }
    }

    pub(crate) fn fixed_ascii(&mut self, text: &str, size: usize) {
        if text.len() > size {
            return self.fail(Fault::TooLong { length: text.len(), limit: size });
        }
        if !text.is_ascii() || text.contains('\0') {
            self.fail(Fault::NotAscii);
        }
        self.bytes(text.as_bytes());
        self.zeros(size - text.len());
    }

    /// Writes an optional constant-size field, which takes its room even when absent.
    pub(crate) fn cell<T: Wire>(&mut self, value: Option<&T>) {
        match value {
            Some(value) => value.write(self),
            None => self.zeros(T::MIN_SIZE),
        }
    }

    /// Leaves room for the offsets of `fields` variable-size fields.
    pub(crate) fn slots(&mut self, fields: usize) -> Slots {
        let slots = Slots::new(self.out.len(), fields);
        self.zeros(slots.block - slots.next);
        slots
    }

    #[inline(never)]
    pub(crate) fn field<T: Wire>(&mut self, slots: &mut Slots, spec: &FieldSpec, value: Option<&T>) {
        self.place = spec.name;
        self.fill_slot(slots, value.is_some());
        if let Some(value) = value {
            value.write_field(self, spec);
        }
    }

    pub(crate) fn fill_slot(&mut self, slots: &mut Slots, present: bool) {
        if let Some(at) = slots.take() {
            let offset = if present { (self.out.len() - slots.block) as i32 } else { -1 };
            self.out[at..at + 4].copy_from_slice(&offset.to_le_bytes());
        }
    }

    fn zeros(&mut self, count: usize) {
        self.out.resize(self.out.len() + count, 0);
    }
}
