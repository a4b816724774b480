//! Helpers for printing text that comes from packs.

use std::fmt;

/// The most entries of one list that are printed. The JSON has all.
const MAX_SHOWN: usize = 12;

/// The text with everything escaped that a terminal would obey, line breaks included.
pub(crate) fn escape_for_terminal(text: &str) -> String {
    let is_command = |c: char| c.is_control() || matches!(c, '\u{2028}'..='\u{202e}' | '\u{2066}'..='\u{2069}');
    text.chars().map(|c| if is_command(c) { c.escape_unicode().to_string() } else { c.to_string() }).collect()
}

/// A paragraph with a heading, if there is anything to list.
pub(crate) fn list(f: &mut fmt::Formatter<'_>, heading: &str, entries: &[String]) -> fmt::Result {
    if !entries.is_empty() {
        writeln!(f, "\n{heading}:")?;
    }
    entries.iter().take(MAX_SHOWN).try_for_each(|entry| writeln!(f, "  - {}", escape_for_terminal(entry)))?;
    if entries.len() > MAX_SHOWN {
        writeln!(f, "  - and {} more, which --json lists", entries.len() - MAX_SHOWN)?;
    }
    Ok(())
}

/// The first few of some names, and how many more there are.
pub(crate) fn list_some<T: AsRef<str>>(names: impl IntoIterator<Item = T>) -> String {
    let names: Vec<_> = names.into_iter().map(|name| name.as_ref().to_owned()).collect();
    match names.split_at_checked(6) {
        Some((first, rest @ [_, ..])) => format!("{} and {} more", first.join(", "), rest.len()),
        _ => names.join(", "),
    }
}
