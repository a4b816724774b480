//! The keys of a [`Part`]. Any of them may be a `Compute`.
//!
//! No accessor gives up. A wrong key is reported and has its default. A required key that is missing or wrong marks the
//! part as failed, and has a value that is never used.

use std::sync::Arc;

use glam::DVec3;
use hylith_content::InlineRoot;
use hylith_content::reading::AssetKind;
use hylith_packs::{Diagnostic, Field, Value, limits::LIST_LENGTH};
use serde_json::{Value as Json, json};
use wildmatch::WildMatch;

use super::part::Part;
use crate::tree::{AssetUse, Name, Names, Patterns, Range, RootLink, Tree, Variables};
use crate::{BlockSet, RoleSet, Table, kinds, limits};

/// The range of every number.
pub(super) const ANY_NUMBER: Range = [f64::NEG_INFINITY, f64::INFINITY];
/// The range of every number from 0.
pub(super) const FROM_ZERO: Range = [0.0, f64::INFINITY];

/// The default of a key, or that it has none.
#[derive(Clone, Copy)]
pub(super) enum Fallback<T> {
    Required,
    Or(T),
}
pub(super) use Fallback::{Or, Required};

/// Picks one kind of name from a tree.
pub(super) type NamesOf = fn(&mut Tree) -> &mut Names;

