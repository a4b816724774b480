//! Edits that remove the cause of a diagnostic.

use std::ops::Range;

use crate::Span;

/// The edits to one file that remove the cause of a [`Diagnostic`](crate::Diagnostic).
#[derive(Debug, Clone, PartialEq, Eq, Hash)]
#[non_exhaustive]
pub struct Fix {
    /// The edits, which do not overlap. A fix without any only needs the file saved as plain UTF-8.
    pub edits: Vec<Edit>,
    /// Whether nothing else can have been meant, so that a tool may apply it without asking.
    pub is_certain: bool,
}

/// One replacement in a file's text.
#[derive(Debug, Clone, PartialEq, Eq, Hash)]
#[non_exhaustive]
pub struct Edit {
    /// The bytes to replace, within [`Source::text`](crate::Source::text).
    pub range: Range<usize>,
    /// The text that stands there. It shows whether the file has changed since it was read.
    pub old: String,
    /// The text to write instead.
    pub new: String,
}

impl Edit {
    /// Replaces the text at `span`.
    pub fn new(span: &Span, new: impl Into<String>) -> Self {
        Self { range: span.range(), old: span.text().to_owned(), new: new.into() }
    }
}

impl Fix {
    /// A fix that a tool may apply without asking.
    pub fn certain(edits: Vec<Edit>) -> Self {
        Self { edits, is_certain: true }
    }

    /// A fix that an author must confirm.
    pub fn likely(edits: Vec<Edit>) -> Self {
        Self { edits, is_certain: false }
    }
}
