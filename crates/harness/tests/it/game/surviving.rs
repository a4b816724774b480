//! Moving, falling, breathing, and the weather.

use hylith_combat::Stats;
use hylith_protocol::packets::*;

use super::*;

fn report(game: &mut Game, states: MovementStates, down: f64) {
    let velocity = Some(Vector3d { x: 0.0, y: -down, z: 0.0 });
    game.act(|ada| ada.send(ClientMovement { movement_states: Some(states), velocity, ..Default::default() }));
}

fn stat(game: &mut Game, name: &str) -> f32 {
    let ada = game.entity("Ada");
    game.world().get::<Stats>(ada).unwrap().get(name).unwrap().value
}

#[test]
fn falls_hurt_as_in_the_game() {
    let landed = MovementStates { on_ground: true, ..Default::default() };
    let (rolling, swimming) = (MovementStates { rolling: true, ..landed }, MovementStates { in_fluid: true, ..landed });
    let cases = [
        (21.0, landed, 0.0),
        (25.0, landed, 15.0),
        (31.0, landed, 43.0),
        (25.0, rolling, 0.0),
        (31.0, rolling, 28.0),
        (40.0, swimming, 0.0),
        (37.4, landed, 100.0),
    ];
    let mut game = Game::new();
    for (speed, states, lost) in cases {
        let ada = game.entity("Ada");
        game.world().get_mut::<Health>(ada).unwrap().value = 100.0;
        report(&mut game, MovementStates { falling: true, ..Default::default() }, speed);
        report(&mut game, states, 0.0);
        assert_eq!(100.0 - game.health("Ada"), lost, "{speed}");
    }
    let mut game = Game::on(world_with(json!({"IsFallDamageEnabled": false})));
    report(&mut game, landed, 50.0);
    assert_eq!(game.health("Ada"), 100.0);
}

#[test]
fn a_player_drowns_once_their_oxygen_is_gone_and_their_stats_are_saved() {
    let mut game = Game::on(world_with(json!({"DisabledFluidTickers": ["Fluid"]})));
    game.run("setblock 0 2 0 Water_Source");
    game.wait(16.0);
    assert!(game.health("Ada") == 100.0 && (1.0..8.0).contains(&stat(&mut game, "Oxygen")));
    game.wait(3.0);
    let hurt = game.health("Ada");
    assert!([70.0, 80.0].contains(&hurt), "{hurt}");
    assert_eq!(game.ada().received::<DamageInfo>()[0].damage_cause.as_ref().unwrap().id.as_deref(), Some("Drowning"));
    game.walk_to(20.0, 0.5);
    let (hurt, mut game) = (game.health("Ada"), game.restart());
    game.wait(2.1);
    assert_eq!((game.health("Ada"), stat(&mut game, "Oxygen")), (hurt, 100.0));
}

#[test]
fn only_a_players_own_client_learns_of_their_stamina() {
    let mut game = Game::new();
    let (bo, id) = (game.join("Bo"), game.ada().network_id().unwrap());
    let stamina = game.server().content().stat_id("Stamina").unwrap().0 as i32;
    report(&mut game, MovementStates { sprinting: true, ..Default::default() }, 0.0);
    game.wait(3.0);
    let told = |player: &MockPlayer| {
        let stats = combat::parts(player, id).into_iter().filter_map(|part| match part {
            ComponentUpdate::EntityStatsUpdate(stats) => {
                stats.entity_stat_updates.iter().find(|(stat, _)| *stat == stamina)
            }
            _ => None,
        });
        stats.filter_map(|(_, changes)| changes.last()).next_back().map(|change| change.value.round())
    };
    assert_eq!((told(game.ada()), told(&game[bo])), (Some(7.0), None));
}

#[test]
fn the_void_kills_even_in_creative_mode() {
    let mut game = Game::new();
    game.run("gamemode creative Ada");
    game.act(|ada| ada.move_to(DVec3::new(0.5, -40.0, 0.5)));
    assert_eq!((game.health("Ada"), game.ada().received::<KillFeedMessage>().len()), (0.0, 1));
}

