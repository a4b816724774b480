//! The space that a selector covers during one tick.
//!
//! A swing or a stab is taken as a fan of lines that is dense enough for no block and no body to fit between them. That
//! serves for entities and for blocks alike, and walls simply cut the lines short.

use std::f64::consts::{PI, TAU};

use bevy_ecs::prelude::*;
use glam::{DQuat, DVec3, Vec3, Vec3Swizzles};
use hylith_content::Content;
use hylith_physics::{BlockView, BoundingBox, cells_on_line};
use hylith_play::{Player, actor};
use hylith_protocol::packets::{Direction, HorizontalSelectorDirection, Selector, SelectorAnchor};
use hylith_voxel::{BlockId, BlockPos};
use hylith_world::{Model, Transform, forward};

/// The greatest gap between two neighbouring lines, in blocks. Boxes are grown by half of it.
const LINE_SPACING: f64 = 0.5;
/// The most lines of one fan along each of its two directions.
const MAX_LINES: f64 = 48.0;
/// The greatest distance at which a swing or a stab selects blocks.
const MAX_BLOCK_DISTANCE: f64 = 64.0;
/// How far round its middle an area selects blocks.
const MAX_BLOCK_RADIUS: f64 = 6.0;
/// How far the box of a large entity may reach from its feet.
pub(crate) const MAX_BODY_RADIUS: f64 = 8.0;

/// Where an entity stands and looks.
#[derive(Clone, Copy)]
pub(crate) struct Viewpoint {
    pub(crate) feet: DVec3,
    pub(crate) eye: DVec3,
    pub(crate) look: Direction,
}

pub(super) enum Volume {
    Lines {
        lines: Vec<(DVec3, DVec3)>,
        stops_at_walls: bool,
    },
    /// A single line, which selects only what it meets first.
    Ray {
        from: DVec3,
        to: DVec3,
    },
    Sphere {
        center: DVec3,
        radius: f64,
    },
    /// A part of a hollow cylinder that stands on `base`, round the yaw `middle`.
    Ring {
        base: DVec3,
        radii: [f64; 2],
        height: f64,
        middle: f64,
        arc: f64,
    },
}

impl Viewpoint {
    pub(crate) fn of(world: &World, content: &Content, entity: Entity) -> Option<Self> {
        let &Transform { position: feet, look, .. } = world.get(entity)?;
        let eye = match world.get::<Model>(entity) {
            Some(model) => {
                let height = content.model(&model.id).map_or(0.0, |asset| asset.eye_height * model.scale);
                feet + DVec3::Y * f64::from(height)
            }
            None if world.get::<Player>(entity).is_some() => actor::eye_above(content, feet),
            None => feet,
        };
        Some(Self { feet, eye, look })
    }

    /// The same, from where a client says that it stood and looked, as far as lag can explain the difference.
    pub(crate) fn as_reported(self, position: Option<DVec3>, look: Option<Direction>) -> Self {
        let shift =
            position.map(|position| position - self.feet).filter(|shift| shift.length() <= actor::LAG_ALLOWANCE);
        let shift = shift.unwrap_or_default();
        Self { feet: self.feet + shift, eye: self.eye + shift, look: look.unwrap_or(self.look) }
    }

    /// The origin and the rotation of a swing or a stab.
    fn frame(
        self,
        anchor: SelectorAnchor,
        (ignores_pitch, ignores_yaw): (bool, bool),
        offsets: [f32; 3],
    ) -> (DVec3, DQuat) {
        let yaw = if ignores_yaw { 0.0 } else { self.look.yaw };
        let pitch = if ignores_pitch { 0.0 } else { self.look.pitch };
        let [yaw_offset, pitch_offset, roll] = offsets.map(f64::from);
        let rotation = DQuat::from_rotation_y(f64::from(yaw) + yaw_offset)
            * DQuat::from_rotation_x(f64::from(pitch) + pitch_offset)
            * DQuat::from_rotation_z(roll);
        (if anchor == SelectorAnchor::Feet { self.feet } else { self.eye }, rotation)
    }

    fn offset_feet(self, offset: Option<[f32; 3]>) -> DVec3 {
        self.feet + Vec3::from(offset.unwrap_or_default()).as_dvec3().rotate_y(self.look.yaw.into())
    }
}

