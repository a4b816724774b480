//! Players whose datagrams are lost or late.

use std::time::Duration;

use glam::DVec3;
use hylith_bot::{Bot, Mirror, Profile};
use hylith_net::AuthMode;
use hylith_protocol::packets::{BlockRotation, ClientTeleport};
use hylith_voxel::{BlockPos, ChunkPos};
use serde_json::json;

use crate::connections::{listen, next_tick, start};
use crate::relay::Relay;
use crate::{flat_folder, write};

/// Lets `bot` handle packets while `job` runs.
async fn beside<T>(bot: &mut Bot, job: impl Future<Output = T>) -> T {
    tokio::select! {
        outcome = job => outcome,
        error = async { loop { if let Err(error) = bot.next().await { break error } } } => panic!("{error}"),
    }
}

/// Handles packets until `holds`, none of which may be a correction.
async fn uncorrected(bot: &mut Bot, mut holds: impl FnMut(&mut Mirror, &str) -> bool) {
    let playing = async {
        let mut latest = "";
        while !holds(bot, latest) {
            let packet = bot.next().await.unwrap();
            assert!(packet.get::<ClientTeleport>().is_none() && packet.info().name != "CancelInteractionChain");
            latest = packet.info().name;
        }
    };
    tokio::time::timeout(Duration::from_secs(300), playing).await.unwrap();
}

#[tokio::test]
async fn with_loss_and_delay_a_player_gets_the_land_walks_builds_and_chats() {
    let (dir, radius) = (flat_folder(), std::env::var("HYLITH_VIEW_RADIUS").map_or(2, |text| text.parse().unwrap()));
    let world = json!({"Version": 4, "Seed": 1, "Plugin": {"HylithTerrain": {"Version": 2}}, "IsSpawningNPC": false});
    write(dir.path(), "universe/worlds/default/config.json", world.to_string());
    let server = listen(dir, AuthMode::Insecure);
    let relay = Relay::start(server.address(), 0.05, Duration::from_millis(150)).await;
    let [ada, bob] = ["Ada", "Bob"].map(|name| {
        let mut profile = Profile::named(name);
        profile.view_radius = radius;
        profile
    });
    let (mut bob, began) = (server.connector.join(bob).await.unwrap(), std::time::Instant::now());
    let mut ada = beside(&mut bob, relay.connector.join(ada)).await.unwrap();
    let (joined, home) = (began.elapsed(), ada.position().unwrap());

    let (reach, centre) = (i32::from(radius), ChunkPos::containing(home));
    let square = (-reach..=reach).flat_map(|x| (-reach..=reach).map(move |z| (x, z)));
    let view = square.filter(|(x, z)| x * x + z * z <= reach * reach);
    let view: Vec<_> = view.map(|(x, z)| ChunkPos::new(centre.x + x, centre.z + z)).collect();
    let has_view = |seen: &Mirror| view.iter().all(|&pos| seen.column(pos).is_some());
    ada.say("/give Rock_Stone 3");
    beside(&mut bob, uncorrected(&mut ada, |seen, _| has_view(seen) && seen.count("Rock_Stone") == 3)).await;
    println!("in play after {joined:.1?}; {} bytes and the view after {:.1?}", ada.received_bytes(), began.elapsed());

    let mut steps = 0;
    let walk = uncorrected(&mut ada, |seen, latest| {
        if latest == "NetworkTick" {
            steps += 1;
            seen.move_to(home + DVec3::X * f64::from(steps) / 32.0);
        }
        steps == 64
    });
    beside(&mut bob, walk).await;
    let there = home + DVec3::X * 2.0;
    let mut above = (2..5).map(|up| BlockPos::containing(there + DVec3::new(1.0, up.into(), 1.0)));
    let place = above.find(|&pos| ada.block(pos) == Some("Empty")).unwrap();
    ada.place_block(place, BlockRotation::default());
    ada.say("over a bad line");
    let is_done = |seen: &Mirror| seen.block(place) == Some("Rock_Stone") && seen.heard("over a bad line");
    let (watched, ()) = tokio::join!(
        bob.until(|seen| is_done(seen) && seen.entity("Ada").is_some_and(|ada| ada.position == there)),
        uncorrected(&mut ada, |seen, _| is_done(seen) && seen.count("Rock_Stone") == 2),
    );
    watched.unwrap();
    let [hers, his] = [&ada, &bob].map(|bot| bot.column(place.chunk()).unwrap().section(place.y >> 5));
    assert!(hers == his);
    let (passed, lost) = relay.counts();
    println!("{passed} datagrams passed and {lost} were lost");
    assert!(lost > 0);
    tokio::join!(ada.until_closed(), bob.until_closed(), server.stop());
}

#[tokio::test]
async fn what_a_player_sent_during_an_outage_is_not_taken_for_a_flood() {
    let server = start(&json!({}));
    let relay = Relay::start(server.address(), 0.0, Duration::ZERO).await;
    let (mut ada, mut bob) =
        (relay.connector.join(Profile::named("Ada")).await.unwrap(), server.join("Bob").await.unwrap());
    let home = ada.position().unwrap();
    relay.set_cut(true);
    (1..=1024).for_each(|step| ada.move_to(home + DVec3::X * f64::from(step) / 256.0));
    let outage = async {
        for _ in 0..45 {
            next_tick(&mut bob).await;
        }
        relay.set_cut(false);
        bob.until(|seen| seen.entity("Ada").is_some_and(|ada| ada.position == home + DVec3::X * 4.0)).await
    };
    beside(&mut ada, outage).await.unwrap();
    tokio::join!(ada.until_closed(), bob.until_closed(), server.stop());
}
