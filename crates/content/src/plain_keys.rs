//! Short ways to ask for keys of plain types. Interactions, recipes and benches have hundreds of those.

use glam::DVec3;
use hylith_packs::form::{Keys, reject_array_as_vector};
use hylith_packs::{Diagnostic, Field};
use serde_json::{Value as Json, json};

/// Numbers are cut off at this size, so that sums and products of them stay finite.
const MAX_MAGNITUDE: f64 = 1e9;

/// Each method reports a value of the wrong type, and then gives the default.
pub(crate) trait PlainKeys<'a> {
    /// The field of a key that has a value other than `null`.
    fn given(&mut self, key: &'static str) -> Option<Field<'a>>;

    /// Tells editors the value that an absent key stands for.
    fn describe_default(&self, key: &'static str, default: impl Into<Json>);

    fn optional_flag(&mut self, key: &'static str) -> Option<bool> {
        self.given(key)?.bool()
    }

    fn flag(&mut self, key: &'static str, default: bool) -> bool {
        self.describe_default(key, default);
        self.optional_flag(key).unwrap_or(default)
    }

    fn optional_number(&mut self, key: &'static str) -> Option<f64> {
        bounded(self.given(key)?)
    }

    fn number(&mut self, key: &'static str, default: f64) -> f64 {
        self.describe_default(key, default);
        self.optional_number(key).unwrap_or(default)
    }

    fn float(&mut self, key: &'static str, default: f32) -> f32 {
        self.describe_default(key, default);
        self.optional_number(key).map_or(default, |number| number as f32)
    }

    /// A time, which is never negative.
    fn seconds(&mut self, key: &'static str) -> f32 {
        self.float(key, 0.0).max(0.0)
    }

    fn whole(&mut self, key: &'static str, default: i32) -> i32 {
        self.describe_default(key, default);
        let Some(field) = self.given(key) else { return default };
        field.describe(|| json!({"type": "integer"}));
        let Some(number) = bounded(field) else { return default };
        if field.is_checked() && field.value().is_some_and(|value| value.as_f64().is_some()) {
            // The number is used as far as it is whole, so only a checker needs to hear that the game refuses it.
            field.forgiving().int(i32::MIN..=i32::MAX);
        }
        number as i32
    }

    /// A whole number that is cut off at `min` and at `limit`, which is one of Hylith's. A checker is told of both.
    fn count(&mut self, key: &'static str, default: i32, min: i32, limit: i32) -> i32 {
        let written = self.whole(key, default);
        let count = written.clamp(min, limit);
        if let Some(field) = self.given(key).filter(|field| field.is_checked()) {
            field.describe(|| json!({"minimum": min}));
            if count != written {
                let code = if written < min { "out-of-range" } else { "limit" };
                let finding = Diagnostic::warning(code, format!("`{key}` is {written}, which Hylith takes as {count}"));
                field.report(finding.with_help(format!("write a number from {min} to {limit}")));
            }
        }
        count
    }

    fn text(&mut self, key: &'static str) -> Option<String> {
        self.given(key)?.str().map(str::to_owned)
    }

    fn texts(&mut self, key: &'static str) -> Vec<String> {
        match self.given(key) {
            Some(list) => list.strings().map(str::to_owned).collect(),
            None => Vec::new(),
        }
    }

    /// The members of an object whose keys are free, without those that are `null` or an editor's.
    fn members(&mut self, key: &'static str) -> Vec<(&'a str, Field<'a>)> {
        match self.given(key) {
            Some(map) => map.entries().filter(|(name, value)| value.is_present() && !name.starts_with('$')).collect(),
            None => Vec::new(),
        }
    }

    /// An object of numbers, such as `{"Stamina": -2}`.
    fn amounts(&mut self, key: &'static str) -> Vec<(String, f32)> {
        let mut amounts = Vec::new();
        for (name, value) in self.members(key) {
            if let Some(amount) = bounded(value) {
                amounts.push((name.to_owned(), amount as f32));
            }
        }
        amounts
    }

    fn object(&mut self, key: &'static str) -> Option<Keys<'a>> {
        self.given(key).map(Keys::open)
    }

    fn items(&mut self, key: &'static str) -> Vec<Field<'a>> {
        match self.given(key) {
            Some(list) => list.items().filter(|item| item.is_present()).collect(),
            None => Vec::new(),
        }
    }

    fn objects(&mut self, key: &'static str) -> Vec<Keys<'a>> {
        self.items(key).into_iter().map(Keys::open).collect()
    }

    /// A vector `{"X", "Y", "Z"}`, in which a missing axis is 0.
    fn vector(&mut self, key: &'static str) -> Option<DVec3> {
        let field = self.given(key)?;
        if reject_array_as_vector(field) {
            return None;
        }
        let mut axes = Keys::open(field);
        Some(DVec3::new(axes.number("X", 0.0), axes.number("Y", 0.0), axes.number("Z", 0.0)))
    }

    /// A range, written as `{"Min", "Max"}` or as `[min, max]`. Its ends are put in order.
    fn range(&mut self, key: &'static str) -> Option<[f64; 2]> {
        let field = self.given(key)?;
        field.describe(|| json!({"type": ["object", "array"]}));
        let [first, second] = if field.value()?.as_array().is_some() {
            let mut ends = field.items();
            [bounded(ends.next()?)?, bounded(ends.next()?)?]
        } else {
            let mut ends = Keys::open(field);
            [ends.number("Min", 0.0), ends.number("Max", 0.0)]
        };
        Some([first.min(second), first.max(second)])
    }

    /// A member of one of the protocol's enums.
    fn member<T: WireEnum>(&mut self, key: &'static str) -> Option<T> {
        T::read(self.given(key)?)
    }
}

impl<'a> PlainKeys<'a> for Keys<'a> {
    fn given(&mut self, key: &'static str) -> Option<Field<'a>> {
        self.undocumented(key)?.present()
    }

    fn describe_default(&self, key: &'static str, default: impl Into<Json>) {
        self.field().describe_key(key, || json!({"default": default.into()}));
    }
}

fn bounded(field: Field<'_>) -> Option<f64> {
    Some(field.f64()?.clamp(-MAX_MAGNITUDE, MAX_MAGNITUDE))
}

/// An enum of the protocol whose members have the same names in packs.
pub(crate) trait WireEnum: Copy + 'static {
    const MEMBERS: &'static [Self];

    fn label(self) -> &'static str;

    fn read(field: Field<'_>) -> Option<Self> {
        let options: Vec<(&str, usize)> = Self::MEMBERS.iter().map(|member| member.label()).zip(0..).collect();
        Some(Self::MEMBERS[field.choice(&options)?])
    }

    /// The member that a key of an object names. Any other key gets a warning.
    fn of_key(field: Field<'_>) -> Option<Self> {
        Self::read(field.key_field()?)
    }
}

macro_rules! wire_enums {
    ($($name:ident)*) => {$(
        impl WireEnum for hylith_protocol::packets::$name {
            const MEMBERS: &'static [Self] = Self::ALL;

            fn label(self) -> &'static str {
                self.name()
            }
        }
    )*};
}

wire_enums! {
    BenchType BlockFace ChangeStatBehaviour ChangeVelocityType ComparisonOperator FailOnType GameMode
    HorizontalSelectorDirection InteractionItemChangeBehavior InteractionTarget InteractionType Match MountController
    RotationMode SelectorAnchor ValueType VelocityThresholdStyle
}
