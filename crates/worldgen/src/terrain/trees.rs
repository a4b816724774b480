//! Trees.
//!
//! Whether a tree stands, and its shape, follow from its place and the land there alone. So each column draws its
//! own part of every tree near it, and the parts meet.

use hylith_voxel::SIZE;

use super::canvas::Canvas;
use super::ground;
use super::landscape::{MARGIN, SEA_LEVEL, SurfaceMap};
use super::palette::Material;
use super::rng::Rng;

/// The most blocks that a tree rises above its ground.
pub(super) const MAX_HEIGHT: i32 = 18;
/// The furthest that leaves reach from a trunk.
pub(super) const REACH: i32 = MARGIN - 1;
/// The side of the squares that have at most one tree each.
const PLOT: i32 = 5;

#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub(super) enum Tree {
    Bush,
    Oak,
    GreatOak,
    Birch,
    Maple,
    Fir,
    Umbrella,
}

/// Draws every tree that reaches into the column. `is_cleared` suppresses a trunk, and may only do so if its leaves
/// reach no other column.
pub(super) fn plant(
    canvas: &mut Canvas,
    map: &SurfaceMap,
    corner_x: i32,
    corner_z: i32,
    rng: Rng,
    is_cleared: impl Fn(i32, i32) -> bool,
) {
    // The plots that reach into the column: each one's number, and its start relative to the corner.
    let plots = |corner: i32| {
        let plot = move |offset: i32| (i64::from(corner) + i64::from(offset)).div_euclid(PLOT.into());
        (plot(-REACH)..=plot(SIZE - 1 + REACH))
            .map(move |plot| (plot as i32, (plot * i64::from(PLOT) - i64::from(corner)) as i32))
    };
    for (plot_z, back) in plots(corner_z) {
        for (plot_x, left) in plots(corner_x) {
            let mut rng = rng.at(plot_x, plot_z);
            let (x, z) = (left + rng.between(0, PLOT - 2), back + rng.between(0, PLOT - 2));
            if [x, z].iter().any(|at| !(-REACH..SIZE + REACH).contains(at)) || is_cleared(x, z) {
                continue;
            }
            let point = map.point(x, z);
            let is_soil = |(top, soil)| {
                top != Material::Sand && matches!(soil, Material::Dirt | Material::DryDirt | Material::Mud)
            };
            if let Some(tree) = rng.pick(point.biome.cover().trees)
                && point.height >= SEA_LEVEL
                && point.opening == 0.0
                && ground::surface(map, x, z).is_some_and(is_soil)
            {
                TreePainter { canvas, x, ground: point.height, z, rng }.draw(tree);
            }
        }
    }
}

/// One tree being drawn. Heights are above its ground, and it draws the same random numbers in every column that it touches.
struct TreePainter<'a> {
    canvas: &'a mut Canvas,
    x: i32,
    ground: i32,
    z: i32,
    rng: Rng,
}

impl TreePainter<'_> {
    fn draw(mut self, tree: Tree) {
        match tree {
            Tree::Bush => {
                self.trunk(1, Material::OakTrunk);
                self.crown([0, 1, 0], 2, 1, Material::OakLeaves);
            }
            Tree::Oak => self.broadleaf((5, 7), 3, 2, Material::OakTrunk, Material::OakLeaves),
            Tree::Birch => self.broadleaf((7, 10), 2, 3, Material::BirchTrunk, Material::BirchLeaves),
            Tree::Maple => self.broadleaf((6, 9), 3, 3, Material::MapleTrunk, Material::MapleLeaves),
            Tree::GreatOak => {
                let height = self.rng.between(9, 12);
                self.trunk(height, Material::OakTrunk);
                for (dx, dz) in [(1, 0), (0, 1), (-1, 0), (0, -1)] {
                    let fork = height - self.rng.between(3, 5);
                    self.limb(fork, (dx, dz), 3, Material::OakTrunk);
                    self.crown([3 * dx, fork + 2, 3 * dz], 2, 2, Material::OakLeaves);
                }
                self.crown([0, height, 0], 4, 3, Material::OakLeaves);
            }
            Tree::Fir => {
                let height = self.rng.between(9, 15);
                self.trunk(height, Material::FirTrunk);
                for y in 3..=height + 2 {
                    let below_tip = height + 2 - y;
                    let radius = ((below_tip + 2) / 4).min(3) + (below_tip + 1) % 2 * i32::from(below_tip > 1);
                    self.crown(
                        [0, y, 0],
                        radius.min(3) - i32::from(radius == 3 && below_tip % 2 == 1),
                        0,
                        Material::FirLeaves,
                    );
                }
            }
            Tree::Umbrella => {
                let height = self.rng.between(4, 6);
                let (dx, dz) = [(1, 0), (0, 1), (-1, 0), (0, -1)][self.rng.between(0, 3) as usize];
                self.trunk(height, Material::DryTrunk);
                self.limb(height, (dx, dz), 1, Material::DryTrunk);
                self.crown([dx, height + 1, dz], 4, 0, Material::DryLeaves);
                self.crown([dx, height + 2, dz], 2, 0, Material::DryLeaves);
            }
        }
    }

    fn broadleaf(&mut self, (shortest, tallest): (i32, i32), radius: i32, rise: i32, wood: Material, leaves: Material) {
        let height = self.rng.between(shortest, tallest);
        self.trunk(height, wood);
        self.crown([0, height, 0], radius, rise, leaves);
    }

    fn trunk(&mut self, height: i32, wood: Material) {
        if (0..SIZE).contains(&self.x) && (0..SIZE).contains(&self.z) {
            self.canvas.fill(self.x, self.z, self.ground + 1, self.ground + height, wood);
        }
    }

    /// A branch that leaves the trunk at the height `fork` and climbs outwards.
    fn limb(&mut self, fork: i32, (dx, dz): (i32, i32), length: i32, wood: Material) {
        for step in 1..=length {
            for y in [fork + (step - 1) / 2, fork + step / 2] {
                self.canvas.replace(self.x + dx * step, self.ground + y, self.z + dz * step, Material::Air, wood);
            }
        }
    }

    /// An ellipsoid of leaves with a ragged skin.
    fn crown(&mut self, [x, y, z]: [i32; 3], radius: i32, rise: i32, leaves: Material) {
        let part = |offset: i32, radius: i32| offset * offset * 256 / (radius * radius + radius).max(1);
        for dy in -rise..=rise {
            for dz in -radius..=radius {
                let gaps = self.rng.next();
                for dx in -radius..=radius {
                    let distance = part(dx, radius) + part(dy, rise) + part(dz, radius);
                    let is_gap = distance > 200 && gaps >> (2 * (dx + radius)) & 3 == 0;
                    if distance <= 256 && !is_gap {
                        self.canvas.replace(
                            self.x + x + dx,
                            self.ground + y + dy,
                            self.z + z + dz,
                            Material::Air,
                            leaves,
                        );
                    }
                }
            }
        }
    }
}
