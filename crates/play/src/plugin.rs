//! Puts the parts of this crate into a server.

use hylith_ecs::{Phase, SystemSpec};
use hylith_protocol::packets::ClientType;
use hylith_server::{Plugin, ServerScope, WorldScope};
use hylith_world::SaveStage;

use crate::files::PlayerFiles;
use crate::systems::*;
use crate::{
    chat, commands, entities, files, join, leave, movement, player_list, pulse, strain, streaming, travel, unsupported,
    weather,
};

/// The plugin that lets players in.
#[derive(Default)]
pub struct PlayPlugin {
    files: PlayerFiles,
}

impl Plugin for PlayPlugin {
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
        world.world_mut().init_resource::<join::Admitted>();
        world.world_mut().init_resource::<files::Recorded>();
        world.on_save(files::prepare_save);

        world.on_packet(join::on_ready);
        world.on_packet(movement::on_movement);
        world.on_packet(streaming::on_view_radius);
        world.on_packet(chat::on_chat);
        world.on_packet(chat::on_language);
        world.on_packet(unsupported::on_interactions);
        world.on_packet(unsupported::on_no_clip);

        world.add_system(SystemSpec::new(CHAT, Phase::Receive, chat::run_lines).after(hylith_server::systems::PACKETS));
        world.add_system(SystemSpec::new(LEAVE, Phase::Receive, leave::remove_departed).after(CHAT).essential());
        world.add_system(SystemSpec::new(JOIN, Phase::Receive, join::keep_going).after(LEAVE));
        world.add_system(SystemSpec::new(STRAIN, Phase::Receive, strain::govern).after(JOIN));
        world.add_system(SystemSpec::new(CONFINE, Phase::Simulate, movement::confine).even_when_paused());
        world.add_system(SystemSpec::new(STREAM, Phase::Send, streaming::stream).after(hylith_world::systems::PUBLISH));
        world.add_system(
            SystemSpec::new(DISCOVER, Phase::Send, entities::replica::add_missing).after(hylith_world::systems::SETTLE),
        );
        world.add_system(SystemSpec::new(REPLICATE, Phase::Send, entities::replica::update).after(DISCOVER));
        world.add_system(SystemSpec::new(ENTITIES, Phase::Send, entities::sync).after(REPLICATE));
        world.add_system(SystemSpec::on("play::remodel", entities::replica::renew));
        world.add_system(SystemSpec::on(DISMISS, leave::dismiss).last());
        world.add_system(SystemSpec::on(EVACUATE, travel::evacuate).last());
        world.add_system(SystemSpec::new(WEATHER, Phase::Send, weather::send).after(STREAM));
        world.add_system(SystemSpec::new(PULSE, Phase::Send, pulse::send).after(ENTITIES));
    }
}
