//! Puts the parts of this crate into a server.

use std::time::Duration;

use bevy_ecs::prelude::*;
use hylith_ecs::{AddReason, EntityAdded, Filter, Phase, Raised, SystemSpec};
use hylith_play::{AnswersChains, Player};
use hylith_server::{Plugin, ServerScope, WorldScope};
use hylith_world::{BlockEntity, Item};

use crate::actor::{self, Actor};
use crate::blocks::{breaking, chest};
use crate::chains::{self, Chains, Operations};
use crate::combat::{death, effects, hazards, melee, stats};
use crate::items::{dropped, inventory, pickup, requests, saved, shown};
use crate::systems::*;
use crate::{Inventory, commands, movement};

/// Lets players carry, build, fight and die. It needs `PlayPlugin` and `NpcPlugin`.
#[derive(Clone, Copy, Debug, Default)]
#[non_exhaustive]
pub struct GameplayPlugin {}

impl Plugin for GameplayPlugin {
    fn build_server(&self, server: &mut ServerScope<'_>) {
        server.derive_from_registries(Operations::of);
        server.derive_from_registries(death::RespawnPage::of);
        commands::add(server);
    }

    fn build_world(&self, scope: &mut WorldScope<'_>) {
        use hylith_play::systems::{CONFINE, REPLICATE};
        use hylith_world::systems::{PUBLISH, SETTLE};

        let world = scope.world_mut();
        world.insert_resource(AnswersChains);
        world.init_resource::<breaking::Damaged>();
        world.add_observer(breaking::on_support_lost);
        saved::register(world);
        scope.save_component::<dropped::Lifetime>("HylithDrop");

        scope.save_component::<pickup::PreventPickup>("PreventPickup");

        requests::listen(scope);
        scope.on_packet(chains::on_chains);
        scope.on_packet(chest::on_close);
        scope.on_packet(actor::on_preferences);
        scope.on_packet(movement::on_movement);
        scope.on_packet(death::on_page_event);

        let systems = [
            SystemSpec::on(EQUIP, equip).only(Filter::has::<Player>().or(Filter::has::<Item>())),
            SystemSpec::on(WELCOME, shown::welcome).first(),
            SystemSpec::on(VET, movement::vet).first(),
            SystemSpec::on(SPILL, chest::spill).only(Filter::has::<BlockEntity>()),
            SystemSpec::on(PART, chest::part).only(Filter::has::<chest::Window>()),
            SystemSpec::on("gameplay::restat", stats::renew),
            SystemSpec::on(LOOT, melee::loot),
            SystemSpec::new(ALLOW, Phase::Receive, actor::renew).before(hylith_server::systems::PACKETS),
            SystemSpec::new(ITEMS, Phase::Simulate, dropped::fall),
            SystemSpec::new(PICKUP, Phase::Simulate, pickup::gather).after(ITEMS).after(hylith_npc::systems::AUDIENCE),
            SystemSpec::new(HEAL, Phase::Simulate, breaking::heal).every(Duration::from_secs(1)),
            SystemSpec::new(STRIKE, Phase::Simulate, melee::strike).every(Duration::from_millis(100)),
            SystemSpec::new(STATS, Phase::Simulate, stats::regenerate).every(Duration::from_millis(100)),
            SystemSpec::new(EFFECTS, Phase::Simulate, effects::run).before(hylith_world::systems::EFFECTS),
            SystemSpec::new(HAZARDS, Phase::Simulate, hazards::run).every(Duration::from_secs(1)),
            SystemSpec::new(DEATH, Phase::Simulate, death::run).before(CONFINE),
            SystemSpec::new(WINDOWS, Phase::Send, chest::update).after(SETTLE).before(PUBLISH),
            SystemSpec::new(INVENTORY, Phase::Send, shown::send).before(REPLICATE),
        ];
        systems.into_iter().for_each(|system| scope.add_system(system));
    }
}

fn equip(world: &mut World, added: &mut Raised<EntityAdded>) {
    if world.get::<Player>(added.entity).is_none() {
        return if added.reason == AddReason::Load {
            dropped::wake(world, added.entity)
        };
    }
    let mut player = world.entity_mut(added.entity);
    player.insert_if_new(Inventory::default());
    player.insert((Actor::default(), Chains::default(), shown::Shown::default(), hylith_play::Equipment::default()));
    inventory::hand_out_tools(world, added.entity);
    stats::load(world, added.entity);
}
