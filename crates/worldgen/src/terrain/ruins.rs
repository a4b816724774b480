//! The blocks of ruins and camps.

use super::canvas::Canvas;
use super::dice::Dice;
use super::land::Map;
use super::landmarks::{Kind, Landmark, MIDDLE, RADIUS};
use super::palette::Cell::{self, *};

const MASONRY: [(Cell, i32); 3] = [(Brick, 550), (MossyStone, 250), (Cobble, 200)];

/// One stack of a landmark. Its x and z are from the landmark's middle.
struct Stack<'a> {
    canvas: &'a mut Canvas,
    dice: Dice,
    x: i32,
    z: i32,
    ground: i32,
    floor: i32,
}

pub(super) fn draw(canvas: &mut Canvas, map: &Map, landmark: &Landmark) {
    // Walls stand highest on one side, and have fallen on the other.
    let lean = landmark.dice.at(0, i32::MAX).between(0, 1) * 2 - 1;
    for (x, z) in (-RADIUS..=RADIUS).flat_map(|z| (-RADIUS..=RADIUS).map(move |x| (x, z))) {
        let (ground, dice) = (map.site(MIDDLE + x, MIDDLE + z).height, landmark.dice.at(x, z));
        let mut stack = Stack { canvas, dice, x, z, ground, floor: landmark.floor };
        match landmark.kind {
            Kind::Tower => stack.tower(lean),
            Kind::Hall => stack.hall(lean),
            Kind::Camp => stack.camp(),
        }
    }
}

impl Stack<'_> {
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
        let ground = if x.max(z) <= 1 { Cobble } else { self.dice.pick(&[(Gravel, 250)]).unwrap_or(DryDirt) };
        self.pave(ground);
        match (x, z) {
            (0, 0) => self.put(1, Torch),
            (..=1, 3) => self.put(1, OakTrunk),
            (4, 4) => [(1, OakTrunk), (2, OakTrunk), (3, Torch)].into_iter().for_each(|(up, cell)| self.put(up, cell)),
            (3..=5, ..=2) => self.put(3 - z, Planks),
            _ => {}
        }
    }

    fn wall(&mut self, about: i32) {
        self.pave(Cobble);
        let height = about + self.dice.between(-1, 1);
        for up in 1..=height {
            let stone = self.dice.pick(&MASONRY).unwrap_or(Brick);
            self.put(up, stone);
        }
        if let Some(cap) = self.dice.pick(&[(HalfBrick, 350)]) {
            self.put(height.max(0) + 1, cap);
        }
    }

    fn rubble(&mut self) {
        if let Some(stone) = self.dice.pick(&[(MossyStone, 50), (HalfBrick, 50)]) {
            self.put(self.ground + 1 - self.floor, stone);
        }
    }

    fn pave_with_stone(&mut self) {
        let stone = self.dice.pick(&[(Cobble, 450), (MossyStone, 300), (Gravel, 100)]).unwrap_or(Brick);
        self.pave(stone);
    }

    /// Levels the ground, up or down, and takes its plant away.
    fn pave(&mut self, cell: Cell) {
        let (x, z) = (MIDDLE + self.x, MIDDLE + self.z);
        self.canvas.fill(x, z, self.ground.min(self.floor), self.floor, cell);
        self.canvas.fill(x, z, self.floor + 1, self.ground + 1, Air);
    }

    fn put(&mut self, above_floor: i32, cell: Cell) {
        self.canvas.set(MIDDLE + self.x, self.floor + above_floor, MIDDLE + self.z, cell);
    }
}
