//! Reads noises, warps, masks and grids.

use glam::DVec2;

use super::Loader;
use super::json::Json;
use crate::grid::Grid;
use crate::math::{Label, sin_cos};
use crate::noise::{
    CellValue, Cells, Distances, Fractal, FractalMode, Interpolation, Metric, Move, NoiseId, Op, Shape, Source, Warp,
};
use crate::values::Mask;
use crate::{Checked, limits};

pub(super) const NOISE_KEYS: &str = "Seed NoiseType Scale Octaves Persistence Type Noise Threshold Formula FractalMode Normalize \
    Factors Jitter CellMode Density DistanceRange Distance2Mode DistanceMode Amplitude Randomizer Lacunarity CellType \
    NoiseLookup Measurement Gradient Curve Offset OffsetX OffsetY Yaw Pitch JitterX JitterY Alpha Thresholds Value X Y \
    InnerRadius OuterRadius Thickness ThicknessX ThicknessY InterpolationMode Range Rotate A B Distance Mode";
const GRID_KEYS: &str =
    "Seed Scale Jitter Density Randomizer CellType DistanceMode DistanceRange JitterX JitterY Offset OffsetX OffsetY";

/// The keys that any noise may have, and that a `Type` of the same name stands for.
#[derive(Clone, Copy, PartialEq, Eq)]
enum Wrapper {
    Scale,
    Offset,
    Rotate,
    Formula,
    Curve,
    Normalize,
    Gradient,
}

#[derive(Clone, Copy)]
enum Combination {
    Min,
    Max,
    Sum,
    Multiply,
    Invert,
    Distorted,
    Blend,
    Wrapped(Wrapper),
}

const COMBINATIONS: [(&str, Combination); 14] = [
    ("MIN", Combination::Min),
    ("MAX", Combination::Max),
    ("SUM", Combination::Sum),
    ("MULTIPLY", Combination::Multiply),
    ("INVERT", Combination::Invert),
    ("DISTORTED", Combination::Distorted),
    ("BLEND", Combination::Blend),
    ("SCALE", Combination::Wrapped(Wrapper::Scale)),
    ("OFFSET", Combination::Wrapped(Wrapper::Offset)),
    ("ROTATE", Combination::Wrapped(Wrapper::Rotate)),
    ("FORMULA", Combination::Wrapped(Wrapper::Formula)),
    ("CURVE", Combination::Wrapped(Wrapper::Curve)),
    ("NORMALIZE", Combination::Wrapped(Wrapper::Normalize)),
    ("GRADIENT", Combination::Wrapped(Wrapper::Gradient)),
];

/// From the inside out. The game has `Formula` and `Curve` innermost, but changes of value and of position commute, and
/// in this order noises that differ only in their values share their source.
const WRAPPERS: [Wrapper; 7] = [
    Wrapper::Scale,
    Wrapper::Offset,
    Wrapper::Rotate,
    Wrapper::Formula,
    Wrapper::Curve,
    Wrapper::Normalize,
    Wrapper::Gradient,
];

