//! Says why an NPC does what it does, from the [trace](crate::Trace) of its latest thought.

use std::fmt::Write;

use bevy_ecs::prelude::*;
use hylith_npc_assets::tree::{Class, NodeId, TimerState, Tree};
use hylith_world::{Chunks, EntityUuid, Transform, WorldSettings};
use serde::Serialize;

use crate::memory::{Holder, Memory};
use crate::riding::Ridden;
use crate::think::name_of;
use crate::{Leaving, Mind, Outcome, Scripted};

/// The most missing assets and mistakes that an explanation lists.
const MAX_PROBLEMS: usize = 12;

/// What an NPC remembers, and what it has tried in its latest thought.
#[derive(Clone, Debug, Serialize)]
#[non_exhaustive]
pub struct Explanation {
    /// The id of its role.
    pub role: String,
    /// Its UUID.
    pub uuid: String,
    /// Where its feet are.
    pub position: [f64; 3],
    /// Its state and its sub-state, as `Main.Sub`.
    pub state: String,
    /// Why it does not run its instructions, if it does not.
    pub halted: Option<&'static str>,
    /// Each target slot that is filled, with who is in it.
    pub targets: Vec<(String, String)>,
    /// Each timer that has been started, with its state and its value.
    pub timers: Vec<(String, String)>,
    /// The flags that are set.
    pub flags: Vec<String>,
    /// The motion that holds its body, with its file and line.
    pub body: Option<String>,
    /// The same for its head.
    pub head: Option<String>,
    /// The waypoints that it has yet to pass.
    pub path: Vec<[f64; 3]>,
    /// The circles within which its sensors have looked.
    pub ranges: Vec<SensorRange>,
    /// The tick of the thought. It is 0 until the NPC has thought while [watched](crate::watch).
    pub tick: u64,
    /// The parts of its tree that were tried, each before the parts in it.
    pub steps: Vec<ExplainedStep>,
    /// The mistakes in its role, and the assets that it names and no pack has.
    pub problems: Vec<String>,
}

/// A circle within which a sensor has looked.
#[derive(Clone, Debug, Serialize)]
#[non_exhaustive]
pub struct SensorRange {
    /// The sensor's `Type`.
    pub sensor: String,
    /// The circle's middle.
    pub centre: [f64; 3],
    /// Its radius.
    pub radius: f64,
}

/// One part of a tree, as it was tried.
#[derive(Clone, Debug, Serialize)]
#[non_exhaustive]
pub struct ExplainedStep {
    /// How many steps it lies within.
    pub depth: usize,
    /// Its class, such as `sensor`.
    pub class: &'static str,
    /// Its `Type`, or an instruction's name.
    pub label: String,
    /// Its file and line.
    pub place: String,
    /// What came of it.
    pub outcome: Outcome,
    /// What a sensor or a filter wants.
    pub wanted: String,
    /// What it has found, or what an action or a motion has done.
    pub actual: String,
}

/// Explains an NPC. It has steps only once it has thought while [watched](crate::watch).
pub fn explain(world: &World, npc: Entity) -> Option<Explanation> {
    let entity = world.get_entity(npc).ok()?;
    let (mind, &Transform { position, .. }) = entity.get_components::<(&Mind, &Transform)>().ok()?;
    let (tree, memory, content) = (mind.role().tree(), &*mind.memory, world.resource::<Chunks>().content());
    let describe = |target: Entity| {
        let distance = world.get::<Transform>(target).map_or(0.0, |own| own.position.distance(position));
        format!("{} at {distance:.1}", name_of(world, target))
    };
    let targets = tree
        .target_slots
        .iter()
        .zip(&memory.slots)
        .filter_map(|(name, own)| Some((name.to_owned(), describe((*own)?))));
    let started = tree.timers.iter().zip(&memory.timers).filter(|(_, timer)| timer.rate > 0.0);
    let timers = started.map(|(name, timer)| match timer.state {
        TimerState::Stopped => (name.to_owned(), "stopped".to_owned()),
        state => (name.to_owned(), format!("{state:?}, {:.1} left", timer.value).to_lowercase()),
    });
    let missing = tree.missing_assets(&content).map(|used| format!("no pack has the {} {}", used.kind.name, used.id()));
    let mut problems: Vec<_> = tree.faults.iter().cloned().chain(missing).collect();
    problems.sort_unstable();
    problems.dedup();
    problems.truncate(MAX_PROBLEMS);
    let (steps, ranges) = mind.trace().map_or((&[][..], &[][..]), |trace| (&trace.steps, &trace.ranges));
    let node = |id: NodeId| &tree.nodes[id as usize];
    Some(Explanation {
        role: mind.role().name.clone(),
        uuid: entity.get::<EntityUuid>().map(|uuid| uuid.0.to_string()).unwrap_or_default(),
        position: position.to_array(),
        state: tree.state_name(memory.state.main, Some(memory.state.sub)),
        halted: reason_for_halt(world, entity, memory, tree),
        targets: targets.collect(),
        timers: timers.collect(),
        flags: tree
            .flags
            .iter()
            .zip(&memory.flags)
            .filter(|(_, is_set)| **is_set)
            .map(|(name, _)| name.to_owned())
            .collect(),
        body: held_by(tree, memory.body_holder, Class::BodyMotion),
        head: held_by(tree, memory.head_holder, Class::HeadMotion),
        path: memory.navigator.waypoints().iter().map(|waypoint| waypoint.to_array()).collect(),
        ranges: Vec::from_iter(ranges.iter().map(|&(centre, radius, id)| SensorRange {
            sensor: node(id).label().to_owned(),
            centre: centre.to_array(),
            radius,
        })),
        tick: mind.trace().map_or(0, |trace| trace.tick),
        steps: Vec::from_iter(steps.iter().map(|step| ExplainedStep {
            depth: step.depth,
            class: node(step.node).class.name(),
            label: node(step.node).label().to_owned(),
            place: node(step.node).place(),
            outcome: step.outcome,
            wanted: step.wanted.clone(),
            actual: step.actual.clone(),
        })),
        problems,
    })
}

