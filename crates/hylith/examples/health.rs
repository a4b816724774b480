//! Components, systems and commands: training dummies that heal, and that are cleared away when their health is gone.
//!
//! Run `cargo run --example health`, and type `dummy`, `hit 60` and `hit 60`.

#[cfg(not(test))]
mod support;

use hylith::prelude::*;
use serde::{Deserialize, Serialize};

/// How much health comes back in a second.
const REGENERATION: f32 = 5.0;

/// Saved with its entity as `{"MaxHealth": 100, "CurrentHealth": 40}`.
#[derive(Component, Clone, Debug, Serialize, Deserialize)]
struct Health {
    #[serde(rename = "MaxHealth")]
    max: f32,
    #[serde(rename = "CurrentHealth")]
    current: f32,
}

/// A marker: it has no data, and is saved all the same.
#[derive(Component, Clone, Serialize, Deserialize)]
struct Dummy;

/// There is one for each world, saved in `resources/Score.json`.
#[derive(Resource, Default, Serialize, Deserialize)]
#[serde(rename_all = "PascalCase")]
struct Score {
    defeated: u32,
}

struct HealthPlugin;

impl Plugin for HealthPlugin {
    fn build_server(&self, server: &mut ServerScope<'_>) {
        server.add_command(Command::new("dummy", "Puts a training dummy at the spawn point.", dummy));
        server.add_command(Command::new("hit DAMAGE", "Hurts every dummy.", hit));
    }

    fn build_world(&self, world: &mut WorldScope<'_>) {
        world.save_component::<Health>("Health");
        world.save_component::<Dummy>("Dummy");
        world.save_resource::<Score>("Score");
        world.add_system(SystemSpec::new("health::regenerate", Phase::Simulate, regenerate));
        // The other way round, the dead would heal before anyone noticed them.
        world.add_system(SystemSpec::new("health::clean_up", Phase::Simulate, clean_up).before("health::regenerate"));
        world.add_system(SystemSpec::on("health::count", count).only(Filter::has::<Dummy>()));
    }
}

fn regenerate(mut all: Query<&mut Health>, delta: Res<Delta>) {
    // Writing to a component has its column saved, so the healthy are left alone.
    for mut health in all.iter_mut().filter(|health| health.current < health.max) {
        health.current = health.max.min(health.current + REGENERATION * delta.0.as_secs_f32());
    }
}

/// A system cannot remove what it is iterating over, so it queues commands, which run when it returns.
fn clean_up(all: Query<(Entity, &Health)>, mut commands: Commands) {
    for (entity, _) in all.iter().filter(|(_, health)| health.current <= 0.0) {
        commands.remove_entity(entity, RemoveReason::Remove);
    }
}

/// A dummy also leaves the world when its column stops ticking, but then with the reason `Unload`.
fn count(world: &mut World, removing: &mut Raised<EntityRemoving>) {
    if removing.reason == RemoveReason::Remove {
        world.resource_mut::<Score>().defeated += 1;
    }
}

fn dummy(world: &mut World, call: &Call) -> Result<(), CommandError> {
    let [] = call.args()?;
    let place = world.resource::<Spawn>().for_player(Default::default());
    let looks = (Model::new("Player"), Nameplate("Dummy".into()));
    world.add_entity((place, looks, Dummy, Health { max: 100.0, current: 100.0 }), AddReason::Spawn);
    call.reply(format!("Here is a dummy. Defeated so far: {}.", world.resource::<Score>().defeated));
    Ok(())
}

fn hit(world: &mut World, call: &Call) -> Result<(), CommandError> {
    let damage: u16 = call.text().parse().map_err(|_| CommandError::Usage)?;
    let mut dummies = world.query_filtered::<&mut Health, With<Dummy>>();
    if dummies.iter(world).next().is_none() {
        return Err(CommandError::Failed("No dummy is awake. /dummy makes one.".into()));
    }
    for mut health in dummies.iter_mut(world) {
        health.current = (health.current - f32::from(damage)).max(0.0);
        call.reply(format!("{:.0} of {:.0} left.", health.current, health.max));
    }
    Ok(())
}

#[cfg(not(test))]
fn main() -> Result<(), Box<dyn std::error::Error>> {
    support::serve(HealthPlugin)
}

#[cfg(test)]
mod tests {
    use hylith_harness::Harness;

    use super::*;

    #[test]
    fn a_dummy_heals_survives_a_restart_and_is_cleaned_up() {
        let mut server = Harness::builder().flat().plugin(HealthPlugin).start();
        server.console("dummy");
        assert_eq!(server.console("hit 60")[0].text, "40 of 100 left.");
        server.tick(60);
        assert_eq!(server.console("hit 0")[0].text, "50 of 100 left.");

        let mut server = server.restart();
        let ada = server.join("Ada");
        assert!(server[ada].entity("Dummy").is_some());
        let world = server.world();
        assert!((50.0..55.0).contains(&world.query::<&Health>().single(world).unwrap().current));
        assert_eq!(server.world().resource::<Score>().defeated, 0);

        server.console("hit 60");
        server.tick(1);
        assert!(server[ada].entity("Dummy").is_none());
        assert_eq!(server.restart().world().resource::<Score>().defeated, 1);
    }
}
