//! The small kinds of value that all parts of the generator share.

use hylith_worldgen::JavaRandom;

use crate::noise::{NoiseId, Noises};

/// A constant, or the values between two ends. A constant draws no random number, while a range with equal ends does.
#[derive(Debug, Clone, Copy, PartialEq)]
pub(crate) struct Range {
    pub(crate) from: f64,
    pub(crate) to: f64,
    pub(crate) is_constant: bool,
}

impl Range {
    pub(crate) const fn constant(value: f64) -> Self {
        Self { from: value, to: value, is_constant: true }
    }

    pub(crate) const fn between(from: f64, to: f64) -> Self {
        Self { from, to, is_constant: false }
    }

    #[inline]
    pub(crate) fn at(&self, fraction: f64) -> f64 {
        if self.is_constant { self.from } else { self.from + (self.to - self.from) * fraction }
    }

    #[inline]
    pub(crate) fn draw(&self, random: &mut JavaRandom) -> f64 {
        if self.is_constant { self.from } else { self.at(random.unit()) }
    }
}

/// A [`Range`] in single precision, which takes one step of the random stream where that takes two.
#[derive(Debug, Clone, Copy)]
pub(crate) struct Range32 {
    from: f32,
    to: f32,
    is_constant: bool,
}

impl Range32 {
    pub(crate) fn new(range: Range) -> Self {
        Self { from: range.from as f32, to: range.to as f32, is_constant: range.is_constant }
    }

    /// The range in radians, from one in degrees.
    pub(crate) fn of_degrees(range: Range) -> Self {
        let (degrees, factor) = (Self::new(range), std::f32::consts::PI / 180.0);
        Self { from: degrees.from * factor, to: degrees.to * factor, ..degrees }
    }

    #[inline]
    pub(crate) fn draw(&self, random: &mut JavaRandom) -> f32 {
        if self.is_constant { self.from } else { self.from + (self.to - self.from) * random.unit32() }
    }
}

/// A whole number that a noise chooses from a range.
#[derive(Debug, Clone, Copy)]
pub(crate) struct NoisyInteger {
    pub(crate) range: Range,
    /// Without one, the number is the middle of the range.
    pub(crate) noise: Option<NoiseId>,
}

/// Closed intervals, each as its two ends.
#[derive(Debug, Clone, PartialEq)]
pub(crate) struct Intervals(pub(crate) Vec<(f64, f64)>);

impl Intervals {
    #[inline]
    pub(crate) fn contain(&self, value: f64) -> bool {
        self.0.iter().any(|&(low, high)| low <= value && value <= high)
    }

    /// As [`contain`](Self::contain), after each interval has shrunk towards its middle by a fraction.
    pub(crate) fn contain_shrunk(&self, value: f64, fraction: f64) -> bool {
        self.0.iter().any(|&(low, high)| {
            let margin = (high - low) * 0.5 * fraction;
            low + margin <= value && value <= high - margin
        })
    }
}

/// A test of a column by a noise.
#[derive(Debug, Clone)]
pub(crate) enum Mask {
    Always,
    Below(NoiseId, f64),
    Within(NoiseId, Intervals),
}

impl Mask {
    /// The octaves and operations that one test takes.
    pub(crate) fn cost(&self, noises: &Noises) -> u64 {
        match self {
            Self::Always => 0,
            Self::Below(noise, _) | Self::Within(noise, _) => noises.cost(*noise),
        }
    }
}

/// Items with weights. There is at least one.
#[derive(Debug, Clone)]
pub(crate) struct Weighted<T> {
    entries: Vec<(T, f64)>,
    total: f64,
}

impl<T> Weighted<T> {
    /// The greatest fraction of the total weight that a pick goes through.
    const ALMOST_ALL: f64 = 0.99999;

    /// Gives `None` if there are no entries.
    pub(crate) fn new(entries: Vec<(T, f64)>) -> Option<Self> {
        let total = entries.iter().map(|(_, weight)| weight).sum();
        if entries.is_empty() { None } else { Some(Self { entries, total }) }
    }

    pub(crate) fn one(item: T) -> Self {
        Self { entries: vec![(item, 1.0)], total: 1.0 }
    }

    /// The item, if there is only one.
    #[inline]
    pub(crate) fn only(&self) -> Option<&T> {
        if let [(item, _)] = &self.entries[..] { Some(item) } else { None }
    }

    pub(crate) fn items(&self) -> impl ExactSizeIterator<Item = &T> {
        self.entries.iter().map(|(item, _)| item)
    }

    pub(crate) fn item_mut(&mut self, index: usize) -> &mut T {
        &mut self.entries[index].0
    }

    /// The item at a fraction of the total weight.
    #[inline]
    pub(crate) fn pick(&self, fraction: f64) -> &T {
        let mut rest = if fraction > Self::ALMOST_ALL { Self::ALMOST_ALL } else { fraction } * self.total;
        for (item, weight) in &self.entries {
            rest -= weight;
            if rest <= 1.0 - Self::ALMOST_ALL {
                return item;
            }
        }
        &self.entries[self.entries.len() - 1].0
    }

    /// Picks at random. Nothing is drawn if there is only one item.
    #[inline]
    pub(crate) fn draw(&self, random: &mut JavaRandom) -> &T {
        self.only().unwrap_or_else(|| self.pick(random.unit()))
    }
}
