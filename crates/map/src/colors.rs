//! The colours of blocks and fluids: their assets', or else a guess from their names.

use glam::Vec3;
use hylith_content::{BlockType, Color, Environment, FluidType};

/// The colour for a block or fluid whose name contains the text. The first match counts, so specific names come first.
const BY_NAME: &[(&str, u32)] = &[
    ("Leaves_Autumn", 0xc9702a),
    ("Leaves_Maple", 0xb5482a),
    ("Leaves_Amber", 0xd39a2c),
    ("Leaves_Azure", 0x3f7fb5),
    ("Leaves_Crystal", 0x9a6fc4),
    ("Leaves_Birch", 0x6f9c3a),
    ("Leaves_Aspen", 0x8aa63a),
    ("Leaves_Fir", 0x2c5f3c),
    ("Leaves_Cedar", 0x2c5f3c),
    ("Leaves_Dry", 0x9a8f45),
    ("Leaves", 0x3a7a2e),
    ("Lava", 0xe8641b),
    ("Magma", 0x6b3226),
    ("Water", 0x3577c2),
    ("Poison", 0x7ba33a),
    ("Slime", 0x7ba33a),
    ("Tar", 0x24222a),
    ("Snow", 0xeef2f6),
    ("Ice", 0xa9cdea),
    ("Moss", 0x62804a),
    ("Grass_Dry", 0xa8a04a),
    ("Grass_Burnt", 0x5a4a3a),
    ("Plant", 0x4f8f30),
    ("Sandstone_Red", 0xb5673f),
    ("Sand_Red", 0xc27a4a),
    ("Sand_White", 0xe6dfc8),
    ("Sand_Ashen", 0x6f6a66),
    ("Sand", 0xd6c28b),
    ("Gravel", 0x8d8a84),
    ("Pebbles", 0x8d8a84),
    ("Clay", 0xa47a62),
    ("Mud", 0x5a4632),
    ("Pathway", 0x9a8058),
    ("Needles", 0x6f5c34),
    ("Soil", 0x7a5638),
    ("Birch", 0xcfc6ae),
    ("Planks", 0xa9814e),
    ("Roof", 0x8a4f3a),
    ("Wood", 0x73552f),
    ("Furniture", 0x8a6a44),
    ("Cloth", 0xcfc8bc),
    ("Bone", 0xdad2bc),
    ("Crystal", 0x8fb4dc),
    ("Marble", 0xdcdcd6),
    ("Quartzite", 0xcfc8bf),
    ("Chalk", 0xdcdcd0),
    ("Calcite", 0xd0cabb),
    ("Aqua", 0x5f8f96),
    ("Shale", 0x5c626c),
    ("Slate", 0x4e545e),
    ("Basalt", 0x45454d),
    ("Volcanic", 0x3d3638),
    ("Bedrock", 0x2b2b30),
];
/// The colour for a name that matches nothing.
const STONE: u32 = 0x85878a;

/// The colour of a block's top, in a stack with this tint.
pub(crate) fn of_block(block: &BlockType) -> impl Fn(u32) -> Vec3 + use<> {
    let (rules, guess) = (&block.rules, by_name(&block.name));
    let is_grass_top = block.color.is_none() && block.name.contains("Soil_Grass") && !block.name.contains("Grass_Dry");
    let (own, share) = (block.color.map_or(guess, channels), f32::from(rules.biome_tint) / 100.0);
    let top = rules.top_tint.map_or(Vec3::ONE, channels);
    move |tint| match top {
        _ if is_grass_top || share == 1.0 => unpack(tint),
        // A block whose tint is its colour, because its texture is grey, would otherwise get that colour twice.
        top if top == own => own.lerp(unpack(tint), share),
        top => top.lerp(unpack(tint), share) * own,
    }
}

pub(crate) fn of_fluid(fluid: &FluidType, place: &Environment) -> Vec3 {
    let own = if fluid.name.contains("Water") { place.water_tint.or(fluid.color) } else { fluid.color };
    own.map_or_else(|| by_name(&fluid.name), channels)
}

fn by_name(name: &str) -> Vec3 {
    unpack(BY_NAME.iter().find(|(part, _)| name.contains(part)).map_or(STONE, |&(_, color)| color))
}

fn channels(color: Color) -> Vec3 {
    unpack(color.argb())
}

fn unpack(color: u32) -> Vec3 {
    let [_, red, green, blue] = color.to_be_bytes().map(f32::from);
    Vec3::new(red, green, blue) / 255.0
}
