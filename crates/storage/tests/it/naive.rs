//! A slow, plain reader of saves that shares no code with the crate.

use std::collections::BTreeMap;
use std::fmt::Debug;
use std::path::Path;

use bson::{Bson, Document};

/// The zstd frame of every chunk in a world, by chunk coordinates.
pub(crate) fn frames(world: &Path) -> BTreeMap<(i32, i32), Vec<u8>> {
    let mut frames = BTreeMap::new();
    for entry in std::fs::read_dir(world.join("chunks")).unwrap() {
        let entry = entry.unwrap();
        let name = entry.file_name().into_string().unwrap();
        let region: Vec<i32> = name.split('.').take(2).map(|part| part.parse().unwrap()).collect();
        let file = std::fs::read(entry.path()).unwrap();
        assert_eq!(file[..32], *b"HytaleIndexedStorage\0\0\0\x01\0\0\x04\0\0\0\x10\0");
        for slot in 0..1024 {
            let segment = Bytes(&file[32 + 4 * slot as usize..]).be(4);
            if segment != 0 {
                let mut blob = Bytes(&file[4128 + (segment - 1) * 4096 + 4..]);
                let length = blob.be(4);
                frames.insert((region[0] * 32 + slot % 32, region[1] * 32 + slot / 32), blob.take(length).to_vec());
            }
        }
    }
    frames
}

/// The document with each packed byte string replaced by text that says only what it means.
///
/// Light is left out. Palette counts must be true.
pub(crate) fn meaning(document: &[u8]) -> Document {
    let mut document = Document::from_reader(document).unwrap();
    let components = document.get_document_mut("Components").unwrap();
    explain(components, "BlockChunk", "Data", |data, version| {
        (data.be(1), (version == 3).then(|| data.grid(2)), data.grid(4))
    });
    explain(components, "EnvironmentChunk", "Data", |data, _| data.column_environments());
    if let Ok(component) = components.get_document_mut("HeightmapColumn") {
        explain(component, "Heightmap", "Height", |data, _| data.grid(2));
    }
    for section in components.get_document_mut("ChunkColumn").unwrap().get_array_mut("Sections").unwrap() {
        let Bson::Document(section) = section else { continue };
        let parts = section.get_document_mut("Components").unwrap();
        explain(parts, "Block", "Data", Bytes::blocks);
        explain(parts, "Fluid", "Data", |data, _| (data.palette("Empty".into(), Bytes::name), data.nibbles(0)));
        explain(parts, "BlockPhysics", "Data", |data, _| data.nibbles(1));
        explain(parts, "Environment", "Data", |data, _| data.section_environments());
    }
    document
}

/// Names the first place where two documents differ, since they are too large to print.
pub(crate) fn difference(a: &Bson, b: &Bson) -> Option<String> {
    match (a, b) {
        (Bson::Document(a), Bson::Document(b)) if a.keys().eq(b.keys()) => {
            a.iter().zip(b.values()).find_map(|((key, a), b)| Some(format!(".{key}{}", difference(a, b)?)))
        }
        (Bson::Array(a), Bson::Array(b)) if a.len() == b.len() => {
            a.iter().zip(b).enumerate().find_map(|(at, (a, b))| Some(format!("[{at}]{}", difference(a, b)?)))
        }
        (Bson::Double(a), Bson::Double(b)) if a.to_bits() == b.to_bits() => None,
        _ => (a != b).then(|| format!(": {:.400} became {:.400}", a.to_string(), b.to_string())),
    }
}

fn explain<T: Debug>(parent: &mut Document, key: &str, field: &str, read: impl Fn(&mut Bytes<'_>, i32) -> T) {
    let Ok(component) = parent.get_document_mut(key) else { return };
    let Ok(data) = component.get_binary_generic(field) else { return };
    let mut data = Bytes(data);
    let text = format!("{:?}", read(&mut data, component.get_i32("Version").unwrap_or(0)));
    assert!(data.0.is_empty(), "{key} has bytes left");
    component.insert(field, text);
}

/// Each value with the number of times that it repeats.
type Runs<T> = Vec<(T, usize)>;

fn runs<T: PartialEq>(values: impl IntoIterator<Item = (T, usize)>) -> Runs<T> {
    let mut runs = Runs::new();
    for (value, count) in values {
        match runs.last_mut() {
            Some(last) if last.0 == value => last.1 += count,
            _ => runs.push((value, count)),
        }
    }
    runs
}

struct Bytes<'a>(&'a [u8]);

