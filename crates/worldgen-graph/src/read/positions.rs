//! Reading positions.

use std::sync::Arc;

use glam::DVec3;
use hylith_packs::Diagnostic;

use super::{Family, Object, Reader};
use crate::positions::Positions;
use crate::program::Scope;

impl Family for Positions {
    const NAME: &'static str = "position provider";
    const TYPES: &'static str = "Imported Framework List Union Mesh2D Mesh3D SquareGrid2d SquareGrid3d \
        TriangularGrid2d Scaler Offset BaseHeight Jitter2d Jitter3d FieldFunction Occurrence SimpleHorizontal \
        Clusters Bound";

    fn nothing() -> Self {
        Self::List(Vec::new())
    }

    fn read(reader: &mut Reader<'_>, node: &Object<'_>, type_name: &str) -> Option<Arc<Self>> {
        let child = |reader: &mut Reader<'_>| reader.child::<Self>(node, "Positions");
        Some(Arc::new(match type_name {
            "Framework" => return Some(reader.framework_positions(node)),
            "List" => {
                let points: Vec<_> = node.objects("Positions").iter().map(Object::as_vector).collect();
                reader.charge(node.json, points.len() / 8, 0);
                Self::List(points)
            }
            "Union" => Self::Union(reader.children(node, "Positions")),
            "Mesh2D" => reader.mesh(node, Some(node.integer("PointsY", 0).into())),
            "Mesh3D" => reader.mesh(node, None),
            "SquareGrid2d" => Self::SquareGrid { is_flat: true },
            "SquareGrid3d" => Self::SquareGrid { is_flat: false },
            "TriangularGrid2d" => Self::TriangularGrid,
            "Scaler" => {
                let (scale, child) = (node.vector("Scale", DVec3::ZERO), child(reader));
                // Any other factor turns the box that the child is asked for inside out.
                if scale.min_element() > 0.0 { Self::Scaled(scale, child) } else { Self::nothing() }
            }
            "Offset" => {
                let older = ["OffsetX", "OffsetY", "OffsetZ"].map(|key| f64::from(node.integer(key, 0)));
                Self::Moved(node.vector("Offset", older.into()), child(reader))
            }
            "BaseHeight" => Self::Moved(DVec3::Y * reader.base_height(node, "BedName").unwrap_or(0.0), child(reader)),
            "Jitter2d" | "Jitter3d" => Self::Jittered {
                seed: reader.seed(node, ""),
                magnitude: node.number("Magnitude", 0.0),
                is_flat: type_name == "Jitter2d",
                child: child(reader),
            },
            "FieldFunction" => Self::Filtered {
                field: reader.field(node, "FieldFunction", Scope::Plain),
                ranges: node.ranges("Delimiters"),
                child: child(reader),
            },
            "Occurrence" => Self::Occurrence {
                seed: reader.seed(node, ""),
                field: reader.field(node, "FieldFunction", Scope::Anchored),
                child: child(reader),
            },
            "SimpleHorizontal" => Self::Layer(node.range("RangeY"), child(reader)),
            "Clusters" => Self::Clusters {
                distributor: reader.child(node, "Distributor"),
                cluster: reader.child(node, "Cluster"),
                bounds: node.bounds("ClusterBounds"),
            },
            "Bound" => Self::Bound(node.bounds("Bounds"), child(reader)),
            _ => return None,
        }))
    }
}

impl Reader<'_> {
    #[inline(never)]
    fn mesh(&mut self, node: &Object<'_>, level: Option<f64>) -> Positions {
        let generator = node.object("PointGenerator");
        if generator.type_or("Mesh") != "Mesh" {
            generator.reject_type("point generator", "Mesh");
        }
        let jitter = generator.number("Jitter", 0.35);
        if !(0.0..=0.5).contains(&jitter) {
            generator.reject("Jitter", &format!("must be from 0 to 0.5, but is {jitter}"), "write such a number");
        }
        let scale = ["ScaleX", "ScaleY", "ScaleZ"].map(|key| generator.positive(key, 40.0)).into();
        Positions::Mesh { seed: self.seed(&generator, "A"), scale, jitter, level }
    }

    #[inline(never)]
    fn framework_positions(&mut self, node: &Object<'_>) -> Arc<Positions> {
        let name = node.text("Name", "");
        if let Some(value) = self.framework.get(name).cloned() {
            return self.shared("framework", node.get("Name"), &value, Self::node);
        }
        self.warnings.once(format!("framework {name}"), || {
            let problem = format!("the structure's `Framework` has no positions named `{name}`");
            Diagnostic::warning("missing-export", problem).at(&node.get("Name").span()).with_help("add them there")
        });
        Arc::new(Positions::nothing())
    }
}
