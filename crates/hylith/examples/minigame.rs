//! A whole minigame, with a world for each match: the floor crumbles where you step, and the last one up wins.
//!
//! Run `cargo run --example minigame`. A match starts when two players have typed `/play`.

#[cfg(not(test))]
mod support;

use std::collections::BTreeMap;
use std::f64::consts::TAU;
use std::sync::Arc;
use std::time::Duration;

use hylith::prelude::*;
use serde::{Deserialize, Serialize};

const ARENA_PREFIX: &str = "match-";
/// The height of the floor, and how far it reaches from the middle.
const FLOOR: i32 = 64;
const RADIUS: i32 = 12;
const COUNTDOWN: Duration = Duration::from_secs(5);
/// How long a block lasts once it has been stepped on.
const CRUMBLE: Duration = Duration::from_secs(1);

/// A saved component goes with its player from world to world, and into their file.
#[derive(Component, Default, Serialize, Deserialize)]
#[serde(rename_all = "PascalCase")]
struct Wins {
    count: u32,
}

/// Not saved, so a player who leaves the lobby loses their place.
#[derive(Component)]
struct Queued;

/// The state of the match in this world.
#[derive(Resource, Default)]
struct Match {
    age: Duration,
    /// When each block that has been stepped on goes.
    cracked: BTreeMap<BlockPos, Duration>,
}

struct Crumble;

impl Plugin for Crumble {
    fn build_server(&self, server: &mut ServerScope<'_>) {
        server.add_command(Command::new("play", "Enters you for the next match.", play));
    }

    fn build_world(&self, world: &mut WorldScope<'_>) {
        world.save_component::<Wins>("CrumbleWins");
        if world.world_mut().resource::<WorldHandle>().name().starts_with(ARENA_PREFIX) {
            build_arena(world);
        } else {
            let matchmake = SystemSpec::new("crumble::matchmake", Phase::Simulate, matchmake);
            world.add_system(matchmake.every(Duration::from_secs(3)));
        }
    }
}

fn play(world: &mut World, call: &Call) -> Result<(), CommandError> {
    let (&Sender::Player { entity, .. }, false) = (call.sender(), world.contains_resource::<Match>()) else {
        return Err(CommandError::Failed("Only a player in the lobby can enter.".into()));
    };
    world.entity_mut(entity).insert(Queued);
    call.reply("You are in the next match.");
    Ok(())
}

/// Opens a world for those who wait. That happens on a worker, while the lobby ticks on.
fn matchmake(world: &mut World, mut matches: Local<u64>) {
    let queued: Vec<_> = world.query_filtered::<Entity, With<Queued>>().iter(world).collect();
    if queued.len() < 2 {
        return;
    }
    // A handle is safe to keep: it names nothing once its player has left.
    let players: Vec<_> = queued.iter().map(|&player| world.handle(player)).collect();
    queued.into_iter().for_each(|player| _ = world.entity_mut(player).remove::<Queued>());
    *matches += 1;
    let lobby = world.resource::<WorldHandle>().clone();
    let name = format!("{ARENA_PREFIX}{}-{}", lobby.name(), *matches);
    world.resource::<Server>().create_world(&name, arena_config()).then(move |opened| match opened {
        Some(Ok(arena)) => lobby.run(move |world| send_in(world, &players, &arena)),
        Some(Err(error)) => tracing::error!("A match cannot start: {error}"),
        None => {}
    });
}

/// A world that stores no land, and whose folder goes when it is removed, or after a crash.
fn arena_config() -> WorldConfig {
    let mut config = hylith::world::new_world_config(0);
    let mut switches = config.switches();
    (switches.is_saving_chunks, switches.delete_on_remove, switches.delete_on_universe_start) = (false, true, true);
    config.set_switches(switches);
    config
}

/// Puts the players in a ring.
fn send_in(world: &mut World, players: &[EntityHandle], arena: &WorldHandle) {
    for (index, player) in players.iter().enumerate() {
        let (z, x) = (TAU * index as f64 / players.len() as f64).sin_cos();
        let place = Transform::at(DVec3::new(8.0 * x + 0.5, f64::from(FLOOR + 1), 8.0 * z + 0.5));
        if let Ok(player) = player.resolve(world) {
            move_to_world(world, player, arena, Some(place));
        }
    }
}

/// A disc of one block.
struct Floor(BlockId);

impl Generator for Floor {
    fn generate(&self, pos: ChunkPos) -> Column {
        let mut column = Column::new();
        let is_floor = |cell: &BlockPos| f64::from(cell.x).hypot(f64::from(cell.z)) <= f64::from(RADIUS);
        for cell in (0..32 * 32).map(|at| pos.block(at % 32, FLOOR, at / 32)).filter(is_floor) {
            column.set_block(cell, self.0.into());
        }
        column.set_heights(|x, z| is_floor(&pos.block(x, FLOOR, z)).then_some(FLOOR));
        column
    }

    fn spawn_point(&self) -> DVec3 {
        DVec3::new(0.5, f64::from(FLOOR + 1), 0.5)
    }
}

