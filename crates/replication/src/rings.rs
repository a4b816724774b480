//! How often one viewer is told where an entity is: the further away, the less often.

/// The radius in blocks up to which movement is sent in every tick, in every second and in every fourth.
const RADII: [f64; 3] = [16.0, 40.0, 80.0];
/// The ring beyond the last of those.
pub(crate) const OUTERMOST: u8 = RADII.len() as u8;
/// Above this many movements in a tick, the rings draw in.
const CROWDED: usize = 56;
/// Below this many, they widen again.
const ROOMY: usize = 40;
/// The least share of their radius that they keep.
const MIN_SCALE: f64 = 0.25;
/// How much that share changes in a tick.
const SCALE_STEP: f64 = 1.0 / 32.0;

/// Rings round a viewer, which draw in when there is a crowd. So its nearest neighbours always move smoothly.
pub(crate) struct Rings {
    scale: f64,
    sent: usize,
}

impl Default for Rings {
    fn default() -> Self {
        Self { scale: 1.0, sent: 0 }
    }
}

impl Rings {
    /// The ring that an entity is in, from 0 for the nearest to [`OUTERMOST`].
    pub(crate) fn ring(&self, distance_squared: f64) -> u8 {
        RADII.iter().filter(|&radius| distance_squared >= (radius * self.scale).powi(2)).count() as u8
    }

    /// Whether an entity that has moved is sent in this tick, which is then counted.
    pub(crate) fn is_due(&mut self, ring: u8, phase: u64) -> bool {
        let is_due = has_turn(ring, phase);
        self.sent += usize::from(is_due);
        is_due
    }

    /// Ends a tick.
    pub(crate) fn adjust(&mut self) {
        match std::mem::take(&mut self.sent) {
            ..ROOMY => self.scale = (self.scale + SCALE_STEP).min(1.0),
            CROWDED.. => self.scale = (self.scale - SCALE_STEP).max(MIN_SCALE),
            _ => {}
        }
    }
}

/// Whether this tick is one in which the entities of a ring are sent. `phase` is the tick plus a number of the entity's
/// own, so that distant entities are not all sent in the same tick.
pub(crate) fn has_turn(ring: u8, phase: u64) -> bool {
    phase.trailing_zeros() >= ring.into()
}

#[cfg(test)]
mod tests {
    use super::*;

    /// How often each is sent in 8 ticks, once the rings have settled.
    fn rates(rings: &mut Rings, distances: &[f64]) -> Vec<usize> {
        let mut rates = vec![0; distances.len()];
        for tick in 0..64 {
            for (id, distance) in distances.iter().enumerate() {
                let ring = rings.ring(distance * distance);
                rates[id] += usize::from(rings.is_due(ring, tick + id as u64) && tick >= 56);
            }
            rings.adjust();
        }
        rates
    }

    #[test]
    fn a_crowd_thins_out_all_but_the_nearest_until_it_is_gone() {
        let (mut rings, few) = (Rings::default(), [3.0, 15.0, 16.0, 40.0, 80.0, 1000.0]);
        assert_eq!(rates(&mut rings, &few), [8, 8, 4, 2, 1, 1]);
        let crowd: Vec<_> = (0..200).map(|id| 2.0 * f64::from(id).sqrt()).collect();
        let thinned = rates(&mut rings, &crowd);
        assert_eq!((thinned[3], thinned[199]), (8, 1));
        assert!(thinned.iter().sum::<usize>() <= 8 * CROWDED);
        assert_eq!(rates(&mut rings, &few), [8, 8, 4, 2, 1, 1]);
    }
}
