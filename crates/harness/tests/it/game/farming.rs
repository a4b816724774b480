//! Crops and soil.

use hylith_bot::Click;
use hylith_farming::{Crop, Soil};
use hylith_protocol::packets::InteractionType;
use hylith_world::{Chunks, GameClock};

use super::*;

const GROUND: BlockPos = BlockPos::new(2, 0, 0);

/// A world whose clock stands still, with tilled soil and the plant `Bean`, whose stages take 1,000 and 2,000 seconds.
fn field(more: &[(&str, Value)]) -> Game {
    let stage = |state, seconds: i32| json!({"Type": "BlockState", "State": state, "Duration": {"Min": seconds, "Max": seconds}});
    let ripe = json!({"Type": "BlockState", "State": "Ripe"});
    let farming = json!({"Stages": {"Default": [stage("default", 1000), stage("Tall", 2000), ripe], "Again": [stage("Tall", 500), ripe]},
        "StageSetAfterHarvest": "Again", "ActiveGrowthModifiers": [{"Type": "Water", "Modifier": 2.5}, {"Type": "Fertilizer", "Modifier": 2}]});
    let states = json!({"Tall": {}, "Ripe": {"Gathering": {"Harvest": {"ItemId": "Food_Bread"}}}});
    let bean = json!({"Farming": farming, "State": {"Definitions": states}, "BlockEntity": {"Components": {"FarmingBlock": {}}},
        "Interactions": {"Use": {"Interactions": [{"Type": "HarvestCrop"}]}}});
    let can = json!({"Secondary": {"Interactions": [{"Type": "UseWateringCan", "Duration": 5000}]}, "Primary": {"Interactions": [{"Type": "FertilizeSoil"}]}});
    let own = [
        ("Item/Items/Bean", json!({"Parent": "Template_Starter_Plant", "BlockType": bean})),
        ("Item/Items/Can", json!({"Interactions": can})),
    ];
    let mut game = Game::on(with_mod(world_with(json!({"IsGameTimePaused": true})), &[&own[..], more].concat()));
    game.run_all(&["give Ada Can", "setblock 2 0 0 Soil_Dirt_Tilled"]);
    game
}

impl Game {
    fn pass(&mut self, game_seconds: u64) {
        self.world().resource_mut::<GameClock>().now += Duration::from_secs(game_seconds);
        self.tick(3);
    }

    /// The plant's block, its progress and its generation.
    fn crop(&mut self) -> (String, Option<(f64, i32)>) {
        let entity = Chunks::block_entity(self.world(), NEAR);
        let crop = entity
            .map(|entity| self.world().get::<Crop>(entity).unwrap())
            .map(|crop| (crop.growth_progress, crop.generation));
        (self.block(NEAR).rsplit('_').next().unwrap().into(), crop)
    }
}

#[test]
fn a_crop_grows_by_game_time_and_goes_on_after_a_restart() {
    let mut game = field(&[]);
    game.run("setblock 2 1 0 Bean");
    game.pass(1500);
    assert_eq!(game.crop(), ("Tall".into(), Some((1.25, 1))));
    let mut game = game.restart();
    game.pass(1499);
    assert_eq!(game.crop().0, "Tall");
    game.pass(1);
    assert_eq!(game.crop(), ("Ripe".into(), None));
}

#[test]
fn water_and_fertiliser_speed_a_crop_and_a_harvest_starts_it_over() {
    let mut game = field(&[]);
    game.run("setblock 2 1 0 Bean");
    game.act(|ada| ada.click(Click::new(InteractionType::Secondary).on_block(NEAR)));
    assert!(game.block(GROUND).ends_with("Watered"));
    game.act(|ada| ada.use_block(NEAR));
    game.pass(600);
    assert_eq!((game.crop(), game.ada().count("Food_Bread")), (("Tall".into(), Some((1.25, 1))), 0));
    game.pass(600);
    assert_eq!(game.crop(), ("Ripe".into(), None));

    game.act(|ada| ada.use_block(NEAR));
    game.act(|ada| ada.hit_block(NEAR));
    assert_eq!((game.crop().0, game.ada().count("Food_Bread")), ("Tall".into(), 1));
    game.pass(100);
    assert_eq!(game.crop().0, "Ripe");
}

