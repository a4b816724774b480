//! Puts the parts of this crate into a server.

use hylith_ecs::{Phase, Store, SystemSpec};
use hylith_protocol::packets::ClientType;
use hylith_replication::systems::ENTITIES;
use hylith_server::systems::PACKETS;
use hylith_server::{Plugin, PluginList, ServerScope, WorldScope};
use hylith_world::SaveStage;

use crate::files::PlayerFiles;
use crate::systems::*;
use crate::{
    actor, chat, commands, files, heartbeat, index, join, leave, movement, player_list, strain, streaming, travel,
    unsupported, view_index, visibility, weather,
};

/// The plugin that lets players in.
#[derive(Default)]
pub struct PlayPlugin {
    files: PlayerFiles,
}

impl Plugin for PlayPlugin {
    fn dependencies(&self, plugins: &mut PluginList) {
        plugins.require::<hylith_physics::PhysicsPlugin>();
        plugins.require::<hylith_replication::ReplicationPlugin>();
    }

    fn build_server(&self, server: &mut ServerScope<'_>) {
        let files = self.files.clone();
        server.share(files.clone());
        let (to_write, to_report) = (files.clone(), files.clone());
        server.on_save(SaveStage::Write, move |server| to_write.write(server.player_store()));
        server.on_save(SaveStage::Finished, move |_| to_report.unfit());
        server.set_connection_handler(ClientType::Game, move |server, session| join::begin(server, &files, session));
        server.add_task(player_list::report_pings);
        commands::add(server);
    }

    fn build_world(&self, world: &mut WorldScope<'_>) {
        world.world_mut().insert_resource(self.files.clone());
        world.world_mut().init_resource::<strain::Strain>();
        world.world_mut().init_resource::<join::JoinCount>();
        world.world_mut().init_resource::<files::Recorded>();
        world.world_mut().init_resource::<index::PlayerIndex>();
        world.world_mut().init_resource::<view_index::ViewIndex>();
        hylith_replication::sync_component(world.world_mut(), visibility::update_for_clients);
        world.on_save(files::prepare_save);

        world.world_mut().register_saved(crate::data::codec());
        world.on_packet(join::on_ready);
        world.on_packet(movement::on_movement);
        world.on_packet(streaming::on_view_radius);
        world.on_packet(actor::on_preferences);
        world.on_packet(chat::on_chat);
        world.on_packet(chat::on_language);
        world.on_packet(unsupported::on_interactions);
        world.on_packet(unsupported::on_no_clip);

        world.add_system(SystemSpec::new(RATE_LIMITS, Phase::Receive, actor::refill_rate_limits).before(PACKETS));
        world.add_system(SystemSpec::new(CHAT, Phase::Receive, chat::run_lines).after(PACKETS));
        world.add_system(SystemSpec::new(LEAVE, Phase::Receive, leave::remove_departed).after(CHAT).essential());
        world.add_system(SystemSpec::new(JOIN, Phase::Receive, join::check_timeouts).after(LEAVE));
        world.add_system(SystemSpec::new(STRAIN, Phase::Receive, strain::govern).after(JOIN));
        world.add_system(SystemSpec::new(LOCATE, Phase::Simulate, index::update).after(hylith_world::systems::CLOCK));
        world.add_system(SystemSpec::new(CONFINE, Phase::Simulate, movement::confine).even_when_paused());
        world.add_system(SystemSpec::new(STREAM, Phase::Send, streaming::stream).after(hylith_world::systems::PUBLISH));
        world.add_system(
            SystemSpec::new(VIEWERS, Phase::Send, visibility::update_viewers).after(STREAM).before(ENTITIES),
        );
        world.add_system(SystemSpec::on(RESIZE, visibility::resize_players));
        world.add_system(SystemSpec::on(DISMISS, leave::save_removed_player).last());
        world.add_system(SystemSpec::on(EVACUATE, travel::evacuate).last());
        world.add_system(SystemSpec::new(WEATHER, Phase::Send, weather::send).after(STREAM));
        world.add_system(SystemSpec::new(PULSE, Phase::Send, heartbeat::send).after(ENTITIES));
    }
}
