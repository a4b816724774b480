//! Assembles `EntityUpdates` from parts that were encoded once for all viewers.

use crate::frames::MIN_COMPRESSED_SIZE;
use crate::packets::{EntityUpdate, EntityUpdates};
use crate::wire::{Wire, Writer};
use crate::{EncodeError, Frames};

/// Most updates fit this many bytes, so they are allocated only once.
const USUAL_UPDATE_SIZE: usize = 128;
/// The most bytes that one uncompressed zstd block can hold.
const ZSTD_BLOCK: usize = 128 << 10;

/// The bytes of one [`EntityUpdate`].
#[derive(Clone, Debug, Default)]
pub struct EncodedEntityUpdate(Vec<u8>);

impl EncodedEntityUpdate {
    /// Encodes `update` in place of what was held, reusing its memory. On failure nothing is held.
    pub fn set(&mut self, update: &EntityUpdate) -> Result<(), EncodeError> {
        self.0.clear();
        self.0.reserve(USUAL_UPDATE_SIZE);
        Writer::append(&mut self.0, &|w| update.write(w))
    }

    /// Whether no update is held.
    pub fn is_empty(&self) -> bool {
        self.0.is_empty()
    }
}

/// One viewer's [`EntityUpdates`] for one tick. It can be used again after [`EntityBatch::finish`].
#[derive(Debug, Default)]
pub struct EntityBatch {
    removed: Vec<i32>,
    updates: Vec<u8>,
    update_count: usize,
    payload: Vec<u8>,
}

impl EntityBatch {
    /// Adds an update, unless it is empty.
    pub fn update(&mut self, update: &EncodedEntityUpdate) {
        self.updates.extend_from_slice(&update.0);
        self.update_count += usize::from(!update.is_empty());
    }

    /// Adds the removal of an entity.
    pub fn remove(&mut self, network_id: i32) {
        self.removed.push(network_id);
    }

    /// The bytes of the updates so far.
    pub fn size(&self) -> usize {
        self.updates.len()
    }

    /// Empties the batch into a frame, or into no frame if nothing was added.
    pub fn finish(&mut self) -> Result<Frames, EncodeError> {
        self.finish_with_threshold(MIN_COMPRESSED_SIZE)
    }

    /// As [`finish`](Self::finish), but spends bandwidth to save time: up to 128 KiB are stored as they are.
    pub fn finish_uncompressed(&mut self) -> Result<Frames, EncodeError> {
        self.finish_with_threshold(ZSTD_BLOCK)
    }

    fn finish_with_threshold(&mut self, min_compressed_size: usize) -> Result<Frames, EncodeError> {
        let (removes, updates) = (!self.removed.is_empty(), self.update_count > 0);
        if !removes && !updates {
            return Ok(Frames::default());
        }
        self.payload.clear();
        let written = Writer::append(&mut self.payload, &|w| {
            w.bits(&[removes, updates]);
            let mut slots = w.slots(2);
            w.fill_slot(&mut slots, removes);
            if removes {
                self.removed.write(w);
            }
            w.fill_slot(&mut slots, updates);
            if updates {
                w.varint(self.update_count);
                w.bytes(&self.updates);
            }
        });
        self.removed.clear();
        self.updates.clear();
        self.update_count = 0;
        written.and_then(|()| Frames::with_fast_compression::<EntityUpdates>(&self.payload, min_compressed_size))
    }
}
