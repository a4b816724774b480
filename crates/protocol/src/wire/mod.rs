//! The byte encoding. These items are public only so that public traits can name them; the module is private.

mod reader;
mod types;
mod writer;

pub(crate) use reader::Reader;
pub(crate) use writer::Writer;

use crate::DecodeError;

/// The outcome of reading. The error is boxed, so that each of the thousands of `?` in generated code is one branch.
pub(crate) type Read<T> = Result<T, Box<DecodeError>>;

/// The greatest length of a text, list or map for which the schema gives none.
pub(crate) const DEFAULT_LIMIT: usize = 4_096_000;

/// What the schema says about a variable-size field.
pub struct FieldSpec {
    pub(crate) name: &'static str,
    pub(crate) max: usize,
    pub(crate) ascii: bool,
}

/// The items of lists and maps have the default limits.
const ITEM: FieldSpec = FieldSpec { name: "", max: DEFAULT_LIMIT, ascii: false };

/// A value with a byte encoding.
pub trait Wire: Sized {
    /// The fewest bytes that a value takes; for a constant-size type, its size.
    const MIN_SIZE: usize;

    /// Appends the value.
    fn write(&self, w: &mut Writer<'_>);

    /// Reads a value.
    fn read(r: &mut Reader<'_>) -> Read<Self>;

    /// Appends the value under a field's own limits.
    fn write_field(&self, w: &mut Writer<'_>, _: &FieldSpec) {
        self.write(w);
    }

    /// Reads a value under a field's own limits.
    fn read_field(r: &mut Reader<'_>, _: &FieldSpec) -> Read<Self> {
        Self::read(r)
    }
}

/// A cursor over a record's slots. A slot is the `i32` offset of one variable-size field, counted from the end of the
/// slots. A record with only one such field has no slots.
pub(crate) struct Slots {
    /// The position of the next slot.
    next: usize,
    /// The position at which the slots end and the variable-size fields begin.
    block: usize,
}

impl Slots {
    fn new(start: usize, fields: usize) -> Self {
        Self { next: start, block: start + if fields > 1 { 4 * fields } else { 0 } }
    }

    fn take(&mut self) -> Option<usize> {
        if self.next >= self.block {
            return None;
        }
        self.next += 4;
        Some(self.next - 4)
    }
}
