//! Lengths of time: numbers of seconds, and ISO-8601 durations as Java reads them.

use std::time::Duration;

use hylith_packs::{Diagnostic, Field, Value};
use jiff::fmt::temporal::SpanParser;
use serde_json::json;

use super::forms::{Number, at_least, form, positive, range, refuse};
use super::keys::Form;
use crate::limits;

const EXAMPLES: &str = r#"write one like "PT30S", "PT1H30M" or "P1D", without weeks, months or years"#;

/// A number of seconds from 0.
pub(crate) fn seconds() -> impl Form<Value = f64> {
    not_a_duration(at_least(0.0, limits::DURATION.as_secs_f64()))
}

pub(crate) fn positive_seconds() -> impl Form<Value = f64> {
    not_a_duration::<Number>(positive(limits::DURATION.as_secs_f64()))
}

pub(crate) fn seconds_range() -> impl Form<Value = [Duration; 2]> {
    not_a_duration(range(seconds())).then(|_, range| Some(range.map(Duration::from_secs_f64)))
}

/// Catches durations in the place of one or two numbers of seconds, as one mistake.
fn not_a_duration<F: Form>(inner: F) -> impl Form<Value = F::Value> {
    NotADuration(inner)
}

struct NotADuration<F>(F);

impl<F: Form> Form for NotADuration<F> {
    type Value = F::Value;

    fn read(&self, field: Field<'_>) -> Option<F::Value> {
        let Some(value) = field.value() else { return self.0.read(field) };
        let items = value.as_array().unwrap_or(std::slice::from_ref(value));
        let converted = |item: &Value| parse(item.as_str()?);
        if items.len() > 2 || items.iter().all(|item| converted(item).is_none()) {
            return self.0.read(field);
        }
        let shown = |item| converted(item).map_or_else(|| item.span().text().to_owned(), |number| number.to_string());
        let numbers = items.iter().map(shown).collect::<Vec<_>>().join(", ");
        let (reason, help) = match value.as_array() {
            Some(_) => ("must be numbers of real seconds, but holds durations", format!("write [{numbers}]")),
            None => ("must be a number of real seconds, but is a duration", format!("write {numbers}")),
        };
        refuse(field, "duration-for-seconds", reason, &help)
    }

    fn schema(&self) -> serde_json::Value {
        self.0.schema()
    }
}

/// A string such as `PT1H30M`.
pub(crate) fn duration() -> impl Form<Value = Duration> {
    let pattern = r"^[-+]?[Pp]([-+]?\d+[Dd])?([Tt]([-+]?\d+[Hh])?([-+]?\d+[Mm])?([-+]?\d+([.,]\d{0,9})?[Ss])?)?$";
    form(read_duration, move || json!({"type": "string", "pattern": pattern, "examples": ["PT30S", "PT1H30M", "P1D"]}))
}

fn read_duration(field: Field<'_>) -> Option<Duration> {
    if let Some(number) = field.value()?.as_f64() {
        let help = format!(r#"if that is seconds, write "PT{number}S""#);
        return refuse(field, "bad-duration", "must be an ISO-8601 duration, but is a number", &help);
    }
    let text = field.str()?;
    let Some(seconds) = parse(text) else {
        // `P30M` is 30 months, and `PT1D` nothing at all.
        let upper = text.trim().to_ascii_uppercase().replace(' ', "");
        let units = upper.trim_start_matches(['P', 'T']);
        let guess = [format!("PT{units}"), format!("P{units}")].into_iter().find(|guess| parse(guess).is_some());
        let help = guess.map_or_else(|| EXAMPLES.to_owned(), |guess| format!(r#"did you mean "{guess}"?"#));
        return refuse(field, "bad-duration", &format!("must be an ISO-8601 duration, but is `{text}`"), &help);
    };
    if seconds > limits::DURATION.as_secs_f64() {
        let reason = format!("is beyond Hylith's limit of {} days", limits::DURATION.as_secs() / 86_400);
        return refuse(field, "limit", &reason, "write a shorter duration");
    }
    if text.contains(['.', ',']) && !text.ends_with(['S', 's']) {
        let finding = Diagnostic::tolerated("bad-duration", format!("in `{text}`, only seconds may have a fraction"));
        field.report(finding.with_help(format!(r#"write "PT{seconds}S""#)));
    }
    if seconds < 0.0 {
        let finding = Diagnostic::warning("out-of-range", format!("`{text}` is negative, and counts as no time"));
        field.report(finding.with_help("remove the sign"));
    }
    Some(Duration::from_secs_f64(seconds.max(0.0)))
}

/// The seconds of a duration. Java allows a sign on each unit, so those are taken off before the parsing.
fn parse(text: &str) -> Option<f64> {
    let mut negated = String::new();
    let mut unsigned = String::with_capacity(text.len());
    for part in text.split_inclusive(|c: char| c.is_ascii_alphabetic()) {
        if part.starts_with('-') {
            negated.extend(part.chars().last().map(|unit| unit.to_ascii_uppercase()));
        }
        unsigned += part.strip_prefix(['+', '-']).unwrap_or(part);
    }
    let span = SpanParser::new().parse_span(&unsigned).ok().filter(|_| unsigned.starts_with(['P', 'p']))?;
    if span.get_years() != 0 || span.get_months() != 0 || span.get_weeks() != 0 {
        return None;
    }
    let signed = |unit: char, amount: f64| if negated.contains(unit) { -amount } else { amount };
    let nanoseconds = span.get_milliseconds() * 1_000_000 + span.get_microseconds() * 1000 + span.get_nanoseconds();
    let total = signed('D', f64::from(span.get_days()) * 86_400.0)
        + signed('H', f64::from(span.get_hours()) * 3600.0)
        + signed('M', span.get_minutes() as f64 * 60.0)
        + signed('S', span.get_seconds() as f64 + nanoseconds as f64 / 1e9);
    Some(signed('P', total))
}