/// How far from the user's eye a shape reaches at most.
pub(super) fn reach(shape: &Selector) -> f64 {
    // Areas are measured from the feet.
    const EYE_HEIGHT: f32 = 2.0;
    let length = |offset: &Option<[f32; 3]>| Vec3::from(offset.unwrap_or_default()).length() + EYE_HEIGHT;
    f64::from(match shape {
        Selector::HorizontalSelector(swing) => swing.end_distance.hypot(swing.extend_top.max(swing.extend_bottom)),
        Selector::StabSelector(stab) => {
            let side = stab.extend_top.max(stab.extend_bottom).hypot(stab.extend_left.max(stab.extend_right));
            stab.end_distance.abs().max(stab.start_distance.abs()).hypot(side)
        }
        Selector::AOECircleSelector(circle) => circle.range + length(&circle.offset),
        Selector::AOECylinderSelector(cylinder) => cylinder.range.hypot(cylinder.height) + length(&cylinder.offset),
        Selector::RaycastSelector(ray) => ray.distance as f32 + length(&ray.offset),
        Selector::DonutSelector(ring) => (ring.max_radius + ring.width).hypot(ring.height) + length(&ring.offset),
    })
}

/// Whether a shape selects only what the user can see.
pub(super) fn needs_sight(shape: &Selector) -> bool {
    match shape {
        Selector::HorizontalSelector(swing) => swing.test_line_of_sight,
        Selector::StabSelector(stab) => stab.test_line_of_sight,
        Selector::RaycastSelector(_) => true,
        _ => false,
    }
}

impl Volume {
    /// What a shape covers between two shares, from 0 to 1, of its run time.
    pub(super) fn of(shape: &Selector, user: Viewpoint, [from, to]: [f64; 2]) -> Self {
        let stops_at_walls = needs_sight(shape);
        let mut lines = Vec::new();
        match shape {
            Selector::HorizontalSelector(swing) => {
                let offsets = [0.0, swing.pitch_offset, swing.roll_offset];
                let (origin, rotation) = user.frame(swing.anchor, (swing.ignore_pitch, swing.ignore_yaw), offsets);
                let side = if swing.direction == HorizontalSelectorDirection::ToLeft { 1.0 } else { -1.0 };
                let angle_at = |share| side * (f64::from(swing.yaw_start_offset) + f64::from(swing.yaw_length) * share);
                let (near, far) = (f64::from(swing.start_distance), f64::from(swing.end_distance).max(0.01));
                for angle in spread(angle_at(from), angle_at(to), LINE_SPACING / far) {
                    for height in spread((-swing.extend_bottom).into(), swing.extend_top.into(), LINE_SPACING) {
                        let end = rotation * DVec3::new(0.0, height, -far).rotate_y(angle);
                        lines.push((origin + end * (near / far), origin + end));
                    }
                }
                Self::Lines { lines, stops_at_walls }
            }
            Selector::StabSelector(stab) => {
                let offsets = [stab.yaw_offset, stab.pitch_offset, stab.roll_offset];
                let (origin, rotation) = user.frame(stab.anchor, (stab.ignore_pitch, stab.ignore_yaw), offsets);
                let (near, far) = (f64::from(stab.start_distance), f64::from(stab.end_distance));
                // Each line starts at the near end, so that a wall which an earlier tick met still stops it.
                let depth = near + (far - near) * to;
                for x in spread((-stab.extend_left).into(), stab.extend_right.into(), LINE_SPACING) {
                    for y in spread((-stab.extend_bottom).into(), stab.extend_top.into(), LINE_SPACING) {
                        let [start, end] = [near, depth].map(|z| origin + rotation * DVec3::new(x, y, -z));
                        lines.push((start, end));
                    }
                }
                Self::Lines { lines, stops_at_walls }
            }
            Selector::RaycastSelector(ray) => {
                let from = user.offset_feet(ray.offset);
                Self::Ray { from, to: from + forward(user.look) * f64::from(ray.distance) }
            }
            Selector::AOECircleSelector(circle) => {
                Self::Sphere { center: user.offset_feet(circle.offset), radius: circle.range.into() }
            }
            Selector::AOECylinderSelector(cylinder) => Self::Ring {
                base: user.offset_feet(cylinder.offset),
                radii: [0.0, cylinder.range.into()],
                height: cylinder.height.into(),
                middle: 0.0,
                arc: TAU,
            },
            Selector::DonutSelector(ring) => {
                let radius_at =
                    |share| f64::from(ring.min_radius) + f64::from(ring.max_radius - ring.min_radius) * share;
                let half_width = f64::from(ring.width) / 2.0;
                Self::Ring {
                    base: user.offset_feet(ring.offset),
                    radii: [radius_at(from) - half_width, radius_at(to) + half_width],
                    height: ring.height.into(),
                    middle: (user.look.yaw + ring.yaw_offset).into(),
                    arc: ring.angle.into(),
                }
            }
        }
    }

