//! Forms for lists and maps.

use std::collections::HashSet;
use std::ops::RangeInclusive;

use serde_json::{Value as Json, json};

use super::{Form, Wrapped, custom, reject};
use crate::{Diagnostic, Field, Value, limits};

/// A list of at most [`limits::LIST_LENGTH`] items, all of which must be valid.
pub fn list<F: Form>(item: F) -> impl Form<Value = Vec<F::Value>> {
    List { item, lengths: 0..=limits::LIST_LENGTH }
}

/// As [`list`], with at least one item.
pub fn non_empty_list<F: Form>(item: F) -> impl Form<Value = Vec<F::Value>> {
    List { item, lengths: 1..=limits::LIST_LENGTH }
}

/// As [`list`], with at most [`limits::LONG_LIST_LENGTH`] items.
pub fn long_list<F: Form>(item: F) -> impl Form<Value = Vec<F::Value>> {
    List { item, lengths: 0..=limits::LONG_LIST_LENGTH }
}

/// A list of exactly two items.
pub fn pair<F: Form>(item: F) -> impl Form<Value = [F::Value; 2]> {
    List { item, lengths: 2..=2 }.then(|_, items| items.try_into().ok())
}

/// A `[min, max]` pair whose order vanilla does not check. A reversed one is swapped, with a warning.
pub fn range<F: Form<Value: PartialOrd>>(item: F) -> impl Form<Value = [F::Value; 2]> {
    pair(item).then(|field, [first, second]| {
        if first <= second {
            return Some([first, second]);
        }
        let message =
            format!("`{}` is reversed: Hylith swaps its ends, and vanilla fails when it uses it", field.key());
        field.report(Diagnostic::warning("reversed-range", message).with_help(swap_advice(field)));
        Some([second, first])
    })
}

/// The fix for a reversed pair.
pub fn swap_advice(pair: Field<'_>) -> String {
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
        let length = field.value()?.as_array()?.len();
        if !self.lengths.contains(&length) {
            let max = *self.lengths.end();
            return if max == 2 {
                let reason = format!("must hold two values, but holds {length}");
                reject(field, "out-of-range", &reason, "write both ends, as in [1, 1]")
            } else if length == 0 {
                reject(field, "out-of-range", "must not be empty", "add an entry")
            } else {
                reject(field, "limit", &format!("has more than {max} entries"), "split the file")
            };
        }
        let mut values = Vec::with_capacity(length);
        for item in items {
            if item.is_present() {
                values.extend(self.item.read(item));
            } else {
                reject::<()>(item, "wrong-type", "must not hold null", "remove it");
            }
        }
        (values.len() == length).then_some(values)
    }

    fn schema(&self) -> Json {
        let (min, max) = (self.lengths.start(), self.lengths.end());
        json!({"type": "array", "items": self.item.schema(), "minItems": min, "maxItems": max})
    }
}

/// A list of any length, which only the size of the file limits. Items that give no value are left out.
pub fn any_list<F: Form>(item: F) -> impl Form<Value = Vec<F::Value>> {
    AnyList(item)
}

struct AnyList<F>(F);

impl<F: Form> Form for AnyList<F> {
    type Value = Vec<F::Value>;

    fn read(&self, field: Field<'_>) -> Option<Self::Value> {
        Some(field.present()?.items().filter_map(|item| self.0.read(item)).collect())
    }

    fn schema(&self) -> Json {
        json!({"type": "array", "items": self.0.schema()})
    }
}

/// An object with any keys, as pairs in the file's order. Members that give no value are left out.
pub fn entries<F: Form>(value: F) -> impl Form<Value = Vec<(String, F::Value)>> {
    Entries(value)
}

struct Entries<F>(F);

impl<F: Form> Form for Entries<F> {
    type Value = Vec<(String, F::Value)>;

    fn read(&self, field: Field<'_>) -> Option<Self::Value> {
        let members = field.present()?.entries();
        Some(members.filter_map(|(key, value)| Some((key.to_owned(), self.0.read(value)?))).collect())
    }

    fn schema(&self) -> Json {
        json!({"type": "object", "additionalProperties": self.0.schema()})
    }
}

/// An object whose keys are among `options`, as pairs in the file's order.
pub fn enum_map<K: Copy, F: Form>(
    options: &'static [(&'static str, K)],
    value: F,
) -> impl Form<Value = Vec<(K, F::Value)>> {
    EnumMap { options, value }
}

struct EnumMap<K: 'static, F> {
    options: &'static [(&'static str, K)],
    value: F,
}

impl<K: Copy, F: Form> Form for EnumMap<K, F> {
    type Value = Vec<(K, F::Value)>;

    fn read(&self, field: Field<'_>) -> Option<Self::Value> {
        let entries = field.entries();
        let mut pairs = Vec::new();
        for ((name, _), (_, member)) in field.value()?.as_object()?.iter().zip(entries) {
            let key = field.with_value(name).choice(self.options);
            let value = self.value.read(member);
            if let (Some(key), Some(value)) = (key, value) {
                pairs.push((key, value));
            }
        }
        Some(pairs)
    }

    fn schema(&self) -> Json {
        let properties: serde_json::Map<_, _> =
            self.options.iter().map(|&(key, _)| (key.into(), self.value.schema())).collect();
        json!({"type": "object", "properties": properties, "additionalProperties": false})
    }
}

/// An asset's `Tags`. See [`Field::tags`].
pub fn tags() -> impl Form<Value = Vec<String>> {
    fn read<F>(_: &F, field: Field<'_>) -> Option<Vec<String>> {
        Some(field.tags())
    }
    Wrapped { inner: entries(any_list(super::string())), read }
}

/// An object that is kept as it is written, for other code to interpret.
pub fn raw_object() -> impl Form<Value = Json> {
    let read = |field: Field<'_>| {
        // Listing the members reports a value that is not an object.
        _ = field.entries();
        field.value().filter(|value| value.as_object().is_some()).map(Value::to_json)
    };
    custom(read, || json!({"type": "object"}))
}

/// A step for [`Form::then`] that drops repeated names from a list, and reports them because vanilla refuses them.
pub fn distinct(field: Field<'_>, names: Vec<String>) -> Option<Vec<String>> {
    if names.len() <= 1 {
        return Some(names);
    }
    let mut seen = HashSet::new();
    let mut kept = Vec::with_capacity(names.len());
    for (name, item) in names.into_iter().zip(field.items()) {
        if seen.insert(name.to_lowercase()) {
            kept.push(name);
        } else {
            let finding = Diagnostic::tolerated("repeated-entry", format!("`{}` lists `{name}` twice", field.key()));
            item.report(finding.with_help("remove one"));
        }
    }
    Some(kept)
}
