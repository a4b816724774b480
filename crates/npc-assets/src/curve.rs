//! How beacons scale with the number of players.

use std::f64::consts::TAU;

/// A bonus that depends on the number of players.
#[derive(Debug, Clone, PartialEq)]
pub struct ScalingCurve(pub(crate) Scaling);

#[derive(Debug, Clone, PartialEq)]
pub(crate) enum Scaling {
    /// A response curve, stretched over two increasing ranges.
    Stretched { response: ResponseCurve, players: [f64; 2], bonus: [f64; 2] },
    /// Pairs of players and bonus, joined by straight lines. There is at least one, and the players increase.
    Points(Vec<[f64; 2]>),
}

/// A function from 0..1 to about the same, moved right and up by `shift`.
#[derive(Debug, Clone, Copy, PartialEq)]
pub(crate) enum ResponseCurve {
    Exponential { slope: f64, exponent: f64, shift: [f64; 2] },
    Logistic { ceiling: f64, rate: f64, shift: [f64; 2] },
    SineWave { amplitude: f64, frequency: f64, shift: [f64; 2] },
}

impl ScalingCurve {
    /// The bonus for this many players. Its size is at most [`limits::BEACON_NPCS`](crate::limits::BEACON_NPCS).
    pub fn bonus(&self, players: u32) -> i32 {
        let count = f64::from(players);
        let height = match &self.0 {
            &Scaling::Stretched { response, players: [min_players, max_players], bonus: [low, high] } => {
                let fraction =
                    response.at((count.clamp(min_players, max_players) - min_players) / (max_players - min_players));
                // A root of a negative number is NaN. Unlike `clamp`, `max` turns that into `low`.
                (low + (high - low) * fraction).max(low).min(high)
            }
            Scaling::Points(points) => {
                let (before, after) = points.split_at(points.partition_point(|&[x, _]| x <= count));
                match (before.last(), after.first()) {
                    (Some(&[x0, y0]), Some(&[x1, y1])) => y0 + (y1 - y0) * (count - x0) / (x1 - x0),
                    (one, other) => one.or(other).map_or(0.0, |&[_, y]| y),
                }
            }
        };
        (height + 0.25).floor() as i32
    }
}

impl ResponseCurve {
    pub(crate) fn at(self, t: f64) -> f64 {
        match self {
            Self::Exponential { slope, exponent, shift: [h, v] } => slope * (t - h).powf(exponent) + v,
            Self::Logistic { ceiling, rate, shift: [h, v] } => ceiling / (1.0 + 100_f64.powf(2.0 * rate * (h - t))) + v,
            Self::SineWave { amplitude, frequency, shift: [h, v] } => amplitude * (TAU * frequency * t + h).sin() + v,
        }
    }
}
