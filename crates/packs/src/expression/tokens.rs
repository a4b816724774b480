//! Splits an expression into tokens.

/// The operators and brackets. Longer ones come first, so that `**` is not read as two `*`.
const SYMBOLS: [&str; 24] = [
    "**", "<=", ">=", "==", "!=", "&&", "||", "+", "-", "*", "/", "%", "<", ">", "&", "^", "|", "!", "~", "(", ")",
    "[", "]", ",",
];

#[derive(Debug, Clone, PartialEq)]
pub(super) enum Token<'a> {
    Number(f64),
    Text(String),
    Name(&'a str),
    Symbol(&'static str),
}

/// The tokens of `text`, or what is wrong with it.
pub(super) fn tokenize(text: &str) -> Result<Vec<Token<'_>>, String> {
    let mut tokens = Vec::new();
    let mut rest = text.trim_start();
    while let Some(first) = rest.chars().next() {
        let (token, length) = match first {
            '0'..='9' | '.' => number(rest)?,
            '"' | '\'' => quoted(rest, first)?,
            _ if first.is_alphabetic() || first == '_' => {
                let length = rest.find(|c: char| !c.is_alphanumeric() && c != '_').unwrap_or(rest.len());
                (Token::Name(&rest[..length]), length)
            }
            _ => {
                let symbol = SYMBOLS.into_iter().find(|symbol| rest.starts_with(symbol));
                let symbol = symbol.ok_or_else(|| format!("`{first}` is not an operator"))?;
                (Token::Symbol(symbol), symbol.len())
            }
        };
        tokens.push(token);
        rest = rest[length..].trim_start();
    }
    Ok(tokens)
}

/// The number at the start of `text`, and its length in bytes.
fn number(text: &str) -> Result<(Token<'static>, usize), String> {
    let is_part = |(at, c): (usize, char)| {
        c.is_ascii_alphanumeric() || c == '.' || (matches!(c, '+' | '-') && text[..at].ends_with(['e', 'E']))
    };
    let length = text.char_indices().find(|&part| !is_part(part)).map_or(text.len(), |(at, _)| at);
    let number = text[..length].parse().map_err(|_| format!("`{}` is not a number", &text[..length]))?;
    Ok((Token::Number(number), length))
}

/// The quoted string at the start of `text`, and its length in bytes with the quotes.
fn quoted(text: &str, quote: char) -> Result<(Token<'static>, usize), String> {
    let mut content = String::new();
    let mut chars = text.char_indices().skip(1);
    while let Some((at, c)) = chars.next() {
        match c {
            '\\' => content.extend(chars.next().map(|(_, escaped)| escaped)),
            _ if c == quote => return Ok((Token::Text(content), at + 1)),
            _ => content.push(c),
        }
    }
    Err(format!("a string lacks its closing {quote}"))
}
