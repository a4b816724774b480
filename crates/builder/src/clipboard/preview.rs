//! What a client is sent to draw a selection or a copy.

use bevy_ecs::prelude::*;
use bson::Document;
use glam::{DVec3, IVec3};
use hylith_content::Content;
use hylith_protocol::Frames;
use hylith_protocol::packets::*;
use hylith_server::Server;
use hylith_voxel::{Filler, Region};
use hylith_worldgen::Placement;
use rustc_hash::FxHashMap;

use crate::queue::Request;
use crate::session::Clipboard;

/// A copy with more cells that are not air is shown as its box alone.
const MAX_CELLS: usize = 200_000;
/// The most entities of a copy that are shown.
const MAX_ENTITIES: usize = 256;

#[derive(Clone, Copy)]
pub(crate) enum PreviewKind {
    Clipboard,
    Transform,
}

pub(crate) fn show_selection(request: &Request, region: Region) {
    let packet = EditorBlocksChange { selection: Some(corners(region)), ..EditorBlocksChange::default() };
    if let Some(link) = &request.requester.link {
        link.send(&packet);
    }
}

/// Adds the stage that sends a player a copy, which a worker encodes.
pub(crate) fn show(world: &World, request: &mut Request, copy: Clipboard, shown: PreviewKind) {
    let (server, Some(link)) = (world.resource::<Server>(), request.requester.link.clone()) else { return };
    let content = server.content();
    let encode = move || {
        let packet = preview(&copy, &content);
        Ok(match shown {
            PreviewKind::Clipboard => Frames::of(&packet),
            PreviewKind::Transform => Frames::of(&BuilderToolSelectionToolReplyWithClipboard {
                blocks_change: packet.blocks_change,
                fluids_change: packet.fluids_change,
                entity_changes: packet.entity_changes,
                blocks_omitted: packet.blocks_omitted,
                bounds: packet.anchor_bounds,
            }),
        })
    };
    let workers = server.workers().clone();
    request.off_thread(
        |job| workers.compute(job),
        encode,
        move |_, _, frames| {
            link.send_encoded(&frames);
            Ok(())
        },
    );
}

fn preview(Clipboard { prefab, orientation }: &Clipboard, content: &Content) -> EditorBlocksChange {
    let placed = Placement::new(prefab.clone(), IVec3::ZERO.into(), *orientation, content);
    let blocks_omitted = prefab.cells.count(|cell| !cell.is_air()) > MAX_CELLS;
    let (mut blocks, mut fluids, mut turned) = (Vec::new(), Vec::new(), FxHashMap::default());
    for (pos, cell) in (!blocks_omitted).then(|| prefab.cells.iter()).into_iter().flatten() {
        let IVec3 { x, y, z } = placed.cell(pos);
        if let Some(block) = cell.block.filter(|block| !block.is_empty() && block.filler == Filler::NONE) {
            let block = *turned.entry(block).or_insert_with(|| placed.block(block, content));
            blocks.push(BlockChange { x, y, z, block: block.id.0 as i32, rotation: block.rotation.index() as i8 });
        }
        if let Some(fluid) = cell.fluid.filter(|fluid| !fluid.is_empty()) {
            fluids.push(FluidChange { x, y, z, fluid_id: fluid.id.0 as i32, fluid_level: fluid.level as i8 });
        }
    }
    let entities = (0..placed.entity_count().min(MAX_ENTITIES)).filter_map(|index| placed.entity(index, None));
    EditorBlocksChange {
        blocks_change: Some(blocks),
        fluids_change: Some(fluids),
        entity_changes: Some(entities.filter_map(|(at, holder)| entity(at, &holder, content)).collect()),
        blocks_count: prefab.cells.count(|cell| cell.block.is_some_and(|block| !block.is_empty())) as i32,
        advanced_preview: true,
        blocks_omitted,
        anchor_bounds: Some(corners(placed.region())),
        ..EditorBlocksChange::default()
    }
}

/// An entity that clients can draw.
fn entity(at: DVec3, holder: &Document, content: &Content) -> Option<ClipboardEntityChange> {
    let inner = |id, key| holder.get_document("Components").ok()?.get_document(id).ok()?.get_document(key).ok();
    let model = inner("Model", "Model").and_then(|model| {
        Some(content.model(model.get_str("Id").ok()?)?.record(model.get_f64("Scale").unwrap_or(1.0) as f32, &[]))
    });
    let item_id = inner("Item", "Item").and_then(|item| Some(content.item_name(item.get_str("Id").ok()?)?.to_owned()));
    let yaw = inner("Transform", "Rotation").and_then(|angles| angles.get_f64("Yaw").ok()).unwrap_or(0.0) as f32;
    let ([x, y, z], facing) = (at.as_vec3().into(), Some(Direction { yaw, ..Direction::default() }));
    let (body_orientation, look_orientation) = (facing, facing);
    (model.is_some() || item_id.is_some()).then_some(ClipboardEntityChange {
        x,
        y,
        z,
        block_id: 0,
        model,
        item_id,
        body_orientation,
        look_orientation,
        scale: 1.0,
    })
}

fn corners(region: Region) -> EditorSelection {
    let (min, max) = (region.min(), region.max());
    EditorSelection { min_x: min.x, min_y: min.y, min_z: min.z, max_x: max.x, max_y: max.y, max_z: max.z }
}
