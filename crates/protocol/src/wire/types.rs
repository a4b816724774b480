//! The encodings of numbers, text and collections.

use std::collections::HashSet;
use std::ops::Range;

use bytes::Bytes;
use uuid::Uuid;

use super::{FieldSpec, ITEM, Read, Reader, Wire, Writer};
use crate::Fault;

macro_rules! numbers {
    ($($ty:ty: $valid:expr),*) => {$(
        impl Wire for $ty {
            const MIN_SIZE: usize = size_of::<$ty>();

            fn write(&self, w: &mut Writer<'_>) {
                if !$valid(*self) {
                    w.fail(Fault::NotFinite);
                }
                w.bytes(&self.to_le_bytes());
            }

            #[inline(always)]
            fn read(r: &mut Reader<'_>) -> Read<Self> {
                let value = Self::from_le_bytes(r.array()?);
                if $valid(value) { Ok(value) } else { Err(r.error(Fault::NotFinite)) }
            }
        }
    )*};
}

fn always<T>(_: T) -> bool {
    true
}

numbers!(i8: always, i16: always, i32: always, i64: always, f32: f32::is_finite, f64: f64::is_finite);

impl Wire for bool {
    const MIN_SIZE: usize = 1;

    fn write(&self, w: &mut Writer<'_>) {
        w.bits(&[*self]);
    }

    fn read(r: &mut Reader<'_>) -> Read<Self> {
        Ok(r.array()? != [0])
    }
}

impl Wire for Uuid {
    const MIN_SIZE: usize = 16;

    fn write(&self, w: &mut Writer<'_>) {
        w.bytes(self.as_bytes());
    }

    fn read(r: &mut Reader<'_>) -> Read<Self> {
        r.array().map(Self::from_bytes)
    }
}

impl<T: Wire + Copy + Default, const N: usize> Wire for [T; N] {
    const MIN_SIZE: usize = N * T::MIN_SIZE;

    fn write(&self, w: &mut Writer<'_>) {
        for item in self {
            item.write(w);
        }
    }

    fn read(r: &mut Reader<'_>) -> Read<Self> {
        let mut items = [T::default(); N];
        for item in &mut items {
            *item = T::read(r)?;
        }
        Ok(items)
    }
}

impl<T: Wire> Wire for Box<T> {
    const MIN_SIZE: usize = T::MIN_SIZE;

    fn write(&self, w: &mut Writer<'_>) {
        T::write(self, w);
    }

    fn read(r: &mut Reader<'_>) -> Read<Self> {
        r.charge(1, size_of::<T>())?;
        T::read(r).map(Self::new)
    }
}

/// The part of [`Wire`] that is the same for every type that starts with a count.
macro_rules! counted {
    () => {
        const MIN_SIZE: usize = 1;

        fn write(&self, w: &mut Writer<'_>) {
            self.write_field(w, &ITEM);
        }

        fn read(r: &mut Reader<'_>) -> Read<Self> {
            Self::read_field(r, &ITEM)
        }
    };
}

impl Wire for String {
    counted!();

    fn write_field(&self, w: &mut Writer<'_>, spec: &FieldSpec) {
        if spec.ascii && !self.is_ascii() {
            w.fail(Fault::NotAscii);
        }
        w.count(self.len(), spec.max);
        w.bytes(self.as_bytes());
    }

    fn read_field(r: &mut Reader<'_>, spec: &FieldSpec) -> Read<Self> {
        let length = r.count(spec.max, 1)?;
        let bytes = r.take(length)?;
        r.text(bytes, spec.ascii)
    }
}

impl Wire for Bytes {
    counted!();

    fn write_field(&self, w: &mut Writer<'_>, spec: &FieldSpec) {
        w.count(self.len(), spec.max);
        w.bytes(self);
    }

    fn read_field(r: &mut Reader<'_>, spec: &FieldSpec) -> Read<Self> {
        let length = r.count(spec.max, 1)?;
        r.take(length).map(Self::copy_from_slice)
    }
}

/// A list.
impl<T: Wire> Wire for Vec<T> {
    counted!();

    fn write_field(&self, w: &mut Writer<'_>, spec: &FieldSpec) {
        w.count(self.len(), spec.max);
        for item in self {
            item.write(w);
        }
    }

    fn read_field(r: &mut Reader<'_>, spec: &FieldSpec) -> Read<Self> {
        let count = r.count(spec.max, T::MIN_SIZE)?;
        collect(r, count, |r, _| T::read(r))
    }
}

/// A list of optional items, which has a presence bit for each.
impl<T: Wire> Wire for Vec<Option<T>> {
    counted!();

    fn write_field(&self, w: &mut Writer<'_>, spec: &FieldSpec) {
        w.count(self.len(), spec.max);
        w.bits(&self.iter().map(Option::is_some).collect::<Vec<_>>());
        self.iter().flatten().for_each(|item| item.write(w));
    }

    fn read_field(r: &mut Reader<'_>, spec: &FieldSpec) -> Read<Self> {
        let count = r.count(spec.max, 0)?;
        let present = r.take(count.div_ceil(8))?;
        collect(r, count, |r, index| {
            let is_present = present[index / 8] >> (index % 8) & 1 == 1;
            if is_present { T::read(r).map(Some) } else { Ok(None) }
        })
    }
}

/// A map, in wire order. Keys are compared by their bytes.
impl<K: Wire, V: Wire> Wire for Vec<(K, V)> {
    counted!();

    fn write_field(&self, w: &mut Writer<'_>, spec: &FieldSpec) {
        w.count(self.len(), spec.max);
        let mut keys = Vec::with_capacity(self.len());
        for (key, value) in self {
            let start = w.out.len();
            key.write(w);
            keys.push(start..w.out.len());
            value.write(w);
        }
        check_keys(w, spec, keys);
    }

    fn read_field(r: &mut Reader<'_>, spec: &FieldSpec) -> Read<Self> {
        let count = r.count(spec.max, K::MIN_SIZE + V::MIN_SIZE)?;
        let mut seen = HashSet::new();
        collect(r, count, |r, _| {
            let before = r.rest();
            let key = K::read(r)?;
            if !seen.insert(&before[..before.len() - r.rest().len()]) {
                return Err(r.error(Fault::RepeatedKey));
            }
            Ok((key, V::read(r)?))
        })
    }
}

fn check_keys(w: &mut Writer<'_>, spec: &FieldSpec, keys: Vec<Range<usize>>) {
    let mut seen = HashSet::with_capacity(keys.len());
    if !keys.into_iter().all(|key| seen.insert(&w.out[key])) {
        w.at(spec.name);
        w.fail(Fault::RepeatedKey);
    }
}

fn collect<'a, T>(
    r: &mut Reader<'a>,
    count: usize,
    mut item: impl FnMut(&mut Reader<'a>, usize) -> Read<T>,
) -> Read<Vec<T>> {
    r.charge_items(count, size_of::<T>())?;
    let mut items = Vec::with_capacity(count);
    for index in 0..count {
        items.push(item(r, index)?);
    }
    Ok(items)
}
