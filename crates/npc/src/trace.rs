//! A record of one thought of an NPC: each part of its tree that was tried, and what came of it.
//!
//! The code that runs the tree writes it, so it cannot differ from what happened. An NPC has one only while it is
//! [watched](watch). For any other, each place that would write costs one test of a pointer.

use bevy_ecs::prelude::*;
use glam::DVec3;
use hylith_npc_assets::tree::NodeId;
use hylith_world::{TICKS_PER_SECOND, Tick};

use crate::Mind;

/// For how many ticks an NPC stays watched.
const WATCH_TICKS: u64 = 5 * TICKS_PER_SECOND as u64;
/// The most steps that are recorded of one thought.
const MAX_STEPS: usize = 2048;

/// The latest thought of a watched NPC.
#[derive(Debug, Default)]
pub struct Trace {
    /// The tick of the thought. It is 0 until the NPC has thought under watch.
    pub tick: u64,
    /// The parts that were tried, each before the parts in it.
    pub steps: Vec<TraceStep>,
    /// The circles within which sensors have looked: the middle, the radius and the sensor.
    pub ranges: Vec<(DVec3, f64, NodeId)>,
    pub(crate) watched_until: u64,
    /// The positions of the steps that have begun and not ended, the innermost last. A step beyond the limit has none.
    open: Vec<Option<usize>>,
}

/// One part of a tree, as it was tried.
#[derive(Clone, Debug, PartialEq)]
#[non_exhaustive]
pub struct TraceStep {
    /// The part, as a position in the tree's `nodes`.
    pub node: NodeId,
    /// How many steps it lies within.
    pub depth: usize,
    /// What came of it.
    pub outcome: Outcome,
    /// What a sensor or a filter wants.
    pub wanted: String,
    /// What it has found, or what an action or a motion has done.
    pub actual: String,
}

/// What came of trying a part of a tree.
#[derive(Clone, Copy, Debug, PartialEq, Eq, serde::Serialize)]
#[serde(rename_all = "snake_case")]
#[non_exhaustive]
pub enum Outcome {
    /// An instruction or a sensor has matched, or a filter has passed.
    Matched,
    /// It has not.
    Failed,
    /// An action or a motion has run.
    Ran,
    /// An action was not ready, or has run and is not done.
    Waiting,
    /// A motion did not run, because an earlier instruction holds the body or the head.
    Overruled,
}

/// Has an NPC record its thoughts for the next five seconds. It tells whether the entity is an NPC with a role.
pub fn watch(world: &mut World, npc: Entity) -> bool {
    let tick = world.resource::<Tick>().number;
    let Some(mut mind) = world.get_mut::<Mind>(npc) else { return false };
    mind.trace.get_or_insert_default().watched_until = tick + WATCH_TICKS;
    true
}

impl Mind {
    /// Its latest thought, if it is [watched](watch).
    pub fn trace(&self) -> Option<&Trace> {
        self.trace.as_deref()
    }
}

impl Outcome {
    pub(crate) fn of_test(has_passed: bool) -> Self {
        if has_passed { Self::Matched } else { Self::Failed }
    }
}

impl Trace {
    pub(crate) fn start(&mut self, tick: u64) {
        self.tick = tick;
        self.steps.clear();
        self.ranges.clear();
        self.open.clear();
    }

    pub(crate) fn begin(&mut self, node: NodeId) {
        if self.steps.len() >= MAX_STEPS {
            return self.open.push(None);
        }
        let (depth, wanted, actual) = (self.open.len(), String::new(), String::new());
        self.open.push(Some(self.steps.len()));
        self.steps.push(TraceStep { node, depth, outcome: Outcome::Failed, wanted, actual });
    }

    pub(crate) fn end(&mut self, outcome: Outcome) {
        if let Some(Some(position)) = self.open.pop() {
            self.steps[position].outcome = outcome;
        }
    }

    /// The innermost step that has not ended.
    pub(crate) fn current(&mut self) -> Option<&mut TraceStep> {
        self.steps.get_mut((*self.open.last()?)?)
    }
}
