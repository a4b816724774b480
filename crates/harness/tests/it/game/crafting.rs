//! Recipes, the four kinds of bench, and repair.

use hylith_bot::Click;
use hylith_crafting::{BenchBlock, Processor};
use hylith_items::{Container, Section, Stack};
use hylith_protocol::packets::*;
use hylith_world::{Chunks, GameClock};

use super::*;

fn recipe(input: Value, kind: &str, bench: &str, more: Value) -> Value {
    let mut recipe =
        json!({"Input": input, "BenchRequirement": [{"Type": kind, "Id": bench, "Categories": ["All", "Arms.Bows"]}]});
    recipe.as_object_mut().unwrap().extend(more.as_object().unwrap().clone());
    json!({"Recipe": recipe})
}

fn bench(bench: Value, more: Value) -> Value {
    let mut block = json!({"Bench": bench});
    block.as_object_mut().unwrap().extend(more.as_object().unwrap().clone());
    json!({"Parent": "Template_Starter_Wood", "BlockType": block})
}

pub(super) fn workshop() -> HarnessBuilder {
    let (stick, ore) = (json!([{"ItemId": "Stick"}]), json!([{"ItemId": "Ore"}]));
    let upgrade = json!({"Material": [{"ItemId": "Bar", "Quantity": 2}], "TimeSeconds": 1});
    let tiers = json!([{"CraftingTimeReductionModifier": 0.25, "UpgradeRequirement": upgrade}, {}]);
    let table = json!({"Type": "Crafting", "Id": "Table", "Categories": [{"Id": "All"}], "TierLevels": tiers});
    let kiln = json!({"Type": "Processing", "Id": "Kiln", "Input": [{"FilterValidIngredients": true}], "Fuel": [{"ResourceTypeId": "Tinder"}],
        "OutputSlotsCount": 2, "ExtraOutput": {"Outputs": [{"ItemId": "Charcoal"}], "PerFuelItemsConsumed": 2}});
    let bows = json!([{"Id": "Arms", "ItemCategories": [{"Id": "Bows", "Slots": 1}]}]);
    let learn = json!({"Type": "LearnRecipe", "ItemId": "Pie", "Next": {"Type": "ModifyInventory", "AdjustHeldItemQuantity": -1}});
    let repair = json!({"Type": "OpenCustomUI", "Page": {"Id": "ItemRepair", "RepairPenalty": 0.1}});
    let mut pie = recipe(stick.clone(), "Crafting", "Table", json!({"KnowledgeRequired": true}));
    pie["Recipe"]["BenchRequirement"][0]["RequiredTierLevel"] = 2.into();
    let items = [
        ("Stick", json!({})),
        ("Ore", json!({})),
        ("Charcoal", json!({})),
        ("Log", json!({"ResourceTypes": [{"Id": "Tinder", "Quantity": 2}], "FuelQuality": 4})),
        ("Torch", recipe(stick.clone(), "Crafting", "Fieldcraft", json!({"OutputQuantity": 4}))),
        ("Torch_Blue", json!({"Parent": "Torch"})),
        ("Pyre", recipe(json!([{"ResourceTypeId": "Tinder", "Quantity": 5}]), "Crafting", "Fieldcraft", json!({}))),
        ("Peg", recipe(stick.clone(), "Crafting", "Table", json!({"TimeSeconds": 2}))),
        ("Pie", pie),
        ("Bar", recipe(ore.clone(), "Processing", "Kiln", json!({"TimeSeconds": 10}))),
        ("Beam", recipe(stick.clone(), "StructuralCrafting", "Saw", json!({}))),
        ("Post", recipe(stick, "StructuralCrafting", "Saw", json!({"TimeSeconds": 1}))),
        ("Bow", recipe(json!([{"ItemId": "Stick"}, {"ItemId": "Ore"}]), "DiagramCrafting", "Easel", json!({}))),
        ("Scroll", json!({"Interactions": {"Secondary": {"Interactions": [learn]}}})),
        ("Kit", json!({"Interactions": {"Secondary": {"Interactions": [repair]}}})),
        ("Blade", json!({"MaxDurability": 200})),
        ("Table", bench(table, json!({"State": {"Definitions": {"Tier2": {}, "CraftCompleted": {}}}}))),
        (
            "Kiln",
            bench(
                kiln,
                json!({"Interactions": {"Use": "Open_Processing_Bench"}, "State": {"Definitions": {"Processing": {}}}}),
            ),
        ),
        ("Saw", bench(json!({"Type": "StructuralCrafting", "Id": "Saw", "Categories": ["All"]}), json!({}))),
        ("Easel", bench(json!({"Type": "DiagramCrafting", "Id": "Easel", "Categories": bows}), json!({}))),
    ];
    let paths = items.each_ref().map(|(id, _)| format!("Item/Items/{id}"));
    let files: Vec<_> = paths.iter().zip(items).map(|(path, (_, json))| (&**path, json)).collect();
    with_mod(world_with(json!({})), &files)
}

