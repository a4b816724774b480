//! What one entity's chains have to tell clients in a tick.

use bevy_ecs::prelude::*;
use hylith_net::Link;
use hylith_play::actor;
use hylith_protocol::Frames;
use hylith_protocol::packets::*;
use hylith_replication::tell_nearby_viewers;
use hylith_world::NetworkId;

use super::ChainCounts;

/// The most updates that the protocol allows in one packet.
const MAX_UPDATES_PER_PACKET: usize = 128;

pub(super) struct Outbox {
    link: Option<Link>,
    pub(super) updates: Vec<SyncInteractionChain>,
    cancels: Vec<CancelInteractionChain>,
    shown: Vec<Shown>,
    pub(super) counts: ChainCounts,
}

/// The start or the end of a step, for those who watch.
pub(super) struct Shown {
    pub(super) user: Entity,
    pub(super) packet: PlayInteractionFor,
    pub(super) view_distance: f32,
    /// The owner's client does not run the chain, so it is shown the step too.
    pub(super) is_for_owner: bool,
}

impl Outbox {
    pub(super) fn new(world: &World, owner: Entity) -> Self {
        let (updates, cancels, shown, counts) = Default::default();
        Self { link: actor::link(world, owner), updates, cancels, shown, counts }
    }

    pub(super) fn has_client(&self) -> bool {
        self.link.is_some()
    }

    pub(super) fn round_trip(&self) -> f64 {
        self.link.as_ref().map_or(0.0, |link| link.round_trip().as_secs_f64())
    }

    pub(super) fn cancel(&mut self, chain_id: i32, forked_id: Option<ForkedChainId>) {
        self.counts.cancelled += 1;
        self.cancels.push(CancelInteractionChain { chain_id, forked_id });
    }

    pub(super) fn show(&mut self, shown: Shown) {
        self.shown.push(shown);
    }

    pub(super) fn flush(&mut self, world: &mut World) {
        if let Some(link) = &self.link {
            while !self.updates.is_empty() {
                let rest = self.updates.split_off(self.updates.len().min(MAX_UPDATES_PER_PACKET));
                link.send(&SyncInteractionChains { updates: std::mem::replace(&mut self.updates, rest) });
            }
            for cancel in &self.cancels {
                link.send(cancel);
            }
        }
        // Neighbours in the list nearly always go to the same viewers, and one write for all of them is far cheaper.
        let has_same_viewers = |a: &Shown, b: &Shown| {
            (a.user, a.view_distance, a.is_for_owner) == (b.user, b.view_distance, b.is_for_owner)
        };
        for group in self.shown.chunk_by_mut(has_same_viewers) {
            let Shown { user, view_distance, is_for_owner, .. } = group[0];
            let Some(entity_id) = world.get::<NetworkId>(user).map(|id| id.get()) else { continue };
            let frames = Frames::concat(group.iter_mut().filter_map(|shown| {
                shown.packet.entity_id = entity_id;
                Frames::of(&shown.packet).ok()
            }));
            if is_for_owner && let Some(link) = actor::link(world, user) {
                link.send_frames(&frames);
            }
            tell_nearby_viewers(world, user, frames, view_distance);
        }
        let mut total = world.resource_mut::<ChainCounts>();
        total.started += self.counts.started;
        total.cancelled += self.counts.cancelled;
        total.desyncs += self.counts.desyncs;
    }
}
