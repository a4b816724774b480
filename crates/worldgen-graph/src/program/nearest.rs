//! The search for the nearest positions, for a batch of points that lie close together.

use glam::DVec3;

use crate::density::{CellSearch, Nearest, Scalar};
use crate::lanes::{self, Lanes, Mask};
use crate::positions::{Bounds, Densities};

/// How much wider than needed positions are fetched, so that the next layers and tiles find theirs too.
const PREFETCH: f64 = 8.0;

/// The most positions that are kept for the next batch. A program may have thousands of searches.
const MAX_KEPT: usize = 1024;

/// The positions in a box round the last batch.
#[derive(Debug, Default)]
pub(super) struct Candidates {
    is_consistent: Option<bool>,
    bounds: Option<Bounds>,
    fetched: Vec<DVec3>,
    /// Those of `fetched` that any lane of this batch can reach.
    near_batch: Vec<DVec3>,
    /// Those that one lane can reach.
    near_lane: Vec<DVec3>,
}

impl Candidates {
    /// Searches from the points of the lanes of `mask`, and writes the six results of each to `outputs`.
    pub(super) fn search(
        &mut self,
        search: &CellSearch,
        needs_wall: bool,
        [x, y, z]: [&Lanes; 3],
        mask: Mask,
        scalar: &Scalar<'_>,
        outputs: &mut [Lanes],
    ) {
        let point = |lane: usize| DVec3::new(x[lane], y[lane], z[lane]);
        let mut batch = Bounds { min: DVec3::INFINITY, max: DVec3::NEG_INFINITY };
        let mut is_finite = true;
        for lane in lanes::each(mask) {
            batch = Bounds { min: batch.min.min(point(lane)), max: batch.max.max(point(lane)) };
            is_finite &= point(lane).is_finite();
        }
        // Positions that are asked for in another box may come out on the other side of a face by a rounding error.
        let margin = 1e-9 * (1.0 + search.max_distance + batch.min.abs().max(batch.max.abs()).max_element());
        let is_shared = is_finite
            && batch.size().max_element() + 2.0 * margin < 4.0 * search.max_distance
            && *self.is_consistent.get_or_insert_with(|| search.positions.is_consistent());
        if is_shared {
            self.fetch(search, batch.grown(DVec3::splat(search.max_distance + 2.0 * margin)), scalar);
            self.drop_distant(search, batch, margin, needs_wall);
            if !scalar
                .budget()
                .spend(2 * self.fetched.len() as u64 + self.near_batch.len() as u64 * u64::from(mask.count_ones()))
            {
                return;
            }
        }
        for lane in lanes::each(mask) {
            let shared = if is_shared { self.nearest(search, point(lane), margin) } else { None };
            let Nearest { distances, centre, wall } = shared.unwrap_or_else(|| search.search(point(lane), scalar));
            for (output, value) in
                outputs.iter_mut().zip([distances[0], distances[1], centre.x, centre.y, centre.z, wall])
            {
                output[lane] = value;
            }
        }
        if self.fetched.len() > MAX_KEPT {
            *self = Self { is_consistent: self.is_consistent, ..Self::default() };
        }
    }

    fn fetch(&mut self, search: &CellSearch, needed: Bounds, scalar: &Scalar<'_>) {
        if !self.bounds.is_some_and(|bounds| bounds.contains(needed.min) && bounds.contains(needed.max)) {
            let bounds = needed.grown(DVec3::splat(PREFETCH.min(search.max_distance)));
            self.fetched.clear();
            search.positions.collect(bounds, DVec3::ZERO, scalar, &mut self.fetched);
            self.bounds = Some(bounds);
        }
        self.near_batch.clear();
        self.near_batch.extend(self.fetched.iter().filter(|&&point| needed.contains(point)));
    }

    /// Drops the positions that are not among the two nearest of any point in a box.
    ///
    /// The wall is measured against the nearest of the positions that come before the centre. So if it is needed, a
    /// position also stays unless an earlier one is always nearer.
    fn drop_distant(&mut self, search: &CellSearch, batch: Bounds, margin: f64, needs_wall: bool) {
        let least = |point: DVec3| search.measure(point - point.clamp(batch.min, batch.max));
        let greatest = |point: DVec3| {
            let offset = (point - batch.min).abs().max((point - batch.max).abs());
            // By Manhattan, a position outside the box that is asked for can be nearer than one inside.
            let may_be_left_out = search.is_manhattan && offset.max_element() >= search.max_distance - margin;
            if may_be_left_out { f64::INFINITY } else { search.measure(offset) }
        };
        let mut within = [f64::INFINITY; 2];
        for &point in &self.near_batch {
            let distance = greatest(point);
            if distance < within[1] {
                within = [within[0].min(distance), within[0].max(distance)];
            }
        }
        let mut earlier_within = f64::INFINITY;
        self.near_batch.retain(|&point| {
            let is_needed = least(point) <= within[1] || needs_wall && least(point) <= earlier_within;
            earlier_within = earlier_within.min(greatest(point));
            is_needed
        });
    }

    /// Searches among the fetched positions. It gives `None` if one that counts is within `margin` of a face of the box
    /// that the game would ask for, since only that very request can tell whether it is inside.
    fn nearest(&mut self, search: &CellSearch, from: DVec3, margin: f64) -> Option<Nearest> {
        let limit = search.max_distance * search.max_distance;
        self.near_lane.clear();
        for &point in &self.near_batch {
            let offset = point - from;
            if search.measure(offset) > limit {
                continue;
            }
            let beyond_face = offset.abs().max_element() - search.max_distance;
            if beyond_face.abs() <= margin {
                return None;
            }
            if beyond_face < 0.0 {
                self.near_lane.push(point);
            }
        }
        Some(search.nearest(from, &self.near_lane))
    }
}
