//! Builds [`Value`]s from tokens. It accepts more than strict JSON, and warns of each extension that the vanilla server
//! would refuse.

use std::borrow::Cow;
use std::sync::Arc;

use jsonc_parser::errors::ParseErrorKind;
use jsonc_parser::tokens::Token;
use jsonc_parser::{Scanner, ScannerOptions};

use crate::value::Data;
use crate::{Diagnostic, Diagnostics, Edit, Fix, Source, Span, Value, limits};

/// Which of vanilla's two parsers a file is meant for.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub(crate) enum Dialect {
    Strict,
    Lenient,
}

pub(crate) fn parse(source: &Arc<Source>, dialect: Dialect, diagnostics: &mut Diagnostics) -> Option<Value> {
    let options = ScannerOptions {
        allow_single_quoted_strings: true,
        allow_hexadecimal_numbers: false,
        allow_unary_plus_numbers: true,
        allow_bare_decimal_point_numbers: true,
        allow_non_finite_numbers: false,
        allow_extended_string_escapes: false,
    };
    let mut parser = Parser {
        source,
        dialect,
        scanner: Scanner::new(source.text(), &options),
        warnings: Vec::new(),
        members: Vec::with_capacity(20),
        items: Vec::with_capacity(8),
    };
    match parser.document() {
        Ok(value) => {
            diagnostics.extend(parser.warnings);
            Some(value)
        }
        Err(error) => {
            diagnostics.push(*error);
            None
        }
    }
}

type Parsed<T> = Result<T, Box<Diagnostic>>;

struct Parser<'a> {
    source: &'a Arc<Source>,
    dialect: Dialect,
    scanner: Scanner<'a>,
    /// Warnings about syntax that is not strict JSON. Only the first of each kind is kept.
    warnings: Vec<Diagnostic>,
    /// The members of all open objects, and the items of all open arrays, innermost last.
    members: Vec<(Value, Value)>,
    items: Vec<Value>,
}

impl<'a> Parser<'a> {
    fn document(&mut self) -> Parsed<Value> {
        let Some(first) = self.next()? else {
            let finding = Diagnostic::error("json-syntax", "the file is empty").at(&self.span());
            return Err(finding.with_help("write an object such as `{}`, or remove the file").into());
        };
        let value = self.value(Some(first), 0)?;
        let end = self.scanner.token_end();
        // Vanilla stops reading here too, but one brace too many silently loses the keys after it.
        let rest = std::iter::from_fn(|| self.scanner.scan().transpose())
            .find(|token| !matches!(token, Ok(Token::CommentLine(_) | Token::CommentBlock(_))));
        if rest.is_some() && !self.source.text()[end..].chars().all(|c| c.is_whitespace() || c.is_control()) {
            let finding = Diagnostic::warning("trailing-text", "text after the closing brace is ignored");
            self.warnings.push(finding.at(&self.span()).with_help("remove it, or look for a `}` too many above"));
        }
        Ok(value)
    }

    fn value(&mut self, token: Option<Token<'a>>, depth: usize) -> Parsed<Value> {
        let data = match token {
            Some(Token::OpenBrace | Token::OpenBracket) if depth == limits::NESTING => {
                let message = format!("values are nested more than {} deep", limits::NESTING);
                return Err(Diagnostic::error("limit", message).at(&self.span()).into());
            }
            Some(Token::OpenBrace) => return self.object(depth + 1),
            Some(Token::OpenBracket) => return self.array(depth + 1),
            Some(Token::String(text)) => self.string(text),
            Some(Token::Number(text)) => match text.parse::<f64>() {
                Ok(number) if number.is_finite() => Data::Number(number),
                _ => return Err(self.expected("a number of ordinary size")),
            },
            Some(Token::Boolean(value)) => Data::Bool(value),
            Some(Token::Null) => Data::Null,
            Some(Token::Word(word)) if word.eq_ignore_ascii_case("true") => Data::Bool(true),
            Some(Token::Word(word)) if word.eq_ignore_ascii_case("false") => Data::Bool(false),
            Some(Token::Word(word)) if word.eq_ignore_ascii_case("null") => Data::Null,
            Some(Token::Word("NaN" | "Infinity")) => {
                return Err(self.expected("a value").with_help("write an ordinary number").into());
            }
            Some(Token::Word(word)) if self.dialect == Dialect::Lenient => Data::String(word.into()),
            Some(Token::Word(_)) => {
                return Err(self.expected("a value").with_help("put text in double quotes").into());
            }
            _ => return Err(self.expected("a value")),
        };
        Ok(Value { span: self.span(), data })
    }

