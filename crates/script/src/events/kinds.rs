//! The events that scripts can handle, and their fields.

use bevy_ecs::prelude::*;
use hylith_blocks::FluidSpread;
use hylith_builder::BulkEdit;
use hylith_combat::{Damage, Death};
use hylith_ecs::{Cancellable, EntityRemoving, Filter, GameEvent, Raised, SystemSpec};
use hylith_farming::PlantSpread;
use hylith_interactions::{DamageBlock, InteractBlock};
use hylith_items::PickUp;
use hylith_play::{Chat, Player, PlayerJoin, PlayerMove, Welcome};
use hylith_server::Server;
use hylith_spawning::NpcSpawned;
use hylith_voxel::{BlockId, BlockPos, Region, occupied_cells};
use hylith_world::{BreakBlock, PlaceBlock};
use mlua::Value;

use super::{Subject, deliver};
use crate::api::{Fault, amount, text};
use crate::value::Data;

const ENTITY: &str = "Entity";
const MAYBE_ENTITY: &str = "Entity?";
const NUMBER: &str = "number";
const STRING: &str = "string";

pub(crate) struct EventKind {
    pub(crate) name: &'static str,
    pub(crate) about: &'static str,
    pub(crate) is_cancellable: bool,
    /// Each field's name and Luau type.
    pub(crate) fields: &'static [(&'static str, &'static str)],
    /// The fields that a handler may change. There are at most two.
    pub(crate) changeable: &'static [&'static str],
    /// Makes the system that hands the event to scripts, given the kind's index in [`KINDS`].
    pub(super) system: fn(usize) -> SystemSpec,
}

