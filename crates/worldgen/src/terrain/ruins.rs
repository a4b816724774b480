//! The blocks of ruins and camps.

use super::canvas::Canvas;
use super::landmarks::{Landmark, LandmarkKind, MIDDLE, RADIUS};
use super::landscape::SurfaceMap;
use super::palette::Material::{self, *};
use super::rng::Rng;

/// The blocks of walls, with their chances in thousandths.
const MASONRY: [(Material, i32); 3] = [(Brick, 550), (MossyStone, 250), (Cobble, 200)];

/// The vertical stack of blocks at one x and z of a landmark, measured from its middle.
struct LandmarkStack<'a> {
    canvas: &'a mut Canvas,
    rng: Rng,
    x: i32,
    z: i32,
    ground: i32,
    floor: i32,
}

pub(super) fn draw(canvas: &mut Canvas, map: &SurfaceMap, landmark: &Landmark) {
    // Walls stand highest on one side, and have fallen on the other.
    let lean = landmark.rng.at(0, i32::MAX).between(0, 1) * 2 - 1;
    for (x, z) in (-RADIUS..=RADIUS).flat_map(|z| (-RADIUS..=RADIUS).map(move |x| (x, z))) {
        let (ground, rng) = (map.point(MIDDLE + x, MIDDLE + z).height, landmark.rng.at(x, z));
        let mut stack = LandmarkStack { canvas, rng, x, z, ground, floor: landmark.floor };
        match landmark.kind {
            LandmarkKind::Tower => stack.tower(lean),
            LandmarkKind::Hall => stack.hall(lean),
            LandmarkKind::Camp => stack.camp(),
        }
    }
}

impl LandmarkStack<'_> {
    fn tower(&mut self, lean: i32) {
        match self.x * self.x + self.z * self.z {
            ..=12 => self.pave_with_stone(),
            13..=20 if self.x == 0 || (self.z == 0 && self.x * lean < 0) => self.pave_with_stone(),
            13..=20 => self.wall(4 + self.x * lean * 3 / 4),
            _ => self.rubble(),
        }
    }

    fn hall(&mut self, lean: i32) {
        match (self.x.abs(), self.z.abs()) {
            (_, 4..) => self.rubble(),
            (5, 3) => self.wall(5 + self.x.signum() * lean),
            (5, 0) | (0, 3) | (..=4, ..=2) => self.pave_with_stone(),
            _ => self.wall(2 + self.x * lean / 3),
        }
    }

    /// A hearth between two benches and two tents, with a torch on a post at each corner.
    fn camp(&mut self) {
        let (x, z) = (self.x.abs(), self.z.abs());
        if x + z > 8 {
            return;
        }
        let ground = if x.max(z) <= 1 { Cobble } else { self.rng.pick(&[(Gravel, 250)]).unwrap_or(DryDirt) };
        self.pave(ground);
        match (x, z) {
            (0, 0) => self.put(1, Torch),
            (..=1, 3) => self.put(1, OakTrunk),
            (4, 4) => [(1, OakTrunk), (2, OakTrunk), (3, Torch)].into_iter().for_each(|(up, cell)| self.put(up, cell)),
            (3..=5, ..=2) => self.put(3 - z, Planks),
            _ => {}
        }
    }

    fn wall(&mut self, mean_height: i32) {
        self.pave(Cobble);
        let height = mean_height + self.rng.between(-1, 1);
        for up in 1..=height {
            let stone = self.rng.pick(&MASONRY).unwrap_or(Brick);
            self.put(up, stone);
        }
        if let Some(cap) = self.rng.pick(&[(HalfBrick, 350)]) {
            self.put(height.max(0) + 1, cap);
        }
    }

    fn rubble(&mut self) {
        if let Some(stone) = self.rng.pick(&[(MossyStone, 50), (HalfBrick, 50)]) {
            self.put(self.ground + 1 - self.floor, stone);
        }
    }

    fn pave_with_stone(&mut self) {
        let stone = self.rng.pick(&[(Cobble, 450), (MossyStone, 300), (Gravel, 100)]).unwrap_or(Brick);
        self.pave(stone);
    }

    /// Levels the ground, up or down, and takes its plant away.
    fn pave(&mut self, cell: Material) {
        let (x, z) = (MIDDLE + self.x, MIDDLE + self.z);
        self.canvas.fill(x, z, self.ground.min(self.floor), self.floor, cell);
        self.canvas.fill(x, z, self.floor + 1, self.ground + 1, Air);
    }

    fn put(&mut self, above_floor: i32, cell: Material) {
        self.canvas.set(MIDDLE + self.x, self.floor + above_floor, MIDDLE + self.z, cell);
    }
}
