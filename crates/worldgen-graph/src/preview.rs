//! Pictures of a structure's land, drawn without a world.

use std::num::NonZero;
use std::sync::atomic::{AtomicUsize, Ordering};
use std::thread;

use glam::{IVec2, IVec3, Vec3};
use hylith_content::Color;
use hylith_voxel::{BlockId, FluidId, HEIGHT};
use hylith_worldgen::{GenerateError, text_hash};
use parking_lot::Mutex;
use rustc_hash::FxHashMap;

use crate::GraphGenerator;
use crate::generator::MAX_CHUNK;
use crate::land::{Job, Tile, TilePos, lane_of};
use crate::materials::Kind;

/// The most pixels along one side of a picture.
pub const MAX_SIZE: u32 = 4096;

/// The most blocks from one pixel to the next.
pub const MAX_SCALE: u32 = 256;

/// The colour of air in a cut.
const SKY: Vec3 = Vec3::new(205.0, 228.0, 250.0);

/// The colour of a block column that is empty.
const VOID: Vec3 = Vec3::new(24.0, 24.0, 32.0);

/// The colour of a fluid whose type has none.
const WATER: Vec3 = Vec3::new(48.0, 110.0, 200.0);

/// What a picture shows.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
#[non_exhaustive]
pub enum View {
    /// The land with its props from above, with north at the top.
    Above,
    /// The biome of each place, in one colour each. It makes no land, and so is quick at any scale.
    Biomes,
    /// A vertical cut from west to east through the centre, over the world's whole height.
    CutAlongX,
    /// A vertical cut from north to south.
    CutAlongZ,
}

/// What to draw.
#[derive(Debug, Clone, Copy)]
pub struct Request {
    /// What the picture shows.
    pub view: View,
    /// The x and z of the block in the middle.
    pub centre: [i32; 2],
    /// The width in pixels, from 1 to [`MAX_SIZE`]. A picture from above is as high.
    pub size: u32,
    /// The blocks from one pixel to the next, horizontally: from 1 to [`MAX_SCALE`].
    pub scale: u32,
}

/// A picture of land.
#[derive(Debug, Clone)]
#[non_exhaustive]
pub struct Picture {
    /// Its width and height in pixels.
    pub size: [u32; 2],
    /// The x and z of the block that the top left pixel shows.
    pub corner: [i32; 2],
    /// Its pixels as `0xRRGGBBAA`, row by row from the top.
    pub pixels: Vec<u32>,
    /// For [`View::Biomes`], the biomes in the picture, the most common first.
    pub legend: Vec<LegendEntry>,
}

/// A biome in a picture.
#[derive(Debug, Clone)]
#[non_exhaustive]
pub struct LegendEntry {
    /// The biome's id.
    pub biome: String,
    /// Its colour, as `0xRRGGBBAA`.
    pub color: u32,
    /// The part of the picture that it takes, from 0 to 1.
    pub share: f64,
}

/// What one pixel shows, before it is shaded.
#[derive(Debug, Clone, Copy, Default)]
struct Sample {
    color: Vec3,
    /// The y of the highest cell, or the index of the biome.
    value: i32,
}

/// Draws a picture, on all cores.
///
/// # Errors
///
/// The request is beyond the limits or the world's edge, or the land cannot be generated.
pub fn draw(generator: &GraphGenerator, request: &Request) -> Result<Picture, GenerateError> {
    let Request { view, centre, size, scale } = *request;
    if !(1..=MAX_SIZE).contains(&size) || !(1..=MAX_SCALE).contains(&scale) {
        return Err(GenerateError::Failed(format!(
            "the size is from 1 to {MAX_SIZE}, and the scale from 1 to {MAX_SCALE}"
        )));
    }
    if centre.iter().any(|part| part.unsigned_abs() + size * scale > 32 * MAX_CHUNK.unsigned_abs()) {
        return Err(GenerateError::Failed("the picture reaches beyond the world's edge".to_owned()));
    }
    let (size, scale) = (size as i32, scale as i32);
    // The block columns that are sampled, along x and along z.
    let counts = match view {
        View::Above | View::Biomes => IVec2::splat(size),
        View::CutAlongX => IVec2::new(size, 1),
        View::CutAlongZ => IVec2::new(1, size),
    };
    let corner = IVec2::from(centre) - counts / 2 * scale;
    let height = if matches!(view, View::Above | View::Biomes) { size } else { HEIGHT };
    let samples = Painter { generator, view, corner, counts, scale }.sample_all((size * height) as usize)?;
    let pixels = match view {
        View::Above => shaded(&samples, size as usize, scale),
        _ => samples.iter().map(|sample| rgba(sample.color)).collect(),
    };
    let legend = if view == View::Biomes { legend(generator, &samples) } else { Vec::new() };
    Ok(Picture { size: [size as u32, height as u32], corner: corner.into(), pixels, legend })
}

