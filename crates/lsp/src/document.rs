//! The texts that an editor has open, and the protocol's ways to name files and places.

use std::ops::Range;
use std::path::{Path, PathBuf};
use std::sync::Arc;

use serde_json::{Value, json};
use url::Url;

/// A file that is open in the editor.
pub(crate) struct Document {
    /// The editor's spelling of its address.
    pub(crate) uri: String,
    pub(crate) version: Value,
    /// Its text as it is in the editor, without a byte-order mark.
    pub(crate) text: Arc<str>,
}

/// Converts between byte offsets and the protocol's positions, which count lines, and UTF-16 units within a line.
pub(crate) struct Lines<'a> {
    text: &'a str,
    starts: Vec<usize>,
}

impl<'a> Lines<'a> {
    pub(crate) fn new(text: &'a str) -> Self {
        let ends = text.match_indices(['\n', '\r']).filter(|&(at, _)| !text[at..].starts_with("\r\n"));
        Self { text, starts: std::iter::once(0).chain(ends.map(|(at, _)| at + 1)).collect() }
    }

    /// A position beyond its line counts as the line's end.
    pub(crate) fn offset(&self, position: &Value) -> Option<usize> {
        let Some(&start) = self.starts.get(usize::try_from(position["line"].as_u64()?).ok()?) else {
            return Some(self.text.len());
        };
        let (line, mut units_left) = (self.text[start..].split(['\n', '\r']).next()?, position["character"].as_u64()?);
        for (at, character) in line.char_indices() {
            match units_left.checked_sub(character.len_utf16() as u64) {
                Some(left) => units_left = left,
                None => return Some(start + at),
            }
        }
        Some(start + line.len())
    }

    pub(crate) fn position(&self, offset: usize) -> Value {
        let offset = self.text.floor_char_boundary(offset);
        let line = self.starts.partition_point(|&start| start <= offset) - 1;
        json!({"line": line, "character": self.text[self.starts[line]..offset].encode_utf16().count()})
    }

    pub(crate) fn range(&self, range: Range<usize>) -> Value {
        json!({"start": self.position(range.start), "end": self.position(range.end)})
    }

    /// The offset of a diagnostic's line and column, which count from 1, and in characters.
    pub(crate) fn offset_of_column(&self, line: usize, column: usize) -> usize {
        let Some(&start) = self.starts.get(line.saturating_sub(1)) else { return self.text.len() };
        self.text[start..].char_indices().nth(column.saturating_sub(1)).map_or(self.text.len(), |(at, _)| start + at)
    }
}

/// The real path of a `file:` address. The file need not exist, if its folder does.
pub(crate) fn path_of(uri: &str) -> Option<PathBuf> {
    let path = Url::parse(uri).ok()?.to_file_path().ok()?;
    let in_real_folder = || Some(path.parent()?.canonicalize().ok()?.join(path.file_name()?));
    if path.is_dir() { path.canonicalize().ok() } else { in_real_folder() }
}

pub(crate) fn uri_of(path: &Path) -> Option<String> {
    Url::from_file_path(path).ok().map(String::from)
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn positions_count_utf16_units_and_any_line_ending() {
        let text = "a\r\n\"🐺é\": 1\rz";
        let (lines, colon) = (Lines::new(text), text.find(':').unwrap());
        assert_eq!(lines.position(colon), json!({"line": 1, "character": 5}));
        assert_eq!(lines.offset(&lines.position(colon)), Some(colon));
        assert_eq!(lines.position(text.len() - 1), json!({"line": 2, "character": 0}));
        assert_eq!(lines.offset(&json!({"line": 0, "character": 99})), Some(1));
        assert_eq!(lines.offset_of_column(2, 5), colon);
    }
}
