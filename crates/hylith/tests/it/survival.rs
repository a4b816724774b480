//! The base game's own items, played over a real connection with 150 ms of delay each way.

use std::time::Duration;

use hylith::prelude::*;
use hylith_bot::{Bot, Click, Mirror, Profile};
use hylith_content::{Content, Operation, PackOptions};
use hylith_interactions::ChainCounts;
use hylith_protocol::packets::{BlockRotation, CloseWindow, InteractionType, SendWindowAction, SetActiveAction};

use crate::relay::Relay;
use crate::{flat_folder, shared, write};

const HOTBAR: i32 = -1;
const GROUND: BlockPos = BlockPos::new(-2, 0, 0);
const NEAR: BlockPos = BlockPos::new(-2, 1, 0);

/// A bot on a server of its own. It dereferences to the bot.
struct Table {
    bot: Bot,
    server: Server,
}

impl Table {
    /// Runs a job in the world, while the bot goes on.
    async fn ask<T: Send + 'static>(&mut self, job: impl FnOnce(&mut World) -> T + Send + 'static) -> T {
        let answer = self.server.world("default").unwrap().call(job);
        tokio::select! {
            answer = answer => answer.unwrap(),
            error = self.bot.until_closed() => panic!("{error}"),
        }
    }

    async fn until(&mut self, what: &str, holds: impl FnMut(&Mirror) -> bool) {
        let outcome = tokio::time::timeout(Duration::from_secs(20), self.bot.until(holds)).await;
        assert_eq!(outcome, Ok(Ok(())), "{what}: {:?}", self.bot.items());
    }

    /// Lets a click run until the server has ended its chain too.
    async fn click(&mut self, click: Click) {
        self.bot.click(click);
        self.until("a chain ends", |seen| !seen.is_busy()).await;
        let stats = self.bot.chain_stats();
        assert_eq!((stats.corrected, stats.cancelled), (0, 0), "chain {} with {:?}", stats.started, self.bot.items());
    }

    async fn give(&mut self, item: &str, quantity: i32) {
        self.bot.say(&format!("/give {item} {quantity}"));
        self.until(item, |seen| seen.count(item) >= quantity).await;
    }

    /// Empties the pockets, and puts an item in hand.
    async fn take_up(&mut self, item: &str, quantity: i32) {
        self.ask(|world| *world.query::<&mut Inventory>().single_mut(world).unwrap() = Inventory::default()).await;
        self.until("the pockets are empty", |seen| seen.items().is_empty()).await;
        self.give(item, quantity).await;
    }

    /// Hits a block until it is gone.
    async fn mine(&mut self, pos: BlockPos) {
        for _ in 0..30 {
            self.click(Click::new(InteractionType::Primary).on_block(pos)).await;
            if self.bot.block(pos) == Some("Empty") {
                return;
            }
        }
        panic!("{:?} does not break", self.bot.block(pos));
    }

    async fn place(&mut self, block: &str) {
        self.take_up(block, 1).await;
        self.bot.place_block(NEAR, BlockRotation::default());
        self.until(block, |seen| seen.block(NEAR) == Some(block) && seen.count(block) == 0 && !seen.is_busy()).await;
    }

    /// Puts the dummy `x` blocks east of the player with full health, and gives the health that it had lost.
    async fn reset_dummy(&mut self, x: f64) -> f32 {
        let lost = self.ask(move |world| {
            let (mut health, mut transform) = world
                .query_filtered::<(&mut Health, &mut Transform), With<hylith::npc::Npc>>()
                .single_mut(world)
                .unwrap();
            transform.position = DVec3::new(0.5 + x, 1.0, 0.5);
            health.max - std::mem::replace(&mut health.value, 1000.0)
        });
        let lost = lost.await;
        self.until("the dummy is there", |seen| {
            seen.entities().values().any(|one| one.is_creature() && (one.position.x - 0.5 - x).abs() < 0.1)
        })
        .await;
        lost
    }

    async fn set_health(&mut self, value: f32) -> f32 {
        self.ask(move |world| {
            let mut health = world.query_filtered::<&mut Health, With<Player>>().single_mut(world).unwrap();
            std::mem::replace(&mut health.value, value)
        })
        .await
    }
}

