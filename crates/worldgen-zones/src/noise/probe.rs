//! Reads noises at one column, so that the stages of generation can be written column by column and still run in
//! batches.

use glam::{DVec2, IVec2};
use hylith_worldgen::JavaRandom;
use rustc_hash::FxHashMap;

use super::{Batch, NoiseId, Noises};
use crate::limits;
use crate::math::floor;
use crate::profile::Profile;
use crate::values::{Mask, NoisyInteger};

/// About how many times cheaper a value is in a batch than by itself.
const BATCH_GAIN: usize = 4;

/// Columns that ask for much the same noises, one column after another.
///
/// Which noises a column needs often depends on a random stream, so that cannot be known beforehand. A noise is
/// therefore computed singly while few columns have asked for it, and for all columns at once when that looks cheaper.
pub(crate) struct Columns<'a> {
    noises: &'a Noises,
    seed: i32,
    batch: Batch<'a>,
    /// How often each noise was computed singly. It is `None` if all are to be.
    requests: Option<FxHashMap<NoiseId, usize>>,
}

/// Something that gives the noises at one column.
pub(crate) struct Probe<'a>(Origin<'a>);

enum Origin<'a> {
    Single { noises: &'a Noises, seed: i32, at: DVec2 },
    Member { columns: &'a mut dyn ColumnValues, index: usize },
}

/// [`Columns`] without its lifetime, which a probe would otherwise have to name.
trait ColumnValues {
    fn value(&mut self, id: NoiseId, index: usize) -> f64;
}

impl<'a> Columns<'a> {
    pub(crate) fn new(noises: &'a Noises, seed: i32, columns: impl Iterator<Item = IVec2>, use_batches: bool) -> Self {
        let batch = Batch::new(noises, seed, columns.map(|at| at.as_dvec2()));
        Self { noises, seed, requests: (use_batches && batch.len() >= BATCH_GAIN).then(FxHashMap::default), batch }
    }

    /// The probe for one of the columns. They should be taken in order.
    #[inline]
    pub(crate) fn probe(&mut self, index: usize) -> Probe<'_> {
        if self.requests.is_some() {
            Probe(Origin::Member { columns: self, index })
        } else {
            Probe(Origin::Single { noises: self.noises, seed: self.seed, at: self.batch.position(index) })
        }
    }
}

impl ColumnValues for Columns<'_> {
    fn value(&mut self, id: NoiseId, index: usize) -> f64 {
        if let Some(values) = self.batch.known(id) {
            return values[index];
        }
        let requests = self.requests.get_or_insert_default().entry(id).or_default();
        *requests += 1;
        let is_common = *requests * BATCH_GAIN > index;
        let is_early = (self.batch.len() - index) * BATCH_GAIN > self.batch.len();
        if is_common && is_early {
            self.batch.values(id)[index]
        } else {
            self.noises.value(id, self.seed, self.batch.position(index))
        }
    }
}

impl<'a> Probe<'a> {
    /// A probe that computes each value by itself.
    #[inline]
    pub(crate) fn single(noises: &'a Noises, seed: i32, at: IVec2) -> Self {
        Self(Origin::Single { noises, seed, at: at.as_dvec2() })
    }

    #[inline]
    pub(crate) fn value(&mut self, id: NoiseId) -> f64 {
        match &mut self.0 {
            Origin::Single { noises, seed, at } => noises.value(id, *seed, *at),
            Origin::Member { columns, index } => columns.value(id, *index),
        }
    }

    /// A noise that the files leave out is 0.5 everywhere.
    #[inline]
    pub(crate) fn value_or_half(&mut self, id: Option<NoiseId>) -> f64 {
        id.map_or(0.5, |id| self.value(id))
    }

    #[inline]
    pub(crate) fn passes(&mut self, mask: &Mask) -> bool {
        match mask {
            Mask::Always => true,
            Mask::Below(noise, threshold) => self.value(*noise) < *threshold,
            Mask::Within(noise, intervals) => intervals.contain(self.value(*noise)),
        }
    }

    #[inline]
    pub(crate) fn integer(&mut self, integer: &NoisyInteger) -> i32 {
        // The range is within the limit, but a noise can leave 0 to 1.
        floor(integer.range.at(self.value_or_half(integer.noise))).clamp(-limits::REACH, limits::REACH)
    }

    /// Takes a profile as the chance that something appears at a height. Only a chance between 0 and 1 draws.
    #[inline]
    pub(crate) fn passes_by_draw(&mut self, chances: Option<&Profile>, y: i32, random: &mut JavaRandom) -> bool {
        let Some(chances) = chances else { return true };
        let chance = f64::from(chances.at(y, self));
        chance >= 1.0 || (chance > 0.0 && chance > random.unit())
    }
}
