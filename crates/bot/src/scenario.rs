//! Where bots walk.

use glam::{DVec2, DVec3, Vec3Swizzles};
use hylith_protocol::packets::TeleportToWorldMapPosition;
use hylith_voxel::BlockPos;

use crate::Mirror;

/// How many bots keep together in [`Scenario::Spread`].
pub(crate) const GROUP_SIZE: usize = 20;
/// The walking speed in blocks a second, a little under the game's running speed.
const SPEED: f64 = 5.0;
/// How fast a group of [`Scenario::Spread`] travels.
const GROUP_SPEED: f64 = 2.0;
/// How far along each axis a bot strays from the middle of its group.
const ROAM_DISTANCE: f64 = 20.0;
/// A bot that is this far from its group, as after a death, teleports there through the map.
const TELEPORT_DISTANCE: f64 = 128.0;
/// The blocks a second at which a bot of [`Scenario::Explore`] flies.
const FLIGHT_SPEED: f64 = 20.0;
/// The blocks a second at which a bot climbs.
const CLIMB_SPEED: f64 = 10.0;
/// The height at which a bot of [`Scenario::Explore`] flies.
const CRUISE_HEIGHT: f64 = 200.0;
/// The turn from one explorer's course to the next, which leaves any number of them evenly spread.
const GOLDEN_ANGLE: f64 = 2.399_963;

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
    /// Each flies in a straight line of its own, at 20 blocks a second.
    Explore,
    /// Each plays the starter pack's loop by itself: it gathers, crafts, farms, smelts, hunts and eats.
    Survive,
    /// As [`Scenario::Survive`], but each on land of its own, which it does not leave.
    SurviveAlone,
    /// As [`Scenario::Crowd`], and each attacks the nearest player without pause.
    Fight,
}

/// Decides where one bot moves.
pub(crate) struct Walker {
    rng: fastrand::Rng,
    /// The middle of the bot's group.
    anchor: DVec2,
    /// The velocity of that middle.
    drift: DVec2,
    target: DVec2,
    /// The direction in which it flies, if it does.
    course: Option<DVec2>,
    /// The least height that it keeps to. A travelling bot cannot see fluids, so it stays at the height at which it
    /// joined, to keep out of water.
    floor: Option<f64>,
    /// The seconds until it may ask again to be taken to its group.
    wait: f64,
}

impl Walker {
    /// Starts bot number `index` on its way.
    pub(crate) fn start(scenario: Scenario, index: usize, bot: &Mirror) -> Self {
        let joined = bot.position().unwrap_or_default();
        let (mut anchor, mut drift) = (DVec2::new(joined.x, joined.z), DVec2::ZERO);
        if scenario == Scenario::Spread {
            let spacing = 32.0 * (2.0 * f64::from(bot.profile().view_radius) + 6.0);
            anchor.y += spacing * (index / GROUP_SIZE) as f64;
            drift.x = GROUP_SPEED;
        }
        let (course, floor) = match scenario {
            Scenario::Explore => (Some(DVec2::from_angle(GOLDEN_ANGLE * index as f64)), Some(CRUISE_HEIGHT)),
            Scenario::Spread => (None, Some(joined.y)),
            _ => (None, None),
        };
        let rng = fastrand::Rng::with_seed(index as u64);
        Self { rng, anchor, drift, target: anchor, course, floor, wait: 0.0 }
    }

    /// Where the bot is after `seconds` more, never below the heightmap.
    pub(crate) fn step(&mut self, bot: &mut Mirror, seconds: f64) -> Option<DVec3> {
        let from = bot.position()?;
        let flat = match self.course {
            Some(course) => from.xz() + course * FLIGHT_SPEED * seconds,
            None => self.wander(from.xz(), seconds),
        };
        let least = self.floor.map(|floor| floor.min(from.y + CLIMB_SPEED * seconds));
        self.wait -= seconds;
        if self.drift != DVec2::ZERO && self.wait < 0.0 && flat.distance(self.anchor) > TELEPORT_DISTANCE {
            self.wait = 5.0;
            bot.send(TeleportToWorldMapPosition { x: self.anchor.x as i32, y: self.anchor.y as i32 });
        }
        let cell = BlockPos::containing(DVec3::new(flat.x, 0.0, flat.y));
        let ground = bot.column(cell.chunk()).and_then(|column| column.height(cell.x, cell.z));
        let y = ground.map_or(from.y, |height| f64::from(height + 1));
        Some(DVec3::new(flat.x, least.map_or(y, |least| y.max(least)), flat.y))
    }

    fn wander(&mut self, from: DVec2, seconds: f64) -> DVec2 {
        self.anchor += self.drift * seconds;
        let flat = from.move_towards(self.target, SPEED * seconds);
        if flat == self.target {
            self.target = self.anchor + (DVec2::new(self.rng.f64(), self.rng.f64()) * 2.0 - 1.0) * ROAM_DISTANCE;
        }
        flat
    }
}