    /// How far along the volume an entity with this box and these feet is met, if it is in it.
    pub(super) fn meets(&self, blocks: &BlockView<'_>, bounds: BoundingBox, feet: DVec3) -> Option<f64> {
        let on_line = |from: DVec3, to: DVec3, margin: f64, stops_at_walls: bool| {
            let share = bounds.shrunk(-margin).intersect_line(from, to)?;
            (!stops_at_walls || blocks.has_line_of_sight(from, from.lerp(to, share))).then_some(share)
        };
        match self {
            Self::Lines { lines, stops_at_walls } => {
                lines.iter().find_map(|&(from, to)| on_line(from, to, LINE_SPACING / 2.0, *stops_at_walls))
            }
            Self::Ray { from, to } => on_line(*from, *to, 0.0, true),
            _ => self.contains(feet).then_some(0.0),
        }
    }

    /// About how many cells [`Volume::blocks`] looks at.
    pub(super) fn cell_count(&self) -> usize {
        let count = match self {
            Self::Lines { lines, .. } => {
                lines.iter().map(|(from, to)| from.distance(*to).min(MAX_BLOCK_DISTANCE) + 1.0).sum()
            }
            Self::Ray { from, to } => from.distance(*to),
            Self::Sphere { radius, .. } | Self::Ring { radii: [_, radius], .. } => {
                (2.0 * radius.min(MAX_BLOCK_RADIUS) + 1.0).powi(3)
            }
        };
        count as usize
    }

    /// The cells in the volume that are not air. Some may come twice.
    pub(super) fn blocks(&self, blocks: &BlockView<'_>) -> Vec<BlockPos> {
        let is_filled = |cell: &BlockPos| {
            blocks.column(cell.chunk()).is_some_and(|column| column.block_id(*cell) != BlockId::EMPTY)
        };
        let mut found = Vec::new();
        match self {
            Self::Lines { lines, stops_at_walls } => {
                for &(from, to) in lines {
                    for cell in cells_on_line(from, from.move_towards(to, MAX_BLOCK_DISTANCE)).filter(is_filled) {
                        found.push(cell);
                        if *stops_at_walls && blocks.is_wall(cell) {
                            break;
                        }
                    }
                }
            }
            Self::Ray { from, to } => found.extend(cells_on_line(*from, *to).find(is_filled)),
            &Self::Sphere { center, radius } | &Self::Ring { base: center, radii: [_, radius], .. } => {
                let (middle, radius) = (BlockPos::containing(center), radius.min(MAX_BLOCK_RADIUS).ceil() as i32);
                for x in -radius..=radius {
                    for y in -radius..=radius {
                        let row = (-radius..=radius).map(|z| middle.offset([x, y, z].into()));
                        found.extend(row.filter(|cell| self.contains(cell.center())).filter(is_filled));
                    }
                }
            }
        }
        found
    }

    fn contains(&self, point: DVec3) -> bool {
        match *self {
            Self::Sphere { center, radius } => point.distance(center) <= radius,
            Self::Ring { base, radii: [inner, outer], height, middle, arc } => {
                let away = point - base;
                let turn = ((-away.x).atan2(-away.z) - middle + PI).rem_euclid(TAU) - PI;
                (inner..=outer).contains(&away.xz().length())
                    && (0.0..=height).contains(&away.y)
                    && turn.abs() <= arc / 2.0
            }
            _ => false,
        }
    }
}

/// Evenly spaced values from `first` to `last`, at most `gap` apart.
fn spread(first: f64, last: f64, gap: f64) -> impl Iterator<Item = f64> {
    let steps = ((last - first).abs() / gap).ceil().clamp(1.0, MAX_LINES);
    (0..=steps as u32).map(move |step| first + (last - first) * f64::from(step) / steps)
}
