//! What one entity's chains have to tell clients in a tick.

use bevy_ecs::prelude::*;
use hylith_protocol::FrameBuffer;
use hylith_protocol::packets::*;
use hylith_replication::tell_nearby_viewers;
use hylith_server::Session;
use hylith_world::NetworkId;

use super::ChainCounts;

/// It is empty after each flush, and is used again for the next entity, which saves allocations.
#[derive(Default)]
pub(super) struct Outbox {
    pub(super) updates: Vec<SyncInteractionChain>,
    cancels: Vec<CancelInteractionChain>,
    shown: Vec<Shown>,
    frames: FrameBuffer,
    /// Empty lists, whose memory the next updates use.
    pub(super) spare_records: Vec<Vec<Option<InteractionSyncData>>>,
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
    pub(super) fn cancel(&mut self, chain_id: i32, forked_id: Option<ForkedChainId>) {
        self.counts.cancelled += 1;
        self.cancels.push(CancelInteractionChain { chain_id, forked_id });
    }

    pub(super) fn show(&mut self, shown: Shown) {
        self.shown.push(shown);
    }

    pub(super) fn flush(&mut self, world: &mut World, owner: Entity) {
        if !self.updates.is_empty() || !self.cancels.is_empty() {
            self.answer_client(world, owner);
        }
        if !self.shown.is_empty() {
            self.tell_viewers(world);
        }
        if self.counts != ChainCounts::default() {
            let (own, mut total) = (std::mem::take(&mut self.counts), world.resource_mut::<ChainCounts>());
            total.started += own.started;
            total.cancelled += own.cancelled;
            total.desyncs += own.desyncs;
        }
    }

    fn answer_client(&mut self, world: &World, owner: Entity) {
        if let Some(link) = world.get::<Session>(owner).map(Session::link) {
            if !self.updates.is_empty() {
                for packet in SyncInteractionChains::split(std::mem::take(&mut self.updates)) {
                    link.send(&packet);
                    // The last packet's lists are kept, so that the next updates use their memory.
                    self.updates = packet.updates;
                }
            }
            for cancel in &self.cancels {
                link.send(cancel);
            }
        }
        for mut records in self.updates.drain(..).filter_map(|update| update.interaction_data) {
            records.clear();
            self.spare_records.push(records);
        }
        self.cancels.clear();
    }

    fn tell_viewers(&mut self, world: &mut World) {
        // Neighbours in the list nearly always go to the same viewers, and one write for all of them is far cheaper.
        let has_same_viewers = |a: &Shown, b: &Shown| {
            (a.user, a.view_distance, a.is_for_owner) == (b.user, b.view_distance, b.is_for_owner)
        };
        for group in self.shown.chunk_by_mut(has_same_viewers) {
            let Shown { user, view_distance, is_for_owner, .. } = group[0];
            let Some(entity_id) = world.get::<NetworkId>(user).map(|id| id.get()) else { continue };
            for shown in group {
                shown.packet.entity_id = entity_id;
                // One that cannot be encoded is only not shown.
                _ = self.frames.write(&shown.packet);
            }
            let frames = self.frames.finish();
            if is_for_owner && let Some(session) = world.get::<Session>(user) {
                session.link().send_frames(&frames);
            }
            tell_nearby_viewers(world, user, frames, view_distance);
        }
        self.shown.clear();
    }
}
