//! Builds an expression's tree from its tokens, by precedence climbing.

use std::iter::Peekable;

use super::operations::{self, FUNCTIONS, Function};
use super::tokens::{self, Token};
use super::{ExpressionResult, invalid};
use crate::{Diagnostic, Span, Value, limits};

/// A node of an expression's tree.
#[derive(Debug, Clone)]
pub(super) enum Node {
    Number(f64),
    Text(Value),
    /// A parameter, or one of the constants `true`, `false` and `PI`.
    Name(Box<str>),
    Array(Vec<Node>),
    Call(&'static Function, Vec<Node>),
    Unary(&'static str, Box<Node>),
    /// A first operand, and further operators and operands that are applied from left to right. A list keeps the tree
    /// of `1 + 1 + ...` flat, so that the limit on nesting also limits the recursion of evaluation.
    Binary(Box<Node>, Vec<(&'static str, Node)>),
}

pub(super) fn parse(text: &str, span: &Span) -> ExpressionResult<Node> {
    if text.len() > limits::EXPRESSION_BYTES {
        return Err(too_large(&format!("is longer than {} bytes", limits::EXPRESSION_BYTES)));
    }
    let tokens = tokens::tokenize(text).map_err(|reason| invalid(&reason))?;
    let mut parser = Parser { tokens: tokens.into_iter().peekable(), span };
    let root = parser.binary(0, 0)?;
    if parser.tokens.next().is_some() {
        return Err(invalid("an operator is missing, or there is a bracket too many"));
    }
    Ok(root)
}

struct Parser<'a> {
    tokens: Peekable<std::vec::IntoIter<Token<'a>>>,
    span: &'a Span,
}

impl Parser<'_> {
    /// Parses operands that are joined by operators of at least `min_precedence`.
    fn binary(&mut self, min_precedence: u8, depth: usize) -> ExpressionResult<Node> {
        let first = self.operand(depth)?;
        let mut rest = Vec::new();
        while let Some(&Token::Symbol(operator)) = self.tokens.peek()
            && let Some(precedence) = operations::precedence(operator)
            && precedence >= min_precedence
        {
            self.tokens.next();
            // Only `**` associates to the right.
            let right_precedence = if operator == "**" { precedence } else { precedence + 1 };
            rest.push((operator, self.binary(right_precedence, depth + 1)?));
        }
        Ok(if rest.is_empty() { first } else { Node::Binary(Box::new(first), rest) })
    }

    fn operand(&mut self, depth: usize) -> ExpressionResult<Node> {
        if depth > limits::EXPRESSION_DEPTH {
            return Err(too_large(&format!("is nested more than {} deep", limits::EXPRESSION_DEPTH)));
        }
        match self.tokens.next().ok_or_else(|| invalid("a value is missing at the end"))? {
            Token::Number(number) => Ok(Node::Number(number)),
            Token::Text(text) => Ok(Node::Text(Value::from_text(self.span.clone(), &text))),
            Token::Name(name) if self.accept("(") => Ok(Node::Call(function(name)?, self.list(")", depth)?)),
            Token::Name(name) => Ok(Node::Name(name.into())),
            Token::Symbol("(") => {
                let inner = self.binary(0, depth + 1)?;
                if self.accept(")") { Ok(inner) } else { Err(invalid("a `)` is missing")) }
            }
            Token::Symbol("[") => Ok(Node::Array(self.list("]", depth)?)),
            Token::Symbol(operator @ ("+" | "-" | "!" | "~")) => {
                Ok(Node::Unary(operator, Box::new(self.operand(depth + 1)?)))
            }
            Token::Symbol(symbol) => Err(invalid(&format!("a value is missing before `{symbol}`"))),
        }
    }

    /// Parses expressions separated by commas, up to the bracket `close`.
    fn list(&mut self, close: &'static str, depth: usize) -> ExpressionResult<Vec<Node>> {
        let mut items = Vec::new();
        while !self.accept(close) {
            if !items.is_empty() && !self.accept(",") {
                return Err(invalid(&format!("a `,` or `{close}` is missing")));
            }
            items.push(self.binary(0, depth + 1)?);
        }
        Ok(items)
    }

    /// Consumes the next token if it is `symbol`, and returns whether it was.
    fn accept(&mut self, symbol: &'static str) -> bool {
        self.tokens.next_if_eq(&Token::Symbol(symbol)).is_some()
    }
}

fn function(name: &str) -> ExpressionResult<&'static Function> {
    FUNCTIONS.iter().find(|function| function.name == name).ok_or_else(|| {
        let known = FUNCTIONS.each_ref().map(|function| function.name);
        let finding = invalid(&format!("there is no function `{name}`"));
        finding.with_help(format!("use one of {}", known.join(", "))).with_suggestion(name, known).into()
    })
}

fn too_large(how: &str) -> Box<Diagnostic> {
    Diagnostic::error("limit", format!("the expression {how}")).with_help("write a simpler one").into()
}
