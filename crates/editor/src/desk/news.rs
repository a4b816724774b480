//! What editors are told unasked: the setup, and each change that they did not make themselves.

use std::collections::BTreeSet;
use std::hash::{BuildHasher, BuildHasherDefault, DefaultHasher};

use hylith_packs::{Diagnostic, Severity};
use hylith_protocol::packets::*;
use hylith_server::Reload;

use super::{Asker, Desk, Editor, packs};
use crate::kinds;
use crate::shelf::{Entry, FILE_BYTES, Shelf, listed};

/// How many findings of one reload, or of one file, pop up.
const MOST_POPUPS: usize = 10;
/// How many changed files are remembered.
const MOST_MODIFIED: usize = 100_000;

impl Desk {
    pub(super) fn welcome(&mut self, asker: Asker) {
        self.restock();
        let (link, may) = (&asker.link, |permission| self.server.allows(asker.uuid, permission));
        link.send_frames(&self.server.content().setup().translations(&asker.language));
        link.send(&AssetEditorCapabilities {
            can_discard_assets: false,
            can_edit_assets: true,
            can_create_asset_packs: may(packs::CREATE),
            can_edit_asset_packs: may(packs::EDIT),
            can_delete_asset_packs: may(packs::DELETE),
        });
        link.send(&AssetEditorSetupSchemas { schemas: Some(kinds::schemas()) });
        link.send(&AssetEditorSetupAssetTypes { asset_types: Some(kinds::types()) });
        let packs = self.shelves.iter().map(|shelf| (shelf.id().into(), shelf.describe())).collect();
        link.send(&AssetEditorAssetPackSetup { packs });
        self.shelves.iter().flat_map(|shelf| self.lists(shelf)).for_each(|list| link.send(&list));
        let directories = self.server.mod_folders().iter().map(|folder| folder.display().to_string()).collect();
        link.send(&AssetEditorModsDirectories { directories: Some(directories) });
        self.tell_day_length(&asker);
        tracing::info!("{} has opened the asset editor.", asker.name);
        self.editors
            .insert(asker.uuid, Editor { asker, selected: None, wants_counts: false, preview: Default::default() });
    }

    fn lists(&self, shelf: &Shelf) -> [AssetEditorAssetListSetup; 2] {
        [(AssetEditorFileTree::Server, "Server"), (AssetEditorFileTree::Common, "Common")].map(|(tree, folder)| {
            let paths = match self.listings.get(shelf.id()) {
                Some(listing) => listed(listing, Some(folder)),
                None => listed(&shelf.list(folder), None),
            };
            let (is_read_only, can_be_deleted) = (shelf.root.is_none(), shelf.is_deletable);
            AssetEditorAssetListSetup { pack: Some(shelf.id().into()), is_read_only, can_be_deleted, tree, paths }
        })
    }

    /// Takes up the server's packs as they are now, and tells editors of the differences.
    pub(super) fn restock(&mut self) {
        let (content, folders) = (self.server.content(), self.server.mod_folders());
        let is_mod = |id: &str| content.packs().mods().iter().any(|pack| pack.id() == id);
        let shelves: Vec<_> =
            content.packs().iter().map(|pack| Shelf::new(pack, is_mod(pack.id()), &folders)).collect();
        let before = std::mem::replace(&mut self.shelves, shelves.clone());
        for gone in before.iter().filter(|old| shelves.iter().all(|shelf| shelf.id() != old.id())) {
            self.listings.remove(gone.id());
            self.tell(&AssetEditorDeleteAssetPack { id: Some(gone.id().into()) }, |_| true);
        }
        for shelf in &shelves {
            let (old, pack) = (before.iter().find(|old| old.id() == shelf.id()), shelf.describe());
            if old.is_none_or(|old| old.describe() != pack) {
                self.tell(&AssetEditorAssetPackUpdated { id: shelf.id().into(), pack }, |_| true);
            }
            let is_new = old.is_none_or(|old| old.root != shelf.root);
            if is_new {
                self.listings.remove(shelf.id());
            }
            self.relist(shelf, None);
            if is_new && !self.editors.is_empty() {
                self.lists(shelf).iter().for_each(|list| self.tell(list, |_| true));
            }
        }
    }

    /// Looks which files a pack has now, and tells all but the one who has changed that.
    pub(super) fn relist(&mut self, shelf: &Shelf, by: Option<&Asker>) {
        if shelf.root.is_none() {
            return;
        }
        let now: BTreeSet<Entry> = ["Server", "Common"].into_iter().flat_map(|folder| shelf.list(folder)).collect();
        if let Some(before) = self.listings.get(shelf.id()).filter(|before| **before != now) {
            let (additions, deletions) = (listed(now.difference(before), None), listed(before.difference(&now), None));
            let update = AssetEditorAssetListUpdate { pack: Some(shelf.id().into()), additions, deletions };
            self.tell(&update, |editor| by.is_none_or(|by| editor.is_not(by)));
        }
        self.listings.insert(shelf.id().into(), now);
    }

