//! Players whose files are older than the network, or differ from what the store has.

use std::time::Duration;

use hylith_bot::{Bot, Connector, Profile};
use hylith_net::AuthMode;
use hylith_network::{Network, NetworkPlugin, Options};
use tempfile::TempDir;
use tokio::time::timeout;

use super::STONE;
use super::cluster::{Member, Store};
use super::visits::{enter, follow, give, go, refusal};
use crate::process::Served;
use crate::{flat_folder, released};

#[tokio::test(flavor = "multi_thread")]
#[ignore = "needs valkey-server or redis-server"]
async fn plugins_send_messages_and_players_and_files_from_before_are_kept() {
    let (store, dirs) = (Store::new(true), [flat_folder(), flat_folder()]);
    for (dir, count) in dirs.iter().zip([2, 9]) {
        let alone = crate::recording::listen(dir);
        give(&mut enter(alone.addresses()[0], "Ada", None).await.unwrap(), count).await.unwrap();
        alone.shut_down().await;
    }
    let [a, b] = [0, 1].map(|index| {
        let plugin = NetworkPlugin::new(Options::new(store.url(), format!("s{index}"))).unwrap();
        let booted = hylith::server(dirs[index].path()).auth_mode(AuthMode::Insecure).plugin(plugin).boot().unwrap();
        booted.listen(&[([127, 0, 0, 1], 0).into()]).unwrap()
    });
    let [here, there] = [&a, &b].map(|running| running.server().shared::<Network>().unwrap());
    let (ada, _bea) =
        (enter(a.addresses()[0], "Ada", None).await.unwrap(), enter(b.addresses()[0], "Bea", None).await.unwrap());
    let (sender, mut heard) = tokio::sync::mpsc::unbounded_channel();
    there.on_message("duel", move |_, from, text| _ = sender.send(format!("{from}: {text}")));
    for (topic, text) in [("other", "no"), ("duel", "yes")] {
        here.publish(topic, text).await.unwrap().unwrap();
    }
    assert_eq!(timeout(Duration::from_secs(60), heard.recv()).await.unwrap().unwrap(), "s0: yes");
    assert!(here.publish("duel", &"a".repeat(70_000)).await.unwrap().is_err());

    let uuid = ada.profile().uuid;
    assert_eq!(here.transfer(uuid, "default").await.unwrap().unwrap().name, "s1");
    assert_eq!(follow(ada).await.unwrap().1.count(STONE), 2);
    let kept = std::fs::read_to_string(dirs[1].path().join(format!("universe/players/{uuid}.json.before-default")));
    assert!(kept.unwrap().contains("\"Quantity\": 9"));
    assert_eq!([a.shut_down().await.failures, b.shut_down().await.failures], [[""; 0]; 2]);
}

