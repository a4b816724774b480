//! Who may use which part of a command, and on whom.

use glam::DVec3;
use hylith_harness::{Harness, PlayerId, Profile};
use serde_json::{Value, json};

use crate::{console, say};

const SPAWN: DVec3 = DVec3::new(0.5, 1.0, 0.5);

/// A server with the warp `shop`, the operator Boss, and Bob, who has this entry in `permissions.json`.
fn with_bob(entry: Value) -> (Harness, PlayerId, PlayerId) {
    let id = |name| Profile::named(name).uuid.to_string();
    let permissions = json!({"users": {id("Boss"): {"groups": ["OP"]}, id("Bob"): entry}});
    let warps = json!({"Warps": [{"Id": "shop", "World": "default", "X": 9.5, "Y": 1, "Z": 9.5}]});
    let builder = Harness::minimal().flat().file("permissions.json", permissions);
    let mut server = builder.file("universe/warps.json", warps).start();
    let (bob, boss) = (server.join("Bob"), server.join("Boss"));
    (server, bob, boss)
}

/// Those of some commands that Bob is not refused with these nodes, each of which starts with `hytale.command.`.
fn allowed(nodes: &str, groups: &[&str]) -> String {
    let full = |node: &str| match node.strip_prefix('-') {
        Some(node) => format!("-hytale.command.{node}"),
        None => format!("hytale.command.{node}"),
    };
    let nodes: Vec<_> = nodes.split_whitespace().map(full).collect();
    let (mut server, bob, _) = with_bob(json!({"permissions": nodes, "groups": groups}));
    let lines = ["warp shop", "warp list", "warp set a", "spawn", "spawn Boss", "tp Boss", "tp Boss 1 1 1"];
    let is_allowed = |line: &&str| !say(&mut server, bob, &format!("/{line}")).contains("needs the permission");
    lines.into_iter().filter(is_allowed).collect::<Vec<_>>().join(", ")
}

#[test]
fn acting_on_another_player_needs_a_permission_of_its_own() {
    let (mut server, bob, boss) =
        with_bob(json!({"groups": ["hytale:ServerEditor"], "permissions": ["hytale.command.world"]}));
    console(&mut server, "world add other flat");
    console(&mut server, "tp Boss 3.5 1 0.5");
    let by_uuid = format!("spawn {}", Profile::named("Boss").uuid);
    for line in ["warp shop Boss", "warp go shop bos", &by_uuid, "tp Boss 5 1 5", "tp Boss Bob", "world tp other Boss"]
    {
        let node = format!("hytale.command.{}.other", line.split(' ').next().unwrap());
        assert!(say(&mut server, bob, &format!("/{line}")).contains(&node), "{line}");
    }
    assert_eq!(server[boss].position(), Some(DVec3::new(3.5, 1.0, 0.5)));
    assert_eq!(say(&mut server, bob, "/warp shop Bob"), "Warped to shop.", "naming oneself is no different");
    assert_eq!(say(&mut server, bob, "/tp Boss"), "Teleported to Boss.", "the goal is not acted on");
    console(&mut server, "perm user add Bob hytale.command.spawn.other");
    say(&mut server, bob, "/spawn Boss");
    assert_eq!(server[boss].position(), Some(SPAWN));
}

#[test]
fn a_finer_node_grants_or_denies_just_its_part() {
    assert_eq!(allowed("warp spawn tp", &[]), "warp shop, warp list, spawn, tp Boss");
    assert_eq!(allowed("warp.go spawn.self teleport.self", &[]), "warp shop, spawn, tp Boss");
    assert_eq!(allowed("warp.set spawn.other teleport.other", &[]), "warp set a, spawn Boss, tp Boss 1 1 1");
    assert_eq!(allowed("-warp.go -teleport.self", &["hytale:Builder"]), "warp list, spawn");
}

#[test]
fn denying_a_command_denies_its_parts_to_an_operator_too() {
    assert_eq!(allowed("-warp -spawn -tp", &["OP"]), "");
    assert_eq!(allowed("-warp warp.list -spawn.other -teleport.*", &["OP"]), "warp list, spawn");
}

#[test]
fn a_moderator_cannot_kick_or_ban_an_operator() {
    let (mut server, bob, boss) = with_bob(json!({"permissions": ["hytale.command.*"]}));
    let by_uuid = format!("/ban {}", Profile::named("Boss").uuid);
    for line in ["/kick Boss", "/ban boss", &by_uuid] {
        server[bob].forget();
        assert!(say(&mut server, bob, line).contains("hylith.protected.override"), "{line}");
    }
    assert_eq!((server[boss].closed(), server.server().bans()), (None, Vec::new()));
    server.join("Cy");
    say(&mut server, bob, "/ban Cy");
    assert!(server[bob].heard("Banned Cy"));
    console(&mut server, "op add Bob");
    say(&mut server, boss, "/kick Bob");
    assert_eq!(server[bob].farewell(), Some("You were kicked."));
    assert!(console(&mut server, "ban Boss").starts_with("Banned Boss"));
}

#[test]
fn op_remove_says_what_other_groups_still_grant() {
    let (mut server, ..) = with_bob(json!({"groups": ["OP", "Creative"]}));
    let told = console(&mut server, "op remove Bob");
    for part in ["is no longer an operator", "still in Creative", "/setblock"] {
        assert!(told.contains(part), "{told}");
    }
    assert!(!told.contains("/help") && !told.contains("/stop"), "{told}");
    assert!(console(&mut server, "op remove Boss").ends_with("is no longer an operator."));
}

#[test]
fn joining_a_new_group_takes_nothing_away() {
    let (mut server, bob, _) = with_bob(json!({}));
    console(&mut server, "perm group add Default hytale.command.spawn");
    console(&mut server, "perm group add Vip hytale.command.warp");
    console(&mut server, "perm user group add Bob Vip");
    assert!(say(&mut server, bob, "/help help").starts_with("/help"));
    assert_eq!(say(&mut server, bob, "/warp shop"), "Warped to shop.");
    assert_eq!(say(&mut server, bob, "/spawn"), "Teleported to the spawn point.");
}

#[test]
fn setblock_is_refused_to_a_player_who_may_not_build() {
    let (mut server, bob, _) = with_bob(json!({"groups": ["OP"], "permissions": ["-hylith.build"]}));
    assert!(say(&mut server, bob, "/setblock 2 2 2 Rock_Stone").contains("hylith.build"));
    assert_eq!(server[bob].block(hylith_voxel::BlockPos::new(2, 2, 2)), Some("Empty"));
}