impl<'a> Bytes<'a> {
    fn take(&mut self, len: usize) -> &'a [u8] {
        self.0.split_off(..len).unwrap()
    }

    fn be(&mut self, len: usize) -> usize {
        self.take(len).iter().fold(0, |number, &byte| number << 8 | usize::from(byte))
    }

    fn le(&mut self, len: usize) -> usize {
        self.take(len).iter().rfold(0, |number, &byte| number << 8 | usize::from(byte))
    }

    fn varint(&mut self) -> usize {
        let byte = self.be(1);
        if byte < 128 { byte } else { byte - 128 + 128 * self.varint() }
    }

    fn name(&mut self) -> String {
        let len = self.be(2);
        String::from_utf8(self.take(len).to_vec()).unwrap()
    }

    fn grid(&mut self, key_size: usize) -> Vec<usize> {
        let keys: Vec<_> = (0..self.le(2)).map(|_| self.le(key_size)).collect();
        assert_eq!(self.le(4), 1280);
        let bits = self.take(1280);
        let bit = |at: usize| usize::from(bits[at / 8] >> (at % 8) & 1);
        (0..1024).map(|entry| keys[(0..10).map(|at| bit(entry * 10 + at) << at).sum::<usize>()]).collect()
    }

    fn palette<T: Clone + PartialEq>(&mut self, nothing: T, key: impl Fn(&mut Self) -> T) -> Runs<T> {
        let kind = self.be(1);
        if kind == 0 {
            return vec![(nothing, 32768)];
        }
        let size = if kind == 3 { 2 } else { 1 };
        let mut entries: BTreeMap<_, _> = (0..self.be(2)).map(|_| (self.be(size), (key(self), self.be(2)))).collect();
        let locals = if kind == 1 { self.half_bytes(1) } else { runs((0..32768).map(|_| (self.be(size), 1))) };
        let cells = runs(locals.into_iter().map(|(local, count)| {
            let (key, left) = entries.get_mut(&local).unwrap();
            *left = left.checked_sub(count).unwrap();
            (key.clone(), count)
        }));
        assert!(entries.values().all(|&(_, left)| left == 0), "a count is wrong");
        cells
    }

    /// `even_half` is 1 where the even cell is in the high half of its byte.
    fn half_bytes(&mut self, even_half: usize) -> Runs<usize> {
        let bytes = self.take(16384);
        runs((0..32768).map(|cell| (usize::from(bytes[cell / 2] >> (4 * ((cell + even_half) % 2)) & 15), 1)))
    }

    fn nibbles(&mut self, even_half: usize) -> Runs<usize> {
        if self.be(1) == 1 { self.half_bytes(even_half) } else { vec![(0, 32768)] }
    }

    fn blocks(data: &mut Bytes<'_>, version: i32) -> String {
        let migration_count = data.be(4);
        let has_ticking = data.0[0] != 0;
        let blocks = data.palette("Empty".into(), Bytes::name);
        let mut ticking = Vec::new();
        if has_ticking {
            let count = data.be(2);
            for word in 0..data.be(2) {
                let bits = data.be(8);
                ticking.extend((0..64).filter(|bit| bits >> bit & 1 == 1).map(|bit| word * 64 + bit));
            }
            assert_eq!(ticking.len(), count);
        }
        let (fillers, rotations) = (data.palette(0, |data| data.be(2)), data.palette(0, |data| data.be(1)));
        for _ in 0..2 {
            data.take(2);
            if data.be(1) == 1 {
                data.take(4);
                data.light_node();
            }
        }
        data.take(if version == 7 { 12 } else { 4 });
        format!("{migration_count} {blocks:?} {ticking:?} {fillers:?} {rotations:?}")
    }

    fn light_node(&mut self) {
        let mask = self.be(1);
        for child in 0..8 {
            if mask >> child & 1 == 1 { self.light_node() } else { _ = self.take(2) }
        }
    }

    /// Lengths are counted from the lowest 32-bit height.
    fn column_environments(&mut self) -> Runs<Runs<String>> {
        let table: BTreeMap<_, _> = (0..self.be(4)).map(|_| (self.be(4), self.name())).collect();
        runs((0..1024).map(|_| {
            let mut ends = vec![0];
            ends.extend((0..self.be(4)).map(|_| (self.be(4) ^ 1 << 31) + 1).collect::<Vec<_>>());
            ends.push(1 << 32);
            let stack = ends.windows(2).map(|pair| {
                let id = self.be(4);
                (table.get(&id).cloned().unwrap_or_else(|| format!("unlisted {id}")), pair[1] - pair[0])
            });
            (runs(stack.filter(|run| run.1 > 0)), 1)
        }))
    }

    fn section_environments(&mut self) -> Runs<Runs<String>> {
        let table: Vec<_> = (0..self.varint()).map(|_| self.name()).collect();
        let stack = |data: &mut Self| {
            let count = data.be(1);
            let ends: Vec<_> = data.take(count).iter().map(|&last| usize::from(last) + 1).collect();
            let ends = [&[0], &ends[..], &[32]].concat();
            runs(ends.windows(2).map(|pair| (table[data.varint()].clone(), pair[1] - pair[0])))
        };
        match self.be(1) {
            0 => vec![(vec![(table[self.varint()].clone(), 32)], 1024)],
            1 => runs((0..1024).map(|_| (stack(self), 1))),
            _ => {
                let stacks: Vec<_> = (0..self.varint()).map(|_| stack(self)).collect();
                let width = (0..).find(|width| 1 << width >= stacks.len()).unwrap();
                let bits: String = self.take(128 * width).iter().map(|byte| format!("{byte:08b}")).collect();
                let number =
                    |at: usize| usize::from_str_radix(&format!("0{}", &bits[at * width..][..width]), 2).unwrap();
                runs((0..1024).map(|at| (stacks[number(at)].clone(), 1)))
            }
        }
    }
}