impl Loader<'_> {
    /// A noise that is no part of another.
    pub(super) fn noise(&mut self, json: &Json<'_>, label: Label) -> Checked<NoiseId> {
        let noise = self.inner_noise(json, label)?;
        self.noise_cost += self.noises.noises.cost(noise);
        Ok(noise)
    }

    pub(super) fn optional_noise(
        &mut self,
        json: &Json<'_>,
        key: &'static str,
        label: Label,
    ) -> Checked<Option<NoiseId>> {
        json.get(key)?.map(|json| self.noise(&json, label)).transpose()
    }

    /// The `NoiseMask` of an object.
    pub(super) fn mask(&mut self, owner: &Json<'_>, label: Label) -> Checked<Mask> {
        let Some(json) = owner.get("NoiseMask")? else { return Ok(Mask::Always) };
        let noise = self.noise(&json, label.then(".NoiseMaskCondition"))?;
        let Some(threshold) = json.get("Threshold")? else { return Ok(Mask::Always) };
        match &threshold.items()?[..] {
            [only] if !only.is_list() => Ok(Mask::Below(noise, only.number()?)),
            _ => Ok(Mask::Within(noise, threshold.intervals()?)),
        }
    }

    fn inner_noise(&mut self, json: &Json<'_>, label: Label) -> Checked<NoiseId> {
        self.check_keys(json, "noise", NOISE_KEYS)?;
        let label = label.then(".NoiseProperty");
        let combination = json.get("Type")?.map(|name| name.choice(&COMBINATIONS)).transpose()?;
        let mut noise = match combination {
            Some(combination) => self.combination(json, combination, label)?,
            None => {
                let fractal = self.fractal(json, label)?;
                self.noises.add(Op::Fractal(fractal.into()))
            }
        };
        for wrapper in WRAPPERS {
            if !matches!(combination, Some(Combination::Wrapped(applied)) if applied == wrapper) {
                noise = self.wrap(noise, json, wrapper, false)?;
            }
        }
        self.check_cost(json, self.noises.noises.cost(noise))?;
        Ok(noise)
    }

    fn check_cost(&self, json: &Json<'_>, cost: u64) -> Checked<()> {
        if cost <= limits::NOISE_COST {
            return Ok(());
        }
        Err(json
            .error("limit", format!("a noise may have at most {} octaves and operations in all", limits::NOISE_COST)))
    }

    fn combination(&mut self, json: &Json<'_>, combination: Combination, label: Label) -> Checked<NoiseId> {
        let is_numbered =
            matches!(combination, Combination::Min | Combination::Max | Combination::Sum | Combination::Multiply);
        let (mut children, mut cost) = (Vec::new(), 0);
        for (index, child) in json.require("Noise")?.some_items()?.iter().enumerate() {
            let child = self.inner_noise(child, if is_numbered { label.then(&format!("-#{index}")) } else { label })?;
            children.push(child);
            cost += self.noises.noises.cost(child);
            self.check_cost(json, cost)?;
        }
        let with_numbers = |key| {
            let numbers = json.require(key)?;
            if numbers.numbers()?.len() < children.len() {
                return Err(numbers.expected("a list with a number for each `Noise`"));
            }
            Ok(children.iter().copied().zip(numbers.numbers()?).collect())
        };
        let op = match (combination, &children[..]) {
            (Combination::Min | Combination::Max | Combination::Multiply, &[only]) => return Ok(only),
            (Combination::Min, _) => Op::Min(children),
            (Combination::Max, _) => Op::Max(children),
            (Combination::Multiply, _) => Op::Product(children),
            (Combination::Sum, _) => Op::Sum(with_numbers("Factors")?),
            (Combination::Blend, _) => Op::Blend {
                alpha: self.inner_noise(&json.require("Alpha")?, label)?,
                children: with_numbers("Thresholds")?,
            },
            (Combination::Invert, &[only]) => Op::Shape(only, Shape::Invert),
            (Combination::Distorted, &[only]) => Op::Warp(only, self.inner_warp(json, label)?),
            (Combination::Wrapped(wrapper), &[only]) => return self.wrap(only, json, wrapper, true),
            _ => return Err(json.require("Noise")?.expected("one noise, not several")),
        };
        Ok(self.noises.add(op))
    }

    /// Applies a wrapper if the object has its keys. They are in other places if it `is_the_type` of the object.
    fn wrap(&mut self, noise: NoiseId, json: &Json<'_>, wrapper: Wrapper, is_the_type: bool) -> Checked<NoiseId> {
        let settings = |key| if is_the_type { Ok(Some(json.clone())) } else { json.get(key) };
        let op = match wrapper {
            Wrapper::Scale => json
                .get("Scale")?
                .map(|scale| scale.number())
                .transpose()?
                .map(|scale| Op::Move(noise, Move::Scale(scale))),
            Wrapper::Offset => {
                let offset = offset(json)?;
                if offset == DVec2::ZERO { None } else { Some(Op::Move(noise, Move::Offset(offset))) }
            }
            Wrapper::Rotate => {
                let angles = if is_the_type { json.require("Rotate")? } else { json.clone() };
                turn(&angles)?.map(|turn| Op::Move(noise, turn))
            }
            Wrapper::Formula => {
                let shapes = json.get("Formula")?.map_or(Ok(Vec::new()), |name| formula(&name))?;
                return Ok(shapes.into_iter().fold(noise, |noise, shape| self.noises.add(Op::Shape(noise, shape))));
            }
            Wrapper::Curve => {
                let Some(curve) = settings("Curve")? else { return Ok(noise) };
                let a = curve.number_or("A", 2.0)?.clamp(0.0, 10.0);
                Some(Op::Shape(noise, Shape::Curve { a, b: curve.number_or("B", -2.0)?.clamp(-a, 10.0) }))
            }
            Wrapper::Normalize => {
                let Some(range) = json.get(if is_the_type { "Range" } else { "Normalize" })? else { return Ok(noise) };
                let range = range.range(f64::MAX)?;
                Some(Op::Shape(noise, Shape::Normalize { from: range.at(0.0), width: range.at(1.0) - range.at(0.0) }))
            }
            Wrapper::Gradient => {
                let Some(gradient) = settings("Gradient")? else { return Ok(noise) };
                gradient.choice_or("Mode", (), &[("MAGNITUDE", ())])?;
                let distance = gradient.number_or("Distance", 5.0)?;
                Some(Op::Slope {
                    child: noise,
                    distance,
                    factor: 1.0 / distance / gradient.number_or("Normalize", 0.1)?,
                })
            }
        };
        Ok(op.map_or(noise, |op| self.noises.add(op)))
    }

    fn fractal(&mut self, json: &Json<'_>, label: Label) -> Checked<Fractal> {
        const MODES: [(&str, FractalMode); 6] = [
            ("FBM", FractalMode::Fbm),
            ("OLDSCHOOL", FractalMode::OldSchool),
            ("MIN", FractalMode::Min),
            ("MAX", FractalMode::Max),
            ("BILLOW", FractalMode::Billow),
            ("MULTI_RIGID", FractalMode::MultiRigid),
        ];
        let (source, salt) = (self.source(json, label)?, salt(json, label)?);
        let Some(octaves) = json.get("Octaves")? else {
            return Ok(Fractal { source, salt, mode: FractalMode::Fbm, octaves: 1, lacunarity: 2.0, persistence: 0.5 });
        };
        let mode = json.choice_or("FractalMode", FractalMode::Fbm, &MODES)?;
        let has_extra_octave = matches!(mode, FractalMode::Min | FractalMode::Max);
        Ok(Fractal {
            source,
            salt,
            mode,
            octaves: octaves.number_within(1.0, limits::OCTAVES.into())? as i32 + i32::from(has_extra_octave),
            lacunarity: if mode == FractalMode::OldSchool { 2.0 } else { json.number_or("Lacunarity", 2.0)? },
            persistence: json.number_or("Persistence", 0.5)?,
        })
    }

    fn source(&mut self, json: &Json<'_>, label: Label) -> Checked<Source> {
        type Reader = fn(&mut Loader<'_>, &Json<'_>, Label) -> Checked<Source>;
        const READERS: [(&str, Reader); 9] = [
            ("OLD_SIMPLEX", |_, _, _| Ok(Source::OpenSimplex)),
            ("SIMPLEX", |_, _, _| Ok(Source::Simplex)),
            ("CELL", cell_source),
            ("DISTANCE", |_, json, _| distance_source(json)),
            ("CONSTANT", |_, json, _| Ok(Source::Constant(json.number_or("Value", 0.5)?))),
            ("POINT", |_, json, _| {
                let center = DVec2::new(json.number_or("X", 0.0)?, json.number_or("Y", 0.0)?);
                let (inner, outer) = (json.number_or("InnerRadius", 0.0)?, json.number_or("OuterRadius", 0.0)?);
                Ok(Source::Point { center, inner: inner * inner, outer: outer * outer })
            }),
            ("GRID", |_, json, _| {
                Ok(Source::Grid { thickness: per_axis(json, ["Thickness", "ThicknessX", "ThicknessY"], 0.0)? })
            }),
            ("PERLIN", |_, json, _| interpolation(json).map(Source::Perlin)),
            ("VALUE", |_, json, _| interpolation(json).map(Source::Value)),
        ];
        json.require("NoiseType")?.choice(&READERS)?(self, json, label)
    }

    /// The `Randomizer` of an object that is no noise.
    pub(super) fn warp(&mut self, owner: &Json<'_>, label: Label) -> Checked<Warp> {
        let warp = self.inner_warp(owner, label)?;
        let cost = warp.generators.iter().flat_map(|(axes, _)| axes).map(|&noise| self.noises.noises.cost(noise)).sum();
        self.check_cost(owner, cost)?;
        Ok(warp)
    }

    fn inner_warp(&mut self, owner: &Json<'_>, label: Label) -> Checked<Warp> {
        let Some(json) = owner.get("Randomizer")? else { return Ok(Warp::default()) };
        self.check_keys(&json, "warp", "Generators Rotate")?;
        let mut warp =
            Warp { turn: json.get("Rotate")?.map_or(Ok(None), |angles| turn(&angles))?, generators: Vec::new() };
        for (index, generator) in json.entries("Generators")?.iter().enumerate() {
            let along_x = self.inner_noise(generator, label.under(&format!(".X-Noise#{index}")))?;
            let along_y = self.inner_noise(generator, label.under(&format!(".Y-Noise#{index}")))?;
            warp.generators.push(([along_x, along_y], generator.require("Amplitude")?.number()?));
        }
        Ok(warp)
    }

    pub(super) fn grid(&mut self, json: &Json<'_>, label: Label) -> Checked<Grid> {
        self.check_keys(json, "grid", GRID_KEYS)?;
        let scale = json.get("Scale")?.map_or(Ok(1.0), |scale| scale.number_within(0.000_001, 16.0))?;
        let (cells, offset) = (cells(json)?, offset(json)?);
        if cells.jitter.abs().max_element() > 16.0 || offset.abs().max_element() > 1e6 {
            return Err(json.error("out-of-range", "a grid's jitter may be at most 16, and its offset a million"));
        }
        Ok(Grid { cells, salt: salt(json, label)?, scale, offset, warp: self.warp(json, label)? })
    }
}

