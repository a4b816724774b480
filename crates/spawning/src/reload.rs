//! Puts reloaded rules in the place of those that a world runs with.

use bevy_ecs::prelude::*;
use hylith_ecs::Raised;
use hylith_server::ContentReloaded;

use crate::{beacon, marker, population, suppression};

pub(crate) fn renew(world: &mut World, _: &mut Raised<ContentReloaded>) {
    suppression::renew(world);
    population::recount(world);
    beacon::renew(world);
    marker::renew(world);
}
