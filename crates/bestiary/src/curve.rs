//! How beacons scale with the number of players.

/// A bonus that depends on the number of players.
#[derive(Debug, Clone, PartialEq)]
pub struct ScalingCurve {}

impl ScalingCurve {
    /// The bonus for this many players.
    pub fn bonus(&self, _players: u32) -> i32 {
        0
    }
}
