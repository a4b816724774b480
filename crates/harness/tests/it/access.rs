//! Operators, bans and the whitelist.

use std::net::Ipv4Addr;
use std::time::{Duration, SystemTime};

use hylith_harness::{Harness, Profile};
use hylith_server::Ban;
use serde_json::{Value, json};

use crate::{console, flat, leave, say};

fn id(name: &str) -> String {
    Profile::named(name).uuid.to_string()
}

fn file(server: &Harness, name: &str) -> Value {
    serde_json::from_slice(&std::fs::read(server.dir().join(name)).unwrap()).unwrap()
}

/// What a player is told if they are turned away.
fn refusal(server: &mut Harness, name: &str) -> Option<String> {
    let refused = server.connect(Profile::named(name), Ipv4Addr::LOCALHOST.into()).err();
    refused.map(|close| close.message.unwrap().to_string())
}

#[test]
fn a_kick_ends_a_session_and_a_ban_outlasts_a_restart() {
    let mut server = flat();
    let (ada, bob) = (server.join("Ada"), server.join("Bob"));
    assert!(say(&mut server, ada, "/kick Bo").contains("Not exactly one"), "half a name could hit the wrong player");
    say(&mut server, ada, "/kick bob cool  off");
    assert_eq!(server[bob].farewell(), Some("You were kicked: cool  off"));
    let bob = server.join("Bob");
    say(&mut server, ada, "/ban Bob griefing");
    assert_eq!(server[bob].farewell(), Some("You are banned from this server. Reason: griefing"));
    let stored = &file(&server, "bans.json")["Bans"][0];
    assert_eq!([&stored["Target"], &stored["By"]], [&json!(id("Bob")), &json!(id("Ada"))]);

    let mut server = server.restart();
    assert_eq!(console(&mut server, "unban"), format!("1 banned:\nBob ({})", id("Bob")));
    assert!(refusal(&mut server, "Bob").unwrap().contains("griefing"));
    assert!(console(&mut server, "unban BOB").starts_with("Unbanned Bob"));
    assert!(console(&mut server, "unban BOB").ends_with("is not banned."));
    assert_eq!(refusal(&mut server, "Bob"), None);
    assert!(console(&mut server, "ban Zed").contains("Use their UUID"));
}

#[test]
fn old_bans_hold_and_are_rewritten_whole() {
    let old = json!([
        {"type": "infinite", "target": id("Bob"), "by": id("Ada"), "timestamp": 1768000000001u64, "expiresOn": 0, "appeal": 9007199254740993u64},
        {"type": "timed", "target": id("Cy"), "timestamp": 1, "expiresOn": 2},
        {"type": "timed", "target": id("Di"), "timestamp": 1, "expiresOn": 4102444800000u64},
    ]);
    let mut server = Harness::minimal().flat().file("bans.json", &old).start();
    assert!(refusal(&mut server, "Bob").is_some() && refusal(&mut server, "Cy").is_none());
    assert_eq!(refusal(&mut server, "Di").unwrap(), "You are banned from this server until 2100-01-01T00:00:00Z.");

    let mut ban = Ban::new(Profile::named("Eve").uuid);
    ban.until = Some(SystemTime::now() + Duration::from_secs(3600));
    assert_eq!(server.wait(server.server().ban(ban)), Some(Ok(())));
    let bob =
        json!({"Target": id("Bob"), "By": id("Ada"), "Timestamp": 1768000000001u64, "appeal": 9007199254740993u64});
    assert_eq!((&file(&server, "bans.json")["Bans"][0], file(&server, "bans.json.old")), (&bob, old));
    assert_eq!(file(&server, "bans.json.bak"), file(&server, "bans.json"));
    assert_eq!(server.restart().server().bans().len(), 3);
}

