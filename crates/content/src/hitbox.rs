//! The shapes of blocks.

use glam::{DVec3, Vec3};
use hylith_packs::form::{Form, Keys, non_empty_list, open_object};
use hylith_packs::{AssetType, Diagnostic};
use hylith_protocol::packets;

use crate::loader::{Loader, vector};
use crate::registry::{Registry, named};

/// The index of a [`Hitbox`].
#[derive(Debug, Clone, Copy, Default, PartialEq, Eq, Hash, PartialOrd, Ord)]
pub struct HitboxId(pub u32);

impl HitboxId {
    /// The unit cube.
    pub const FULL: Self = Self(0);
}

/// A box along the axes, in blocks.
#[derive(Debug, Clone, Copy, PartialEq)]
pub struct Aabb {
    /// The lowest corner.
    pub min: DVec3,
    /// The highest corner.
    pub max: DVec3,
}

/// The shape of a block before it is turned, measured from the lowest corner of its cell.
#[derive(Debug, Clone, PartialEq)]
#[non_exhaustive]
pub struct Hitbox {
    /// The asset's id, or `#` and the index for a recorded one that no pack's block has.
    pub name: String,
    /// The parts; there is at least one.
    pub boxes: Vec<Aabb>,
    /// The smallest box around all parts. It may reach into other cells.
    pub bounds: Aabb,
}
named!(Hitbox);

impl Hitbox {
    /// Returns `None` if there are no boxes.
    pub(crate) fn new(name: String, boxes: Vec<Aabb>) -> Option<Self> {
        let bounds = boxes.iter().copied().reduce(|a, b| Aabb { min: a.min.min(b.min), max: a.max.max(b.max) })?;
        Some(Self { name, boxes, bounds })
    }
}

impl Aabb {
    /// One whole cell.
    pub const UNIT: Self = Self { min: DVec3::ZERO, max: DVec3::ONE };

    /// How far from its origin a box may reach, so that no search over its cells is endless.
    pub(crate) const MAX_REACH: f64 = 1024.0;

    pub(crate) fn form() -> impl Form<Value = Self> {
        open_object(Self::decode)
    }

    fn decode(keys: &mut Keys<'_>) -> Option<Self> {
        // An absent corner is the origin, as an absent axis is 0.
        let corners = ["Min", "Max"].map(|corner| match keys.optional(corner, vector(), "a corner of the box") {
            None if keys.at(corner).is_present() => None,
            point => Some(Vec3::from(point.unwrap_or_default()).as_dvec3()),
        });
        let field = keys.field();
        let (min, max) = (corners[0]?, corners[1]?);
        if min.abs().max(max.abs()).max_element() > Self::MAX_REACH {
            field
                .report(Diagnostic::error("limit", format!("the box reaches further than {} blocks", Self::MAX_REACH)));
            return None;
        }
        if min.cmpge(max).any() {
            let finding = Diagnostic::tolerated("empty-box", "`Max` is not greater than `Min` on every axis");
            field.report(finding.with_help("swap the values, or give the box a size"));
        }
        Some(Self { min: min.min(max), max: min.max(max) })
    }

    pub(crate) fn packet(self) -> packets::Hitbox {
        let ([min_x, min_y, min_z], [max_x, max_y, max_z]) = (self.min.as_vec3().into(), self.max.as_vec3().into());
        packets::Hitbox { min_x, min_y, min_z, max_x, max_y, max_z }
    }
}

pub(crate) fn load(loader: &mut Loader<'_>) -> Registry<Hitbox> {
    let full = Hitbox { name: "Full".into(), boxes: vec![Aabb::UNIT], bounds: Aabb::UNIT };
    let kind = AssetType::new("hitbox", "Item/Block/Hitboxes")
        .with_built_in("Full", r#"{"Boxes": [{"Max": {"X": 1, "Y": 1, "Z": 1}}]}"#);
    Registry::new([full], loader.all(&kind, decode))
}

fn decode(id: &str, keys: &mut Keys<'_>) -> Option<Hitbox> {
    Hitbox::new(id.to_owned(), keys.required("Boxes", non_empty_list(Aabb::form()), "the parts of the shape")?)
}
