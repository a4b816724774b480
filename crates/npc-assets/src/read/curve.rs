//! Reads response curves, and scaling curves in both spellings.

use hylith_packs::form::{
    Form, Keys, NumberForm, at_least, between, choice, custom, non_empty_list, non_empty_string, object, pair, reject,
    swap_advice,
};
use hylith_packs::{Diagnostic, Field};

use super::context::Context;
use crate::curve::{ResponseCurve, Scaling};
use crate::{ScalingCurve, limits};
use hylith_content::reading::AssetKind;
use hylith_content::reading::common_keys;

#[derive(Clone, Copy)]
enum Shape {
    Exponential,
    Logistic,
    SineWave,
}

/// The values of a response curve's `Type`.
const SHAPES: &[(&str, Shape)] =
    &[("Exponential", Shape::Exponential), ("Logistic", Shape::Logistic), ("SineWave", Shape::SineWave)];

pub(crate) fn response_form() -> impl Form<Value = ResponseCurve> {
    object(|keys| {
        common_keys(keys);
        let shape = keys.required("Type", choice(SHAPES), "the shape: `Exponential`, `Logistic` or `SineWave`");
        let slope = keys.or("Slope", any_number(), 1.0, "the factor of an `Exponential` curve");
        let exponent = keys.or("Exponent", any_number(), 1.0, "the power of an `Exponential` curve");
        let ceiling = keys.or("Ceiling", any_number(), 1.0, "the height of a `Logistic` curve");
        let rate = keys.or("RateOfChange", any_number(), 1.0, "the steepness of a `Logistic` curve");
        let amplitude = keys.or("Amplitude", any_number(), 1.0, "the height of a `SineWave`");
        let frequency = keys.or("Frequency", any_number(), 0.5, "the turns that a `SineWave` makes from 0 to 1");
        let bounds =
            if matches!(shape, Some(Shape::Exponential | Shape::SineWave)) { between(-1.0, 1.0) } else { any_number() };
        let right = keys.optional("HorizontalShift", bounds, "the shift to the right: 0, or 0.5 if it is `Logistic`");
        let up = keys.or("VerticalShift", bounds, 0.0, "the shift upwards");
        let shift = |default| [right.unwrap_or(default), up];
        Some(match shape? {
            Shape::Exponential => ResponseCurve::Exponential { slope, exponent, shift: shift(0.0) },
            Shape::Logistic => ResponseCurve::Logistic { ceiling, rate, shift: shift(0.5) },
            Shape::SineWave => ResponseCurve::SineWave { amplitude, frequency, shift: shift(0.0) },
        })
    })
}

/// A scaling curve. One whose response curve is not loaded counts as none.
pub(super) fn scaling_form(context: &Context) -> impl Form<Value = ScalingCurve> {
    let stretched = move || object(move |keys| stretched(keys, context));
    let read = move |field: Field<'_>| match field.value()? {
        curve if curve.get("Points").is_some() && curve.get("ResponseCurve").is_none() => object(points).read(field),
        curve if curve.get("SwitchPoint").is_some() => {
            let help = r#"write one like {"ResponseCurve": "Linear", "XRange": [1, 4], "YRange": [0, 3]}"#;
            reject(field, "unknown-value", "cannot be a `Switch` curve, which is for the conditions of roles", help)
        }
        _ => stretched().read(field),
    };
    custom(read, move || stretched().schema()).then(|_, scaling| Some(ScalingCurve(scaling)))
}

fn stretched(keys: &mut Keys<'_>, context: &Context) -> Option<Scaling> {
    let response = non_empty_string().then(|field, _| context.find(AssetKind::CURVE, &context.curves, field));
    let response = keys.required("ResponseCurve", response, "the response curve, such as `Linear`");
    let players = keys.or("XRange", pair(any_number()).then(increasing), [0.0, 1.0], "the fewest and the most players");
    let bonus = keys.or("YRange", pair(bonus()).then(increasing), [0.0, 1.0], "the least and the greatest bonus");
    Some(Scaling::Stretched { response: **response?, players, bonus })
}

fn points(keys: &mut Keys<'_>) -> Option<Scaling> {
    let mut points = keys.required("Points", non_empty_list(pair(bonus())), "pairs of players and bonus")?;
    points.sort_by(|a, b| a[0].total_cmp(&b[0]));
    if let Some(neighbours) = points.windows(2).find(|neighbours| neighbours[0][0] == neighbours[1][0]) {
        let reason = format!("has two points for {} players", neighbours[0][0]);
        return reject(keys.at("Points"), "out-of-range", &reason, "remove one");
    }
    let (&[x0, y0], &[x1, y1]) = points.first().zip(points.last())?;
    let (response, low, high) = if y0 <= y1 { ("Linear", y0, y1) } else { ("ReverseLinear", y1, y0) };
    let verb = if points.len() == 2 && y0 != y1 { "write" } else { "the nearest that vanilla has is" };
    let help =
        format!(r#"{verb} {{"ResponseCurve": "{response}", "XRange": [{x0}, {x1}], "YRange": [{low}, {high}]}}"#);
    let finding = Diagnostic::tolerated("points-curve", "a scaling curve has `Points` and no `ResponseCurve`");
    keys.at("Points").report(finding.with_help(help));
    Some(Scaling::Points(points))
}

fn any_number() -> NumberForm {
    at_least(-limits::WEIGHT, limits::WEIGHT)
}

fn bonus() -> NumberForm {
    at_least((-limits::BEACON_NPCS).into(), limits::BEACON_NPCS.into())
}

fn increasing(field: Field<'_>, [low, high]: [f64; 2]) -> Option<[f64; 2]> {
    if low < high {
        return Some([low, high]);
    }
    let help = if low == high { "make the second number greater".to_owned() } else { swap_advice(field) };
    reject(field, "reversed-range", "must increase", &help)
}
