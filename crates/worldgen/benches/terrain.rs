//! Measures the terrain's noise beside scalar `fastnoise-lite`, and the time and size of whole columns.

#![allow(clippy::print_stdout, reason = "the table is the result")]

#[allow(dead_code, reason = "only the plain sums are compared")]
#[path = "../src/terrain/noise.rs"]
mod noise;

use std::error::Error;
use std::hint::black_box;
use std::time::Instant;

use fastnoise_lite::{FastNoiseLite, FractalType, NoiseType};
use hylith_content::Content;
use hylith_voxel::codec::{Endian, write_blocks, write_fluids};
use hylith_voxel::{ChunkPos, Column};
use hylith_worldgen::{Generator, Terrain};
use noise::{Noise, Points};
use wide::{f32x4, i32x4};

const ROUNDS: usize = 41;
const OCTAVES: u32 = 4;
const WAVELENGTH: i32 = 128;
/// The side of the square of points that one round samples.
const SIDE: i32 = 128;

fn main() -> Result<(), Box<dyn Error>> {
    let ours = Noise::new(black_box(0x1234_5678_9abc_def0), black_box(WAVELENGTH), black_box(OCTAVES), 0.5);
    let mut theirs = FastNoiseLite::with_seed(black_box(7));
    theirs.set_noise_type(Some(NoiseType::Perlin));
    theirs.set_fractal_type(Some(FractalType::FBm));
    theirs.set_fractal_octaves(Some(black_box(OCTAVES as i32)));
    theirs.set_frequency(Some(1.0 / WAVELENGTH as f32));

    println!("Perlin noise of {OCTAVES} octaves, median of {ROUNDS} interleaved rounds");
    println!("{:<6}{:>16}{:>22}{:>10}", "", "Hylith ns/point", "fastnoise ns/point", "ratio");
    compare("2-D", |points| ours.at(points), |x, z| theirs.get_noise_2d(x, z));
    compare("3-D", |points| ours.at_height(points, points.x + points.z), |x, z| theirs.get_noise_3d(x, x + z, z));

    let content = Content::starter()?;
    let terrain = Terrain::new(1, &content)?;
    let (mut times, mut sizes, mut packed) = (Vec::new(), Vec::new(), Vec::new());
    for at in 0..1600 {
        let pos = ChunkPos::new(at % 40 * 7 - 140, at / 40 * 7 - 140);
        let (seconds, column) = timed(|| terrain.generate(pos));
        times.push(seconds * 1e3);
        sizes.push(column.heap_size() as f64 / 1e3);
        packed.push(compressed_size(&column)? as f64 / 1e3);
    }
    let mut searches = Vec::new();
    for seed in 0..200 {
        let terrain = Terrain::new(seed, &content)?;
        searches.push(timed(|| terrain.spawn_point()).0 * 1e3);
    }
    println!("\n{:<36}{:>10}{:>10}", "", "median", "99th");
    for (name, values) in [
        ("a column, ms (1,600 columns)", times),
        ("its heap, kB", sizes),
        ("its blocks and fluids in zstd, kB", packed),
        ("a spawn point, ms (200 seeds)", searches),
    ] {
        println!("{name:<36}{:>10.2}{:>10.2}", percentile(&values, 50), percentile(&values, 99));
    }
    Ok(())
}

fn compare(name: &str, ours: impl Fn(Points) -> f32x4, theirs: impl Fn(f32, f32) -> f32) {
    let nanoseconds = |seconds: f64| seconds * 1e9 / f64::from(SIDE * SIDE);
    let (mut our_times, mut their_times) = (Vec::new(), Vec::new());
    for round in 0..ROUNDS as i32 {
        let rows = || black_box(round * SIDE..(round + 1) * SIDE);
        let (seconds, _) = timed(|| {
            let row = |z| {
                (0..SIDE)
                    .step_by(4)
                    .map(move |x| Points { x: i32x4::from_array([x, x + 1, x + 2, x + 3]), z: i32x4::splat(z) })
            };
            rows().flat_map(row).fold(f32x4::ZERO, |sum, points| sum + ours(points))
        });
        our_times.push(nanoseconds(seconds));
        let (seconds, _) = timed(|| {
            rows()
                .flat_map(|z| (0..SIDE).map(move |x| (x, z)))
                .fold(0.0, |sum, (x, z)| sum + theirs(x as f32, z as f32))
        });
        their_times.push(nanoseconds(seconds));
    }
    let (ours, theirs) = (percentile(&our_times, 50), percentile(&their_times, 50));
    println!("{name:<6}{ours:>16.1}{theirs:>22.1}{:>9.1}x", theirs / ours);
}

fn compressed_size(column: &Column) -> std::io::Result<usize> {
    let mut bytes = Vec::new();
    for section in column.sections() {
        write_blocks(section, &mut bytes, Endian::Little, |id, out| out.extend(id.0.to_le_bytes()));
        write_fluids(section, &mut bytes, Endian::Little, |id, out| out.extend(id.0.to_le_bytes()));
    }
    Ok(zstd::bulk::compress(&bytes, 3)?.len())
}

fn timed<T>(work: impl FnOnce() -> T) -> (f64, T) {
    let start = Instant::now();
    let result = black_box(work());
    (start.elapsed().as_secs_f64(), result)
}

fn percentile(values: &[f64], percent: usize) -> f64 {
    let mut sorted = values.to_vec();
    sorted.sort_by(f64::total_cmp);
    sorted[(sorted.len() - 1) * percent / 100]
}
