//! The plain forms of value.

use std::ops::RangeInclusive;

use hylith_packs::{Diagnostic, Field, Value};
use serde_json::{Value as Json, json};

use super::keys::Form;
use crate::limits;

/// A form made of its two halves.
pub(crate) fn form<T>(read: impl Fn(Field<'_>) -> Option<T>, schema: impl Fn() -> Json) -> impl Form<Value = T> {
    Halves(read, schema)
}

struct Halves<R, S>(R, S);

impl<T, R: Fn(Field<'_>) -> Option<T>, S: Fn() -> Json> Form for Halves<R, S> {
    type Value = T;

    fn read(&self, field: Field<'_>) -> Option<T> {
        self.0(field)
    }

    fn schema(&self) -> Json {
        self.1()
    }
}

pub(crate) fn flag() -> impl Form<Value = bool> {
    form(|field| field.bool(), || json!({"type": "boolean"}))
}

pub(crate) fn text() -> impl Form<Value = String> {
    form(|field| field.str().map(str::to_owned), || json!({"type": "string"}))
}

/// A string that is not empty.
pub(crate) fn name() -> impl Form<Value = String> {
    let read = |field: Field<'_>| match field.str()? {
        "" => refuse(field, "out-of-range", "must not be empty", "write a name"),
        name => Some(name.to_owned()),
    };
    form(read, || json!({"type": "string", "minLength": 1}))
}

pub(crate) fn choice<T: Copy>(options: &'static [(&'static str, T)]) -> impl Form<Value = T> {
    let names = || options.iter().map(|&(name, _)| name).collect::<Vec<_>>();
    form(|field| field.choice(options), move || json!({"type": "string", "enum": names()}))
}

/// A number between bounds.
#[derive(Clone, Copy)]
pub(crate) struct Number {
    least: f64,
    excludes_least: bool,
    most: f64,
    /// Whether `most` is Hylith's limit, and no rule of the game.
    is_limit: bool,
    is_whole: bool,
}

/// A number in a range that the game sets.
pub(crate) fn between(least: f64, most: f64) -> Number {
    Number { least, excludes_least: false, most, is_limit: false, is_whole: false }
}

pub(crate) fn at_least(least: f64, limit: f64) -> Number {
    Number { is_limit: true, ..between(least, limit) }
}

pub(crate) fn positive(limit: f64) -> Number {
    Number { excludes_least: true, ..at_least(0.0, limit) }
}

/// A whole number whose upper bound is a limit.
pub(crate) fn whole(range: RangeInclusive<i32>) -> impl Form<Value = i32> {
    let number = Number { is_whole: true, ..at_least((*range.start()).into(), (*range.end()).into()) };
    number.then(|field, number| match number.fract() {
        0.0 => field.int(i32::MIN..=i32::MAX),
        _ => refuse(field, "out-of-range", "must be a whole number", &format!("write {}", number.ceil())),
    })
}

pub(crate) fn count(range: RangeInclusive<i32>) -> impl Form<Value = u32> {
    whole(range).then(|_, number| number.try_into().ok())
}

impl Form for Number {
    type Value = f64;

    fn read(&self, field: Field<'_>) -> Option<f64> {
        let (number, &Self { least, most, .. }) = (field.f64()?, self);
        // A limit on size holds on both sides of 0.
        let is_beyond_limit = self.is_limit && (number > most || (number < least && least == -most));
        if is_beyond_limit {
            let reason = format!("is {}, beyond Hylith's limit of {most}", shown(number));
            return refuse(field, "limit", &reason, &format!("write a number from {least} to {most}"));
        }
        if number < least || number > most || (self.excludes_least && number == least) {
            let wanted = match (self.excludes_least, self.is_limit) {
                (true, _) => format!("above {least}"),
                (false, true) => format!("at least {least}"),
                (false, false) => format!("from {least} to {most}"),
            };
            let reason = format!("must be {wanted}, but is {}", shown(number));
            return refuse(field, "out-of-range", &reason, &format!("write a number that is {wanted}"));
        }
        Some(number)
    }

    fn schema(&self) -> Json {
        let least = if self.excludes_least { "exclusiveMinimum" } else { "minimum" };
        json!({"type": if self.is_whole { "integer" } else { "number" }, least: self.least, "maximum": self.most})
    }
}

/// A number as people write it: with an exponent only if it is huge or tiny.
fn shown(number: f64) -> String {
    format!("{number:?}").trim_end_matches(".0").to_owned()
}

pub(crate) fn list<F: Form>(item: F) -> impl Form<Value = Vec<F::Value>> {
    List { item, lengths: 0..=limits::LIST_LENGTH }
}

/// A list of at least one.
pub(crate) fn filled<F: Form>(item: F) -> impl Form<Value = Vec<F::Value>> {
    List { item, lengths: 1..=limits::LIST_LENGTH }
}

