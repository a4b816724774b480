//! What the server keeps for each builder, whatever world they are in.

use std::sync::Arc;
use std::time::Duration;

use bevy_ecs::prelude::*;
use glam::IVec3;
use hylith_ecs::Delta;
use hylith_server::Server;
use hylith_storage::Prefab;
use hylith_voxel::{Orientation, Region};
use hylith_world::WorldHandle;
use parking_lot::Mutex;
use rustc_hash::{FxHashMap, FxHashSet};
use uuid::Uuid;

use crate::BuilderPlugin;
use crate::history::History;
use crate::requester::Message;

/// How long a session is kept after its owner has logged out.
const KEEP_AFTER_LOGOUT: Duration = Duration::from_secs(3600);

pub(crate) struct BuilderSessions {
    pub(crate) limits: BuilderPlugin,
    sessions: Mutex<FxHashMap<Uuid, BuilderSession>>,
}

#[derive(Default)]
pub(crate) struct BuilderSession {
    pub(crate) corners: [Option<IVec3>; 2],
    pub(crate) clipboard: Option<Clipboard>,
    pub(crate) history: History,
    /// Where the brush last painted.
    pub(crate) last_stamp: Option<IVec3>,
    /// For how long its owner has been logged out.
    away: Duration,
}

/// Rotation is applied when pasting. The clipboard keeps the original, so repeated rotations lose nothing.
#[derive(Clone)]
pub(crate) struct Clipboard {
    pub(crate) prefab: Arc<Prefab>,
    pub(crate) orientation: Orientation,
}

impl BuilderSessions {
    pub(crate) fn new(limits: BuilderPlugin) -> Self {
        Self { limits, sessions: Mutex::default() }
    }

    /// Without an owner, `work` gets a session that is then thrown away.
    pub(crate) fn with<T>(&self, owner: Option<Uuid>, work: impl FnOnce(&mut BuilderSession) -> T) -> T {
        match owner {
            Some(owner) => {
                let mut sessions = self.sessions.lock();
                let session = sessions.entry(owner).or_default();
                session.away = Duration::ZERO;
                work(session)
            }
            None => work(&mut BuilderSession::default()),
        }
    }
}

impl BuilderSession {
    /// While only one corner is set, that cell is the selection.
    pub(crate) fn selection(&self) -> Result<Region, Message> {
        let corners = self.corners.into_iter().flatten().map(|corner| Region::new(corner, corner));
        corners
            .reduce(Region::union)
            .ok_or_else(|| Message::keyed("noSelection", "Nothing is selected: use /pos1 and /pos2."))
    }

    pub(crate) fn clipboard(&mut self) -> Result<&mut Clipboard, Message> {
        let text = "The clipboard is empty: use /copy or /prefab load.";
        self.clipboard.as_mut().ok_or_else(|| Message::keyed("noSelectionClipboardEmpty", text))
    }
}

/// Drops the sessions of builders who have been away for long. Only the default world does this, so that the time is
/// counted once.
pub(crate) fn forget(server: Res<Server>, here: Res<WorldHandle>, delta: Res<Delta>) {
    let is_default = server.default_world().is_some_and(|world| world.uuid() == here.uuid());
    let Some(sessions) = server.shared::<BuilderSessions>() else { return };
    if !is_default || sessions.sessions.lock().is_empty() {
        return;
    }
    let online: FxHashSet<_> = server.players().iter().map(|player| player.uuid).collect();
    sessions.sessions.lock().retain(|owner, session| {
        session.away = if owner.is_nil() || online.contains(owner) { Duration::ZERO } else { session.away + delta.0 };
        session.away < KEEP_AFTER_LOGOUT
    });
}
