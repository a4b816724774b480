//! Finds the place that is being edited, in JSON that is still unfinished.
//!
//! While someone types, a string lacks its quote, a key its value and a member its comma, and the packs' parser stops
//! there. This one accepts any text, and gives the nearest JSON together with the way to the cursor in that JSON.

use std::ops::Range;

use hylith_check::Step;
use hylith_packs::limits::NESTING;
use serde_json::{Map, Value, json};

/// What stands in the repaired JSON where nothing is written yet. It is no id and no key of any asset.
const PLACEHOLDER: &str = "?";

/// A key or a value that is being edited or pointed at.
#[derive(Debug, Clone, PartialEq, Eq)]
#[non_exhaustive]
pub struct Cursor {
    /// The text, repaired to be JSON that has something at the cursor.
    pub json: String,
    /// The way to the value at the cursor, or to the value of the key there.
    pub path: Vec<Step>,
    /// Whether it is a key.
    pub is_key: bool,
    /// Whether a `:` follows the key.
    pub has_colon: bool,
    /// The bytes of the original text that a completion replaces, with the quotes. It is empty between two tokens.
    pub range: Range<usize>,
    /// What stands there, without the quotes.
    pub text: String,
}

impl Cursor {
    /// The key or the plain value at a byte offset. Returns `None` outside the outermost object, and in a comment.
    pub fn find(text: &str, offset: usize) -> Option<Self> {
        let offset = text.floor_char_boundary(offset);
        let tokens = tokens(text, offset)?;
        if tokens.first().is_none_or(|first| first.kind != Kind::Sign(b'{') || offset <= first.range.start) {
            return None;
        }
        let mut parser = Parser { text, offset, tokens, next: 0, path: Vec::new(), depth: 0, found: None };
        let json = parser.value();
        Some(Self { json: json.to_string(), ..parser.found? })
    }
}

#[derive(Clone, Copy, PartialEq)]
enum Kind {
    /// One of `{}[]:,`.
    Sign(u8),
    String,
    /// A string that its line ends in.
    OpenString,
    Word,
}

#[derive(Clone)]
struct Token {
    kind: Kind,
    range: Range<usize>,
}

/// Splits a text into tokens. Returns `None` if `cursor` is in a comment.
fn tokens(text: &str, cursor: usize) -> Option<Vec<Token>> {
    let (mut tokens, mut start) = (Vec::new(), 0);
    while let Some(first) = text[start..].chars().next() {
        let rest = &text[start..];
        let line = || &rest[..rest.find(['\n', '\r']).unwrap_or(rest.len())];
        let (kind, length) = match first {
            '{' | '}' | '[' | ']' | ':' | ',' => (Some(Kind::Sign(first as u8)), 1),
            '"' | '\'' => match string_length(rest, first) {
                Some(length) => (Some(Kind::String), length),
                // What follows the cursor was there before the quote was typed.
                None if start < cursor && cursor <= start + line().len() => (Some(Kind::OpenString), cursor - start),
                None => (Some(Kind::OpenString), line().len()),
            },
            _ if first.is_whitespace() => (None, first.len_utf8()),
            _ if first == '#' || rest.starts_with("//") => (None, line().len()),
            _ if rest.starts_with("/*") => (None, rest.find("*/").map_or(rest.len(), |end| end + 2)),
            _ => (
                Some(Kind::Word),
                rest.find(|c: char| c.is_whitespace() || "{}[]:,\"".contains(c)).unwrap_or(rest.len()),
            ),
        };
        match kind {
            Some(kind) => tokens.push(Token { kind, range: start..start + length }),
            None if start < cursor && cursor < start + length => return None,
            None => {}
        }
        start += length;
    }
    Some(tokens)
}

/// The length of the string at the start of `text`, if it is closed on its line.
fn string_length(text: &str, quote: char) -> Option<usize> {
    let mut is_escaped = false;
    for (at, character) in text.char_indices().skip(1) {
        match character {
            '\n' | '\r' => return None,
            _ if character == quote && !is_escaped => return Some(at + 1),
            _ => is_escaped = character == '\\' && !is_escaped,
        }
    }
    None
}

struct Parser<'a> {
    text: &'a str,
    offset: usize,
    tokens: Vec<Token>,
    next: usize,
    path: Vec<Step>,
    depth: usize,
    found: Option<Cursor>,
}

