//! What a client is told once it is ready for chunks, in the order of the game's own server.

use bevy_ecs::prelude::*;
use hylith_content::Content;
use hylith_ecs::{RunMode, Store};
use hylith_net::Link;
use hylith_protocol::packets::*;
use hylith_replication::{Motion, Viewer, own_introduction};
use hylith_server::{Server, Session};
use hylith_world::{GameClock, NetworkId, TICKS_PER_SECOND, Tick, WorldHandle, WorldSettings};

use crate::player::{Player, chat_line};
use crate::weather::SentWeather;
use crate::{Welcome, game_mode, heartbeat};

/// The section id of the hotbar.
const HOTBAR: i32 = -1;
/// That of the slots for the left hand.
const UTILITY: i32 = -5;
/// That of the builder tools.
const TOOLS: i32 = -8;
/// The tag index that stands for none.
const NO_TAG: i32 = i32::MIN;

pub(super) fn send(world: &mut World, entity: Entity) {
    let welcome = world.raise(welcome(entity));
    let (server, settings) = (world.resource::<Server>(), world.resource::<WorldSettings>());
    let components = world
        .get_entity(entity)
        .ok()
        .and_then(|entity| entity.get_components::<(&Session, &Player, &Motion, &NetworkId)>().ok());
    let Some((session, &Player { game_mode, .. }, &Motion(states), network_id)) = components else {
        return;
    };
    let network_id = network_id.get();
    let (client, link, content) = (session.client(), session.link(), server.content());

    link.send(&ViewRadius { value: 32 * i32::from(server.config().max_view_radius) });
    link.send(&SetEntitySeed { entity_seed: settings.seed as i32 });
    link.send(&SetClientId { client_id: network_id });
    send_rules(link, settings, &content);
    link.send(&SetMovementStates { movement_states: Some(SavedMovementStates { flying: states.flying }) });

    link.send(&EntityUpdates { removed: None, updates: Some(Vec::from_iter(own_introduction(world, entity))) });

    link.send(&SetGameMode { game_mode });
    link.send(&BuilderToolsSetSoundSet { sound_set_index: content.setup().join_defaults().builder_sound_set });
    link.send(&welcome.inventory);
    for (inventory_section_id, active_slot) in welcome.active_slots {
        link.send(&SetActiveSlot { inventory_section_id, active_slot });
    }
    link.send(&SetBlockPlacementOverride { enabled: false });
    link.send(&UpdateMemoriesFeatureStatus { is_feature_unlocked: false });
    link.send(&UpdateMemoriesCount { count: 0 });
    link.send(&game_mode::movement_settings(&content, game_mode));
    let hidden = [HudComponent::Requests, HudComponent::PlayerList, HudComponent::BuilderToolsMaterialSlotSelector];
    let visible = HudComponent::ALL.iter().copied().filter(|component| !hidden.contains(component));
    link.send(&UpdateVisibleHudComponents { visible_components: Some(visible.collect()) });
    match &welcome.known_recipes {
        Some(known) => link.send(known),
        None => link.send_frames(&content.setup().join_defaults().known_recipes),
    }

    let clock = world.resource::<GameClock>();
    let mode = *world.resource::<RunMode>();
    if mode == RunMode::Paused {
        link.send(&ServerSetPaused { paused: true });
    }
    link.send(&heartbeat::time_settings(clock, mode));
    link.send(&heartbeat::time(clock));
    let joined = FormattedMessage::translated("server.general.playerJoinedWorld").with_param("username", &client.name);
    server.broadcast(&chat_line(joined.with_param("world", world.resource::<WorldHandle>().name())));
    link.send(&ClearWorldMap {});
    link.send(&ArgCacheInvalidation { arg_type_ids: Some(Vec::new()) });
    link.send(&welcome.map);
    link.ping();

    let viewer = Viewer::new(world.resource::<Tick>().number);
    world.entity_mut(entity).insert((viewer, SentWeather::default()));
    if let Some(mut player) = world.get_mut::<Player>(entity) {
        player.builder_tools.clone_from(&welcome.builder_tools);
    }
}

fn send_rules(link: &Link, settings: &WorldSettings, content: &Content) {
    link.send(&SetTimeDilation { time_dilation: 1.0 });
    link.send(&UpdateFeatures { features: Some(ClientFeature::ALL.iter().map(|&feature| (feature, true)).collect()) });
    link.send(&settings.sun);
    link.send(&settings.post_effects);
    let mut rules = content.setup().join_defaults().gameplay.clone().unwrap_or_else(|| WorldGameplayConfig {
        world_config: WorldConfig {
            block_breaking_bypass_tag_index: NO_TAG,
            blocked_root_interaction_tag_indexes: Some(Vec::new()),
            ..WorldConfig::default()
        },
        combat_config: CombatConfig { display_health_bars: true, display_combat_text: true },
        player_config: PlayerConfig::default(),
    });
    let (own, sent) = (content.gameplay(&settings.gameplay), &mut rules.world_config);
    sent.allow_block_breaking = own.allow_block_breaking;
    sent.allow_block_gathering = own.allow_block_gathering;
    sent.allow_block_placement = own.allow_block_placement;
    link.send(&rules);
    link.send(&SetUpdateRate { updates_per_second: TICKS_PER_SECOND as i32 });
}

fn welcome(player: Entity) -> Welcome {
    let section = |capacity| Some(InventorySection { items: Some(Vec::new()), capacity });
    let [storage, armor, hotbar, utility, tools, backpack, ability_slots, rune_bag] =
        [36, 4, 9, 4, 23, 0, 6, 50].map(section);
    Welcome {
        player,
        inventory: UpdatePlayerInventory { storage, armor, hotbar, utility, tools, backpack, ability_slots, rune_bag },
        active_slots: [(HOTBAR, 0), (UTILITY, -1), (TOOLS, -1)],
        map: UpdateWorldMapSettings { default_scale: 128.0, min_scale: 32.0, max_scale: 175.0, ..Default::default() },
        known_recipes: None,
        builder_tools: Vec::new(),
    }
}