    fn object(&mut self, depth: usize) -> Parsed<Value> {
        let first = self.members.len();
        let span = self.sequence(&Token::CloseBrace, |parser, token| {
            let data = match token {
                Some(Token::String(text)) => parser.string(text),
                Some(Token::Word(word)) => {
                    parser.tolerate_quotes("a key has no quotes", "put it in double quotes", word);
                    Data::String(word.into())
                }
                _ => return Err(parser.expected("a key or `}`")),
            };
            let key = Value { span: parser.span(), data };
            if parser.next()? != Some(Token::Colon) {
                return Err(parser.expected("`:`"));
            }
            let token = parser.next()?;
            let value = parser.value(token, depth)?;
            parser.members.push((key, value));
            Ok(())
        })?;
        Ok(Value::object(span, self.members.drain(first..)))
    }

    fn array(&mut self, depth: usize) -> Parsed<Value> {
        let first = self.items.len();
        let span = self.sequence(&Token::CloseBracket, |parser, token| {
            let item = parser.value(token, depth)?;
            parser.items.push(item);
            Ok(())
        })?;
        Ok(Value { span, data: Data::Array(self.items.drain(first..).collect()) })
    }

    /// Reads elements and the commas between them up to `close`, and gives the span of the whole.
    fn sequence(
        &mut self,
        close: &Token<'_>,
        mut element: impl FnMut(&mut Self, Option<Token<'a>>) -> Parsed<()>,
    ) -> Parsed<Span> {
        let start = self.scanner.token_start();
        let mut token = self.next()?;
        while token.as_ref() != Some(close) {
            element(self, token)?;
            let end = self.scanner.token_end();
            token = self.next()?;
            if token == Some(Token::Comma) {
                let comma = self.scanner.token_start();
                token = self.next()?;
                if token.as_ref() == Some(close) {
                    let span = self.source.span(comma..comma + 1);
                    self.trailing_comma(close, span);
                }
            } else if token.as_ref() != Some(close) {
                let finding = self.expected(&format!("`,` or `{}`", close.as_str()));
                if matches!(token, Some(Token::String(_) | Token::OpenBrace)) {
                    let comma = Edit::new(&self.source.span(end..end), ",");
                    return Err(finding.with_help("add a comma before this").with_fix(Fix::likely(vec![comma])).into());
                }
                return Err(finding);
            }
        }
        Ok(self.source.span(start..self.scanner.token_end()))
    }

    fn string(&mut self, text: Cow<'_, str>) -> Data {
        let raw = &self.source.text().as_bytes()[self.scanner.token_start()..self.scanner.token_end()];
        if raw.starts_with(b"'") {
            self.tolerate_quotes("text is in single quotes", "use double quotes", &text);
        }
        if raw.iter().any(|&byte| byte < b' ') {
            let help = r"write a tab as \t and a line break as \n, or close the string";
            self.tolerate("json-control-character", "a string holds a raw tab or line break", help, self.span());
        }
        match text {
            Cow::Borrowed(_) => Data::Quoted,
            Cow::Owned(text) => Data::String(text.into()),
        }
    }

    fn next(&mut self) -> Parsed<Option<Token<'a>>> {
        loop {
            match self.scanner.scan() {
                Ok(Some(Token::CommentLine(_) | Token::CommentBlock(_))) => {
                    self.tolerate("json-comment", "JSON has no comments", "use a `$Comment` key", self.span());
                }
                Ok(token) => return Ok(token),
                Err(error) => {
                    // The scanner refuses a word that touches punctuation, as in `True,`, and stops just after it.
                    let source: &'a Source = self.source;
                    let word = source.text().get(self.scanner.token_start()..self.scanner.token_end()).unwrap_or("");
                    if word.starts_with(char::is_alphabetic) {
                        return Ok(Some(Token::Word(word)));
                    }
                    let span = self.source.span(error.range().start..error.range().end);
                    let message = match error.kind() {
                        ParseErrorKind::String(_) if span.text().starts_with('\\') => {
                            format!("`{:.6}` is not an escape that JSON has", span.text())
                        }
                        ParseErrorKind::String(_) => "this string has no closing quote, or a broken escape".to_owned(),
                        ParseErrorKind::UnterminatedCommentBlock => "this comment has no closing `*/`".to_owned(),
                        ParseErrorKind::ExpectedDigit
                        | ParseErrorKind::ExpectedDigitFollowingNegativeSign
                        | ParseErrorKind::ExpectedPlusMinusOrDigitInNumberLiteral
                        | ParseErrorKind::HexadecimalNumbersNotAllowed
                        | ParseErrorKind::NonFiniteNumbersNotAllowed => "this is not a decimal number".to_owned(),
                        _ => format!("`{:.40}` is not JSON", span.text()),
                    };
                    let finding = Diagnostic::error("json-syntax", message).at(&span);
                    return Err(Box::new(match span.text().chars().next() {
                        Some('“' | '”' | '„' | '‘' | '’') => finding.with_help("use straight double quotes"),
                        Some('`') => finding.with_help("remove the Markdown fence around the JSON"),
                        Some('\0') => finding.with_help("save the file as UTF-8"),
                        Some('\\') => finding.with_help(r"write paths with `/`, and a backslash as `\\`"),
                        _ => finding.with_help("look for a missing quote, or for a character that strayed in"),
                    }));
                }
            }
        }
    }