struct Painter<'a> {
    generator: &'a GraphGenerator,
    view: View,
    corner: IVec2,
    counts: IVec2,
    scale: i32,
}

impl Painter<'_> {
    fn sample_all(&self, pixel_count: usize) -> Result<Vec<Sample>, GenerateError> {
        // Each job covers about a column's worth of land, so that a column's budget suits it.
        let side = if self.view == View::Biomes { 32 } else { (32 / self.scale).max(1) };
        let patches = (self.counts + side - 1) / side;
        let (samples, next) = (Mutex::new(vec![Sample::default(); pixel_count]), AtomicUsize::new(0));
        let failure = Mutex::new(None);
        let work = || {
            loop {
                let index = next.fetch_add(1, Ordering::Relaxed) as i32;
                if index >= patches.element_product() {
                    return;
                }
                let first = IVec2::new(index % patches.x, index / patches.x) * side;
                match self.generator.work(|job| self.sample_patch(job, first, (first + side).min(self.counts))) {
                    Ok(found) => {
                        let mut samples = samples.lock();
                        for (pixel, sample) in found {
                            samples[pixel as usize] = sample;
                        }
                    }
                    Err(error) => return *failure.lock() = Some(error),
                }
            }
        };
        thread::scope(|scope| {
            for _ in 0..thread::available_parallelism().map_or(1, NonZero::get) {
                scope.spawn(work);
            }
        });
        failure.into_inner().map_or(Ok(samples.into_inner()), Err)
    }

    /// The samples of the block columns from `first` up to `end`, each with its pixel's index.
    fn sample_patch(&self, job: &mut Job<'_>, first: IVec2, end: IVec2) -> Vec<(i32, Sample)> {
        let places: Vec<_> = (first.y..end.y).flat_map(|z| (first.x..end.x).map(move |x| IVec2::new(x, z))).collect();
        let cell = |place: IVec2| {
            let block = self.corner + place * self.scale;
            IVec3::new(block.x, 0, block.y)
        };
        let pixel = |place: IVec2| place.y * self.counts.x + place.x;
        if self.view == View::Biomes {
            let points: Vec<_> = places.iter().map(|&place| cell(place).as_dvec3()).collect();
            let biomes = job.structure.biomes_at(&points, job.evaluator).into_iter().map(i32::from);
            return places
                .iter()
                .zip(biomes)
                .map(|(&place, value)| (pixel(place), Sample { color: biome_color(value), value }))
                .collect();
        }
        let (mut tiles, mut samples) = (FxHashMap::default(), Vec::new());
        for place in places {
            let (cell, pos) = (cell(place), TilePos::containing(cell(place)));
            let (tile, tints) = &*tiles.entry(pos).or_insert_with(|| (job.finished_tile(pos), job.tints(pos)));
            let [_, red, green, blue] = tints[lane_of(cell)].to_be_bytes();
            let tint = to_vector(Color { red, green, blue });
            if self.view == View::Above {
                samples.push((pixel(place), self.top_of_stack(tile, cell, tint)));
                continue;
            }
            for y in 0..HEIGHT {
                let kind = self.kind(tile, cell.with_y(y));
                let color = self.block_color(kind.block, tint).or(self.fluid_color(kind.fluid)).unwrap_or(SKY);
                samples.push(((HEIGHT - 1 - y) * self.counts.max_element() + pixel(place), Sample { color, value: y }));
            }
        }
        samples
    }

    /// The highest block, seen through any fluid above it.
    fn top_of_stack(&self, tile: &Tile, cell: IVec3, tint: Vec3) -> Sample {
        let mut surface = None;
        for y in (-1..HEIGHT).rev() {
            let kind = if y < 0 { Kind::default() } else { self.kind(tile, cell.with_y(y)) };
            if surface.is_none() {
                surface = self.fluid_color(kind.fluid).map(|color| (y, color));
            }
            let Some(color) = self.block_color(kind.block, tint).or(if y < 0 { Some(VOID) } else { None }) else {
                continue;
            };
            return match surface {
                Some((top, fluid)) => {
                    Sample { color: color.lerp(fluid, (0.55 + (top - y) as f32 / 60.0).min(0.95)), value: top }
                }
                None => Sample { color, value: y },
            };
        }
        Sample::default()
    }

    fn kind(&self, tile: &Tile, cell: IVec3) -> Kind {
        self.generator.structure.kinds[usize::from(tile.get(cell).kind())]
    }

    fn block_color(&self, id: BlockId, tint: Vec3) -> Option<Vec3> {
        if id == BlockId::EMPTY {
            return None;
        }
        let block = self.generator.content.block(id);
        Some(match block.color {
            _ if block.is_tinted => tint,
            Some(color) if !block.is_placeholder => to_vector(color),
            // Without the pack that defines a block, its name gives it a muted colour of its own.
            _ => {
                let [red, green, blue, grey] = text_hash(&block.name).wrapping_mul(668_265_261).to_be_bytes();
                70.0 + f32::from(grey) * 0.35 + to_vector(Color { red, green, blue }) * 0.2
            }
        })
    }

    fn fluid_color(&self, id: FluidId) -> Option<Vec3> {
        if id == FluidId::EMPTY { None } else { Some(self.generator.content.fluid(id).color.map_or(WATER, to_vector)) }
    }
}