fn remove_drops(world: &mut World) {
    for item in world.query_filtered::<Entity, With<Item>>().iter(world).collect::<Vec<_>>() {
        world.remove_entity(item, RemoveReason::Remove);
    }
}

async fn play(game: impl AsyncFnOnce(&mut Table, i32)) {
    let dir = flat_folder();
    let world = r#"{"Version": 4, "WorldGen": {"Type": "Flat"}, "IsSpawningNPC": false,
        "SpawnProvider": {"Id": "Global", "SpawnPoint": {"X": 0.5, "Y": 1, "Z": 0.5}}}"#;
    write(dir.path(), "universe/worlds/default/config.json", world);
    let role = r#"{"Type": "Generic", "Appearance": "Player", "MaxHealth": 1000, "NameTranslationKey": "dummy",
        "MotionControllerList": [{"Type": "Walk", "MaxWalkSpeed": 0.01}]}"#;
    write(dir.path(), "mods/Dummy/manifest.json", r#"{"Group": "Test", "Name": "Dummy"}"#);
    write(dir.path(), "mods/Dummy/Server/NPC/Roles/Dummy.json", role);
    let server = hylith::server(dir.path()).auth_mode(AuthMode::Insecure).assets(shared("data/base-game"));
    let running = server.boot().unwrap().listen(&[([127, 0, 0, 1], 0).into()]).unwrap();
    let relay = Relay::start(running.addresses()[0], 0.0, Duration::from_millis(150)).await;
    let bot = relay.connector.join(Profile::named("Ada")).await.unwrap();

    let mut table = Table { bot, server: running.server().clone() };
    table.bot.say("/npc spawn Dummy 2.5 1 0.5");
    table
        .until("the land has come", |seen| {
            seen.block(NEAR).is_some() && seen.entities().values().any(|one| one.is_creature())
        })
        .await;
    let dummy = *table.bot.entities().iter().find(|(_, one)| one.is_creature()).unwrap().0;
    // It must neither flee nor be knocked out of reach.
    let pin = move |world: &mut World| {
        let dummy = world.resource::<Entities>().by_network_id(dummy).unwrap();
        world.entity_mut(dummy).insert(hylith::npc::Scripted).remove::<hylith_physics::Knockback>();
    };
    table.ask(pin).await;
    game(&mut table, dummy).await;

    let (counts, own) = (table.ask(|world| *world.resource::<ChainCounts>()).await, table.bot.chain_stats());
    assert_eq!((counts.desyncs, counts.cancelled, own.corrected, own.cancelled), (0, 0, 0, 0));
    assert!(counts.started >= own.started && own.started > 3, "{counts:?} {own:?}");
    table.bot.leave().await;
    running.shut_down().await;
}

