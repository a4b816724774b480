//! Lets plugins add world generators, which a world's config then names by `WorldGen.Type`, and chooses the generator
//! of a new default world.

use std::sync::Arc;

use hylith_packs::form::Keys;
use hylith_storage::WorldConfig;
use hylith_worldgen::{Generator, GeneratorContext, Generators, Selection};
use serde_json::json;
use uuid::Uuid;

use crate::{Plugin, Server, ServerBuilder, ServerScope, WorldsError};

/// The file with which the generator of the game's adventure worlds begins.
const ADVENTURE_FILE: &str = "Server/World/Default/World.json";

impl ServerScope<'_> {
    /// Adds a type of world generator. See [`Generators::register`](hylith_worldgen::Generators::register).
    pub fn add_generator<F>(&mut self, type_name: &str, factory: F)
    where
        F: Fn(&mut Keys<'_>, &GeneratorContext<'_>) -> Option<Arc<dyn Generator>> + Send + Sync + 'static,
    {
        self.registrations.generators.register(type_name, factory);
    }

    /// The registry of world generators, for one that is
    /// [made from the files of packs](Generators::register_from_assets).
    pub fn generators_mut(&mut self) -> &mut Generators {
        &mut self.registrations.generators
    }
}

impl Server {
    /// Makes sure that a world with this config would get new land. This loads its generator, and so blocks.
    pub(crate) fn check_generator(&self, config: &WorldConfig) -> Result<(), WorldsError> {
        let (plugin, seed) = (&config.json()["Plugin"], config.seed().unwrap_or_default());
        let cause = match self.0.registrations.generators.select(config.world_gen(), plugin, seed, &self.content()) {
            Ok(Selection::Ready { .. }) => return Ok(()),
            Ok(Selection::Unusable { findings, .. }) => findings.first().map(ToString::to_string).unwrap_or_default(),
            Ok(Selection::Unavailable { type_name }) => format!("no plugin has added {type_name:?}"),
            Err(error) => error.to_string(),
        };
        Err(WorldsError::NoGenerator(cause))
    }

    /// The config of a new default world. It has the game's own land if the game's assets hold that, and Hylith's
    /// terrain otherwise.
    pub(crate) fn new_default_config(&self, seed: i64) -> WorldConfig {
        let content = self.content();
        let has_files = content.packs().base_game().is_some_and(|pack| pack.file(ADVENTURE_FILE).is_some());
        if has_files {
            let world_gen = json!({"Type": "Hytale", "Name": "Default"});
            let config = WorldConfig::new(Uuid::new_v4(), seed, world_gen, Default::default());
            match self.check_generator(&config) {
                Ok(()) => return config,
                Err(error) => tracing::warn!("The new world gets Hylith's terrain in place of the game's: {error}"),
            }
        }
        hylith_world::new_world_config(seed)
    }
}

impl ServerBuilder {
    /// Adds a type of world generator without a plugin. See [`ServerScope::add_generator`].
    pub fn generator<F>(self, type_name: &str, factory: F) -> Self
    where
        F: Fn(&mut Keys<'_>, &GeneratorContext<'_>) -> Option<Arc<dyn Generator>> + Send + Sync + 'static,
    {
        self.plugin(GeneratorPlugin { type_name: type_name.to_owned(), factory: Arc::new(factory) })
    }
}

struct GeneratorPlugin<F> {
    type_name: String,
    factory: Arc<F>,
}

impl<F> Plugin for GeneratorPlugin<F>
where
    F: Fn(&mut Keys<'_>, &GeneratorContext<'_>) -> Option<Arc<dyn Generator>> + Send + Sync + 'static,
{
    fn build_server(&self, server: &mut ServerScope<'_>) {
        let factory = self.factory.clone();
        server.add_generator(&self.type_name, move |keys, context| factory(keys, context));
    }
}

#[cfg(test)]
mod tests {
    use std::sync::Mutex;

    use hylith_packs::form::between;
    use hylith_worldgen::Terrain;

    use super::*;

    #[test]
    fn a_worlds_config_names_an_added_generator_and_its_settings_are_checked() {
        let boot = |height: f64| {
            let dir = tempfile::tempdir().unwrap();
            let world = dir.path().join("universe/worlds/default");
            std::fs::create_dir_all(&world).unwrap();
            let config = serde_json::json!({"Seed": 7, "WorldGen": {"Type": "Hills", "Height": height}});
            std::fs::write(world.join("config.json"), config.to_string()).unwrap();
            let seen = Arc::new(Mutex::new(None));
            let seen_by_factory = seen.clone();
            let builder = ServerBuilder::new(dir.path()).first_backup(false).auth_mode(hylith_net::AuthMode::Insecure);
            let booted = builder
                .generator("Hills", move |keys, context| {
                    let height = keys.required("Height", between(0.0, 100.0), "how high the hills are")?;
                    *seen_by_factory.lock().unwrap() = Some((context.seed, height));
                    Some(Arc::new(Terrain::new(context.seed, context.content).unwrap()))
                })
                .boot();
            booted.map(|_| *seen.lock().unwrap()).map_err(|error| error.to_string())
        };
        assert_eq!(boot(40.0), Ok(Some((7, 40.0))));
        let error = boot(400.0).unwrap_err();
        assert!(error.contains("`WorldGen.Height` must be from 0 to 100"), "{error}");
    }
}
