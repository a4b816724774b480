//! Which segments of a region file may be written.

use std::io;
use std::ops::Range;

use super::blob::{self, Lengths};
use super::{DATA_START, SEGMENT, SLOTS, segment_offset};
use crate::disk::DiskFile;

/// Index entries are positive 32-bit numbers.
const LAST_SEGMENT: u32 = i32::MAX as u32;

/// The allocator for the segments of one region file.
#[derive(Debug)]
pub(super) struct Space {
    /// Sorted, and no two touch. The last reaches to [`LAST_SEGMENT`].
    free: Vec<Range<u32>>,
    /// The segments that each slot gives back when it is replaced.
    owned: Vec<Range<u32>>,
}

impl Space {
    /// Works out the free segments from the index and the lengths that it points at.
    ///
    /// Where an entry or a length is wrong, the chunk's real bytes may lie in what looks like a
    /// gap. So the gaps of such a file are not used, nor is anything that a wrong entry claims.
    pub(super) fn scan(file: &dyn DiskFile, entries: &[i32; SLOTS]) -> io::Result<Self> {
        let size = file.size()?;
        let end = (size.saturating_sub(DATA_START).div_ceil(SEGMENT) + 1).min(LAST_SEGMENT.into()) as u32;
        let mut sound = entries.iter().all(|&entry| entry >= 0);
        let mut claims = Vec::new();
        for (slot, start) in entries.iter().enumerate().filter(|(_, entry)| **entry > 0).map(|(s, &e)| (s, e as u32)) {
            let mut header = [0; blob::HEADER];
            let data = segment_offset(start) + blob::HEADER as u64;
            if data <= size {
                file.read_at(&mut header, segment_offset(start))?;
            }
            let lengths = Lengths::parse(header).ok();
            sound &= lengths.is_some_and(|lengths| data + lengths.frame as u64 <= size);
            claims.push((start..start + lengths.map_or(1, Lengths::segments), slot, lengths));
        }
        claims.sort_unstable_by_key(|(run, ..)| run.start);

        let (mut gaps, mut owned, mut reached) = (Vec::new(), vec![0..0; SLOTS], 1);
        for (at, (run, slot, lengths)) in claims.iter().enumerate() {
            let next = claims.get(at + 1).map_or(u32::MAX, |(next, ..)| next.start);
            if reached <= run.start && run.end <= next {
                owned[*slot] = run.clone();
            } else {
                sound = false;
            }
            // A length that is too small would turn the rest of its chunk into a gap.
            if sound
                && run.end < next.min(end)
                && let Some(lengths) = *lengths
            {
                let mut frame = vec![0; lengths.frame];
                file.read_at(&mut frame, segment_offset(run.start) + blob::HEADER as u64)?;
                sound = blob::is_one_frame(&frame);
            }
            gaps.push(reached..run.start);
            reached = reached.max(run.end);
        }
        gaps.push(reached..LAST_SEGMENT);
        let first = if sound { 1 } else { end };
        let free = gaps.into_iter().map(|gap| gap.start.max(first)..gap.end).filter(|gap| !gap.is_empty()).collect();
        Ok(Self { free, owned })
    }

    /// Takes the lowest free run of `count` segments.
    pub(super) fn take(&mut self, count: u32) -> io::Result<Range<u32>> {
        let at = self.free.iter().position(|run| run.end - run.start >= count).ok_or(io::ErrorKind::FileTooLarge)?;
        let start = self.free[at].start;
        self.free[at].start += count;
        if self.free[at].is_empty() {
            self.free.remove(at);
        }
        Ok(start..start + count)
    }

    /// Takes just these segments, and tells whether they were free.
    pub(super) fn claim(&mut self, run: Range<u32>) -> bool {
        let Some(at) = self.free.iter().position(|free| free.start <= run.start && run.end <= free.end) else {
            return false;
        };
        let free = self.free.remove(at);
        self.release(free.start..run.start);
        self.release(run.end..free.end);
        true
    }

    /// Frees segments at which no index entry on the disk can point.
    pub(super) fn release(&mut self, mut run: Range<u32>) {
        if run.is_empty() {
            return;
        }
        let mut at = self.free.partition_point(|other| other.start < run.start);
        if self.free.get(at).is_some_and(|next| next.start == run.end) {
            run.end = self.free.remove(at).end;
        }
        if at > 0 && self.free[at - 1].end == run.start {
            at -= 1;
            run.start = self.free.remove(at).start;
        }
        self.free.insert(at, run);
    }

    /// Notes that a slot's synced entry points at `run`, and frees the slot's old segments.
    pub(super) fn assign(&mut self, slot: usize, run: Range<u32>) {
        let old = std::mem::replace(&mut self.owned[slot], run);
        self.release(old);
    }
}