pub(crate) static KINDS: [EventKind; KIND_COUNT] = [
    EventKind {
        name: "PlayerJoin",
        about: "A player is about to enter this world. If it is cancelled they are shown `refusal`, and go to the default world or are disconnected.",
        is_cancellable: true,
        fields: &[("uuid", STRING), ("name", STRING), ("refusal", STRING)],
        changeable: &["refusal"],
        system: cancellable::<PlayerJoin>,
    },
    EventKind {
        name: "PlayerReady",
        about: "A player has entered this world, and their client is ready.",
        is_cancellable: false,
        fields: &[("player", ENTITY)],
        changeable: &[],
        system: plain::<Welcome>,
    },
    EventKind {
        name: "PlayerLeave",
        about: "A player is about to leave this world or the server.",
        is_cancellable: false,
        fields: &[("player", ENTITY)],
        changeable: &[],
        system: |kind| plain::<EntityRemoving>(kind).only(Filter::has::<Player>()),
    },
    EventKind {
        name: "PlayerMove",
        about: "A player reports a new position. If it is cancelled they are put back.",
        is_cancellable: true,
        fields: &[("player", ENTITY), ("x", NUMBER), ("y", NUMBER), ("z", NUMBER)],
        changeable: &[],
        system: cancellable::<PlayerMove>,
    },
    EventKind {
        name: "Chat",
        about: "A player has typed a line that is no command. `prefix` is shown before their name.",
        is_cancellable: true,
        fields: &[("player", ENTITY), ("message", STRING), ("prefix", STRING)],
        changeable: &["message", "prefix"],
        system: cancellable::<Chat>,
    },
    EventKind {
        name: "PlaceBlock",
        about: "A block is about to be placed. The box holds all cells that it will fill.",
        is_cancellable: true,
        fields: &[
            ("by", MAYBE_ENTITY),
            ("x", NUMBER),
            ("y", NUMBER),
            ("z", NUMBER),
            ("block", STRING),
            ("minX", NUMBER),
            ("minY", NUMBER),
            ("minZ", NUMBER),
            ("maxX", NUMBER),
            ("maxY", NUMBER),
            ("maxZ", NUMBER),
        ],
        changeable: &[],
        system: cancellable::<PlaceBlock>,
    },
    EventKind {
        name: "DamageBlock",
        about: "A block is about to be hit. Cancelling it also keeps the block from cracking and the tool from wearing.",
        is_cancellable: true,
        fields: &[("by", ENTITY), ("x", NUMBER), ("y", NUMBER), ("z", NUMBER), ("block", STRING)],
        changeable: &[],
        system: cancellable::<DamageBlock>,
    },
    EventKind {
        name: "BreakBlock",
        about: "A block is about to be removed or replaced, by hand, by a tool or by an explosion of `by`.",
        is_cancellable: true,
        fields: &[("by", MAYBE_ENTITY), ("x", NUMBER), ("y", NUMBER), ("z", NUMBER), ("block", STRING)],
        changeable: &[],
        system: cancellable::<BreakBlock>,
    },
    EventKind {
        name: "InteractBlock",
        about: "A door, chest, bench, bed or crop is about to be used, a fluid poured or scooped, or a chest drawn on by a bench.",
        is_cancellable: true,
        fields: &[("by", ENTITY), ("x", NUMBER), ("y", NUMBER), ("z", NUMBER), ("block", STRING)],
        changeable: &[],
        system: cancellable::<InteractBlock>,
    },
    EventKind {
        name: "BulkEdit",
        about: "A builder tool, a command or a script is about to change a box.",
        is_cancellable: true,
        fields: &[
            ("by", MAYBE_ENTITY),
            ("minX", NUMBER),
            ("minY", NUMBER),
            ("minZ", NUMBER),
            ("maxX", NUMBER),
            ("maxY", NUMBER),
            ("maxZ", NUMBER),
        ],
        changeable: &[],
        system: cancellable::<BulkEdit>,
    },
    EventKind {
        name: "FluidSpread",
        about: "A fluid is about to flow into a cell from a neighbouring one.",
        is_cancellable: true,
        fields: &[("x", NUMBER), ("y", NUMBER), ("z", NUMBER), ("fromX", NUMBER), ("fromY", NUMBER), ("fromZ", NUMBER)],
        changeable: &[],
        system: cancellable::<FluidSpread>,
    },
    EventKind {
        name: "PlantSpread",
        about: "A plant is about to change cells beyond its own, as when a tree grows. The box holds all of them.",
        is_cancellable: true,
        fields: &[
            ("x", NUMBER),
            ("y", NUMBER),
            ("z", NUMBER),
            ("minX", NUMBER),
            ("minY", NUMBER),
            ("minZ", NUMBER),
            ("maxX", NUMBER),
            ("maxY", NUMBER),
            ("maxZ", NUMBER),
        ],
        changeable: &[],
        system: cancellable::<PlantSpread>,
    },
    EventKind {
        name: "PickUp",
        about: "A player is about to pick up an item that lies near them.",
        is_cancellable: true,
        fields: &[("player", ENTITY), ("item", ENTITY)],
        changeable: &[],
        system: cancellable::<PickUp>,
    },
    EventKind {
        name: "Damage",
        about: "A player or an NPC is about to lose health.",
        is_cancellable: true,
        fields: &[("victim", ENTITY), ("by", MAYBE_ENTITY), ("cause", STRING), ("amount", NUMBER)],
        changeable: &["amount"],
        system: cancellable::<Damage>,
    },
    EventKind {
        name: "Death",
        about: "A player or an NPC has died.",
        is_cancellable: false,
        fields: &[("victim", ENTITY), ("by", MAYBE_ENTITY), ("cause", STRING)],
        changeable: &[],
        system: plain::<Death>,
    },
    EventKind {
        name: "NpcSpawned",
        about: "A world spawn, a beacon or a marker has made an NPC.",
        is_cancellable: false,
        fields: &[("npc", ENTITY), ("rule", STRING)],
        changeable: &[],
        system: plain::<NpcSpawned>,
    },
];

pub(super) const KIND_COUNT: usize = 16;

fn cancellable<E: Cancellable + Subject>(kind: usize) -> SystemSpec {
    SystemSpec::on(system_name(kind), move |world, event: &mut Raised<E>| {
        if deliver(world, kind, &mut **event) {
            event.cancel();
        }
    })
}

fn plain<E: GameEvent + Subject>(kind: usize) -> SystemSpec {
    SystemSpec::on(system_name(kind), move |world, event: &mut Raised<E>| _ = deliver(world, kind, &mut **event))
}

fn system_name(kind: usize) -> String {
    format!("scripts::{}", KINDS[kind].name)
}

