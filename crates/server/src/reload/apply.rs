//! Switches worlds and their clients to reloaded content.

use std::sync::Arc;

use bevy_ecs::prelude::*;
use hylith_content::{Content, SetupUpdate};
use hylith_ecs::{GameEvent, Store};
use hylith_net::{Close, Link};
use hylith_protocol::packets::{AssetFinalize, AssetInitialize, AssetPart, RemoveAssets, RequestCommonAssetsRebuild};
use hylith_protocol::{Channel, Frames};

use super::ContentSnapshot;
use crate::{Server, Session};

/// The most bytes of files that one reload sends to connected clients.
const MAX_FILE_BYTES: u64 = 256 << 20;

/// Raised in each world at the start of its first tick after a reload. [`Server::content`], the [derived
/// values](crate::ServerScope::derive) and `Chunks` are the new ones already, and no index has moved.
#[derive(Debug, Clone)]
#[non_exhaustive]
pub struct ContentReloaded {
    /// The content that the world had until now.
    pub earlier: Arc<Content>,
    /// The content that it has now.
    pub content: Arc<Content>,
}

impl ContentReloaded {
    /// Whether blocks, items, models or other registries may differ. After an edit to a role or a spawn rule they do not.
    pub fn has_new_registries(&self) -> bool {
        !self.content.shares_registries_with(&self.earlier)
    }
}

impl GameEvent for ContentReloaded {}

/// The packets with the files, and the rest. `None` means that clients have to join again.
pub(super) struct Update(Option<(Vec<Frames>, SetupUpdate)>);

/// Which content snapshot a client has, and how much of the update to the next it has been sent.
pub(crate) struct ClientSync {
    pub(crate) snapshot: Arc<ContentSnapshot>,
    /// How many of the next snapshot's file packets it has been sent.
    sent: usize,
    pub(crate) language: String,
}

impl Update {
    pub(super) fn between(old: &Content, new: &Content) -> Self {
        let made = Self::encode(old, new);
        Self(made.inspect_err(|error| tracing::warn!("Players have to join again for this reload: {error}")).ok())
    }

    fn encode(old: &Content, new: &Content) -> Result<(Vec<Frames>, SetupUpdate), Box<dyn std::error::Error>> {
        let (update, mut frames) = (new.update_from(old)?, Vec::new());
        if update.files.iter().map(|file| file.size()).sum::<u64>() > MAX_FILE_BYTES {
            return Err(format!("over {} MiB of files have changed", MAX_FILE_BYTES >> 20).into());
        }
        if !update.removed_files.is_empty() {
            frames.push(Frames::of(&RemoveAssets { asset: Some(update.removed_files.clone()) })?);
        }
        // A file that cannot be read is being written again, and the next reload sends it.
        for (file, bytes) in update.files.iter().filter_map(|file| Some((file, file.read().ok()?))) {
            frames.push(Frames::of(&AssetInitialize { asset: file.asset(), size: bytes.len().try_into()? })?);
            for part in bytes.chunks(hylith_net::PART_SIZE) {
                frames.push(Frames::of(&AssetPart { part: Some(bytes.slice_ref(part)) })?);
            }
            frames.push(Frames::of(&AssetFinalize {})?);
        }
        if !frames.is_empty() {
            frames.push(Frames::of(&RequestCommonAssetsRebuild {})?);
        }
        Ok((frames, update))
    }
}

impl ClientSync {
    pub(crate) fn new(snapshot: Arc<ContentSnapshot>, language: &str) -> Self {
        Self { snapshot, sent: 0, language: language.into() }
    }

    /// Sends what the connection has room for. Files come first, since the registries name them.
    fn advance(&mut self, link: &Link, goal: u64) {
        while self.snapshot.number < goal
            && let Some((next, update)) = self.snapshot.next.get()
        {
            let Some((files, update)) = &update.0 else {
                return link.close(Close::text("The server's packs have changed. Please join again."));
            };
            while link.has_room(Channel::Default)
                && let Some(frames) = files.get(self.sent)
            {
                link.send_frames(frames);
                self.sent += 1;
            }
            if self.sent < files.len() {
                return;
            }
            link.send_frames(&update.translations(&self.language));
            if !update.registries.is_empty() {
                link.send_frames(&update.registries);
                link.fence();
            }
            (self.snapshot, self.sent) = (next.clone(), 0);
        }
    }
}

pub(crate) fn apply_reloads(world: &mut World, sessions: &mut QueryState<&'static Session>) {
    let server = world.resource::<Server>();
    // The world's own `Server` gives the snapshot that the world is at, and a clone gives the latest.
    let (own, latest) = (server.snapshot(), server.clone().snapshot());
    if latest.number > 0 {
        for session in sessions.iter(world) {
            if let Some(sync) = &session.content_sync {
                sync.lock().advance(session.link(), latest.number);
            }
        }
    }
    if own.number != latest.number {
        world.resource_mut::<Server>().1 = Some(latest.clone());
        if !Arc::ptr_eq(&own.content, &latest.content) {
            hylith_world::set_content(world, latest.content.clone());
            world.raise(ContentReloaded { earlier: own.content.clone(), content: latest.content.clone() });
        }
    }
}