fn salt(json: &Json<'_>, label: Label) -> Checked<i32> {
    Ok(json.get("Seed")?.map_or(Ok(label), |seed| seed.text().map(|seed| label.with_seed(seed)))?.salt())
}

/// Two numbers, each under a key of its own or else under the first.
fn per_axis(json: &Json<'_>, [both, x, y]: [&'static str; 3], default: f64) -> Checked<DVec2> {
    let both = json.number_or(both, default)?;
    Ok(DVec2::new(json.number_or(x, both)?, json.number_or(y, both)?))
}

fn offset(json: &Json<'_>) -> Checked<DVec2> {
    per_axis(json, ["Offset", "OffsetX", "OffsetY"], 0.0)
}

fn turn(json: &Json<'_>) -> Checked<Option<Move>> {
    if json.get("Yaw")?.is_none() && json.get("Pitch")?.is_none() {
        return Ok(None);
    }
    let angle = |key| json.number_or(key, 0.0).map(|degrees| sin_cos((degrees * 0.017_453_292_384_743_69) as f32));
    let ((sin, cos), (_, flattening)) = (angle("Yaw")?, angle("Pitch")?);
    let [sin, cos, flattening] = [sin, cos, flattening].map(f64::from);
    Ok(Some(Move::Turn(DVec2::new(cos, sin), DVec2::new(flattening * -sin, flattening * cos))))
}

