//! The scenarios with which the load benchmark has bots fight, and live apart.

use hylith_bot::{LoadOptions, Profile, Scenario, run_load};
use hylith_protocol::AnyPacket;
use hylith_world::{Entities, Transform};
use serde_json::json;

use crate::connections::start;

#[tokio::test]
async fn fighters_swing_at_their_neighbours() {
    let server = start(&json!({}));
    let mut ada = server.join("Ada").await.unwrap();
    let swing = async { while !matches!(ada.next().await.unwrap(), AnyPacket::PlayInteractionFor(_)) {} };
    let report = run_load(&LoadOptions::new(server.address(), 2, Scenario::Fight), swing).await.unwrap();
    assert_eq!((report.joined, report.failed, report.chains > 0), (2, 0, true));
    server.stop().await;
}

#[tokio::test]
async fn lone_survivors_settle_out_of_each_others_sight() {
    let server = start(&json!({}));
    let (mut options, mut distance) = (LoadOptions::new(server.address(), 2, Scenario::SurviveAlone), 0.0);
    options.view_radius = 2;
    let measure = |world: &mut bevy_ecs::world::World| {
        let [first, second] = ["Bot0", "Bot1"].map(|name| {
            let player = world.resource::<Entities>().by_uuid(Profile::named(name).uuid)?;
            Some(world.get::<Transform>(player)?.position)
        });
        first.zip(second).map_or(0.0, |(first, second)| first.distance(second))
    };
    let parting = async {
        // Each call is answered in the world's next tick.
        for _ in 0..600 {
            distance = server.running.server().default_world().unwrap().call(measure).await.unwrap();
            if distance > 200.0 {
                break;
            }
        }
    };
    let report = run_load(&options, parting).await.unwrap();
    assert_eq!((report.joined, report.failed, distance > 200.0), (2, 0, true), "{distance} blocks apart");
    server.stop().await;
}
