//! Profiles: functions of the height, which shape the terrain and say at which heights things appear.

use std::sync::Arc;

use hylith_voxel::HEIGHT;

use crate::noise::{NoiseId, Noises, Probe};

/// A function of y, in single precision.
#[derive(Debug)]
pub(crate) struct Profile {
    /// The game takes every cell below this for solid.
    pub(crate) low: i32,
    /// The game takes every cell above this for air.
    pub(crate) high: i32,
    /// The value is exactly 1 below this height, whatever the noise. A mixed profile's `low` says less.
    pub(crate) ones_below: i32,
    /// The value is exactly 0 from this height on, whatever the noise.
    pub(crate) zeros_from: i32,
    /// The octaves and operations of the noises that one value can take.
    pub(crate) cost: u64,
    kind: Kind,
}

#[derive(Debug)]
enum Kind {
    /// The value at each height.
    Plain(Vec<f32>),
    /// A noise, whose value at a column is called the *context*, blends neighbouring profiles. There is at least one.
    Mixed { noise: Option<NoiseId>, profiles: Vec<(f32, Arc<Profile>)> },
}

/// What a mixed profile comes to in one context.
enum Blend<'a> {
    One(&'a Profile),
    Two(&'a Profile, &'a Profile, f32),
}

impl Profile {
    /// Joins points, of which there is at least one, by straight lines.
    pub(crate) fn plain(points: &[(i32, f32)]) -> Self {
        let value = |y: i32| match points.iter().position(|&(position, _)| position > y) {
            None => points[points.len() - 1].1,
            Some(0) => points[0].1,
            Some(next) => {
                let ((below, from), (above, to)) = (points[next - 1], points[next]);
                from + (to - from) * (y.wrapping_sub(below) as f32 / above.wrapping_sub(below) as f32)
            }
        };
        let mut table: Vec<f32> = (0..HEIGHT).map(value).collect();
        let low = table.iter().position(|&value| value < 1.0).map_or(HEIGHT, |y| y as i32);
        let zeros_from = table.iter().rposition(|&value| value > 0.0).map_or(0, |y| y + 1);
        table[zeros_from..].fill(0.0);
        let ones_below = table.iter().position(|&value| value != 1.0).map_or(HEIGHT, |y| y as i32);
        let zeros_from = zeros_from as i32;
        Self { low, high: zeros_from - 1, ones_below, zeros_from, cost: 0, kind: Kind::Plain(table) }
    }

    /// Blends profiles, of which there is at least one, by where a noise lies among their keys.
    pub(crate) fn mixed(noise: Option<NoiseId>, profiles: Vec<(f32, Arc<Self>)>, noises: &Noises) -> Self {
        let inner = || profiles.iter().map(|(_, profile)| profile);
        Self {
            low: 0,
            high: HEIGHT - 1,
            ones_below: inner().map(|profile| profile.ones_below).min().unwrap_or(0),
            zeros_from: inner().map(|profile| profile.zeros_from).max().unwrap_or(HEIGHT),
            cost: noise.map_or(0, |noise| noises.cost(noise))
                + 2 * inner().map(|profile| profile.cost).max().unwrap_or(0),
            kind: Kind::Mixed { noise, profiles },
        }
    }

    /// The value of the profile's noise at a column, or 0 if it is plain.
    #[inline]
    pub(crate) fn context(&self, probe: &mut Probe<'_>) -> f64 {
        match &self.kind {
            Kind::Plain(_) => 0.0,
            Kind::Mixed { noise, .. } => probe.value_or_half(*noise),
        }
    }

    /// The value at a height in the probe's column. Heights below 0 read as 0 does.
    #[inline]
    pub(crate) fn at(&self, y: i32, probe: &mut Probe<'_>) -> f32 {
        if let Kind::Plain(table) = &self.kind {
            return table.get(y.max(0) as usize).copied().unwrap_or(0.0);
        }
        let context = self.context(probe);
        self.in_context(y, context, probe)
    }

    /// As [`at`](Self::at), with a context that may be another column's.
    pub(crate) fn in_context(&self, y: i32, context: f64, probe: &mut Probe<'_>) -> f32 {
        match self.blend(context) {
            Blend::One(profile) => profile.at(y, probe),
            Blend::Two(first, second, fraction) => {
                let from = first.at(y, probe);
                from + (second.at(y, probe) - from) * fraction
            }
        }
    }

    /// Adds `weight` times the values from the height `first` on to `sums`, which must end within the world.
    pub(crate) fn add_to(&self, sums: &mut [f32], first: usize, context: f64, weight: f32, probe: &mut Probe<'_>) {
        match self.blend(context) {
            Blend::One(Self { kind: Kind::Plain(table), .. }) => {
                for (sum, value) in sums.iter_mut().zip(&table[first..]) {
                    *sum += value * weight;
                }
            }
            Blend::Two(Self { kind: Kind::Plain(from), .. }, Self { kind: Kind::Plain(to), .. }, fraction) => {
                for (sum, (from, to)) in sums.iter_mut().zip(from[first..].iter().zip(&to[first..])) {
                    *sum += (from + (to - from) * fraction) * weight;
                }
            }
            _ => {
                for (sum, y) in sums.iter_mut().zip(first as i32..) {
                    *sum += self.in_context(y, context, probe) * weight;
                }
            }
        }
    }

    /// The value, if it is sure to be the same at every height from `low` to `high`.
    pub(crate) fn constant_between(&self, low: i32, high: i32) -> Option<f32> {
        let Kind::Plain(table) = &self.kind else { return None };
        let mut values = (low.max(0)..=high.max(0)).map(|y| table.get(y as usize).copied().unwrap_or(0.0));
        let first = values.next()?;
        if values.all(|value| value == first) { Some(first) } else { None }
    }

    fn blend(&self, context: f64) -> Blend<'_> {
        let Kind::Mixed { profiles, .. } = &self.kind else { return Blend::One(self) };
        match profiles.iter().position(|&(key, _)| context <= f64::from(key)) {
            None => Blend::One(&profiles[profiles.len() - 1].1),
            Some(0) => Blend::One(&profiles[0].1),
            Some(next) => {
                let ((below, first), (above, second)) = (&profiles[next - 1], &profiles[next]);
                Blend::Two(first, second, (context as f32 - below) / (above - below))
            }
        }
    }
}
