//! Writes down what happens in an encounter: the timeline, and the frames of the replay.

use std::collections::BTreeSet;
use std::sync::Arc;

use bevy_ecs::prelude::*;
use hylith_combat::{Damage, Death, Health};
use hylith_ecs::{Raised, SystemSpec};
use hylith_npc::{Mind, Npc, Outcome, explain, watch};
use hylith_npc_assets::Role;
use hylith_npc_assets::tree::{Class, NodeId};
use hylith_physics::BoundingBox;
use hylith_server::{Plugin, WorldScope};
use hylith_world::{TICKS_PER_SECOND, Transform};
use serde::Serialize;

use super::coverage::Coverage;
use super::{Encounter, Encountered};

/// The most events that are kept.
const MAX_EVENTS: usize = 10_000;
/// The ticks from one frame of the replay to the next.
const FRAME_TICKS: u32 = 3;
/// The actions that only keep time, and would bury the others.
const SILENT_ACTIONS: [&str; 4] = ["Timeout", "Nothing", "Sequence", "Random"];

/// One line of the timeline.
#[derive(Clone, Debug, Serialize)]
pub(crate) struct Event {
    pub(crate) seconds: f64,
    /// The name of whom it is about.
    pub(crate) who: String,
    /// `state`, `motion`, `action`, `damage`, `death` or `gone`.
    pub(crate) kind: &'static str,
    pub(crate) text: String,
}

/// The NPC or its opponent.
#[derive(Clone, Debug, Default, Serialize)]
pub(crate) struct Participant {
    pub(crate) name: String,
    pub(crate) radius: f64,
    pub(crate) damage_taken: f32,
    /// Ten for each second, until it is gone.
    pub(crate) frames: Vec<Frame>,
}

/// A participant at one moment.
#[derive(Clone, Debug, Serialize)]
pub(crate) struct Frame {
    position: [f64; 3],
    yaw: f64,
    /// A player has none.
    #[serde(skip_serializing_if = "Option::is_none")]
    health: Option<[f32; 2]>,
    #[serde(skip_serializing_if = "String::is_empty")]
    state: String,
    /// The radii within which its sensors have looked.
    #[serde(skip_serializing_if = "Vec::is_empty")]
    ranges: Vec<f64>,
}

/// Listens for hits and deaths.
pub(super) struct Recorder;

#[derive(Resource, Default)]
struct Timeline {
    seconds: f64,
    events: Vec<Event>,
    left_out: usize,
    participants: Vec<(Entity, Participant)>,
}

pub(super) struct ArenaRecord {
    followed: [Followed; 2],
    coverage: Coverage,
}

/// What was last seen of a participant. Only changes are events.
struct Followed {
    entity: Entity,
    is_gone: bool,
    thought_tick: u64,
    state: String,
    motion: Option<String>,
    actions: BTreeSet<NodeId>,
}

impl Plugin for Recorder {
    fn build_world(&self, scope: &mut WorldScope<'_>) {
        scope.world_mut().init_resource::<Timeline>();
        scope.add_system(SystemSpec::on("arena::hit", on_damage).last());
        scope.add_system(SystemSpec::on("arena::died", |world, death: &mut Raised<Death>| {
            add(world, death.victim, "death", format!("dies of {} damage", death.cause));
        }));
    }
}

fn on_damage(world: &mut World, damage: &mut Raised<Damage>) {
    let source = damage.by.map(|by| format!(" from {}", name(world, by))).unwrap_or_default();
    add(world, damage.victim, "damage", format!("takes {} {} damage{source}", damage.amount, damage.cause));
    let participants = &mut world.resource_mut::<Timeline>().into_inner().participants;
    if let Some((_, victim)) = participants.iter_mut().find(|(entity, _)| *entity == damage.victim) {
        victim.damage_taken += damage.amount;
    }
}

fn name(world: &World, entity: Entity) -> String {
    match world.resource::<Timeline>().participants.iter().find(|(own, _)| *own == entity) {
        Some((_, participant)) => participant.name.clone(),
        None => world.get::<Npc>(entity).map_or("something".to_owned(), |npc| format!("a further {}", npc.role)),
    }
}

fn add(world: &mut World, about: Entity, kind: &'static str, text: String) {
    let who = name(world, about);
    let timeline = world.resource_mut::<Timeline>().into_inner();
    if timeline.events.len() < MAX_EVENTS {
        timeline.events.push(Event { seconds: timeline.seconds, who, kind, text });
    } else {
        timeline.left_out += 1;
    }
}

fn round(value: f64) -> f64 {
    (value * 100.0).round() / 100.0
}

