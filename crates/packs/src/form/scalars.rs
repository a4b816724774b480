//! Forms for booleans, strings and numbers.

use std::fmt::Display;
use std::ops::RangeInclusive;

use serde_json::{Value as Json, json};

use super::{Form, custom, reject};
use crate::Field;

/// `true` or `false`.
pub fn boolean() -> impl Form<Value = bool> {
    custom(|field| field.bool(), || json!({"type": "boolean"}))
}

/// Any string.
pub fn string() -> impl Form<Value = String> {
    custom(|field| field.str().map(str::to_owned), || json!({"type": "string"}))
}

/// A string that is not empty, such as an id.
pub fn non_empty_string() -> impl Form<Value = String> {
    let read = |field: Field<'_>| match field.str()? {
        "" => reject(field, "out-of-range", "must not be empty", "write a name"),
        name => Some(name.to_owned()),
    };
    custom(read, || json!({"type": "string", "minLength": 1}))
}

/// One of the named options. A name in the wrong letter case is accepted with a warning.
pub fn choice<T: Copy>(options: &'static [(&'static str, T)]) -> impl Form<Value = T> {
    let names = || options.iter().map(|&(name, _)| name).collect::<Vec<_>>();
    custom(|field| field.choice(options), move || json!({"type": "string", "enum": names()}))
}

/// Any finite number.
pub fn number() -> impl Form<Value = f64> {
    custom(|field| field.f64(), || json!({"type": "number"}))
}

/// Any number that is finite in single precision.
pub fn float() -> impl Form<Value = f32> {
    custom(|field| field.f32(), || json!({"type": "number"}))
}

/// An integer in a range that the game sets.
pub fn integer<T>(range: RangeInclusive<T>) -> impl Form<Value = T>
where
    T: TryFrom<i64> + PartialOrd + Display + Copy + Into<Json>,
{
    let (min, max) = range.into_inner();
    custom(
        move |field| field.int(min..=max),
        move || json!({"type": "integer", "minimum": min.into(), "maximum": max.into()}),
    )
}

/// A number between bounds. See [`between`], [`at_least`] and [`positive`].
#[derive(Debug, Clone, Copy)]
pub struct NumberForm {
    min: f64,
    excludes_min: bool,
    max: f64,
    /// Whether `max` is a limit of Hylith's rather than a rule of the game. The two get different messages.
    is_limit: bool,
    is_integer: bool,
}

/// A number in a range that the game sets.
pub fn between(min: f64, max: f64) -> NumberForm {
    NumberForm { min, excludes_min: false, max, is_limit: false, is_integer: false }
}

/// A number from `min` up to a limit of Hylith's.
pub fn at_least(min: f64, limit: f64) -> NumberForm {
    NumberForm { is_limit: true, ..between(min, limit) }
}

/// A number above 0, up to a limit of Hylith's.
pub fn positive(limit: f64) -> NumberForm {
    NumberForm { excludes_min: true, ..at_least(0.0, limit) }
}

/// An integer whose upper bound is a limit of Hylith's.
pub fn limited_integer(range: RangeInclusive<i32>) -> impl Form<Value = i32> {
    let number = NumberForm { is_integer: true, ..at_least((*range.start()).into(), (*range.end()).into()) };
    number.then(|field, number| {
        if number.fract() != 0.0 {
            return reject(field, "out-of-range", "must be a whole number", &format!("write {}", number.ceil()));
        }
        field.int(i32::MIN..=i32::MAX)
    })
}

/// As [`limited_integer`], for a range without negative numbers.
pub fn limited_unsigned(range: RangeInclusive<i32>) -> impl Form<Value = u32> {
    limited_integer(range).then(|_, number| number.try_into().ok())
}

impl Form for NumberForm {
    type Value = f64;

    fn read(&self, field: Field<'_>) -> Option<f64> {
        let number = field.f64()?;
        let Self { min, max, .. } = *self;
        // In a range that is symmetric about 0, the lower bound is a limit too.
        let is_beyond_limit = self.is_limit && (number > max || (number < min && min == -max));
        if is_beyond_limit {
            let reason = format!("is {}, beyond Hylith's limit of {max}", format_number(number));
            return reject(field, "limit", &reason, &format!("write a number from {min} to {max}"));
        }
        if number < min || number > max || (self.excludes_min && number == min) {
            let wanted = if self.excludes_min {
                format!("above {min}")
            } else if self.is_limit {
                format!("at least {min}")
            } else {
                format!("from {min} to {max}")
            };
            let reason = format!("must be {wanted}, but is {}", format_number(number));
            return reject(field, "out-of-range", &reason, &format!("write a number that is {wanted}"));
        }
        Some(number)
    }

    fn schema(&self) -> Json {
        let min_key = if self.excludes_min { "exclusiveMinimum" } else { "minimum" };
        json!({"type": if self.is_integer { "integer" } else { "number" }, min_key: self.min, "maximum": self.max})
    }
}

/// A number as people write it: with an exponent only if it is huge or tiny.
fn format_number(number: f64) -> String {
    format!("{number:?}").trim_end_matches(".0").to_owned()
}
