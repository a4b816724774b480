//! Gives up view distance and new land when a world cannot keep its pace, or the process nears its memory budget.

mod governor;

use bevy_ecs::prelude::*;
use governor::{Cause, Change, Governor, Reading};
use hylith_protocol::packets::FormattedMessage;
use hylith_server::{Server, broadcast};
use hylith_world::{Chunks, TICK, Tick, WorldHandle};

use crate::player::chat_line;
use crate::streaming::View;

/// The ticks between two measurements of the memory and the views.
const MEASURE_TICKS: u64 = 5;

/// What a world has given up to keep its pace and its memory budget.
#[derive(Resource, Default)]
pub struct Strain {
    governor: Governor,
    reading: Reading,
}

impl Strain {
    /// The view radius in chunks to which all players are held, if any.
    pub fn view_limit(&self) -> Option<u8> {
        self.governor.limit
    }

    /// How many times the view radius has been cut.
    pub fn view_cuts(&self) -> u64 {
        self.governor.cuts
    }

    /// Whether land is loaded and generated slowly, except next to a player.
    pub fn is_slowing_land(&self) -> bool {
        self.governor.is_overloaded
    }
}

pub(crate) fn govern(world: &mut World, views: &mut QueryState<&View>) {
    let tick = *world.resource::<Tick>();
    let mut reading = world.resource::<Strain>().reading;
    reading.busy = tick.busy.div_duration_f64(TICK);
    if tick.number.is_multiple_of(MEASURE_TICKS) {
        reading.memory = world.resource::<Server>().memory_share().unwrap_or(0.0);
        reading.max_radius = views.iter(world).map(View::requested_radius).max().unwrap_or(0);
        reading.columns = views.iter(world).map(View::held_count).sum();
        world.resource_mut::<Chunks>().set_memory_low(reading.is_memory_tight());
    }
    let strain = world.resource_mut::<Strain>().into_inner();
    let was_limited = strain.view_limit().is_some();
    strain.reading = reading;
    if let Some(change) = strain.governor.step(reading, tick.elapsed) {
        announce(world, change, was_limited);
    }
}

fn announce(world: &mut World, change: Change, was_limited: bool) {
    let name = world.resource::<WorldHandle>().name();
    let message = match change {
        Change::Cut(radius, cause) => {
            let cause = match cause {
                Cause::Ticks(busy) => format!("its ticks take {:.0} ms of the 33 they have", busy * 1000.0 / 30.0),
                Cause::Memory(share) => format!("the server uses {:.0}% of its memory budget", share * 100.0),
            };
            tracing::warn!(
                "The world {name:?} is overloaded: {cause}. The view radius is cut to {radius} chunks, and new land \
                 comes more slowly, until that passes."
            );
            (!was_limited).then_some("The server is busy, so you see less far for now.")
        }
        Change::Raised(radius) => {
            tracing::info!("The world {name:?} has room again: the view radius goes up to {radius} chunks.");
            None
        }
        Change::Lifted => {
            tracing::info!("The world {name:?} has recovered: the view radius is no longer cut.");
            Some("The server has recovered, and you see as far as before.")
        }
    };
    if let Some(text) = message {
        broadcast(world, &chat_line(FormattedMessage::text(text)));
    }
}
