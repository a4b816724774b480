//! Pictures as PNG files.

use std::io::{self, Write};

use hylith_content::{Content, ContentNames};
use hylith_storage::{ChunkStore, LoadError};
use hylith_voxel::{ChunkPos, SIZE};

use crate::Surface;

/// The columns along each edge of a tile. Whatever draws land does so in these squares, so that all pictures agree.
pub const TILE_COLUMNS: usize = 4;
/// The most pixels along an edge of a world's picture.
const MAX_PIXELS: i64 = 8192;

/// A picture of all the land that a world has stored.
#[derive(Debug)]
#[non_exhaustive]
pub struct WorldPicture {
    /// The pixels along x and along z.
    pub size: [u32; 2],
    /// The x and z of the block in the north-west corner.
    pub corner: [i64; 2],
    /// The blocks along the edge of a pixel. It is 1 unless the land is over 8,192 blocks wide.
    pub scale: u32,
    /// Each as `0xRRGGBBAA`, row by row.
    pub pixels: Vec<u32>,
    /// How many columns are in it.
    pub columns: usize,
    /// Why the others are not.
    pub failures: Vec<LoadError>,
}

impl WorldPicture {
    /// Draws a world's stored columns, or gives `None` if there are none. `progress` is told the share that is done.
    pub fn draw(
        store: &dyn ChunkStore,
        content: &Content,
        ceiling: i32,
        mut progress: impl FnMut(f64),
    ) -> Result<Option<Self>, LoadError> {
        let (stored, count, size) = (store.positions()?, TILE_COLUMNS as i32, i64::from(SIZE));
        let span = |axis: fn(&ChunkPos) -> i32| Some((stored.iter().map(axis).min()?, stored.iter().map(axis).max()?));
        let (Some(x), Some(z)) = (span(|pos| pos.x), span(|pos| pos.z)) else { return Ok(None) };
        let blocks = [x, z].map(|(first, last)| (i64::from(last) - i64::from(first) + 1) * size);
        let scale = (((blocks[0].max(blocks[1]) - 1) / MAX_PIXELS + 1) as u32).next_power_of_two();
        let (corner, pixels) = (
            [x.0, z.0].map(|first| i64::from(first) * size),
            blocks.map(|length| (length as u64).div_ceil(scale.into()) as u32),
        );
        let blank = vec![0; pixels[0] as usize * pixels[1] as usize];
        let mut picture = Self { size: pixels, corner, scale, pixels: blank, columns: 0, failures: Vec::new() };

        let mut tiles: Vec<_> =
            stored.iter().map(|pos| (pos.x.div_euclid(count) * count, pos.z.div_euclid(count) * count)).collect();
        tiles.sort_unstable();
        tiles.dedup();
        for (done, &(x, z)) in tiles.iter().enumerate() {
            let load = |at: i32| store.load(ChunkPos::new(x + at % count, z + at / count), &ContentNames(content));
            let chunks: Vec<_> =
                (0..count * count).map(|at| load(at).map_err(|error| picture.failures.push(error)).ok()?).collect();
            picture.columns += chunks.iter().flatten().count();
            let surface = Surface::new(content, TILE_COLUMNS, ceiling, |x, z| {
                Some(&chunks[z * TILE_COLUMNS + x].as_ref()?.column)
            });
            picture.paste([x, z].map(|first| i64::from(first) * size), &surface);
            progress((done + 1) as f64 / tiles.len() as f64);
        }
        Ok(Some(picture))
    }

    fn paste(&mut self, corner: [i64; 2], surface: &Surface) {
        let side = surface.side() as i64;
        for (at, pixel) in (0..).zip(surface.pixels()).filter(|&(_, pixel)| pixel != 0) {
            let [x, z] = [corner[0] + at % side - self.corner[0], corner[1] + at / side - self.corner[1]]
                .map(|along| along / i64::from(self.scale));
            if let Some(target) = self.pixels.get_mut((z * i64::from(self.size[0]) + x) as usize) {
                *target = pixel;
            }
        }
    }
}

/// Writes pixels of the form `0xRRGGBBAA`, in rows of `width`, as a PNG.
pub fn write_png(out: impl Write, width: u32, pixels: &[u32]) -> io::Result<()> {
    let mut encoder = png::Encoder::new(out, width, pixels.len() as u32 / width.max(1));
    encoder.set_color(png::ColorType::Rgba);
    encoder.set_compression(png::Compression::Fast);
    let mut writer = encoder.write_header()?;
    writer.write_image_data(&pixels.iter().flat_map(|pixel| pixel.to_be_bytes()).collect::<Vec<_>>())?;
    Ok(writer.finish()?)
}
