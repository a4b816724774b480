//! Runs systems in order.

use std::panic::{AssertUnwindSafe, catch_unwind};

use bevy_ecs::system::RunSystemError;
use bevy_ecs::world::World;

use crate::{OrderError, SystemSpec, order};

/// Systems in running order, bound to one world.
pub struct Runner {
    systems: Vec<(SystemSpec, Failures)>,
}

type Failures = u64;

impl Runner {
    /// Sorts `systems` and prepares them for `world`.
    pub fn new(systems: Vec<SystemSpec>, world: &mut World) -> Result<Self, OrderError> {
        let order = order::sort(&systems)?;
        let mut unsorted: Vec<_> = systems.into_iter().map(Some).collect();
        let mut systems: Vec<_> = order.iter().filter_map(|&index| Some((unsorted[index].take()?, 0))).collect();
        for (spec, _) in &mut systems {
            spec.system.initialize(world);
        }
        Ok(Self { systems })
    }

    /// The systems' names, in running order.
    pub fn names(&self) -> impl Iterator<Item = &'static str> {
        self.systems.iter().map(|(spec, _)| spec.name)
    }

    /// Runs each system once. One that fails or panics is logged, less often as it goes on, and the rest still run.
    pub fn run(&mut self, world: &mut World) {
        for (spec, failures) in &mut self.systems {
            let outcome = contain(|| {
                let result = spec.system.run((), world);
                world.flush();
                result
            });
            let cause = match outcome {
                Ok(Ok(()) | Err(RunSystemError::Skipped(_))) => continue,
                Ok(Err(RunSystemError::Failed(error))) => error.to_string(),
                Err(panic) => panic,
            };
            *failures += 1;
            if failures.is_power_of_two() {
                tracing::error!("The system {} failed ({failures} so far): {cause}", spec.name);
            }
        }
        // Change ticks are 32 bits wide, so old ones must be moved up before they wrap.
        if let Some(check) = world.check_change_ticks() {
            self.systems.iter_mut().for_each(|(spec, _)| spec.system.check_change_tick(check));
        }
        world.clear_trackers();
    }
}

/// Runs `job`, and turns a panic into its message.
pub fn contain<T>(job: impl FnOnce() -> T) -> Result<T, String> {
    catch_unwind(AssertUnwindSafe(job)).map_err(|panic| {
        let text = panic.downcast_ref::<&str>().copied().or_else(|| panic.downcast_ref::<String>().map(String::as_str));
        format!("panic: {}", text.unwrap_or("no message"))
    })
}

#[cfg(test)]
mod tests {
    use bevy_ecs::prelude::*;

    use super::*;
    use crate::Phase;

    #[derive(Component)]
    struct Marker;

    #[derive(Resource, Default)]
    struct Seen(Vec<usize>);

    #[test]
    fn commands_land_before_the_next_system_and_a_panic_stops_nothing() {
        let mut world = World::new();
        world.init_resource::<Seen>();
        let spawn = |mut commands: Commands| _ = commands.spawn(Marker);
        fn fail() {
            panic!("on purpose");
        }
        let count = |markers: Query<&Marker>, mut seen: ResMut<Seen>| seen.0.push(markers.iter().count());
        let systems = vec![
            SystemSpec::new("count", Phase::Simulate, count).after("fail"),
            SystemSpec::new("fail", Phase::Simulate, fail).after("spawn"),
            SystemSpec::new("spawn", Phase::Simulate, spawn),
        ];
        let mut runner = Runner::new(systems, &mut world).unwrap();
        assert_eq!(runner.names().collect::<Vec<_>>(), ["spawn", "fail", "count"]);
        runner.run(&mut world);
        runner.run(&mut world);
        assert_eq!(world.resource::<Seen>().0, [1, 2]);
    }
}