fn build_arena(scope: &mut WorldScope<'_>) {
    let world = scope.world_mut();
    let floor = Floor(world.resource::<Server>().content().block_id("Rock_Stone").unwrap_or(BlockId::UNKNOWN));
    world.insert_resource(Spawn::at(Transform::at(floor.spawn_point())));
    world.resource_mut::<Chunks>().set_generator(Some(Arc::new(floor)));
    world.init_resource::<Match>();
    scope.add_system(SystemSpec::new("crumble::crumble", Phase::Simulate, crumble));
    scope.add_system(SystemSpec::new("crumble::referee", Phase::Simulate, referee).after("crumble::crumble"));
    scope.add_system(SystemSpec::on("crumble::no_building", |_, place: &mut Raised<PlaceBlock>| place.cancel()));
    scope.add_system(SystemSpec::on("crumble::no_digging", |_, dig: &mut Raised<BreakBlock>| dig.cancel()));
    scope.add_system(SystemSpec::on("crumble::no_latecomers", |world, join: &mut Raised<PlayerJoin>| {
        if world.resource::<Match>().age >= COUNTDOWN {
            join.refusal = "That match has begun.".into();
            join.cancel();
        }
    }));
}

fn crumble(
    players: Query<&Transform, With<Player>>,
    mut game: ResMut<Match>,
    mut chunks: ResMut<Chunks>,
    delta: Res<Delta>,
) {
    game.age += delta.0;
    let now = game.age;
    for feet in players.iter().map(|transform| transform.position).filter(|_| now >= COUNTDOWN) {
        // A player can stand on the very edge of a block.
        for (x, z) in [(-0.3, -0.3), (-0.3, 0.3), (0.3, -0.3), (0.3, 0.3)] {
            game.cracked.entry(BlockPos::containing(feet + DVec3::new(x, -0.5, z))).or_insert(now + CRUMBLE);
        }
    }
    for (pos, _) in game.cracked.extract_if(.., |_, due| *due <= now) {
        // This fails only outside the loaded land, where there is no floor.
        _ = chunks.set_block(pos, BlockId::EMPTY, Rotation::NONE);
    }
}

/// Sends the fallen home, and ends the match when at most one player is left.
fn referee(world: &mut World) {
    let server = world.resource::<Server>().clone();
    let Some(lobby) = server.default_world().filter(|_| world.resource::<Match>().age >= COUNTDOWN) else { return };
    let (mut standing, mut fallen) = (Vec::new(), Vec::new());
    for (player, transform) in world.query_filtered::<(Entity, &Transform), With<Player>>().iter(world) {
        if transform.position.y < f64::from(FLOOR - 3) { fallen.push(player) } else { standing.push(player) }
    }
    fallen.into_iter().for_each(|player| _ = move_to_world(world, player, &lobby, None));
    match standing[..] {
        [] => announce(&server, "Nobody wins.".into()),
        [winner] => reward(world, winner),
        _ => return,
    }
    drain_players(world, &lobby);
    // A world that closes gets one last tick, but without its Simulate phase, so the match ends only once.
    if let Err(error) = server.remove_world(world.resource::<WorldHandle>().name()) {
        tracing::error!("An arena stays open: {error}");
    }
}

fn reward(world: &mut World, winner: Entity) {
    let Ok(mut wins) = world.handle(winner).ensure::<Wins>(world) else { return };
    wins.count += 1;
    let count = wins.count;
    let name = world.get::<DisplayName>(winner).map_or("Someone", |name| &name.0);
    announce(world.resource(), format!("{name} wins, and has won {count} in all."));
}

fn announce(server: &Server, text: String) {
    let message = Some(packets::FormattedMessage::text(text));
    server.broadcast(&packets::ServerMessage { message, ..Default::default() });
}

#[cfg(not(test))]
fn main() -> Result<(), Box<dyn std::error::Error>> {
    support::serve(Crumble)
}

#[cfg(test)]
mod tests {
    use hylith_harness::Harness;

    use super::*;

    #[test]
    fn each_match_has_its_own_world_and_wins_are_kept() {
        let permissions = r#"{"groups": {"Default": ["hytale.command.play"]}}"#;
        let mut server = Harness::builder().flat().file("permissions.json", permissions).plugin(Crumble).start();
        for wins in 1..=2 {
            let (ada, bob) = (server.join("Ada"), server.join("Bob"));
            let lobby = server[ada].world();
            [ada, bob].into_iter().for_each(|player| server[player].say("/play"));
            let start = BlockPos::new(-8, FLOOR, 0);
            server.tick_until(|server| server[bob].world() != lobby && server[bob].block(start) == Some("Rock_Stone"));
            assert_eq!(server.server().worlds().len(), 2);

            server.tick_until(|server| server[bob].block(start) == Some("Empty"));
            assert_eq!(server[bob].block(BlockPos::new(0, FLOOR, 0)), Some("Rock_Stone"));
            server[bob].move_to(start.center().with_y(f64::from(FLOOR - 5)));
            server.tick_until(|server| server[ada].world() == lobby && server[bob].world() == lobby);
            assert!(server[bob].heard(&format!("Ada wins, and has won {wins} in all.")));
            assert_eq!(server.dir().join("universe/worlds").read_dir().unwrap().count(), 1);
            server = server.restart();
        }
    }
}
