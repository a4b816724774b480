use std::net::Ipv4Addr;

use hylith_harness::{Harness, Profile};
use hylith_protocol::packets::*;
use hylith_voxel::BlockPos;
use serde_json::json;

use crate::{flat, leave};

#[test]
fn the_join_has_the_order_that_the_client_needs() {
    let mut server = flat();
    let ada = server.join("Ada");
    let mut names = server[ada].packets().iter().map(|packet| packet.info().name);
    let order = "ServerTags AddToServerPlayerList VoiceConfig UpdateClientRuleVolumes JoinWorld SetEntitySeed SetClientId \
        SetTimeDilation UpdateFeatures UpdateSunSettings UpdatePostFxSettings WorldGameplayConfig SetUpdateRate \
        SetMovementStates EntityUpdates SetGameMode UpdatePlayerInventory SetActiveSlot UpdateMovementSettings \
        UpdateVisibleHudComponents UpdateKnownRecipes UpdateTimeSettings UpdateTime ServerMessage UpdateWorldMapSettings \
        NetworkTick SetColumn SetChunk ClientTeleport AddToServerPlayerList BuilderToolsEnabledTools";
    for wanted in order.split_whitespace() {
        assert!(names.any(|name| name == wanted), "{wanted} is missing or out of order");
    }
    let join = server[ada].received::<JoinWorld>()[0];
    assert_eq!((join.clear_world, join.fade_in_out, join.max_section_y), (false, false, Some(9)));
    assert_eq!(server[ada].received::<UpdateVisibleHudComponents>()[0].visible_components.as_ref().unwrap().len(), 23);

    let own = &server[ada].received::<EntityUpdates>()[0].updates.as_ref().unwrap()[0];
    let parts: Vec<_> = own
        .updates
        .iter()
        .flatten()
        .map(|part| format!("{part:?}").split("Update").next().unwrap().to_owned())
        .collect();
    assert_eq!(
        parts,
        ["Nameplate", "Model", "PlayerSkin", "Equipment", "Transform", "EntityEffects", "EntityStats", "UIComponents"]
    );
    assert_eq!(Some(own.network_id), server[ada].network_id());
}

#[test]
fn a_new_world_has_terrain_and_a_safe_spawn() {
    let mut server = Harness::minimal().start();
    let ada = server.join("Ada");
    let feet = BlockPos::containing(server[ada].position().unwrap());
    let block = |dy| server[ada].block(BlockPos::new(feet.x, feet.y + dy, feet.z)).unwrap();
    assert!(block(-1).starts_with("Soil_") || block(-1).starts_with("Rock_"), "{}", block(-1));
    assert_eq!([block(0), block(1)], ["Empty"; 2]);
    assert_ne!(server[ada].received::<UpdateWeather>()[0].weather_index, 0);
}

#[test]
fn nothing_streams_to_a_client_that_is_not_ready_and_it_times_out() {
    let mut server = flat();
    let ada = server.connect(Profile::named("Ada"), Ipv4Addr::LOCALHOST.into()).unwrap();
    for _ in 0..902 {
        server.tick(1);
        server[ada].take_outgoing();
    }
    assert_eq!(server[ada].columns().len(), 0);
    assert_eq!(server[ada].farewell(), Some("Timed out waiting for ClientReady."));
}

#[test]
fn play_starts_after_ten_seconds_without_the_second_ready() {
    let mut server = flat();
    let ada = server.connect(Profile::named("Ada"), Ipv4Addr::LOCALHOST.into()).unwrap();
    server.tick(2);
    for _ in 0..299 {
        server[ada].take_outgoing();
        server.tick(1);
    }
    assert_eq!(server[ada].position(), None);
    server[ada].take_outgoing();
    server.tick(1);
    assert_eq!(server[ada].position(), Some([0.5, 1.0, 0.5].into()));
}

