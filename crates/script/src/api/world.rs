//! The script's own world and its blocks, and opening and closing other worlds.

use hylith_storage::WorldConfig;
use hylith_voxel::{BlockPos, Region, Rotation};
use hylith_world::{Chunks, GameClock, Spawn, Transform, WorldHandle};
use serde_json::json;
use uuid::Uuid;

use super::request::location;
use super::{Answer, Binding, Fault, Request, Section, boolean, optional, text, unknown};
use crate::tasks::Wake;
use crate::value::Data;

/// What opening a world counts as, among the costly calls.
const WORLD_COST: u32 = 256;
const NOT_LOADED: &str = "the land there is not loaded; call world.load first";

pub(super) const API: Section = Section::functions(
    "world",
    "The world that this copy of the script runs in. A script's own edits raise no `PlaceBlock` or `BreakBlock`.",
    &[
        Binding::new("name", "() -> string", "Its name.", |request| {
            Ok(request.world.resource::<WorldHandle>().name().into())
        }),
        Binding::new("isDefault", "() -> boolean", "Whether it is the one that players enter first.", |request| {
            let name = request.world.resource::<WorldHandle>().name();
            Ok((name.to_lowercase() == request.server().config().default_world.to_lowercase()).into())
        }),
        Binding::new("spawn", "() -> Location", "Its spawn point, or one of them.", |request| {
            Ok(describe_location(request, request.world.resource::<Spawn>().for_player(Uuid::nil())))
        }),
        Binding::new("setSpawn", "(at: Destination) -> ()", "Moves its spawn point until it is closed.", |request| {
            let (_, place) = request.read(0, location)?;
            request.world.insert_resource(Spawn::at(place));
            Ok(Data::Nil)
        }),
        Binding::new("hour", "() -> number", "The time of day, from 0 to 24.", |request| {
            Ok((request.world.resource::<GameClock>().second_of_day() / 3600.0).into())
        }),
        Binding::new(
            "skipToHour",
            "(hour: number) -> ()",
            "Moves the clock forwards to that time of day.",
            |request| {
                let second = request.number(0)?.rem_euclid(24.0) * 3600.0;
                request.world.resource_mut::<GameClock>().skip_to(second as u32 % 86_400);
                Ok(Data::Nil)
            },
        ),
        Binding::new(
            "block",
            "(at: Position) -> string?",
            "The block there, which is `Empty` for air, or `nil` if the land is not loaded.",
            |request| {
                let (block, content) =
                    (request.world.resource::<Chunks>().block(request.cell(0)?), request.server().content());
                Ok(block.map(|block| content.block(block.id).name.to_string()).into())
            },
        ),
        Binding::new("fluid", "(at: Position) -> string?", "The fluid there, if there is one.", |request| {
            let (cell, content) = (request.cell(0)?, request.server().content());
            match request.world.resource::<Chunks>().column(cell.chunk()).map(|column| column.fluid(cell)) {
                Some(fluid) if !fluid.is_empty() => Ok(content.fluid(fluid.id).name.to_string().into()),
                _ => Ok(Data::Nil),
            }
        }),
        Binding::new(
            "heldBox",
            "(from: Position, to: Position) -> { min: Position, max: Position }",
            "A box that has the one between two corners, and every block that may break or fall without that one's blocks.",
            |request| {
                let (region, content) = (Region::new(request.cell(0)?, request.cell(1)?), request.server().content());
                let held = hylith_blocks::held_region(request.world.resource(), &content, region);
                let [min, max] = [held.min(), held.max()].map(|corner| Data::position(corner.as_dvec3()));
                Ok(Data::Record(vec![("min", min), ("max", max)]))
            },
        ),
        Binding::new(
            "setBlock",
            "(at: Position, block: string) -> ()",
            "Sets a block or a fluid in loaded land.",
            set_block,
        ),
        Binding::new("load", "(at: Position) -> ()", "Loads or generates the land there.", load).waiting(),
        Binding::new(
            "fill",
            "(from: Position, to: Position, pattern: string) -> number",
            "Fills a box with a block, or with a pattern such as `3%Rock_Stone,1%Soil_Dirt`, and gives the number of \
             cells that changed. Chests go with their items. It raises `BulkEdit`.",
            fill,
        )
        .waiting(),
    ],
);

