//! The real binary is killed while clients move items about. Afterwards each item must exist exactly once.

use std::io::Write;
use std::net::SocketAddr;
use std::path::Path;
use std::time::Duration;

use fastrand::Rng;
use hylith::prelude::*;
use hylith_bot::{Bot, BotError, Connector, Profile};
use hylith_protocol::packets::{DropItemStack, MoveItemStack};
use hylith_storage::{InternedNames, Journal, PlayerStore, UniverseDir, bson_to_json};
use serde_json::{Value, json};
use tempfile::TempDir;
use tokio::task::JoinSet;

use super::{files, put, rng, setting};
use crate::process::Served;

pub(crate) const STONE: &str = "Rock_Stone";
pub(crate) const PLAYERS: [&str; 3] = ["Ada", "Bea", "Cy"];
/// What each player is given.
pub(crate) const SHARE: u64 = 250;
const WORLDS: [&str; 2] = ["default", "other"];
/// In each world. They lie in different region files.
const CHESTS: [BlockPos; 2] = [BlockPos::new(2, 1, 0), BlockPos::new(-2, 1, 0)];
/// Enough for their encoding to be spread over several ticks.
const NPCS: u64 = 120;
/// How many kills a universe goes through. Items on the ground would expire in a much longer life.
const LIFE: u64 = 25;

/// What a universe holds.
#[derive(Debug, Default, PartialEq)]
pub(crate) struct Census {
    pub(crate) carried: u64,
    pub(crate) in_chests: u64,
    pub(crate) on_the_ground: u64,
    pub(crate) npcs: u64,
}

#[tokio::test(flavor = "multi_thread", worker_threads = 2)]
async fn kills_conserve_every_item() {
    let (kills, mut rng) = (setting("HYLITH_KILLS", 8), rng());
    let (mut dir, mut before) = (tempfile::tempdir().unwrap(), Census::default());
    let (mut changed, mut in_journal, mut in_chests, mut on_the_ground) = (0, 0, 0, 0);
    for round in 0..kills {
        if round % LIFE == 0 {
            dir = furnished_folder().await;
            let mut served = Served::start(dir.path());
            hand_out_items(&mut served).await;
            served.stop();
        }
        let mut served = Served::start(dir.path());
        let (mut players, (has_acted, mut actions)) = (JoinSet::new(), tokio::sync::mpsc::unbounded_channel());
        for name in PLAYERS {
            let has_acted = has_acted.clone();
            players.spawn(play(served.address, name, rng.fork(), move || _ = has_acted.send(())));
        }
        for _ in 0..rng.u32(3..8) {
            for _ in 0..rng.u32(1..20) {
                tokio::time::timeout(Duration::from_secs(60), actions.recv()).await.unwrap();
            }
            served.type_line(["", "save", "save", "save", "backup"][rng.usize(..5)]);
        }
        // This picks the moment, and waits for nothing. A save takes two or three ticks.
        tokio::time::sleep(Duration::from_micros(rng.u64(0..150_000))).await;
        assert_eq!(served.child.try_wait().unwrap(), None, "the server died by itself");
        drop((served, players));

        // The next server is to find the files as this one left them.
        let (left, copy) = (files(&dir.path().join("universe")), tempfile::tempdir().unwrap());
        put(&left, &copy.path().join("universe"));
        let now = census(copy.path());
        assert_eq!((now.items(), now.npcs), (SHARE * PLAYERS.len() as u64, NPCS), "after kill {round}: {now:?}");
        changed += u64::from(now != before);
        in_journal += u64::from(left.contains_key(Path::new(Journal::FILE)));
        in_chests += u64::from(now.in_chests > 0);
        on_the_ground += u64::from(now.on_the_ground > 0);
        before = now;
    }
    assert!(in_chests + on_the_ground > 0, "no move was ever saved");
    let counts =
        format!("{in_journal} left a journal, {in_chests} items in chests, {on_the_ground} items on the ground");
    writeln!(std::io::stderr(), "{kills} kills: {changed} found items moved, {counts}").unwrap();
}

impl Census {
    pub(crate) fn items(&self) -> u64 {
        self.carried + self.in_chests + self.on_the_ground
    }
}

