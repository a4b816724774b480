//! Where bots walk.

use glam::{DVec2, DVec3};
use hylith_protocol::packets::TeleportToWorldMapPosition;
use hylith_voxel::BlockPos;

use crate::Mirror;

/// How many bots keep together in [`Scenario::Spread`].
pub(crate) const GROUP_SIZE: usize = 20;
/// Blocks a second, a little under the game's running speed.
const SPEED: f64 = 5.0;
/// How fast a group of [`Scenario::Spread`] travels.
const GROUP_SPEED: f64 = 2.0;
/// How far along each axis a bot strays from the middle of its group.
const ROAM: f64 = 20.0;

/// What the bots do.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub enum Scenario {
    /// Groups of 20, out of each other's sight, each travelling east into new land.
    Spread,
    /// Everyone wanders round the place where they joined, in view of each other.
    Crowd,
    /// As [`Scenario::Crowd`], with edits. A bot that may use builder tools fills, copies, turns, pastes and undoes a
    /// cube in the air. Any other digs out a block by hand, and puts back what it picks up.
    Build,
}

/// One bot's way.
pub(crate) struct Walker {
    rng: fastrand::Rng,
    /// The middle of the bot's group.
    anchor: DVec2,
    drift: DVec2,
    target: DVec2,
}

impl Walker {
    /// Starts bot number `index` on its way, which for a distant group begins with a teleport by the map.
    pub(crate) fn start(scenario: Scenario, index: usize, bot: &mut Mirror) -> Self {
        let joined = bot.position().unwrap_or_default();
        let (mut anchor, mut drift) = (DVec2::new(joined.x, joined.z), DVec2::ZERO);
        if scenario == Scenario::Spread {
            let spacing = 32.0 * (2.0 * f64::from(bot.profile().view_radius) + 6.0);
            anchor.y += spacing * (index / GROUP_SIZE) as f64;
            drift.x = GROUP_SPEED;
            if index >= GROUP_SIZE {
                bot.send(TeleportToWorldMapPosition { x: anchor.x as i32, y: anchor.y as i32 });
            }
        }
        Self { rng: fastrand::Rng::with_seed(index as u64), anchor, drift, target: anchor }
    }

    /// Walks for `seconds`, on top of the heightmap.
    pub(crate) fn step(&mut self, bot: &mut Mirror, seconds: f64) {
        let Some(from) = bot.position() else { return };
        self.anchor += self.drift * seconds;
        let flat = DVec2::new(from.x, from.z).move_towards(self.target, SPEED * seconds);
        if flat == self.target {
            self.target = self.anchor + (DVec2::new(self.rng.f64(), self.rng.f64()) * 2.0 - 1.0) * ROAM;
        }
        let cell = BlockPos::containing(DVec3::new(flat.x, 0.0, flat.y));
        let ground = bot.column(cell.chunk()).and_then(|column| column.height(cell.x, cell.z));
        bot.move_to(DVec3::new(flat.x, ground.map_or(from.y, |height| f64::from(height + 1)), flat.y));
    }
}