    fn span(&self) -> Span {
        self.source.span(self.scanner.token_start()..self.scanner.token_end())
    }

    fn expected(&self, what: &str) -> Box<Diagnostic> {
        let span = self.span();
        let message = match span.text() {
            "" => format!("expected {what}, but the file ends"),
            // Longer text is left out, since it may be a password.
            found @ ("{" | "}" | "[" | "]" | "," | ":") => format!("expected {what}, found `{found}`"),
            _ => format!("expected {what}"),
        };
        let help = "look for a comma, quote or bracket that is missing or extra, here or just before";
        Diagnostic::error("json-syntax", message).at(&span).with_help(help).into()
    }

    fn trailing_comma(&mut self, close: &Token<'_>, span: Span) {
        let finding = if self.dialect == Dialect::Lenient && *close == Token::CloseBracket {
            Diagnostic::warning("json-trailing-comma", "a comma follows the last entry, so vanilla adds a null")
        } else {
            Diagnostic::tolerated("json-trailing-comma", "a comma follows the last entry")
        };
        self.warn_with_edit(finding.with_help("remove it"), Edit::new(&span, ""));
    }

    /// Warns of the current token, which is `text` without double quotes.
    fn tolerate_quotes(&mut self, message: &str, help: &str, text: &str) {
        if self.dialect == Dialect::Strict {
            let edit = Edit::new(&self.span(), serde_json::Value::from(text).to_string());
            self.warn_with_edit(Diagnostic::tolerated("json-quotes", message).with_help(help), edit);
        }
    }

    /// Keeps the first warning with each message. The edits for later places go into that one's fix.
    fn warn_with_edit(&mut self, finding: Diagnostic, edit: Edit) {
        match self.warnings.iter_mut().find(|earlier| earlier.message == finding.message) {
            Some(Diagnostic { fix: Some(fix), .. }) if fix.edits.len() < limits::EDITS_PER_FIX => fix.edits.push(edit),
            Some(_) => {}
            None => {
                let span = self.source.span(edit.range.clone());
                self.warnings.push(finding.at(&span).with_fix(Fix::certain(vec![edit])));
            }
        }
    }

    fn tolerate(&mut self, code: &'static str, message: &str, help: &str, span: Span) {
        if self.dialect == Dialect::Strict && self.warnings.iter().all(|earlier| earlier.code != code) {
            self.warnings.push(Diagnostic::tolerated(code, message).at(&span).with_help(help));
        }
    }
}
