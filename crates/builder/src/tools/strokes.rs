//! The brush, the line tool and the extrude tool.

use bevy_ecs::prelude::*;
use glam::{DVec3, IVec3};
use hylith_content::Content;
use hylith_protocol::packets::*;
use hylith_server::WorldScope;
use hylith_voxel::{Cell, Filler, Orientation, Region, Rotation};
use hylith_world::Chunks;

use super::{Tool, nearest_axis, normal, on};
use crate::edit::{self, Area};
use crate::history::{Gesture, HistoryMode};
use crate::mask::Mask;
use crate::pattern::Pattern;
use crate::queue::{Outcome, Request};
use crate::requester::Message;
use crate::shape::Solid;

/// What a tool paints with until another material is chosen.
const STONE: &str = "Rock_Stone";
/// The longest line, in blocks.
const MAX_LINE_LENGTH: i32 = 1024;
/// Its greatest width.
const MAX_LINE_WIDTH: i32 = 32;
/// The longest side of what is extruded.
const MAX_EXTRUDE_SIZE: i32 = 128;
/// How many repeats of a held button are undone together, if the client does not say.
const DEFAULT_UNDO_GROUP: i32 = 10;
/// The most that a client may ask for.
const MAX_UNDO_GROUP: i32 = 1000;

pub(super) fn listen(scope: &mut WorldScope<'_>) {
    on(scope, "brush.use", brush);
    on(scope, "brush.use", line);
    on(scope, "selection.modify", extrude);
    on(scope, "brush.use", |_, _, _: BuilderToolColorAction, _| Err("This server has no colouring tools.".into()));
}

fn in_hand(tool: Option<Tool>, id: &str) -> Result<Tool, Message> {
    tool.filter(|tool| tool.id.eq_ignore_ascii_case(id))
        .ok_or_else(|| format!("That needs the tool {id} in hand.").into())
}

fn cell(x: i32, y: i32, z: i32) -> Result<IVec3, Message> {
    edit::check_within_world(Region::new([x, y, z], [x, y, z])).map(Region::min)
}

fn gesture(gesture: Gesture, is_repeat: bool, group: i32) -> HistoryMode {
    HistoryMode::Gesture(
        gesture,
        if !is_repeat {
            0
        } else if group > 0 {
            group.min(MAX_UNDO_GROUP)
        } else {
            DEFAULT_UNDO_GROUP
        },
    )
}

/// How far a solid's middle lies above the cell that was aimed at.
fn lift(origin: BrushOrigin, height: i32) -> i32 {
    match origin {
        BrushOrigin::Center => 0,
        BrushOrigin::Bottom | BrushOrigin::Lowest => height / 2,
        BrushOrigin::Top | BrushOrigin::Highest => -(height / 2),
    }
}

