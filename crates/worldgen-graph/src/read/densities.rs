//! Reading densities and vector providers.

use std::f64::consts::{FRAC_PI_2, PI};
use std::sync::Arc;

use glam::DVec3;
use hylith_packs::Field as Json;

use super::{Family, Object, Reader};
use crate::density::arithmetic::{Angle, Sampling, Smooth, Turn, Unary};
use crate::density::{CellResult, CellSearch, Curve, Density, Measure, Move, Vector};
use crate::interval::Range;
use crate::limits;
use crate::noise::{CellNoise, CellType, Noise, Simplex, Warp};
use crate::positions::Positions;

/// One of a node's `Inputs`.
pub(super) struct Input {
    tree: Arc<Density>,
    is_skipped: bool,
}

impl Family for Density {
    const NAME: &'static str = "density";
    const TYPES: &'static str = "Imported Exported Constant XValue YValue ZValue BaseHeight DistanceToBiomeEdge \
        CellWallDistance Terrain SimplexNoise2D SimplexNoise3D CellNoise2D CellNoise3D WhiteNoise PositionsCellNoise \
        Positions3D Cube Distance Cuboid Ellipsoid Cylinder Angle CurveMapper Sum Multiplier Min Max Mix MultiMix \
        SmoothMin SmoothMax Pipeline Cache Cache2D Normalizer Inverter Abs AmplitudeConstant OffsetConstant Amplitude \
        Offset Pow Sqrt Clamp Floor Ceiling XOverride YOverride ZOverride Anchor Scale Slider Rotator FastGradientWarp \
        VectorWarp Gradient YSampled";

    fn nothing() -> Self {
        Self::Constant(0.0)
    }

    fn read(reader: &mut Reader<'_>, node: &Object<'_>, type_name: &str) -> Option<Arc<Self>> {
        if type_name == "Pipeline" {
            return Some(reader.pipeline(node));
        }
        let inputs = reader.inputs(node);
        reader.source(node, type_name).or_else(|| reader.combination(node, type_name, &inputs)).or_else(|| {
            // The keys are checked even if there is no input, in which case the node is 0.
            let input = |index: usize| inputs.get(index).map_or_else(zero, |input| Arc::clone(&input.tree));
            let density = reader.transformation(node, type_name, input(0), input(1))?;
            Some(if inputs.is_empty() && type_name != "CurveMapper" { zero() } else { density })
        })
    }
}

impl Family for Vector {
    const NAME: &'static str = "vector provider";
    const TYPES: &'static str = "Imported Exported Cache Constant DensityGradient";

    fn nothing() -> Self {
        Self::Constant(DVec3::ZERO)
    }

    fn read(reader: &mut Reader<'_>, node: &Object<'_>, type_name: &str) -> Option<Arc<Self>> {
        Some(match type_name {
            "Constant" => Arc::new(Self::Constant(node.vector("Value", DVec3::ZERO))),
            "DensityGradient" => Arc::new(Self::Gradient {
                density: reader.child(node, "Density"),
                step: node.number("SampleDistance", 1.0),
            }),
            "Cache" | "Exported" => {
                node.ignore(&["SingleInstance"]);
                reader.child(node, "VectorProvider")
            }
            _ => return None,
        })
    }
}

