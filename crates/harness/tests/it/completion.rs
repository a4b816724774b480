//! The command tree, arguments' values, and packets that nothing acts on.

use hylith_harness::{Harness, PlayerId};
use hylith_protocol::Packet;
use hylith_protocol::packets::*;
use hylith_server::{Command, Plugin, ServerScope};

use crate::{console, flat};

struct Numbers;

impl Plugin for Numbers {
    fn build_server(&self, server: &mut ServerScope<'_>) {
        server.add_command(Command::new("pick NUMBER", "Picks.", |_, _| Ok(())));
        server.add_argument("NUMBER", |_| (0..2000).map(|number| number.to_string()).collect());
    }
}

fn request(word: &str, partial: &str) -> ArgValuesRequest {
    ArgValuesRequest { arg_type_id: Some(word.into()), partial: Some(partial.into()) }
}

fn ask(server: &mut Harness, player: PlayerId, word: &str, partial: &str) -> (Vec<String>, bool) {
    server[player].forget();
    server[player].send(request(word, partial));
    server.tick(3);
    let answer = server[player].received::<ArgValuesResponse>()[0];
    (answer.values.clone().unwrap(), answer.is_complete)
}

fn named<'a>(entries: &'a Option<Vec<CommandTreeEntry>>, name: &str) -> Option<&'a CommandTreeEntry> {
    entries.iter().flatten().find(|entry| entry.name.as_deref() == Some(name))
}

#[test]
fn the_tree_comes_first_and_follows_permissions() {
    let mut server = flat();
    let (ada, bob) = (server.join("Ada"), server.join("Bob"));
    let tree = &server[bob].packets()[0].get::<CommandTreeSync>().unwrap().commands;
    assert!(named(tree, "who").is_some() && named(tree, "tp").is_none());
    console(&mut server, "op Bob");
    server.tick(1);
    assert_eq!(server[ada].received::<CommandTreeSync>().len(), 1);
    let tree = &server[bob].received::<CommandTreeSync>()[1].commands;
    let (tp, world) = (named(tree, "tp").unwrap(), named(tree, "world").unwrap());
    assert_eq!(tp.usage_text.as_deref(), Some("/tp <x> <y> <z>"));
    let patterns: Vec<_> = tp.variants.iter().flatten().map(|variant| variant.pattern.as_deref().unwrap()).collect();
    assert_eq!(patterns, ["<player> <x> <y> <z>", "<player>", "<player> <player>"]);
    let hints = ["", "<name>", "<name>", "<world>", "<world>", "<world>", "<world> <switch> <on|off>"];
    assert_eq!(world.subcommand_hints.as_ref().unwrap(), &hints);
    let arguments = named(&world.subcommands, "remove").unwrap().required_args.as_ref().unwrap();
    assert_eq!(arguments[0].arg_type_id.as_deref(), Some("WORLD"));
}

#[test]
fn short_lists_are_kept_until_they_change_and_long_ones_are_searched() {
    let mut server = Harness::minimal().flat().operator("Ada").plugin(Numbers).start();
    let ada = server.join("Ada");
    assert_eq!(ask(&mut server, ada, "PLAYER", "x"), (vec!["Ada".into()], true));
    server.tick(40);
    assert!(server[ada].received::<ArgCacheInvalidation>().is_empty());
    let bob = server.join("Bob");
    server.tick(40);
    assert_eq!(
        server[ada].received::<ArgCacheInvalidation>(),
        [&ArgCacheInvalidation { arg_type_ids: Some(vec!["PLAYER".into()]) }]
    );
    assert_eq!(ask(&mut server, ada, "NUMBER", "999"), (vec!["999".into(), "1999".into()], false));
    assert_eq!(ask(&mut server, ada, "NUMBER", "").0.len(), 256);
    assert_eq!(ask(&mut server, bob, "GROUP", ""), (vec![], false), "no command of his takes a group");
}

#[test]
fn of_a_flood_of_requests_the_last_is_answered() {
    let mut server = flat();
    let ada = server.join("Ada");
    for request in
        [request("PLAYER", ""), request("WORLD", ""), request(&"X".repeat(129), ""), request("BLOCK", &"x".repeat(257))]
    {
        server[ada].send(request);
    }
    server.tick(1);
    server[ada].send(request("GROUP", ""));
    server.tick(1);
    let answered = |server: &Harness| -> Vec<_> {
        server[ada].received::<ArgValuesResponse>().iter().map(|answer| answer.arg_type_id.clone().unwrap()).collect()
    };
    assert_eq!(answered(&server), ["WORLD"]);
    server.tick(1);
    assert_eq!(answered(&server), ["WORLD", "GROUP"]);
}

#[test]
fn the_console_completes_from_the_same_source() {
    let mut server = flat();
    server.join("Ada");
    for (line, words) in [
        ("/whit", "whitelist"),
        ("whitelist e", "enable"),
        ("OP add ", "Ada"),
        ("world tp ", "default"),
        ("no such", ""),
    ] {
        assert_eq!(server.server().complete(line).join(" "), words, "{line}");
    }
    assert!(server.server().complete("setblock 1 2 3 rock_st").contains(&"Rock_Stone".into()));
}

#[test]
fn a_packet_that_nothing_acts_on_is_counted() {
    let mut server = flat();
    let ada = server.join("Ada");
    for _ in 0..3 {
        server[ada].send(UpdateServerAccess::default());
    }
    server.tick(2);
    let count = server.server().traffic().counts().into_iter().find(|count| count.packet == UpdateServerAccess::INFO);
    assert_eq!((count.unwrap().unhandled, server[ada].closed()), (3, None));
}
