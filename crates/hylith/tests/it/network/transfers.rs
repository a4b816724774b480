//! Joining a network, tickets, and what spans its servers.

use std::time::Duration;

use hylith_bot::Profile;
use redis::Commands;
use ring::hmac;
use serde_json::json;
use tokio::time::timeout;

use super::STONE;
use super::cluster::Store;
use super::visits::{ask, enter, follow, give, go, open, referral, refusal};
use crate::process::run;
use crate::{flat_folder, write};

#[test]
fn a_wrong_flag_is_named_and_a_password_is_not() {
    let dir = tempfile::tempdir().unwrap();
    let wrong = [
        ("http://:secret@127.0.0.1", "a", "URL is not valid"),
        ("redis://:secret@127.0.0.1:1", "a b", "name of a server"),
    ];
    for (url, name, text) in wrong {
        let ended = run(dir.path(), &["serve", "--auth-mode", "insecure", "--network", url, "--name", name], "");
        assert!(ended.code == 1 && ended.stderr.contains(text) && !ended.stderr.contains("secret"), "{}", ended.stderr);
    }
}

#[tokio::test(flavor = "multi_thread")]
#[ignore = "needs valkey-server or redis-server"]
async fn a_ticket_works_once_for_one_player_at_one_server_for_a_while() {
    let store = Store::new(false);
    let (lobby, arena) =
        (store.member("lobby", &[]), store.member("Arena-1", &["--group", "arenas", "--referred-only"]));
    assert!(refusal(arena.join("Ada").await).contains("only from another server"));
    let mut ada = lobby.join("Ada").await.unwrap();
    give(&mut ada, 5).await.unwrap();
    ask(&mut ada, "/server", "arena-1 (group arenas): 0 of 100 online").await.unwrap();
    ask(&mut ada, "/server nowhere", "No server or group").await.unwrap();
    ada.say("/server ARENAS");
    let (address, ticket) = referral(&mut ada).await.unwrap();
    assert_eq!(address, arena.served.address);

    let secret: Vec<u8> = redis::Client::open(store.url()).unwrap().get("hylith:1:secret").unwrap();
    let sign = |secret: &[u8], expires: u64| {
        let text =
            json!({"player": ada.profile().uuid, "target": "arena-1", "expires": expires, "id": ada.profile().uuid});
        let tag = hmac::sign(&hmac::Key::new(hmac::HMAC_SHA256, secret), text.to_string().as_bytes());
        [tag.as_ref(), text.to_string().as_bytes()].concat()
    };
    let wrong = [
        (address, "Ada", sign(&[0; 32], u64::MAX), "is not from this network"),
        (address, "Ada", ticket[..20].to_vec(), "is not from this network"),
        (address, "Ada", sign(&secret, 1_000_000), "has expired"),
        (address, "Bea", ticket.clone(), "is another player's"),
        (lobby.served.address, "Ada", ticket.clone(), "is for another server"),
    ];
    for (address, name, ticket, why) in wrong {
        assert!(refusal(enter(address, name, Some(&ticket)).await).contains(why), "{why}");
    }
    let ada = enter(address, "Ada", Some(&ticket)).await.unwrap();
    assert!(refusal(enter(address, "Ada", Some(&ticket)).await).contains("has been used"));
    assert_eq!(ada.count(STONE), 0, "another group has another inventory");
    assert_eq!(go(ada, "lobby").await.unwrap().count(STONE), 5);
}

