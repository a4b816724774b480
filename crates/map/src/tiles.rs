//! The map's pictures. Each column is drawn and encoded once, on a worker, and shared by all who see it.

use bevy_ecs::prelude::*;
use crossbeam_channel::{Receiver, Sender};
use hylith_protocol::packets::{MapChunk, MapImage, UpdateWorldMap, UpdateWorldMapVisible, ViewRadius};
use hylith_protocol::{Channel, Frames};
use hylith_server::{ContentReloaded, Server, Session};
use hylith_voxel::{ChunkPos, HEIGHT, SIZE};
use hylith_world::{Chunks, LoadedColumn, TICKS_PER_SECOND, Tick, Transform};
use rustc_hash::FxHashMap;

use crate::Surface;
use crate::markers::SentMarkers;

/// How many columns of one world may be waiting for a worker, so that land that players walk on comes first.
const MAX_JOBS: usize = 16;
/// While a player's map is closed: the ticks between two updates, and the most columns sent in each.
const CLOSED_RATE: (u64, usize) = (4 * TICKS_PER_SECOND as u64, 16);
/// The same while it is open.
const OPEN_RATE: (u64, usize) = (2, 32);
/// The seconds for which a picture that nobody has is kept.
const UNUSED_TILE_SECONDS: u32 = 30;

#[derive(Resource)]
pub(crate) struct Tiles {
    known: FxHashMap<ChunkPos, Tile>,
    jobs: usize,
    done: (Sender<Drawn>, Receiver<Drawn>),
}

type Drawn = (ChunkPos, Option<Frames>);

#[derive(Default)]
struct Tile {
    /// `None` where there is no land.
    frames: Option<Frames>,
    /// It counts up whenever the picture changes.
    version: u32,
    is_up_to_date: bool,
    is_drawing: bool,
    /// The last tick in which it was within any player's map.
    wanted_at: u64,
}

/// The version of each column that one client's map has.
#[derive(Component, Default)]
pub(crate) struct ClientMap {
    pub(crate) radius: i32,
    pub(crate) is_open: bool,
    sent: FxHashMap<ChunkPos, u32>,
}

impl Default for Tiles {
    fn default() -> Self {
        Self { known: FxHashMap::default(), jobs: 0, done: crossbeam_channel::unbounded() }
    }
}

pub(crate) fn open(world: &mut World, player: Entity) {
    world.entity_mut(player).insert((ClientMap::default(), SentMarkers::default()));
    on_view_radius(world, player, &ViewRadius::default());
}

/// Makes the map reach twice as far as the view. `PlayPlugin`'s handler has already applied the new radius.
pub(crate) fn on_view_radius(world: &mut World, player: Entity, _: &ViewRadius) {
    let radius = (2 * i32::from(hylith_play::view_radius(world, player).unwrap_or(0))).clamp(3, 32);
    if let Some(mut map) = world.get_mut::<ClientMap>(player) {
        map.radius = radius;
    }
}

pub(crate) fn on_visible(world: &mut World, player: Entity, report: &UpdateWorldMapVisible) {
    if let Some(mut map) = world.get_mut::<ClientMap>(player) {
        map.is_open = report.visible;
    }
}

/// A reload may have changed the colours.
pub(crate) fn redraw(world: &mut World, reload: &mut hylith_ecs::Raised<ContentReloaded>) {
    if reload.has_new_registries() {
        world.resource_mut::<Tiles>().known.values_mut().for_each(|tile| tile.is_up_to_date = false);
    }
}