impl Reader<'_> {
    fn inputs(&mut self, node: &Object<'_>) -> Vec<Input> {
        let piped = self.piped.take();
        let own = node.get("Inputs").items().map(|json| self.input(json)).collect();
        piped.unwrap_or(own)
    }

    fn input(&mut self, json: Json<'_>) -> Input {
        Input { tree: self.node(json), is_skipped: json.get("Skip").bool().unwrap_or(false) }
    }

    /// Each stage is read as if the one before were its input.
    #[inline(never)]
    fn pipeline(&mut self, node: &Object<'_>) -> Arc<Density> {
        let stages = node.get("Pipeline").items();
        let stage_count = stages.len();
        if !self.charge(node.json, 0, stage_count) {
            return zero();
        }
        self.depth += stage_count;
        let mut inputs = self.inputs(node);
        for stage in stages {
            self.piped = Some(inputs);
            inputs = vec![self.input(stage)];
            self.piped = None;
        }
        self.depth -= stage_count;
        inputs.first().map_or_else(zero, |input| Arc::clone(&input.tree))
    }

    /// The types that need no input.
    #[inline(never)]
    fn source(&mut self, node: &Object<'_>, type_name: &str) -> Option<Arc<Density>> {
        Some(match type_name {
            "Constant" => Arc::new(Density::Constant(node.number("Value", 0.0))),
            "XValue" => Arc::new(Density::Coordinate(0)),
            "YValue" => height(),
            "ZValue" => Arc::new(Density::Coordinate(2)),
            "BaseHeight" => {
                let base = self.base_height(node, "BaseHeightName").unwrap_or(0.0);
                if node.flag("Distance", false) {
                    unary(Unary::Add(-base), height())
                } else {
                    Arc::new(Density::Constant(base))
                }
            }
            "DistanceToBiomeEdge" => Arc::new(Density::Edge),
            "CellWallDistance" => Arc::new(Density::Wall),
            "Terrain" => Arc::new(Density::Terrain),
            "SimplexNoise2D" | "SimplexNoise3D" | "CellNoise2D" | "CellNoise3D" => self.noise(node, type_name),
            "WhiteNoise" => Arc::new(Density::Noise(Arc::new(Noise::White(self.seed(node, "A"))))),
            "PositionsCellNoise" | "Positions3D" => self.cells(node, type_name),
            "Cube" => self.through_curve(node, "Curve", Arc::new(Density::LargestCoordinate)),
            "Distance" => self.through_curve(node, "Curve", Arc::new(Density::Length)),
            "Cuboid" | "Ellipsoid" => {
                let measure = if type_name == "Cuboid" { Density::LargestCoordinate } else { Density::Length };
                let shape = self.through_curve(node, "Curve", Arc::new(measure));
                rotated(node, "Spin", scaled(node.vector("Scale", DVec3::ONE), shape))
            }
            "Cylinder" => {
                let radius = moved(Move::Override { axis: 1, value: 0.0 }, Arc::new(Density::Length));
                let factors = [("AxialCurve", height()), ("RadialCurve", radius)];
                let factors = factors.map(|(key, input)| self.through_curve(node, key, input));
                rotated(node, "Spin", Arc::new(Density::Product(factors.into())))
            }
            "Angle" => {
                let angle =
                    Angle { direction: node.vector("Vector", DVec3::ZERO), is_axis: node.flag("IsAxis", false) };
                in_degrees(Density::Angle(angle, self.child(node, "VectorProvider")), PI, 180.0)
            }
            _ => return None,
        })
    }

    /// The types that join several inputs.
    #[inline(never)]
    fn combination(&mut self, node: &Object<'_>, type_name: &str, inputs: &[Input]) -> Option<Arc<Density>> {
        let kept: Vec<_> =
            inputs.iter().filter(|input| !input.is_skipped).map(|input| Arc::clone(&input.tree)).collect();
        Some(Arc::new(match type_name {
            "Sum" | "Multiplier" | "Min" | "Max" if kept.is_empty() => Density::nothing(),
            "Sum" => Density::Sum(kept),
            "Multiplier" => Density::Product(kept),
            "Min" => Density::Min(kept),
            "Max" => Density::Max(kept),
            "Mix" => kept.try_into().map_or(Density::nothing(), Density::Mix),
            "MultiMix" => multi_mix(node, kept),
            "SmoothMin" | "SmoothMax" => {
                let smooth = Smooth { is_max: type_name == "SmoothMax", range: node.number("Range", 1.0) };
                match inputs {
                    [a, b, ..] => Density::Smooth(smooth, [Arc::clone(&a.tree), Arc::clone(&b.tree)]),
                    _ => Density::nothing(),
                }
            }
            _ => return None,
        }))
    }

    /// The types that change their first input, or read it at another point.
    #[inline(never)]
    fn transformation(
        &mut self,
        node: &Object<'_>,
        type_name: &str,
        a: Arc<Density>,
        b: Arc<Density>,
    ) -> Option<Arc<Density>> {
        let vector = |keys: [&'static str; 3], default| DVec3::from(keys.map(|key| node.number(key, default)));
        let overridden = |axis, key, input| moved(Move::Override { axis, value: node.number(key, 0.0) }, input);
        Some(match type_name {
            "Exported" => {
                node.ignore(&["SingleInstance"]);
                a
            }
            "Cache" => {
                node.ignore(&["Capacity"]);
                Arc::new(Density::Cache(a))
            }
            "Cache2D" => overridden(1, "Y", Arc::new(Density::Cache(a))),
            "CurveMapper" => self.through_curve(node, "Curve", a),
            "Normalizer" => {
                let (from, to) = (ordered(node, "FromMin", "FromMax"), ordered(node, "ToMin", "ToMax"));
                unary(Unary::Normalize { from, to }, a)
            }
            "Inverter" => unary(Unary::Multiply(-1.0), a),
            "Abs" => unary(Unary::Abs, a),
            "AmplitudeConstant" => unary(Unary::Multiply(node.number("Value", 0.0)), a),
            "OffsetConstant" => unary(Unary::Add(node.number("Value", 0.0)), a),
            "Amplitude" | "Offset" => {
                let curve =
                    unary(Unary::Curve(Arc::new(self.manual_curve(&node.object("FunctionForY"), "Y"))), height());
                Arc::new(if type_name == "Offset" {
                    Density::Sum(vec![a, curve])
                } else {
                    Density::Product(vec![curve, a])
                })
            }
            "Pow" => unary(Unary::Pow(node.number("Exponent", 1.0)), a),
            "Sqrt" => unary(Unary::Sqrt, a),
            "Clamp" => {
                let walls = [node.number("WallA", 0.0), node.number("WallB", 0.0)];
                unary(Unary::Clamp { low: walls[0].min(walls[1]), high: walls[0].max(walls[1]) }, a)
            }
            "Floor" => unary(Unary::Clamp { low: node.number("Limit", 0.0), high: f64::INFINITY }, a),
            "Ceiling" => unary(Unary::Clamp { low: f64::NEG_INFINITY, high: node.number("Limit", 0.0) }, a),
            "XOverride" => overridden(0, "Value", a),
            "YOverride" => overridden(1, "Value", a),
            "ZOverride" => overridden(2, "Value", a),
            "Anchor" => moved(Move::Anchor { sign: if node.flag("Reversed", false) { 1.0 } else { -1.0 } }, a),
            "Scale" => scaled(vector(["ScaleX", "ScaleY", "ScaleZ"], 1.0), a),
            "Slider" => moved(Move::Add(-vector(["SlideX", "SlideY", "SlideZ"], 0.0)), a),
            "Rotator" => rotated(node, "SpinAngle", a),
            "FastGradientWarp" => {
                let single = |key, default| node.number(key, default) as f32;
                let (scale, factor) = (single("WarpScale", 1.0), single("WarpFactor", 1.0));
                let (lacunarity, gain) = (single("WarpLacunarity", 2.0), single("WarpPersistence", 0.5));
                let warp =
                    Warp::new(self.seed(node, "A"), scale, factor, octaves(node, "WarpOctaves"), lacunarity, gain);
                moved(Move::Warp(Arc::new(warp)), a)
            }
            "VectorWarp" => {
                let direction = node.vector("WarpVector", DVec3::ZERO);
                let distance = unary(Unary::Multiply(node.number("WarpFactor", 1.0)), b);
                moved(Move::Along { direction: direction * (1.0 / direction.length()), distance }, a)
            }
            "Gradient" => {
                let angle = Angle { direction: node.vector("Axis", DVec3::Y), is_axis: true };
                let slope = Vector::Slope { density: a, step: node.number("SampleRange", 1.0) };
                in_degrees(Density::Angle(angle, Arc::new(slope)), FRAC_PI_2, 90.0)
            }
            "YSampled" => {
                let sampling = Sampling {
                    distance: node.positive("SampleDistance", 4.0),
                    offset: node.number("SampleOffset", 0.0),
                };
                Arc::new(Density::YSampled { sampling, interpolates: node.flag("Interpolate", true), input: a })
            }
            _ => return None,
        })
    }

    fn through_curve(&mut self, node: &Object<'_>, key: &'static str, input: Arc<Density>) -> Arc<Density> {
        unary(Unary::Curve(self.child::<Curve>(node, key)), input)
    }

    #[inline(never)]
    fn noise(&mut self, node: &Object<'_>, type_name: &str) -> Arc<Density> {
        let (seed, is_flat, octaves) = (self.seed(node, "A"), type_name.ends_with("2D"), octaves(node, "Octaves"));
        let number = |key| node.number(key, 1.0);
        let noise = if type_name.starts_with("Simplex") {
            let scale = if is_flat { ["Scale"; 3] } else { ["ScaleXZ", "ScaleY", "ScaleXZ"] }.map(number).into();
            Noise::Simplex(Simplex::new(seed, is_flat, scale, octaves, number("Lacunarity"), number("Persistence")))
        } else {
            use CellType::{CellValue, Distance, Distance2, Distance2Add, Distance2Div, Distance2Mul, Distance2Sub};
            let names =
                ["CellValue", "Distance", "Distance2", "Distance2Add", "Distance2Sub", "Distance2Mul", "Distance2Div"];
            let types = [CellValue, Distance, Distance2, Distance2Add, Distance2Sub, Distance2Mul, Distance2Div];
            Noise::Cell(CellNoise {
                seed,
                is_flat,
                scale: ["ScaleX", if is_flat { "ScaleX" } else { "ScaleY" }, "ScaleZ"].map(number).into(),
                jitter: 0.5 * (2.0 * node.number("Jitter", 0.5)) as f32,
                octaves,
                cell_type: types[node.choice("CellType", &names)],
            })
        };
        let noise = Arc::new(Density::Noise(Arc::new(noise)));
        // A flat noise is the same at every height, and the game remembers it for the block column too.
        if is_flat { moved(Move::Override { axis: 1, value: 0.0 }, Arc::new(Density::Cache(noise))) } else { noise }
    }

    #[inline(never)]
    fn cells(&mut self, node: &Object<'_>, type_name: &str) -> Arc<Density> {
        let (positions, max_distance) = (self.child::<Positions>(node, "Positions"), node.number("MaxDistance", 0.0));
        if max_distance < 0.0 {
            node.reject("MaxDistance", "is negative", "write how far away positions still count");
        } else if positions.estimate(DVec3::splat(2.0 * max_distance)) > limits::CELL_POINTS as f64 {
            let problem = format!("`MaxDistance` takes in more than {} positions for each value", limits::CELL_POINTS);
            self.refuse(node.get("MaxDistance"), &problem, "lower it, or put the positions farther apart");
        }
        let function = node.object("DistanceFunction");
        let is_manhattan = function.type_or("Euclidean") == "Manhattan";
        if !is_manhattan && function.type_or("Euclidean") != "Euclidean" {
            function.reject_type("distance function", "Euclidean Manhattan");
        }
        let result = if type_name == "Positions3D" {
            CellResult::Curve(self.child(node, "DistanceCurve"))
        } else {
            node.get("ReturnType").required();
            self.cell_result(&node.object("ReturnType"))
        };
        Arc::new(Density::Cells(Arc::new(CellSearch { positions, max_distance, is_manhattan }), result))
    }

    fn cell_result(&mut self, node: &Object<'_>) -> CellResult {
        CellResult::Measure(match node.type_or("Distance") {
            "Distance" => Measure::First,
            "Distance2" => Measure::Second,
            "Distance2Add" => Measure::Add,
            "Distance2Sub" => Measure::Sub,
            "Distance2Mul" => Measure::Mul,
            "Distance2Div" => Measure::Div,
            "Curve" => return CellResult::Curve(self.child(node, "Curve")),
            "CellValue" => {
                return CellResult::AtCentre {
                    density: self.child(node, "Density"),
                    default: node.number("DefaultValue", 0.0),
                };
            }
            "Density" => {
                let (choice, mut densities) = (self.child(node, "ChoiceDensity"), Vec::new());
                for delimiter in node.objects("Delimiters") {
                    let [min, max] = ["From", "To"].map(|key| f64::from(delimiter.number(key, 0.0) as f32));
                    densities.push((Range { min, max }, self.child(&delimiter, "Density")));
                }
                return CellResult::Chosen { choice, densities, default: node.number("DefaultValue", 0.0) };
            }
            _ => {
                let known =
                    "Distance Distance2 Distance2Add Distance2Sub Distance2Mul Distance2Div Curve CellValue Density";
                node.reject_type("return type", known);
                Measure::First
            }
        })
    }
}

