//! A cube of light, kept as bricks of 4 x 4 x 4 cells. Darkness and open sky take no room.

use super::LightLevels;

type Brick = [LightLevels; 64];

/// The first two bricks are shared by all places that look like them, and are never written.
const SHARED_BRICKS: [Brick; 2] = [[LightLevels::DARK; 64], [LightLevels::OPEN_SKY; 64]];

#[derive(Clone, Debug)]
pub(super) struct Bricks {
    /// The bricks along one edge.
    edge: usize,
    brick_indexes: Vec<u16>,
    bricks: Vec<Brick>,
}

impl Bricks {
    /// Makes a cube `edge` bricks wide. `row` gives the four cells from x, y, z eastwards.
    pub(super) fn from_rows(edge: usize, row: impl Fn([usize; 3]) -> [LightLevels; 4]) -> Self {
        let mut bricks = SHARED_BRICKS.to_vec();
        let brick_indexes = (0..edge.pow(3)).map(|slot| {
            let [x, z, y] = [slot % edge, slot / edge % edge, slot / edge / edge].map(|n| n * 4);
            let mut brick = SHARED_BRICKS[0];
            for (n, cells) in brick.as_chunks_mut().0.iter_mut().enumerate() {
                *cells = row([x, y + n / 4, z + n % 4]);
            }
            let is_all = |like: LightLevels| brick.iter().fold(0, |bits, cell| bits | cell.bits() ^ like.bits()) == 0;
            SHARED_BRICKS.iter().position(|shared| is_all(shared[0])).unwrap_or_else(|| {
                bricks.push(brick);
                bricks.len() - 1
            }) as u16
        });
        let brick_indexes = brick_indexes.collect();
        bricks.shrink_to_fit();
        Self { edge, brick_indexes, bricks }
    }

    #[inline]
    fn locate(&self, [x, y, z]: [usize; 3]) -> (usize, usize) {
        (((y / 4) * self.edge + z / 4) * self.edge + x / 4, (y % 4) * 16 + (z % 4) * 4 + x % 4)
    }

    #[inline]
    pub(super) fn get(&self, at: [usize; 3]) -> LightLevels {
        let (slot, cell) = self.locate(at);
        self.bricks[usize::from(self.brick_indexes[slot])][cell]
    }

    #[inline]
    pub(super) fn set(&mut self, at: [usize; 3], light: LightLevels) {
        let (slot, cell) = self.locate(at);
        if let Some(shared) = SHARED_BRICKS.get(usize::from(self.brick_indexes[slot])) {
            if shared[cell] == light {
                return;
            }
            self.brick_indexes[slot] = self.bricks.len() as u16;
            self.bricks.push(*shared);
        }
        self.bricks[usize::from(self.brick_indexes[slot])][cell] = light;
    }

    pub(super) fn heap_size(&self) -> usize {
        self.brick_indexes.capacity() * size_of::<u16>() + self.bricks.capacity() * size_of::<Brick>()
    }
}