impl<'a> Part<'a> {
    /// The field of a key, if it is written. `schema` is called only to build the JSON Schema.
    pub(super) fn ask(&mut self, key: &'static str, schema: &dyn Fn() -> Json) -> Option<Field<'a>> {
        if let Some(description) = &mut self.compiler.description {
            description.insert(key.to_owned(), schema());
        }
        if self.compiler.is_strict() {
            self.asked.push(key);
            self.field.offer_key(key, schema);
        }
        // A key in the wrong letter case is reported with the other unknown ones.
        self.field.value()?.get(key)?;
        self.field.get(key).present()
    }

    /// Accepts keys that the game has and that Hylith does not act on.
    pub(super) fn ignore(&mut self, keys: &[&'static str]) {
        for key in keys {
            self.ask(key, &|| json!({}));
        }
    }

    pub(super) fn has(&self, key: &str) -> bool {
        self.field.value().and_then(|part| part.get(key)).is_some_and(|value| !value.is_null())
    }

    /// Reports a key that is not written.
    pub(super) fn require(&mut self, key: &'static str) {
        if !self.has(key) {
            self.fail(key, "missing-key", &format!("the required key `{key}` is missing"), "add it");
        }
    }

    /// Evaluates a key, and gives the result to `read`.
    fn computed<T>(
        &mut self,
        key: &'static str,
        schema: &dyn Fn() -> Json,
        read: impl FnOnce(Field<'_>) -> Option<T>,
    ) -> Option<T> {
        let field = self.ask(key, &|| super::schema::or_computed(schema()))?;
        read(field.with_value(&self.around.scope.evaluate(field)?))
    }

    /// `found`, or else the key's default. For a required key it is then `unused`.
    fn settle<T>(&mut self, key: &'static str, found: Option<T>, fallback: Fallback<T>, unused: T) -> T {
        match (found, fallback) {
            (Some(value), _) | (None, Or(value)) => value,
            (None, Required) => {
                self.require(key);
                self.has_failed = true;
                unused
            }
        }
    }

    pub(super) fn flag(&mut self, key: &'static str, default: bool) -> bool {
        self.computed(key, &|| json!({"type": "boolean", "default": default}), |field| field.bool()).unwrap_or(default)
    }

    pub(super) fn required_flag(&mut self, key: &'static str) -> bool {
        self.require(key);
        self.flag(key, false)
    }

    /// A number within bounds that the game sets.
    pub(super) fn bounded(&mut self, key: &'static str, fallback: Fallback<f64>, bounds: Range) -> f64 {
        let schema = || with_default(json!({"type": "number"}), fallback);
        let found = self.computed(key, &schema, |field| Some(within(field, field.f64()?, bounds)));
        self.settle(key, found, fallback, 1.0)
    }

    pub(super) fn number(&mut self, key: &'static str, default: f64) -> f64 {
        self.bounded(key, Or(default), ANY_NUMBER)
    }

    /// A number from 0.
    pub(super) fn amount(&mut self, key: &'static str, default: f64) -> f64 {
        self.bounded(key, Or(default), FROM_ZERO)
    }

    /// A number above 0.
    pub(super) fn positive(&mut self, key: &'static str, fallback: Fallback<f64>) -> f64 {
        self.bounded(key, fallback, [f64::MIN_POSITIVE, f64::INFINITY])
    }

    /// A number above 0 that says how much is searched. Roles write huge ones for "no bound", so it is lowered to
    /// `limit` and not refused.
    pub(super) fn reach(&mut self, key: &'static str, fallback: Fallback<f64>, limit: f64) -> f64 {
        self.positive(key, fallback).min(limit)
    }

    /// A whole number from 0, lowered to `limit`.
    pub(super) fn count(&mut self, key: &'static str, default: usize, limit: usize) -> usize {
        (self.amount(key, default as f64) as usize).min(limit)
    }

    /// An angle that is written in degrees.
    pub(super) fn angle(&mut self, key: &'static str, default: f64) -> f64 {
        self.bounded(key, Or(default), [-360.0, 360.0]).to_radians()
    }

    /// The width of a sector, where 0 stands for all round.
    pub(super) fn sector(&mut self, key: &'static str) -> f64 {
        match self.angle(key, 0.0) {
            0.0 => std::f64::consts::TAU,
            width => width,
        }
    }

    /// A pair in any order, such as hours that run through midnight.
    pub(super) fn pair(&mut self, key: &'static str, fallback: Fallback<Range>, bounds: Range) -> Range {
        let schema = || with_default(numbers_schema(2), fallback);
        let found =
            self.computed(key, &schema, |field| Some(numbers::<2>(field)?.map(|end| within(field, end, bounds))));
        self.settle(key, found, fallback, [1.0; 2])
    }

    /// A `[min, max]` pair.
    pub(super) fn range(&mut self, key: &'static str, fallback: Fallback<Range>, bounds: Range) -> Range {
        let [first, second] = self.pair(key, fallback, bounds);
        if first > second {
            let message = format!("`{key}` must have its lesser end first");
            self.refuse(key, "reversed-range", &message, &format!("write [{second}, {first}]"));
        }
        [first.min(second), first.max(second)]
    }

    /// A range of seconds or of blocks.
    pub(super) fn span(&mut self, key: &'static str, default: Range) -> Range {
        self.range(key, Or(default), FROM_ZERO)
    }

    pub(super) fn optional_span(&mut self, key: &'static str) -> Option<Range> {
        let range = self.span(key, FROM_ZERO);
        self.has(key).then_some(range)
    }

    pub(super) fn vector(&mut self, key: &'static str) -> DVec3 {
        let found = self.computed(key, &|| numbers_schema(3), numbers::<3>);
        DVec3::from(found.unwrap_or_default()).clamp_length_max(limits::DISTANCE)
    }

    /// A string with its place. An empty one counts as absent.
    pub(super) fn value(&mut self, key: &'static str) -> Option<Value> {
        self.computed(key, &|| json!({"type": "string"}), |field| {
            if field.str()?.is_empty() { None } else { field.value().cloned() }
        })
    }

    pub(super) fn required_value(&mut self, key: &'static str) -> Option<Value> {
        let found = self.computed(key, &|| json!({"type": "string", "minLength": 1}), |field| {
            if field.str()?.is_empty() {
                let finding = Diagnostic::error("out-of-range", format!("`{key}` must not be empty"));
                field.report(finding.with_help("write a name, or disable the part with `Enabled`"));
                return None;
            }
            field.value().cloned()
        });
        self.settle(key, found.map(Some), Required, None)
    }

    pub(super) fn text(&mut self, key: &'static str) -> Option<String> {
        self.value(key).map(|value| text_of(&value).to_owned())
    }

    pub(super) fn required_text(&mut self, key: &'static str) -> String {
        self.required_value(key).map(|value| text_of(&value).to_owned()).unwrap_or_default()
    }

    /// A list of strings with their places. Empty ones are kept.
    pub(super) fn values(&mut self, key: &'static str) -> Vec<Value> {
        let schema = || json!({"type": "array", "items": {"type": "string"}});
        let strings = |field: Field<'_>| {
            Some(items(field).filter(|item| item.str().is_some()).filter_map(|item| item.value().cloned()).collect())
        };
        self.computed(key, &schema, strings).unwrap_or_default()
    }

    pub(super) fn texts(&mut self, key: &'static str) -> Vec<String> {
        self.values(key).iter().map(|value| text_of(value).to_owned()).collect()
    }

    pub(super) fn patterns(&mut self, key: &'static str) -> Patterns {
        Patterns(self.values(key).iter().map(|pattern| WildMatch::new_case_insensitive(text_of(pattern))).collect())
    }

    /// One of some options, in any letter case.
    pub(super) fn choice<T: Copy>(&mut self, key: &'static str, options: &[(&str, T)], fallback: Fallback<T>) -> T {
        let names: &dyn Fn(usize) -> Option<_> = &|index| Some(options.get(index)?.0);
        let found = self.computed(key, &|| enum_schema(names), |field| option_index(field, names));
        self.settle(key, found.map(|index| options[index].1), fallback, options[0].1)
    }

    pub(super) fn choices<T: Copy>(&mut self, key: &'static str, options: &[(&str, T)]) -> Vec<T> {
        let names: &dyn Fn(usize) -> Option<_> = &|index| Some(options.get(index)?.0);
        let read = |field: Field<'_>| {
            Some(items(field).filter_map(|item| Some(options[option_index(item, names)?].1)).collect())
        };
        self.computed(key, &|| json!({"type": "array", "items": enum_schema(names)}), read).unwrap_or_default()
    }

    /// The position of a name among the tree's names of its kind.
    pub(super) fn intern(&mut self, names: NamesOf, name: &str) -> Name {
        names(&mut self.compiler.tree).add(name).unwrap_or_else(|| {
            let message = format!("the role has more than {} states, slots, flags or timers", limits::NAMES);
            self.fail("Type", "limit", &message, "use fewer names");
            0
        })
    }

    pub(super) fn name(&mut self, key: &'static str, names: NamesOf) -> Name {
        let name = self.required_value(key);
        self.intern(names, name.as_ref().map_or("", text_of))
    }

    pub(super) fn optional_slot(&mut self, key: &'static str) -> Option<Name> {
        let name = self.value(key)?;
        Some(self.intern(|tree| &mut tree.target_slots, text_of(&name)))
    }

    /// A target slot, which is `LockedTarget` unless another is named.
    pub(super) fn slot(&mut self, key: &'static str) -> Name {
        self.optional_slot(key).unwrap_or_else(|| self.intern(|tree| &mut tree.target_slots, "LockedTarget"))
    }

    /// Notes that the tree names an asset which only the registries know, and gives its id.
    pub(super) fn note_use(&mut self, kind: AssetKind, name: Value) -> String {
        let id = text_of(&name).to_owned();
        self.compiler.tree.uses.push(AssetUse { kind, name, is_found: None });
        id
    }

    pub(super) fn asset(&mut self, key: &'static str, kind: AssetKind) -> Option<String> {
        let name = self.value(key)?;
        Some(self.note_use(kind, name))
    }

    pub(super) fn required_asset(&mut self, key: &'static str, kind: AssetKind) -> String {
        self.required_value(key).map(|name| self.note_use(kind, name)).unwrap_or_default()
    }

    /// Looks an asset up, and notes that the tree names it.
    pub(super) fn look_up<'t, T>(&mut self, kind: AssetKind, table: &'t Table<T>, name: &Value) -> Option<&'t Arc<T>> {
        let is_found = Some(table.index().find(text_of(name)).is_some());
        self.compiler.tree.uses.push(AssetUse { kind, name: name.clone(), is_found });
        table.get(text_of(name)).ok()
    }

    pub(super) fn role_id(&mut self, key: &'static str) -> String {
        let Some(name) = self.required_value(key) else { return String::new() };
        self.look_up(AssetKind::ROLE, &self.around.library.files, &name);
        text_of(&name).to_owned()
    }

    /// A block set. One that no pack has counts as empty.
    pub(super) fn block_set(&mut self, key: &'static str) -> Arc<BlockSet> {
        let name = self.required_value(key);
        let set =
            name.as_ref().and_then(|name| self.look_up(AssetKind::BLOCK_SET, &self.around.library.block_sets, name));
        set.cloned().unwrap_or_else(|| Arc::new(BlockSet::empty(name.as_ref().map_or("", text_of).to_owned())))
    }

    /// The roles of some NPC groups together. A group that no pack has counts as empty.
    pub(super) fn union_of(&mut self, groups: &[Value]) -> RoleSet {
        let mut union = RoleSet::default();
        for name in groups {
            if let Some(group) = self.look_up(AssetKind::GROUP, &self.around.library.groups, name) {
                union.add(group);
            }
        }
        union
    }

    /// A list of NPC groups, unless it is absent or empty.
    pub(super) fn groups(&mut self, key: &'static str) -> Option<RoleSet> {
        let names = self.values(key);
        if names.is_empty() { None } else { Some(self.union_of(&names)) }
    }

    pub(super) fn group(&mut self, key: &'static str) -> RoleSet {
        let name = self.required_value(key);
        self.union_of(name.as_slice())
    }

    /// A root interaction's id, or a root that is written inline.
    pub(super) fn root(&mut self, key: &'static str) -> Option<RootLink> {
        let field = self.ask(key, &|| json!({"type": ["string", "object"]}))?;
        self.root_link(field)
    }

    pub(super) fn root_link(&mut self, field: Field<'_>) -> Option<RootLink> {
        let value = self.around.scope.evaluate(field)?;
        if value.as_object().is_some() {
            return Some(RootLink::Inline(InlineRoot::of(&value)));
        }
        if field.with_value(&value).str()?.is_empty() {
            return None;
        }
        Some(RootLink::Id(self.note_use(kinds::ROOT, value).into()))
    }

    /// The key `InteractionVars`, unless it is absent or empty.
    pub(super) fn variables(&mut self) -> Option<Variables> {
        let field = self.ask("InteractionVars", &|| json!({"type": "object"}))?;
        self.variables_in(field)
    }

    pub(super) fn variables_in(&mut self, field: Field<'_>) -> Option<Variables> {
        let mut variables = Vec::new();
        for (name, link) in field.entries().take(LIST_LENGTH).filter(|(name, _)| !name.starts_with('$')) {
            if let Some(root) = self.root_link(link) {
                variables.push((name.to_owned(), root));
            }
        }
        if variables.is_empty() { None } else { Some(variables.into()) }
    }

    /// A range of game time, as two ISO-8601 durations or periods, in seconds.
    pub(super) fn game_time_range(&mut self, key: &'static str) -> Range {
        self.require(key);
        let seconds: Vec<_> = self.values(key).iter().map(|text| game_seconds(text_of(text))).collect();
        if let [Some(first), Some(second)] = seconds[..] {
            return [first.min(second), first.max(second)];
        }
        // Items that are no strings have been reported.
        if !seconds.is_empty() {
            let message = format!("`{key}` must be two lengths of game time");
            self.fail(key, "wrong-type", &message, r#"write them as in ["PT30M", "P1D"]"#);
        }
        self.has_failed = true;
        [0.0; 2]
    }
}