#[tokio::test]
#[ignore = "needs ../shared"]
async fn hands_swords_bows_and_shields_do_what_their_assets_say() {
    play(async |table, dummy| {
        let swing = || Click::new(InteractionType::Primary).on_entity(dummy);
        table.click(swing()).await;
        assert_eq!(table.reset_dummy(1.5).await, 1.0, "a bare hand");

        // The three swings are queued at once, so the client is a whole swing ahead of the server.
        table.take_up("Weapon_Sword_Iron", 1).await;
        table.bot.click(swing());
        table.bot.click(swing());
        table.click(swing()).await;
        assert_eq!(table.reset_dummy(1.5).await, 9.0 + 10.0 + 18.0, "the combo");
        table.click(swing().held_for(1.5)).await;
        assert_eq!(table.reset_dummy(1.5).await, 26.0, "the charged thrust");

        // Hits give the energy for the signature move. The rest is filled in here.
        table.click(Click::new(InteractionType::Ability1).on_entity(dummy)).await;
        let energy = table.ask(|world| {
            let mut stats = world.query_filtered::<&mut Stats, With<Player>>().single_mut(world).unwrap();
            let before = stats.get("SignatureEnergy").map(|stat| (stat.value, stat.max));
            stats.set("SignatureEnergy", 20.0, 20.0);
            before
        });
        assert_eq!(energy.await.map(|(value, max)| (value >= 6.0, max)), Some((true, 20.0)));
        assert_eq!(table.reset_dummy(2.0).await, 0.0, "too little energy");
        table.click(Click::new(InteractionType::Ability1).on_entity(dummy)).await;
        let lost = table.reset_dummy(12.0).await;
        assert!(lost >= 2.0 * 19.0 + 56.0, "the signature move: {lost}");

        for (bow, damage) in [
            ("Weapon_Shortbow_Iron", Some(19.0)),
            ("Weapon_Shortbow_Iron_Rusty", None),
            ("Weapon_Shortbow_Crude", None),
        ] {
            table.take_up(bow, 1).await;
            table.give("Weapon_Arrow_Crude", 2).await;
            table.click(swing().held_for(2.0)).await;
            let lost = table.reset_dummy(12.0).await;
            assert!(
                damage.map_or(lost > 0.0, |damage| lost == damage) && table.bot.count("Weapon_Arrow_Crude") == 1,
                "{bow}: {lost}"
            );
        }

        table.take_up("Weapon_Sword_Iron", 1).await;
        table.give("Weapon_Shield_Iron", 1).await;
        table.bot.move_stack((HOTBAR, 1), (-5, 0));
        table.bot.select_utility_slot(0);
        table.until("the shield is in hand", |seen| seen.items().contains_key(&(-5, 0))).await;
        table.bot.click(Click::new(InteractionType::Secondary).on_entity(dummy).held_for(2.0));
        while !table
            .ask(|world| world.query::<&hylith::combat::Living>().iter(world).any(|one| one.guard.is_some()))
            .await
        {}
        let lost = table.ask(|world| {
            let [ada, dummy] = [true, false].map(|is_player| {
                world
                    .query_filtered::<(Entity, Has<Player>), With<Health>>()
                    .iter(world)
                    .find(|own| own.1 == is_player)
                    .unwrap()
                    .0
            });
            let mut attack = Attack::default();
            attack.damage = vec![("Physical".into(), 14.0)];
            hurt(world, ada, &attack, Some(dummy))
        });
        assert_eq!(lost.await, 0.0, "the shield");
        table.until("the guard ends", |seen| !seen.is_busy()).await;
    })
    .await;
}

#[tokio::test]
#[ignore = "needs ../shared"]
async fn blocks_tools_food_and_crops_do_what_their_assets_say() {
    play(async |table, _| {
        for (block, tool) in [
            ("Rock_Stone", "Tool_Pickaxe_Iron"),
            ("Rock_Stone_Cobble", "Tool_Pickaxe_Iron"),
            ("Soil_Dirt", "Ingredient_Stick"),
        ] {
            table.place(block).await;
            table.take_up(tool, 1).await;
            table.mine(NEAR).await;
            table.until("the drop", |seen| seen.entities().len() > 2).await;
            table.ask(remove_drops).await;
        }
        for food in ["Food_Wildmeat_Cooked", "Potion_Health", "Potion_Health_Lesser"] {
            table
                .ask(|world| {
                    world.query::<&mut Effects>().iter_mut(world).for_each(|mut effects| effects.active.clear())
                })
                .await;
            table.set_health(40.0).await;
            table.take_up(food, 1).await;
            table.click(Click::new(InteractionType::Secondary).held_for(5.0)).await;
            assert_eq!(table.bot.count(food), 0, "{:?}", table.bot.items());
            let has_effect = table
                .ask(|world| world.query::<&Effects>().iter(world).any(|effects| !effects.active.is_empty()))
                .await;
            assert!(table.set_health(100.0).await > 40.0 || has_effect, "{food} does nothing");
        }

        table.take_up("Tool_Hoe_Crude", 1).await;
        table.click(Click::new(InteractionType::Secondary).on_block(GROUND)).await;
        assert_eq!(
            (table.bot.block(GROUND), table.bot.items()[&(HOTBAR, 0)].durability),
            (Some("Soil_Dirt_Tilled"), 99.0)
        );
        table.take_up("Plant_Seeds_Wheat", 1).await;
        table.click(Click::new(InteractionType::Secondary).on_block(GROUND)).await;
        assert_eq!((table.bot.block(NEAR), table.bot.count("Plant_Seeds_Wheat")), (Some("Plant_Crop_Wheat_Block"), 0));
        table.ask(|world| world.resource_mut::<GameClock>().now += Duration::from_secs(86_400)).await;
        table
            .until("the wheat is ripe", |seen| seen.block(NEAR).is_some_and(|name| name.ends_with("StageFinal")))
            .await;
        table.click(Click::new(InteractionType::Use).on_block(NEAR)).await;
        table.until("the harvest", |seen| seen.count("Plant_Crop_Wheat_Item") > 0).await;
        table.bot.say("/setblock -2 1 0 Empty");
        table.place("Wood_Oak_Trunk").await;
    })
    .await;
}

