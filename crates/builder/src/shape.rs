//! The solids that brushes stamp.

use glam::IVec3;
use hylith_protocol::packets::BrushShape;
use hylith_voxel::Region;

/// Added to a radius, so that a round shape has no lone cell at each pole.
const ROUNDING: f64 = 0.41;

/// An upright solid round the cell 0, 0, 0.
#[derive(Clone, Copy)]
pub(crate) struct Solid {
    pub(crate) shape: BrushShape,
    pub(crate) width: i32,
    pub(crate) height: i32,
    /// The wall of a hollow one, or 0.
    pub(crate) thickness: i32,
    /// Whether a hollow one is closed at its flat ends.
    pub(crate) is_capped: bool,
}

impl Solid {
    /// An even size drops the last cell on the positive side.
    pub(crate) fn region(self) -> Region {
        let size = IVec3::new(self.width, self.height, self.width);
        let min = -(size / 2);
        if self.shape == BrushShape::Torus {
            let tube = (self.height / 4).max(1);
            let reach = IVec3::splat((self.width / 2 - tube).max(1) + tube).with_y(tube);
            return Region::new(-reach, reach);
        }
        Region::new(min, min + size - 1)
    }

    pub(crate) fn contains(self, at: IVec3) -> bool {
        self.encloses(at) && !self.is_hollow_at(at)
    }

    /// Whether a cell is in the wall or inside it.
    pub(crate) fn encloses(self, at: IVec3) -> bool {
        self.region().contains(at) && self.holds(at, 0)
    }

    pub(crate) fn is_hollow_at(self, at: IVec3) -> bool {
        let (region, wall) = (self.region(), self.thickness);
        let is_cap = self.is_capped && (at.y < region.min().y + wall || at.y > region.max().y - wall);
        let is_side = at.x.max(at.z) > region.max().x - wall;
        wall > 0 && !is_cap && !is_side && region.contains(at) && self.holds(at, wall)
    }

    /// Whether a cell is in the shape when that is thinner by `inset` all round.
    fn holds(self, at: IVec3, inset: i32) -> bool {
        use BrushShape::*;
        // Half of the width, and half of the height.
        let (r, h, inset) = (f64::from(self.width / 2), f64::from(self.height / 2), f64::from(inset));
        let [x, y, z] = at.as_dvec3().into();
        let (round, square, radius, height) = (x.hypot(z), x.abs().max(z.abs()), r + ROUNDING, f64::from(self.height));
        let is_inverted = matches!(self.shape, InvertedCone | InvertedPyramid | InvertedDome);
        let layer = if is_inverted { height - 1.0 - (y + h) } else { y + h };
        let in_ellipse = |up: f64, tall: f64| {
            radius > inset && tall > inset && (round / (radius - inset)).hypot(up / (tall - inset)) <= 1.0
        };
        match self.shape {
            Cube => square <= r - inset,
            Sphere => in_ellipse(y, h + ROUNDING),
            Cylinder => round <= radius - inset,
            Cone | InvertedCone => round <= radius * (1.0 - layer / height) - inset,
            Pyramid | InvertedPyramid => square <= r * (1.0 - layer / height) - inset,
            Dome | InvertedDome => in_ellipse(layer, height + ROUNDING),
            Diamond => square <= radius * (1.0 - y.abs() / h.max(1.0)) - inset,
            Torus => {
                let tube = f64::from((self.height / 4).max(1));
                (round - (r - tube).max(1.0)).hypot(y) <= tube + ROUNDING - inset
            }
        }
    }
}