#[test]
fn a_mistake_in_the_bans_stops_the_boot() {
    for (text, cause) in [(r#"[{"target": "Bob"}]"#, "`Bob` is not a UUID"), (r#"{"Version": 2}"#, "update Hylith")] {
        let error = Harness::minimal().flat().file("bans.json", text).try_start().err().unwrap().to_string();
        assert!(error.contains("bans.json:1:") && error.contains(cause), "{error}");
    }
}

#[test]
fn an_old_whitelist_is_taken_over_and_the_commands_change_it() {
    let builder = Harness::minimal().flat().file("config.json", "\u{feff}{\"Modules\": {\"A\": null}, // mine\n}");
    let mut server = builder.file("whitelist.json", json!({"enabled": true, "list": [id("Ada")]})).start();
    assert_eq!(file(&server, "config.json"), json!({"Modules": {"A": null}, "RequireJoinPermission": true}));
    assert!(server.dir().join("whitelist.json.migrated").exists() && !server.dir().join("whitelist.json").exists());
    assert_eq!(refusal(&mut server, "Ada"), None);
    assert!(refusal(&mut server, "Bob").unwrap().contains("whitelist"));
    assert!(console(&mut server, "whitelist add bob").starts_with("Put Bob"), "he has tried, so his name is known");
    assert!(console(&mut server, "whitelist list").starts_with("2 on the whitelist"));
    assert_eq!(refusal(&mut server, "Bob"), None);
    console(&mut server, "whitelist remove Bob");
    assert!(refusal(&mut server, "Bob").is_some());
    console(&mut server, "whitelist clear");
    assert!(refusal(&mut server, "Ada").is_some());
    console(&mut server, "whitelist disable");
    assert_eq!(refusal(&mut server, "Cy"), None);
    assert_eq!(console(&mut server.restart(), "whitelist status"), "The whitelist is off.");
}

#[test]
fn a_change_keeps_what_a_panel_wrote_and_leaves_a_broken_file_alone() {
    let mut server = flat();
    let bob = server.join("Bob");
    leave(&mut server, bob);
    let mut server = server.restart();
    let path = server.dir().join("permissions.json");
    let upper = id("Bob").to_uppercase();
    let panel =
        json!({"Users": {&upper: {"note": 1.5}, id("Cy"): {"groups": ["OP"]}}, "groups": {"Default": []}, "x": []});
    std::fs::write(&path, panel.to_string()).unwrap();
    assert!(console(&mut server, "op add bob").ends_with("is now an operator."));
    console(&mut server, "perm group add hytale:Adventurer a.B");
    let mut wanted = panel;
    wanted["Users"][&upper]["groups"] = json!(["hytale:Admin"]);
    wanted["groups"]["Default"] = json!(["a.B"]);
    assert_eq!(file(&server, "permissions.json"), wanted);
    assert!(console(&mut server, &format!("op remove {}", id("Cy"))).ends_with("is no longer an operator."));

    std::fs::write(&path, "{\"users\": ").unwrap();
    for line in ["op remove Bob", "perm reload"] {
        assert!(console(&mut server, line).contains("permissions.json:1:"), "{line}");
    }
    assert_eq!(std::fs::read_to_string(&path).unwrap(), "{\"users\": ");
    assert!(server.server().allows(Profile::named("Bob").uuid, "anything"));
}

#[test]
fn perm_changes_users_and_groups() {
    let mut server = flat();
    let bob = server.join("Bob");
    assert!(say(&mut server, bob, "/op self").contains("it needs the permission"));
    assert!(console(&mut server, "perm user group add Bob Mods").contains("There is no group"));
    for (line, node, has) in [
        ("perm group add Mods a.*", "a.b", "lacks"),
        ("perm user group add Bob mods", "a.b", "has"),
        ("perm user add Bob -a.b", "a.b", "lacks"),
        ("perm user remove Bob -A.B", "a.b", "has"),
        ("perm group remove mods a.*", "a.b", "lacks"),
        ("perm user group add Bob Creative", "hytale.editor.builderTools", "has"),
        ("perm user group remove Bob hytale:WorldEditor", "hytale.editor.builderTools", "lacks"),
    ] {
        console(&mut server, line);
        assert!(console(&mut server, &format!("perm test Bob {node}")).ends_with(&format!("{has} {node}.")), "{line}");
    }
    assert!(console(&mut server, "perm user list Bob").ends_with("in mods; has no permissions of its own"));
    assert!(console(&mut server, "perm group list").contains("hytale:Admin (inherits hytale:servereditor): *"));
}

#[test]
fn a_reload_takes_in_a_ban_from_the_configured_file() {
    let mut server = Harness::minimal().flat().file("config.json", json!({"BanStorage": {"Path": "out.json"}})).start();
    let bob = server.join("Bob");
    std::fs::write(server.dir().join("out.json"), json!({"Bans": [{"Target": id("Bob")}]}).to_string()).unwrap();
    console(&mut server, "perm reload");
    server.tick(1);
    assert_eq!(server[bob].farewell(), Some("You are banned from this server."));
}

#[test]
fn an_empty_or_misspelt_file_that_guards_access_stops_the_boot() {
    for (name, text, cause) in [
        ("permissions.json", "", "the file is empty"),
        ("bans.json", "\n", "the file is empty"),
        ("whitelist.json", "", "the file is empty"),
        ("bans.json", r#"{"Ban": []}"#, "did you mean `Bans`?"),
        ("whitelist.json", r#"{"enable": true}"#, "did you mean `enabled`?"),
    ] {
        let error = Harness::minimal().flat().file(name, text).try_start().err().unwrap().to_string();
        assert!(error.contains(name) && error.contains(cause), "{error}");
    }
}

#[test]
fn a_ban_holds_while_its_file_is_broken_and_is_written_once_that_is_mended() {
    let mut server = flat();
    let path = server.dir().join("bans.json");
    std::fs::write(&path, "{\"Bans\": ").unwrap();
    assert!(console(&mut server, &format!("ban {}", id("Bob"))).contains("in effect but not saved"));
    assert!(console(&mut server, "save").contains("bans.json:1:"));
    std::fs::write(&path, json!({"Bans": [{"Target": id("Cy")}]}).to_string()).unwrap();
    console(&mut server, "perm reload");
    assert!(refusal(&mut server, "Bob").is_some() && refusal(&mut server, "Cy").is_some());
    assert_eq!(server.restart().server().bans().len(), 2);
}

#[test]
fn a_second_login_takes_its_own_place_on_a_full_server() {
    let mut server = Harness::minimal().flat().file("config.json", json!({"MaxPlayers": 1})).start();
    let first = server.join("Ada");
    server.join("Ada");
    assert_eq!(server[first].farewell(), Some("server.general.disconnect.loggedInAgain"));
    assert!(refusal(&mut server, "Bob").unwrap().ends_with("serverFull"));
}
