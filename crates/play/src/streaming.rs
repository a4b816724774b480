//! Sends each player the columns round them, nearest first and no faster than a client can take them.

use std::collections::VecDeque;
use std::net::IpAddr;
use std::sync::LazyLock;

use bevy_ecs::prelude::*;
use hylith_content::PlaceholderMark;
use hylith_net::{Client, Link, TokenBucket};
use hylith_protocol::Channel;
use hylith_protocol::packets::{SetAbsentChunks, UnloadChunks, ViewRadius};
use hylith_replication::FairShare;
use hylith_server::{Config, Server, Session};
use hylith_voxel::{ChunkPos, Column, SECTIONS, wire};
use hylith_world::{Chunks, ColumnStatus, TICKS_PER_SECOND, Tick, Transform};
use rustc_hash::FxHashMap;

use crate::Strain;
use crate::player::{Player, Stage};
use crate::view_index::ViewIndex;

/// The view radius, in chunks, of a client that states none.
const DEFAULT_RADIUS: u8 = 6;
/// The smallest view radius.
pub(crate) const MIN_RADIUS: u8 = 2;
/// The largest.
const MAX_RADIUS: i32 = 32;
/// The most columns that one player is sent in a tick. The game freezes on much more than 40 sections.
const MAX_COLUMNS_PER_PLAYER: usize = 4;
/// The columns that all players together are sent in a tick, so that many joins do not delay everyone's packets.
const MAX_COLUMNS_PER_TICK: u64 = 48;
/// Under [`Strain`], the columns that all players together may have loaded or generated in a tick, beside those that
/// touch their own.
const MAX_LOADS_UNDER_STRAIN: u64 = 1;
/// The columns within this many of a player tick.
const TICKING_RADIUS: u64 = 8;
/// The ticks between two activations of those, each of which lasts 7.5 seconds.
const ACTIVATION_TICKS: u64 = 3 * TICKS_PER_SECOND as u64;
/// How many of one player's columns may be loading at once.
const LOOK_AHEAD: usize = 8;

/// Every column within the greatest radius, as an offset, nearest first.
static NEAREST_FIRST: LazyLock<Vec<(i32, i32)>> = LazyLock::new(|| {
    let side = || -MAX_RADIUS..=MAX_RADIUS;
    let mut offsets: Vec<_> = side().flat_map(|x| side().map(move |z| (x, z))).collect();
    offsets.sort_by_key(|(x, z)| x * x + z * z);
    offsets
});

/// The columns that one client has or is about to get. Each is held in the world's [`Chunks`].
#[derive(Component)]
pub(crate) struct View {
    /// The radius that the client has asked for, within the server's limit.
    requested_radius: u8,
    /// The radius that it has, which is less under [`Strain`].
    radius: u8,
    /// The middle and the radius for which `cursor` counts.
    centred_on: Option<(ChunkPos, u8)>,
    /// The columns of [`NEAREST_FIRST`] before this are held.
    cursor: usize,
    /// Whether each has been sent.
    held: FxHashMap<ChunkPos, bool>,
    unsent: VecDeque<ChunkPos>,
    /// Columns that may be asked for. Pacing the requests also limits how much land a client can have generated.
    rate_limit: TokenBucket,
    /// Which placeholders for unknown block names the client has been told of.
    announced: PlaceholderMark,
}

impl View {
    pub(crate) fn new(client: &Client, config: &Config) -> Self {
        let radius = radius(client.view_radius.unwrap_or(32 * i32::from(DEFAULT_RADIUS)), config);
        let rate_limit = TokenBucket::new(columns_per_second(client.address.ip()), LOOK_AHEAD as u32);
        let (held, unsent, announced) = Default::default();
        Self { requested_radius: radius, radius, centred_on: None, cursor: 0, held, unsent, rate_limit, announced }
    }

    /// The view radius in chunks.
    pub(crate) fn radius(&self) -> u8 {
        self.radius
    }

    pub(crate) fn requested_radius(&self) -> u8 {
        self.requested_radius
    }

    pub(crate) fn held_count(&self) -> usize {
        self.held.len()
    }

    /// Whether the client has been sent a column.
    pub(crate) fn has(&self, pos: ChunkPos) -> bool {
        self.held.get(&pos) == Some(&true)
    }