/// A server's folder with two flat worlds, their empty chests, and NPCs in the default one.
pub(crate) async fn furnished_folder() -> TempDir {
    let dir = crate::flat_folder();
    let spawn = json!({"Id": "Global", "SpawnPoint": {"X": 0.5, "Y": 1, "Z": 0.5}});
    let config = json!({"Version": 4, "WorldGen": {"Type": "Flat"}, "SpawnProvider": spawn, "IsSpawningNPC": false});
    for world in WORLDS {
        crate::write(dir.path(), &format!("universe/worlds/{world}/config.json"), config.to_string());
    }
    let mut served = Served::start(dir.path());
    let mut builder = join(served.address, "Builder").await.unwrap();
    for world in WORLDS {
        let from = builder.world();
        builder.say(&format!("/world tp {world}"));
        builder.until(|seen| (world == "default" || seen.world() != from) && seen.position().is_some()).await.unwrap();
        for BlockPos { x, y, z } in CHESTS {
            builder.say(&format!("/setblock {x} {y} {z} Furniture_Village_Chest_Small"));
        }
        let has_chest = |seen: &hylith_bot::Mirror, pos| seen.block(pos).is_some_and(|name| name.contains("Chest"));
        builder.until(|seen| CHESTS.iter().all(|&pos| has_chest(seen, pos))).await.unwrap();
    }
    served.type_line(&format!("npc spawn Woolback {} 16 1 16\nnpc spawn Woolback {0} -16 1 -16", NPCS / 2));
    served.stop();
    dir
}

pub(crate) async fn hand_out_items(served: &mut Served) {
    for name in PLAYERS {
        let mut bot = join(served.address, name).await.unwrap();
        bot.say(&format!("/give {STONE} {SHARE}"));
        bot.until(|seen| seen.count(STONE) == SHARE as i32).await.unwrap();
        bot.leave().await;
    }
}

async fn join(address: SocketAddr, name: &str) -> Result<Bot, BotError> {
    let mut profile = Profile::named(name);
    profile.view_radius = 1;
    Connector::new(address)?.join(profile).await
}

/// Plays, leaves and comes back, until the server is gone.
async fn play(address: SocketAddr, name: &str, mut rng: Rng, on_action: impl Fn() + Sync) -> Result<(), BotError> {
    loop {
        let mut bot = join(address, name).await?;
        move_items(&mut bot, &mut rng, &on_action).await?;
        bot.leave().await;
    }
}

/// Moves items between the player, the chests and the ground, where the others pick them up, and changes worlds.
pub(crate) async fn move_items(bot: &mut Bot, rng: &mut Rng, on_action: impl Fn()) -> Result<(), BotError> {
    let mut window = None;
    for _ in 0..rng.u32(4..20) {
        let stacks: Vec<_> = bot.items().iter().map(|(&place, stack)| (place, stack.quantity)).collect();
        let (stack, quantity) = (rng.choice(stacks), rng.i32(1..60));
        match (rng.u8(..12), stack, window) {
            (0, ..) => bot.say(&format!("/world tp {}", WORLDS[rng.usize(..2)])),
            (1 | 2, Some(((inventory_section_id, slot_id), held)), _) => {
                bot.send(DropItemStack { inventory_section_id, slot_id, quantity: quantity.min(held) });
            }
            (4.., Some(((from_section_id, from_slot_id), held)), Some(window)) => {
                let (to_section_id, to_slot_id) = (if from_section_id < 0 { window } else { -1 }, rng.i32(0..9));
                let quantity = quantity.min(held);
                bot.send(MoveItemStack { from_section_id, from_slot_id, quantity, to_section_id, to_slot_id });
            }
            _ => bot.use_block(CHESTS[rng.usize(..2)]),
        }
        loop {
            match bot.next().await? {
                hylith_protocol::AnyPacket::OpenWindow(opened) => window = Some(opened.id),
                hylith_protocol::AnyPacket::JoinWorld(_) => window = None,
                hylith_protocol::AnyPacket::NetworkTick(_) => break,
                _ => {}
            }
        }
        on_action();
    }
    Ok(())
}

/// Counts what is in the universe of a server's folder, once its journal is finished.
pub(crate) fn census(dir: &Path) -> Census {
    let (universe, names, mut census) =
        (UniverseDir::open(dir.join("universe")).unwrap(), InternedNames::new(), Census::default());
    assert!(!universe.path().join(Journal::FILE).exists(), "the journal was not finished");
    for name in PLAYERS {
        let player = universe.players().load(Profile::named(name).uuid).unwrap();
        census.carried += player.map_or(0, |player| stones(player.json()));
    }
    for world in WORLDS {
        let chunks = universe.open_world(world).unwrap().unwrap().chunks();
        for pos in chunks.positions().unwrap() {
            let contents = chunks.load(pos, &names).unwrap().unwrap().extras.contents().unwrap();
            for chest in contents.block_entities.into_values() {
                census.in_chests += stones(&bson_to_json(&chest.into()));
            }
            for entity in contents.entities.into_iter().map(|entity| bson_to_json(&entity.into())) {
                census.on_the_ground += stones(&entity);
                census.npcs += u64::from(entity["Components"]["NPC"].is_object());
            }
        }
    }
    census
}

/// The stones in all stacks within a document.
pub(crate) fn stones(value: &Value) -> u64 {
    match value.as_object() {
        Some(_) if value["Id"] == STONE => value["Quantity"].as_u64().unwrap(),
        Some(members) => members.values().map(stones).sum(),
        None => 0,
    }
}
