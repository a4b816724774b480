//! Servers and stores that are killed, hang or cannot be reached.

use std::net::SocketAddr;
use std::time::Duration;

use hylith_bot::Profile;
use redis::Commands;
use tokio::task::JoinSet;
use tokio::time::{sleep, timeout};

use super::STONE;
use super::cluster::{Member, Store};
use super::visits::{ask, enter, give, go, refusal};
use crate::disk::{self, items};

#[tokio::test(flavor = "multi_thread")]
#[ignore = "needs valkey-server or redis-server"]
async fn items_are_conserved_while_servers_and_the_store_are_killed() {
    let (mut store, mut random) = (Store::new(true), fastrand::Rng::with_seed(8));
    let mut members = ["s0", "s1", "s2"].map(|name| store.member(name, &[]));
    let mut bots = Vec::new();
    for (index, name) in ["Ada", "Bea", "Cy", "Di"].into_iter().enumerate() {
        bots.push((index % 3, members[index % 3].join(name).await.unwrap()));
    }
    for round in 0..18 {
        // The fourth victim is the store.
        let victim = (round % 3 == 1).then(|| if round == 7 { 3 } else { random.usize(0..3) });
        let patience = Duration::from_secs(if victim.is_some() { 3 } else { 60 });
        let mut trips = JoinSet::new();
        for (from, mut bot) in bots.drain(..) {
            let (to, name, had) = ((from + random.usize(1..3)) % 3, bot.profile().name.clone(), bot.count(STONE));
            give(&mut bot, 1).await.unwrap();
            trips.spawn(async move { (name, had, from, to, timeout(patience, go(bot, &format!("s{to}"))).await) });
        }
        sleep(Duration::from_millis(random.u64(0..120))).await;
        match victim {
            Some(3) => {
                store.kill();
                store.start();
                members.iter().for_each(Member::rejoined);
            }
            Some(victim) => members[victim].restart(),
            None => {}
        }
        for (name, had, from, to, trip) in trips.join_all().await {
            let bot = match trip {
                Ok(Ok(bot)) if victim != Some(to) => bot,
                failed => {
                    assert!(victim.is_some(), "{name} in round {round}: {:?}", failed.map(Result::err));
                    members[to].join(&name).await.unwrap()
                }
            };
            let least = had + i32::from(victim != Some(from));
            assert!(
                (least..=had + 1).contains(&bot.count(STONE)),
                "{name} in round {round}: {had}, then {}",
                bot.count(STONE)
            );
            bots.push((to, bot));
        }
    }
}

#[tokio::test(flavor = "multi_thread")]
#[ignore = "needs valkey-server or redis-server"]
async fn without_the_store_play_goes_on_and_even_a_stop_loses_nothing() {
    let mut store = Store::new(true);
    let [a, mut b, c] = ["a", "b", "c"].map(|name| store.member(name, &[]));
    let (mut ada, mut bea) = (a.join("Ada").await.unwrap(), b.join("Bea").await.unwrap());
    store.kill();
    give(&mut ada, 3).await.unwrap();
    give(&mut bea, 4).await.unwrap();
    ask(&mut ada, "/server b", "store cannot be reached").await.unwrap();
    assert!(refusal(c.join("Cy").await).contains("store cannot be reached"));
    b.served.type_line("stop");
    assert_eq!(b.served.child.wait().unwrap().code(), Some(1), "the operator is told that Bea is saved only there");

    store.start();
    b.restart();
    a.rejoined();
    c.rejoined();
    assert_eq!(go(ada, "c").await.unwrap().count(STONE), 3);
    assert_eq!(c.join("Bea").await.unwrap().count(STONE), 4);
}

#[tokio::test(flavor = "multi_thread")]
#[ignore = "needs valkey-server or redis-server"]
async fn a_visit_to_another_group_does_not_void_a_save_that_the_store_has_missed() {
    let mut store = Store::new(true);
    let (mut home, lobby) = (store.member("home", &[]), store.member("lobby", &["--group", "lobbies"]));
    let mut ada = home.join("Ada").await.unwrap();
    give(&mut ada, 1).await.unwrap();
    ask(&mut ada, "/save", "Saved").await.unwrap();
    store.kill();
    give(&mut ada, 3).await.unwrap();
    ask(&mut ada, "/say away", "cannot be reached").await.unwrap();
    home.served.type_line("stop");
    home.served.child.wait().unwrap();
    store.start();
    lobby.rejoined();
    let ada = lobby.join("Ada").await.unwrap();
    home.restart();
    assert_eq!(go(ada, "home").await.unwrap().count(STONE), 4);
}

