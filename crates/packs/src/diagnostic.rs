//! Diagnostics, and how they are shown. The code also calls one diagnostic a finding.

use std::collections::HashSet;
use std::fmt;
use std::ops::{Deref, Range};

use annotate_snippets::{AnnotationKind, Group, Level, Origin, Renderer, Snippet};

use crate::{Edit, Fix, Span};

/// How much a [`Diagnostic`] matters. More serious is greater.
#[derive(Debug, Clone, Copy, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub enum Severity {
    /// Something worth knowing that needs no change.
    Note,
    /// Something that loads, but probably not as intended or not on the vanilla server.
    Warning,
    /// Something that was left out.
    Error,
}

impl fmt::Display for Severity {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(match self {
            Self::Note => "note",
            Self::Warning => "warning",
            Self::Error => "error",
        })
    }
}

/// One finding. [`Display`](fmt::Display) gives it on one line, and [`render`](Self::render) with the source text.
///
/// The constructors escape control characters, so that a pack's text cannot forge a log line.
#[derive(Debug, Clone, PartialEq, Eq, Hash)]
#[non_exhaustive]
pub struct Diagnostic {
    /// How much it matters to Hylith.
    pub severity: Severity,
    /// The stable name of this kind of finding, such as `missing-parent`.
    pub code: &'static str,
    /// The file or pack concerned. A file in an archive is shown below the archive's path.
    pub file: Option<String>,
    /// The line, counted from 1.
    pub line: Option<usize>,
    /// The column in characters, counted from 1.
    pub column: Option<usize>,
    /// What is wrong.
    pub message: String,
    /// How to fix it.
    pub help: Option<String>,
    /// What followed from it, such as the children that were left out too.
    pub consequence: Option<String>,
    /// Whether Hylith reads past something that the vanilla server would refuse.
    pub vanilla_refuses: bool,
    /// Set if the only problem is that this asset is missing. Loading a further pack might then fix it.
    pub absent: Option<Box<Absent>>,
    /// Whether the reader found an error, and made it a warning because Hylith can do without the value.
    pub is_forgiven: bool,
    /// The bytes that it points at, within [`Source::text`](crate::Source::text).
    pub range: Option<Range<usize>>,
    /// The edits that remove its cause.
    pub fix: Option<Box<Fix>>,
    /// The source line and the bytes of it to underline.
    excerpt: Option<(String, Range<usize>)>,
}

/// An asset that a file refers to, and that no loaded pack has.
#[derive(Debug, Clone, PartialEq, Eq, Hash)]
#[non_exhaustive]
pub struct Absent {
    /// Its type as messages call it, such as `model`.
    pub kind: String,
    /// Its id, as written.
    pub id: String,
}

impl Diagnostic {
    /// A diagnostic without a file or position.
    pub fn new(severity: Severity, code: &'static str, message: impl AsRef<str>) -> Self {
        Self {
            severity,
            code,
            file: None,
            line: None,
            column: None,
            message: printable(message.as_ref()),
            help: None,
            consequence: None,
            vanilla_refuses: false,
            absent: None,
            is_forgiven: false,
            range: None,
            fix: None,
            excerpt: None,
        }
    }

    /// A mistake that leaves something out.
    pub fn error(code: &'static str, message: impl AsRef<str>) -> Self {
        Self::new(Severity::Error, code, message)
    }

    /// A probable mistake that leaves nothing out.
    pub fn warning(code: &'static str, message: impl AsRef<str>) -> Self {
        Self::new(Severity::Warning, code, message)
    }

    /// Information that needs no change.
    pub fn note(code: &'static str, message: impl AsRef<str>) -> Self {
        Self::new(Severity::Note, code, message)
    }

    /// A warning about something that Hylith reads and the vanilla server refuses.
    pub fn tolerated(code: &'static str, message: impl AsRef<str>) -> Self {
        Self { vanilla_refuses: true, ..Self::warning(code, message) }
    }

    /// Names the file or pack concerned.
    #[must_use]
    pub fn in_file(mut self, file: impl AsRef<str>) -> Self {
        self.file = Some(printable(file.as_ref()));
        self
    }

    /// Points at a place in a file.
    #[must_use]
    pub fn at(mut self, span: &Span) -> Self {
        /// Bytes of a long line that are kept on each side of the place.
        const CONTEXT_BYTES: usize = 200;
        let (text, range) = (span.source().text(), span.range());
        let (line, column) = span.position();
        (self.line, self.column, self.range) = (Some(line), Some(column), Some(range.clone()));
        let from = text.ceil_char_boundary(span.line().1.max(range.start.saturating_sub(CONTEXT_BYTES)));
        let after = &text[range.start..text.floor_char_boundary(range.start + CONTEXT_BYTES)];
        let to = range.start + after.find(['\r', '\n']).unwrap_or(after.len());
        self.excerpt = Some((text[from..to].to_owned(), range.start - from..range.end.min(to) - from));
        self.in_file(span.source().name())
    }

    /// Records that the only problem is that no loaded pack has this asset.
    #[must_use]
    pub fn about_absent(mut self, kind: &str, id: &str) -> Self {
        self.absent = Some(Box::new(Absent { kind: kind.to_owned(), id: printable(id) }));
        self
    }

    /// Says how to fix it.
    #[must_use]
    pub fn with_help(mut self, help: impl AsRef<str>) -> Self {
        self.help = Some(printable(help.as_ref()));
        self
    }

    /// Gives the edits that remove its cause.
    #[must_use]
    pub fn with_fix(mut self, fix: Fix) -> Self {
        self.fix = Some(Box::new(fix));
        self
    }

