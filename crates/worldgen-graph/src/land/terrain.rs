//! The blended density of the terrain, by the compiled program.

use std::rc::Rc;

use glam::{DVec3, IVec3};
use hylith_voxel::HEIGHT;

use super::biomes::Blend;
use super::tile::LAYERS;
use super::{Job, TilePos, lane_of};
use crate::evaluator::{BorrowedFrame, Evaluator};
use crate::interval::Interval;
use crate::lanes::{self, ALL, LANES, Lanes, Mask};
use crate::program::{BOUNDED_LAYERS, TerrainSource};
use crate::structure::Structure;

/// The density of one tile, computed as far as it is asked for.
pub(super) struct TileDensity<'a> {
    structure: &'a Structure,
    blend: Rc<Blend>,
    pub(super) frame: BorrowedFrame<'a>,
    /// The lanes that are known in each layer, and their values. The last entry serves any layer outside the world.
    known: [Mask; LAYERS + 1],
    layers: Vec<[f32; LANES]>,
}

impl<'a> TileDensity<'a> {
    pub(super) fn new(job: &mut Job<'a>, pos: TilePos) -> Self {
        let blend = job.blend(pos);
        Self::with_edge(job.structure, job.evaluator, pos, &Rc::clone(&blend).edge, blend)
    }

    fn with_edge(
        structure: &'a Structure,
        evaluator: &'a Evaluator<'a>,
        pos: TilePos,
        edge: &Lanes,
        blend: Rc<Blend>,
    ) -> Self {
        let (mut frame, (x, z)) = (evaluator.frame(), pos.columns());
        frame.run().set_columns(&x, &z, edge, DVec3::ZERO);
        Self { structure, blend, frame, known: [0; LAYERS + 1], layers: vec![[0.0; LANES]; LAYERS + 1] }
    }

    /// The solid lanes of each layer.
    pub(super) fn solidity(&mut self) -> [Mask; LAYERS] {
        let mut solid = [0; LAYERS];
        self.settle(0, HEIGHT, ALL, &mut solid);
        solid
    }

    /// Finds the solid cells among some lanes and layers: by bounds where they suffice, and otherwise half by half.
    fn settle(&mut self, bottom: i32, count: i32, mask: Mask, solid: &mut [Mask; LAYERS]) {
        let (low, high) = self.lane_bounds(bottom, bottom + count - 1, mask);
        let all_rock = mask & positive(&low);
        let open = mask & positive(&high) & !all_rock;
        for layer in &mut solid[bottom as usize..][..count as usize] {
            *layer |= all_rock;
        }
        if open == 0 {
            return;
        }
        if count > BOUNDED_LAYERS {
            self.settle(bottom, count / 2, open, solid);
            self.settle(bottom + count / 2, count - count / 2, open, solid);
            return;
        }
        for y in bottom..bottom + count {
            solid[y as usize] |= open & positive(self.layer(y, open));
        }
    }

    /// The least and the greatest density of the lanes of `mask`. Rounding keeps order, so blending the bounds of the
    /// biomes in the same way as their values gives bounds on the blend. Where that may be NaN, the least is -infinity.
    fn lane_bounds(&mut self, bottom: i32, top: i32, mask: Mask) -> ([f32; LANES], [f32; LANES]) {
        let mut run = self.frame.run();
        run.set_layers(bottom, top);
        let (mut low, mut high) = ([0.0; LANES], [0.0; LANES]);
        for term in self.blend.terms.iter().filter(|term| term.mask & mask != 0) {
            let bounds = run.bounds(&self.structure.biomes[usize::from(term.biome)].terrain);
            let least = if bounds.may_be_nan { f32::NEG_INFINITY } else { bounds.low as f32 };
            add_weighted(&mut low, term.mask, &term.weights, |_| least);
            add_weighted(&mut high, term.mask, &term.weights, |_| (bounds.high as f32).max(f32::MIN));
        }
        (low, high)
    }

    /// The densities of a layer. Only the lanes of `mask` have a meaning.
    fn layer(&mut self, y: i32, mask: Mask) -> &[f32; LANES] {
        self.known[LAYERS] = 0;
        let index = (y as usize).min(LAYERS);
        let missing = mask & !self.known[index];
        if missing != 0 {
            let mut run = self.frame.run();
            run.set_layer(y);
            let mut sum = [0.0; LANES];
            for term in self.blend.terms.iter().filter(|term| term.mask & missing != 0) {
                let values = run.values(&self.structure.biomes[usize::from(term.biome)].terrain, term.mask & missing);
                add_weighted(&mut sum, term.mask, &term.weights, |lane| values[lane] as f32);
            }
            for lane in lanes::each(self.known[index]) {
                sum[lane] = self.layers[index][lane];
            }
            self.layers[index] = sum;
            self.known[index] |= missing;
        }
        &self.layers[index]
    }
}

