//! The types of sensor, filter, action and motion that plugins add.

use std::collections::BTreeSet;
use std::sync::Arc;

use bevy_ecs::prelude::*;
use glam::DVec3;
use hylith_npc_assets::Role;
use hylith_npc_assets::tree::Class;
use parking_lot::Mutex;
use rustc_hash::FxHashMap;

/// The most problems that are reported, so that no pack can fill the log or the memory with them.
const MAX_REPORTED: usize = 4096;
/// What tells a fault from an unknown type among the reported problems.
const FAULT: &str = "fault ";

/// A plugin's code for one type.
pub(crate) type Handler<T> = Arc<dyn Fn(&mut World, &BehaviourCall<'_>) -> T + Send + Sync>;

/// The types that plugins have added to a world's NPCs. Hylith's own types cannot be replaced.
///
/// A type that nothing supplies is reported once. As a sensor or a filter it does not match, and as an action or a
/// motion it does nothing. The same goes for a handler that panics.
#[derive(Resource, Clone, Default)]
pub struct BehaviourTypes {
    handlers: Arc<Handlers>,
    reported: Reported,
}

/// What has been logged. All worlds of a server share it.
#[derive(Clone, Default)]
pub(crate) struct Reported(Arc<Mutex<BTreeSet<String>>>);

#[derive(Clone, Default)]
struct Handlers {
    sensors: FxHashMap<String, Handler<Option<Match>>>,
    filters: FxHashMap<String, Handler<bool>>,
    actions: FxHashMap<String, Handler<bool>>,
    motions: FxHashMap<String, Handler<Option<DVec3>>>,
}

/// What the handler of a plugin's type is called with.
#[derive(Clone, Copy, Debug)]
#[non_exhaustive]
pub struct BehaviourCall<'a> {
    /// The NPC that is thinking.
    pub npc: Entity,
    /// The part's keys, with every `Compute` evaluated.
    pub keys: &'a serde_json::Value,
    /// What the instruction's sensor has given. For a filter it is the entity to test.
    pub target: Option<Target>,
    /// In an `InteractionInstruction`, the player for whom that is run.
    pub player: Option<Entity>,
    /// The seconds since the NPC last thought.
    pub seconds: f64,
}

/// An entity, or just a place.
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct Target {
    /// The entity, if it is one.
    pub entity: Option<Entity>,
    /// Where it is.
    pub position: DVec3,
}

/// What a plugin's sensor gives when it matches.
#[derive(Clone, Copy, Debug, Default, PartialEq)]
pub struct Match {
    /// The target for its instruction's actions and motions, if it has one.
    pub target: Option<Target>,
}

impl BehaviourTypes {
    pub(crate) fn new(reported: Reported) -> Self {
        Self { handlers: Arc::default(), reported }
    }

    /// Adds a type of sensor. Its handler gives `None` if it does not match.
    pub fn add_sensor(
        &mut self,
        name: &str,
        handler: impl Fn(&mut World, &BehaviourCall<'_>) -> Option<Match> + Send + Sync + 'static,
    ) {
        Arc::make_mut(&mut self.handlers).sensors.insert(name.to_owned(), Arc::new(handler));
    }

    /// Adds a type of filter. Its handler tells whether the call's target passes.
    pub fn add_filter(
        &mut self,
        name: &str,
        handler: impl Fn(&mut World, &BehaviourCall<'_>) -> bool + Send + Sync + 'static,
    ) {
        Arc::make_mut(&mut self.handlers).filters.insert(name.to_owned(), Arc::new(handler));
    }

    /// Adds a type of action. Its handler tells whether it is done, so that a blocking list can go on.
    pub fn add_action(
        &mut self,
        name: &str,
        handler: impl Fn(&mut World, &BehaviourCall<'_>) -> bool + Send + Sync + 'static,
    ) {
        Arc::make_mut(&mut self.handlers).actions.insert(name.to_owned(), Arc::new(handler));
    }

    /// Adds a type of motion, for the body and the head alike. Its handler gives the direction to go or to look in, or
    /// `None` once it has finished. For the body, the direction's length is the share of the top speed.
    pub fn add_motion(
        &mut self,
        name: &str,
        handler: impl Fn(&mut World, &BehaviourCall<'_>) -> Option<DVec3> + Send + Sync + 'static,
    ) {
        Arc::make_mut(&mut self.handlers).motions.insert(name.to_owned(), Arc::new(handler));
    }

    /// Removes the types of every class that have this name.
    pub fn remove(&mut self, name: &str) {
        let Handlers { sensors, filters, actions, motions } = Arc::make_mut(&mut self.handlers);
        _ = (sensors.remove(name), filters.remove(name), actions.remove(name), motions.remove(name));
    }

    /// Whether a plugin has added a type.
    pub fn has(&self, class: Class, name: &str) -> bool {
        match class {
            Class::Instruction => false,
            Class::Sensor => self.sensor(name).is_some(),
            Class::Filter => self.filter(name).is_some(),
            Class::Action => self.action(name).is_some(),
            Class::BodyMotion | Class::HeadMotion => self.motion(name).is_some(),
        }
    }

    /// The faults in plugins' handlers or in Hylith's own code that NPCs have met, each once.
    pub fn faults(&self) -> Vec<String> {
        let reported = self.reported.0.lock();
        reported.iter().filter_map(|problem| problem.strip_prefix(FAULT)).map(str::to_owned).collect()
    }

    pub(crate) fn sensor(&self, name: &str) -> Option<&Handler<Option<Match>>> {
        self.handlers.sensors.get(name)
    }

    pub(crate) fn filter(&self, name: &str) -> Option<&Handler<bool>> {
        self.handlers.filters.get(name)
    }

    pub(crate) fn action(&self, name: &str) -> Option<&Handler<bool>> {
        self.handlers.actions.get(name)
    }

    pub(crate) fn motion(&self, name: &str) -> Option<&Handler<Option<DVec3>>> {
        self.handlers.motions.get(name)
    }

    /// Logs each type in a role that nothing supplies, unless it has been logged.
    pub(crate) fn report_unknown(&self, role: &Role) {
        let tree = role.tree();
        for node in tree.plugin_nodes.iter().map(|&id| &tree.nodes[id as usize]) {
            let (class, name) = (node.class.name(), node.label());
            if !self.has(node.class, name) && self.is_new(format!("{class} {name}")) {
                let effect =
                    if matches!(node.class, Class::Sensor | Class::Filter) { "never matches" } else { "does nothing" };
                tracing::warn!(
                    "Nothing supplies the {class} {name:?} ({}, in the role {}), so it {effect}.",
                    node.place().escape_debug(),
                    role.name.escape_debug()
                );
            }
        }
    }

    pub(crate) fn report_once(&self, problem: String) {
        if self.is_new(format!("{FAULT}{problem}")) {
            tracing::error!("{}", problem.escape_debug());
        }
    }

    fn is_new(&self, problem: String) -> bool {
        let mut reported = self.reported.0.lock();
        reported.len() < MAX_REPORTED && reported.insert(problem)
    }
}
