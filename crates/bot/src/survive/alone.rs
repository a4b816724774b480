//! What bots do in [`Scenario::SurviveAlone`](crate::Scenario::SurviveAlone): each survives on land of its own.

use glam::{DVec2, DVec3, Vec3Swizzles};
use hylith_protocol::packets::TeleportToWorldMapPosition;
use hylith_voxel::BlockPos;

use super::Survivor;
use crate::Mirror;

/// A bot that is this far from its home, as after a death, teleports there through the map.
const TELEPORT_DISTANCE: f64 = 96.0;
/// The steps from one such request to the next, of which there are 30 a second.
const TELEPORT_STEPS: u32 = 150;
/// The blocks that a bot swims up in one step.
const SWIM_STRIDE: f64 = 0.3;

pub(crate) struct Settler {
    home: DVec2,
    survivor: Survivor,
    /// The steps until it may ask again to be taken home.
    wait: u32,
}

impl Settler {
    /// The homes of `count` bots make a square round the place where they have joined, out of each other's sight.
    pub(crate) fn new(index: usize, count: usize, bot: &Mirror) -> Self {
        let (side, spacing) = ((count - 1).isqrt() + 1, 32.0 * (2.0 * f64::from(bot.profile().view_radius) + 4.0));
        let place = DVec2::new((index % side) as f64, (index / side) as f64) - (side / 2) as f64;
        let home = bot.position().unwrap_or_default().xz() + place * spacing;
        Self { home, survivor: Survivor::staying(), wait: 0 }
    }

    pub(crate) fn step(&mut self, bot: &mut Mirror) {
        let (Some(position), Some(eye)) = (bot.position(), bot.eye().map(BlockPos::containing)) else { return };
        self.wait = self.wait.saturating_sub(1);
        if position.xz().distance(self.home) > TELEPORT_DISTANCE {
            if self.wait == 0 {
                (self.wait, self.survivor) = (TELEPORT_STEPS, Survivor::staying());
                bot.send(TeleportToWorldMapPosition { x: self.home.x as i32, y: self.home.y as i32 });
            }
        } else if bot.column(eye.chunk()).is_some_and(|column| !column.fluid(eye).is_empty()) {
            bot.move_to(position + DVec3::Y * SWIM_STRIDE);
        } else {
            self.survivor.step(bot);
        }
    }
}
