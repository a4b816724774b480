#![doc = include_str!("../README.md")]

mod colors;
mod markers;
mod paint;
mod picture;
mod teleport;
mod tiles;

use hylith_ecs::{Phase, SystemSpec};
use hylith_server::{Plugin, WorldScope};

pub use markers::{MapMarkers, Marker};
pub use paint::Surface;
pub use picture::{TILE_COLUMNS, WorldPicture, write_png};

/// The names of this crate's systems, to order others against.
pub mod systems {
    /// A handler of `Welcome`: switches the map on.
    pub const WELCOME: &str = "map::welcome";
    /// Send: has columns drawn, and sends them.
    pub const TILES: &str = "map::tiles";
    /// Send: the markers of the spawn point, of other players and of plugins.
    pub const MARKERS: &str = "map::markers";
}

/// Gives players the world map and the compass's markers. It needs `PlayPlugin`.
#[derive(Clone, Copy, Debug, Default)]
#[non_exhaustive]
pub struct MapPlugin {}

impl Plugin for MapPlugin {
    fn build_world(&self, scope: &mut WorldScope<'_>) {
        use hylith_play::systems::STREAM;

        scope.world_mut().init_resource::<tiles::Tiles>();
        scope.world_mut().init_resource::<MapMarkers>();
        scope.on_packet(tiles::on_visible);
        scope.on_packet(tiles::on_view_radius);
        scope.on_packet(teleport::to_position);
        scope.on_packet(teleport::to_marker);
        scope.add_system(SystemSpec::on(systems::WELCOME, |world, welcome| {
            teleport::offer(world, welcome);
            tiles::open(world, welcome.player);
        }));
        scope.add_system(SystemSpec::on("map::redraw", tiles::redraw));
        scope.add_system(SystemSpec::new(systems::TILES, Phase::Send, tiles::send).after(STREAM));
        scope.add_system(SystemSpec::new(systems::MARKERS, Phase::Send, markers::send).after(systems::TILES));
    }
}