#[tokio::test]
#[ignore = "needs ../shared"]
async fn the_workbench_and_the_furnace_do_what_their_assets_say() {
    play(async |table, _| {
        table.place("Bench_WorkBench").await;
        for input in ["Rubble_Stone", "Ingredient_Fibre", "Ingredient_Stick"] {
            table.give(input, 2).await;
        }
        table.click(Click::new(InteractionType::Use).on_block(NEAR)).await;
        assert!(table.bot.window().unwrap().1.contains("Tool_Pickaxe_Crude_Recipe_Generated_0"));
        table.bot.craft("Tool_Pickaxe_Crude_Recipe_Generated_0", 1);
        table.until("the pickaxe", |seen| seen.count("Tool_Pickaxe_Crude") == 1 && seen.items().len() == 1).await;
        table.bot.say("/setblock -2 1 0 Empty");

        table.place("Bench_Furnace").await;
        table.give("Ingredient_Stick", 3).await;
        table.give("Ore_Iron", 1).await;
        table.click(Click::new(InteractionType::Use).on_block(NEAR)).await;
        let id = table.bot.window().unwrap().0;
        table.bot.move_stack((HOTBAR, 0), (id, 0));
        table.bot.move_stack((HOTBAR, 1), (id, 3));
        table.bot.send(SendWindowAction { id, action: SetActiveAction { state: true }.into() });
        table.until("the bar", |seen| seen.items().values().any(|item| item.item_id == "Ingredient_Bar_Iron")).await;
        table.bot.send(CloseWindow { id });
        table.until("the window closes", |seen| seen.window().is_none()).await;
    })
    .await;
}

/// Prints the figures of `docs/interactions.md`. A use is one interaction, in a file or inline.
#[test]
#[ignore = "needs ../shared"]
fn every_root_compiles_and_nearly_every_use_has_a_type_that_runs() {
    let handlers =
        [hylith_interactions::TYPES, hylith_crafting::TYPES, hylith_farming::TYPES, hylith_npc::TYPES].concat();
    for with_mods in [false, true] {
        let mut options = PackOptions::default();
        options.assets = Some(shared("data/base-game"));
        options.allow_missing_dependencies = true;
        options.mod_folders = Vec::from_iter(with_mods.then(|| shared("data/packs-items")));
        let content = Content::open(&options).unwrap();
        let (roots, all) = (content.interactions().roots(), content.interactions().interactions());
        let uses: Vec<_> = all.iter().filter(|one| !one.is_missing).collect();
        let mut unhandled = std::collections::BTreeMap::<&str, usize>::new();
        for one in
            uses.iter().filter(|one| one.needs_handler && handlers.iter().all(|(name, _)| *name != one.type_name))
        {
            *unhandled.entry(&one.type_name).or_default() += 1;
        }
        let is_missing = |operation: &Operation| matches!(operation, Operation::Run { interaction, .. } if all[*interaction as usize].is_missing);
        let incomplete = roots.iter().filter(|root| root.operations.iter().any(is_missing)).count();
        let absent = roots.iter().filter(|root| root.sent.interactions.is_empty()).count();
        let share = 100.0 - 100.0 * unhandled.values().sum::<usize>() as f64 / uses.len() as f64;
        eprintln!("{} roots, of which {absent} are absent and {incomplete} lack a part", roots.len());
        eprintln!("{share:.2}% of {} uses run; not {unhandled:?}", uses.len());

        let failed: Vec<_> = roots
            .iter()
            .filter(|root| root.operations.is_empty() && !root.sent.interactions.is_empty())
            .map(|root| &root.id)
            .collect();
        assert!(failed.is_empty() && roots.len() > 1000, "{failed:?}");
        assert!(with_mods || share >= 99.0, "{share}");
    }
}