#[tokio::test(flavor = "multi_thread")]
#[ignore = "needs valkey-server or redis-server"]
async fn a_second_login_takes_over_and_the_save_of_a_server_that_hung_is_void() {
    let store = Store::new(true);
    let [a, mut b, c] = ["a", "b", "c"].map(|name| store.member(name, &[]));
    let mut first = a.join("Ada").await.unwrap();
    give(&mut first, 3).await.unwrap();
    let mut second = b.join("Ada").await.unwrap();
    assert!(first.until_closed().await.to_string().contains("on another server") && second.count(STONE) == 3);

    give(&mut second, 50).await.unwrap();
    b.served.signal("STOP");
    let mut third = c.join("Ada").await.unwrap();
    give(&mut third, 1).await.unwrap();
    let count = third.count(STONE);
    let third = go(third, "a").await.unwrap();
    b.served.signal("CONT");
    b.served.wait_for(" left: ");
    b.served.type_line("stop");
    b.served.child.wait().unwrap();
    assert_eq!(go(third, "c").await.unwrap().count(STONE), count);
}

#[tokio::test(flavor = "multi_thread")]
#[ignore = "needs valkey-server or redis-server"]
async fn a_player_whose_server_died_during_an_outage_waits_for_it_unless_released() {
    let mut store = Store::new(true);
    let [mut a, mut b] = ["a", "b"].map(|name| store.member(name, &[]));
    let (mut ada, mut bea) = (a.join("Ada").await.unwrap(), a.join("Bea").await.unwrap());
    store.kill();
    for bot in [&mut ada, &mut bea] {
        give(bot, 3).await.unwrap();
    }
    a.ask("save", "Saved");
    a.served.child.kill().unwrap();
    b.served.wait_for("store");
    store.start();
    b.rejoined();
    assert!(refusal(b.join("Ada").await).contains("as soon as it is back"));
    b.ask("playerstate Bea release", "no longer waits");
    assert_eq!(b.join("Bea").await.unwrap().count(STONE), 0);
    a.restart();
    assert_eq!(b.join("Ada").await.unwrap().count(STONE), 3);
}

/// Moves items about and goes on to the other server, over and over. After a crash it logs in at either.
async fn wander(addresses: [SocketAddr; 2], name: &str, mut rng: fastrand::Rng) {
    loop {
        let first = addresses[rng.usize(..2)];
        let visits = async {
            let mut bot = timeout(Duration::from_secs(8), enter(first, name, None)).await.ok()?.ok()?;
            loop {
                let visit = async {
                    items::move_items(&mut bot, &mut rng, || ()).await?;
                    go(bot, "default").await
                };
                bot = timeout(Duration::from_secs(2), visit).await.ok()?.ok()?;
            }
        };
        let _: Option<()> = visits.await;
    }
}

#[tokio::test(flavor = "multi_thread")]
#[ignore = "needs valkey-server or redis-server"]
async fn kills_during_transfers_conserve_every_item_in_chests_and_on_the_ground() {
    let (store, mut rng) = (Store::new(true), disk::rng());
    let dirs = [items::furnished_folder().await, items::furnished_folder().await];
    let mut members: Vec<_> =
        dirs.into_iter().zip(["s0", "s1"]).map(|(dir, name)| store.member_in(dir, name, &[])).collect();
    items::hand_out_items(&mut members[0].served).await;
    for round in 0..disk::setting("HYLITH_NETWORK_KILLS", 3) {
        let (addresses, mut players) = ([0, 1].map(|index| members[index].served.address), JoinSet::new());
        for name in items::PLAYERS {
            players.spawn(wander(addresses, name, rng.fork()));
        }
        // These pick the moments. In every third round the server stays down until its players are taken over.
        sleep(Duration::from_millis(rng.u64(500..2000))).await;
        let victim = rng.usize(..2);
        members[victim].served.child.kill().unwrap();
        sleep(Duration::from_secs(if round % 3 == 0 { 12 } else { 0 })).await;
        members[victim].restart();
        drop(players);

        let mut total = 0;
        for member in &mut members {
            member.served.type_line("stop");
            assert_eq!(member.served.child.wait().unwrap().code(), Some(0));
            let census = items::census(member.dir.path());
            total += census.in_chests + census.on_the_ground;
        }
        for name in items::PLAYERS {
            let key = format!("hylith:1:player:default:{}", Profile::named(name).uuid);
            let carried: String = redis::Client::open(store.url()).unwrap().get(key).unwrap();
            total += items::stones(&serde_json::from_str(&carried).unwrap());
        }
        assert_eq!(total, items::SHARE * items::PLAYERS.len() as u64, "after kill {round}");
        members.iter_mut().for_each(Member::restart);
    }
}