/// A list of the members of a set.
pub(crate) fn members<F: Form>(item: F) -> impl Form<Value = Vec<F::Value>> {
    List { item, lengths: 0..=limits::SET_LENGTH }
}

pub(crate) fn pair<F: Form>(item: F) -> impl Form<Value = [F::Value; 2]> {
    List { item, lengths: 2..=2 }.then(|_, items| items.try_into().ok())
}

/// A pair whose order vanilla does not check. A reversed one is turned round, with a warning.
pub(crate) fn range<F: Form<Value: PartialOrd>>(item: F) -> impl Form<Value = [F::Value; 2]> {
    pair(item).then(|field, [first, second]| {
        if first <= second {
            return Some([first, second]);
        }
        let message =
            format!("`{}` is reversed: Hylith turns it round, and vanilla fails when it uses it", field.key());
        field.report(Diagnostic::warning("reversed-range", message).with_help(swap_advice(field)));
        Some([second, first])
    })
}

/// The fix for a reversed pair.
pub(crate) fn swap_advice(pair: Field<'_>) -> String {
    let items = pair.value().and_then(Value::as_array).unwrap_or_default();
    format!("write [{}]", items.iter().rev().map(|item| item.span().text()).collect::<Vec<_>>().join(", "))
}

struct List<F> {
    item: F,
    lengths: RangeInclusive<usize>,
}

impl<F: Form> Form for List<F> {
    type Value = Vec<F::Value>;

    fn read(&self, field: Field<'_>) -> Option<Self::Value> {
        let items = field.items();
        let (length, most) = (field.value()?.as_array()?.len(), *self.lengths.end());
        match length {
            _ if self.lengths.contains(&length) => {}
            _ if most == 2 => {
                let reason = format!("must hold two values, but holds {length}");
                return refuse(field, "out-of-range", &reason, "write both ends, as in [1, 1]");
            }
            0 => return refuse(field, "out-of-range", "must not be empty", "add an entry"),
            _ => return refuse(field, "limit", &format!("has more than {most} entries"), "split the file"),
        }
        let mut values = Vec::with_capacity(length);
        for item in items {
            if item.is_present() {
                values.extend(self.item.read(item));
            } else {
                refuse::<()>(item, "wrong-type", "must not hold null", "remove it");
            }
        }
        (values.len() == length).then_some(values)
    }

    fn schema(&self) -> Json {
        let (least, most) = (self.lengths.start(), self.lengths.end());
        json!({"type": "array", "items": self.item.schema(), "minItems": least, "maxItems": most})
    }
}

/// An object whose keys are among `options`, as pairs in the file's order.
pub(crate) fn map<K: Copy, F: Form>(
    options: &'static [(&'static str, K)],
    item: F,
) -> impl Form<Value = Vec<(K, F::Value)>> {
    Mapping(options, item)
}

struct Mapping<K: 'static, F>(&'static [(&'static str, K)], F);

impl<K: Copy, F: Form> Form for Mapping<K, F> {
    type Value = Vec<(K, F::Value)>;

    fn read(&self, field: Field<'_>) -> Option<Self::Value> {
        let entries = field.entries();
        let names = field.value()?.as_object()?.iter().map(|(name, _)| name);
        let read = |(name, (_, item))| {
            let (key, value) = (field.with_value(name).choice(self.0), self.1.read(item));
            Some((key?, value?))
        };
        Some(names.zip(entries).filter_map(read).collect())
    }

    fn schema(&self) -> Json {
        let properties: serde_json::Map<_, _> = self.0.iter().map(|&(key, _)| (key.into(), self.1.schema())).collect();
        json!({"type": "object", "properties": properties, "additionalProperties": false})
    }
}

/// Reports the error that the field's key is followed by `reason`.
pub(crate) fn refuse<T>(field: Field<'_>, code: &'static str, reason: &str, help: &str) -> Option<T> {
    field.report(Diagnostic::error(code, format!("`{}` {reason}", field.key())).with_help(help));
    None
}

/// Reports each name of a list that repeats an earlier one. Vanilla refuses those, and here they are dropped.
pub(crate) fn distinct(field: Field<'_>, mut names: Vec<String>) -> Option<Vec<String>> {
    let (mut seen, mut items) = (rustc_hash::FxHashSet::default(), field.items());
    if names.len() > 1 {
        names.retain(|name| {
            let (item, is_new) = (items.next(), seen.insert(name.to_lowercase()));
            if let Some(item) = item.filter(|_| !is_new) {
                let finding =
                    Diagnostic::tolerated("repeated-entry", format!("`{}` lists `{name}` twice", field.key()));
                item.report(finding.with_help("remove one"));
            }
            is_new
        });
    }
    Some(names)
}
