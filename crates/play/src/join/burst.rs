//! What a client is told once it is ready for chunks, in the order of the game's own server.

use bevy_ecs::prelude::*;
use hylith_content::{Content, GameplayConfig, WeatherId};
use hylith_ecs::RunMode;
use hylith_net::Link;
use hylith_protocol::packets::*;
use hylith_server::{Server, Session};
use hylith_voxel::BlockPos;
use hylith_world::{Chunks, GameClock, NetworkId, TICKS_PER_SECOND, Tick, Transform, WorldHandle, WorldSettings};

use crate::Motion;
use crate::entities::look::Look;
use crate::entities::{Watcher, transform_update};
use crate::player::{Player, chat_line};
use crate::pulse;

const HOTBAR: i32 = -1;
const UTILITY: i32 = -5;
const TOOLS: i32 = -8;
/// The tag index that stands for none.
const NO_TAG: i32 = i32::MIN;

pub(super) fn send(world: &mut World, entity: Entity) {
    let (server, settings) = (world.resource::<Server>(), world.resource::<WorldSettings>());
    let components = world
        .get_entity(entity)
        .ok()
        .and_then(|entity| entity.get_components::<(&Session, &Player, &Transform, &Motion, &NetworkId, Look)>().ok());
    let Some((session, &Player { game_mode, .. }, transform, &Motion(states), network_id, look)) = components else {
        return;
    };
    let network_id = network_id.get();
    let (client, link, content) = (session.client(), session.link(), server.content());

    link.send(&ViewRadius { value: 32 * i32::from(server.config().max_view_radius) });
    link.send(&SetEntitySeed { entity_seed: settings.seed as i32 });
    link.send(&SetClientId { client_id: network_id });
    send_rules(link, settings, content.gameplay(&settings.gameplay));
    link.send(&SetMovementStates { movement_states: Some(SavedMovementStates { flying: states.flying }) });

    let mut own = look.parts(&content, true);
    let after_equipment = own.iter().position(|part| matches!(part, ComponentUpdate::EntityEffectsUpdate(_)));
    own.insert(after_equipment.unwrap_or(own.len()), transform_update(transform));
    link.send(&EntityUpdates {
        removed: None,
        updates: Some(vec![EntityUpdate { network_id, removed: None, updates: Some(own) }]),
    });

    link.send(&SetGameMode { game_mode });
    link.send(&BuilderToolsSetSoundSet { sound_set_index: 0 });
    send_empty_inventory(link);
    link.send(&SetBlockPlacementOverride { enabled: false });
    link.send(&UpdateMemoriesFeatureStatus { is_feature_unlocked: false });
    link.send(&UpdateMemoriesCount { count: 0 });
    let fly = if game_mode == GameMode::Creative { FlyMode::Allowed } else { FlyMode::Disabled };
    link.send(&UpdateMovementSettings { movement_settings: MovementSettings { fly, ..content.movement_settings() } });
    let hidden = [HudComponent::Requests, HudComponent::PlayerList, HudComponent::BuilderToolsMaterialSlotSelector];
    let visible = HudComponent::ALL.iter().copied().filter(|component| !hidden.contains(component));
    link.send(&UpdateVisibleHudComponents { visible_components: Some(visible.collect()) });
    link.send(&UpdateKnownRecipes { known: Some(Vec::new()) });

    let clock = world.resource::<GameClock>();
    let mode = *world.resource::<RunMode>();
    if mode == RunMode::Paused {
        link.send(&ServerSetPaused { paused: true });
    }
    link.send(&pulse::time_settings(clock, mode));
    link.send(&pulse::time(clock));
    let joined = FormattedMessage::translated("server.general.playerJoinedWorld").with_param("username", &client.name);
    server.broadcast(&chat_line(joined.with_param("world", world.resource::<WorldHandle>().name())));
    link.send(&ClearWorldMap {});
    link.send(&ArgCacheInvalidation { arg_type_ids: Some(Vec::new()) });
    link.send(&UpdateWorldMapSettings {
        default_scale: 128.0,
        min_scale: 32.0,
        max_scale: 175.0,
        ..UpdateWorldMapSettings::default()
    });
    link.ping();

    let watcher = Watcher::new(world.resource::<Tick>().number);
    let (link, place) = (link.clone(), BlockPos::containing(transform.position));
    world.entity_mut(entity).insert(watcher);
    Chunks::when_loaded(world, place.chunk(), move |world, _| {
        link.send(&UpdateWeather { weather_index: weather(world, &content, place).0 as i32, transition_seconds: 0.5 });
    });
}

fn send_rules(link: &Link, settings: &WorldSettings, gameplay: &GameplayConfig) {
    link.send(&SetTimeDilation { time_dilation: 1.0 });
    link.send(&UpdateFeatures { features: Some(ClientFeature::ALL.iter().map(|&feature| (feature, true)).collect()) });
    link.send(&settings.sun);
    link.send(&settings.post_effects);
    link.send(&WorldGameplayConfig {
        world_config: WorldConfig {
            allow_block_breaking: gameplay.allow_block_breaking,
            block_breaking_bypass_tag_index: NO_TAG,
            allow_block_gathering: gameplay.allow_block_gathering,
            allow_block_placement: gameplay.allow_block_placement,
            blocked_root_interaction_tag_indexes: Some(Vec::new()),
        },
        combat_config: CombatConfig { display_health_bars: true, display_combat_text: true },
        player_config: PlayerConfig::default(),
    });
    link.send(&SetUpdateRate { updates_per_second: TICKS_PER_SECOND as i32 });
}

/// The client is shown no items, since it may only be sent those in its registry. Stored ones stay in the file.
fn send_empty_inventory(link: &Link) {
    let section = |capacity| Some(InventorySection { items: Some(Vec::new()), capacity });
    let [storage, armor, hotbar, utility, tools, backpack, ability_slots, rune_bag] =
        [36, 4, 9, 4, 23, 0, 6, 50].map(section);
    link.send(&UpdatePlayerInventory { storage, armor, hotbar, utility, tools, backpack, ability_slots, rune_bag });
    for (inventory_section_id, active_slot) in [(HOTBAR, 0), (UTILITY, -1), (TOOLS, -1)] {
        link.send(&SetActiveSlot { inventory_section_id, active_slot });
    }
}

/// The world's forced weather, or else the likeliest one at this place and hour.
fn weather(world: &World, content: &Content, place: BlockPos) -> WeatherId {
    let forced = world.resource::<WorldSettings>().forced_weather.as_deref().and_then(|name| content.weather_id(name));
    let hour = (world.resource::<GameClock>().second_of_day() / 3600.0) as u8;
    let likeliest = || {
        let environment = world.resource::<Chunks>().column(place.chunk())?.environment(place);
        content.environment(environment).forecast(hour).iter().max_by(|a, b| a.weight.total_cmp(&b.weight))
    };
    forced.or_else(|| likeliest().map(|forecast| forecast.weather)).unwrap_or(WeatherId::UNKNOWN)
}