#[tokio::test(flavor = "multi_thread")]
#[ignore = "needs valkey-server or redis-server"]
async fn a_scripts_data_follows_a_player_and_its_messages_reach_the_other_server() {
    let script = "local hylith = require('@hylith')
        hylith.network.subscribe('ask', function(message)
            local ada = hylith.players.here()[1]
            ada:setData('word', `{message.value.word} from {message.server}`)
            hylith.network.transfer(ada, message.server)
        end)
        hylith.commands.add({name = 'ask'}, function() hylith.network.publish('ask', {word = 'hello'}) end)
        hylith.commands.add({name = 'word'}, function(call) call:reply(hylith.players.here()[1]:getData('word')) end)";
    let (store, dirs) = (Store::new(true), [flat_folder(), flat_folder()]);
    let [a, b] = [0, 1].map(|index| {
        crate::write(dirs[index].path(), "mods/A/manifest.json", r#"{"Group": "Test", "Name": "A"}"#);
        crate::write(dirs[index].path(), "mods/A/Scripts/main.luau", script);
        let plugin = NetworkPlugin::new(Options::new(store.url(), format!("s{index}"))).unwrap();
        let booted = hylith::server(dirs[index].path()).auth_mode(AuthMode::Insecure).plugin(plugin).boot().unwrap();
        booted.listen(&[([127, 0, 0, 1], 0).into()]).unwrap()
    });
    let console =
        |line| tokio::task::block_in_place(|| Vec::from_iter(b.server().execute(line).map(|reply| reply.text)));
    // A login shows that a server has joined the network.
    let bea = enter(b.addresses()[0], "Bea", None).await.unwrap();
    let ada = enter(a.addresses()[0], "Ada", None).await.unwrap();
    console("kick Bea");
    drop(bea);
    console("ask");
    let _ada = follow(ada).await.unwrap();
    assert_eq!(console("word"), ["hello from s1"]);
    assert_eq!([a.shut_down().await.failures, b.shut_down().await.failures], [[""; 0]; 2]);
}

/// A folder in which Ada has played alone, and has this many stones.
async fn folder_with_stones(count: i32) -> TempDir {
    let dir = flat_folder();
    let alone = Served::start(dir.path());
    give(&mut enter(alone.address, "Ada", None).await.unwrap(), count).await.unwrap();
    alone.stop();
    dir
}

#[tokio::test(flavor = "multi_thread")]
#[ignore = "needs valkey-server or redis-server"]
async fn a_stored_player_wins_over_one_that_a_lobby_has_made_and_a_command_chooses_between_real_ones() {
    let store = Store::new(true);
    let lobby = store.member("lobby", &[]);
    let mut home = store.member_in(folder_with_stones(40).await, "home", &[]);
    let mut other = store.member_in(folder_with_stones(9).await, "other", &[]);
    let mut ada = lobby.join("Ada").await.unwrap();
    give(&mut ada, 1).await.unwrap();
    let ada = go(ada, "home").await.unwrap();
    assert_eq!(ada.count(STONE), 40);
    assert!(home.ask("playerstate Ada", ".before-default").contains("playerstate"));
    assert!(home.served.wait_for(".before-default").contains("1: 1 items"));

    let ada = go(go(ada, "lobby").await.unwrap(), "other").await.unwrap();
    assert_eq!(ada.count(STONE), 40);
    other.ask("playerstate Ada use 1", "must first log out");
    ada.leave().await;
    for expected in [9, 40] {
        other.choose(1);
        let ada = lobby.join("Ada").await.unwrap();
        assert_eq!(ada.count(STONE), expected);
        ada.leave().await;
    }
}

#[tokio::test(flavor = "multi_thread")]
#[ignore = "needs valkey-server or redis-server"]
async fn what_is_gained_outside_the_network_is_kept() {
    let store = Store::new(true);
    let Member { dir, served, .. } = store.member_in(folder_with_stones(4).await, "home", &[]);
    give(&mut enter(served.address, "Ada", None).await.unwrap(), 1).await.unwrap();
    served.stop();
    let alone = Served::start(dir.path());
    give(&mut enter(alone.address, "Ada", None).await.unwrap(), 2).await.unwrap();
    alone.stop();
    let mut home = store.member_in(dir, "home", &[]);
    assert_eq!(home.join("Ada").await.unwrap().count(STONE), 5);
    home.ask("playerstate Ada", "1: 7 items");
}

#[tokio::test]
#[ignore = "needs ../shared, and valkey-server or redis-server"]
async fn the_store_of_the_last_release_gives_its_player_and_its_ban() {
    let mut store = Store::new(false);
    store.kill();
    released::copy_sample("store", store.dir.path());
    store.start();
    let member = store.member("two", &[]);
    let open = async |profile| {
        let mut bot = Connector::new(member.served.address)?.open(profile).await?;
        bot.send(Bot::greeting());
        bot.until(|seen| seen.count(STONE) > 0).await.map(|()| bot)
    };
    let bot = open(released::probe()).await.unwrap();
    assert_eq!([STONE, "Weapon_Sword_Iron", "Soil_Sand", "Armor_Iron_Head"].map(|item| bot.count(item)), [25, 1, 5, 1]);
    let mut banned = Profile::named("Griefer");
    banned.uuid = "2f0c5b1e-8d0a-4c57-9a53-6d1f3e7b4a10".parse().unwrap();
    assert!(refusal(open(banned).await).contains("griefing"));
}