#[test]
fn a_crop_catches_up_on_the_time_for_which_its_land_was_not_loaded() {
    let mut game = field(&[]);
    game.run_all(&["setblock 2 1 0 Bean", "tp Ada 5000 1 5000"]);
    game.tick_until(|server| {
        server.tick_for(Duration::from_secs(1));
        server.world().resource::<Chunks>().column(NEAR.chunk()).is_none()
    });
    game.pass(2000);
    game.run("tp Ada 0.5 1 0.5");
    game.tick(30);
    assert_eq!(game.crop(), ("Tall".into(), Some((1.5, 1))));
}

#[test]
fn soil_without_a_crop_turns_back_and_soil_with_one_does_not() {
    let mut game = field(&[]);
    game.run_all(&["setblock 2 1 0 Bean", "setblock 3 0 0 Soil_Dirt_Tilled"]);
    game.pass(200_000);
    assert_eq!([game.block(GROUND), game.block(BlockPos::new(3, 0, 0))], ["Soil_Dirt_Tilled", "Soil_Dirt"]);
    let soil = Chunks::block_entity(game.world(), GROUND).unwrap();
    assert!(game.world().get::<Soil>(soil).is_some_and(|soil| soil.planted && soil.decay_time.is_none()));
}

#[test]
fn a_sapling_grows_into_its_prefab_and_spares_what_players_have_built() {
    let stages = json!([{"Type": "BlockType", "Block": "Sapling", "Duration": {"Min": 10, "Max": 10}},
        {"Type": "Prefab", "Prefabs": [{"Path": "Tree.prefab.json"}]}]);
    let sapling =
        json!({"Farming": {"Stages": {"Default": stages}}, "BlockEntity": {"Components": {"FarmingBlock": {}}}});
    let blocks = [0, 1, 2].map(|y| json!({"x": 0, "y": y, "z": 0, "name": "Wood_Oak_Trunk"}));
    let tree = json!({"version": 8, "anchorX": 0, "anchorY": 0, "anchorZ": 0, "blocks": blocks});
    let mut game = field(&[
        ("Item/Items/Sapling", json!({"Parent": "Template_Starter_Plant", "BlockType": sapling})),
        ("Prefabs/Tree.prefab", tree),
    ]);
    game.run_all(&["setblock 2 1 0 Sapling", "setblock 2 3 0 Rock_Stone"]);
    game.pass(20);
    assert_eq!([1, 2, 3].map(|y| game.block(BlockPos { y, ..NEAR })), ["Wood_Oak_Trunk", "Wood_Oak_Trunk", STONE]);
}

#[test]
fn the_stand_ins_leave_the_crops_of_a_world_that_the_game_made_alone() {
    let mut game = field(&[]);
    game.world().insert_resource(hylith_world::MadeByGame);
    game.run("setblock 2 1 0 Plant_Crop_Wheat_Block");
    game.pass(200_000);
    assert_eq!(game.crop(), ("Block".into(), Some((0.0, 0))));
}

/// A plant whose first stage takes 100,000 seconds at the plain speed.
fn herb(modifier: Value) -> (&'static str, Value) {
    let stages = json!([{"Type": "BlockType", "Block": "Herb", "Duration": {"Min": 100_000, "Max": 100_000}},
        {"Type": "BlockType", "Block": "Bean"}]);
    let farming = json!({"Stages": {"Default": stages}, "ActiveGrowthModifiers": [modifier]});
    let block = json!({"Farming": farming, "BlockEntity": {"Components": {"FarmingBlock": {}}}});
    ("Item/Items/Herb", json!({"Parent": "Template_Starter_Plant", "BlockType": block}))
}

