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
use crate::who::Note;

/// How long a desk outlasts its owner's logout.
const KEPT: Duration = Duration::from_secs(3600);

pub(crate) struct Desks {
    pub(crate) limits: BuilderPlugin,
    desks: Mutex<FxHashMap<Uuid, Desk>>,
}

#[derive(Default)]
pub(crate) struct Desk {
    pub(crate) corners: [Option<IVec3>; 2],
    pub(crate) clipboard: Option<Clipboard>,
    pub(crate) history: History,
    /// Where the brush last painted.
    pub(crate) last_stamp: Option<IVec3>,
    away: Duration,
}

/// A copy is never turned itself, so no number of turns can wear it.
#[derive(Clone)]
pub(crate) struct Clipboard {
    pub(crate) prefab: Arc<Prefab>,
    pub(crate) orientation: Orientation,
}

impl Desks {
    pub(crate) fn new(limits: BuilderPlugin) -> Self {
        Self { limits, desks: Mutex::default() }
    }

    /// Without an owner, `work` gets a desk that is then thrown away.
    pub(crate) fn with<T>(&self, owner: Option<Uuid>, work: impl FnOnce(&mut Desk) -> T) -> T {
        match owner {
            Some(owner) => {
                let mut desks = self.desks.lock();
                let desk = desks.entry(owner).or_default();
                desk.away = Duration::ZERO;
                work(desk)
            }
            None => work(&mut Desk::default()),
        }
    }
}

impl Desk {
    /// While only one corner is set, that cell is the selection.
    pub(crate) fn selection(&self) -> Result<Region, Note> {
        let corners = self.corners.into_iter().flatten().map(|corner| Region::new(corner, corner));
        corners
            .reduce(Region::union)
            .ok_or_else(|| Note::keyed("noSelection", "Nothing is selected: use /pos1 and /pos2."))
    }

    pub(crate) fn clipboard(&mut self) -> Result<&mut Clipboard, Note> {
        let text = "The clipboard is empty: use /copy or /prefab load.";
        self.clipboard.as_mut().ok_or_else(|| Note::keyed("noSelectionClipboardEmpty", text))
    }
}

/// The default world counts the time for all.
pub(crate) fn forget(server: Res<Server>, here: Res<WorldHandle>, delta: Res<Delta>) {
    let is_default = server.default_world().is_some_and(|world| world.uuid() == here.uuid());
    let Some(desks) = server.shared::<Desks>().filter(|desks| is_default && !desks.desks.lock().is_empty()) else {
        return;
    };
    let online: FxHashSet<_> = server.players().iter().map(|player| player.uuid).collect();
    desks.desks.lock().retain(|owner, desk| {
        desk.away = if owner.is_nil() || online.contains(owner) { Duration::ZERO } else { desk.away + delta.0 };
        desk.away < KEPT
    });
}
