//! The search for the nearest positions, for a batch of points that lie close together.

use glam::DVec3;

use crate::density::{CellSearch, Nearest, Scalar};
use crate::lanes::{self, Lanes, Mask};
use crate::positions::{Bounds, Densities};

/// How much wider than needed positions are fetched, so that the next layers and tiles find theirs too.
const PREFETCH: f64 = 8.0;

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
        if !scalar.budget().spend((self.fetched.len() + 32 * self.near_batch.len()) as u64) {
            self.near_batch.clear();
        }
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