/// Plants the herb, and gives the factor on its speed once the light round it is known.
fn speed_of_herb(game: &mut Game) -> f64 {
    // This is longer than the time between two updates of a crop.
    const PERIOD: u64 = 1000;
    game.run("setblock 2 1 0 Herb");
    let progress_after_update = |game: &mut Game| {
        game.pass(PERIOD);
        game.crop().1.unwrap().0
    };
    let before = progress_after_update(game);
    ((progress_after_update(game) - before) * 100_000.0 / PERIOD as f64 * 100.0).round() / 100.0
}

#[test]
fn rain_speeds_a_crop_and_wets_its_soil_unless_it_has_a_roof() {
    let rain = herb(json!({"Type": "Water", "Modifier": 2, "Weathers": ["Rain"]}));
    for (weather, roof, speed) in [("Rain", "Empty", 2.0), ("Rain", STONE, 1.0), ("Zone1_Sunny", "Empty", 1.0)] {
        let mut game = field(&[rain.clone(), ("Weathers/Rain", json!({}))]);
        game.world().resource_mut::<hylith_world::WorldSettings>().forced_weather = Some(weather.into());
        game.run(&format!("setblock 2 9 0 {roof}"));
        assert_eq!(speed_of_herb(&mut game), speed, "{weather} under {roof}");
        assert_eq!(game.block(GROUND).ends_with("Watered"), speed > 1.0);
    }
}

#[test]
fn the_sun_or_a_lamp_speeds_a_crop() {
    let range = |least: i32| json!({"Min": least, "Max": 127});
    let light = herb(json!({"Type": "LightLevel", "Modifier": 2, "Sunlight": range(5),
        "ArtificialLight": {"Red": range(5), "Green": range(5), "Blue": range(5)}}));
    let lamp = json!({"Parent": "Template_Starter_Plant", "BlockType": {"Light": {"Color": "#fff"}}});
    for (time, beside, speed) in [("noon", "Empty", 2.0), ("midnight", "Empty", 1.0), ("midnight", "Lamp", 2.0)] {
        let mut game = field(&[light.clone(), ("Item/Items/Lamp", lamp.clone())]);
        game.run_all(&[&format!("time {time}"), &format!("setblock 3 1 0 {beside}")]);
        assert_eq!(speed_of_herb(&mut game), speed, "{time} beside {beside}");
    }
}

#[test]
fn a_spreading_plant_seeds_its_own_kind_of_ground_and_stops_in_the_end() {
    let behaviour = json!({"GrowthBlockTypes": [{"BlockType": "Weed"}], "Horizontal": {"Min": 1, "Max": 1}});
    let stages = json!([
        {"Type": "BlockType", "Block": "Weed", "Duration": {"Min": 10, "Max": 10}},
        {"Type": "Spread", "Executions": {"Min": 16, "Max": 16}, "SpreadDecayPercent": {"Min": 50, "Max": 50},
            "GrowthBehaviours": [behaviour]},
    ]);
    let block =
        json!({"Farming": {"Stages": {"Default": stages}}, "BlockEntity": {"Components": {"FarmingBlock": {}}}});
    let mut game = field(&[("Item/Items/Weed", json!({"Parent": "Template_Starter_Plant", "BlockType": block}))]);
    for z in 5..=15 {
        game.run(&format!("setblock 11 0 {z} Soil_Dirt_Tilled"));
    }
    for z in 9..=11 {
        game.run(&format!("setblock 10 1 {z} Weed"));
    }
    for _ in 0..5 {
        game.pass(20);
    }
    let cells = (5..=15).flat_map(|x| (5..=15).map(move |z| BlockPos::new(x, 1, z)));
    let weeds: Vec<_> = cells.filter(|&cell| game.block(cell) == "Weed").collect();
    // Children spread half as well as their parent, and grandchildren not at all.
    assert!(weeds.len() > 3, "{weeds:?}");
    assert!(weeds.iter().all(|weed| weed.x != 11 && (weed.x - 10).abs() <= 2 && (weed.z - 10).abs() <= 3), "{weeds:?}");
    let world = game.world();
    assert_eq!(world.query::<&Crop>().iter(world).count(), 0);
}