pub(crate) fn send(
    mut players: Query<(Entity, &Session, &Transform, &mut ClientMap)>,
    loaded: Query<&LoadedColumn, Added<LoadedColumn>>,
    (mut tiles, chunks): (ResMut<Tiles>, Res<Chunks>),
    (server, tick): (Res<Server>, Res<Tick>),
) {
    tiles.collect();
    for pos in chunks.updates().iter().map(|&(pos, _)| pos).chain(loaded.iter().map(|column| column.pos)) {
        tiles.known.entry(pos).and_modify(|tile| tile.is_up_to_date = false);
    }
    for (player, session, transform, mut map) in &mut players {
        let ((ticks, limit), link) = (if map.is_open { OPEN_RATE } else { CLOSED_RATE }, session.link());
        if !(tick.number + u64::from(player.index_u32())).is_multiple_of(ticks) || !link.has_room(Channel::WorldMap) {
            continue;
        }
        let (middle, radius) = (ChunkPos::containing(transform.position), map.radius);
        let gone = map.sent.extract_if(|pos, _| pos.distance_squared(middle) > (radius as u64 + 1).pow(2));
        let gone: Vec<_> = gone.map(|(pos, _)| MapChunk { chunk_x: pos.x, chunk_z: pos.z, image: None }).collect();
        if !gone.is_empty() {
            link.send(&UpdateWorldMap { chunks: Some(gone), ..UpdateWorldMap::default() });
        }
        let mut left = limit;
        for pos in hylith_play::nearest_first(middle, radius as u8) {
            let tile = tiles.request(pos, tick.number, left > 0, &chunks, &server);
            if left > 0
                && map.sent.get(&pos) != Some(&tile.version)
                && let Some(frames) = &tile.frames
            {
                link.send_frames(frames);
                map.sent.insert(pos, tile.version);
                left -= 1;
            }
        }
    }
    if tick.is_every(UNUSED_TILE_SECONDS) {
        tiles.known.retain(|_, tile| {
            tile.is_drawing || tick.number - tile.wanted_at < u64::from(UNUSED_TILE_SECONDS * TICKS_PER_SECOND)
        });
    }
}

impl Tiles {
    /// Takes in the pictures that workers have finished.
    fn collect(&mut self) {
        for (pos, frames) in self.done.1.try_iter() {
            let tile = self.known.entry(pos).or_default();
            (self.jobs, tile.is_drawing) = (self.jobs - 1, false);
            if tile.frames != frames {
                (tile.frames, tile.version) = (frames, tile.version + 1);
            }
        }
    }

    /// Keeps a tile, and with `may_draw` has it drawn if it is out of date and a worker is free.
    fn request(&mut self, pos: ChunkPos, now: u64, may_draw: bool, chunks: &Chunks, server: &Server) -> &Tile {
        let tile = self.known.entry(pos).or_default();
        tile.wanted_at = now;
        if may_draw && !tile.is_up_to_date && !tile.is_drawing && self.jobs < MAX_JOBS {
            (tile.is_up_to_date, tile.is_drawing, self.jobs) = (true, true, self.jobs + 1);
            let (peek, content, done) = (chunks.peek(pos), server.content(), self.done.0.clone());
            server.workers().compute(move || {
                let draw = || {
                    let column = peek()?;
                    let image = Some(image(&Surface::new(&content, 1, HEIGHT, |_, _| Some(&column)).pixels()));
                    let chunks = Some(vec![MapChunk { chunk_x: pos.x, chunk_z: pos.z, image }]);
                    Frames::of(&UpdateWorldMap { chunks, ..UpdateWorldMap::default() }).ok()
                };
                _ = done.send((pos, hylith_ecs::contain(draw).ok().flatten()));
            });
        }
        tile
    }
}

/// A palette, and an index into it for each pixel, packed with the lowest bit first.
fn image(pixels: &[u32]) -> MapImage {
    let mut palette = pixels.to_vec();
    palette.sort_unstable();
    palette.dedup();
    let bits = (palette.len().next_power_of_two().ilog2().next_multiple_of(4)).max(4) as usize;
    let mut packed = vec![0; (pixels.len() * bits).div_ceil(8)];
    for (at, pixel) in pixels.iter().enumerate() {
        let index = palette.partition_point(|color| color < pixel);
        for nibble in 0..bits / 4 {
            let place = at * bits / 4 + nibble;
            packed[place / 2] |= ((index >> (4 * nibble) & 15) << (4 * (place % 2))) as u8;
        }
    }
    MapImage {
        width: SIZE,
        height: SIZE,
        palette: Some(palette.into_iter().map(|color| color as i32).collect()),
        bits_per_index: bits as i8,
        packed_indices: Some(packed.into()),
    }
}

#[cfg(test)]
mod tests {
    use super::image;

    #[test]
    fn indexes_are_packed_with_the_lowest_bit_first() {
        let small = image(&[1, 2, 0]);
        assert_eq!((small.bits_per_index, &small.packed_indices.unwrap()[..]), (4, &[0x21, 0x00][..]));
        let large = image(&(0..300).rev().collect::<Vec<_>>());
        assert_eq!((large.bits_per_index, &large.packed_indices.unwrap()[..3]), (12, &[0x2b, 0xa1, 0x12][..]));
        assert_eq!(
            [16, 17, 256, 257].map(|count| image(&(0..count).collect::<Vec<_>>()).bits_per_index),
            [4, 8, 8, 12]
        );
    }
}
