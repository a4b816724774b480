//! Runs NPCs' trees.
//!
//! One *thought* is one pass over an NPC's tree: its sensors are tested, its actions run, and its motions give the
//! steering for the body. The game has every NPC think in every tick. Here an NPC that is far from all players thinks
//! less often, as clients are also told of it less often. That must not change what it does, so it still thinks in the
//! very tick in which a timer or a `Timeout` ends, and in the tick after anything has changed: its state, its place in a
//! blocking list, or what has happened to it. Only its sensors notice the world a little later.
//!
//! At any distance an NPC thinks still less often while it is *calm*: it stands or wanders, and is not fighting.
//! Its body then makes several moves under one steering, so that it walks as smoothly as before.
//!
//! A [`Thinker`] has the whole world, since an action takes hold at once. The NPC's memory is moved into it for that
//! time, and is put back whenever other code is to run.

mod actions;
mod aim;
mod attack;
mod belongings;
mod blocks;
mod combat;
mod filters;
mod head;
mod instructions;
mod life;
mod looks;
mod motions;
mod navigation;
mod nearby;
mod positioning;
mod sensors;
mod separation;
mod social;
mod thinker;
mod utility;
mod wander;

use std::sync::Arc;

pub(crate) use attack::AttackMemory;
use bevy_ecs::prelude::*;
pub(crate) use blocks::{FoundBlock, note_waypoint};
pub(crate) use combat::CombatMemory;
use fastrand::Rng;
pub(crate) use head::HeadProgress;
use hylith_combat::Dead;
use hylith_ecs::{Delta, contain};
use hylith_play::PlayerIndex;
use hylith_world::{Chunks, TICK, Tick, Transform, WorldRng, WorldSettings};
pub(crate) use life::PendingSpawn;
pub use life::{BeaconRequested, MarkersRequested};
pub(crate) use looks::Interactable;
pub(crate) use motions::BodyProgress;
pub(crate) use navigation::{Navigator, Progress};
pub(crate) use nearby::Neighbours;
pub(crate) use thinker::name_of;
use thinker::{Sensed, Shared, Thinker};

use crate::memory::{Memory, ROUNDING};
use crate::riding::Ridden;
use crate::spatial::SharedSpatialIndex;
use crate::{BehaviourTypes, Body, Leaving, Mind, Scripted};

/// Beyond each of these distances from the nearest player, an NPC thinks half as often.
const DISTANCE_BANDS: [f64; 3] = [20.0, 44.0, 84.0];
/// The ticks from one thought of a calm NPC to the next, within the first of those distances and beyond each.
const CALM_TICKS: [u32; 4] = [4, 8, 16, 16];
/// The seconds after which an NPC measures that distance again.
const DISTANCE_SECONDS: f64 = 0.5;
/// The seconds for which an NPC rests after a fault in Hylith's own code.
const FAULT_PAUSE: f64 = 5.0;

