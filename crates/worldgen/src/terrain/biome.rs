//! The kinds of land, and what covers each.

use super::palette::Material::{self, *};
use super::trees::Tree;

#[derive(Debug, Clone, Copy, Default, PartialEq, Eq)]
pub(super) enum Biome {
    #[default]
    Sea,
    Beach,
    Plains,
    Forest,
    AutumnForest,
    Swamp,
    Savanna,
    Desert,
    Taiga,
    Tundra,
    Mountains,
}

/// What a biome's ground is like. Chances are in thousandths.
pub(super) struct GroundCover {
    pub(super) environment: &'static str,
    pub(super) top: Material,
    pub(super) soil: Material,
    /// The chances for each plot of five by five blocks.
    pub(super) trees: &'static [(Tree, i32)],
    /// The chances for each block.
    pub(super) plants: &'static [(Material, i32)],
}

impl Biome {
    /// Every biome, in the order of the enum.
    pub(super) const ALL: [Self; 11] = [
        Self::Sea,
        Self::Beach,
        Self::Plains,
        Self::Forest,
        Self::AutumnForest,
        Self::Swamp,
        Self::Savanna,
        Self::Desert,
        Self::Taiga,
        Self::Tundra,
        Self::Mountains,
    ];

    pub(super) fn cover(self) -> GroundCover {
        let cover = |environment, top, soil, trees, plants| GroundCover { environment, top, soil, trees, plants };
        match self {
            Self::Sea => cover("Env_Zone0", Sand, Sand, &[], &[]),
            Self::Beach => cover("Env_Zone1_Shores", Sand, Sand, &[], &[(AridGrass, 6)]),
            Self::Plains => cover(
                "Env_Zone1_Plains",
                Grass,
                Dirt,
                &[(Tree::Oak, 14), (Tree::GreatOak, 4), (Tree::Bush, 20)],
                &[(ShortGrass, 70), (TallGrass, 40), (RedFlower, 5), (BlueFlower, 4), (WhiteFlower, 6)],
            ),
            Self::Forest => cover(
                "Env_Zone1_Forests",
                Grass,
                Dirt,
                &[(Tree::Oak, 270), (Tree::Birch, 120), (Tree::GreatOak, 50), (Tree::Bush, 60)],
                &[(Fern, 35), (ShortGrass, 40), (BlueFlower, 4)],
            ),
            Self::AutumnForest => cover(
                "Env_Zone1_Autumn",
                Grass,
                Dirt,
                &[(Tree::Maple, 300), (Tree::Birch, 110)],
                &[(ShortGrass, 40), (AridGrass, 20), (RedFlower, 6)],
            ),
            Self::Swamp => cover(
                "Env_Zone1_Swamps",
                Grass,
                Mud,
                &[(Tree::GreatOak, 70), (Tree::Bush, 110)],
                &[(TallGrass, 80), (Fern, 30), (Mushroom, 3)],
            ),
            Self::Savanna => cover(
                "Env_Zone2_Savanna",
                DryGrass,
                DryDirt,
                &[(Tree::Umbrella, 36)],
                &[(AridGrass, 90), (AridBush, 8)],
            ),
            Self::Desert => cover("Env_Zone2_Deserts", Sand, Sand, &[], &[(Cactus, 3), (AridBush, 4)]),
            Self::Taiga => {
                cover("Env_Zone3_Forests", Grass, Dirt, &[(Tree::Fir, 430)], &[(Fern, 45), (ShortGrass, 20)])
            }
            Self::Tundra => cover("Env_Zone3_Tundra", Snow, Dirt, &[(Tree::Fir, 40)], &[]),
            Self::Mountains => {
                cover("Env_Zone1_Mountains", Grass, Dirt, &[(Tree::Fir, 90)], &[(ShortGrass, 30), (WhiteFlower, 6)])
            }
        }
    }
}

/// The colour of grass in a climate. It changes by degrees across biomes, in steps that keep a column's tints few.
pub(super) fn tint(warmth: f32, moisture: f32) -> u32 {
    /// The number of shades between two neighbouring colours.
    const STEPS: i32 = 24;
    /// From cold to hot, each dry and wet.
    const COLORS: [[u32; 2]; 3] = [[0x8aa578, 0x47805c], [0x7cae38, 0x3f8a26], [0xbfae52, 0x6f9a2c]];
    let step = |value: f32, steps: i32| (((value + 0.6) / 1.2 * steps as f32) as i32).clamp(0, steps);
    let (hot, wet) = (step(warmth, 2 * STEPS), step(moisture, STEPS));
    let band = (hot / STEPS).min(1);
    let mix = |from: i32, to: i32, part: i32| from + (to - from) * part / STEPS;
    let channel = |shift: u32| {
        let at = |band: i32| COLORS[band as usize].map(|color| (color >> shift & 0xff) as i32);
        let ([cool_dry, cool_wet], [warm_dry, warm_wet]) = (at(band), at(band + 1));
        (mix(mix(cool_dry, cool_wet, wet), mix(warm_dry, warm_wet, wet), hot - band * STEPS) as u32) << shift
    };
    0xff00_0000 | channel(16) | channel(8) | channel(0)
}
