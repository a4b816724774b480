//! Puts reloaded rules in the place of those that a world runs with.

use bevy_ecs::prelude::*;
use hylith_ecs::Raised;
use hylith_server::ContentReloaded;

use crate::{beacon, marker, population, suppression};

pub(crate) fn apply_reload(world: &mut World, _: &mut Raised<ContentReloaded>) {
    suppression::apply_reload(world);
    population::recount(world);
    beacon::apply_reload(world);
    marker::apply_reload(world);
}