type Roll = (Entity, &'static mut Mind, &'static Transform, Has<Dead>, Has<Leaving>, Has<Scripted>, Has<Ridden>);
type Own = (&'static mut Mind, &'static Transform, Option<&'static mut Body>);

pub(crate) fn think(world: &mut World, roll: &mut QueryState<Roll>, own: &mut QueryState<Own>) {
    if world.resource::<WorldSettings>().switches.is_all_npc_frozen {
        return;
    }
    let due = index_and_schedule(world, roll);
    let (content, index) = (world.resource::<Chunks>().content(), world.resource::<SharedSpatialIndex>().0.clone());
    let (types, tick) = (world.resource::<BehaviourTypes>().clone(), world.resource::<Tick>().number);
    let mut rng = world.resource_mut::<WorldRng>().0.fork();
    let shared = Shared { content: &content, index: &index, types: &types };
    let mut spare = Box::<Memory>::default();
    for (_, entity, is_dead) in due {
        spare = think_once(world, own, (shared, &mut rng, tick), (entity, is_dead), spare);
    }
}

/// Builds the spatial index, and gives the NPCs that think in this tick, each with its role's index and whether it is dead.
/// Those of one role come in a row, so that its tree stays in the processor's cache.
fn index_and_schedule(world: &mut World, roll: &mut QueryState<Roll>) -> Vec<(u32, Entity, bool)> {
    let seconds = world.resource::<Delta>().0.as_secs_f64();
    world.resource_scope(|world, mut shared: Mut<SharedSpatialIndex>| {
        let (index, mut due) = (Arc::make_mut(&mut shared.0), Vec::new());
        index.clear();
        // Only NPCs look players up here.
        let has_npcs = roll.iter(world).next().is_some();
        for player in world.resource::<PlayerIndex>().all().iter().filter(|player| has_npcs && player.is_perceptible) {
            index.add_player(player.entity, player.position, seconds);
        }
        for (entity, mind, transform, is_dead, is_leaving, is_scripted, is_ridden) in roll.iter_mut(world) {
            let mind = mind.into_inner();
            if !is_dead {
                index.add_npc(entity, transform.position, mind.role().index);
            }
            if is_scripted || is_ridden || is_leaving && !is_dead {
                continue;
            }
            mind.schedule.waited += seconds;
            if mind.schedule.waited + ROUNDING >= mind.schedule.pause {
                due.push((mind.role().index, entity, is_dead));
            }
        }
        index.finish();
        due.sort_by_key(|&(role, ..)| role);
        due
    })
}

/// `spare` takes the place of the NPC's memory meanwhile, and is given back.
fn think_once(
    world: &mut World,
    own: &mut QueryState<Own>,
    (shared, rng, tick): (Shared<'_>, &mut Rng, u64),
    (entity, is_dead): (Entity, bool),
    spare: Box<Memory>,
) -> Box<Memory> {
    let Ok((mind, &place, body)) = own.get_mut(world, entity) else { return spare };
    let (mind, body) = (mind.into_inner(), body.map(|body| body.state));
    let (role, memory, mut schedule) = (mind.role().clone(), std::mem::replace(&mut mind.memory, spare), mind.schedule);
    let mut trace = mind.trace.take().filter(|trace| trace.watched_until >= tick);
    let seconds = std::mem::take(&mut schedule.waited);
    // From here on, a pause of 0 means that something has woken it while it thought.
    (mind.schedule.waited, mind.schedule.pause) = (0.0, f64::INFINITY);
    if let Some(trace) = &mut trace {
        trace.start(tick);
    }
    let is_first_thought = !std::mem::replace(&mut schedule.has_thought, true);
    if is_first_thought {
        shared.types.report_unknown(&role);
    }
    schedule.band_age -= seconds;
    if schedule.band_age <= 0.0 {
        schedule.band_age = DISTANCE_SECONDS * (0.5 + rng.f64());
        schedule.band = band(world.resource(), &place);
    }
    // The first pause is cut by a random share, so that NPCs that were loaded together do not all think in the same tick.
    let share = if is_first_thought { rng.f64() } else { 1.0 };

    let mut thinker = Thinker::new(world, shared, rng, (entity, &role, memory), (place, body, seconds));
    (thinker.trace, thinker.pause) = (trace, f64::INFINITY);
    let outcome = contain(|| thinker.think(is_dead));
    let is_standing = outcome.as_ref().is_ok_and(|(steering, _)| steering.direction == glam::DVec3::ZERO);
    let is_calm = thinker.holds_memory && is_calm(&thinker, is_standing, schedule.band);
    let interval = match schedule.band {
        None | Some(0) => 0.0,
        Some(band) => (TICK * (1 << band)).as_secs_f64(),
    };
    let longest_pause = match schedule.band {
        Some(band) if is_calm => (TICK * CALM_TICKS[usize::from(band)]).as_secs_f64(),
        _ => interval,
    };
    let Thinker { mut memory, trace, pause, holds_memory, .. } = thinker;
    let Ok((mind, _, body)) = own.get_mut(world, entity) else { return Box::default() };
    let mind = mind.into_inner();
    if holds_memory {
        std::mem::swap(&mut mind.memory, &mut memory);
    }
    schedule.pause = pause.min(longest_pause * share).min(mind.schedule.pause);
    let next_thought = mind.memory.now + schedule.pause;
    mind.memory.neighbours.iter_mut().for_each(|list| list.free_if_expired_at(next_thought));
    match (outcome, body) {
        (Ok((steering, gaze)), Some(mut body)) => body.steer(steering, gaze, schedule.pause, interval),
        (Ok(_), None) => {}
        (Err(cause), _) => {
            shared.types.report_once(format!(
                "An NPC of the role {} has failed to think ({cause}), and stands still.",
                role.name
            ));
            schedule.pause = FAULT_PAUSE;
        }
    }
    (mind.schedule, mind.trace) = (schedule, trace);
    memory
}

/// Whether it stands or wanders, and has no target. Away from the players it may also have one that it only watches.
fn is_calm(Thinker { memory, index, .. }: &Thinker<'_>, is_standing: bool, band: Option<u8>) -> bool {
    let is_idle = is_standing || matches!(memory.body_progress, BodyProgress::Wandering(_));
    let is_fighting = memory.attack.as_ref().is_some_and(|attack| attack.is_in_use(memory.now));
    let is_watched_npc = |&target: &Entity| {
        band > Some(0) && !is_fighting && index.get(target).is_some_and(|creature| creature.role.is_some())
    };
    is_idle && memory.transition.is_none() && memory.slots.iter().flatten().all(is_watched_npc)
}

/// Beyond how many of [`DISTANCE_BANDS`] the nearest player is from a place, if the world has any.
fn band(players: &PlayerIndex, place: &Transform) -> Option<u8> {
    if players.all().is_empty() {
        return None;
    }
    let near = players.within(place.position, DISTANCE_BANDS[DISTANCE_BANDS.len() - 1]);
    let nearest = near.map(|player| player.position.distance_squared(place.position)).fold(f64::INFINITY, f64::min);
    Some(DISTANCE_BANDS.iter().filter(|&&band| nearest > band * band).count() as u8)
}
