//! Reading curves.

use std::sync::Arc;

use super::{Family, Object, Reader};
use crate::density::Curve;
use crate::density::curve::{DistanceS, Point};

impl Family for Curve {
    const NAME: &'static str = "curve";
    const TYPES: &'static str = "Imported Constant Manual DistanceS Inverter Clamp Sum";

    fn nothing() -> Self {
        Self::Constant(0.0)
    }

    fn read(reader: &mut Reader<'_>, node: &Object<'_>, type_name: &str) -> Option<Arc<Self>> {
        Some(Arc::new(match type_name {
            "Constant" => Self::Constant(node.number("Value", 0.0)),
            "Manual" => reader.manual_curve(node, "In"),
            "DistanceS" => Self::DistanceS(DistanceS {
                range: node.number("Range", 1.0),
                exponents: [node.number("ExponentA", 1.0), node.number("ExponentB", 1.0)],
                transition: node.number("Transition", 1.0),
                smoothness: node.number("TransitionSmooth", 1.0),
            }),
            "Inverter" => Self::Negated(reader.child(node, "Curve")),
            "Clamp" => {
                let (a, b) = (node.number("WallA", 1.0), node.number("WallB", -1.0));
                Self::Clamped { curve: reader.child(node, "Curve"), low: a.min(b), high: a.max(b) }
            }
            "Sum" => Self::Sum(reader.children(node, "Curves")),
            _ => return None,
        }))
    }
}

impl Reader<'_> {
    /// The curve through a node's `Points`, whose inputs are under `key`.
    pub(super) fn manual_curve(&mut self, node: &Object<'_>, key: &'static str) -> Curve {
        let point = |point: &Object<'_>| Point { input: point.number(key, 0.0), output: point.number("Out", 0.0) };
        let mut points: Vec<_> = node.objects("Points").iter().map(point).collect();
        self.charge(node.json, points.len() / 8, 0);
        points.sort_by(|a, b| a.input.total_cmp(&b.input));
        if let Some(pair) = points.windows(2).find(|pair| pair[0].input == pair[1].input) {
            node.reject("Points", &format!("has two points whose `{key}` is {}", pair[0].input), "move or remove one");
        }
        if points.is_empty() { Curve::nothing() } else { Curve::Manual(points) }
    }
}