/// The steps of a name such as `INVERTED_RIDGED_SQRT_FIX`.
fn formula(json: &Json<'_>) -> Checked<Vec<Shape>> {
    let name = json.text()?.to_uppercase();
    let parts: Vec<&str> = name.split('_').collect();
    if !parts.iter().all(|part| ["NORMAL", "INVERTED", "RIDGED", "SQUARED", "SQRT", "FIX"].contains(part)) {
        return Err(json.error("unknown-type", format!("Hylith does not know the `Formula` `{name}`")));
    }
    let ridge = if parts.contains(&"FIX") { Shape::FullRidge } else { Shape::Ridge };
    let steps = [("RIDGED", ridge), ("SQUARED", Shape::Square), ("SQRT", Shape::Root), ("INVERTED", Shape::Invert)];
    Ok(steps.into_iter().filter(|(part, _)| parts.contains(part)).map(|(_, shape)| shape).collect())
}

fn interpolation(json: &Json<'_>) -> Checked<Interpolation> {
    let modes =
        [("LINEAR", Interpolation::Linear), ("HERMITE", Interpolation::Hermite), ("QUINTIC", Interpolation::Quintic)];
    json.choice_or("InterpolationMode", Interpolation::Quintic, &modes)
}

fn cells(json: &Json<'_>) -> Checked<Cells> {
    const METRICS: [(&str, Metric); 4] = [
        ("EUCLIDEAN", Metric::Euclidean),
        ("NATURAL", Metric::Natural),
        ("MANHATTAN", Metric::Manhattan),
        ("MAX", Metric::Max),
    ];
    if json.number_or("Skip", 0.0)? != 0.0 {
        return Err(json.unsupported("cells that have `Skip`"));
    }
    Ok(Cells {
        is_hex: json.choice_or("CellType", false, &[("SQUARE", false), ("HEX", true)])?,
        jitter: per_axis(json, ["Jitter", "JitterX", "JitterY"], 1.0)?,
        density: json.get("Density")?.map(|density| density.intervals()).transpose()?,
        metric: json.choice_or("DistanceMode", Metric::Euclidean, &METRICS)?,
        distance_range: json.get("DistanceRange")?.map(|range| range.range(f64::MAX)).transpose()?,
    })
}