    pub(crate) fn held(&self) -> impl Iterator<Item = ChunkPos> {
        self.held.keys().copied()
    }

    /// Lets go of all columns, which leaves the view ready for another world.
    pub(crate) fn release(&mut self, chunks: &mut Chunks) {
        self.held.drain().for_each(|(pos, _)| chunks.release(pos));
        self.unsent.clear();
        self.centred_on = None;
    }

    /// Drops what is out of range of a new middle or radius. Columns that were sent stay one chunk longer, so that
    /// walking to and fro over a border sends nothing twice.
    fn recentre(&mut self, middle: ChunkPos, chunks: &mut Chunks, link: &Link) {
        if self.centred_on.replace((middle, self.radius)) == Some((middle, self.radius)) {
            return;
        }
        let mut columns = Vec::new();
        self.held.retain(|&pos, &mut sent| {
            let keep = pos.distance_squared(middle) <= (u64::from(self.radius) + u64::from(sent)).pow(2);
            if !keep {
                chunks.release(pos);
                if sent {
                    columns.extend([pos.x, pos.z]);
                }
            }
            keep
        });
        self.unsent.retain(|pos| self.held.contains_key(pos));
        self.cursor = 0;
        if !columns.is_empty() {
            link.send(&UnloadChunks { sections: None, columns: Some(columns) });
        }
    }

    fn activate_if_near(&self, pos: ChunkPos, chunks: &mut Chunks) {
        if self.centred_on.is_some_and(|(middle, _)| pos.distance_squared(middle) <= TICKING_RADIUS.pow(2)) {
            chunks.activate(pos);
        }
    }

    /// Asks for further columns. `loads` is called at most once, and gives how many may be ones that are not in memory.
    fn request(&mut self, middle: ChunkPos, chunks: &mut Chunks, mut loads: impl FnMut() -> usize) {
        let mut left = None;
        let in_range = |(x, z): &&(i32, i32)| x * x + z * z <= i32::from(self.radius).pow(2);
        while let Some((x, z)) = NEAREST_FIRST.get(self.cursor).filter(in_range) {
            let pos = ChunkPos::new(middle.x + x, middle.z + z);
            if !self.held.contains_key(&pos) {
                if self.unsent.len() >= LOOK_AHEAD {
                    break;
                }
                // The columns that touch the player's own are never held back.
                if x * x + z * z > 2 && !chunks.flags(pos).start_init {
                    left = left.unwrap_or_else(&mut loads).checked_sub(1);
                    if left.is_none() {
                        break;
                    }
                }
                if !self.rate_limit.take(1) {
                    break;
                }
                chunks.hold(pos);
                // If the frames have to be built again, that begins now.
                _ = chunks.frames(pos);
                self.held.insert(pos, false);
                self.unsent.push_back(pos);
            }
            self.cursor += 1;
        }
    }

    fn is_next_ready(&self, chunks: &Chunks) -> bool {
        self.unsent.front().is_some_and(|&pos| !matches!(chunks.status(pos), ColumnStatus::Pending))
    }

    fn send(&mut self, chunks: &mut Chunks, link: &Link, limit: usize) {
        for _ in 0..limit {
            let Some(&pos) = self.unsent.front() else { return };
            if !link.has_room(Channel::Chunks) {
                return;
            }
            match chunks.status(pos) {
                ColumnStatus::Pending => return,
                // The client draws a section only when it knows its neighbours, so it must learn that none will come.
                ColumnStatus::Unavailable(_) => {
                    link.send_encoded(&wire::column_frame(pos, &Column::new()));
                    link.send(&SetAbsentChunks { x: pos.x, z: pos.z, ys: Some((0..SECTIONS as i32).collect()) });
                }
                _ => match chunks.frames(pos) {
                    Some(all) => all.for_each(|frames| link.send_frames(frames)),
                    None => return,
                },
            }
            self.unsent.pop_front();
            self.held.insert(pos, true);
            self.activate_if_near(pos, chunks);
        }
    }
}