#[test]
fn impossible_steps_are_taken_back_and_running_is_not() {
    let mut game = Game::new();
    game.run_all(&["setblock 3 1 0 Rock_Stone", "setblock 3 2 0 Rock_Stone"]);
    for to in [[300.0, 1.0, 0.5], [0.5, 90.0, 0.5], [3.5, 1.0, 0.5], [6.5, 1.0, 0.5], [0.5, 0.2, 0.5]] {
        game.act(|ada| ada.move_to(to.into()));
        game.tick(3);
        assert_eq!(game.ada().position(), Some(DVec3::new(0.5, 1.0, 0.5)), "{to:?}");
    }
    game.ada().forget();
    for step in 1..=300 {
        game.ada().move_to(DVec3::new(0.5, 1.0, 0.5 + 0.6 * f64::from(step)));
        game.tick(1);
    }
    assert_eq!(game.ada().received::<ClientTeleport>().len(), 0);
}

#[test]
fn corrections_come_at_most_ten_times_a_second() {
    let mut game = Game::new();
    game.ada().forget();
    for _ in 0..30 {
        for _ in 0..5 {
            game.ada().move_to(DVec3::new(500.0, 1.0, 0.0));
        }
        game.tick(1);
    }
    assert_eq!((game.ada().received::<ClientTeleport>().len(), game.ada().closed()), (10, None));
}

#[test]
fn flight_goes_with_the_game_mode() {
    let mut game = Game::new();
    let flight = |ada: &mut MockPlayer| {
        let (movement_states, position) =
            (Some(MovementStates { flying: true, ..Default::default() }), Position { x: 0.5, y: 4.0, z: 0.5 });
        ada.send(ClientMovement { movement_states, absolute_position: Some(position), ..Default::default() })
    };
    for (mode, fly, corrections) in [("adventure", FlyMode::Disabled, 1), ("creative", FlyMode::Allowed, 0)] {
        game.ada().forget();
        game.run(&format!("gamemode {mode} Ada"));
        assert_eq!(game.ada().received::<UpdateMovementSettings>()[0].movement_settings.fly, fly);
        game.act(flight);
        assert_eq!(
            [game.ada().received::<ClientTeleport>().len(), game.ada().received::<SetMovementStates>().len()],
            [corrections; 2]
        );
    }
    assert_eq!(game.restart().ada().received::<SetGameMode>(), [&SetGameMode { game_mode: GameMode::Creative }]);
}

#[test]
fn the_weather_follows_the_environment_and_its_forecast() {
    let mixed = json!([{"WeatherId": "Rain", "Weight": 1}, {"WeatherId": "Snow", "Weight": 1}]);
    let forecasts: serde_json::Map<_, _> = (0..24).map(|hour| (hour.to_string(), mixed.clone())).collect();
    let files = [
        ("Weathers/Rain", json!({})),
        ("Weathers/Snow", json!({})),
        ("Environments/Moor", json!({"WeatherForecasts": forecasts})),
    ];
    let mut game = Game::on(with_mod(world_with(json!({})), &files));
    let (content, mut chunks) = (game.server().content(), game.world().resource_mut::<hylith_world::Chunks>());
    chunks.set_environment(BlockPos::new(5, 1, 0), content.environment_id("Moor").unwrap()).unwrap();
    game.walk_to(5.5, 0.5);
    for hour in 0..12 {
        game.run(&format!("time {hour}"));
        game.tick(30);
    }
    let told = game.ada().received::<UpdateWeather>();
    let told: Vec<_> = told
        .iter()
        .map(|one| {
            (&*content.weather(hylith_content::WeatherId(one.weather_index as u32)).name, one.transition_seconds)
        })
        .collect();
    assert_eq!(told[0].1, 0.5);
    assert!(told[1..].contains(&("Rain", 10.0)) && told[1..].contains(&("Snow", 10.0)), "{told:?}");
    assert!(told.windows(2).all(|pair| pair[0].0 != pair[1].0), "{told:?}");
}