fn zero() -> Arc<Density> {
    Arc::new(Density::nothing())
}

pub(super) fn height() -> Arc<Density> {
    Arc::new(Density::Coordinate(1))
}

fn unary(function: Unary, input: Arc<Density>) -> Arc<Density> {
    Arc::new(Density::Unary(function, input))
}

fn moved(movement: Move, input: Arc<Density>) -> Arc<Density> {
    Arc::new(Density::Moved(movement, input))
}

fn scaled(scale: DVec3, input: Arc<Density>) -> Arc<Density> {
    if scale.cmpeq(DVec3::ZERO).any() { zero() } else { moved(Move::Multiply(1.0 / scale), input) }
}

/// Turns the point as a node's `NewYAxis` says, and then about y by the degrees under `spin_key`.
fn rotated(node: &Object<'_>, spin_key: &'static str, mut input: Arc<Density>) -> Arc<Density> {
    let (up, spin) = (node.vector("NewYAxis", DVec3::Y), node.number(spin_key, 0.0) * PI / 180.0);
    if spin != 0.0 {
        input = moved(Move::Turn(Turn::new(DVec3::Y, spin)), input);
    }
    let axis = DVec3::Y.cross(up);
    if axis.length() >= 1e-8 {
        moved(Move::Turn(Turn::new(axis * (1.0 / axis.length()), (up.y / up.length()).acos())), input)
    } else if up.y < 0.0 {
        // The game turns about an axis without length.
        moved(Move::Multiply(DVec3::NAN), input)
    } else {
        input
    }
}

