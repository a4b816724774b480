//! The expression language of `{"Compute": "max(ViewRange, 10) * 2"}`.
//!
//! [`Expression::compile`] turns the text into a tree and reports mistakes of syntax. [`Expression::evaluate`] can then
//! run any number of times with different parameters, and reports unknown names and wrong types.

mod operations;
mod parser;
mod tokens;
mod types;

use std::hash::BuildHasher;

use parser::Node;
use rustc_hash::FxBuildHasher;
use types::Operand;
pub use types::{ScalarType, ValueType};

use crate::{Diagnostic, Span, Value};

/// The parameters that an expression can name.
pub trait Parameters {
    /// The value of a parameter, if there is one of this name.
    fn value(&self, name: &str) -> Option<&Value>;

    /// The names of all parameters, from which a misspelt one gets a suggestion.
    fn names(&self) -> impl Iterator<Item = &str>;
}

/// A compiled expression.
#[derive(Debug, Clone)]
pub struct Expression {
    root: Node,
    span: Span,
}

type ExpressionResult<T> = Result<T, Box<Diagnostic>>;

impl Expression {
    /// Parses `text`, which is written at `span`.
    ///
    /// # Errors
    ///
    /// The syntax is wrong, a function is unknown, or the text is beyond the [limits](crate::limits) on length or depth.
    pub fn compile(text: &str, span: &Span) -> Result<Self, Box<Diagnostic>> {
        match parser::parse(text, span) {
            Ok(root) => Ok(Self { root, span: span.clone() }),
            Err(finding) => Err(finding.at(span).into()),
        }
    }

    /// Computes the value. Random numbers depend only on `seed` and on the expression's position in its file.
    ///
    /// # Errors
    ///
    /// A parameter is unknown, an operand has the wrong type, or the result is a number that is not finite.
    pub fn evaluate(&self, parameters: &impl Parameters, seed: &str) -> Result<Value, Box<Diagnostic>> {
        let span = &self.span;
        let random = fastrand::Rng::with_seed(FxBuildHasher.hash_one((seed, span.range().start as u64)));
        let mut evaluator = Evaluator { parameters, span, random };
        let result = evaluator.evaluate(&self.root).map_err(|finding| finding.at(span))?;
        result.into_value(span).ok_or_else(|| {
            let finding = Diagnostic::error("expression", "the expression gives no finite number");
            finding.with_help("look for a division by 0").at(span).into()
        })
    }
}

struct Evaluator<'a, P> {
    parameters: &'a P,
    span: &'a Span,
    random: fastrand::Rng,
}

impl<P: Parameters> Evaluator<'_, P> {
    fn evaluate(&mut self, node: &Node) -> ExpressionResult<Operand> {
        match node {
            Node::Number(number) => Ok(Operand::Number(*number)),
            Node::Text(text) => Ok(Operand::Other(text.clone())),
            Node::Name(name) => self.look_up(name),
            Node::Array(items) => operations::array(self.evaluate_all(items)?, self.span)
                .ok_or_else(|| invalid("an array holds only finite numbers, only strings or only booleans")),
            Node::Call(function, arguments) => {
                let arguments = self.evaluate_all(arguments)?;
                operations::call(function.name, &arguments, &mut self.random, self.span)
                    .ok_or_else(|| invalid(&format!("`{}` takes {}", function.name, function.arguments)))
            }
            Node::Unary(operator, operand) => {
                let value = self.evaluate(operand)?;
                operations::unary(operator, &value)
                    .ok_or_else(|| invalid(&format!("`{operator}` cannot stand before {}", value.kind())))
            }
            Node::Binary(first, rest) => {
                let mut left = self.evaluate(first)?;
                for (operator, operand) in rest {
                    let right = self.evaluate(operand)?;
                    let Some(result) = operations::binary(&left, operator, &right) else {
                        return Err(invalid(&format!("`{operator}` cannot join {} and {}", left.kind(), right.kind())));
                    };
                    left = result;
                }
                Ok(left)
            }
        }
    }

    fn evaluate_all(&mut self, nodes: &[Node]) -> ExpressionResult<Vec<Operand>> {
        nodes.iter().map(|node| self.evaluate(node)).collect()
    }

    fn look_up(&self, name: &str) -> ExpressionResult<Operand> {
        if let Some(value) = self.parameters.value(name) {
            return Ok(Operand::of(value));
        }
        match name {
            "true" => Ok(Operand::Boolean(true)),
            "false" => Ok(Operand::Boolean(false)),
            "PI" => Ok(Operand::Number(std::f64::consts::PI)),
            _ => Err(Diagnostic::error("unknown-parameter", format!("this file has no parameter `{name}`"))
                .with_help("declare it under `Parameters`, or put it in quotes if it is text")
                .with_suggestion(name, self.parameters.names())
                .into()),
        }
    }
}

fn invalid(reason: &str) -> Box<Diagnostic> {
    let finding = Diagnostic::error("expression", format!("the expression cannot be evaluated: {reason}"));
    finding.with_help("write it as in `max(ViewRange, 10) * 2` or `IsTame && !isEmpty(Food)`").into()
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::Source;

    struct X(Value);

    impl Parameters for X {
        fn value(&self, name: &str) -> Option<&Value> {
            (name == "X").then_some(&self.0)
        }

        fn names(&self) -> impl Iterator<Item = &str> {
            ["X"].into_iter()
        }
    }

    #[test]
    fn one_tree_serves_many_values_and_a_long_sum_stays_flat() {
        let span = Source::new("test", "").span(0..0);
        let sum = Expression::compile(&["X"; 2048].join("+"), &span).unwrap();
        for x in [1.0, 3.0] {
            let parameters = X(Value::from_f64(span.clone(), x).unwrap());
            assert_eq!(sum.evaluate(&parameters, "").unwrap().as_f64(), Some(2048.0 * x));
        }
        assert_eq!(Expression::compile("max(X,", &span).unwrap_err().code, "expression");
    }
}
