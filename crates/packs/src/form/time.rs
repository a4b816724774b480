//! Lengths of time: numbers of seconds, and ISO-8601 durations as Java reads them.

use std::time::Duration;

use jiff::fmt::temporal::SpanParser;
use serde_json::json;

use super::{Form, at_least, custom, positive, range, reject};

use crate::{Diagnostic, Edit, Field, Fix, Value, limits};

/// The fix for a duration that no guess repairs.
const DURATION_HELP: &str = r#"write one like "PT30S", "PT1H30M" or "P1D", without weeks, months or years"#;

/// A number of seconds from 0.
pub fn seconds() -> impl Form<Value = f64> {
    not_a_duration(at_least(0.0, limits::DURATION.as_secs_f64()))
}

/// A number of seconds above 0.
pub fn positive_seconds() -> impl Form<Value = f64> {
    not_a_duration(positive(limits::DURATION.as_secs_f64()))
}

/// A `[min, max]` pair of numbers of seconds.
pub fn seconds_range() -> impl Form<Value = [Duration; 2]> {
    not_a_duration(range(seconds())).then(|_, range| Some(range.map(Duration::from_secs_f64)))
}

/// Wraps a form for one or two numbers of seconds. If ISO-8601 durations are written instead, that is reported as one
/// mistake, with the numbers to write.
fn not_a_duration<F: Form>(inner: F) -> impl Form<Value = F::Value> {
    NotADuration(inner)
}

struct NotADuration<F>(F);

impl<F: Form> Form for NotADuration<F> {
    type Value = F::Value;

    fn read(&self, field: Field<'_>) -> Option<F::Value> {
        let Some(value) = field.value() else { return self.0.read(field) };
        let items = value.as_array().unwrap_or(std::slice::from_ref(value));
        let converted = |item: &Value| parse_seconds(item.as_str()?);
        if items.len() > 2 || items.iter().all(|item| converted(item).is_none()) {
            return self.0.read(field);
        }
        let as_seconds =
            |item| converted(item).map_or_else(|| item.span().text().to_owned(), |number| number.to_string());
        let numbers = items.iter().map(as_seconds).collect::<Vec<_>>().join(", ");
        let (reason, help) = match value.as_array() {
            Some(_) => ("must be numbers of real seconds, but holds durations", format!("write [{numbers}]")),
            None => ("must be a number of real seconds, but is a duration", format!("write {numbers}")),
        };
        let finding = Diagnostic::error("duration-for-seconds", format!("`{}` {reason}", field.key())).with_help(help);
        let edits = items.iter().filter_map(|item| Some(Edit::new(item.span(), converted(item)?.to_string())));
        // The duration may have been meant as game time, so the author has to confirm the numbers.
        field.report(finding.with_fix(Fix::likely(edits.collect())));
        None
    }

    fn schema(&self) -> serde_json::Value {
        self.0.schema()
    }
}

/// An ISO-8601 duration such as `PT1H30M`, of at most [`limits::DURATION`]. A negative one counts as zero.
pub fn duration() -> impl Form<Value = Duration> {
    let pattern = r"^[-+]?[Pp]([-+]?\d+[Dd])?([Tt]([-+]?\d+[Hh])?([-+]?\d+[Mm])?([-+]?\d+([.,]\d{0,9})?[Ss])?)?$";
    custom(
        read_duration,
        move || json!({"type": "string", "pattern": pattern, "examples": ["PT30S", "PT1H30M", "P1D"]}),
    )
}

fn read_duration(field: Field<'_>) -> Option<Duration> {
    if let Some(number) = field.value()?.as_f64() {
        let help = format!(r#"if that is seconds, write "PT{number}S""#);
        return reject(field, "bad-duration", "must be an ISO-8601 duration, but is a number", &help);
    }
    let text = field.str()?;
    let Some(seconds) = parse_seconds(text) else {
        // The usual slip is a missing or extra `T`: `P30M` means 30 months, and `PT1D` is invalid.
        let upper = text.trim().to_ascii_uppercase().replace(' ', "");
        let units = upper.trim_start_matches(['P', 'T']);
        let guess =
            [format!("PT{units}"), format!("P{units}")].into_iter().find(|guess| parse_seconds(guess).is_some());
        let help = guess.map_or_else(|| DURATION_HELP.to_owned(), |guess| format!(r#"did you mean "{guess}"?"#));
        return reject(field, "bad-duration", &format!("must be an ISO-8601 duration, but is `{text}`"), &help);
    };
    if seconds > limits::DURATION.as_secs_f64() {
        let reason = format!("is beyond Hylith's limit of {} days", limits::DURATION.as_secs() / 86_400);
        return reject(field, "limit", &reason, "write a shorter duration");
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

/// The seconds of an ISO-8601 duration. Java allows a sign on each unit and `jiff` does not, so the signs are removed
/// before parsing and applied afterwards.
fn parse_seconds(text: &str) -> Option<f64> {
    if !text.trim_start_matches(['+', '-']).starts_with(['P', 'p']) {
        return None;
    }
    let mut negated = String::new();
    let mut unsigned = String::with_capacity(text.len());
    for part in text.split_inclusive(|c: char| c.is_ascii_alphabetic()) {
        if part.starts_with('-') {
            negated.extend(part.chars().last().map(|unit| unit.to_ascii_uppercase()));
        }
        unsigned += part.strip_prefix(['+', '-']).unwrap_or(part);
    }
    let span = SpanParser::new().parse_span(&unsigned).ok()?;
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

/// Parses an ISO-8601 duration as the game does: `PT30S` or `P1DT2H`, but no weeks, months or years.
/// Returns `None` for any other text, and for a negative duration.
pub fn parse_duration(text: &str) -> Option<Duration> {
    Duration::try_from_secs_f64(parse_seconds(text)?).ok()
}