fn about_block(world: &World, by: Option<Entity>, pos: BlockPos, block: BlockId) -> Vec<Data> {
    let name = world.resource::<Server>().content().block(block).name.to_string();
    vec![by.into(), pos.x.into(), pos.y.into(), pos.z.into(), name.into()]
}

fn corners(region: Region) -> [Data; 6] {
    let (min, max) = (region.min(), region.max());
    [min.x, min.y, min.z, max.x, max.y, max.z].map(Data::from)
}

impl Subject for PlayerJoin {
    fn fields(&self, _: &World) -> Vec<Data> {
        vec![self.client.uuid.to_string().into(), self.client.name.as_str().into(), self.refusal.as_str().into()]
    }

    fn change(&mut self, values: [&Value; 2]) -> Result<(), Fault> {
        self.refusal = text(values[0])?;
        Ok(())
    }
}

impl Subject for Welcome {
    fn fields(&self, _: &World) -> Vec<Data> {
        vec![self.player.into()]
    }
}

impl Subject for EntityRemoving {
    fn fields(&self, _: &World) -> Vec<Data> {
        vec![self.entity.into()]
    }
}

impl Subject for PlayerMove {
    fn fields(&self, _: &World) -> Vec<Data> {
        vec![self.player.into(), self.to.x.into(), self.to.y.into(), self.to.z.into()]
    }
}

impl Subject for Chat {
    fn fields(&self, _: &World) -> Vec<Data> {
        vec![self.player.into(), self.message.as_str().into(), self.prefix.as_str().into()]
    }

    fn change(&mut self, values: [&Value; 2]) -> Result<(), Fault> {
        (self.message, self.prefix) = (text(values[0])?, text(values[1])?);
        Ok(())
    }
}

impl Subject for PlaceBlock {
    fn fields(&self, world: &World) -> Vec<Data> {
        let bounds = world.resource::<Server>().content().block(self.block).bounds;
        let cells =
            occupied_cells(bounds.min, bounds.max, self.rotation).map(|filler| self.pos.offset(filler.offset()));
        let region = cells.fold(Region::new(self.pos, self.pos), |region, cell| region.union(Region::new(cell, cell)));
        let mut fields = about_block(world, self.by, self.pos, self.block);
        fields.extend(corners(region));
        fields
    }
}

impl Subject for DamageBlock {
    fn fields(&self, world: &World) -> Vec<Data> {
        about_block(world, Some(self.by), self.pos, self.block.id)
    }
}

impl Subject for BreakBlock {
    fn fields(&self, world: &World) -> Vec<Data> {
        about_block(world, self.by, self.pos, self.block.id)
    }
}

impl Subject for InteractBlock {
    fn fields(&self, world: &World) -> Vec<Data> {
        about_block(world, Some(self.by), self.pos, self.block.id)
    }
}

impl Subject for BulkEdit {
    fn fields(&self, _: &World) -> Vec<Data> {
        [self.by.into()].into_iter().chain(corners(self.region)).collect()
    }
}

impl Subject for FluidSpread {
    fn fields(&self, _: &World) -> Vec<Data> {
        [self.to.x, self.to.y, self.to.z, self.from.x, self.from.y, self.from.z].map(Data::from).into()
    }
}

impl Subject for PlantSpread {
    fn fields(&self, _: &World) -> Vec<Data> {
        [self.from.x, self.from.y, self.from.z].map(Data::from).into_iter().chain(corners(self.region)).collect()
    }
}

impl Subject for PickUp {
    fn fields(&self, _: &World) -> Vec<Data> {
        vec![self.player.into(), self.item.into()]
    }
}

impl Subject for Damage {
    fn fields(&self, _: &World) -> Vec<Data> {
        vec![self.victim.into(), self.by.into(), self.cause.as_str().into(), self.amount.into()]
    }

    fn change(&mut self, values: [&Value; 2]) -> Result<(), Fault> {
        self.amount = amount(values[0])?.max(0.0);
        Ok(())
    }
}

impl Subject for Death {
    fn fields(&self, _: &World) -> Vec<Data> {
        vec![self.victim.into(), self.by.into(), self.cause.as_str().into()]
    }
}

impl Subject for NpcSpawned {
    fn fields(&self, _: &World) -> Vec<Data> {
        vec![self.npc.into(), self.rule.to_string().into()]
    }
}
