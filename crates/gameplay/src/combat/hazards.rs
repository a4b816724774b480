//! What hurts a player once a second: lack of air, harmful blocks and fluids, and the void.

use bevy_ecs::prelude::*;
use glam::DVec3;
use hylith_content::{Attack, Content};
use hylith_npc::Land;
use hylith_play::{Player, Stats};
use hylith_voxel::BlockPos;
use hylith_world::{Chunks, Transform};

use crate::blocks::is_wall;
use crate::{actor, hurt};

const VOID_DAMAGE: f32 = 50.0;

/// The cause and the damage that a player whose feet are here takes once their oxygen is gone.
pub(super) fn lack_of_air(chunks: &Chunks, content: &Content, feet: DVec3) -> Option<(&'static str, f32)> {
    let eye = actor::eye_at(content, feet);
    let cell = BlockPos::containing(eye);
    let is_under = !chunks.column(cell.chunk())?.fluid(cell).is_empty();
    is_under.then_some(("Drowning", 10.0)).or_else(|| is_wall(chunks, content, eye).then_some(("Suffocation", 20.0)))
}

pub(crate) fn run(
    players: Query<(Entity, &Transform, &Stats), With<Player>>,
    chunks: Res<Chunks>,
    mut commands: Commands,
) {
    let content = chunks.content();
    let land = Land::new(&chunks, &content);
    for (player, &Transform { position, .. }, stats) in &players {
        let (min, max) = actor::box_at(&content, position);
        let is_breathless = stats.get("Oxygen").is_some_and(|oxygen| oxygen.value <= 0.0);
        let harms = [
            is_breathless.then(|| lack_of_air(&chunks, &content, position)).flatten(),
            Some(("Environment", land.harm(min, max) as f32)).filter(|&(_, amount)| amount > 0.0),
            (position.y < 0.0).then_some(("OutOfWorld", VOID_DAMAGE)),
        ];
        for (cause, amount) in harms.into_iter().flatten() {
            commands.queue(move |world: &mut World| _ = hurt(world, player, &Attack::new(cause, amount), None));
        }
    }
}
