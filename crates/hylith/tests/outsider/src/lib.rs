//! Counts how long each player has played.

use hylith::prelude::*;
use serde::{Deserialize, Serialize};

#[derive(Component, Default, Serialize, Deserialize)]
struct Playtime {
    seconds: f64,
}

pub struct PlaytimePlugin;

impl Plugin for PlaytimePlugin {
    fn build_server(&self, server: &mut ServerScope<'_>) {
        server.add_command(Command::new("playtime", "Tells how long those here have played.", |world, call| {
            for (name, time) in world.query::<(&DisplayName, &Playtime)>().iter(world) {
                call.reply(format!("{}: {:.0} s", name.0, time.seconds));
            }
            Ok(())
        }));
    }

    fn build_world(&self, world: &mut WorldScope<'_>) {
        world.save_component::<Playtime>("Playtime");
        world.add_system(SystemSpec::new("playtime::count", Phase::Simulate, count));
    }
}

fn count(mut players: Query<(Entity, Option<&mut Playtime>), With<Player>>, delta: Res<Delta>, mut commands: Commands) {
    for (player, time) in &mut players {
        match time {
            Some(mut time) => time.seconds += delta.0.as_secs_f64(),
            None => _ = commands.entity(player).insert(Playtime::default()),
        }
    }
}

#[test]
fn playtime_survives_a_restart() {
    let mut server = hylith_harness::Harness::builder().flat().plugin(PlaytimePlugin).start();
    server.join("Ada");
    server.tick(3000);
    let mut server = server.restart();
    server.join("Ada");
    let reply = server.console("playtime").remove(0).text;
    assert!(["Ada: 100 s", "Ada: 101 s", "Ada: 102 s"].contains(&&*reply), "{reply}");
}
