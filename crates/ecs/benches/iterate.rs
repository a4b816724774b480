//! The cost of a per-entity system in Hylith's store and runner, beside the same system in bare `bevy_ecs`.
#![expect(clippy::print_stdout, reason = "the table is the result")]

use std::error::Error;
use std::hint::black_box;
use std::time::{Duration, Instant};

use bevy_ecs::prelude::*;
use hylith_ecs::{AddReason, Codec, Phase, Store, SystemSpec, run_systems};
use serde::{Deserialize, Serialize};

const ROUNDS: usize = 301;
/// Each measurement visits about this many entities, so that the clock's own cost does not show.
const VISITS: usize = 1_000_000;

#[derive(Component, Serialize, Deserialize)]
struct Position {
    at: [f32; 3],
}

#[derive(Component)]
struct Velocity([f32; 3]);

#[derive(Component)]
struct Heavy;

fn fly(mut all: Query<(&mut Position, &Velocity)>) {
    for (mut position, velocity) in &mut all {
        position.at = std::array::from_fn(|axis| position.at[axis] + velocity.0[axis] / 30.0);
    }
}

fn main() -> Result<(), Box<dyn Error>> {
    println!("{:>10}{:>22}{:>24}{:>8}", "entities", "Hylith, ns an entity", "bevy_ecs, ns an entity", "ratio");
    for count in [1_000, 10_000, 100_000, 1_000_000] {
        let [ours, bare] = measure(count)?;
        println!("{count:>10}{ours:>22.3}{bare:>24.3}{:>8.2}", ours / bare);
    }
    Ok(())
}

/// The median cost of one entity in one tick, here and in bare `bevy_ecs`. The two take turns.
fn measure(count: usize) -> Result<[f64; 2], Box<dyn Error>> {
    let (mut ours, mut bare, mut schedule) = (World::new(), World::new(), Schedule::default());
    ours.register_saved(Codec::of::<Position>("Position"));
    ours.add_systems([SystemSpec::new("bench::fly", Phase::Simulate, fly)])?;
    schedule.add_systems(fly);
    for index in 0..count {
        let components = || (Position { at: [0.0; 3] }, Velocity([index as f32, 1.0, 2.0]));
        if index % 4 == 0 {
            ours.add_entity((components(), Heavy), AddReason::Spawn);
            bare.spawn((components(), Heavy));
        } else {
            ours.add_entity(components(), AddReason::Spawn);
            bare.spawn(components());
        }
    }
    let (ticks, mut times) = (VISITS / count, [Vec::new(), Vec::new()]);
    for _ in 0..ROUNDS {
        let start = Instant::now();
        (0..ticks).try_for_each(|_| run_systems(black_box(&mut ours), Duration::from_millis(33)))?;
        times[0].push(start.elapsed());
        let start = Instant::now();
        (0..ticks).for_each(|_| schedule.run(black_box(&mut bare)));
        times[1].push(start.elapsed());
    }
    let [moved, moved_bare] = [ours, bare].map(|mut world| {
        let mut heights: Vec<_> = world.query::<&Position>().iter(&world).map(|position| position.at[1]).collect();
        heights.dedup();
        heights
    });
    assert!(moved == moved_bare && moved.len() == 1 && moved[0] > 0.0, "both moved every entity equally far");
    Ok(times.map(|mut times| times.select_nth_unstable(ROUNDS / 2).1.as_secs_f64() * 1e9 / (ticks * count) as f64))
}
