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
pub struct LogTail(Arc<Mutex<Lines>>);

#[derive(Debug, Default)]
struct Lines {
    kept: VecDeque<Arc<Line>>,
    /// How many lines came before those.
    dropped: u64,
}

#[derive(Debug, Serialize)]
pub(crate) struct Line {
    number: u64,
    /// In milliseconds since 1970.
    time: i64,
    level: &'static str,
    text: String,
}

impl LogTail {
    /// Of the lines after the one with `number`: the count of those that have been dropped, and those that are still kept.
    pub(crate) fn after(&self, number: u64) -> (u64, Vec<Arc<Line>>) {
        let Lines { kept, dropped } = &*self.0.lock();
        let missed = kept.front().map_or(0, |oldest| (oldest.number - 1).saturating_sub(number).min(*dropped));
        (missed, kept.iter().filter(|line| line.number > number).cloned().collect())
    }
}

impl<S: Subscriber> Layer<S> for LogTail {
    fn on_event(&self, event: &Event<'_>, _: Context<'_, S>) {
        let mut text = String::new();
        event.record(&mut |_: &Field, value: &dyn fmt::Debug| _ = write!(text, "{value:?}"));
        let mut text = hylith_text::escape_controls(&text).into_owned();
        text.truncate(text.floor_char_boundary(MAX_LINE_BYTES));
        let (time, level) = (jiff::Timestamp::now().as_millisecond(), event.metadata().level().as_str());
        let Lines { kept, dropped } = &mut *self.0.lock();
        // Numbers rise across restarts, so that a page which stays open misses nothing.
        let number = kept.back().map_or(time as u64 * 1000, |last| last.number + 1);
        if kept.len() == MAX_LINES {
            kept.pop_front();
            *dropped += 1;
        }
        kept.push_back(Arc::new(Line { number, time, level, text }));
    }
}

#[cfg(test)]
mod tests {
    use tracing_subscriber::layer::SubscriberExt;

    use super::*;

    #[test]
    fn lines_that_a_reader_has_missed_are_counted() {
        let tail = LogTail::default();
        let _guard = tracing::subscriber::set_default(tracing_subscriber::registry().with(tail.clone()));
        (0..10).for_each(|count| tracing::info!("{count}"));
        let (missed, lines) = tail.after(0);
        assert_eq!((missed, lines.len()), (0, 10));
        (10..1200).for_each(|count| tracing::info!("{count}"));
        let (missed, later) = tail.after(lines[9].number);
        assert_eq!((missed, later.len(), later[0].text.as_str()), (190, 1000, "200"));
        assert_eq!([0, later[0].number, u64::MAX].map(|number| tail.after(number).0), [200, 0, 0]);
    }
}