fn in_degrees(angle: Density, radians: f64, degrees: f64) -> Arc<Density> {
    let (from, to) = (Range { min: 0.0, max: radians }, Range { min: 0.0, max: degrees });
    unary(Unary::Normalize { from, to }, Arc::new(angle))
}

fn octaves(node: &Object<'_>, key: &'static str) -> i32 {
    node.integer_in(key, 1, 1..=limits::OCTAVES)
}

fn ordered(node: &Object<'_>, min: &'static str, max: &'static str) -> Range {
    let range = Range { min: node.number(min, 0.0), max: node.number(max, 1.0) };
    if range.min > range.max {
        node.reject(min, &format!("is above `{max}`"), "swap them, and add an `Inverter` if the result is to fall");
    }
    range
}

fn multi_mix(node: &Object<'_>, mut inputs: Vec<Arc<Density>>) -> Density {
    let key = |key: &Object<'_>| (key.number("Value", 0.0), key.integer("DensityIndex", 0));
    let mut written: Vec<_> = node.objects("Keys").iter().map(key).collect();
    written.dedup_by_key(|&mut (value, _)| value);
    let Some(gauge) = inputs.pop() else { return Density::nothing() };
    let with_input = |(value, index): (f64, i32)| Some((value, Arc::clone(inputs.get(usize::try_from(index).ok()?)?)));
    let mut keys: Vec<_> = written.into_iter().filter_map(with_input).collect();
    keys.sort_by(|a, b| a.0.total_cmp(&b.0));
    if keys.is_empty() { Density::nothing() } else { Density::MultiMix { gauge, keys } }
}
