//! Reloads when a file below a mods folder is saved. While none is, its threads sleep.

use std::path::{Path, PathBuf};
use std::sync::mpsc;
use std::time::{Duration, Instant};

use notify::{Event, RecommendedWatcher, RecursiveMode, Watcher};

use crate::Server;

/// An editor saves a file in several steps, so a reload waits until nothing has changed for this long.
const DEBOUNCE: Duration = Duration::from_millis(100);
/// The longest that a reload waits while files keep changing.
const MAX_DEBOUNCE: Duration = Duration::from_secs(2);

/// The watch ends when this is dropped.
pub(crate) struct Watch {
    _watcher: RecommendedWatcher,
}

impl Watch {
    pub(crate) fn start(server: &Server) -> Option<Self> {
        let started = Self::try_start(server.clone());
        started.inspect_err(|error| tracing::warn!("Saved files are not noticed, so use `reload`: {error}")).ok()
    }

    fn try_start(server: Server) -> notify::Result<Self> {
        // Only a folder that exists can be watched. On a read-only disk there is nothing to watch for.
        if let Some(own) = &server.0.own_mods {
            _ = std::fs::create_dir(own);
        }
        let roots: Vec<PathBuf> = server.mod_folders().iter().flat_map(|folder| folder.canonicalize()).collect();
        let ((sender, signals), watched) = (mpsc::sync_channel(1), roots.clone());
        // A file may have been saved during the boot.
        if server.0.own_mods.is_some() {
            _ = sender.try_send(());
        }
        let mut watcher = notify::recommended_watcher(move |event: notify::Result<Event>| {
            // After an error, changes may have been lost.
            if event.is_err() || event.is_ok_and(|event| may_change_a_pack(&event, &watched)) {
                _ = sender.try_send(());
            }
        })?;
        roots.iter().try_for_each(|root| watcher.watch(root, RecursiveMode::Recursive))?;
        std::thread::Builder::new().name("reload".into()).spawn(move || {
            while signals.recv().is_ok() {
                let start = Instant::now();
                while signals.recv_timeout(DEBOUNCE).is_ok() && start.elapsed() < MAX_DEBOUNCE {}
                if !server.is_stopping() {
                    server.reload();
                }
            }
        })?;
        Ok(Self { _watcher: watcher })
    }
}

/// Whether an event may change a pack. Reading does not, nor do hidden files, nor a Java plugin's own data.
fn may_change_a_pack(event: &Event, roots: &[PathBuf]) -> bool {
    let is_in_pack = |below: &Path| {
        let mut parts = below.iter().map(|part| part.to_string_lossy().to_ascii_lowercase());
        (below.iter().count() <= 1
            || parts.any(|part| matches!(&*part, "server" | "common" | "scripts" | "manifest.json")))
            && !below.iter().any(|part| part.as_encoded_bytes().starts_with(b"."))
    };
    let is_watched = |path: &PathBuf| roots.iter().filter_map(|root| path.strip_prefix(root).ok()).any(is_in_pack);
    event.need_rescan() || (!event.kind.is_access() && event.paths.iter().any(is_watched))
}