pub(super) const WORLDS_API: Section = Section::functions(
    "worlds",
    "Every world runs its own copy of each script.",
    &[
        Binding::new("list", "() -> { string }", "The names of the open worlds.", |request| {
            Ok(Data::List(request.server().worlds().iter().map(|world| world.name().into()).collect()))
        }),
        Binding::new("default", "() -> string", "The name of the world that players enter first.", |request| {
            Ok(request.server().config().default_world.as_str().into())
        }),
        Binding::new("create", "(name: string, options: WorldOptions?) -> ()", "Makes and opens a world.", create)
            .waiting(),
        Binding::new(
            "close",
            "(name: string) -> ()",
            "Closes a world, and sends its players to the default one. Only a temporary world is deleted.",
            |request| {
                request.server().remove_world(&request.text(0)?).map_err(|error| error.to_string())?;
                Ok(Data::Nil)
            },
        ),
    ],
);

/// A `Location` in the script's world.
pub(super) fn describe_location(request: &Request<'_>, Transform { position, look, .. }: Transform) -> Data {
    Data::Record(vec![
        ("x", position.x.into()),
        ("y", position.y.into()),
        ("z", position.z.into()),
        ("yaw", look.yaw.into()),
        ("pitch", look.pitch.into()),
        ("world", request.world.resource::<WorldHandle>().name().into()),
    ])
}

pub(super) fn require_loaded(request: &Request<'_>, cell: BlockPos) -> Result<(), Fault> {
    if request.world.resource::<Chunks>().column(cell.chunk()).is_some() { Ok(()) } else { Err(NOT_LOADED.into()) }
}

fn set_block(request: &mut Request<'_>) -> Answer {
    let (cell, name, content) = (request.cell(0)?, request.text(1)?, request.server().content());
    require_loaded(request, cell)?;
    if hylith_blocks::is_reserved(request.world, cell) {
        return Err("a bulk edit is changing that place".into());
    }
    let mut chunks = request.world.resource_mut::<Chunks>();
    let outcome = match (content.block_id(&name), content.fluid_id(&name)) {
        (Some(block), _) => chunks.set_block(cell, block, Rotation::NONE),
        (None, Some(fluid)) => chunks.set_fluid(cell, hylith_voxel::Fluid::new(fluid, content.fluid(fluid).max_level)),
        (None, None) => return Err(unknown("block", &name, content.block_names().chain(content.fluid_names()))),
    };
    outcome.map_err(|error| error.to_string())?;
    Ok(Data::Nil)
}

fn load(request: &mut Request<'_>) -> Answer {
    let column = request.cell(0)?.chunk();
    request.charge(1)?;
    let wake = Wake::park(request)?;
    Chunks::when_loaded(request.world, column, move |_, loaded| {
        wake.send(if loaded.is_ok() { Ok(Data::Nil) } else { Err("load: there is no land there".into()) });
    });
    Ok(Data::Nil)
}

fn fill(request: &mut Request<'_>) -> Answer {
    let (region, pattern) = (Region::new(request.cell(0)?, request.cell(1)?), request.text(2)?);
    request.charge(1)?;
    let wake = Wake::park(request)?;
    hylith_builder::fill(request.world, region, &pattern).then(move |edited| match edited {
        Some(Ok(cells)) => wake.send(Ok(Data::Number(cells as f64))),
        Some(Err(why)) => wake.send(Err(format!("fill: {why}").into())),
        None => wake.send(Err("fill: the edit was dropped".into())),
    });
    Ok(Data::Nil)
}

fn create(request: &mut Request<'_>) -> Answer {
    let name = request.text(0)?;
    let config = request.optional(1, world_config)?.unwrap_or_else(|| hylith_world::new_world_config(0));
    request.charge(WORLD_COST)?;
    let wake = Wake::park(request)?;
    request.server().create_world(&name, config).then(move |opened| match opened {
        Some(Ok(_)) => wake.send(Ok(Data::Nil)),
        Some(Err(error)) => wake.send(Err(format!("create: {error}").into())),
        None => wake.send(Err("create: the server is stopping".into())),
    });
    Ok(Data::Nil)
}

/// The config that a `WorldOptions` asks for.
fn world_config(options: &mlua::Value) -> Result<WorldConfig, Fault> {
    let seed = optional(options, "seed", super::request::number)?.unwrap_or_default() as i64;
    let of_type = |name: &str| WorldConfig::new(Uuid::new_v4(), seed, json!({"Type": name}), serde_json::Map::new());
    let mut config = match optional(options, "generator", text)?.as_deref() {
        None | Some("terrain") => hylith_world::new_world_config(seed),
        Some("flat") => of_type("Flat"),
        Some("void") => of_type("Void"),
        Some(_) => return Err("a generator is \"terrain\", \"flat\" or \"void\"".into()),
    };
    if optional(options, "temporary", boolean)? == Some(true) {
        let mut switches = config.switches();
        (switches.is_saving_chunks, switches.delete_on_remove, switches.delete_on_universe_start) = (false, true, true);
        config.set_switches(switches);
    }
    Ok(config)
}