impl Game {
    fn put(&mut self, section: Section, slot: u16, id: &str, quantity: i32) {
        let stack = Stack::new(self.server().content().item(id).unwrap(), quantity);
        self.inventory()[section].replace(slot, Some(stack));
        self.tick(1);
    }

    /// Sets a bench down, opens it, and gives the window's id.
    fn open(&mut self, bench: &str) -> i32 {
        self.run(&format!("setblock 2 1 0 {bench}"));
        self.act(|ada| ada.use_block(NEAR));
        self.ada().window().unwrap().0
    }

    fn window(&mut self) -> Value {
        serde_json::from_str(self.ada().window().unwrap().1).unwrap()
    }

    fn ask(&mut self, action: impl Into<WindowAction>) {
        let id = self.ada().window().unwrap().0;
        self.act(|ada| ada.send(SendWindowAction { id, action: action.into() }));
    }

    fn craft(&mut self, item: &str, quantity: i32) {
        self.act(|ada| ada.craft(&format!("{item}_Recipe_Generated_0"), quantity));
    }

    fn close(&mut self) {
        let id = self.ada().window().unwrap().0;
        self.act(|ada| ada.send(CloseWindow { id }));
    }

    fn counts<const N: usize>(&mut self, items: [&str; N]) -> [i32; N] {
        items.map(|item| self.ada().count(item))
    }

    /// The kiln's state, and how many items each of its slots holds.
    fn kiln(&mut self) -> (Processor, [i32; 4]) {
        let kiln = Chunks::block_entity(self.world(), NEAR).unwrap();
        let (state, slots) = self.world().entity(kiln).get_components::<(&Processor, &Container)>().unwrap();
        (state.clone(), [0, 1, 2, 3].map(|slot| slots.get(slot).map_or(0, |stack| stack.quantity)))
    }

    fn light_kiln(&mut self) {
        self.run_all(&["give Ada Log 7", "give Ada Ore 3"]);
        let id = self.open("Kiln");
        self.ask(SetActiveAction { state: true });
        assert_eq!(self.window()["active"], false, "it has no fuel");
        for (from, to) in [(0, 1), (1, 0), (1, 2), (0, 0), (1, 1)] {
            self.act(|ada| ada.move_stack((HOTBAR, from), (id, to)));
        }
        assert_eq!(self.kiln().1, [7, 3, 0, 0], "each slot takes only what belongs there");
        self.ask(SetActiveAction { state: true });
    }
}

