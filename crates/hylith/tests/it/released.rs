//! What each release stored opens whole. The samples were written by that release's binary.

use std::collections::BTreeMap;
use std::net::Ipv4Addr;
use std::path::Path;

use hylith::prelude::*;
use hylith_bot::{Connector, Profile};
use hylith_harness::Harness;
use hylith_items::{Container, Inventory, Section};
use hylith_npc::{FlockMember, Npc};
use serde_json::Value;

use crate::process::{Served, run};
use crate::{shared, write};

const RELEASE: &str = "data/released/bee7232";
const WORLD: &str = "universe/worlds/default";

pub(crate) fn probe() -> Profile {
    let mut profile = Profile::named("Probe");
    (profile.uuid, profile.view_radius) = ("7e55a353-fb55-52c2-b335-43f79c50abe5".parse().unwrap(), 2);
    profile
}

pub(crate) fn copy_sample(part: &str, to: &Path) {
    let from = shared(&format!("{RELEASE}/{part}"));
    for (path, bytes) in crate::disk::files(&from) {
        write(to, path.to_str().unwrap(), bytes);
    }
}

#[track_caller]
fn assert_stats(dir: &Path, name: &str) {
    let expected: Value =
        serde_json::from_slice(&std::fs::read(shared(RELEASE).join("expected.json")).unwrap()).unwrap();
    let stats: Value = serde_json::from_str(&run(dir, &["world", "stats", WORLD, "--json"], "").stdout).unwrap();
    for key in ["chunks", "blocks", "entities"] {
        assert_eq!(stats[key], expected[name][key], "{key}");
    }
}

fn stacks(container: &Container) -> Vec<(u16, &str, i32)> {
    container.iter().map(|(slot, stack)| (slot, &*stack.id, stack.quantity)).collect()
}

#[test]
#[ignore = "needs ../shared"]
fn its_land_is_read_whole_and_grows_as_it_did() {
    let dir = tempfile::tempdir().unwrap();
    copy_sample("server", dir.path());
    assert_stats(dir.path(), "stats");
    assert_eq!(run(dir.path(), &["world", "verify", WORLD], "").code, 0);
    assert_eq!(run(dir.path(), &["world", "pregen", WORLD, "--radius", "3", "--center", "2000", "2000"], "").code, 0);
    assert_stats(dir.path(), "stats_after_pregen");
}

#[test]
#[ignore = "needs ../shared"]
fn its_server_folder_is_served_whole_and_again_after_a_save() {
    let builder = Harness::builder();
    copy_sample("server", builder.dir());
    let mut server = builder.start();
    for _ in 0..2 {
        assert_eq!(server.server().worlds().len(), 2);
        assert_eq!(server.console("warp list")[0].text, "home");
        assert!(server.console("prefab list").iter().any(|reply| reply.text.contains("kept")));
        let mut banned = Profile::named("Spammer");
        banned.uuid = "6c1d7e52-3b7a-4f0e-8a11-0d9e5b2c4f77".parse().unwrap();
        let refusal = format!("{:?}", server.connect(banned, Ipv4Addr::LOCALHOST.into()));
        assert!(refusal.contains("spam"), "{refusal}");

        let player = server.connect(probe(), Ipv4Addr::LOCALHOST.into()).unwrap();
        server.tick_until(|server| server[player].position().is_some() && server[player].columns().len() >= 13);
        server.tick(2);
        let world = server.world();
        let inventory = world.query_filtered::<&Inventory, With<Player>>().single(world).unwrap();
        let hotbar = [(0, "Rock_Stone", 25), (1, "Weapon_Sword_Iron", 1), (3, "Soil_Sand", 5)];
        assert_eq!(stacks(&inventory[Section::Hotbar]), hotbar);
        assert_eq!(stacks(&inventory[Section::Armor]), [(0, "Armor_Iron_Head", 1)]);

        let chest = Chunks::block_entity(world, BlockPos::new(-186, 120, -255)).unwrap();
        assert!(matches!(stacks(world.get(chest).unwrap())[..], [(_, "Rock_Stone", 12)]));
        let dropped: Vec<_> = world.query::<&Item>().iter(world).map(|item| (&*item.id, item.quantity)).collect();
        assert_eq!(dropped, [("Soil_Sand", 4)]);
        let mut flocks = BTreeMap::<_, usize>::new();
        for (npc, _) in world.query::<(&Npc, &FlockMember)>().iter(world) {
            *flocks.entry(npc.role.clone()).or_default() += 1;
        }
        assert!(flocks["Dapple_Deer"] >= 3, "{flocks:?}");
        // The player's stamp, `HylithNetwork`, is read only in a network.
        let mut unread = world.query_filtered::<&hylith_ecs::Stored, Without<Player>>();
        let unread: Vec<_> = unread.iter(world).flat_map(hylith_ecs::Stored::unread).collect();
        assert!(unread.iter().all(|id| !id.starts_with("Hylith") && !id.starts_with("Spawn")), "{unread:?}");
        server = server.restart();
    }
}

#[tokio::test]
#[ignore = "needs ../shared"]
async fn its_recording_is_served() {
    let dir = crate::flat_folder();
    copy_sample("recording", &dir.path().join("recording"));
    let served = Served::start_with(dir.path(), &["--dashboard", "off", "--recording", "recording"]);
    let mut bot = Connector::new(served.address).unwrap().open(probe()).await.unwrap();
    bot.send(hylith_bot::Bot::greeting());
    bot.until(|seen| seen.block(BlockPos::new(0, 0, 0)) == Some("Soil_Grass")).await.unwrap();
}
