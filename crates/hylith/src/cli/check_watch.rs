//! Waits for changes to the files that `hylith check` reads.

use std::path::{Path, PathBuf};
use std::sync::mpsc::{self, Receiver};
use std::time::{Duration, Instant};

use hylith_check::Options;
use notify::{Event, RecommendedWatcher, RecursiveMode, Watcher};

use crate::Failure;

/// An editor saves a file in several steps, so a check waits for this much quiet.
const DEBOUNCE: Duration = Duration::from_millis(100);
/// It does not wait longer than this for files that never stop changing.
const MAX_DEBOUNCE: Duration = Duration::from_secs(2);

pub(crate) struct Changes {
    signals: Receiver<()>,
    _watcher: RecommendedWatcher,
}

impl Changes {
    pub(crate) fn of(options: &Options) -> Result<Self, Failure> {
        let config =
            options.world.as_ref().map(|path| if path.is_dir() { path.join("config.json") } else { path.clone() });
        let paths = options.packs.iter().chain(&options.with).chain(&config).map(|path| {
            // A source tree's build folder is large, and changes for other reasons.
            let resources = path.join("src/main/resources");
            if resources.is_dir() && !path.join("manifest.json").is_file() { resources } else { path.clone() }
                .canonicalize()
        });
        let roots: Vec<PathBuf> = paths.collect::<Result<_, _>>()?;
        let (sender, signals) = mpsc::sync_channel(1);
        let watched = roots.clone();
        let mut watcher = notify::recommended_watcher(move |event: notify::Result<Event>| {
            // After an error, changes may have been lost.
            if event.is_err() || event.is_ok_and(|event| changes_a_pack(&event, &watched)) {
                _ = sender.try_send(());
            }
        })
        .map_err(|error| Failure::new(format!("cannot watch for changes: {error}")))?;
        for root in &roots {
            // A file that is replaced is another file, so its folder is watched instead.
            let (path, mode) = match root.parent() {
                Some(folder) if !root.is_dir() => (folder, RecursiveMode::NonRecursive),
                _ => (root.as_path(), RecursiveMode::Recursive),
            };
            watcher
                .watch(path, mode)
                .map_err(|error| Failure::new(format!("cannot watch {}: {error}", root.display())))?;
        }
        Ok(Self { signals, _watcher: watcher })
    }

    pub(crate) fn wait(&self) -> Result<(), Failure> {
        self.signals.recv().map_err(|_| Failure::new("the watch for changes has ended"))?;
        let start = Instant::now();
        while self.signals.recv_timeout(DEBOUNCE).is_ok() && start.elapsed() < MAX_DEBOUNCE {}
        Ok(())
    }
}

/// Whether an event changes a pack. Reading it does not, nor does a report that is being written into its folder.
fn changes_a_pack(event: &Event, roots: &[PathBuf]) -> bool {
    let is_in_pack = |below: &Path| {
        let mut parts = below.iter().map(|part| part.to_string_lossy().to_ascii_lowercase());
        below.as_os_str().is_empty()
            || (parts.any(|part| matches!(&*part, "server" | "common" | "manifest.json"))
                && !below.iter().any(|part| part.as_encoded_bytes().starts_with(b".")))
    };
    let is_watched = |path: &PathBuf| roots.iter().filter_map(|root| path.strip_prefix(root).ok()).any(is_in_pack);
    event.need_rescan() || (!event.kind.is_access() && event.paths.iter().any(is_watched))
}
