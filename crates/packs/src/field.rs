//! Typed access to JSON that records mistakes instead of stopping at the first.

mod tracing;

use std::cell::{Cell, RefCell};
use std::fmt::Display;
use std::ops::RangeInclusive;

use serde_json::json;

use crate::value::Data;
use crate::{Detail, Diagnostic, Diagnostics, Severity, Span, Value, limits};

/// Keys that editors leave in any object.
const EDITOR_KEYS: [&str; 10] = [
    "$Comment",
    "$Title",
    "$Author",
    "$TODO",
    "$Position",
    "$Groups",
    "$WorkspaceID",
    "$NodeId",
    "$NodeEditorMetadata",
    "$FloatingFunctionNodes",
];

/// A place in an asset that may or may not hold a value. [Forms](crate::form) are built on its accessors.
///
/// Every accessor gives `None` (or nothing to iterate) when the value is absent or wrong, and reports it when it is
/// wrong. `null` counts as absent for strings, arrays and objects. One reported error leaves the asset out.
#[derive(Debug, Clone, Copy)]
pub struct Field<'a> {
    value: Option<&'a Value>,
    key: &'a str,
    /// The object that holds the field, unless that is itself missing or wrong.
    owner: Option<&'a Value>,
    root: &'a Value,
    report: &'a DecodeState,
    forgiving: bool,
}

/// What all fields of one file share while it is decoded.
#[derive(Debug, Default)]
struct DecodeState {
    findings: RefCell<Vec<Diagnostic>>,
    failed: Cell<bool>,
    is_partial: bool,
}