impl Parser<'_> {
    fn kind(&self, ahead: usize) -> Option<Kind> {
        self.tokens.get(self.next + ahead).map(|token| token.kind)
    }

    /// Reads the value that starts at the next token, which is a bracket, a string or a word.
    fn value(&mut self) -> Value {
        let token = self.tokens[self.next].clone();
        self.next += 1;
        match token.kind {
            // The repaired text has to stay within what any parser of JSON takes.
            Kind::Sign(_) if self.depth >= NESTING / 2 => Value::Null,
            Kind::Sign(bracket) => {
                self.depth += 1;
                let value = if bracket == b'{' { self.object() } else { self.array() };
                self.depth -= 1;
                value
            }
            _ => {
                let (text, is_at_cursor) = (self.content(&token), self.is_at_cursor(&token));
                if is_at_cursor {
                    self.find_here(token.range, &text, false);
                }
                match serde_json::from_str(&text) {
                    Ok(value @ (Value::Bool(_) | Value::Number(_))) if token.kind == Kind::Word => value,
                    Ok(Value::Null) if token.kind == Kind::Word && !is_at_cursor => Value::Null,
                    _ if text.is_empty() && is_at_cursor => PLACEHOLDER.into(),
                    _ => text.into(),
                }
            }
        }
    }

    fn object(&mut self) -> Value {
        let mut members = Map::new();
        loop {
            if self.is_cursor_in_gap() {
                self.path.push(Step::Key(PLACEHOLDER.to_owned()));
                self.find_here(self.offset..self.offset, "", true);
                self.path.pop();
                members.insert(PLACEHOLDER.to_owned(), json!({}));
            }
            match self.kind(0) {
                None | Some(Kind::Sign(b']')) => return members.into(),
                Some(Kind::Sign(b'}')) => {
                    self.next += 1;
                    return members.into();
                }
                Some(Kind::Sign(b'{' | b'[')) => self.skip_stray_value(),
                Some(Kind::Sign(_)) => self.next += 1,
                Some(_) => self.member(&mut members),
            }
        }
    }

    fn member(&mut self, members: &mut Map<String, Value>) {
        let token = self.tokens[self.next].clone();
        let (key, was_found) = (self.content(&token), self.found.is_some());
        self.next += 1;
        self.path.push(Step::Key(key.clone()));
        if self.is_at_cursor(&token) {
            self.find_here(token.range, &key, true);
        }
        let mut value = None;
        if self.kind(0) == Some(Kind::Sign(b':')) {
            self.next += 1;
            // A string with a colon after it is the next member's key.
            let is_next_key = self.kind(1) == Some(Kind::Sign(b':')) && !matches!(self.kind(0), Some(Kind::Sign(_)));
            if self.is_cursor_in_gap() {
                self.find_here(self.offset..self.offset, "", false);
                value = Some(PLACEHOLDER.into());
            } else if !is_next_key && self.is_at_value() {
                value = Some(self.value());
            }
        }
        self.path.pop();
        // Of two members with one key the last counts, unless the cursor is in the first.
        let holds_cursor = |found: &Cursor| found.path.get(self.path.len()) == Some(&Step::Key(key.clone()));
        let is_taken = was_found && self.found.as_ref().is_some_and(holds_cursor) && members.contains_key(&key);
        match value {
            Some(value) if !is_taken => _ = members.insert(key, value),
            _ => _ = members.entry(key).or_insert(json!({})),
        }
    }

    fn array(&mut self) -> Value {
        let mut items = Vec::new();
        loop {
            self.path.push(Step::Index(items.len()));
            let is_over = if self.is_cursor_in_gap() {
                self.find_here(self.offset..self.offset, "", false);
                items.push(PLACEHOLDER.into());
                false
            } else if self.is_at_value() {
                items.push(self.value());
                false
            } else {
                let kind = self.kind(0);
                self.next += usize::from(kind.is_some() && kind != Some(Kind::Sign(b'}')));
                matches!(kind, None | Some(Kind::Sign(b']' | b'}')))
            };
            self.path.pop();
            if is_over {
                return items.into();
            }
        }
    }

    /// Passes over a value that has no key. The cursor cannot be in it, since it is not in the repaired JSON.
    fn skip_stray_value(&mut self) {
        let was_found = self.found.is_some();
        self.value();
        if !was_found && self.found.take().is_some() {
            self.offset = usize::MAX;
        }
    }

    fn is_at_value(&self) -> bool {
        matches!(self.kind(0), Some(Kind::Sign(b'{' | b'[') | Kind::String | Kind::OpenString | Kind::Word))
    }

    fn is_at_cursor(&self, Token { kind, range }: &Token) -> bool {
        self.found.is_none() && (range.contains(&self.offset) || (range.end == self.offset && *kind != Kind::String))
    }

    /// Whether the cursor is before the next token, and in none.
    fn is_cursor_in_gap(&self) -> bool {
        let is_before = |token: &Token| {
            self.offset < token.range.start || (self.offset == token.range.start && matches!(token.kind, Kind::Sign(_)))
        };
        self.found.is_none() && self.offset <= self.text.len() && self.tokens.get(self.next).is_none_or(is_before)
    }

    fn find_here(&mut self, range: Range<usize>, text: &str, is_key: bool) {
        let has_colon = !range.is_empty() && self.kind(0) == Some(Kind::Sign(b':'));
        let (json, path, text) = (String::new(), self.path.clone(), text.to_owned());
        self.found = Some(Cursor { json, path, is_key, has_colon, range, text });
    }

    fn content(&self, token: &Token) -> String {
        let text = &self.text[token.range.clone()];
        match token.kind {
            Kind::String => serde_json::from_str(text).unwrap_or_else(|_| text[1..text.len() - 1].to_owned()),
            Kind::OpenString => text[1..].to_owned(),
            _ => text.to_owned(),
        }
    }
}
