//! What each operator and function does. Each returns `None` if its operands have the wrong types.

use super::types::Operand::{self, Boolean, Number, Other};
use super::{ScalarType, ValueType};
use crate::{Span, Value};

/// A built-in function.
#[derive(Debug)]
pub(super) struct Function {
    pub(super) name: &'static str,
    /// The arguments that it takes, for messages.
    pub(super) arguments: &'static str,
}

/// Every function that [`call`] knows.
pub(super) static FUNCTIONS: [Function; 8] = [
    Function { name: "min", arguments: "two numbers" },
    Function { name: "max", arguments: "two numbers" },
    Function { name: "isEmpty", arguments: "a string" },
    Function { name: "isEmptyStringArray", arguments: "an array of strings" },
    Function { name: "isEmptyNumberArray", arguments: "an array of numbers" },
    Function { name: "random", arguments: "nothing" },
    Function { name: "randomInRange", arguments: "two numbers" },
    Function { name: "makeRange", arguments: "a number" },
];

/// The precedence of a binary operator. A greater one binds more tightly.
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

pub(super) fn unary(operator: &str, value: &Operand) -> Option<Operand> {
    Some(match (operator, value) {
        ("+", &Number(number)) => Number(number),
        ("-", &Number(number)) => Number(-number),
        ("~", &Number(number)) => Number(f64::from(!(number as i32))),
        ("!", &Boolean(boolean)) => Boolean(!boolean),
        _ => return None,
    })
}

pub(super) fn binary(left: &Operand, operator: &str, right: &Operand) -> Option<Operand> {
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
            "<" => Boolean(a < b),
            "<=" => Boolean(a <= b),
            ">" => Boolean(a > b),
            ">=" => Boolean(a >= b),
            "==" => Boolean(a == b),
            "!=" => Boolean(a != b),
            _ => return None,
        },
        (&Boolean(a), "&&" | "&", &Boolean(b)) => Boolean(a && b),
        (&Boolean(a), "||" | "|", &Boolean(b)) => Boolean(a || b),
        (&Boolean(a), "==", &Boolean(b)) => Boolean(a == b),
        (&Boolean(a), "!=" | "^", &Boolean(b)) => Boolean(a != b),
        (_, "==", _) => Boolean(left.text()? == right.text()?),
        (_, "!=", _) => Boolean(left.text()? != right.text()?),
        _ => return None,
    })
}

pub(super) fn call(name: &str, arguments: &[Operand], random: &mut fastrand::Rng, span: &Span) -> Option<Operand> {
    let is_empty = |array: &Value, wanted| match array.as_array()?.first() {
        None => Some(Boolean(true)),
        Some(first) => (ScalarType::of(first) == Some(wanted)).then_some(Boolean(false)),
    };
    Some(match (name, arguments) {
        ("min", &[Number(a), Number(b)]) => Number(a.min(b)),
        ("max", &[Number(a), Number(b)]) => Number(a.max(b)),
        ("isEmpty", [text]) => Boolean(text.text()?.is_empty()),
        ("isEmptyStringArray", [Other(array)]) => is_empty(array, ScalarType::String)?,
        ("isEmptyNumberArray", [Other(array)]) => is_empty(array, ScalarType::Number)?,
        ("random", []) => Number(random.f64()),
        ("randomInRange", &[Number(a), Number(b)]) => Number(a + (b - a) * random.f64()),
        ("makeRange", &[Number(a)]) => array(vec![Number(a), Number(a)], span)?,
        _ => return None,
    })
}

/// An array, if the items are finite and of one plain type.
pub(super) fn array(items: Vec<Operand>, span: &Span) -> Option<Operand> {
    let items = items.into_iter().map(|item| item.into_value(span)).collect::<Option<_>>()?;
    let array = Value::from_items(span.clone(), items);
    ValueType::of(&array).map(|_| Other(array))
}
