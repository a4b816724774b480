//! Tunnels and caverns.
//!
//! A tunnel runs where two noises are both near zero, and a cavern opens where a third is high. The noises are sampled
//! every four blocks and interpolated, and most cubes of that lattice are ruled out by their corners alone.

use hylith_voxel::{FOOTPRINT, SIZE, footprint_index};
use wide::{f32x4, i32x4};

use super::canvas::{Canvas, footprint};
use super::ground::VOLCANIC_TOP;
use super::landscape::{SEA_LEVEL, SurfaceMap};
use super::noise::{Noise, Points, lerp};
use super::palette::Material;
use super::rng::Rng;

/// Every hollow up to this height is full of lava, so none of it has an open side.
const LAVA_LEVEL: i32 = 11;
/// The lowest height that may be hollow.
const MIN_Y: i32 = 4;
/// No cave reaches above this height.
const MAX_Y: i32 = 191;
/// The blocks between two samples of the noises.
const LATTICE_STEP: i32 = 4;
/// The samples along one side of a column.
const NODES: usize = (SIZE / LATTICE_STEP) as usize + 1;
/// How near to zero both noises are in a tunnel.
const TUNNEL_THRESHOLD: f32 = 0.1;

#[derive(Debug)]
pub(super) struct Caves {
    noises: [Noise; 3],
    rng: Rng,
}

/// The three noises at the corners of a cube: for each, the lower four and the upper four.
type Corners = [[f32x4; 2]; 3];

impl Caves {
    pub(super) fn new(rng: &mut Rng) -> Self {
        let mut noise = |wavelength, gain| Noise::new(rng.next(), wavelength, 2, gain);
        Self { noises: [noise(96, 0.35), noise(96, 0.35), noise(84, 0.5)], rng: rng.fork() }
    }

    pub(super) fn carve(&self, canvas: &mut Canvas, map: &SurfaceMap, corner_x: i32, corner_z: i32) {
        let ceilings = ceilings(map);
        let levels = (ceilings.iter().map(|ceiling| ceiling.highest).max().unwrap_or(0) / LATTICE_STEP + 2) as usize;
        let lattice = self.sample(corner_x, corner_z, levels);
        for level in (MIN_Y / LATTICE_STEP) as usize..levels - 1 {
            for (node_x, node_z) in (0..NODES - 1).flat_map(|z| (0..NODES - 1).map(move |x| (x, z))) {
                let plane = |noise: usize, level: usize| {
                    let at = |dx: usize, dz: usize| lattice[(node_z + dz) * NODES + node_x + dx][level][noise];
                    f32x4::from_array([at(0, 0), at(1, 0), at(0, 1), at(1, 1)])
                };
                let corners = [0, 1, 2].map(|noise| [plane(noise, level), plane(noise, level + 1)]);
                if may_be_hollow(&corners) {
                    carve_cube(
                        canvas,
                        &ceilings,
                        &corners,
                        [node_x, level, node_z].map(|node| node as i32 * LATTICE_STEP),
                    );
                }
            }
        }
        self.decorate(canvas, map, corner_x, corner_z);
    }

    /// For each stack of lattice nodes, the three noises at each level. The cavern's is above 0 where it is hollow.
    fn sample(&self, corner_x: i32, corner_z: i32, levels: usize) -> Vec<Vec<[f32; 3]>> {
        let stack = |node: usize| {
            let along = |corner: i32, node: usize| i32x4::splat(corner.wrapping_add(node as i32 * LATTICE_STEP));
            let points = Points { x: along(corner_x, node % NODES), z: along(corner_z, node / NODES) };
            let mut values = Vec::with_capacity(levels + 3);
            for level in (0..levels as i32).step_by(4) {
                let y = i32x4::splat(level * LATTICE_STEP)
                    + i32x4::from_array([0, LATTICE_STEP, 2 * LATTICE_STEP, 3 * LATTICE_STEP]);
                // Heights count double, which makes caves wider than they are tall and their floors walkable.
                let [first, second, cavern] = self.noises.each_ref().map(|noise| noise.at_height(points, y + y));
                let height = y.round_float();
                let rarity = (height - 45.0).fast_max(f32x4::ZERO) * 0.007
                    + (f32x4::splat(14.0) - height).fast_max(f32x4::ZERO) * 0.04;
                let [first, second, cavern] = [first, second, cavern - rarity - 0.52].map(f32x4::to_array);
                values.extend((0..4).map(|lane| [first[lane], second[lane], cavern[lane]]));
            }
            values
        };
        (0..NODES * NODES).map(stack).collect()
    }

