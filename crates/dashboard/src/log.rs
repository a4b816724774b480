//! The last lines of the log.

use std::collections::VecDeque;
use std::fmt::{self, Write};
use std::sync::Arc;

use parking_lot::Mutex;
use serde::Serialize;
use tracing::field::Field;
use tracing::{Event, Subscriber};
use tracing_subscriber::layer::{Context, Layer};

/// How many lines are kept.
const MAX_LINES: usize = 1000;
/// A longer line is cut.
const MAX_LINE_BYTES: usize = 4096;

/// A layer for `tracing` that keeps the last 1,000 lines for the console. Clones share them.
#[derive(Clone, Debug, Default)]
pub struct LogTail(Arc<Mutex<VecDeque<Arc<Line>>>>);

#[derive(Debug, Serialize)]
pub(crate) struct Line {
    number: u64,
    /// In milliseconds since 1970.
    time: i64,
    level: &'static str,
    text: String,
}

impl LogTail {
    pub(crate) fn after(&self, number: u64) -> Vec<Arc<Line>> {
        self.0.lock().iter().filter(|line| line.number > number).cloned().collect()
    }
}

impl<S: Subscriber> Layer<S> for LogTail {
    fn on_event(&self, event: &Event<'_>, _: Context<'_, S>) {
        let mut text = String::new();
        event.record(&mut |_: &Field, value: &dyn fmt::Debug| _ = write!(text, "{value:?}"));
        let mut text = hylith_text::escape_controls(&text).into_owned();
        text.truncate(text.floor_char_boundary(MAX_LINE_BYTES));
        let (time, level) = (jiff::Timestamp::now().as_millisecond(), event.metadata().level().as_str());
        let mut lines = self.0.lock();
        // Numbers rise across restarts, so that a page which stays open misses nothing.
        let number = lines.back().map_or(time as u64 * 1000, |last| last.number + 1);
        if lines.len() == MAX_LINES {
            lines.pop_front();
        }
        lines.push_back(Arc::new(Line { number, time, level, text }));
    }
}
