//! The language of `{"Compute": ...}` in roles. Expressions are evaluated as they are parsed.

mod constant;
mod operations;
mod tokens;

use std::hash::BuildHasher;
use std::iter::Peekable;

use constant::Constant;
pub(crate) use constant::{Element, Type};
use hylith_packs::{Diagnostic, Span, Value};
use operations::FUNCTIONS;
use rustc_hash::FxBuildHasher;
use tokens::Token;

use crate::limits;

/// The parameters that an expression can name.
pub(crate) trait Names {
    fn value(&self, name: &str) -> Option<&Value>;
    fn all(&self) -> impl Iterator<Item = &str>;
}

type Evaluated<T> = Result<T, Box<Diagnostic>>;

/// The value of the expression `text`, which stands at `span`. A bare parameter keeps the place of its own value.
///
/// Random numbers depend only on `seed` and on the expression's place in its file.
pub(crate) fn evaluate(text: &str, span: &Span, names: &impl Names, seed: &str) -> Evaluated<Value> {
    if let Some(value) = names.value(text) {
        return Ok(value.clone());
    }
    let evaluate = || {
        if text.len() > limits::EXPRESSION_BYTES {
            return Err(too_large(&format!("is longer than {} bytes", limits::EXPRESSION_BYTES)));
        }
        let tokens = tokens::split(text).map_err(|reason| mistake(&reason))?.into_iter().peekable();
        let random = fastrand::Rng::with_seed(FxBuildHasher.hash_one((seed, span.range().start as u64)));
        let mut parser = Parser { tokens, names, span, random };
        let result = parser.binary(0, 0)?;
        if parser.tokens.next().is_some() {
            return Err(mistake("an operator is missing, or there is a bracket too many"));
        }
        let finding = || Diagnostic::error("expression", "the expression gives no finite number");
        result.into_value(span).ok_or_else(|| finding().with_help("look for a division by 0").into())
    };
    evaluate().map_err(|finding| Box::new(finding.at(span)))
}

struct Parser<'a, N> {
    tokens: Peekable<std::vec::IntoIter<Token<'a>>>,
    names: &'a N,
    span: &'a Span,
    random: fastrand::Rng,
}

impl<N: Names> Parser<'_, N> {
    /// Operands joined by operators of at least the precedence `loosest`.
    fn binary(&mut self, loosest: u8, depth: usize) -> Evaluated<Constant> {
        let mut left = self.operand(depth)?;
        while let Some(&Token::Symbol(operator)) = self.tokens.peek()
            && let Some(precedence) = operations::precedence(operator).filter(|&own| own >= loosest)
        {
            self.tokens.next();
            let right = self.binary(precedence + u8::from(operator != "**"), depth + 1)?;
            left = operations::binary(&left, operator, &right)
                .ok_or_else(|| mistake(&format!("`{operator}` cannot join {} and {}", left.kind(), right.kind())))?;
        }
        Ok(left)
    }

    fn operand(&mut self, depth: usize) -> Evaluated<Constant> {
        if depth > limits::EXPRESSION_DEPTH {
            return Err(too_large(&format!("is nested more than {} deep", limits::EXPRESSION_DEPTH)));
        }
        match self.tokens.next().ok_or_else(|| mistake("a value is missing at the end"))? {
            Token::Number(number) => Ok(Constant::Number(number)),
            Token::Text(text) => Ok(Constant::Other(Value::from_text(self.span.clone(), &text))),
            Token::Name(name) if self.skip("(") => self.call(name, depth),
            Token::Name(name) => self.name(name),
            Token::Symbol("(") => {
                let inner = self.binary(0, depth + 1)?;
                if self.skip(")") { Ok(inner) } else { Err(mistake("a `)` is missing")) }
            }
            Token::Symbol("[") => operations::array(self.list("]", depth)?, self.span)
                .ok_or_else(|| mistake("an array holds only finite numbers, only strings or only booleans")),
            Token::Symbol(operator @ ("+" | "-" | "!" | "~")) => {
                let value = self.operand(depth + 1)?;
                operations::unary(operator, &value)
                    .ok_or_else(|| mistake(&format!("`{operator}` cannot stand before {}", value.kind())))
            }
            Token::Symbol(symbol) => Err(mistake(&format!("a value is missing before `{symbol}`"))),
        }
    }

    fn name(&self, name: &str) -> Evaluated<Constant> {
        match (self.names.value(name), name) {
            (Some(value), _) => Ok(Constant::of(value)),
            (None, "true" | "false") => Ok(Constant::Flag(name == "true")),
            (None, "PI") => Ok(Constant::Number(std::f64::consts::PI)),
            (None, _) => Err(Diagnostic::error("unknown-parameter", format!("this file has no parameter `{name}`"))
                .with_help("declare it under `Parameters`, or put it in quotes if it is text")
                .with_suggestion(name, self.names.all())
                .into()),
        }
    }

    fn call(&mut self, name: &str, depth: usize) -> Evaluated<Constant> {
        let Some((_, takes)) = FUNCTIONS.iter().find(|(known, _)| *known == name) else {
            let known = FUNCTIONS.map(|(known, _)| known);
            let finding = mistake(&format!("there is no function `{name}`"));
            return Err(finding
                .with_help(format!("use one of {}", known.join(", ")))
                .with_suggestion(name, known)
                .into());
        };
        let arguments = self.list(")", depth)?;
        operations::call(name, &arguments, &mut self.random, self.span)
            .ok_or_else(|| mistake(&format!("`{name}` takes {takes}")))
    }

    fn list(&mut self, close: &'static str, depth: usize) -> Evaluated<Vec<Constant>> {
        let mut items = Vec::new();
        while !self.skip(close) {
            if !items.is_empty() && !self.skip(",") {
                return Err(mistake(&format!("a `,` or `{close}` is missing")));
            }
            items.push(self.binary(0, depth + 1)?);
        }
        Ok(items)
    }

    fn skip(&mut self, symbol: &'static str) -> bool {
        self.tokens.next_if_eq(&Token::Symbol(symbol)).is_some()
    }
}

fn mistake(reason: &str) -> Box<Diagnostic> {
    let finding = Diagnostic::error("expression", format!("the expression cannot be worked out: {reason}"));
    finding.with_help("write it as in `max(ViewRange, 10) * 2` or `IsTame && !isEmpty(Food)`").into()
}

fn too_large(how: &str) -> Box<Diagnostic> {
    Diagnostic::error("limit", format!("the expression {how}")).with_help("write a simpler one").into()
}