    /// Gives a certain fix, which replaces the text at `span`.
    #[must_use]
    pub fn replacing(self, span: &Span, text: impl Into<String>) -> Self {
        self.with_fix(Fix::certain(vec![Edit::new(span, text)]))
    }

    /// The name that the help [offers](crate::did_you_mean) in place of a misspelt one.
    pub fn suggestion(&self) -> Option<&str> {
        let (name, _) = self.help.as_ref()?.strip_prefix("did you mean `")?.split_once("`?")?;
        Some(name)
    }

    /// The text that it points at, as far as the end of its first line.
    pub fn marked_text(&self) -> Option<&str> {
        let (line, range) = self.excerpt.as_ref()?;
        line.get(range.clone())
    }

    /// Offers the candidate nearest to a misspelt name as the help, if one is near.
    #[must_use]
    pub fn with_suggestion<'a>(self, name: &str, candidates: impl IntoIterator<Item = &'a str>) -> Self {
        match crate::did_you_mean(name, candidates) {
            Some(help) => self.with_help(help),
            None => self,
        }
    }

    /// The finding as a compiler shows it, with the source line underlined, in ANSI colours if `color` is set.
    pub fn render(&self, color: bool) -> String {
        let level = match self.severity {
            Severity::Note => Level::NOTE,
            Severity::Warning => Level::WARNING,
            Severity::Error => Level::ERROR,
        };
        let mut group = Group::with_title(level.primary_title(&self.message).id(self.code));
        if let Some(file) = &self.file {
            group = match (&self.excerpt, self.line) {
                (Some((text, range)), Some(line)) => group.element(
                    Snippet::source(text)
                        .line_start(line)
                        .path(file)
                        .annotation(AnnotationKind::Primary.span(range.clone())),
                ),
                _ => group.element(Origin::path(file)),
            };
        }
        group = group.elements(self.notes().map(|note| Level::NOTE.message(note)));
        group = group.elements(self.help.iter().map(|help| Level::HELP.message(help)));
        if color { Renderer::styled() } else { Renderer::plain() }.render(&[group])
    }

    /// The diagnostic as every JSON report shows it. The consequence, if any, is appended to the message.
    pub fn to_json(&self) -> serde_json::Value {
        let message = match &self.consequence {
            Some(consequence) => format!("{}; {consequence}", self.message),
            None => self.message.clone(),
        };
        serde_json::json!({
            "severity": self.severity.to_string(),
            "code": self.code,
            "file": self.file,
            "line": self.line,
            "column": self.column,
            "message": message,
            "help": self.help,
        })
    }

    fn notes(&self) -> impl Iterator<Item = &str> {
        let refusal = self.vanilla_refuses.then_some("Hylith reads this, but the vanilla server would not");
        self.consequence.as_deref().into_iter().chain(refusal)
    }
}

impl fmt::Display for Diagnostic {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match (&self.file, self.line.zip(self.column)) {
            (Some(file), Some((line, column))) => write!(f, "{file}:{line}:{column}: ")?,
            (Some(file), None) => write!(f, "{file}: ")?,
            (None, _) => {}
        }
        write!(f, "{}[{}]: {}", self.severity, self.code, self.message)?;
        self.notes().chain(self.help.as_deref()).try_for_each(|note| write!(f, "; {note}"))
    }
}

impl std::error::Error for Diagnostic {}

/// Findings in the order in which they were made, each once. It dereferences to a slice.
#[derive(Debug, Clone, Default)]
pub struct Diagnostics {
    list: Vec<Diagnostic>,
    seen: HashSet<Diagnostic>,
}

impl Diagnostics {
    /// An empty list.
    pub fn new() -> Self {
        Self::default()
    }

    /// Adds a finding, unless the same one is there. Children repeat what they inherit, mistakes included.
    pub fn push(&mut self, diagnostic: Diagnostic) {
        if self.seen.insert(diagnostic.clone()) {
            self.list.push(diagnostic);
        }
    }

    /// Whether any finding is an error.
    pub fn has_errors(&self) -> bool {
        self.list.iter().any(|finding| finding.severity == Severity::Error)
    }
}

impl Deref for Diagnostics {
    type Target = [Diagnostic];

    fn deref(&self) -> &[Diagnostic] {
        &self.list
    }
}

impl Extend<Diagnostic> for Diagnostics {
    fn extend<I: IntoIterator<Item = Diagnostic>>(&mut self, findings: I) {
        for finding in findings {
            self.push(finding);
        }
    }
}

impl IntoIterator for Diagnostics {
    type Item = Diagnostic;
    type IntoIter = std::vec::IntoIter<Diagnostic>;

    fn into_iter(self) -> Self::IntoIter {
        self.list.into_iter()
    }
}

impl<'a> IntoIterator for &'a Diagnostics {
    type Item = &'a Diagnostic;
    type IntoIter = std::slice::Iter<'a, Diagnostic>;

    fn into_iter(self) -> Self::IntoIter {
        self.list.iter()
    }
}

/// Escapes control characters and cuts off text that is too long for a message.
pub(crate) fn printable(text: &str) -> String {
    /// The most characters that are kept.
    const MAX_CHARS: usize = 1000;
    let mut out = String::new();
    for (count, c) in text.chars().enumerate() {
        match c {
            _ if count == MAX_CHARS => return out + "...",
            c if c.is_control() => out.extend(c.escape_debug()),
            c => out.push(c),
        }
    }
    out
}
