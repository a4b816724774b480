//! Times loading and framing real columns beside bare zstd, and weighs them.
//!
//! `cargo bench -p hylith-storage --bench columns [-- WORLD_FOLDER]`
#![expect(clippy::print_stdout, reason = "the table is the result")]

use std::alloc::System;
use std::hint::black_box;
use std::path::{Path, PathBuf};
use std::time::Instant;

use hylith_protocol::{EncodeError, Frames};
use hylith_storage::{InternedNames, WorldDir};
use hylith_voxel::{ChunkPos, Column, footprint_index, wire};
use stats_alloc::{INSTRUMENTED_SYSTEM, Region, StatsAlloc};
use zstd::bulk::{Compressor, Decompressor};

#[global_allocator]
static HEAP: &StatsAlloc<System> = &INSTRUMENTED_SYSTEM;

type Result<T> = std::result::Result<T, Box<dyn std::error::Error>>;

const ROUNDS: usize = 21;

fn main() -> Result<()> {
    let root = Path::new(env!("CARGO_MANIFEST_DIR")).join("../..");
    let folder = std::env::args_os().skip(1).find(|argument| argument != "--bench").map(PathBuf::from);
    let folder = root.join(folder.unwrap_or_else(|| "../shared/data/worlds/adventure-2026-01".into()));
    let (store, names) = (WorldDir::open(&folder)?.chunks(), InternedNames::new());
    let load = |pos| -> Result<_> { Ok(store.load(pos, &names)?.ok_or("a listed chunk is missing")?) };

    // Gathering the inputs also fills the name table and the threads' buffers.
    let mut samples = Vec::new();
    for pos in store.positions()? {
        let column = load(pos)?.column;
        let payloads = payloads(&frames(pos, &column)?)?;
        samples.push((pos, stored_frame(&folder, pos)?, column, payloads));
    }
    if samples.is_empty() {
        return Err("the world has no chunks".into());
    }

    let (mut heap, mut cached) = (Vec::new(), Vec::new());
    for (pos, ..) in &samples {
        let region = Region::new(HEAP);
        let chunk = Box::new(load(*pos)?);
        let frames = frames(*pos, &chunk.column)?;
        let change = region.change();
        heap.push((change.bytes_allocated as f64 - change.bytes_deallocated as f64) / 1000.0);
        cached.push(frames.iter().map(Frames::len).sum::<usize>() as f64 / 1000.0);
    }

    let (mut inflater, mut deflater) = (Decompressor::new()?, Compressor::new(3)?);
    let mut buffer = Vec::with_capacity(32 << 20);
    let mut rounds = [const { Vec::new() }; 4];
    for _ in 0..ROUNDS {
        rounds[0].push(time(&samples, |(pos, ..)| load(*pos))?);
        rounds[1].push(time(&samples, |(_, frame, ..)| Ok(inflater.decompress_to_buffer(frame, &mut buffer)?))?);
        rounds[2].push(time(&samples, |(pos, _, column, _)| Ok(frames(*pos, column)?))?);
        rounds[3].push(time(&samples, |(.., payloads)| {
            payloads.iter().map(|payload| Ok(deflater.compress_to_buffer(payload, &mut buffer)?)).sum::<Result<usize>>()
        })?);
    }
    let [loading, inflating, framing, deflating] = rounds.map(typical);

    println!("{} columns; the mean of each one's median in {ROUNDS} interleaved rounds\n", samples.len());
    println!("{:<34}{:>10}{:>13}{:>8}{:>8}", "a column", "Hylith", "bare zstd", "ratio", "goal");
    for (task, ours, bare, goal) in
        [("load, from file to chunk", loading, inflating, 3), ("build all frames", framing, deflating, 2)]
    {
        println!("{task:<34}{ours:>7.0} µs{bare:>10.0} µs{:>8.2}{goal:>8}", ours / bare);
    }
    println!("{:<34}{:>7.0} kB{:>29}", "median heap, frames included", median(heap), "200 kB");
    println!("{:<34}{:>7.0} kB", "median size of the frames", median(cached));
    Ok(())
}

/// What a server caches for a column.
fn frames(pos: ChunkPos, column: &Column) -> std::result::Result<Vec<Frames>, EncodeError> {
    let sections = (0..).zip(column.sections()).map(|(y, section)| wire::section_frames(pos.section(y), section));
    std::iter::once(wire::column_frame(pos, column)).chain(sections).collect()
}

/// The uncompressed payload of each frame.
fn payloads(frames: &[Frames]) -> Result<Vec<Vec<u8>>> {
    let mut payloads = Vec::new();
    for mut rest in frames.iter().map(|frames| &frames.bytes()[..]) {
        while let Some(&length) = rest.first_chunk() {
            let frame;
            (frame, rest) = rest[8..].split_at(u32::from_le_bytes(length) as usize);
            payloads.push(zstd::decode_all(frame)?);
        }
    }
    Ok(payloads)
}

/// A chunk's zstd frame as it lies in its region file.
fn stored_frame(world: &Path, pos: ChunkPos) -> Result<Vec<u8>> {
    let file = std::fs::read(world.join(format!("chunks/{}.{}.region.bin", pos.x >> 5, pos.z >> 5)))?;
    let number = |offset: usize| u32::from_be_bytes(file.as_chunks().0[offset / 4]) as usize;
    let start = 4128 + (number(32 + 4 * footprint_index(pos.x, pos.z)) - 1) * 4096;
    Ok(file[start + 8..][..number(start + 4)].to_vec())
}

/// The microseconds that `task` takes for each sample, dropping its result included.
fn time<S, T>(samples: &[S], mut task: impl FnMut(&S) -> Result<T>) -> Result<Vec<f64>> {
    let time_one = |sample| {
        let start = Instant::now();
        black_box(task(black_box(sample))?);
        Ok(start.elapsed().as_secs_f64() * 1e6)
    };
    samples.iter().map(time_one).collect()
}

/// The mean over the samples of each one's median. Another process spoils single timings, not these.
fn typical(rounds: Vec<Vec<f64>>) -> f64 {
    let count = rounds[0].len();
    (0..count).map(|sample| median(rounds.iter().map(|round| round[sample]).collect())).sum::<f64>() / count as f64
}

fn median(mut values: Vec<f64>) -> f64 {
    values.sort_unstable_by(f64::total_cmp);
    values[values.len() / 2]
}