#[tokio::test(flavor = "multi_thread")]
#[ignore = "needs valkey-server or redis-server"]
async fn a_moderator_cannot_expel_an_operator_or_send_others_in_a_network() {
    let (store, dir) = (Store::new(true), flat_folder());
    let users = serde_json::json!({Profile::named("Boss").uuid.to_string(): {"groups": ["OP"]}});
    let nodes = ["hytale.command.say", "hytale.command.kick", "hytale.command.ban"];
    write(
        dir.path(),
        "permissions.json",
        serde_json::json!({"users": users, "groups": {"Default": nodes}}).to_string(),
    );
    let (a, b) = (store.member_in(dir, "a", &[]), store.member("b", &[]));
    let _boss = b.join("Boss").await.unwrap();
    // Each line has a moderator of its own, who has not heard the answer before.
    for (name, line) in [("Ada", "/kick Boss"), ("Bea", "/ban Boss")] {
        ask(&mut a.join(name).await.unwrap(), line, "hylith.protected.override").await.unwrap();
    }
    let (mut cy, _di) = (a.join("Cy").await.unwrap(), a.join("Di").await.unwrap());
    ask(&mut cy, "/server b Di", "hytale.command.server.other").await.unwrap();
}

#[tokio::test(flavor = "multi_thread")]
#[ignore = "needs valkey-server or redis-server"]
async fn chat_and_moderation_span_servers_and_a_full_or_stopping_one_passes_players_on() {
    let (store, small) = (Store::new(true), flat_folder());
    write(small.path(), "config.json", r#"{"MaxPlayers": 1}"#);
    let (a, b) = (store.member_in(small, "a", &[]), store.member("b", &[]));
    let mut ada = a.join("Ada").await.unwrap();
    let (address, mut bea) = follow(open(a.served.address, "Bea", None).await.unwrap()).await.unwrap();
    assert_eq!(address, b.served.address);
    ask(&mut ada, "hello <b>", "hello <b>").await.unwrap();
    ask(&mut bea, "/who", "a: Ada").await.unwrap();
    bea.until(|seen| seen.heard("hello <b>") && seen.heard("b: Bea")).await.unwrap();

    ask(&mut ada, "/kick bea enough", "Kicked").await.unwrap();
    assert!(bea.until_closed().await.to_string().contains("You were kicked: enough"));
    let mut bea = b.join("Bea").await.unwrap();
    ask(&mut ada, "/ban BEA for good", "Banned").await.unwrap();
    assert!(bea.until_closed().await.to_string().contains("for good"));
    assert!(refusal(b.join("Bea").await).contains("banned from this network"));
    ask(&mut ada, "/unban Bea", "Unbanned").await.unwrap();
    b.join("Bea").await.unwrap();

    give(&mut ada, 7).await.unwrap();
    let stopped = tokio::task::spawn_blocking(move || a.served.stop());
    let (address, ada) = follow(ada).await.unwrap();
    assert_eq!((address, ada.count(STONE)), (b.served.address, 7));
    stopped.await.unwrap();
}

#[tokio::test(flavor = "multi_thread")]
#[ignore = "needs valkey-server or redis-server"]
async fn a_player_is_sent_to_the_public_address_of_a_groups_emptiest_server() {
    let store = Store::new(true);
    let (mut lobby, busy) = (store.member("lobby", &[]), store.member("arena-1", &["--group", "arenas"]));
    let empty = store.member("arena-2", &["--group", "arenas", "--public-address", "192.0.2.1:7777"]);
    let (mut ada, mut bea) = (lobby.join("Ada").await.unwrap(), lobby.join("Bea").await.unwrap());
    let mut cy = busy.join("Cy").await.unwrap();
    ask(&mut ada, "/say the games begin", "the games begin").await.unwrap();
    cy.until(|seen| seen.heard("the games begin")).await.unwrap();

    // A server's count of players goes out with its next heartbeat.
    let counted = "arena-1 (group arenas): 1 of 100 online";
    let listing =
        async { while timeout(Duration::from_millis(200), ask(&mut ada, "/server", counted)).await.is_err() {} };
    timeout(Duration::from_secs(60), listing).await.unwrap();
    lobby.served.type_line("server arenas Bea");
    let (address, ticket) = referral(&mut bea).await.unwrap();
    assert_eq!(address.to_string(), "192.0.2.1:7777");
    enter(empty.served.address, "Bea", Some(&ticket)).await.unwrap();
}