    /// Puts crystals and mushrooms on cave floors, for a little light.
    fn decorate(&self, canvas: &mut Canvas, map: &SurfaceMap, corner_x: i32, corner_z: i32) {
        let mut rng = self.rng.at(corner_x, corner_z);
        for _ in 0..14 {
            let (x, z) = (rng.between(0, SIZE - 1), rng.between(0, SIZE - 1));
            for y in LAVA_LEVEL + 1..map.point(x, z).height.min(SEA_LEVEL) - 12 {
                if canvas.is(x, y, z, Material::Air)
                    && [Material::Stone, Material::Volcanic].iter().any(|&rock| canvas.is(x, y - 1, z, rock))
                {
                    let deep = [(Material::RedCrystal, 500)];
                    let shallow =
                        [(Material::Mushroom, 500), (Material::BlueCrystal, 200), (Material::GreenCrystal, 150)];
                    let options: &[_] = if y < VOLCANIC_TOP { &deep } else { &shallow };
                    canvas.set(x, y, z, rng.pick(options).unwrap_or(Material::Air));
                }
            }
        }
    }
}

/// How high caves may reach in one stack.
#[derive(Clone, Copy, Default)]
struct CaveCeiling {
    highest: i32,
    /// The height towards which they narrow to nothing.
    closes_at: f32,
}

fn ceilings(map: &SurfaceMap) -> Vec<CaveCeiling> {
    let mut ceilings = Vec::with_capacity(FOOTPRINT);
    ceilings.extend(footprint().map(|(x, z)| {
        let point = map.point(x, z);
        let lowest = point.height.min(map.lowest_beside(x, z));
        let closes_at = (lowest - 3).min(MAX_Y - 16) as f32 + point.opening * 16.0;
        // Rock stays between a cave and any water above or beside it.
        let highest = if lowest < SEA_LEVEL { lowest - 4 } else { point.height };
        CaveCeiling { highest: highest.min(closes_at as i32), closes_at }
    }));
    ceilings
}

/// Whether a cube of the lattice can contain any cave, judging by the noises at its corners.
fn may_be_hollow([first, second, cavern]: &Corners) -> bool {
    let nears_zero = |[lower, upper]: &[f32x4; 2]| {
        lower.fast_min(*upper).simd_lt(f32x4::splat(TUNNEL_THRESHOLD)).any()
            && lower.fast_max(*upper).simd_gt(f32x4::splat(-TUNNEL_THRESHOLD)).any()
    };
    (nears_zero(first) && nears_zero(second)) || cavern[0].fast_max(cavern[1]).simd_gt(f32x4::ZERO).any()
}

fn carve_cube(canvas: &mut Canvas, ceilings: &[CaveCeiling], corners: &Corners, [left, bottom, back]: [i32; 3]) {
    let quarters = f32x4::from_array([0.0, 0.25, 0.5, 0.75]);
    for z in back..back + LATTICE_STEP {
        // For each noise, a row of four cells at the cube's bottom, and the same at its top.
        let rows = corners.map(|planes| {
            planes.map(|plane| {
                let [near_left, near_right, far_left, far_right] = plane.to_array().map(f32x4::splat);
                let part = f32x4::splat((z - back) as f32 * 0.25);
                lerp(lerp(near_left, near_right, quarters), lerp(far_left, far_right, quarters), part)
            })
        });
        let ceilings = &ceilings[footprint_index(left, z)..][..4];
        let closes_at = f32x4::from_array([0, 1, 2, 3].map(|lane| ceilings[lane].closes_at));
        for y in bottom..bottom + LATTICE_STEP {
            let part = f32x4::splat((y - bottom) as f32 * 0.25);
            let [first, second, cavern] = rows.map(|[lower, upper]| lerp(lower, upper, part));
            let room = ((closes_at - y as f32) * 0.125).fast_min(f32x4::ONE);
            let in_tunnel = (first * first + second * second).simd_lt(room * (TUNNEL_THRESHOLD * TUNNEL_THRESHOLD));
            let hollow = (in_tunnel | cavern.simd_gt((f32x4::ONE - room) * 0.3)).to_bitmask();
            for (lane, ceiling) in (0..).zip(ceilings) {
                if hollow >> lane & 1 == 1 && y <= ceiling.highest {
                    canvas.set(left + lane, y, z, if y <= LAVA_LEVEL { Material::Lava } else { Material::Air });
                }
            }
        }
    }
}
