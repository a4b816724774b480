//! Divides what a world may do in one tick among the players who are waiting for it.

use bevy_ecs::prelude::*;

/// An even division. However many wait, a tick's work stays about the same, and each of them gets a turn.
#[derive(Default)]
pub struct FairShare {
    tick: u64,
    /// How many wanted some in the tick before, and in this one so far.
    claimants: u64,
    claims: u64,
}

impl FairShare {
    /// Begins a tick, and counts those who claimed in the one before.
    pub fn begin(&mut self, tick: u64) {
        (self.tick, self.claimants) = (tick, std::mem::take(&mut self.claims));
    }

    /// One player's part of `total` in this tick. With more players than that, it is 0 in some ticks.
    pub fn claim(&mut self, player: Entity, total: u64) -> usize {
        self.claims += 1;
        let among = self.claimants.max(self.claims);
        let turn = (self.tick + u64::from(player.index_u32())) % among;
        (total * (turn + 1) / among - total * turn / among) as usize
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn many_claimants_get_equal_parts_of_the_same_total() {
        let (mut world, mut share) = (World::new(), FairShare::default());
        let players: Vec<_> = (0..200).map(|_| world.spawn_empty().id()).collect();
        let mut round = |tick| {
            share.begin(tick);
            players.iter().map(|&player| share.claim(player, 64)).collect::<Vec<_>>()
        };
        round(0);
        let rounds: Vec<_> = (1..=200).map(round).collect();
        assert!(rounds.iter().all(|parts| parts.iter().sum::<usize>() == 64));
        assert!((0..200).all(|player| rounds.iter().map(|parts| parts[player]).sum::<usize>() == 64));
    }
}
