//! A column as seen from above.

use glam::Vec3;
use hylith_content::{BlockType, Color, Content, DrawType};
use hylith_voxel::{BlockId, BlockPos, Column, FOOTPRINT, HEIGHT, SIZE, footprint_index};

/// The colours of blocks and fluids that have none, by a word in their name. The first match counts.
const BY_NAME: [(&str, u32); 16] = [
    ("Water", 0x2f6bb3),
    ("Lava", 0xe8641b),
    ("Snow", 0xeef2f6),
    ("Ice", 0xa9cdea),
    ("Leaves", 0x3f7f2a),
    ("Moss", 0x55803a),
    ("Grass", 0x5b9e28),
    ("Plant", 0x4f8f30),
    ("Sand", 0xd6c28b),
    ("Gravel", 0x8d8a84),
    ("Clay", 0xa47a62),
    ("Soil", 0x7a5638),
    ("Wood", 0x7a5a36),
    ("Furniture", 0x8a6a44),
    ("Basalt", 0x45454d),
    ("Volcanic", 0x3d3638),
];
const STONE: u32 = 0x85878a;
/// The depth beyond which a fluid gets no darker.
const DEEPEST: i32 = 24;

/// Draws a column: one `0xRRGGBBAA` for each stack of blocks, in the order `z * 32 + x`. An empty stack is clear.
pub fn paint(content: &Content, column: &Column) -> [u32; FOOTPRINT] {
    let is_air = |y: &i32| column.section(*y).block_counts().all(|(id, _)| id == BlockId::EMPTY);
    let ceiling = (0..HEIGHT / SIZE).rev().find(|y| !is_air(y)).map_or(0, |y| (y + 1) * SIZE);
    let tops: [_; FOOTPRINT] = std::array::from_fn(|at| {
        let mut cells = (0..ceiling).rev().map(|y| BlockPos::new(at as i32 % SIZE, y, at as i32 / SIZE));
        cells.find(|&pos| column.block_id(pos) != BlockId::EMPTY && is_seen(content.block(column.block_id(pos))))
    });
    tops.map(|top| {
        let Some(top) = top else { return 0 };
        let height =
            |x: i32, z: i32| tops[footprint_index(x.clamp(0, SIZE - 1), z.clamp(0, SIZE - 1))].unwrap_or(top).y as f32;
        // The light comes from the north-west.
        let rise =
            height(top.x + 1, top.z) - height(top.x - 1, top.z) + height(top.x, top.z + 1) - height(top.x, top.z - 1);
        let land = ground(content.block(column.block_id(top)), column.tint(top.x, top.z))
            * (0.85 + 0.06 * rise).clamp(0.4, 1.0);
        let [red, green, blue] =
            (flood(content, column, top, land) * 255.0).round().to_array().map(|channel| channel as u8);
        u32::from_be_bytes([red, green, blue, 0xff])
    })
}

/// Small plants would only speckle the map.
fn is_seen(block: &BlockType) -> bool {
    block.is_solid() || block.draw_type == DrawType::Cube || block.name.contains("Leaves")
}

fn ground(block: &BlockType, tint: u32) -> Vec3 {
    let (rules, own) = (&block.rules, block.color.map_or_else(|| by_name(&block.name), channels));
    let share = f32::from(rules.biome_tint) / 100.0;
    match rules.top_tint.map_or(Vec3::ONE, channels) {
        _ if block.is_placeholder && block.name.contains("Grass") || share == 1.0 => unpack(tint),
        // A block whose tint is its colour, because its texture is grey, would otherwise get that colour twice.
        top if top == own => own.lerp(unpack(tint), share),
        top => top.lerp(unpack(tint), share) * own,
    }
}

/// Blends a colour towards that of the fluid above it.
fn flood(content: &Content, column: &Column, top: BlockPos, land: Vec3) -> Vec3 {
    let above = |depth: i32| BlockPos { y: top.y + depth, ..top };
    let depth = (1..=DEEPEST).take_while(|&depth| !column.fluid(above(depth)).is_empty()).count() as f32;
    if depth == 0.0 {
        return land;
    }
    let (fluid, place) = (content.fluid(column.fluid(above(1)).id), content.environment(column.environment(above(1))));
    let color = place.water_tint.filter(|_| fluid.name.contains("Water")).or(fluid.color);
    land.lerp(color.map_or_else(|| by_name(&fluid.name), channels), 1.0 - 1.0 / (depth + 1.0)) * (1.0 - depth / 80.0)
}

fn by_name(name: &str) -> Vec3 {
    unpack(BY_NAME.iter().find(|(word, _)| name.contains(word)).map_or(STONE, |&(_, color)| color))
}

fn channels(color: Color) -> Vec3 {
    unpack(color.argb())
}

fn unpack(color: u32) -> Vec3 {
    let [_, red, green, blue] = color.to_be_bytes().map(f32::from);
    Vec3::new(red, green, blue) / 255.0
}
