//! Requests that Hylith does not grant, but that the client waits to have answered.

use bevy_ecs::prelude::*;
use hylith_protocol::packets::{
    CancelInteractionChain, InteractionState, RequestNoClip, SetNoClip, SyncInteractionChains,
};
use hylith_server::Session;

/// In a world that has this resource, a plugin answers every interaction chain. Otherwise all are cancelled.
#[derive(Resource, Clone, Copy, Debug, Default)]
pub struct AnswersChains;

/// A chain that is left unanswered freezes the player's input.
pub(crate) fn on_interactions(world: &mut World, entity: Entity, chains: &SyncInteractionChains) {
    if world.contains_resource::<AnswersChains>() {
        return;
    }
    let Some(session) = world.get::<Session>(entity) else { return };
    for chain in chains.updates.iter().filter(|chain| chain.initial || chain.state == InteractionState::NotFinished) {
        session.link().send(&CancelInteractionChain { chain_id: chain.chain_id, forked_id: chain.forked_id.clone() });
    }
}

pub(crate) fn on_no_clip(world: &mut World, entity: Entity, _: &RequestNoClip) {
    if let Some(session) = world.get::<Session>(entity) {
        session.link().send(&SetNoClip { enabled: false, notify: false });
    }
}