/// Lights the slopes from the north-west.
fn shaded(samples: &[Sample], width: usize, scale: i32) -> Vec<u32> {
    let shade = |(index, sample): (usize, &Sample)| {
        let west = if index % width == 0 { index } else { index - 1 };
        let north = index.checked_sub(width).unwrap_or(index);
        let rise = (2 * sample.value - samples[west].value - samples[north].value) as f32 / scale as f32;
        rgba(sample.color * (1.0 + (0.09 * rise).clamp(-0.4, 0.3)))
    };
    samples.iter().enumerate().map(shade).collect()
}

fn legend(generator: &GraphGenerator, samples: &[Sample]) -> Vec<LegendEntry> {
    let biomes = &generator.structure.biomes;
    let mut counts = vec![0; biomes.len()];
    for sample in samples {
        counts[sample.value as usize] += 1;
    }
    let mut legend = Vec::new();
    while let Some((index, &count)) =
        counts.iter().enumerate().rev().max_by_key(|&(_, count)| count).filter(|(_, count)| **count > 0)
    {
        let (biome, color) = (biomes[index].id.clone(), rgba(biome_color(index as i32)));
        legend.push(LegendEntry { biome, color, share: f64::from(count) / samples.len() as f64 });
        counts[index] = 0;
    }
    legend
}

/// Each biome's hue is a golden angle on from the one before, which keeps any few of them far apart.
fn biome_color(index: i32) -> Vec3 {
    let hue = 3.6 + index as f32 * 2.399_963;
    150.0 + 90.0 * Vec3::new(hue.cos(), (hue - 2.094).cos(), (hue + 2.094).cos())
}

fn to_vector(color: Color) -> Vec3 {
    Vec3::new(color.red.into(), color.green.into(), color.blue.into())
}

fn rgba(color: Vec3) -> u32 {
    u32::from_be_bytes([color.x as u8, color.y as u8, color.z as u8, 255])
}
