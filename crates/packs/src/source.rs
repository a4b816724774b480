//! Text files and places in them.

use std::fmt;
use std::ops::Range;
use std::sync::atomic::{AtomicU8, Ordering};
use std::sync::{Arc, Mutex, MutexGuard, OnceLock, PoisonError};

use hylith_text::Decoded;

use crate::{Detail, Diagnostic, Diagnostics, Fix, Trace};

/// The text of one file, with the name under which messages show it.
#[derive(Debug)]
pub struct Source {
    name: String,
    text: String,
    line_starts: OnceLock<Vec<usize>>,
    /// The [`Detail`] with which the file is traced, or 0.
    detail: AtomicU8,
    trace: Mutex<Option<Box<Trace>>>,
}

impl Source {
    /// Wraps text that is already decoded.
    pub fn new(name: impl Into<String>, text: impl Into<String>) -> Arc<Self> {
        let (line_starts, detail, trace) = Default::default();
        Arc::new(Self { name: name.into(), text: text.into(), line_starts, detail, trace })
    }

    /// Decodes a file, noting a byte-order mark or bytes that are not text.
    pub fn decode(name: String, bytes: &[u8], diagnostics: &mut Diagnostics) -> Arc<Self> {
        Self::from_decoded(name, hylith_text::decode_lossy(bytes), diagnostics)
    }

    /// As [`Source::decode`], for a reader that has looked at the outcome of the decoding first.
    pub fn from_decoded(name: String, decoded: Decoded<'_>, diagnostics: &mut Diagnostics) -> Arc<Self> {
        let source = Self::new(name, decoded.text);
        let fix = "save the file as UTF-8 without a byte-order mark";
        if let Some(encoding) = decoded.byte_order_mark {
            let message = format!("the file is {encoding} with a byte-order mark");
            let finding = Diagnostic::tolerated("byte-order-mark", message).at(&source.span(0..0));
            diagnostics.push(finding.with_help(fix).with_fix(Fix::certain(Vec::new())));
        }
        if let Some(fault) = decoded.fault {
            let finding = Diagnostic::warning("encoding", "the file is not UTF-8, so some characters are lost");
            diagnostics.push(finding.at(&source.span(fault.offset..fault.offset)).with_help(fix));
        }
        source
    }

    /// The file's path as messages show it.
    pub fn name(&self) -> &str {
        &self.name
    }

    /// The whole text, without a byte-order mark.
    pub fn text(&self) -> &str {
        &self.text
    }

    /// Starts to record what readers ask of the file's values.
    pub fn start_trace(&self, detail: Detail) {
        *self.lock_trace() = Some(Box::default());
        self.detail.store(detail as u8, Ordering::Relaxed);
    }

    /// Stops recording, and gives the record. It is empty if none was started.
    pub fn finish_trace(&self) -> Trace {
        self.detail.store(0, Ordering::Relaxed);
        *self.lock_trace().take().unwrap_or_default()
    }

    #[inline]
    pub(crate) fn is_traced(&self, detail: Detail) -> bool {
        self.detail.load(Ordering::Relaxed) >= detail as u8
    }

    pub(crate) fn lock_trace(&self) -> MutexGuard<'_, Option<Box<Trace>>> {
        self.trace.lock().unwrap_or_else(PoisonError::into_inner)
    }

    /// The place of a range of bytes, clipped to the text and to whole characters.
    pub fn span(self: &Arc<Self>, range: Range<usize>) -> Span {
        let clip = |at: usize| self.text.floor_char_boundary(at.min(u32::MAX as usize)) as u32;
        let start = clip(range.start);
        Span { source: Arc::clone(self), start, end: clip(range.end).max(start) }
    }
}

/// A stretch of a [`Source`]. It keeps its file alive, so an inherited value can still name where it was written.
#[derive(Clone)]
pub struct Span {
    source: Arc<Source>,
    start: u32,
    end: u32,
}

impl Span {
    /// The file that the span lies in.
    pub fn source(&self) -> &Arc<Source> {
        &self.source
    }

    /// The span's bytes within [`Source::text`].
    #[inline]
    pub fn range(&self) -> Range<usize> {
        self.start as usize..self.end as usize
    }

    /// The text that the span covers.
    pub fn text(&self) -> &str {
        &self.source.text[self.range()]
    }

    /// The line and the column in characters at which the span starts, both counted from 1.
    pub fn position(&self) -> (usize, usize) {
        let (line, start) = self.line();
        (line, self.source.text[start..self.start as usize].chars().count() + 1)
    }

    /// The number and the first byte of the line on which the span starts.
    pub(crate) fn line(&self) -> (usize, usize) {
        let text = &self.source.text;
        let starts = self
            .source
            .line_starts
            .get_or_init(|| std::iter::once(0).chain(text.match_indices('\n').map(|(at, _)| at + 1)).collect());
        let line = starts.partition_point(|&start| start <= self.start as usize);
        (line, starts[line - 1])
    }
}

impl fmt::Debug for Span {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let (line, column) = self.position();
        write!(f, "{}:{line}:{column}", self.source.name)
    }
}