/// The text of a value that is known to be a string.
pub(super) fn text_of(value: &Value) -> &str {
    value.as_str().unwrap_or_default()
}

/// The items of a list, up to the limit.
pub(super) fn items(field: Field<'_>) -> impl Iterator<Item = Field<'_>> {
    let items = field.items();
    if items.len() > LIST_LENGTH {
        let finding = Diagnostic::error("limit", format!("`{}` has more than {LIST_LENGTH} items", field.key()));
        field.report(finding.with_help("split the list"));
    }
    items.take(LIST_LENGTH)
}

/// The seconds of a duration or a period, whose `P` may be left out. A month counts as 30 days, and a year as 365.
fn game_seconds(text: &str) -> Option<f64> {
    let text = text.to_ascii_uppercase();
    let span: jiff::Span = format!("P{}", text.trim_start_matches('P')).parse().ok()?;
    let days = 365 * i64::from(span.get_years()) + 30 * i64::from(span.get_months());
    let rest = span.years(0).months(0).total(jiff::SpanTotal::from(jiff::Unit::Second).days_are_24_hours()).ok()?;
    Some(days as f64 * 86_400.0 + rest)
}

/// Reports a number that is out of bounds, and gives the nearest one within them.
fn within(field: Field<'_>, number: f64, [min, max]: Range) -> f64 {
    let wanted = if number > max {
        format!("at most {max}")
    } else if number >= min {
        return number;
    } else if min == f64::MIN_POSITIVE {
        "above 0".to_owned()
    } else {
        format!("at least {min}")
    };
    let message = format!("`{}` must be {wanted}, but is {number}", field.key());
    field.report(super::part::refusal("out-of-range", &message, &format!("write a number that is {wanted}")));
    number.clamp(min, max)
}

fn numbers<const N: usize>(field: Field<'_>) -> Option<[f64; N]> {
    let numbers: Vec<f64> = field.items().map(Field::f64).collect::<Option<_>>()?;
    if numbers.len() != N && field.value()?.as_array().is_some() {
        let finding = Diagnostic::error("wrong-type", format!("`{}` must be a list of {N} numbers", field.key()));
        field.report(finding.with_help(format!("write {N} numbers in square brackets")));
    }
    numbers.try_into().ok()
}

/// `names` gives the name of each option by its position.
fn option_index<'n>(field: Field<'_>, names: &dyn Fn(usize) -> Option<&'n str>) -> Option<usize> {
    let (text, all) = (field.str()?, || (0..).map_while(names));
    let letters = |name: &'_ str| Vec::from_iter(name.bytes().filter(|&byte| byte != b'_').map(|byte| byte | 0x20));
    let index = all().position(|name| name.eq_ignore_ascii_case(text));
    let index = index.or_else(|| all().position(|name| letters(name) == letters(text)));
    if index.is_none() {
        let finding = Diagnostic::error("unknown-value", format!("`{}` cannot be `{text}`", field.key()));
        field.report(
            finding.with_help(format!("use one of {}", Vec::from_iter(all()).join(", "))).with_suggestion(text, all()),
        );
    }
    index
}

fn enum_schema<'n>(names: &dyn Fn(usize) -> Option<&'n str>) -> Json {
    json!({"type": "string", "examples": Vec::from_iter((0..).map_while(names))})
}

fn numbers_schema(count: usize) -> Json {
    json!({"type": "array", "items": {"type": "number"}, "minItems": count, "maxItems": count})
}

fn with_default<T: Into<Json>>(mut schema: Json, fallback: Fallback<T>) -> Json {
    if let Or(default) = fallback {
        schema["default"] = default.into();
    }
    schema
}
