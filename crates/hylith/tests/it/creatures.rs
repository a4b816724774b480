//! The base game's creatures, as a player meets them over a real connection.

use std::time::Duration;

use hylith::npc::{Mind, NewNpc, NpcAssets};
use hylith::prelude::*;
use hylith_bot::{Bot, Click, Connector, Profile};
use hylith_protocol::AnyPacket;
use hylith_protocol::packets::InteractionType;

use crate::{flat_folder, shared, write};

struct Meeting {
    bot: Bot,
    server: Server,
}

impl Meeting {
    /// Runs a job in the world, while the bot goes on.
    async fn ask<T: Send + 'static>(&mut self, job: impl FnOnce(&mut World) -> T + Send + 'static) -> T {
        let answer = self.server.world("default").unwrap().call(job);
        tokio::select! {
            answer = answer => answer.unwrap(),
            error = self.bot.until_closed() => panic!("{error}"),
        }
    }

    /// Replaces all NPCs by a row of one role, `distance` blocks south of the player and facing them. It gives their ids.
    async fn meet(&mut self, role: &'static str, count: u32, distance: f64) -> Vec<i32> {
        let spawn = move |world: &mut World| {
            for npc in Vec::from_iter(world.query_filtered::<Entity, With<Mind>>().iter(world)) {
                world.remove_entity(npc, RemoveReason::Remove);
            }
            let mut players = world.query_filtered::<(&mut Health, &Transform), With<Player>>();
            let (mut health, &Transform { position, .. }) = players.single_mut(world).unwrap();
            health.value = health.max;
            let role = world.resource::<NpcAssets>().roles.get(role).unwrap().clone();
            let place = |index| (position + DVec3::new(f64::from(index) * 2.0, 0.0, distance)).with_y(1.0);
            let npcs = Vec::from_iter(
                (0..count).map(|index| NewNpc::new(role.clone(), place(index)).spawn(world, ()).unwrap()),
            );
            hylith_npc::form_flock(world, &npcs);
            Vec::from_iter(npcs.iter().map(|&npc| world.get::<NetworkId>(npc).unwrap().get()))
        };
        let ids = self.ask(spawn).await;
        self.until(role, |bot, _| ids.iter().all(|id| bot.entities().contains_key(id))).await;
        ids
    }

    /// Reads packets until one of them, or what the bot then knows, passes a test.
    async fn until(&mut self, what: &str, mut holds: impl FnMut(&Bot, &AnyPacket) -> bool) {
        let reading = async {
            loop {
                let packet = self.bot.next().await.unwrap();
                if holds(&self.bot, &packet) {
                    break;
                }
            }
        };
        if tokio::time::timeout(Duration::from_secs(90), reading).await.is_err() {
            let minds = |world: &mut World| {
                Vec::from_iter(world.query::<&Mind>().iter(world).map(|mind| mind.state().to_owned()))
            };
            panic!("never saw {what}; the states are {:?}", self.ask(minds).await);
        }
    }
}

fn distance(bot: &Bot, id: i32) -> f64 {
    bot.entities()[&id].position.distance(bot.position().unwrap())
}

fn is_hit(packet: &AnyPacket) -> bool {
    matches!(packet, AnyPacket::DamageInfo(_))
}

#[tokio::test(flavor = "multi_thread")]
#[ignore = "needs ../shared"]
async fn hunters_attack_an_archer_keeps_its_distance_and_livestock_flees() {
    let dir = flat_folder();
    let world = r#"{"Version": 4, "WorldGen": {"Type": "Flat"}, "IsSpawningNPC": false, "GameTime": "0001-01-01T12:00:00Z",
        "IsGameTimePaused": true, "SpawnProvider": {"Id": "Global", "SpawnPoint": {"X": 0.5, "Y": 1, "Z": 0.5}}}"#;
    write(dir.path(), "universe/worlds/default/config.json", world);
    let server = hylith::server(dir.path()).auth_mode(AuthMode::Insecure).assets(shared("data/base-game"));
    let running = server.boot().unwrap().listen(&[([127, 0, 0, 1], 0).into()]).unwrap();
    let bot = Connector::new(running.addresses()[0]).unwrap().join(Profile::named("Ada")).await.unwrap();
    let mut meeting = Meeting { bot, server: running.server().clone() };
    meeting.until("land", |bot, _| bot.columns().len() >= 25).await;

    for role in ["Bear_Grizzly", "Wolf_Black", "Trork_Warrior"] {
        let id = meeting.meet(role, 1, 4.0).await[0];
        meeting
            .until(
                "an attack",
                |_, packet| matches!(packet, AnyPacket::PlayInteractionFor(play) if play.entity_id == id),
            )
            .await;
        meeting.until(role, |_, packet| is_hit(packet)).await;
    }

    let archer = meeting.meet("Skeleton_Archer", 1, 4.0).await[0];
    meeting.until("a hit from afar", |bot, packet| is_hit(packet) && distance(bot, archer) > 6.0).await;

    for role in ["Sheep", "Chicken"] {
        let herd = meeting.meet(role, 3, 24.0).await;
        meeting.until("grazing", |bot, _| herd.iter().any(|id| bot.entities()[id].states.walking)).await;
        let members = meeting.ask(|world| world.query::<&hylith_npc::FlockMember>().iter(world).count()).await;
        assert_eq!(members, 3);
        let herd = meeting.meet(role, 3, 1.5).await;
        meeting.bot.click(Click::new(InteractionType::Primary).on_entity(herd[0]));
        meeting.until("flight", |bot, _| herd.iter().all(|&id| distance(bot, id) > 8.0)).await;
    }
    meeting.bot.leave().await;
    running.shut_down().await;
}

#[test]
fn simulate_gives_a_timeline_the_unused_instructions_and_a_page_and_is_the_same_for_a_seed() {
    let dir = tempfile::tempdir().unwrap();
    let simulate =
        |args: &[&str]| crate::process::run(dir.path(), &[&["npc", "simulate", "--seconds", "12"], args].concat(), "");
    let [first, second] = [(); 2].map(|()| simulate(&["Brigand", "--player", "stand", "--distance", "6"]));
    assert_eq!((first.code, &first.stdout), (0, &second.stdout), "{}", first.stderr);
    for part in [
        "state   Chase",
        "Attack Starter_NPC_Strike",
        "damage from Brigand",
        "Never ran:",
        "Template_Starter_Walker.json:",
    ] {
        assert!(first.stdout.contains(part), "{part} is not in:\n{}", first.stdout);
    }
    let page = std::fs::read_to_string(dir.path().join("npc-report.html")).unwrap();
    assert!(page.contains("<canvas") && !page.contains("src="));

    let report: serde_json::Value =
        serde_json::from_str(&simulate(&["Woolback", "--player", "attack", "--json"]).stdout).unwrap();
    assert!(report["participants"][0]["damage_taken"].as_f64() > Some(0.0));
    assert!(report["timeline"].as_array().unwrap().iter().any(|event| event["text"] == "Flee.Default"));
    assert!(simulate(&["Silverfin", "--against", "Silverfin"]).stdout.contains("Silverfin 2 took 0 damage"));

    let wrong = simulate(&["Brigant"]);
    assert!(wrong.code == 2 && wrong.stderr.contains("Did you mean Brigand?"), "{}", wrong.stderr);
    assert_eq!(simulate(&["Brigand", "--distance", "NaN"]).code, 2);
}