#[test]
fn creative_players_may_fly() {
    let mut server =
        Harness::minimal().flat().file("config.json", json!({"Defaults": {"GameMode": "Creative"}})).start();
    let ada = server.join("Ada");
    assert_eq!(server[ada].received::<SetGameMode>()[0].game_mode, GameMode::Creative);
    assert_eq!(server[ada].received::<UpdateMovementSettings>()[0].movement_settings.fly, FlyMode::Allowed);
}

#[test]
fn the_player_list_follows_joins_and_leaves() {
    let mut server = flat();
    let (ada, bob) = (server.join("Ada"), server.join("Bob"));
    assert_eq!([ada, bob].map(|player| server[player].players().len()), [2, 2]);
    assert!(server[ada].heard("playerJoinedWorld username=Bob world=default"));
    leave(&mut server, bob);
    assert_eq!(server[ada].players().values().collect::<Vec<_>>(), ["Ada"]);
    assert!(server[ada].heard("playerLeftWorld username=Bob") && server[ada].entity("Bob").is_none());
}

#[test]
fn a_second_login_replaces_the_first_only_from_the_same_address() {
    let mut server = flat();
    let first = server.join("Ada");
    server[first].move_to([7.0, 1.0, 7.0].into());
    server.tick(1);
    let elsewhere = server.connect(Profile::named("Ada"), Ipv4Addr::new(192, 0, 2, 1).into());
    assert!(elsewhere.unwrap_err().cause.ends_with("alreadyLoggedIn"));
    let second = server.join("Ada");
    assert_eq!(server[first].farewell(), Some("server.general.disconnect.loggedInAgain"));
    assert_eq!(server[second].position(), Some([7.0, 1.0, 7.0].into()));
    assert_eq!(server.server().players().len(), 1);
}

#[test]
fn a_full_server_and_the_whitelist_refuse() {
    let config = json!({"MaxPlayers": 1, "RequireJoinPermission": true});
    let mut server = Harness::minimal().flat().file("config.json", config).operator("Ada").operator("Bob").start();
    let refusal = |server: &mut Harness, name| {
        server.connect(Profile::named(name), Ipv4Addr::LOCALHOST.into()).unwrap_err().cause
    };
    assert!(refusal(&mut server, "Eve").ends_with("lacks the permission hytale.server.join"));
    let ada = server.join("Ada");
    assert!(refusal(&mut server, "Bob").ends_with("serverFull"));
    leave(&mut server, ada);
    server.join("Bob");
}

#[test]
fn the_time_of_day_runs_and_is_sent_each_second() {
    let mut server = flat();
    let ada = server.join("Ada");
    server[ada].forget();
    server.tick(90);
    let times: Vec<_> = server[ada].received::<UpdateTime>().iter().map(|time| time.game_time.unwrap()).collect();
    let half_past_five = -62_135_596_800 + 19_800;
    let rounded: Vec<_> =
        times.iter().map(|time| time.seconds - half_past_five + i64::from(time.nanos >= 500_000_000)).collect();
    assert_eq!(rounded, [30, 60, 90]);
    assert!(times.iter().all(|time| time.nanos >= 0));
    assert_eq!((server[ada].received::<NetworkTick>().len(), server[ada].received::<Ping>().len()), (90, 3));
}

#[test]
fn requests_that_are_not_granted_are_answered_and_other_packets_are_harmless() {
    let mut server = flat();
    let ada = server.join("Ada");
    let chain = SyncInteractionChain { initial: true, chain_id: 7, ..SyncInteractionChain::default() };
    server[ada].send(SyncInteractionChains { updates: vec![chain] });
    server[ada].send(RequestNoClip { enabled: true, notify: false });
    server[ada].send(SyncPlayerPreferences::default());
    server[ada].send(UpdateLanguage { language: "../../x".into() });
    server.tick(1);
    assert_eq!(server[ada].received::<CancelInteractionChain>()[0].chain_id, 7);
    assert!(!server[ada].received::<SetNoClip>()[0].enabled);
    assert_eq!((server[ada].received::<UpdateTranslations>().len(), server[ada].closed()), (1, None));
}