#[test]
fn the_pocket_crafts_all_or_nothing_from_the_storage_first() {
    let mut game = Game::on(workshop());
    let content = game.server().content();
    assert!(
        content.recipe("Torch_Recipe_Generated_0").is_some()
            && content.recipe("Torch_Blue_Recipe_Generated_0").is_none()
    );
    game.put(Section::Hotbar, 0, "Stick", 2);
    game.put(Section::Storage, 0, "Stick", 2);
    game.put(Section::Storage, 1, "Log", 4);
    game.act(|ada| ada.send(ClientOpenWindow { r#type: WindowType::PocketCrafting }));
    assert_eq!((game.window()["id"].as_str(), game.ada().received::<OpenWindow>().len()), (Some("Fieldcraft"), 0));

    game.craft("Torch", 5);
    assert_eq!((game.counts(["Stick", "Torch"]), game.ada().received::<Notification>().len()), ([4, 0], 1));
    game.craft("Torch", 3);
    assert_eq!((game.counts(["Stick", "Torch"]), game.ada().slot_of("Stick")), ([1, 12], Some((HOTBAR, 0))));
    game.craft("Pyre", 1);
    for (item, quantity) in [("Peg", 1), ("Torch", -1), ("Torch", i32::MAX), ("Nothing", 1)] {
        game.craft(item, quantity);
    }
    assert_eq!(game.counts(["Log", "Pyre", "Peg", "Stick", "Torch"]), [1, 1, 0, 1, 12]);
}

#[test]
fn a_queue_pays_for_each_unit_as_it_starts_and_closing_gives_that_back() {
    let mut game = Game::on(workshop());
    game.run("give Ada Stick 3");
    game.open("Table");
    assert_eq!(
        game.window()["categories"][0]["craftableRecipes"],
        json!(["Peg_Recipe_Generated_0", "Pie_Recipe_Generated_0"])
    );
    game.craft("Peg", 3);
    game.wait(1.3);
    assert_eq!((game.counts(["Stick", "Peg"]), game.window()["queueSize"].as_i64()), ([2, 0], Some(3)));
    assert!(game.block(NEAR).ends_with("CraftCompleted"));
    game.wait(0.6);
    assert_eq!(game.counts(["Stick", "Peg"]), [1, 1]);
    game.close();
    assert_eq!((game.counts(["Stick", "Peg"]), game.block(NEAR)), ([2, 1], "Table".into()));
}

#[test]
fn a_recipe_waits_for_its_tier_and_its_knowledge_and_both_last() {
    let mut game = Game::on(workshop());
    game.run_all(&["give Ada Scroll 2", "give Ada Stick 5", "give Ada Bar 2"]);
    game.open("Table");
    game.craft("Pie", 1);
    game.ask(TierUpgradeAction {});
    assert_eq!(game.counts(["Bar", "Pie"]), [2, 0], "the materials are taken at the end");
    game.wait(1.2);
    game.craft("Pie", 1);
    assert_eq!((game.counts(["Bar", "Pie"]), game.window()["tierLevel"].as_i64()), ([0, 0], Some(2)));
    game.close();
    for _ in 0..2 {
        game.act(|ada| ada.click(Click::new(InteractionType::Secondary)));
    }
    assert_eq!(game.counts(["Scroll"]), [1], "a recipe is learnt only once");

    let mut game = game.restart();
    assert_eq!(game.ada().received::<UpdateKnownRecipes>()[0].known.as_ref().unwrap()[0].0, "Pie");
    game.act(|ada| ada.use_block(NEAR));
    game.craft("Pie", 1);
    assert!(game.counts(["Pie"]) == [1] && game.block(NEAR).ends_with("Tier2"));
    game.run("setblock 2 1 0 Empty");
    assert_eq!((game.lying(), game.ada().window()), (vec![("Bar".into(), 2)], None));
}

#[test]
fn chests_within_the_radii_feed_a_bench() {
    let mut game = Game::on(workshop());
    for pos in [BlockPos::new(16, 7, -14), BlockPos::new(17, 1, 0), BlockPos::new(2, 8, 0)] {
        game.run(&format!("setblock {} {} {} Furniture_Village_Chest_Small", pos.x, pos.y, pos.z));
        let chest = hylith_items::chest_at(game.world(), pos).unwrap();
        game.world().get_mut::<Container>(chest).unwrap().replace(3, Some(Stack::named("Stick", 2)));
    }
    game.open("Table");
    let resources = game.ada().received::<OpenWindow>()[0].extra_resources.clone().unwrap().resources;
    assert_eq!(
        (game.window()["nearbyChestCount"].as_i64(), resources),
        (Some(1), Some(vec![ItemQuantity { item_id: "Stick".into(), quantity: 2 }]))
    );
    game.craft("Peg", 3);
    game.wait(5.0);
    assert_eq!(game.counts(["Peg"]), [2]);
}

#[test]
fn a_furnace_works_until_its_fuel_is_gone_whether_or_not_it_is_watched() {
    for is_watched in [true, false] {
        let mut game = Game::on(workshop());
        game.light_kiln();
        if !is_watched {
            game.close();
        }
        game.tick(30 * 12);
        assert!(game.kiln().1 == [4, 2, 1, 1] || game.kiln().1 == [3, 2, 2, 1], "{:?}", game.kiln());
        assert!(game.block(NEAR).ends_with("Processing"));
        game.tick(30 * 18);
        let (state, slots) = game.kiln();
        assert_eq!((state.is_active, slots, game.block(NEAR)), (false, [0, 1, 3, 2], "Kiln".into()));
        game.run("setblock 2 1 0 Empty");
        assert_eq!(game.lying(), [("Bar".into(), 2), ("Charcoal".into(), 3), ("Ore".into(), 1)]);
    }
}

#[test]
fn a_furnace_of_either_stored_form_catches_up_when_it_is_loaded() {
    for id in ["ProcessingBenchBlock", "processingBench"] {
        let mut game = Game::on(workshop());
        game.run("setblock 2 1 0 Kiln");
        let mut clock = game.world().resource_mut::<GameClock>();
        (clock.paused, clock.daytime_seconds, clock.nighttime_seconds) = (true, 1728, 1152);
        let then = clock.now - Duration::from_secs(450);
        let slots =
            |id, quantity| json!({"Id": "Simple", "Capacity": 1, "Items": {"0": {"Id": id, "Quantity": quantity}}});
        let stored = json!({"FuelContainer": slots("Log", 7), "InputContainer": slots("Ore", 3), "Active": true,
            "NextExtra": -1, "LastTickGameTime": then.to_string(), "Unheard": 1});
        let holder = hylith_storage::json_to_bson(&json!({"Components": {id: stored}})).as_document().unwrap().clone();
        let kiln = Chunks::load_block_entity(game.world(), NEAR, holder).unwrap();
        game.tick_until(|server| server.world().get::<Processor>(kiln).unwrap().progress > 0.0);
        let (state, slots) = game.kiln();
        assert_eq!((state.progress, state.fuel_seconds, slots), (5.0, 1.0, [3, 2, 2, 1]));

        let saved = hylith_ecs::Store::save_entity(game.world(), kiln).unwrap();
        let saved = hylith_storage::bson_to_json(&saved.into())["Components"][id].take();
        assert_eq!((&saved["InputContainer"]["Items"]["0"]["Quantity"], &saved["Unheard"]), (&json!(2), &json!(1)));
        assert_eq!(game.world().get::<BenchBlock>(kiln).is_some(), id == "processingBench");
    }
}

#[test]
fn a_structural_bench_offers_what_its_input_can_become() {
    let mut game = Game::on(workshop());
    game.run_all(&["give Ada Ore", "give Ada Stick 5"]);
    let id = game.open("Saw");
    assert_eq!(game.window()["inventoryHints"], json!([1]));
    for slot in [0, 1] {
        game.act(|ada| ada.move_stack((HOTBAR, slot), (id, 0)));
    }
    assert_eq!(game.window()["optionSlotRecipes"], json!(["Beam_Recipe_Generated_0", "Post_Recipe_Generated_0"]));
    game.act(|ada| ada.move_stack((id, 1), (HOTBAR, 5)));
    assert_eq!(
        (&*game.ada().items()[&(id, 1)].item_id.clone(), game.counts(["Beam"])),
        ("Beam", [0]),
        "an option is only a picture"
    );
    game.craft("Beam", 2);
    game.ask(SelectSlotAction { slot: 1 });
    game.craft("Post", 2);
    game.wait(1.5);

    // The input in the slot, and that of the unit under way, outlast a crash.
    game.run("save");
    let mut game = Game::on(game.server.crash());
    assert_eq!(game.counts(["Beam", "Post", "Stick", "Ore"]), [2, 1, 2, 1]);
    assert_eq!(game.restart().counts(["Stick"]), [2]);
}

#[test]
fn a_diagram_bench_hides_a_result_until_it_has_been_made() {
    let mut game = Game::on(workshop());
    game.run_all(&["give Ada Stick 2", "give Ada Ore 2"]);
    let id = game.open("Easel");
    for slot in [0, 1] {
        game.act(|ada| ada.move_stack((HOTBAR, slot), (id, slot)));
    }
    let result = |game: &mut Game| game.ada().items().get(&(id, 2)).map(|item| item.item_id.clone());
    assert_ne!(result(&mut game).as_deref(), Some("Bow"));
    game.ask(CraftItemAction {});
    assert_eq!((game.counts(["Bow"]), result(&mut game).as_deref()), ([1], Some("Bow")));
    game.close();
    assert_eq!(game.counts(["Stick", "Ore"]), [1, 1]);
}

#[test]
fn a_repair_costs_a_kit_and_some_of_the_maximum() {
    let page = "mods/test/Common/UI/Custom/Pages/ItemRepair";
    for has_screen in [false, true] {
        let mut builder = workshop();
        if has_screen {
            builder = builder
                .file(&format!("{page}Page.ui"), "Group #ElementList {}")
                .file(&format!("{page}Element.ui"), "#Icon #Name #Durability");
            builder = builder
                .file("mods/test/manifest.json", json!({"Group": "Test", "Name": "Test", "IncludesAssetPack": true}));
        }
        let mut game = Game::on(builder);
        game.run_all(&["give Ada Kit 2", "give Ada Blade"]);
        for (durability, expected) in [(50.0, 185.0), (0.0, 165.0)] {
            game.inventory()[Section::Hotbar].get_mut(1).unwrap().durability = durability;
            game.act(|ada| ada.click(Click::new(InteractionType::Secondary)));
            assert_eq!(game.ada().received::<CustomPage>().is_empty(), !has_screen);
            game.act(|ada| {
                ada.send(CustomPageEvent { r#type: CustomPageEventType::Data, data: Some(r#"{"Index":"0"}"#.into()) })
            });
            let blade = &game.ada().items()[&(HOTBAR, 1)];
            assert_eq!((blade.durability, blade.max_durability), (expected, expected));
        }
        assert_eq!(game.counts(["Kit"]), [0]);
    }
}

#[test]
fn a_bench_whose_stored_state_cannot_be_read_stays_shut_and_keeps_it() {
    let mut game = Game::on(workshop());
    game.run("setblock 2 1 0 Kiln");
    let stored = hylith_storage::json_to_bson(
        &json!({"Components": {"ProcessingBenchBlock": {"FuelContainer": {"Id": "Odd"}}}}),
    );
    let kiln = Chunks::load_block_entity(game.world(), NEAR, stored.as_document().unwrap().clone()).unwrap();
    game.act(|ada| ada.use_block(NEAR));
    assert_eq!(
        (hylith_ecs::Store::save_entity(game.world(), kiln).as_ref(), game.ada().window()),
        (stored.as_document(), None)
    );
}

#[test]
fn a_bench_takes_nothing_from_a_chest_that_a_plugin_protects() {
    use hylith_ecs::{Raised, Store, SystemSpec};
    let (mut game, pos) = (Game::on(workshop()), BlockPos::new(8, 1, 0));
    game.run("setblock 8 1 0 Furniture_Village_Chest_Small");
    let chest = hylith_items::chest_at(game.world(), pos).unwrap();
    game.world().get_mut::<Container>(chest).unwrap().replace(0, Some(Stack::named("Stick", 2)));
    let protect = move |_: &mut World, event: &mut Raised<hylith_interactions::InteractBlock>| {
        if event.pos == pos {
            event.cancel();
        }
    };
    game.world().add_systems([SystemSpec::on("test::protect", protect)]).unwrap();
    game.open("Table");
    game.craft("Peg", 1);
    game.wait(3.0);
    assert_eq!((game.window()["nearbyChestCount"].as_i64(), game.counts(["Peg"])), (Some(0), [0]));
}
