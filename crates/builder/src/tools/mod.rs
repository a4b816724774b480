//! The tools that players hold, and the packets that their clients send.

mod args;
mod entities;
mod selection;
mod strokes;

pub(crate) use args::declare;
use args::{Declared, Tool};
use bevy_ecs::prelude::*;
pub(crate) use entities::caption;
use glam::{DVec3, IVec3};
use hylith_ecs::Raised;
use hylith_items::{Inventory, Section, Stack};
use hylith_packs::Assets;
use hylith_play::{Player, Welcome};
use hylith_protocol::Packet;
use hylith_protocol::packets::GameMode;
use hylith_server::{Server, Session, WorldScope};

use crate::queue::{self, Outcome, Request};
use crate::requester::{Message, Requester, has_permission};

pub(crate) fn listen(scope: &mut WorldScope<'_>) {
    scope.on_packet(args::update);
    selection::listen(scope);
    strokes::listen(scope);
    entities::listen(scope);
}

/// Has each `P` queued as a request, if its sender has the permission `hytale.editor.<node>`.
fn on<P: Packet + Clone + Send + Sync>(
    scope: &mut WorldScope<'_>,
    node: &'static str,
    work: fn(&mut World, &mut Request, P, Option<Tool>) -> Outcome,
) {
    scope.on_packet(move |world, player, packet: &P| {
        if Tool::is_withheld(world, player) {
            return Requester::player(world, player).finish(Err(Message::denied()));
        }
        let (packet, held) = (packet.clone(), Tool::held(world, player));
        submit(world, player, node, move |world, request| work(world, request, packet, held));
    });
}

fn submit(
    world: &mut World,
    player: Entity,
    node: &str,
    first: impl FnOnce(&mut World, &mut Request) -> Outcome + Send + Sync + 'static,
) {
    let requester = Requester::player(world, player);
    if requester.uuid().is_some_and(|uuid| has_permission(world.resource(), uuid, node)) {
        queue::submit(world, requester, first);
    } else {
        requester.finish(Err(Message::denied()));
    }
}

/// The unit step that is nearest to a direction.
pub(crate) fn nearest_axis(direction: DVec3) -> IVec3 {
    let axis = direction.abs().max_position();
    IVec3::AXES[axis] * if direction[axis] < 0.0 { -1 } else { 1 }
}

fn normal(x: i32, y: i32, z: i32) -> Result<IVec3, Message> {
    let normal = IVec3::new(x, y, z);
    if nearest_axis(normal.as_dvec3()) == normal { Ok(normal) } else { Err("That is no direction.".into()) }
}

pub(crate) fn welcome(world: &mut World, welcome: &mut Raised<Welcome>) {
    let (server, Some(session)) = (world.resource::<Server>(), world.get::<Session>(welcome.player)) else { return };
    let (content, declared) = (server.content(), server.shared::<Assets<Declared>>());
    let declared = || declared.iter().flat_map(|all| all.iter());
    // The client is told the ids of items, while the permissions name their tools.
    let mut items = content.setup().join_defaults().enabled_tools.clone();
    if items.is_empty() {
        items.extend(declared().filter_map(|tool| Some(content.item(tool.id())?.name.clone())));
        items.sort();
    }
    items.retain(|item| {
        let tool = declared().find(|tool| tool.id().eq_ignore_ascii_case(item));
        let id = tool.map_or(args::default_id(item), |tool| &tool.value.id);
        has_permission(server, session.client().uuid, &args::node(id))
    });
    welcome.builder_tools = items;
}

/// Gives a player in creative mode who has no tools those of the packs that they may use. A recording's come first.
pub(crate) fn equip(mut players: Query<(&Player, &Session, &mut Inventory), Changed<Player>>, server: Res<Server>) {
    for (player, session, mut inventory) in &mut players {
        if player.game_mode() != GameMode::Creative || inventory[Section::Tools].iter().next().is_some() {
            continue;
        }
        let (content, declared) = (server.content(), server.shared::<Assets<Declared>>());
        let allowed = declared.iter().flat_map(|all| all.iter());
        let allowed =
            allowed.filter(|tool| has_permission(&server, session.client().uuid, &args::node(&tool.value.id)));
        let mut items: Vec<_> = allowed.filter_map(|tool| content.item(tool.id())).collect();
        items.sort_by_key(|item| &item.name);
        for (slot, item) in (0..inventory[Section::Tools].capacity()).zip(items) {
            inventory[Section::Tools].replace(slot, Some(Stack::new(item, 1)));
        }
    }
}