fn brush(world: &mut World, request: &mut Request, stroke: BuilderToolOnUseInteraction, tool: Option<Tool>) -> Outcome {
    let (tool, content) = (tool.ok_or("That needs a brush in hand.")?, world.resource::<Chunks>().content());
    if !tool.id.eq_ignore_ascii_case("Paint") {
        return Err(format!("This server does not have the brush {}.", tool.id).into());
    }
    let material = match stroke.r#type {
        InteractionType::Primary => "Empty",
        InteractionType::Secondary => tool.text("builtin_Material").unwrap_or(STONE),
        _ => return Ok(()),
    };
    let (pattern, mask, aim) =
        (Pattern::parse(material, &content)?, mask(&tool, &content)?, cell(stroke.x, stroke.y, stroke.z)?);
    let spacing = f64::from(tool.int("builtin_Spacing", 0, 0..=100));
    let is_near = |last: IVec3| stroke.is_hold_down_interaction && (last - aim).as_dvec3().length() < spacing;
    if request.session(|session| session.last_stamp.is_some_and(is_near)) {
        return Ok(());
    }
    request.session(|session| session.last_stamp = Some(aim));
    let solid = Solid {
        shape: tool.choice("builtin_Shape", BrushShape::ALL, BrushShape::Sphere),
        width: tool.int("builtin_Width", 5, 1..=100),
        height: tool.int("builtin_Height", 5, 1..=100),
        thickness: tool.int("builtin_Thickness", 0, 0..=100),
        is_capped: tool.flag("builtin_Capped", false),
    };
    let ray = [stroke.raycast_direction_x, stroke.raycast_direction_y, stroke.raycast_direction_z].map(f64::from);
    let turn = upright(tool.choice("builtin_RotationFace", RotationFace::ALL, RotationFace::Up), ray.into());
    let turned = Region::new(turn.turn(solid.region().min()), turn.turn(solid.region().max()));
    let origin = tool.choice("builtin_Origin", BrushOrigin::ALL, BrushOrigin::Center);
    let middle = aim
        + match origin {
            BrushOrigin::Lowest | BrushOrigin::Highest => IVec3::Y * lift(origin, turned.size().y),
            _ => turn.turn(IVec3::Y * lift(origin, solid.height)),
        };
    let (back, density) = (turn.inverse(), tool.int("builtin_Density", 100, 0..=100));
    let area = Area { cost_per_cell: 2 + mask.cost_per_cell(), ..Area::of(request, turned.offset(middle))? };
    pattern.check_size(area.cells)?;
    request.history_mode = gesture(Gesture::Brush, stroke.is_hold_down_interaction, stroke.undo_group_size);
    edit::paint(world, request, area, move |pos, before, rng| {
        let is_hit = solid.contains(back.turn(pos - middle)) && mask.allows(pos, before) && rng.i32(0..100) < density;
        if is_hit { pattern.pick(rng) } else { Cell::KEEP }
    })
}

/// The turn that points a solid's top at a face.
fn upright(face: RotationFace, ray: DVec3) -> Orientation {
    let top = match face {
        RotationFace::Up => IVec3::Y,
        RotationFace::Down => IVec3::NEG_Y,
        RotationFace::North => IVec3::NEG_Z,
        RotationFace::South => IVec3::Z,
        RotationFace::East => IVec3::X,
        RotationFace::West => IVec3::NEG_X,
        RotationFace::Camera => -nearest_axis(ray),
    };
    let mut turns = (0..64).filter_map(Rotation::from_index).map(Orientation::from);
    turns.find(|turn| turn.turn(IVec3::Y) == top).unwrap_or_default()
}

fn mask(tool: &Tool, content: &Content) -> Result<Mask, Message> {
    let (mut mask, text) = (Mask::default(), |name| tool.text(&format!("builtin_{name}")));
    mask.is_inverted = tool.flag("builtin_InvertMask", false);
    let commands = if tool.flag("builtin_UseMaskCommands", false) { text("MaskCommands") } else { None };
    if let Some(whole) = text("MaskEntries").or(commands) {
        mask.add("", &whole.replace(['\n', ' '], ","), content)?;
        return Ok(mask);
    }
    let lists = [
        ("Mask", ""),
        ("MaskNot", "!"),
        ("MaskAbove", ">"),
        ("MaskBelow", "<"),
        ("MaskAdjacent", "~"),
        ("MaskNeighbor", "^"),
    ];
    for (name, prefix) in lists {
        mask.add(prefix, text(name).unwrap_or_default(), content)?;
    }
    Ok(mask)
}

