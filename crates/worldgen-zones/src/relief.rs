//! Which cells of a column are solid, from its own sample and those of its neighbours.

use glam::IVec2;
use hylith_voxel::HEIGHT;

use crate::grid::Rect;
use crate::rules::{Biome, Rules, Sample};

/// The furthest that a column's height is blended with others.
pub(crate) const BLEND_RADIUS: i32 = 5;
/// How far a column's tint is blended with others.
pub(crate) const TINT_RADIUS: i32 = 4;
/// The number of columns within [`TINT_RADIUS`] of one.
pub(crate) const TINT_COLUMNS: u32 = 49;

/// The samples of a rectangle.
pub(crate) struct Area {
    pub(crate) rect: Rect,
    /// In the order of [`Rect::columns`].
    pub(crate) samples: Vec<Sample>,
}

impl Area {
    #[inline]
    pub(crate) fn at(&self, column: IVec2) -> &Sample {
        &self.samples[self.rect.index(column)]
    }

    /// The samples within `reach` of a column along z.
    #[inline]
    pub(crate) fn strip(&self, column: IVec2, reach: i32) -> &[Sample] {
        let middle = self.rect.index(column);
        &self.samples[middle - reach as usize..=middle + reach as usize]
    }
}

/// One biome's part in a blended column.
pub(crate) struct Share<'a> {
    id: u16,
    pub(crate) biome: &'a Biome,
    pub(crate) context: f64,
    noise: f64,
    /// The number of its columns, which is its weight.
    pub(crate) count: u32,
}

/// The biomes round a column, each with its weight.
pub(crate) struct Blend<'a>(pub(crate) Vec<Share<'a>>);

impl<'a> Blend<'a> {
    /// The blend of a column that has no other biome near. Nothing is smoothed there.
    pub(crate) fn unmixed(rules: &'a Rules, sample: &Sample) -> Self {
        Self(vec![Share::new(rules, sample)])
    }

    /// `area` must hold the columns within [`BLEND_RADIUS`].
    pub(crate) fn new(rules: &'a Rules, area: &Area, column: IVec2) -> Self {
        let own = area.at(column);
        let biome = &rules.biomes[usize::from(own.biome)];
        let (mut blend, radius) = (Self::unmixed(rules, own), biome.blend_radius);
        let mut last_limit = (None, None);
        for dx in -radius..radius + 1 {
            let reach = (radius * radius - dx * dx).isqrt();
            for (dz, sample) in (-reach..).zip(area.strip(column + IVec2::X * dx, reach)) {
                // Neighbouring samples are mostly of one biome.
                if last_limit.0 != Some(sample.biome) {
                    let limit = biome.blend_limits.iter().rfind(|(biomes, _)| biomes.contains(sample.biome.into()));
                    last_limit = (Some(sample.biome), limit.map(|(_, limit)| *limit));
                }
                if (dx, dz) != (0, 0) && last_limit.1.is_none_or(|limit| dx * dx + dz * dz <= limit * limit) {
                    blend.add(rules, sample);
                }
            }
        }
        if let [only] = &mut blend.0[..] {
            *only = Share::new(rules, own);
        }
        blend
    }

    #[inline]
    fn add(&mut self, rules: &'a Rules, sample: &Sample) {
        let Some(share) = self.0.iter_mut().find(|share| share.id == sample.biome) else {
            return self.0.push(Share::new(rules, sample));
        };
        // This is no true mean, since the game counts the new column only afterwards.
        let count = f64::from(share.count);
        share.noise = share.noise - share.noise / count + sample.noise / count;
        share.count += 1;
    }

    pub(crate) fn count(&self) -> u32 {
        self.0.iter().map(|share| share.count).sum()
    }

    /// The blended noise. The higher it is, the lower the land.
    pub(crate) fn level(&self) -> f64 {
        self.0.iter().map(|share| share.noise * f64::from(share.count)).sum::<f64>() / f64::from(self.count())
    }

    /// Every cell below this is solid.
    pub(crate) fn low(&self) -> i32 {
        self.0.iter().map(|share| share.biome.terrain.low).min().unwrap_or(0)
    }

    /// Every cell above this, and not below [`low`](Self::low), is air.
    pub(crate) fn high(&self) -> i32 {
        self.0.iter().map(|share| share.biome.terrain.high).max().unwrap_or(-1)
    }
}

impl<'a> Share<'a> {
    fn new(rules: &'a Rules, sample: &Sample) -> Self {
        let biome = &rules.biomes[usize::from(sample.biome)];
        Self { id: sample.biome, biome, context: sample.context, noise: sample.noise, count: 1 }
    }
}

/// Whether a cell is solid, by its blended profile and its column's [level](Blend::level).
#[inline]
pub(crate) fn is_solid(threshold: f32, level: f64) -> bool {
    (f64::from(threshold) > level) | (threshold == 1.0)
}

/// The solid cells of a column, before layers, caves and prefabs.
#[derive(Debug, Clone, PartialEq, Eq)]
pub(crate) struct Relief {
    /// Every cell below this is solid.
    pub(crate) low: i32,
    /// The stretches of solid cells from the bottom up, with air between them. The first starts at 0 and may be empty.
    pub(crate) spans: Vec<std::ops::Range<i32>>,
}

impl Relief {
    /// A column that is solid below `top`, which is at least `low`.
    pub(crate) fn new(low: i32, top: i32) -> Self {
        Self { low, spans: std::iter::once(0..top.min(HEIGHT)).collect() }
    }

    /// Makes a cell solid that lies above all solid ones.
    #[inline]
    pub(crate) fn push(&mut self, y: i32) {
        match self.spans.last_mut() {
            Some(span) if span.end == y => span.end += 1,
            _ => self.spans.push(y..y + 1),
        }
    }

    /// The solid cells with air above them, from the top down. An open bottom counts as one at -1.
    pub(crate) fn surfaces(&self) -> impl Iterator<Item = i32> {
        self.spans.iter().rev().map(|span| span.end - 1)
    }

    /// The highest solid cell, and at least 0.
    pub(crate) fn height(&self) -> i32 {
        self.surfaces().next().unwrap_or(0).max(0)
    }

    /// The highest solid cell from `low` to `high` that is above 0, or else 0.
    pub(crate) fn height_between(&self, low: i32, high: i32) -> i32 {
        let highest = self.spans.iter().rfind(|span| span.start <= high).map_or(0, |span| high.min(span.end - 1));
        if highest >= low.max(1) { highest } else { 0 }
    }
}
