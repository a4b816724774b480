//! Runs chains. A *chain* is one run of a root, such as one swing of a sword.
//!
//! A player's client runs each chain first and shows its result at once. The server runs the same operations a little
//! later, and only its run has effects. Each side sends the other a *record* of every step. Where a step depends on the
//! player, as a charge does, the server waits for the client's record, checks it, and follows it. For an NPC there is
//! no client, and each type of step works out that part itself.
//!
//! The server is always behind the client by the latency, and must not fall further behind while a button is held. A
//! step can end only in a tick, so each would lose part of one. Therefore a step's time counts from the exact moment at
//! which the one before was due to end, and a chain's likewise. The game calls this the *carry*.
//!
//! `runner` has all of one entity's chains, `start` decides whether one may begin, `chain` ticks it, and `receive`
//! takes in the client's records. What each type of step does is in `crate::types`.

mod chain;
mod context;
mod cooldowns;
mod outbox;
mod receive;
mod rules;
mod runner;
mod start;
mod step;

use bevy_ecs::prelude::*;
pub use context::Context;
pub(crate) use context::{Held, Victim};
use hylith_content::Root;
use hylith_protocol::AnyPacket;
use hylith_protocol::packets::InteractionType;
use hylith_server::{Server, Session};
use hylith_world::{TICK, Tick};
use runner::{Runner, Turn};
pub use start::ChainStart;
pub use step::Step;
pub(crate) use step::{Flow, ForkKind};

use crate::InteractionTypes;

/// How many starts may be asked for in one tick, in a whole world. Further ones are dropped.
const MAX_REQUESTS: usize = 65_536;

/// An entity's chains and cooldowns. They are taken out while they run, since that needs the whole world.
#[derive(Component, Default)]
pub(crate) struct Chains(Option<Box<Runner>>);

/// What has become of a world's chains since it was opened.
#[derive(Resource, Clone, Copy, Debug, Default, PartialEq, Eq)]
#[non_exhaustive]
pub struct ChainCounts {
    /// How many have started, without their forks.
    pub started: u64,
    /// How many chains and forks were refused or cancelled.
    pub cancelled: u64,
    /// How often a client has reported another step than the server's.
    pub desyncs: u64,
}

/// One of the [`running_chains`].
#[derive(Clone, Copy, Debug)]
#[non_exhaustive]
pub struct RunningChain<'a> {
    /// Its type.
    pub kind: InteractionType,
    /// The root at which it started.
    pub root: &'a Root,
    /// The seconds for which it has run.
    pub seconds: f64,
}

/// What other code has asked for. It may ask in the middle of a step, when the chains cannot be reached.
#[derive(Resource, Default)]
struct Requests {
    starts: Vec<(Entity, ChainStart)>,
    cancels: Vec<(Entity, ChainFilter)>,
}

/// Picks chains by their type and the tags of their first root.
type ChainFilter = Box<dyn Fn(InteractionType, &[String]) -> bool + Send + Sync>;

/// The seconds for which the world has run.
#[derive(Resource, Default)]
struct Clock(f64);

pub(crate) fn register(world: &mut World) {
    world.insert_resource(Requests::default());
    world.insert_resource(ChainCounts::default());
    world.insert_resource(Clock::default());
}

/// Starts a chain of an entity's in the next tick. It is dropped if its root is on cooldown.
pub fn start_chain(world: &mut World, owner: Entity, start: ChainStart) {
    if let Some(mut requests) = world.get_resource_mut::<Requests>()
        && requests.starts.len() < MAX_REQUESTS
    {
        requests.starts.push((owner, start));
    }
}

/// Whether a chain started now would be dropped because of its cooldown. This is much cheaper than [`start_chain`].
pub(crate) fn is_cooling_down(world: &World, owner: Entity, root: &Root) -> bool {
    let Some(Chains(Some(runner))) = world.get(owner) else { return false };
    let next_tick = world.resource::<Clock>().0 + TICK.as_secs_f64();
    runner.memory.cooldowns.has_time_left(root, start::game_mode(world, owner), next_tick)
}

/// Cancels those of an entity's chains that `filter` picks by their type and their root's tags, before they run again.
pub fn cancel_chains(
    world: &mut World,
    owner: Entity,
    filter: impl Fn(InteractionType, &[String]) -> bool + Send + Sync + 'static,
) {
    if let Some(mut requests) = world.get_resource_mut::<Requests>() {
        requests.cancels.push((owner, Box::new(filter)));
    }
}

impl Chains {
    /// Whether there is a chain of a type, for the item in a slot, that has not ended.
    pub(crate) fn is_running(&self, kind: InteractionType, slot: u16) -> bool {
        self.0.as_ref().is_some_and(|runner| runner.is_running(kind, slot))
    }
}

/// The chains of an entity that have not ended, without their forks. There are none while they are being run.
pub fn running_chains(world: &World, owner: Entity) -> impl Iterator<Item = RunningChain<'_>> {
    let runner = world.get::<Chains>(owner).and_then(|chains| chains.0.as_deref());
    let chains = runner.into_iter().flat_map(|runner| &runner.chains);
    chains.filter_map(|chain| chain.summary(world.resource::<Clock>().0))
}

pub(crate) fn on_updates(world: &mut World, player: Entity, packet: AnyPacket) {
    if let (AnyPacket::SyncInteractionChains(packet), Some(mut chains)) = (packet, world.get_mut::<Chains>(player)) {
        chains.0.get_or_insert_default().inbox.extend(packet.updates);
    }
}

pub(crate) fn run(world: &mut World, owners: &mut QueryState<(Entity, &Chains)>) {
    let elapsed = world.resource::<Tick>().elapsed.as_secs_f64();
    world.resource_mut::<Clock>().0 += elapsed;
    apply_cancels(world);
    for (owner, start) in std::mem::take(&mut world.resource_mut::<Requests>().starts) {
        if let Ok(mut owner) = world.get_entity_mut(owner) {
            owner.entry::<Chains>().or_default().get_mut().0.get_or_insert_default().requested.push(start);
        }
    }

    let (content, types) = (world.resource::<Server>().content(), world.resource::<InteractionTypes>().clone());
    let turn = &mut Turn::new(&content, &types, world.resource::<Clock>().0, elapsed);
    let has_work = |(_, chains): &(Entity, &Chains)| chains.0.as_ref().is_some_and(|runner| !runner.is_idle());
    for owner in owners.iter(world).filter(has_work).map(|(owner, _)| owner).collect::<Vec<_>>() {
        with_runner(world, owner, |world, runner| runner.tick(world, owner, turn));
        // A step may have killed or interrupted someone whose turn is yet to come.
        apply_cancels(world);
    }
}

fn apply_cancels(world: &mut World) {
    for (owner, filter) in std::mem::take(&mut world.resource_mut::<Requests>().cancels) {
        with_runner(world, owner, |world, runner| runner.cancel_matching(world, owner, &filter));
    }
}

fn with_runner(world: &mut World, owner: Entity, work: impl FnOnce(&mut World, &mut Runner)) {
    let Some(mut runner) = world.get_mut::<Chains>(owner).and_then(|mut chains| chains.0.take()) else { return };
    work(world, &mut runner);
    // A player soon starts another chain, but most NPCs fight only now and then.
    if runner.is_idle() && world.get::<Session>(owner).is_none() {
        (runner.chains, runner.requested) = Default::default();
    }
    if let Some(mut chains) = world.get_mut::<Chains>(owner) {
        chains.0 = Some(runner);
    }
}
