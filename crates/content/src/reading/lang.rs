//! The syntax of `.lang` files.

use std::sync::Arc;

use hylith_packs::{Diagnostic, Diagnostics, PackFile, Source, Span, limits};

/// The folder of a pack that has a subfolder for each language.
pub const FOLDER: &str = "Server/Languages";
/// The most bytes in one key and its text.
const MAX_ENTRY_BYTES: usize = 1 << 20;

/// One `key = text` of a `.lang` file.
#[derive(Debug, Clone)]
#[non_exhaustive]
pub struct Entry {
    /// The key as it is written, without the file's [`key_prefix`].
    pub key: Span,
    /// The text, with its lines joined and its escapes replaced.
    pub text: String,
}

/// The language of a file in [`FOLDER`], and the file's path within that language's folder.
pub fn language_and_path(file: &PackFile) -> Option<(&str, &str)> {
    file.path().get(FOLDER.len() + 1..)?.split_once('/')
}

/// What stands before each key of the file at a path within a language's folder: `ui/menu.lang` gives `ui.menu.`.
pub fn key_prefix(path: &str) -> String {
    path[..path.rfind('.').map_or(0, |dot| dot + 1)].replace('/', ".")
}

/// Reads lines of `key = text`. A `#` starts a comment line, and a `\` at the end continues the text on the next.
pub fn parse(source: &Arc<Source>, diagnostics: &mut Diagnostics) -> Vec<Entry> {
    let mut offset = 0;
    let mut lines = source.text().split_inclusive('\n').flat_map(split_at_lone_returns).map(|line| {
        let start = offset + line.len() - line.trim_start().len();
        offset += line.len();
        (start, line.trim())
    });
    let (mut entries, mut mistakes) = (Vec::new(), Vec::new());
    while let Some((start, line)) = lines.next() {
        if line.starts_with('#') || line.chars().all(char::is_control) {
            continue;
        }
        let range = start..start + line.len();
        let Some((key, first)) = line.split_once('=').filter(|(key, _)| !key.is_empty()) else {
            let help = "write `key = text`, or start a comment with `#`";
            mistakes.push((range, "lang-syntax", "this line is ignored", help));
            continue;
        };
        let (mut text, mut last) = (String::new(), first.trim_start());
        while let Some(start) = last.strip_suffix('\\') {
            text += start;
            last = lines.next().map_or("", |(_, next)| next);
        }
        text += last;
        if key.len() + text.len() > MAX_ENTRY_BYTES {
            mistakes.push((range, "limit", "this text is longer than 1 MiB, and is ignored", "shorten it"));
        } else {
            let key = source.span(start..start + key.trim_end().len());
            entries.push(Entry { key, text: text.replace("\\n", "\n").replace("\\t", "\t") });
        }
    }
    for (range, code, message, help) in mistakes.into_iter().take(limits::FINDINGS_PER_FILE) {
        diagnostics.push(Diagnostic::warning(code, message).at(&source.span(range)).with_help(help));
    }
    entries
}

/// Splits a line further where a carriage return without a line feed ends one.
fn split_at_lone_returns(line: &str) -> impl Iterator<Item = &str> {
    let mut rest = line;
    std::iter::from_fn(move || {
        let end = rest.find('\r').map(|at| at + 1).filter(|&end| &rest[end..] != "\n").unwrap_or(rest.len());
        let (first, after) = rest.split_at(end);
        rest = after;
        (!first.is_empty()).then_some(first)
    })
}
