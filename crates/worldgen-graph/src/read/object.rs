//! One JSON object of a generator's file, with the value shapes that many nodes share.

use std::cell::{Cell, RefCell};
use std::ops::RangeInclusive;
use std::rc::Rc;

use glam::{DVec3, IVec3};
use hylith_packs::form::reject_array_as_vector;
use hylith_packs::{Diagnostic, Field as Json};
use hylith_voxel::Rotation;
use rustc_hash::FxHashSet;
use serde_json::json;

use crate::interval::Range;
use crate::positions::Bounds;

/// The most warnings about one structure.
const MAX_WARNINGS: usize = 500;

/// The farthest that one offset in cells may reach. It keeps sums of offsets far from overflowing.
const MAX_OFFSET: i32 = 4096;

/// Warnings that are given once, however often their cause is met.
#[derive(Default)]
pub(super) struct Warnings {
    subjects: RefCell<FxHashSet<String>>,
    list: RefCell<Vec<Diagnostic>>,
}

impl Warnings {
    pub(super) fn once(&self, subject: String, warning: impl FnOnce() -> Diagnostic) {
        if self.list.borrow().len() < MAX_WARNINGS && self.subjects.borrow_mut().insert(subject) {
            let warning = warning();
            self.list.borrow_mut().push(warning);
        }
    }

    pub(super) fn take(&self) -> Vec<Diagnostic> {
        self.list.take()
    }
}

/// An object that may be absent, in which case each of its keys is. A value of the wrong type is reported, and gives
/// the default. When it is dropped, it warns of the keys that nobody has asked for.
pub(super) struct Object<'j> {
    pub(super) json: Json<'j>,
    asked: RefCell<Vec<&'static str>>,
    allows_other_keys: Cell<bool>,
    warnings: Rc<Warnings>,
}

impl<'j> Object<'j> {
    pub(super) fn new(json: Json<'j>, warnings: Rc<Warnings>) -> Self {
        Self { json, asked: RefCell::default(), allows_other_keys: Cell::new(false), warnings }
    }

