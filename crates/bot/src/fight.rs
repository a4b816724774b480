//! What bots do in [`Scenario::Fight`](crate::Scenario::Fight): each chases the nearest player, and swings without pause.

use crate::Mirror;

/// The steps after which a bot chooses its opponent anew, of which there are 30 a second.
const CHOICE_STEPS: u32 = 90;
/// From this near, a bot stands and strikes.
const REACH: f64 = 2.0;
/// The blocks that a bot covers in one step.
const STRIDE: f64 = 0.17;

#[derive(Default)]
pub(crate) struct Fighter {
    /// The network id of the player whom it fights.
    opponent: Option<i32>,
    steps_left: u32,
}

impl Fighter {
    /// Does a step's work, and tells whether the bot is free to wander. It does so for the first third of each bout, so
    /// that the fight keeps moving.
    pub(crate) fn step(&mut self, bot: &mut Mirror) -> bool {
        let own = bot.position().unwrap_or_default();
        self.steps_left = self.steps_left.checked_sub(1).unwrap_or(CHOICE_STEPS);
        if self.steps_left == CHOICE_STEPS * 2 / 3 {
            let others = bot.entities().iter().filter(|&(&id, seen)| seen.is_rival() && Some(id) != bot.network_id());
            let nearest = others.min_by(|a, b| a.1.position.distance(own).total_cmp(&b.1.position.distance(own)));
            self.opponent = nearest.map(|(&id, _)| id);
        }
        let Some(id) = self.opponent else { return true };
        let Some(place) = bot.entities().get(&id).map(|seen| seen.position) else { return true };
        if !bot.is_clicking() {
            bot.attack(id);
        }
        if self.steps_left > CHOICE_STEPS * 2 / 3 {
            return true;
        }
        if place.distance(own) > REACH {
            bot.move_to(own.move_towards(place, STRIDE));
        } else {
            bot.look_at(place + glam::DVec3::Y);
        }
        false
    }
}
