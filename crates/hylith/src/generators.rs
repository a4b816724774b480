//! The game's own generators, as a plugin.

use hylith_server::{Plugin, ServerScope};
use hylith_worldgen::Generators;

/// Adds the game's two generators, `Hytale` and `HytaleGenerator`, which run on the files of the loaded packs.
/// [`server()`](crate::server()) has this plugin.
#[derive(Debug, Clone, Copy, Default)]
pub struct GameGenerators;

impl GameGenerators {
    /// The registry that a server with this plugin has, for tools that generate land without a server.
    pub fn registry() -> Generators {
        let mut generators = Generators::default();
        register(&mut generators);
        generators
    }
}

impl Plugin for GameGenerators {
    fn build_server(&self, server: &mut ServerScope<'_>) {
        register(server.generators_mut());
    }
}

fn register(generators: &mut Generators) {
    hylith_worldgen_zones::register(generators);
    hylith_worldgen_graph::register(generators);
}