    pub(super) fn get(&self, key: &'static str) -> Json<'j> {
        self.asked.borrow_mut().push(key);
        self.json.get(key)
    }

    pub(super) fn has(&self, key: &'static str) -> bool {
        self.get(key).is_present()
    }

    /// Accepts keys that the game knows, and that have no effect on the land.
    pub(super) fn ignore(&self, keys: &[&'static str]) {
        self.asked.borrow_mut().extend(keys);
    }

    pub(super) fn allow_other_keys(&self) {
        self.allows_other_keys.set(true);
    }

    pub(super) fn object(&self, key: &'static str) -> Self {
        Self::new(self.get(key), Rc::clone(&self.warnings))
    }

    pub(super) fn objects(&self, key: &'static str) -> Vec<Self> {
        self.get(key).items().map(|json| Self::new(json, Rc::clone(&self.warnings))).collect()
    }

    /// The `Type`, without a report if it is absent or no string.
    pub(super) fn written_type(&self) -> Option<&'j str> {
        self.json.value()?.get("Type")?.as_str()
    }

    /// The `Type` of an object that is no node of a family, or `default` if the whole object is absent.
    pub(super) fn type_or(&self, default: &'j str) -> &'j str {
        self.ignore(&["Skip", "ExportAs"]);
        self.get("Type").required().str().unwrap_or(default)
    }

    /// Reports that the `Type` is none of `known`, which has spaces between its names.
    pub(super) fn reject_type(&self, family: &str, known: &str) {
        self.allow_other_keys();
        self.get("Type").describe(|| one_of(known.split_whitespace()));
        let name = self.written_type().unwrap_or_default();
        let problem = format!("`Type` is `{name}`, and Hylith knows no {family} of that type");
        let help = "correct it, or remove the node; a type of a newer game or of a Java plugin cannot run here";
        let error = Diagnostic::error("unknown-type", problem).with_help(help);
        self.get("Type").report(error.with_suggestion(name, known.split_whitespace()));
    }

    /// Reports a value that cannot be used.
    pub(super) fn reject(&self, key: &'static str, problem: &str, help: &str) {
        self.get(key).report(Diagnostic::error("out-of-range", format!("`{key}` {problem}")).with_help(help));
    }

    pub(super) fn number(&self, key: &'static str, default: f64) -> f64 {
        self.json.describe_key(key, || json!({"default": default}));
        self.get(key).f64().unwrap_or(default)
    }

    pub(super) fn positive(&self, key: &'static str, default: f64) -> f64 {
        let number = self.number(key, default);
        if number <= 0.0 {
            self.reject(key, &format!("must be above 0, but is {number}"), "write a larger number");
            return default;
        }
        number
    }

    pub(super) fn integer(&self, key: &'static str, default: i32) -> i32 {
        self.integer_in(key, default, i32::MIN..=i32::MAX)
    }

    pub(super) fn integer_in(&self, key: &'static str, default: i32, range: RangeInclusive<i32>) -> i32 {
        self.json.describe_key(key, || json!({"default": default}));
        self.get(key).int(range).unwrap_or(default)
    }

    /// A distance in cells along one axis.
    pub(super) fn offset(&self, key: &'static str, default: i32) -> i32 {
        self.integer_in(key, default, -MAX_OFFSET..=MAX_OFFSET)
    }

    pub(super) fn flag(&self, key: &'static str, default: bool) -> bool {
        self.json.describe_key(key, || json!({"default": default}));
        self.get(key).bool().unwrap_or(default)
    }

    pub(super) fn text<'t>(&self, key: &'static str, default: &'t str) -> &'t str
    where
        'j: 't,
    {
        self.get(key).str().unwrap_or(default)
    }

    /// The index of the name that a key holds, or 0 if it is absent.
    pub(super) fn choice(&self, key: &'static str, names: &[&str]) -> usize {
        choice(self.get(key), names).unwrap_or(0)
    }

    /// The object itself as `{X, Y, Z}`.
    pub(super) fn as_vector(&self) -> DVec3 {
        DVec3::new(self.number("X", 0.0), self.number("Y", 0.0), self.number("Z", 0.0))
    }

    pub(super) fn vector(&self, key: &'static str, default: DVec3) -> DVec3 {
        if self.has(key) && !reject_array_as_vector(self.get(key)) { self.object(key).as_vector() } else { default }
    }

    /// A vector of whole cells.
    pub(super) fn cell(&self, key: &'static str) -> IVec3 {
        let cell = self.object(key);
        IVec3::new(cell.offset("X", 0), cell.offset("Y", 0), cell.offset("Z", 0))
    }

    /// The range between two of the object's own keys.
    pub(super) fn between(&self, min: &'static str, max: &'static str) -> Range {
        Range { min: self.number(min, 0.0), max: self.number(max, 0.0) }
    }

    pub(super) fn range(&self, key: &'static str) -> Range {
        self.object(key).between("MinInclusive", "MaxExclusive")
    }

    /// A list of `{Min, Max}`.
    pub(super) fn ranges(&self, key: &'static str) -> Vec<Range> {
        self.objects(key).iter().map(|range| range.between("Min", "Max")).collect()
    }

    pub(super) fn bounds(&self, key: &'static str) -> Bounds {
        let bounds = self.object(key);
        let (a, b) = (bounds.vector("PointA", DVec3::ZERO), bounds.vector("PointB", DVec3::ZERO));
        Bounds { min: a.min(b), max: a.max(b) }
    }

    /// The lower and the upper corner of a `{PointA, PointB}` in whole cells.
    pub(super) fn cell_bounds(&self, key: &'static str) -> (IVec3, IVec3) {
        let bounds = self.object(key);
        let (a, b) = (bounds.cell("PointA"), bounds.cell("PointB"));
        (a.min(b), a.max(b))
    }

    /// The object itself as `{Yaw, Pitch, Roll}`.
    pub(super) fn as_rotation(&self) -> Rotation {
        let angle = |key| self.choice(key, &["None", "Ninety", "OneEighty", "TwoSeventy"]) as u8;
        Rotation::new(angle("Yaw"), angle("Pitch"), angle("Roll"))
    }
}

impl Drop for Object<'_> {
    fn drop(&mut self) {
        let Some(members) = self.json.value().and_then(|value| value.as_object()) else { return };
        if self.allows_other_keys.get() {
            return;
        }
        let asked = self.asked.borrow();
        for (name, _) in members {
            let key = name.as_str().unwrap_or_default();
            // A key in the wrong case has had its warning when it was asked for.
            if key.starts_with('$') || asked.iter().any(|known| known.eq_ignore_ascii_case(key)) {
                continue;
            }
            self.warnings.once(format!("key {key} in {}", name.span().source().name()), || {
                let warning = Diagnostic::warning("unknown-key", format!("the key `{key}` is not used"));
                let help = "remove it; if a newer game reads it, Hylith's land differs from that game's";
                warning.at(name.span()).with_help(help).with_suggestion(key, asked.iter().copied())
            });
        }
    }
}

/// The schema of a `Type`. The game may have more types than Hylith, so these are only examples.
pub(super) fn one_of<'a>(types: impl Iterator<Item = &'a str>) -> serde_json::Value {
    json!({"examples": types.collect::<Vec<_>>()})
}

/// The index of a name. The game's files have both `NONE` and `None`, so letter case and underscores do not count.
pub(super) fn choice(json: Json<'_>, names: &[&str]) -> Option<usize> {
    json.describe(|| json!({"examples": names}));
    let text = json.str()?;
    let plain = |name: &str| name.replace('_', "").to_ascii_lowercase();
    let index = names.iter().position(|name| *name == text || plain(name) == plain(text));
    if index.is_none() {
        let error = Diagnostic::error("unknown-value", format!("`{}` cannot be `{text}`", json.key()));
        json.report(error.with_help(format!("use one of {}", names.join(", "))));
    }
    index
}
