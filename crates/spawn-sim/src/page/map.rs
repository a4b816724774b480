//! The land from above, shaded by its slopes, with the spawns on it.

use base64::Engine;
use glam::{DVec3, IVec2, Vec3};
use hylith_content::{Color, Content};
use hylith_voxel::{BlockPos, Column, HEIGHT, SIZE};
use hylith_world::Chunks;
use maud::{Markup, html};

use super::color;
use crate::Simulated;
use crate::sandbox::Sandbox;

/// The most pixels along a side. Wider land gets several blocks to the pixel.
const MAX_PIXELS: i32 = 800;
/// The colour of a block about which nothing is known.
const ROCK: Vec3 = Vec3::new(128.0, 124.0, 118.0);
/// The colour of a fluid that has none.
const WATER: Vec3 = Vec3::new(52.0, 110.0, 176.0);

#[derive(Clone, Debug)]
pub(crate) struct MapImage {
    /// The x and z of its north-west corner.
    corner: IVec2,
    /// Its size in blocks.
    size: IVec2,
    png: Vec<u8>,
    /// Where each player started and first went.
    trails: Vec<Vec<DVec3>>,
}

impl MapImage {
    /// Draws the columns that were loaded for the run.
    pub(crate) fn draw(sandbox: &mut Sandbox<'_>, trails: Vec<Vec<DVec3>>) -> Self {
        let (content, start) = (sandbox.content.clone(), BlockPos::containing(sandbox.start).chunk());
        let chunks = sandbox.world().resource::<Chunks>();
        let corners = || chunks.positions().chain([start]).map(|pos| IVec2::new(pos.x, pos.z) * SIZE);
        let corner = corners().fold(IVec2::MAX, IVec2::min);
        let size = corners().fold(IVec2::MIN, IVec2::max) + SIZE - corner;
        let scale = (size.max_element() as u32).div_ceil(MAX_PIXELS as u32).next_power_of_two() as i32;
        let pixels = (size / scale).max(IVec2::ONE);
        let cells = (0..pixels.x * pixels.y).map(|at| corner + IVec2::new(at % pixels.x, at / pixels.x) * scale);
        let cells = cells.map(|cell| BlockPos::new(cell.x, 0, cell.y));
        let tops: Vec<_> = cells.map(|cell| top(chunks.column(cell.chunk())?, &content, cell)).collect();
        let pixel = |(at, own): (usize, &Option<(Vec3, i32)>)| {
            let Some((color, height)) = *own else { return [0; 4] };
            // The sun stands in the north-west.
            let rise =
                |back: usize| at.checked_sub(back).and_then(|other| tops[other]).map_or(0, |(_, other)| height - other);
            let slope = (rise(1) + rise(pixels.x as usize)) as f32 / scale as f32;
            let [red, green, blue] =
                (color * (1.0 + 0.075 * slope.clamp(-4.0, 3.0))).to_array().map(|channel| channel as u8);
            [red, green, blue, 255]
        };
        let png = encode(pixels, &tops.iter().enumerate().flat_map(pixel).collect::<Vec<_>>()).unwrap_or_default();
        Self { corner, size, png, trails }
    }