fn cell_source(loader: &mut Loader<'_>, json: &Json<'_>, label: Label) -> Checked<Source> {
    let modes =
        [("CELL_VALUE", Some(CellValue::Hash)), ("DISTANCE", Some(CellValue::Distance)), ("NOISE_LOOKUP", None)];
    let value = match json.choice_or("CellMode", Some(CellValue::Hash), &modes)? {
        Some(value) => value,
        None => CellValue::Lookup(
            loader.inner_noise(&json.require("NoiseLookup")?, label.then(".NoiseFunction.CellNoise"))?,
        ),
    };
    Ok(Source::Cells(cells(json)?, value))
}

fn distance_source(json: &Json<'_>) -> Checked<Source> {
    const MODES: [(&str, Distances); 6] = [
        ("DIV", Distances::Div),
        ("MIN", Distances::Min),
        ("SUB", Distances::Sub),
        ("MAX", Distances::Max),
        ("ADD", Distances::Add),
        ("MUL", Distances::Mul),
    ];
    let distances = json.choice_or("Distance2Mode", Distances::Sub, &MODES)?;
    let is_to_borders =
        json.choice_or("Measurement", false, &[("CENTRE_DISTANCE", false), ("BORDER_DISTANCE", true)])?;
    let value = if is_to_borders { CellValue::TwoBorders(distances) } else { CellValue::TwoPoints(distances) };
    Ok(Source::Cells(cells(json)?, value))
}
