//! The command `setblock`.

use bevy_ecs::prelude::*;
use hylith_content::Content;
use hylith_server::{Call, CommandError, Sender, Server};
use hylith_voxel::{BlockId, BlockPos, Fluid, HEIGHT, Rotation};
use hylith_world::{Chunks, EditError, edit_block};

use super::{place_of, refuse};
use crate::actor;

/// What is put in the cell.
#[derive(Clone, Copy)]
enum Filling {
    Block(BlockId),
    Fluid(Fluid),
}

pub(super) fn run(world: &mut World, call: &Call) -> Result<(), CommandError> {
    let [x, y, z, name] = call.args()?;
    let by = match *call.sender() {
        Sender::Player { entity, .. } if actor::is_visitor(world, entity) => {
            return Err(CommandError::Failed("You may not build: the permission hylith.build is withheld.".into()));
        }
        Sender::Player { entity, .. } => Some(entity),
        _ => None,
    };
    let pos = BlockPos::containing(place_of(world, call, &[x, y, z])?.position);
    let filling = filling_named(&world.resource::<Server>().content(), name)?;
    if !(0..HEIGHT).contains(&pos.y) {
        return Err(CommandError::Failed(format!("Not set: {}.", EditError::OutsideHeight(pos.y))));
    }
    place(world, call.clone(), by, pos, filling);
    Ok(())
}

fn filling_named(content: &Content, name: &str) -> Result<Filling, CommandError> {
    if let Some(id) = content.block_id(name) {
        return Ok(Filling::Block(id));
    }
    if let Some(id) = content.fluid_id(name) {
        return Ok(Filling::Fluid(Fluid::new(id, content.fluid(id).max_level)));
    }
    Err(CommandError::Failed(match hylith_packs::nearest(name, content.block_names().chain(content.fluid_names())) {
        Some(near) => format!("There is no block {name:?}. Did you mean {near}?"),
        None => format!("There is no block {name:?}."),
    }))
}

/// Makes the edit, and first loads each column that it turns out to touch. A fluid removes the cell's block, and air
/// removes its fluid.
fn place(world: &mut World, call: Call, by: Option<Entity>, pos: BlockPos, filling: Filling) {
    let content = world.resource::<Server>().content();
    let (block, fluid, name) = match filling {
        Filling::Block(id) => (id, (id == BlockId::EMPTY).then_some(Fluid::EMPTY), &content.block(id).name),
        Filling::Fluid(fluid) => (BlockId::EMPTY, Some(fluid), &content.fluid(fluid.id).name),
    };
    let mut outcome = edit_block(world, by, pos, block, Rotation::NONE);
    if let (Ok(()), Some(fluid)) = (&outcome, fluid) {
        outcome = world.resource_mut::<Chunks>().set_fluid(pos, fluid);
    }
    match outcome {
        Ok(()) => call.reply(format!("Set {} {} {} to {name}.", pos.x, pos.y, pos.z)),
        Err(EditError::NotLoaded(column)) => {
            Chunks::when_loaded(world, column, move |world, _| place(world, call, by, pos, filling))
        }
        Err(EditError::Unavailable(why)) => refuse(&call, &why),
        Err(error) => call.fail(format!("Not set: {error}.")),
    }
}