/// The columns within a radius of at most 32 of `middle`, nearest first.
pub fn nearest_first(middle: ChunkPos, radius: u8) -> impl Iterator<Item = ChunkPos> {
    let in_range =
        NEAREST_FIRST.iter().take_while(move |(x, z)| x * x + z * z <= i32::from(radius).min(MAX_RADIUS).pow(2));
    in_range.map(move |(x, z)| ChunkPos::new(middle.x + x, middle.z + z))
}

/// A player's view radius in chunks, whether or not [`Strain`] holds them to less for now.
pub fn view_radius(world: &World, player: Entity) -> Option<u8> {
    world.get::<View>(player).map(View::requested_radius)
}

pub(crate) fn on_view_radius(world: &mut World, entity: Entity, request: &ViewRadius) {
    let radius = radius(request.value, world.resource::<Server>().config());
    if let Some(mut view) = world.get_mut::<View>(entity) {
        view.requested_radius = radius;
    }
}

pub(crate) fn stream(
    mut players: Query<(Entity, &Player, &Session, &Transform, &mut View)>,
    (mut chunks, mut index): (ResMut<Chunks>, ResMut<ViewIndex>),
    (server, tick, strain): (Res<Server>, Res<Tick>, Res<Strain>),
    (mut loads, mut sends): (Local<FairShare>, Local<FairShare>),
) {
    let mark = server.content().placeholder_mark();
    loads.begin(tick.number);
    sends.begin(tick.number);
    let has_joined = |player: &Player| player.stage > Stage::Joining;
    for (_, _, session, transform, mut view) in players.iter_mut().filter(|(_, player, ..)| has_joined(player)) {
        view.radius = view.requested_radius.min(strain.view_limit().unwrap_or(u8::MAX));
        let (link, middle) = (session.link(), ChunkPos::containing(transform.position));
        // Every name in a loaded column is older than `mark`, so nothing below can use one that is unannounced.
        if view.announced < mark {
            // A name that the client has been sent a definition of must not become a placeholder again.
            let (frames, announced) =
                session.content().unwrap_or_else(|| server.content()).announce_placeholders(view.announced);
            link.send_frames(&frames);
            link.fence();
            view.announced = announced;
        }
        view.recentre(middle, &mut chunks, link);
    }
    index.rebuild(
        players
            .iter()
            .filter_map(|(entity, .., view)| view.centred_on.map(|(middle, radius)| (middle, radius + 1, entity))),
    );
    // A column that is sent below has this tick's changes already.
    for (pos, update) in chunks.updates() {
        for (_, _, session, _, view) in index.covering(*pos).filter_map(|player| players.get(player).ok()) {
            if view.has(*pos) {
                session.link().send_frames(update);
            }
        }
    }
    for (entity, _, session, transform, mut view) in players.iter_mut().filter(|(_, player, ..)| has_joined(player)) {
        let (link, middle) = (session.link(), ChunkPos::containing(transform.position));
        if (tick.number + u64::from(entity.index_u32())).is_multiple_of(ACTIVATION_TICKS) {
            view.held.iter().filter(|(_, sent)| **sent).for_each(|(&pos, _)| view.activate_if_near(pos, &mut chunks));
        }
        view.rate_limit.refill(tick.elapsed);
        view.request(middle, &mut chunks, || {
            if strain.is_slowing_land() { loads.claim(entity, MAX_LOADS_UNDER_STRAIN) } else { LOOK_AHEAD }
        });
        if view.is_next_ready(&chunks) {
            view.send(&mut chunks, link, sends.claim(entity, MAX_COLUMNS_PER_TICK).min(MAX_COLUMNS_PER_PLAYER));
        }
    }
}

/// The radius in chunks for one that a client states in blocks.
fn radius(blocks: i32, config: &Config) -> u8 {
    (blocks.max(0) as u32).div_ceil(32).min(config.max_view_radius.into()).max(MIN_RADIUS.into()) as u8
}

/// How many columns a client is sent in a second. As with the game's server, one on the local network gets more.
fn columns_per_second(address: IpAddr) -> u32 {
    let near = match address.to_canonical() {
        IpAddr::V4(ip) => ip.is_loopback() || ip.is_private() || ip.is_link_local(),
        IpAddr::V6(ip) => ip.is_loopback() || ip.is_unique_local() || ip.is_unicast_link_local(),
    };
    if near { 128 } else { 36 }
}
