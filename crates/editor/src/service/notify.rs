//! What editors are sent without asking: the setup, and each change that they did not make themselves.

use std::collections::BTreeSet;
use std::hash::{BuildHasher, BuildHasherDefault, DefaultHasher};

use hylith_packs::{Diagnostic, Severity};
use hylith_protocol::packets::*;
use hylith_server::Reload;

use super::{EditorService, EditorSession, Requester, packs};
use crate::kinds;
use crate::pack_view::{Entry, FILE_BYTES, PackView, file_entries};

/// How many findings of one reload, or of one file, pop up.
const MAX_POPUPS: usize = 10;
/// How many changed files are remembered.
const MAX_MODIFIED: usize = 100_000;

impl EditorService {
    pub(super) fn on_join(&mut self, requester: Requester) {
        self.refresh_packs();
        let (link, may) = (&requester.link, |permission| self.server.allows(requester.uuid, permission));
        link.send_frames(&self.server.content().setup().translations(&requester.language));
        link.send(&AssetEditorCapabilities {
            can_discard_assets: false,
            can_edit_assets: true,
            can_create_asset_packs: may(packs::CREATE),
            can_edit_asset_packs: may(packs::EDIT),
            can_delete_asset_packs: may(packs::DELETE),
        });
        link.send(&AssetEditorSetupSchemas { schemas: Some(kinds::schemas()) });
        link.send(&AssetEditorSetupAssetTypes { asset_types: Some(kinds::types()) });
        let packs = self.views.iter().map(|view| (view.id().into(), view.describe())).collect();
        link.send(&AssetEditorAssetPackSetup { packs });
        for list in self.views.iter().flat_map(|view| self.lists(view)) {
            link.send(&list);
        }
        let directories = self.server.mod_folders().iter().map(|folder| folder.display().to_string()).collect();
        link.send(&AssetEditorModsDirectories { directories: Some(directories) });
        self.send_day_length(&requester);
        tracing::info!("{} has opened the asset editor.", requester.name);
        self.editors.insert(
            requester.uuid,
            EditorSession { requester, selected: None, wants_counts: false, preview: Default::default() },
        );
    }

    fn lists(&self, view: &PackView) -> [AssetEditorAssetListSetup; 2] {
        [(AssetEditorFileTree::Server, "Server"), (AssetEditorFileTree::Common, "Common")].map(|(tree, folder)| {
            let paths = match self.listings.get(view.id()) {
                Some(listing) => file_entries(listing, Some(folder)),
                None => file_entries(&view.list(folder), None),
            };
            let (is_read_only, can_be_deleted) = (view.root.is_none(), view.is_deletable);
            AssetEditorAssetListSetup { pack: Some(view.id().into()), is_read_only, can_be_deleted, tree, paths }
        })
    }

    /// Reads the server's current packs, and sends editors the differences.
    pub(super) fn refresh_packs(&mut self) {
        let (content, folders) = (self.server.content(), self.server.mod_folders());
        let is_mod = |id: &str| content.packs().mods().iter().any(|pack| pack.id() == id);
        let views: Vec<_> =
            content.packs().iter().map(|pack| PackView::new(pack, is_mod(pack.id()), &folders)).collect();
        let before = std::mem::replace(&mut self.views, views.clone());
        for gone in before.iter().filter(|old| views.iter().all(|view| view.id() != old.id())) {
            self.listings.remove(gone.id());
            self.broadcast(&AssetEditorDeleteAssetPack { id: Some(gone.id().into()) }, |_| true);
        }
        for view in &views {
            let (old, pack) = (before.iter().find(|old| old.id() == view.id()), view.describe());
            if old.is_none_or(|old| old.describe() != pack) {
                self.broadcast(&AssetEditorAssetPackUpdated { id: view.id().into(), pack }, |_| true);
            }
            let is_new = old.is_none_or(|old| old.root != view.root);
            if is_new {
                self.listings.remove(view.id());
            }
            self.refresh_listing(view, None);
            if is_new && !self.editors.is_empty() {
                for list in self.lists(view).iter() {
                    self.broadcast(list, |_| true);
                }
            }
        }
    }

    /// Lists a pack's files again, and sends the differences to every editor except `by`, who made them.
    pub(super) fn refresh_listing(&mut self, view: &PackView, by: Option<&Requester>) {
        if view.root.is_none() {
            return;
        }
        let now: BTreeSet<Entry> = ["Server", "Common"].into_iter().flat_map(|folder| view.list(folder)).collect();
        if let Some(before) = self.listings.get(view.id()).filter(|before| **before != now) {
            let (additions, deletions) =
                (file_entries(now.difference(before), None), file_entries(before.difference(&now), None));
            let update = AssetEditorAssetListUpdate { pack: Some(view.id().into()), additions, deletions };
            self.broadcast(&update, |editor| by.is_none_or(|by| editor.is_other_than(by)));
        }
        self.listings.insert(view.id().into(), now);
    }

