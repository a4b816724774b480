//! Bans with an end, mutes, bans of addresses, and the other commands that moderators need.

use std::time::{Duration, SystemTime};

use hylith_harness::{Harness, Profile};
use hylith_protocol::packets::UpdateWeather;
use hylith_world::WorldSettings;
use serde_json::json;

use crate::{console, flat, say};

/// What a player from an address is told if they are turned away.
fn refusal(server: &mut Harness, name: &str, from: &str) -> Option<String> {
    server.connect(Profile::named(name), from.parse().unwrap()).err().map(|close| close.message.unwrap().to_string())
}

#[test]
fn a_duration_is_never_taken_for_a_reason() {
    let mut server = flat();
    let (ada, bob) = (server.join("Ada"), server.join("Bob"));
    for line in ["ban Bob 1d griefing", "ban Bob 2 days"] {
        assert!(console(&mut server, line).contains("use /tempban Bob DURATION"), "{line}");
    }
    for line in ["tempban Bob soon", "tempban Bob 0d", "tempban Bob 99999999y", "mute Bob 5x"] {
        assert!(console(&mut server, line).contains("is no duration"), "{line}");
    }
    assert!(server.server().bans().is_empty() && server.server().sanctions().is_empty());

    say(&mut server, ada, "/tempban bob 1D12h griefing the  mill");
    assert!(server[bob].farewell().unwrap().ends_with("Reason: griefing the  mill"));
    let mut server = server.restart();
    let left = server.server().bans()[0].until.unwrap().duration_since(SystemTime::now()).unwrap();
    assert!(left.abs_diff(Duration::from_hours(36)) < Duration::from_mins(10), "{left:?}");
    let listed = console(&mut server, "banlist");
    assert!(
        ["Bob (", "banned by Ada on 2", ", until 2", ": griefing the  mill"].iter().all(|part| listed.contains(part)),
        "{listed}"
    );
    assert_eq!(console(&mut server, "banlist arson"), "No ban or mute has that text.");
}

#[test]
fn a_mute_outlasts_a_restart_and_leaves_commands_working() {
    let mut server = flat();
    server.join("Bob");
    assert!(console(&mut server, "mute Bob spam").starts_with("Muted Bob"));
    let mut server = server.restart();
    let (ada, bob) = (server.join("Ada"), server.join("Bob"));
    assert_eq!(say(&mut server, bob, "buy gold"), "You are muted. Reason: spam");
    assert!(!server[ada].heard("buy gold") && say(&mut server, bob, "/who").contains("2 online"));
    assert!(console(&mut server, "banlist").contains("muted by the console"));
    console(&mut server, "unmute Bob");
    say(&mut server, bob, "sorry");
    assert!(server[ada].heard("sorry"));
}

#[test]
fn an_address_ban_holds_for_every_name_and_for_a_households_ipv6_addresses() {
    let mut server = flat();
    let bob = server.connect(Profile::named("Bob"), "2001:db8:1:2::7".parse().unwrap()).unwrap();
    server.tick(4);
    assert_eq!(console(&mut server, "banip Bob 1w alts").split(" until").next(), Some("Banned 2001:db8:1:2::/64"));
    server.tick(1);
    assert!(server[bob].farewell().unwrap().starts_with("Your address is banned"));
    console(&mut server, "banip 192.0.2.0/24");
    let mut server = server.restart();
    for from in ["2001:db8:1:2::99", "192.0.2.200", "::ffff:192.0.2.1"] {
        assert!(refusal(&mut server, "Eve", from).is_some(), "{from}");
    }
    assert_eq!(refusal(&mut server, "Cy", "2001:db8:1:3::7"), None);
    assert!(console(&mut server, "unbanip 192.0.2.200").contains("no ban of exactly"));
    console(&mut server, "unbanip 192.0.2.0/24");
    assert_eq!(refusal(&mut server, "Eve", "192.0.2.200"), None);
}

#[test]
fn what_has_ended_in_the_moderation_file_is_void_and_a_mistake_in_it_stops_the_boot() {
    let start = |file| Harness::minimal().flat().file("moderation.json", file).try_start();
    let bans = json!([{"Target": "192.0.2.1", "ExpiresOn": 5}, {"Target": "192.0.2.2"}]);
    let mut server = start(json!({"Version": 1, "AddressBans": bans})).unwrap();
    assert!(refusal(&mut server, "Bob", "192.0.2.1").is_none() && refusal(&mut server, "Cy", "192.0.2.2").is_some());
    for (file, cause) in [
        (json!({"AddressBans": [{"Target": "192.0.2"}]}), "is not an address"),
        (json!({"AddressBans": [{"Target": "192.0.2.1", "ExpiresOn": 1_900_000_000}]}), "not seconds"),
        (json!({"Mute": []}), "Mutes"),
        (json!({"Version": 2}), "update Hylith"),
    ] {
        let error = start(file).err().unwrap().to_string();
        assert!(error.contains("moderation.json:1:") && error.contains(cause), "{error}");
    }
}

#[test]
fn a_group_gets_its_parents_permissions_and_no_circle_is_made() {
    let mut server = flat();
    let bob = server.join("Bob");
    for line in
        ["perm group add Helper hytale.command.tps", "perm group add Mod some.node", "perm user group add Bob Mod"]
    {
        console(&mut server, line);
    }
    assert!(say(&mut server, bob, "/tps").contains("You may not"));
    assert_eq!(console(&mut server, "perm group parent Mod Helper"), "The parent of Mod is now Helper.");
    assert!(say(&mut server, bob, "/tps").contains(" ticks a second, and "));
    assert!(console(&mut server, "perm group parent Helper Mod").contains("cannot be its parent"));
    assert!(console(&mut server, "perm group parent Mod Nobody").contains("no group"));
}

#[test]
fn the_weather_and_a_worlds_switches_are_set_and_saved() {
    let mut server = flat();
    let ada = server.join("Ada");
    let content = server.server().content();
    let name = content.weather_names().last().unwrap();
    assert!(say(&mut server, ada, &format!("/weather {}", name.to_lowercase())).contains(name));
    let index = content.weather_id(name).unwrap().0.cast_signed();
    server.tick_until(|server| server[ada].received::<UpdateWeather>().iter().any(|sent| sent.weather_index == index));
    assert_eq!(console(&mut server, "world set default ispvpenabled on"), "IsPvpEnabled is on in default.");
    assert!(console(&mut server, "world set default DeleteOnRemove on").contains("none of the switches"));

    let mut server = server.restart();
    assert!(console(&mut server, "world show default").contains("IsPvpEnabled: on"));
    assert_eq!(server.world().resource::<WorldSettings>().forced_weather.as_deref(), Some(name));
    assert_eq!(console(&mut server, "weather auto"), "The weather follows the forecasts.");
}

#[test]
fn a_warp_with_spaces_in_its_name_is_completed_used_and_removed() {
    let file = json!({"Warps": [{"Id": "Old Town", "World": "default", "X": 90.5, "Y": 1, "Z": 3.5}]});
    let mut server = Harness::minimal().flat().operator("Ada").file("universe/warps.json", file).start();
    let ada = server.join("Ada");
    assert_eq!(server.server().complete("warp go o"), ["\"Old Town\""]);
    assert_eq!(say(&mut server, ada, "/warp \"old town\""), "Warped to old town.");
    console(&mut server, "warp remove 'Old Town'");
    assert!(!console(&mut server, "warp list").contains("Old Town"));
}
