#![doc = include_str!("../README.md")]

mod audit;
mod beacon;
mod calendar;
mod candidate;
mod command;
mod explain;
mod marker;
mod overview;
mod population;
mod position;
mod reference;
mod reload;
mod span;
mod spawn;
mod suppression;
mod tally;
mod view;

use std::time::Duration;

use hylith_ecs::{Filter, Phase, SystemSpec};
use hylith_npc::Npc;
use hylith_server::{Command, Plugin, ServerScope, WorldScope};

pub use audit::{Condition, Outcome};
pub use beacon::{TriggerBeacon, add_beacon};
pub use explain::{Explanation, RuleReport, Verdict, explain};
pub use marker::{SpawnMarker, TriggerMarkers, add_marker};
pub use overview::{Fit, SpawnSource, fits, spawn_sources};
pub use population::{EnvironmentPopulation, RolePopulation, populations};
pub use position::{SpawnTestResult, test_position};
pub use spawn::{DespawnCause, NpcDespawned, NpcSpawned, RuleKind};
pub use suppression::add_suppressor;
pub use tally::{Rejection, Tallies, Tally};

/// The names of this crate's systems, to order others against. The handlers that are not listed are in the group `ALL`.
pub mod systems {
    /// The group of all this crate's systems and handlers.
    pub const ALL: &str = "spawning";
    /// Simulate: counts the ticking columns, and despawns wildlife that is over its share or in its despawn window.
    pub const CENSUS: &str = "spawning::census";
    /// Simulate: looks for places for missing wildlife, on a budget.
    pub const JOBS: &str = "spawning::jobs";
    /// Simulate: creates beacons near players.
    pub const VISITS: &str = "spawning::visits";
    /// Simulate: runs beacons.
    pub const BEACONS: &str = "spawning::beacons";
    /// Simulate: keeps a marker at each block that asks for one.
    pub const MARKER_BLOCKS: &str = "spawning::marker_blocks";
    /// Simulate: runs markers.
    pub const MARKERS: &str = "spawning::markers";
    /// Simulate: despawns the NPCs that their marker no longer owns.
    pub const ORPHANS: &str = "spawning::orphans";
}

/// Spawns NPCs by the rules in the packs, and adds the command `spawning`. Add `NpcPlugin` and `BlocksPlugin` first.
#[derive(Clone, Copy, Debug, Default)]
#[non_exhaustive]
pub struct SpawningPlugin {}

impl Plugin for SpawningPlugin {
    fn build_server(&self, server: &mut ServerScope<'_>) {
        server.add_command(Command::new(command::USAGE, "Controls and explains the spawning of NPCs.", command::run));
        server.add_command(Command::new("sp ...", "Is short for /spawning.", command::run));
    }

    fn build_world(&self, scope: &mut WorldScope<'_>) {
        use systems::*;

        scope.world_mut().init_resource::<Tallies>();
        reference::register(scope);
        suppression::register(scope);
        population::register(scope);
        beacon::register(scope);
        marker::register(scope);

        let every = |millis| Duration::from_millis(millis);
        let (initialise, parts) = (hylith_npc::systems::INITIALISE, Filter::has::<Npc>);
        scope.add_system(
            SystemSpec::group(ALL)
                .after(hylith_npc::systems::LEAVE)
                .after(initialise)
                .after(hylith_npc::systems::RELOAD),
        );
        let systems = [
            SystemSpec::new(CENSUS, Phase::Simulate, population::census).every(every(490)),
            SystemSpec::new(JOBS, Phase::Simulate, population::work).after(CENSUS),
            SystemSpec::new(VISITS, Phase::Simulate, beacon::create_near_players).every(every(490)),
            SystemSpec::new(BEACONS, Phase::Simulate, beacon::run).after(VISITS).every(every(190)),
            SystemSpec::new(MARKER_BLOCKS, Phase::Simulate, marker::keep_at_blocks).every(every(990)),
            SystemSpec::new(MARKERS, Phase::Simulate, marker::run).after(MARKER_BLOCKS).every(every(190)),
            SystemSpec::new(ORPHANS, Phase::Simulate, marker::despawn_orphans).after(MARKERS).every(every(990)),
            SystemSpec::on("spawning::renew", reload::apply_reload),
            SystemSpec::on("spawning::count", population::count).only(parts()),
            SystemSpec::on("spawning::uncount", population::uncount).only(parts()),
        ];
        for system in systems {
            scope.add_system(system.in_group(ALL));
        }
    }
}
