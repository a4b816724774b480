//! What each operator and function does.

use hylith_packs::{Span, Value};

use super::Type;
use super::constant::Constant::{self, Flag, Number, Other};
use super::constant::Element;

/// Each function's name, and what it takes.
pub(super) const FUNCTIONS: [(&str, &str); 8] = [
    ("min", "two numbers"),
    ("max", "two numbers"),
    ("isEmpty", "a string"),
    ("isEmptyStringArray", "an array of strings"),
    ("isEmptyNumberArray", "an array of numbers"),
    ("random", "nothing"),
    ("randomInRange", "two numbers"),
    ("makeRange", "a number"),
];

/// How tightly an operator binds the values on both sides of it. Tighter is greater.
pub(super) fn precedence(operator: &str) -> Option<u8> {
    Some(match operator {
        "||" => 1,
        "&&" => 2,
        "|" => 3,
        "^" => 4,
        "&" => 5,
        "==" | "!=" => 6,
        "<" | "<=" | ">" | ">=" => 7,
        "+" | "-" => 8,
        "*" | "/" | "%" => 9,
        "**" => 10,
        _ => return None,
    })
}

pub(super) fn unary(operator: &str, value: &Constant) -> Option<Constant> {
    Some(match (operator, value) {
        ("+", &Number(number)) => Number(number),
        ("-", &Number(number)) => Number(-number),
        ("~", &Number(number)) => Number(f64::from(!(number as i32))),
        ("!", &Flag(flag)) => Flag(!flag),
        _ => return None,
    })
}

pub(super) fn binary(left: &Constant, operator: &str, right: &Constant) -> Option<Constant> {
    Some(match (left, operator, right) {
        (&Number(a), _, &Number(b)) => match operator {
            "**" => Number(a.powf(b)),
            "*" => Number(a * b),
            "/" => Number(a / b),
            "%" => Number(a % b),
            "+" => Number(a + b),
            "-" => Number(a - b),
            "&" => Number(f64::from(a as i32 & b as i32)),
            "^" => Number(f64::from(a as i32 ^ b as i32)),
            "|" => Number(f64::from(a as i32 | b as i32)),
            "<" => Flag(a < b),
            "<=" => Flag(a <= b),
            ">" => Flag(a > b),
            ">=" => Flag(a >= b),
            "==" => Flag(a == b),
            "!=" => Flag(a != b),
            _ => return None,
        },
        (&Flag(a), "&&" | "&", &Flag(b)) => Flag(a && b),
        (&Flag(a), "||" | "|", &Flag(b)) => Flag(a || b),
        (&Flag(a), "==", &Flag(b)) => Flag(a == b),
        (&Flag(a), "!=" | "^", &Flag(b)) => Flag(a != b),
        (_, "==", _) => Flag(left.text()? == right.text()?),
        (_, "!=", _) => Flag(left.text()? != right.text()?),
        _ => return None,
    })
}

pub(super) fn call(name: &str, arguments: &[Constant], random: &mut fastrand::Rng, span: &Span) -> Option<Constant> {
    let is_empty = |array: &Value, wanted| match array.as_array()?.first() {
        None => Some(Flag(true)),
        Some(first) => (Element::of(first) == Some(wanted)).then_some(Flag(false)),
    };
    Some(match (name, arguments) {
        ("min", &[Number(a), Number(b)]) => Number(a.min(b)),
        ("max", &[Number(a), Number(b)]) => Number(a.max(b)),
        ("isEmpty", [text]) => Flag(text.text()?.is_empty()),
        ("isEmptyStringArray", [Other(array)]) => is_empty(array, Element::String)?,
        ("isEmptyNumberArray", [Other(array)]) => is_empty(array, Element::Number)?,
        ("random", []) => Number(random.f64()),
        ("randomInRange", &[Number(a), Number(b)]) => Number(a + (b - a) * random.f64()),
        ("makeRange", &[Number(a)]) => array(vec![Number(a), Number(a)], span)?,
        _ => return None,
    })
}

/// An array, if the items are finite and of one plain type.
pub(super) fn array(items: Vec<Constant>, span: &Span) -> Option<Constant> {
    let items = items.into_iter().map(|item| item.into_value(span)).collect::<Option<_>>()?;
    let array = Value::from_items(span.clone(), items);
    Type::of(&array).map(|_| Other(array))
}