    pub(super) fn figure(&self, report: &Simulated) -> Markup {
        let (size, unit) = (self.size, f64::from(self.size.max_element()) / 160.0);
        let local = |x: f64, z: f64| ((x - f64::from(self.corner.x)).round(), (z - f64::from(self.corner.y)).round());
        let rank =
            |role: &str| report.populations.iter().position(|population| population.role == role).unwrap_or(usize::MAX);
        let has_subject = report.populations.first().is_some_and(|first| first.is_subject);
        let spawned: u64 = report.populations.iter().map(|population| population.spawned).sum();
        // The first roles are drawn last, and so on top.
        let mut spawns: Vec<_> = report.spawns.iter().map(|spawn| (rank(&spawn.role), spawn)).collect();
        spawns.sort_by_key(|(rank, _)| std::cmp::Reverse(*rank));
        html! {
            figure {
                svg.map viewBox=(format!("0 0 {} {}", size.x, size.y)) role="img" aria-label="A map of where NPCs spawned" {
                    image width=(size.x) height=(size.y) href={ "data:image/png;base64," (base64::prelude::BASE64_STANDARD.encode(&self.png)) } {}
                    @for trail in &self.trails {
                        @let points = trail.iter().map(|at| local(at.x, at.z)).map(|(x, z)| format!("{x},{z} "));
                        polyline.trail points=(points.collect::<String>()) {}
                    }
                    @for (rank, spawn) in spawns {
                        @let [x, y, z] = spawn.position;
                        @let (left, down) = local(x.into(), z.into());
                        @let is_minor = has_subject && report.populations.get(rank).is_none_or(|population| !population.is_subject);
                        @let radius = (unit * if is_minor { 7.5 } else { 12.5 }).round() / 10.0;
                        @let label = html! { title { (spawn.role) " at " (x) "," (y) "," (z) " from " (spawn.rule) } };
                        @if spawn.is_underground {
                            @let wide = (radius * 13.0).round() / 10.0;
                            path.spawn.(color(rank)) d=(format!("M{left},{down} m0,-{wide} l{wide},{wide} l-{wide},{wide} l-{wide},-{wide}z")) { (label) }
                        } @else {
                            circle.spawn.(color(rank)) cx=(left) cy=(down) r=(radius) { (label) }
                        }
                    }
                    @if let Some(start) = self.trails.first().and_then(|trail| trail.first()) {
                        @let (left, down) = local(start.x, start.z);
                        @for class in ["start-edge", "start"] { circle.(class) cx=(left) cy=(down) r=((unit * 2.6).round()) {} }
                    }
                }
                figcaption {
                    "North is up. x " (self.corner.x) " to " (self.corner.x + size.x) ", z " (self.corner.y) " to " (self.corner.y + size.y)
                    ". Dots are spawns in the open, diamonds are under ground, and the ring is where the players started. "
                    "Point at one for its rule and position."
                    @if (report.spawns.len() as u64) < spawned {
                        " Only " (report.spawns.len()) " of the " (spawned) " spawns are drawn: the first ones of each role."
                    }
                }
            }
        }
    }
}

/// The colour of a stack from above, and the height that shades it.
fn top(column: &Column, content: &Content, cell: BlockPos) -> Option<(Vec3, i32)> {
    let (height, at) = (column.height(cell.x, cell.z)?, |y| BlockPos { y, ..cell });
    let block = content.block(column.block_id(at(height)));
    let [_, red, green, blue] = column.tint(cell.x, cell.z).to_be_bytes();
    let tint = rgb(Color { red, green, blue });
    let ground = match block.color.map(rgb) {
        Some(own) if block.is_tinted => own.lerp(tint, 0.5),
        Some(own) => own,
        None => guess(&block.name, tint),
    };
    let depth = (height + 1..HEIGHT).take_while(|&y| !column.fluid(at(y)).is_empty()).count() as i32;
    if depth == 0 {
        return Some((ground, height));
    }
    let fluid = content.fluid(column.fluid(at(height + depth)).id).color.map_or(WATER, rgb);
    Some((
        ground.lerp(fluid, (0.6 + depth as f32 / 20.0).min(1.0)) * (1.0 - depth.min(40) as f32 / 120.0),
        height + depth,
    ))
}

/// The colour of a block that has none, going by its name.
fn guess(name: &str, tint: Vec3) -> Vec3 {
    let known = [
        ("Grass", tint),
        ("Leaves", tint * 0.7),
        ("Snow", Vec3::splat(232.0)),
        ("Sand", Vec3::new(214.0, 196.0, 140.0)),
        ("Wood", Vec3::new(124.0, 92.0, 58.0)),
        ("Soil", Vec3::new(122.0, 96.0, 68.0)),
    ];
    known.into_iter().find(|(word, _)| name.contains(word)).map_or(ROCK, |(_, color)| color)
}

fn rgb(color: Color) -> Vec3 {
    Vec3::new(color.red.into(), color.green.into(), color.blue.into())
}

fn encode(size: IVec2, rgba: &[u8]) -> Result<Vec<u8>, png::EncodingError> {
    let mut bytes = Vec::new();
    let mut encoder = png::Encoder::new(&mut bytes, size.x as u32, size.y as u32);
    encoder.set_color(png::ColorType::Rgba);
    let mut writer = encoder.write_header()?;
    writer.write_image_data(rgba)?;
    writer.finish()?;
    Ok(bytes)
}