fn reason_for_halt(world: &World, npc: EntityRef<'_>, memory: &Memory, tree: &Tree) -> Option<&'static str> {
    let switches = world.resource::<WorldSettings>().switches;
    let reasons = [
        (!switches.is_ticking, "the world does not tick"),
        (switches.is_all_npc_frozen, "`IsAllNPCFrozen` is set"),
        (npc.contains::<Scripted>(), "it is frozen, or a plugin steers it"),
        (npc.contains::<Ridden>(), "it is being ridden"),
        (npc.contains::<Leaving>(), "it is dying or despawning"),
        (!memory.has_reached(memory.locked_until), "it is new, and its `SpawnLockTime` is running"),
        (tree.instructions.is_empty(), "its role has no `Instructions`"),
    ];
    reasons.into_iter().find(|&(holds, _)| holds).map(|(_, reason)| reason)
}

fn held_by(tree: &Tree, holder: Option<Holder>, class: Class) -> Option<String> {
    let Holder { id, end, .. } = holder?;
    let motion = tree.nodes.get(id as usize..end as usize)?.iter().find(|node| node.class == class)?;
    Some(format!("{} ({})", motion.label(), motion.place()))
}

impl Explanation {
    /// The explanation as lines of text. An instruction shares its line with its sensor.
    pub fn lines(&self) -> Vec<String> {
        let [x, y, z] = self.position;
        let mut lines =
            vec![format!("{} {} at {x:.1} {y:.1} {z:.1}, in the state {}", self.role, self.uuid, self.state)];
        lines.extend(self.halted.map(|reason| format!("It does not run its instructions: {reason}.")));
        let pairs =
            |pairs: &[(String, String)]| Vec::from_iter(pairs.iter().map(|(name, value)| format!("{name} = {value}")));
        for (title, entries) in
            [("Targets", pairs(&self.targets)), ("Timers", pairs(&self.timers)), ("Flags", self.flags.clone())]
        {
            if !entries.is_empty() {
                lines.push(format!("{title}: {}", entries.join("; ")));
            }
        }
        let [body, head] =
            [&self.body, &self.head].map(|holder| holder.as_deref().unwrap_or("no instruction holds it"));
        lines.push(format!("Body: {body}. Head: {head}."));
        let (mut steps, mut indents) = (self.steps.iter().peekable(), vec![0]);
        while let Some(step) = steps.next() {
            indents.truncate(step.depth + 1);
            let indent = indents.last().copied().unwrap_or(0);
            let mut line = format!("{:indent$}{}", "", step.mark());
            let sensor =
                steps.next_if(|next| step.class == "instruction" && next.class == "sensor" && next.depth > step.depth);
            if step.class == "instruction" || step.depth == 0 {
                line += &format!(" {}", step.place);
            }
            for part in [Some(step), sensor].into_iter().flatten() {
                part.describe_to(&mut line);
            }
            // What is within the sensor stands at the same depth as what is within the instruction.
            indents.extend([indent + 2; 2]);
            lines.push(line);
        }
        lines.extend(self.problems.iter().map(|problem| format!("Problem: {problem}")));
        lines
    }
}

impl ExplainedStep {
    fn mark(&self) -> &'static str {
        match self.outcome {
            Outcome::Matched => "ok  ",
            Outcome::Failed => "no  ",
            Outcome::Ran => "ran ",
            Outcome::Waiting => "wait",
            Outcome::Overruled => "lost",
        }
    }

    fn describe_to(&self, line: &mut String) {
        _ = match (&*self.label, &*self.wanted, &*self.actual) {
            ("", "", "") => Ok(()),
            ("", "", actual) => write!(line, " {actual};"),
            (label, "", "") => write!(line, " {label}"),
            (label, "", actual) => write!(line, " {label}: {actual}"),
            (label, wanted, actual) => write!(line, " {label}: wants {wanted}; has {actual}"),
        };
    }
}
