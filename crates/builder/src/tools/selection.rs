//! The packets of the selection and paste tools, and the keys that all tools share.

use bevy_ecs::prelude::*;
use glam::{DQuat, DVec3, IVec3};
use hylith_items::{Inventory, Section};
use hylith_protocol::packets::{self, *};
use hylith_server::WorldScope;
use hylith_voxel::{BlockPos, Orientation, Region};
use hylith_world::Transform;

use super::{Tool, normal, on, submit};
use crate::clipboard::{self, PreviewKind, Shift, quarter_turns};
use crate::edit;
use crate::history::{self, HistoryMode};
use crate::queue::{Outcome, Request};
use crate::requester::{ALL_TOOLS, Message};
use crate::session::Clipboard;

/// The permission, below `hytale.editor.`, to select.
const SELECT: &str = "selection.use";
/// The one to copy and paste.
const CLIPBOARD: &str = "selection.clipboard";

pub(super) fn listen(scope: &mut WorldScope<'_>) {
    scope.on_packet(general_action);
    on(scope, SELECT, |_, request, to: BuilderToolSelectionUpdate, _| {
        clipboard::select(request, Region::new([to.x_min, to.y_min, to.z_min], [to.x_max, to.y_max, to.z_max]))
    });
    on(scope, CLIPBOARD, |world, request, at: BuilderToolPasteClipboard, tool| {
        clipboard::paste(world, request, [at.x, at.y, at.z].into(), tool.is_none_or(|tool| tool.flag("PasteAir", true)))
    });
    on(scope, CLIPBOARD, |world, request, turn: BuilderToolRotateClipboard, _| {
        clipboard::turn(world, request, Some(quarter_turns(turn.axis as usize, turn.angle)?))
    });
    on(scope, CLIPBOARD, |world, request, _: BuilderToolResetClipboardRotation, _| {
        clipboard::turn(world, request, None)
    });
    on(scope, CLIPBOARD, |world, request, by: BuilderToolRandomizeClipboard, _| {
        let turned =
            quarter_turns(0, by.delta_x)?.then(quarter_turns(1, by.delta_y)?).then(quarter_turns(2, by.delta_z)?);
        clipboard::turn(world, request, Some(turned.then(Orientation::mirror([by.flip_x, by.flip_y, by.flip_z]))))
    });
    on(scope, CLIPBOARD, |_, request, stack: BuilderToolStackArea, _| {
        let region = corners(stack.selection_min, stack.selection_max)?;
        clipboard::select(request, region)?;
        clipboard::stack(request, region, normal(stack.x_normal, stack.y_normal, stack.z_normal)?, stack.num_stacks)
    });
    on(scope, CLIPBOARD, preview_transform);
    on(scope, CLIPBOARD, transform);
    // Each transform says all that is needed to make it, so the mode is the client's alone.
    on(scope, ALL_TOOLS, |_, _, _: BuilderToolSetTransformationModeState, _| Ok(()));
}

fn general_action(world: &mut World, player: Entity, asked: &BuilderToolGeneralAction) {
    use BuilderToolAction::*;
    let Some(feet) = world.get::<Transform>(player).map(|own| BlockPos::containing(own.position).into()) else {
        return;
    };
    match asked.action {
        SelectionPosition1 => submit(world, player, SELECT, move |_, request| clipboard::set_corner(request, 0, feet)),
        SelectionPosition2 => submit(world, player, SELECT, move |_, request| clipboard::set_corner(request, 1, feet)),
        SelectionCopy => submit(world, player, CLIPBOARD, |world, request| clipboard::copy(world, request, false)),
        HistoryUndo => {
            submit(world, player, "history", |world, request| history::step(world, request, HistoryMode::Undo, 1))
        }
        HistoryRedo => {
            submit(world, player, "history", |world, request| history::step(world, request, HistoryMode::Redo, 1))
        }
        ActivateToolMode | DeactivateToolMode => {
            if let Some(mut inventory) = world.get_mut::<Inventory>(player) {
                let first = inventory[Section::Tools].iter().next().map(|(slot, _)| slot);
                let slot = if asked.action == ActivateToolMode {
                    inventory.active_slot(Section::Tools).or(first)
                } else {
                    None
                };
                inventory.set_active_slot(Section::Tools, slot);
            }
        }
    }
}

fn cell(packets::BlockPosition { x, y, z }: packets::BlockPosition) -> IVec3 {
    IVec3::new(x, y, z)
}

fn corners(min: Option<BlockPosition>, max: Option<BlockPosition>) -> Result<Region, Message> {
    let (min, max) = min.zip(max).ok_or_else(|| Message::keyed("noSelection", "Nothing is selected."))?;
    Ok(Region::new(cell(min), cell(max)))
}

/// Sends what is selected, or else the clipboard. The clipboard stays as it is.
fn preview_transform(
    world: &mut World,
    request: &mut Request,
    _: BuilderToolSelectionToolAskForClipboard,
    _: Option<Tool>,
) -> Outcome {
    let Ok(region) = request.session(|session| session.selection()) else {
        let copy = request.session(|session| session.clipboard().cloned())?;
        clipboard::show(world, request, copy, PreviewKind::Transform);
        return Ok(());
    };
    clipboard::take(request, region, |world, request, prefab, _| {
        clipboard::show(world, request, Clipboard { prefab, orientation: Orientation::NONE }, PreviewKind::Transform);
        Ok(())
    })
}

fn transform(
    world: &mut World,
    request: &mut Request,
    asked: BuilderToolSelectionTransform,
    tool: Option<Tool>,
) -> Outcome {
    let turn = asked.rotation.map_or(DQuat::IDENTITY, |parts| DQuat::from_array(parts.map(f64::from)));
    let turned = DVec3::AXES.map(|axis| turn.mul_vec3(axis) / turn.length_squared());
    let is_square = turned.iter().all(|axis| axis.abs_diff_eq(axis.round(), 0.01));
    let (true, Some(orientation)) = (is_square, Orientation::from_axes(turned.map(|axis| axis.round().as_ivec3())))
    else {
        return Err("A selection turns only by right angles.".into());
    };
    // This is where the middle of the cell 0, 0, 0 goes.
    let pivot = DVec3::from(asked.initial_rotation_origin.map(f64::from));
    let offset = BlockPos::containing(orientation.turn_point(0.5 - pivot) + pivot + 1e-3);
    let how = Shift {
        orientation,
        offset: IVec3::from(offset).saturating_add(asked.translation_offset.map(cell).unwrap_or_default()),
        cuts: asked.cut_original,
        with_air: tool.is_none_or(|tool| tool.flag("KeepEmptyBlocks", true)),
        selects: asked.apply_transformation_to_selection_min_max,
    };
    let Some(point) = asked.initial_paste_point_for_clipboard_paste.map(cell) else {
        return clipboard::shift(
            world,
            request,
            corners(asked.initial_selection_min, asked.initial_selection_max)?,
            how,
        );
    };
    let (mut copy, point) = (
        request.session(|session| session.clipboard().cloned())?,
        edit::check_within_world(Region::new(point, point))?.min(),
    );
    copy.orientation = copy.orientation.then(orientation);
    let placement = copy.placed(world, how.of(point), how.with_air);
    let region = placement.region();
    clipboard::paste_all(world, request, vec![placement])?;
    how.select(request, region)
}
