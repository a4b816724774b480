//! What other plugins use.

use bevy_ecs::prelude::*;
use hylith_ecs::{Cancellable, GameEvent};
use hylith_voxel::Region;
use hylith_world::{Chunks, Promise};
use hylith_worldgen::Placement;

use crate::pattern::Pattern;
use crate::queue::{self, Outcome, Request};
use crate::requester::Requester;
use crate::{clipboard, edit};

/// A tool, a command or a plugin is about to change a box of the world, or to undo such a change. A handler may cancel.
///
/// It is raised once for the whole edit, whose cells raise neither `PlaceBlock` nor `BreakBlock`. A block of several
/// cells that lies across the box's side is removed or completed whole.
#[derive(Clone, Copy, Debug)]
#[non_exhaustive]
pub struct BulkEdit {
    /// The player, unless it is the console or a plugin.
    pub by: Option<Entity>,
    /// The box that holds all that changes.
    pub region: Region,
}

impl GameEvent for BulkEdit {
    fn entity(&self) -> Option<Entity> {
        self.by
    }
}

impl Cancellable for BulkEdit {}

/// The end of a plugin's edit: the number of cells that changed, or a sentence that says why it was not made.
pub type Edited = Promise<Result<u64, String>>;

/// Fills a box with a pattern such as `3%Rock_Stone,1%Soil_Dirt`, over the next ticks. It enters nobody's history.
pub fn fill(world: &mut World, region: Region, pattern: &str) -> Edited {
    let pattern = Pattern::parse(pattern, &world.resource::<Chunks>().content());
    start(world, move |world, request| edit::fill(world, request, region, pattern?))
}

/// Places a prefab with its block entities and entities, over the next ticks. It enters nobody's history.
pub fn place(world: &mut World, placement: Placement) -> Edited {
    start(world, move |world, request| clipboard::paste_all(world, request, vec![placement]))
}

fn start(world: &mut World, first: impl FnOnce(&mut World, &mut Request) -> Outcome + Send + Sync + 'static) -> Edited {
    let (resolver, promise) = Promise::pair();
    queue::submit(world, Requester::plugin(resolver), first);
    promise
}