impl ArenaRecord {
    /// The first of `entities` is the NPC of `role`.
    pub(super) fn start(world: &mut World, entities: [Entity; 2], role: Arc<Role>) -> Self {
        for (index, entity) in entities.into_iter().enumerate() {
            let name = match world.get::<Npc>(entity) {
                Some(npc) if index > 0 && npc.role == role.name => format!("{} 2", npc.role),
                Some(npc) => npc.role.clone(),
                None => "Player".to_owned(),
            };
            let radius = world.get::<BoundingBox>(entity).map_or(0.0, |bounds| round(bounds.max.x));
            world
                .resource_mut::<Timeline>()
                .participants
                .push((entity, Participant { name, radius, ..Default::default() }));
        }
        let followed = entities.map(|entity| {
            let (state, actions) = Default::default();
            Followed { entity, is_gone: false, thought_tick: 0, state, motion: None, actions }
        });
        let mut record = Self { followed, coverage: Coverage::new(role) };
        record.after_tick(world, 0);
        record
    }

    pub(super) fn before_tick(&self, world: &mut World, tick: u32) {
        world.resource_mut::<Timeline>().seconds = round(f64::from(tick) / f64::from(TICKS_PER_SECOND));
        for followed in &self.followed {
            watch(world, followed.entity);
        }
    }

    pub(super) fn after_tick(&mut self, world: &mut World, tick: u32) {
        for (index, followed) in self.followed.iter_mut().enumerate() {
            let Some(&place) = world.get::<Transform>(followed.entity) else {
                if !std::mem::replace(&mut followed.is_gone, true) {
                    add(world, followed.entity, "gone", "leaves the world".to_owned());
                }
                continue;
            };
            let (position, yaw) = (place.position.to_array().map(round), round(place.look.yaw.into()));
            let mut frame = Frame { position, yaw, health: None, state: String::new(), ranges: Vec::new() };
            if let Some(thought) = explain(world, followed.entity) {
                let mut events = followed.new_actions(world, (index == 0).then_some(&mut self.coverage));
                if thought.state != followed.state {
                    events.push(("state", thought.state.clone()));
                }
                if thought.body != followed.motion {
                    events.push(("motion", thought.body.clone().unwrap_or("none".to_owned())));
                }
                for (kind, text) in events {
                    add(world, followed.entity, kind, text);
                }
                frame.health = world.get::<Health>(followed.entity).map(|health| [health.value.round(), health.max]);
                frame.ranges = thought.ranges.iter().map(|range| round(range.radius)).collect();
                frame.ranges.sort_by(f64::total_cmp);
                frame.ranges.dedup();
                (frame.state, followed.state, followed.motion) = (thought.state.clone(), thought.state, thought.body);
            }
            if tick.is_multiple_of(FRAME_TICKS) {
                world.resource_mut::<Timeline>().participants[index].1.frames.push(frame);
            }
        }
    }

    pub(super) fn finish(self, world: &mut World, encounter: Encounter) -> Encountered {
        let timeline = std::mem::take(world.resource_mut::<Timeline>().into_inner());
        let (instructions_run, instructions) = self.coverage.counts();
        Encountered {
            encounter,
            participants: timeline.participants.into_iter().map(|(_, participant)| participant).collect(),
            timeline: timeline.events,
            events_left_out: timeline.left_out,
            instructions,
            instructions_run,
            never_ran: self.coverage.never_ran(),
            errors: Vec::new(),
            notes: Vec::new(),
        }
    }
}

impl Followed {
    /// The actions of a new thought that did not run in the one before.
    fn new_actions(&mut self, world: &World, coverage: Option<&mut Coverage>) -> Vec<(&'static str, String)> {
        let Some(mind) = world.get::<Mind>(self.entity) else { return Vec::new() };
        let Some(trace) = mind.trace().filter(|trace| trace.tick != self.thought_tick) else { return Vec::new() };
        self.thought_tick = trace.tick;
        // After the action `Role`, its thoughts are those of another tree.
        if let Some(coverage) = coverage.filter(|coverage| Arc::ptr_eq(&coverage.role, mind.role())) {
            coverage.note(trace);
        }
        let (before, mut events) = (std::mem::take(&mut self.actions), Vec::new());
        for step in trace.steps.iter().filter(|step| step.outcome == Outcome::Ran) {
            let node = &mind.role().tree().nodes[step.node as usize];
            if node.class == Class::Action && !SILENT_ACTIONS.contains(&node.label()) {
                self.actions.insert(step.node);
                if !before.contains(&step.node) {
                    let text = format!("{} {}", node.label(), step.actual);
                    events.push(("action", format!("{} ({})", text.trim_end(), node.place())));
                }
            }
        }
        events
    }
}
