#![doc = include_str!("../README.md")]

use std::borrow::Cow;

/// Bytes that are not text, as in a file that was saved as Latin-1.
#[derive(Clone, Copy, Debug, PartialEq, Eq, thiserror::Error)]
#[error(
    "line {line} is not UTF-8 text, as happens when a file is saved as Latin-1 or \"ANSI\"; save it again as UTF-8"
)]
#[non_exhaustive]
pub struct NotText {
    /// The line of the first such byte, counted from 1.
    pub line: usize,
    /// Where its replacement character is in [`Decoded::text`].
    pub offset: usize,
}

/// What [`decode_lossy`] found.
#[derive(Clone, Debug)]
#[non_exhaustive]
pub struct Decoded<'a> {
    /// The text, without a byte-order mark, and with U+FFFD in place of bytes that are not text.
    pub text: Cow<'a, str>,
    /// The encoding that a byte-order mark named, such as `UTF-8` or `UTF-16LE`, if there was a mark.
    pub byte_order_mark: Option<&'static str>,
    /// The first place where something was lost, if there is one.
    pub fault: Option<NotText>,
}

/// Decodes a file whole, and drops its byte-order mark. UTF-8 is not copied.
pub fn decode(bytes: &[u8]) -> Result<Cow<'_, str>, NotText> {
    let decoded = decode_lossy(bytes);
    match decoded.fault {
        Some(fault) => Err(fault),
        None => Ok(decoded.text),
    }
}

/// As [`decode`], but replaces what is not text and says where that was.
pub fn decode_lossy(bytes: &[u8]) -> Decoded<'_> {
    let (text, _, is_malformed) = encoding_rs::UTF_8.decode(bytes);
    let byte_order_mark = encoding_rs::Encoding::for_bom(bytes).map(|(encoding, _)| encoding.name());
    let mut fault = None;
    if is_malformed {
        let offset = text.find(char::REPLACEMENT_CHARACTER).unwrap_or(0);
        fault = Some(NotText { line: text[..offset].matches('\n').count() + 1, offset });
    }
    Decoded { text, byte_order_mark, fault }
}

/// Makes text safe to show in a log, by writing as `\u{202e}` each character that would steer a terminal or reorder
/// the text around it. Line feeds and tabs stay.
pub fn escape_controls(text: &str) -> Cow<'_, str> {
    if !text.contains(needs_escape) {
        return Cow::Borrowed(text);
    }
    let mut escaped = String::with_capacity(text.len());
    for character in text.chars() {
        if needs_escape(character) {
            escaped.extend(character.escape_unicode());
        } else {
            escaped.push(character);
        }
    }
    Cow::Owned(escaped)
}

fn needs_escape(character: char) -> bool {
    match character {
        '\n' | '\t' => false,
        // Unicode's property Bidi_Control.
        '\u{61c}' | '\u{200e}' | '\u{200f}' | '\u{202a}'..='\u{202e}' | '\u{2066}'..='\u{2069}' => true,
        // The line and paragraph separators.
        '\u{2028}' | '\u{2029}' => true,
        _ => character.is_control(),
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn each_byte_order_mark_gives_the_same_text() {
        let (text, marked) = ("café\r\n", "\u{feff}café\r\n");
        let little_endian: Vec<u8> = marked.encode_utf16().flat_map(u16::to_le_bytes).collect();
        let big_endian: Vec<u8> = marked.encode_utf16().flat_map(u16::to_be_bytes).collect();
        for bytes in [text.as_bytes(), marked.as_bytes(), &little_endian, &big_endian] {
            assert_eq!(decode(bytes).unwrap(), text);
        }
        assert_eq!(decode_lossy(&big_endian).byte_order_mark, Some("UTF-16BE"));
        assert_eq!(decode_lossy(text.as_bytes()).byte_order_mark, None);
    }

    #[test]
    fn direction_marks_are_escaped_and_right_to_left_letters_are_not() {
        assert_eq!(escape_controls("a\u{202e}b\u{2067}\u{1b}[2J\r"), r"a\u{202e}b\u{2067}\u{1b}[2J\u{d}");
        assert_eq!(escape_controls("שלום\n\tcafé"), "שלום\n\tcafé");
    }

    #[test]
    fn latin_1_is_refused_with_its_line() {
        assert_eq!(decode(b"one\r\ncaf\xe9\r\n"), Err(NotText { line: 2, offset: 8 }));
    }
}