#[inline]
fn add_weighted(sum: &mut [f32; LANES], mask: Mask, weights: &[f32; LANES], value: impl Fn(usize) -> f32) {
    if mask == ALL {
        for lane in 0..LANES {
            sum[lane] += value(lane) * weights[lane];
        }
    } else {
        for lane in lanes::each(mask) {
            sum[lane] += value(lane) * weights[lane];
        }
    }
}

fn positive(values: &[f32; LANES]) -> Mask {
    lanes::above(&values.map(f64::from), 0.0)
}

/// The blends of a tile and the eight round it, which is as far as a `Terrain` node sees.
pub(super) struct Surroundings {
    centre: TilePos,
    pub(super) blends: Vec<(TilePos, Rc<Blend>)>,
}

/// Where a `Terrain` node finds its value.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub(super) enum Source {
    /// In the tile that is being filled.
    Own,
    /// By one of the blends, without the distance to the biome's edge.
    Afresh(usize),
    /// Nowhere, which gives 0.
    Beyond,
}

impl Surroundings {
    pub(super) fn new(job: &mut Job<'_>, centre: TilePos) -> Self {
        let tiles = (0..9).map(|index| centre.offset(index % 3 - 1, index / 3 - 1));
        Self { centre, blends: tiles.map(|pos| (pos, job.blend(pos))).collect() }
    }

    #[inline]
    pub(super) fn locate(&self, point: DVec3) -> (Source, IVec3) {
        // Rounds down, within a range that leaves room for sums.
        let floor = |value: f64| {
            let whole = (value as i32).clamp(-2_000_000_000, 2_000_000_000);
            whole - i32::from(value < f64::from(whole))
        };
        let cell = IVec3::new(floor(point.x), floor(point.y), floor(point.z));
        let source = match (TilePos::containing(cell).0 - self.centre.0).into() {
            (0, 0) if (0..HEIGHT).contains(&cell.y) => Source::Own,
            (x @ -1..=1, z @ -1..=1) => Source::Afresh((3 * z + x + 4) as usize),
            _ => Source::Beyond,
        };
        (source, cell)
    }
}

/// Answers the `Terrain` nodes of a tile's materials.
pub(super) struct TerrainField<'a> {
    evaluator: &'a Evaluator<'a>,
    surroundings: Surroundings,
    own: TileDensity<'a>,
    afresh: [Option<Box<TileDensity<'a>>>; 9],
}

impl<'a> TerrainField<'a> {
    pub(super) fn new(job: &mut Job<'a>, pos: TilePos, own: TileDensity<'a>) -> Self {
        Self { evaluator: job.evaluator, surroundings: Surroundings::new(job, pos), own, afresh: Default::default() }
    }
}

impl TerrainSource for TerrainField<'_> {
    fn fill(&mut self, [x, y, z]: [&Lanes; 3], mut mask: Mask, out: &mut Lanes) {
        let mut places = [(Source::Beyond, 0, 0); LANES];
        for lane in lanes::each(mask) {
            let (source, cell) = self.surroundings.locate(DVec3::new(x[lane], y[lane], z[lane]));
            places[lane] = (source, cell.y, lane_of(cell));
        }
        // The lanes that read one layer of one tile are served together.
        while let Some(first) = lanes::each(mask).next() {
            let (source, y, _) = places[first];
            let (mut served, mut wanted) = (0, 0);
            for lane in lanes::each(mask).filter(|&lane| (places[lane].0, places[lane].1) == (source, y)) {
                served |= 1 << lane;
                wanted |= 1 << places[lane].2;
            }
            let values = match source {
                Source::Own => self.own.layer(y, wanted),
                Source::Afresh(index) => {
                    let (pos, blend) = &self.surroundings.blends[index];
                    let (structure, edge) = (self.own.structure, &[f64::MAX; LANES]);
                    let new = || TileDensity::with_edge(structure, self.evaluator, *pos, edge, Rc::clone(blend)).into();
                    self.afresh[index].get_or_insert_with(new).layer(y, wanted)
                }
                Source::Beyond => &[0.0; LANES],
            };
            for lane in lanes::each(served) {
                out[lane] = values[places[lane].2].into();
            }
            mask &= !served;
        }
    }

    fn bounds(&mut self, bottom: i32, top: i32) -> Interval {
        let (low, high) = self.own.lane_bounds(bottom, top, ALL);
        if low.iter().chain(&high).any(|bound| !bound.is_finite()) {
            return Interval::UNKNOWN;
        }
        Interval::between(
            low.into_iter().fold(f32::MAX, f32::min).into(),
            high.into_iter().fold(f32::MIN, f32::max).into(),
        )
    }
}