    pub(super) fn on_reload(&mut self, reload: &Reload) {
        if self.editors.is_empty() {
            return;
        }
        self.refresh_packs();
        for change in &reload.changes {
            let Ok(view) = self.view(Some(change.pack.id())) else { continue };
            let path = Some(view.path(&change.path));
            let is_open = |editor: &EditorSession| editor.selected == path;
            if self.editors.values().any(is_open)
                && let Ok(Some(bytes)) = view.read(&change.path, FILE_BYTES)
            {
                let written = self
                    .modified
                    .get(&(view.id().into(), change.path.clone()))
                    .and_then(|(_, content_hash)| *content_hash);
                if written != Some(content_hash(&bytes)) {
                    self.broadcast(&AssetEditorAssetUpdated { path: path.clone(), data: Some(bytes.into()) }, is_open);
                    self.modified
                        .entry((change.pack.id().into(), change.path.clone()))
                        .and_modify(|(_, content_hash)| *content_hash = None);
                }
            }
        }
        if reload.changes.iter().any(hylith_content::Content::is_made_from) {
            for editor in self.editors.values() {
                self.preview_model(editor);
            }
        }
        for popup in popups(reload.findings.iter()) {
            self.broadcast(&popup, |_| true);
        }
    }

    /// Shows an editor what is wrong with the file that it has opened.
    pub(super) fn show_findings(&self, requester: &Requester, path: Option<&AssetPath>) {
        let Ok((view, path)) = self.locate(path) else { return };
        let (file, findings) = (Some(format!("{}/{path}", view.pack.location())), self.server.findings());
        let own = findings.iter().filter(|finding| finding.file == file && finding.severity > Severity::Note);
        for popup in popups(own) {
            requester.link.send(&popup);
        }
    }

    /// Records that an editor has written a file, or has removed it if `bytes` is `None`, and asks for a reload.
    pub(super) fn record_change(
        &mut self,
        requester: &Requester,
        view: &PackView,
        path: &str,
        bytes: Option<&[u8]>,
        change: impl FnOnce(&mut AssetInfo),
    ) {
        let count = self.modified.len();
        if count == MAX_MODIFIED {
            self.modified.pop_first();
        }
        let (info, written) = self.modified.entry((view.id().into(), path.into())).or_default();
        (info.path, info.is_deleted, *written) = (Some(view.path(path)), bytes.is_none(), bytes.map(content_hash));
        info.last_modification_date = jiff::Timestamp::now().as_millisecond();
        info.last_modification_username = Some(requester.name.clone());
        change(info);
        if self.modified.len() != count {
            self.broadcast(&self.count(), |editor| editor.wants_counts);
        }
        self.reload_needed.notify_one();
    }

    pub(super) fn subscribe(&mut self, requester: &Requester, wants_counts: bool) {
        self.editors.entry(requester.uuid).and_modify(|editor| editor.wants_counts = wants_counts);
        if wants_counts {
            requester.link.send(&self.count());
        }
    }

    pub(super) fn list_modified(&self, requester: &Requester) {
        let mut assets: Vec<_> = self.modified.values().map(|(info, _)| info.clone()).collect();
        assets.sort_by_key(|info| std::cmp::Reverse(info.last_modification_date));
        requester.link.send(&AssetEditorLastModifiedAssets { assets: Some(assets) });
    }

    fn count(&self) -> AssetEditorModifiedAssetsCount {
        AssetEditorModifiedAssetsCount { count: self.modified.len() as i32 }
    }
}

/// Popups for the most severe diagnostics.
fn popups<'a>(findings: impl Iterator<Item = &'a Diagnostic>) -> impl Iterator<Item = AssetEditorPopupNotification> {
    let mut findings: Vec<_> = findings.collect();
    findings.sort_by_key(|finding| std::cmp::Reverse(finding.severity));
    findings.into_iter().take(MAX_POPUPS).map(|finding| {
        let r#type = match finding.severity {
            Severity::Error => AssetEditorPopupNotificationType::Error,
            _ => AssetEditorPopupNotificationType::Warning,
        };
        AssetEditorPopupNotification { r#type, message: Some(FormattedMessage::text(finding.to_string())) }
    })
}

pub(super) fn content_hash(bytes: &[u8]) -> u64 {
    BuildHasherDefault::<DefaultHasher>::new().hash_one(bytes)
}