/// Runs a decoder, and discards its result if it reported an error.
pub(crate) fn read<T>(
    root: &Value,
    is_partial: bool,
    diagnostics: &mut Diagnostics,
    decode: impl FnOnce(Field<'_>) -> Option<T>,
) -> Option<T> {
    run_decoder(root, is_partial, diagnostics, |field| {
        let result = decode(field);
        if field.report.failed.get() { None } else { result }
    })
}

/// Runs a decoder on `root`, and adds what it reports to `diagnostics`.
pub(crate) fn run_decoder<T>(
    root: &Value,
    is_partial: bool,
    diagnostics: &mut Diagnostics,
    decode: impl FnOnce(Field<'_>) -> T,
) -> T {
    let report = DecodeState { is_partial, ..DecodeState::default() };
    let result = decode(Field { value: Some(root), key: "", owner: None, root, report: &report, forgiving: false });
    diagnostics.extend(report.findings.into_inner());
    result
}

impl<'a> Field<'a> {
    /// The member of an object. A key that differs only in case is ignored with a warning, as vanilla ignores it.
    pub fn get(self, key: &'a str) -> Self {
        let members = self.members().iter().filter(|(name, _)| name.has_length(key.len()));
        let found = members.clone().find(|(name, _)| name.key() == key);
        if let Some(object) = self.value {
            object.trace(Detail::Keys, |trace, offset| trace.add_request(offset, key));
        }
        if let Some((name, _)) =
            found.or_else(|| members.clone().find(|(name, _)| name.key().eq_ignore_ascii_case(key)))
        {
            name.trace(Detail::Keys, |trace, offset| trace.add_use(offset));
            if found.is_none() {
                self.report(unknown_key(name, &[key]).replacing(name.span(), format!("\"{key}\"")));
            }
        }
        let value = found.map(|(_, value)| value);
        Self { value, key, owner: self.value.filter(|value| value.as_object().is_some()), ..self }
    }

    /// Reports an error if the field is absent or `null`, unless the object that should hold it is absent too.
    pub fn required(self) -> Self {
        if self.is_present() {
            return self;
        }
        if self.owner.is_some() {
            let finding = Diagnostic::error("missing-key", format!("the required key `{}` is missing", self.key));
            self.report(finding.with_help("add it"));
        }
        Self { value: None, ..self }
    }

    /// Makes errors in and below this field warnings, for keys that an asset can do without.
    pub fn forgiving(self) -> Self {
        Self { forgiving: true, ..self }
    }

    /// Whether there is a value other than `null`.
    pub fn is_present(self) -> bool {
        self.value().is_some()
    }

    /// The field, if it [is present](Self::is_present).
    pub fn present(self) -> Option<Self> {
        self.is_present().then_some(self)
    }

    /// The value, unless it is absent or `null`.
    pub fn value(self) -> Option<&'a Value> {
        self.value.filter(|value| !value.is_null())
    }

    /// A field for a value that the decoder built, such as by [`AssetType::inherit`](crate::AssetType::inherit).
    /// Its mistakes count towards the same asset.
    pub fn with_value<'b>(self, value: &'b Value) -> Field<'b>
    where
        'a: 'b,
    {
        Field { value: Some(value), ..self }
    }

    /// The field's key. An item of an array has the array's key, and a whole file has an empty one.
    pub fn key(self) -> &'a str {
        self.key
    }

    /// The field's key as a string value in the key's own place, for a member of an object that is written.
    pub fn key_field(self) -> Option<Self> {
        let (name, _) = self.owner?.as_object()?.iter().find(|(name, _)| name.key() == self.key)?;
        Some(Self { value: Some(name), ..self })
    }

    /// Whether the field is written, if only as `null`.
    pub fn is_written(self) -> bool {
        self.value.is_some()
    }

    /// Whether the file is read without its `Parent`, under [`examine`](crate::PackOptions::examine). A key that is
    /// absent may then have any value, and the result is thrown away.
    pub fn is_partial(self) -> bool {
        self.report.is_partial
    }

    /// Where the value is, or the opening of the object that lacks it.
    pub fn span(self) -> Span {
        match self.value {
            Some(value) => value.span.clone(),
            None => {
                let owner = self.owner.unwrap_or(self.root).span();
                owner.source().span(owner.range().start..owner.range().start + 1)
            }
        }
    }

    /// The value as text.
    pub fn str(self) -> Option<&'a str> {
        self.describe(|| json!({"type": "string"}));
        self.value()?.as_str().or_else(|| self.wrong_type("a string"))
    }

    /// The value as a boolean.
    pub fn bool(self) -> Option<bool> {
        self.describe(|| json!({"type": "boolean"}));
        let value = self.value?;
        value.as_bool().or_else(|| self.accept_quoted("a boolean", value.as_str().and_then(|text| text.parse().ok())))
    }

    /// The value as a finite number.
    pub fn f64(self) -> Option<f64> {
        self.describe(|| json!({"type": "number"}));
        let value = self.value?;
        let quoted = || value.as_str()?.parse().ok().filter(|number: &f64| number.is_finite());
        value.as_f64().or_else(|| self.accept_quoted("a number", quoted()))
    }

    /// The value as a finite single-precision number.
    pub fn f32(self) -> Option<f32> {
        let number = self.f64()? as f32;
        if !number.is_finite() {
            self.report(Diagnostic::error("out-of-range", format!("{} is too large", self.subject())));
            return None;
        }
        Some(number)
    }

    /// The value as a whole number within `range`.
    pub fn int<T: TryFrom<i64> + PartialOrd + Display>(self, range: RangeInclusive<T>) -> Option<T> {
        self.describe(|| json!({"type": "integer"}));
        let number = self.f64()?;
        let subject = self.subject();
        let whole = T::try_from(number as i64).ok().filter(|whole| number.fract() == 0.0 && range.contains(whole));
        let Some(whole) = whole else {
            let (min, max) = range.into_inner();
            let message = format!("{subject} must be a whole number from {min} to {max}, but is {number}");
            self.report(Diagnostic::error("out-of-range", message).with_help("write such a number"));
            return None;
        };
        if self.value?.as_f64().is_some() && self.value?.span.text().contains(['.', 'e', 'E']) {
            let finding = Diagnostic::tolerated("integer-form", format!("{subject} is not written as an integer"));
            self.report(self.with_fix(finding.with_help(format!("write {whole}")), &whole));
        }
        Some(whole)
    }

    /// The option that the value names.
    pub fn choice<T: Copy>(self, options: &[(&str, T)]) -> Option<T> {
        self.choose("unknown-value", options)
    }

    /// As [`choice`](Self::choice), for the `Type` of an object, of which the game's plugins can add more.
    pub fn type_choice<T: Copy>(self, options: &[(&str, T)]) -> Option<T> {
        self.choose("unknown-type", options)
    }

    fn choose<T: Copy>(self, code: &'static str, options: &[(&str, T)]) -> Option<T> {
        let names = || options.iter().map(|&(name, _)| name);
        self.describe(|| json!({"enum": names().collect::<Vec<_>>()}));
        let text = self.str()?;
        if let Some(&(_, option)) = options.iter().find(|(name, _)| *name == text) {
            return Some(option);
        }
        if let Some(&(name, option)) = options.iter().find(|(name, _)| name.eq_ignore_ascii_case(text)) {
            let finding = Diagnostic::tolerated("letter-case", format!("`{text}` is in the wrong letter case"));
            self.report(self.with_fix(finding.with_help(format!("write `{name}`")), format_args!("\"{name}\"")));
            return Some(option);
        }
        let finding = Diagnostic::error(code, format!("{} cannot be `{text}`", self.subject()));
        let all = names().collect::<Vec<_>>().join(", ");
        self.report(finding.with_help(format!("use one of {all}")).with_suggestion(text, names()));
        None
    }

    /// The elements of an array.
    pub fn items(self) -> impl ExactSizeIterator<Item = Field<'a>> {
        self.describe(|| json!({"type": "array"}));
        let items = self.value().and_then(|value| value.as_array().or_else(|| self.wrong_type("an array")));
        items.unwrap_or_default().iter().map(move |item| Self { value: Some(item), ..self })
    }

    /// The elements of an array of strings.
    pub fn strings(self) -> impl Iterator<Item = &'a str> {
        self.items().filter_map(Self::str)
    }

    /// The members of an object whose keys are free, in their order.
    pub fn entries(self) -> impl ExactSizeIterator<Item = (&'a str, Field<'a>)> {
        self.describe(|| json!({"type": "object"}));
        self.members().iter().map(move |(name, value)| {
            (name.key(), Self { value: Some(value), key: name.key(), owner: self.value, ..self })
        })
    }

    /// The tags that a `Tags` map gives, sorted: `{"Type": ["Soil"]}` gives `Soil`, `Type` and `Type=Soil`.
    pub fn tags(self) -> Vec<String> {
        let mut tags = Vec::new();
        for (key, values) in self.entries() {
            tags.push(key.to_owned());
            tags.extend(values.strings().flat_map(|value| [value.to_owned(), format!("{key}={value}")]));
        }
        tags.sort_unstable();
        tags.dedup();
        tags
    }

    /// Warns of each key outside `known`, for types whose keys are all known. Editors' `$` keys pass.
    pub fn known_keys(self, known: &[&str]) {
        for (name, _) in self.members() {
            if !known.contains(&name.key()) && !EDITOR_KEYS.contains(&name.key()) {
                // A key in the wrong letter case may have been reported already, with a fix.
                let is_reported =
                    |finding: &Diagnostic| finding.range == Some(name.span.range()) && finding.fix.is_some();
                if !self.report.findings.borrow().iter().any(is_reported) {
                    self.report(unknown_key(name, known));
                }
            }
        }
    }

    /// Records a finding, at this field unless it has a place already.
    pub fn report(self, mut finding: Diagnostic) {
        if finding.severity == Severity::Error {
            if self.forgiving {
                (finding.severity, finding.is_forgiven) = (Severity::Warning, true);
                finding.consequence.get_or_insert_with(|| "the value is ignored".to_owned());
            } else if !self.report.failed.replace(true) {
                // The first error explains why the asset is missing, however many warnings came before.
                self.report.findings.borrow_mut().truncate(limits::FINDINGS_PER_FILE - 1);
            }
        }
        if finding.code == "missing-key"
            && finding.file.is_none()
            && let Some(name) = self.misspelt_key()
        {
            finding = finding.at(name.span()).with_help(format!("did you mean `{}`?", self.key));
        }
        let mut findings = self.report.findings.borrow_mut();
        if findings.len() < limits::FINDINGS_PER_FILE {
            findings.push(if finding.file.is_some() { finding } else { finding.at(&self.span()) });
        }
    }

    /// Gives a finding the certain fix of writing `text` in the value's place, unless the value was computed and so is
    /// not what stands there.
    fn with_fix(self, finding: Diagnostic, text: impl Display) -> Diagnostic {
        let Some(value) = self.value else { return finding };
        let is_literal = match value.data {
            Data::Quoted => true,
            Data::Number(number) => value.span.text().parse() == Ok(number),
            _ => false,
        };
        if is_literal { finding.replacing(&value.span, text.to_string()) } else { finding }
    }

    /// For an absent field, the key of its object that is nearly its own.
    fn misspelt_key(self) -> Option<&'a Value> {
        let members = if self.value.is_none() { self.owner?.as_object()? } else { return None };
        let others = members.iter().map(|(name, _)| name.key()).filter(|name| *name != self.key);
        // Short keys, such as `X` and `Y` or `Min` and `Max`, are near one another without being misspelt.
        let is_other_word =
            |name: &str| name.len() <= 3 && name.len() == self.key.len() && !name.eq_ignore_ascii_case(self.key);
        let others = others.filter(|name| !is_other_word(name));
        let nearest = crate::nearest(self.key, others)?;
        members.iter().map(|(name, _)| name).find(|name| name.key() == nearest)
    }

    fn members(self) -> &'a [(Value, Value)] {
        self.value().and_then(|value| value.as_object().or_else(|| self.wrong_type("an object"))).unwrap_or_default()
    }

    /// Accepts a number or boolean that was written in quotes, with a warning. If `found` is `None`, reports the wrong
    /// type.
    fn accept_quoted<T>(self, wanted: &str, found: Option<T>) -> Option<T> {
        if found.is_none() {
            return self.wrong_type(wanted);
        }
        let finding = Diagnostic::tolerated("quoted-value", format!("{} is {wanted} in quotes", self.subject()));
        let (finding, text) = (finding.with_help("remove the quotes"), self.value?.as_str()?);
        // Rust reads some numbers that JSON does not have, such as `007`.
        let is_json = serde_json::from_str::<serde_json::Value>(text).is_ok();
        self.report(if is_json { self.with_fix(finding, text) } else { finding });
        found
    }

    fn wrong_type<T>(self, wanted: &str) -> Option<T> {
        let value = self.value?;
        let message = format!("{} must be {wanted}, but is {}", self.subject(), value.kind());
        let finding = Diagnostic::error("wrong-type", message);
        self.report(match value.data {
            Data::Null => finding.with_help("leave the key out; `null` clears only objects, arrays and strings"),
            _ if wanted == "an array" => finding.with_help("put it in square brackets"),
            _ if wanted == "a string" && value.as_array().is_none() && value.as_object().is_none() => {
                finding.with_help("put it in double quotes")
            }
            _ => finding.with_help(format!("write {wanted}")),
        });
        None
    }

    /// What messages call the field.
    fn subject(self) -> impl Display {
        std::fmt::from_fn(
            move |f| if self.key.is_empty() { f.write_str("the file") } else { write!(f, "`{}`", self.key) },
        )
    }
}

fn unknown_key(name: &Value, known: &[&str]) -> Diagnostic {
    let finding = Diagnostic::warning("unknown-key", format!("the key `{}` is not used", name.key()));
    let finding = finding.with_help("remove it, or keep the text under `$Comment`");
    finding.at(name.span()).with_suggestion(name.key(), known.iter().copied())
}
