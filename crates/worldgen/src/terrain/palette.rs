//! What terrain is made of.

use hylith_content::{Content, InternError};
use hylith_voxel::{BlockId, Fluid};

macro_rules! cells {
    ($($cell:ident $block:literal $(in $fluid:literal)?,)*) => {
        /// What a cell holds while its column is being made.
        #[derive(Debug, Clone, Copy, PartialEq, Eq)]
        #[repr(u8)]
        pub(super) enum Material { $($cell),* }

        /// The block, and the fluid if any, for each [`Material`].
        const NAMES: &[(&str, &[&str])] = &[$(($block, &[$($fluid)?])),*];
    };
}

cells! {
    Air "Empty",
    Water "Empty" in "Water_Source",
    Lava "Empty" in "Lava_Source",
    Seaweed "Plant_Seaweed_Grass" in "Water_Source",
    Bedrock "Rock_Bedrock",
    Stone "Rock_Stone",
    Volcanic "Rock_Volcanic",
    Basalt "Rock_Basalt",
    Shale "Rock_Shale",
    Marble "Rock_Marble",
    MossyStone "Rock_Stone_Mossy",
    Sandstone "Rock_Sandstone",
    RedSandstone "Rock_Sandstone_Red",
    Ice "Rock_Ice",
    Dirt "Soil_Dirt",
    DryDirt "Soil_Dirt_Dry",
    Grass "Soil_Grass",
    DryGrass "Soil_Grass_Dry",
    Sand "Soil_Sand",
    Gravel "Soil_Gravel",
    Clay "Soil_Clay",
    Mud "Soil_Mud",
    Snow "Soil_Snow",
    Copper "Ore_Copper_Stone",
    Iron "Ore_Iron_Stone",
    Gold "Ore_Gold_Stone",
    Silver "Ore_Silver_Volcanic",
    OakTrunk "Wood_Oak_Trunk",
    BirchTrunk "Wood_Birch_Trunk",
    FirTrunk "Wood_Fir_Trunk",
    DryTrunk "Wood_Dry_Trunk",
    MapleTrunk "Wood_Maple_Trunk",
    OakLeaves "Plant_Leaves_Oak",
    BirchLeaves "Plant_Leaves_Birch",
    FirLeaves "Plant_Leaves_Fir",
    DryLeaves "Plant_Leaves_Dry",
    MapleLeaves "Plant_Leaves_Maple",
    TallGrass "Plant_Grass_Lush",
    ShortGrass "Plant_Grass_Lush_Short",
    AridGrass "Plant_Grass_Arid",
    Fern "Plant_Fern_Forest",
    AridBush "Plant_Bush_Arid",
    Cactus "Plant_Cactus_Ball_1",
    Reeds "Plant_Reeds_Water",
    RedFlower "Plant_Flower_Common_Red",
    BlueFlower "Plant_Flower_Common_Blue",
    WhiteFlower "Plant_Flower_Common_White",
    Mushroom "Plant_Crop_Mushroom_Glowing_Orange",
    RedCrystal "Rock_Crystal_Red_Large",
    BlueCrystal "Rock_Crystal_Blue_Large",
    GreenCrystal "Rock_Crystal_Green_Large",
    Brick "Rock_Stone_Brick",
    HalfBrick "Rock_Stone_Brick_Half",
    Cobble "Rock_Stone_Cobble",
    Planks "Wood_Softwood_Planks",
    Torch "Furniture_Crude_Torch",
}

/// The registry indexes for each [`Material`].
#[derive(Debug)]
pub(super) struct Palette {
    pub(super) blocks: Vec<BlockId>,
    pub(super) fluids: Vec<Fluid>,
    /// Whether the block counts in the heightmap.
    pub(super) has_height: Vec<bool>,
}

impl Palette {
    pub(super) fn new(content: &Content) -> Result<Self, InternError> {
        let block = |name| content.block_id(name).map_or_else(|| content.intern_block(name), Ok);
        let source = |name| Ok(Fluid::new(content.fluid_id(name).map_or_else(|| content.intern_fluid(name), Ok)?, 1));
        let blocks: Vec<_> = NAMES.iter().map(|&(name, _)| block(name)).collect::<Result<_, _>>()?;
        let fluids = NAMES.iter().map(|(_, fluid)| fluid.first().map_or(Ok(Fluid::EMPTY), |&name| source(name)));
        Ok(Self {
            has_height: blocks.iter().map(|&id| content.block(id).opacity.has_height()).collect(),
            fluids: fluids.collect::<Result<_, _>>()?,
            blocks,
        })
    }
}