fn line(world: &mut World, request: &mut Request, asked: BuilderToolLineAction, tool: Option<Tool>) -> Outcome {
    let (tool, content) = (in_hand(tool, "Line")?, world.resource::<Chunks>().content());
    let pattern = Pattern::parse(tool.text("aLineMaterial").unwrap_or(STONE), &content)?;
    let (start, end) =
        (cell(asked.x_start, asked.y_start, asked.z_start)?, cell(asked.x_end, asked.y_end, asked.z_end)?);
    let (axis, length) = ((end - start).abs().max_position(), (end - start).abs().max_element());
    if length > MAX_LINE_LENGTH {
        return Err(format!("A line is at most {MAX_LINE_LENGTH} blocks long.").into());
    }
    let solid = Solid {
        shape: tool.choice("dLineShape", BrushShape::ALL, BrushShape::Cube),
        width: tool.int("bLineWidth", 1, 1..=MAX_LINE_WIDTH),
        height: tool.int("cLineHeight", 1, 1..=MAX_LINE_WIDTH),
        thickness: tool.int("fLineWallThickness", 0, 0..=MAX_LINE_WIDTH),
        is_capped: true,
    };
    let origin = tool.choice("eLineOrigin", BrushOrigin::ALL, BrushOrigin::Center);
    let first = start + IVec3::Y * lift(origin, solid.height);
    let point =
        |step| first + ((end - start).as_dvec3() * f64::from(step) / f64::from(length.max(1))).round().as_ivec3();
    let mut points: Vec<_> =
        (0..=length).step_by(tool.int("gLineSpacing", 1, 1..=MAX_LINE_LENGTH) as usize).map(point).collect();
    points.sort_by_key(|point| point[axis]);
    let (reach, density) = (solid.region().size()[axis], tool.int("hLineDensity", 100, 0..=100));
    let area = Area::of_all(request, points.iter().map(|&point| solid.region().offset(point)))?;
    pattern.check_size(area.cells)?;
    edit::paint(world, request, Area { cost_per_cell: 1 + reach as usize / 2, ..area }, move |pos, _, rng| {
        let near = points[points.partition_point(|point| point[axis] < pos[axis] - reach)..].iter();
        let mut near = near.take_while(|point| point[axis] <= pos[axis] + reach).map(|&point| pos - point);
        let is_hit = near.clone().any(|at| solid.encloses(at)) && !near.any(|at| solid.is_hollow_at(at));
        if is_hit && rng.i32(0..100) < density { pattern.pick(rng) } else { Cell::KEEP }
    })
}

fn extrude(world: &mut World, request: &mut Request, asked: BuilderToolExtrudeAction, tool: Option<Tool>) -> Outcome {
    let (tool, content) = (in_hand(tool, "Extrude")?, world.resource::<Chunks>().content());
    let (aim, out, mode) =
        (cell(asked.x, asked.y, asked.z)?, normal(asked.x_normal, asked.y_normal, asked.z_normal)?, asked.mode);
    let material = tool.text(if mode == ExtrudeMode::Fill { "FillMaterial" } else { "ExtrudeMaterial" });
    let pattern = material.map(|text| Pattern::parse(text, &content)).transpose()?;
    let square = 2 * tool.int("ExtrudeRadius", 0, 0..=MAX_EXTRUDE_SIZE / 2) + 1;
    let mut sides = ["ExtrudeWidth", "ExtrudeLength"].map(|id| tool.int(id, square, 1..=MAX_EXTRUDE_SIZE)).into_iter();
    let size = IVec3::from([0, 2, 1].map(|axis| if out[axis] == 0 { sides.next().unwrap_or(1) } else { 1 }));
    let (size, depth) = (IVec3::new(size.x, size.z, size.y), tool.int("ExtrudeDepth", 1, 1..=MAX_EXTRUDE_SIZE));
    let face = Region::new(aim - size / 2, aim - size / 2 + size - 1);
    let far = face.offset(if mode == ExtrudeMode::Shrink { -out * (depth - 1) } else { out * depth });
    let area = Area { cost_per_cell: 3, ..Area::of(request, face.union(far))? };
    if let Some(pattern) = &pattern {
        pattern.check_size(area.cells)?;
    }
    request.history_mode = gesture(Gesture::Extrude, asked.is_hold_down_interaction, asked.undo_group_size);
    edit::paint(world, request, area, move |pos, before, rng| {
        let layer = (pos - aim).dot(out);
        let is_empty = |pos| before.cell(pos).block.is_none_or(|block| block.is_empty());
        let base = if mode == ExtrudeMode::Fill { aim } else { pos - out * layer };
        let is_origin = before.cell(base).block.is_some_and(|block| block.filler == Filler::NONE);
        let is_open_face = !is_empty(base) && is_empty(base + out);
        match mode {
            ExtrudeMode::Shrink if is_open_face => Cell::AIR,
            ExtrudeMode::Shrink => Cell::KEEP,
            _ if layer > 0 && is_empty(pos) && is_origin && (is_open_face || mode == ExtrudeMode::Fill) => {
                pattern.as_ref().map_or(before.cell(base), |pattern| pattern.pick(rng))
            }
            _ => Cell::KEEP,
        }
    })
}