    pub(super) fn reloaded(&mut self, reload: &Reload) {
        if self.editors.is_empty() {
            return;
        }
        self.restock();
        for change in &reload.changes {
            let Ok(shelf) = self.shelf(Some(change.pack.id())) else { continue };
            let path = Some(shelf.path(&change.path));
            let is_open = |editor: &Editor| editor.selected == path;
            if self.editors.values().any(is_open)
                && let Ok(Some(bytes)) = shelf.read(&change.path, FILE_BYTES)
            {
                let written = self.modified.get(&(shelf.id().into(), change.path.clone())).and_then(|(_, sum)| *sum);
                if written != Some(sum(&bytes)) {
                    self.tell(&AssetEditorAssetUpdated { path: path.clone(), data: Some(bytes.into()) }, is_open);
                    self.modified
                        .entry((change.pack.id().into(), change.path.clone()))
                        .and_modify(|(_, sum)| *sum = None);
                }
            }
        }
        self.editors
            .values()
            .filter(|_| reload.changes.iter().any(hylith_content::Content::is_made_from))
            .for_each(|editor| self.preview_model(editor));
        popups(reload.findings.iter()).for_each(|popup| self.tell(&popup, |_| true));
    }

    /// Shows an editor what is wrong with the file that it has opened.
    pub(super) fn show_findings(&self, asker: &Asker, path: Option<&AssetPath>) {
        let Ok((shelf, path)) = self.locate(path) else { return };
        let (file, findings) = (Some(format!("{}/{path}", shelf.pack.location())), self.server.findings());
        let own = findings.iter().filter(|finding| finding.file == file && finding.severity > Severity::Note);
        popups(own).for_each(|popup| asker.link.send(&popup));
    }

    /// Notes that an editor has written a file, or with no `bytes` has removed it, and has the server reload.
    pub(super) fn note(
        &mut self,
        asker: &Asker,
        shelf: &Shelf,
        path: &str,
        bytes: Option<&[u8]>,
        change: impl FnOnce(&mut AssetInfo),
    ) {
        let count = self.modified.len();
        if count == MOST_MODIFIED {
            self.modified.pop_first();
        }
        let (info, written) = self.modified.entry((shelf.id().into(), path.into())).or_default();
        (info.path, info.is_deleted, *written) = (Some(shelf.path(path)), bytes.is_none(), bytes.map(sum));
        info.last_modification_date = jiff::Timestamp::now().as_millisecond();
        info.last_modification_username = Some(asker.name.clone());
        change(info);
        if self.modified.len() != count {
            self.tell(&self.count(), |editor| editor.wants_counts);
        }
        self.stale.notify_one();
    }

    pub(super) fn subscribe(&mut self, asker: &Asker, wants_counts: bool) {
        self.editors.entry(asker.uuid).and_modify(|editor| editor.wants_counts = wants_counts);
        if wants_counts {
            asker.link.send(&self.count());
        }
    }

    pub(super) fn list_modified(&self, asker: &Asker) {
        let mut assets: Vec<_> = self.modified.values().map(|(info, _)| info.clone()).collect();
        assets.sort_by_key(|info| std::cmp::Reverse(info.last_modification_date));
        asker.link.send(&AssetEditorLastModifiedAssets { assets: Some(assets) });
    }

    fn count(&self) -> AssetEditorModifiedAssetsCount {
        AssetEditorModifiedAssetsCount { count: self.modified.len() as i32 }
    }
}

/// The gravest findings.
fn popups<'a>(findings: impl Iterator<Item = &'a Diagnostic>) -> impl Iterator<Item = AssetEditorPopupNotification> {
    let mut findings: Vec<_> = findings.collect();
    findings.sort_by_key(|finding| std::cmp::Reverse(finding.severity));
    findings.into_iter().take(MOST_POPUPS).map(|finding| {
        let r#type = match finding.severity {
            Severity::Error => AssetEditorPopupNotificationType::Error,
            _ => AssetEditorPopupNotificationType::Warning,
        };
        AssetEditorPopupNotification { r#type, message: Some(FormattedMessage::text(finding.to_string())) }
    })
}

pub(super) fn sum(bytes: &[u8]) -> u64 {
    BuildHasherDefault::<DefaultHasher>::new().hash_one(bytes)
}
