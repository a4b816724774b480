//! What all editors share. It does one job at a time, on a thread that may block.

mod history;
mod news;
mod packs;
mod post;
mod preview;
mod reading;
mod writing;

use std::collections::{BTreeMap, BTreeSet, HashMap};
use std::sync::Arc;

use hylith_protocol::packets::{self as p, AnyPacket, AssetInfo, AssetPath};
use hylith_protocol::{Frames, Packet};
use hylith_server::Server;
pub(crate) use post::{Asker, Job, Post, work};
use tokio::sync::Notify;
use uuid::Uuid;

use crate::export::Export;
use crate::refusal::{Outcome, because, known};
use crate::shelf::{Entry, Shelf};

/// A pack's id, and a path below its root.
type Key = (String, String);

struct Desk {
    server: Server,
    /// Asks for a reload. Edits that come while one runs share the next.
    stale: Arc<Notify>,
    editors: HashMap<Uuid, Editor>,
    /// The packs in load order.
    shelves: Vec<Shelf>,
    /// What editors have been told of each pack that may be written.
    listings: HashMap<String, BTreeSet<Entry>>,
    history: history::History,
    /// What editors have changed since the start, and a sum of the bytes that they last wrote.
    modified: BTreeMap<Key, (AssetInfo, Option<u64>)>,
}

struct Editor {
    asker: Asker,
    selected: Option<AssetPath>,
    wants_counts: bool,
    preview: preview::Preview,
}

impl Desk {
    fn new(server: Server, stale: Arc<Notify>) -> Self {
        let (editors, shelves, listings, history, modified) = Default::default();
        Self { server, stale, editors, shelves, listings, history, modified }
    }

    fn handle(&mut self, job: Job) {
        match job {
            Job::Join(asker) => self.welcome(asker),
            Job::Leave(asker) => self.dismiss(&asker),
            Job::Reloaded(reload) => self.reloaded(&reload),
            Job::Request { asker, packet, done, .. } => {
                let answered = hylith_ecs::contain(|| self.answer(&asker, &packet));
                let answered = answered.unwrap_or_else(|panic| {
                    tracing::error!("The editor's request {} failed: {panic}", packet.info().name);
                    Err(known("update.failed"))
                });
                let export = answered.unwrap_or_else(|refusal| {
                    refusal.tell(&asker.link, token(&packet));
                    None
                });
                asker.link.flush();
                done.into_iter().zip(export).for_each(|(done, export)| _ = done.send(export));
            }
        }
        self.editors.values().for_each(|editor| editor.asker.link.flush());
    }

    /// Carries out a request, and answers it unless it is refused.
    fn answer(&mut self, asker: &Asker, packet: &AnyPacket) -> Outcome<Option<Export>> {
        self.require(asker, crate::PERMISSION)?;
        if self.editors.is_empty() {
            self.restock();
        }
        let succeed = |outcome: Outcome| {
            outcome.map(|()| asker.link.send(&p::SuccessReply { token: token(packet).unwrap_or(0), message: None }))
        };
        use AnyPacket::*;
        match packet {
            AssetEditorFetchAsset(fetch) => self.fetch(asker, fetch)?,
            AssetEditorFetchJsonAssetWithParents(fetch) => self.fetch_with_parents(asker, fetch)?,
            AssetEditorRequestAssetInheritance(request) => self.inheritance(asker, request)?,
            AssetEditorRequestChildrenList(request) => self.children(asker, request)?,
            AssetEditorFetchAutoCompleteData(fetch) => self.complete(asker, fetch),
            AssetEditorRequestDataset(request) => self.dataset(asker, request),
            AssetEditorFetchLastModifiedAssets(_) => self.list_modified(asker),
            AssetEditorSubscribeModifiedAssetsChanges(request) => self.subscribe(asker, request.subscribe),
            AssetEditorExportAssets(request) => return Ok(Some(self.export(request))),
            AssetEditorUpdateJsonAsset(update) => succeed(self.update_json(asker, update))?,
            AssetEditorUndoChanges(undo) => self.travel(asker, undo.token, undo.path.as_ref(), true)?,
            AssetEditorRedoChanges(redo) => self.travel(asker, redo.token, redo.path.as_ref(), false)?,
            AssetEditorUpdateAsset(update) => succeed(self.update(asker, update))?,
            AssetEditorCreateAsset(create) => succeed(self.create(asker, create))?,
            AssetEditorRenameAsset(rename) => succeed(self.rename(asker, rename))?,
            AssetEditorDeleteAsset(delete) => succeed(self.delete(asker, delete.path.as_ref()))?,
            AssetEditorCreateDirectory(create) => succeed(self.create_folder(asker, create.path.as_ref()))?,
            AssetEditorDeleteDirectory(delete) => succeed(self.delete_folder(asker, delete.path.as_ref()))?,
            AssetEditorRenameDirectory(rename) => succeed(self.rename_folder(asker, rename))?,
            AssetEditorDiscardChanges(_) => return Err(because("Changes are saved at once, and cannot be discarded.")),
            AssetEditorCreateAssetPack(create) => succeed(self.create_pack(asker, create))?,
            AssetEditorUpdateAssetPackManifest(update) => self.update_manifest(asker, update)?,
            AssetEditorDeleteAssetPack(delete) => self.delete_pack(asker, delete.id.as_deref())?,
            AssetEditorSelectAsset(select) => self.select(asker, select.path.clone()),
            AssetEditorActivateButton(button) => self.press(
                asker,
                button.button_id.as_deref(),
                self.editors.get(&asker.uuid).and_then(|own| own.selected.as_ref()),
            )?,
            AssetEditorSetGameTime(time) => self.preview_time(asker, time),
            AssetEditorUpdateWeatherPreviewLock(lock) => self.lock_weather(asker, lock.locked),
            other => self.server.traffic().count_unhandled(other.info()),
        }
        Ok(None)
    }

    /// A permission may be taken away while its user is connected.
    fn require(&self, asker: &Asker, permission: &str) -> Outcome {
        self.server.allows(asker.uuid, permission).then_some(()).ok_or(known("usageDenied"))
    }

    fn shelf(&self, id: Option<&str>) -> Outcome<&Shelf> {
        self.shelves.iter().find(|shelf| Some(shelf.id()) == id).ok_or(known("unknownAssetPack"))
    }

    /// The pack that a path names, and the path within it.
    fn locate<'a>(&self, path: Option<&'a AssetPath>) -> Outcome<(Shelf, &'a str)> {
        let shelf = self.shelf(path.and_then(|path| path.pack.as_deref()))?;
        Ok((shelf.clone(), path.and_then(|path| path.path.as_deref()).unwrap_or_default()))
    }

    /// Sends a packet to the editors that `is_meant` picks, and that may still see the packs.
    fn tell<P: Packet>(&self, packet: &P, is_meant: impl Fn(&Editor) -> bool) {
        let (meant, mut frames) = (self.editors.values().filter(|editor| is_meant(editor)), None);
        for editor in meant.filter(|editor| self.server.allows(editor.asker.uuid, crate::PERMISSION)) {
            editor.asker.link.send_encoded(frames.get_or_insert_with(|| Frames::of(packet)));
        }
    }
}

impl Editor {
    /// Whether it is not the connection that asked.
    fn is_not(&self, asker: &Asker) -> bool {
        !asker.is_editor || self.asker.uuid != asker.uuid
    }
}

/// The token that a request's one answer must carry.
fn token(packet: &AnyPacket) -> Option<i32> {
    macro_rules! of {
        ($($request:ident)*) => {
            match packet {
                $(AnyPacket::$request(request) => Some(request.token),)*
                _ => None,
            }
        };
    }
    of! {
        AssetEditorFetchAsset AssetEditorFetchJsonAssetWithParents AssetEditorRequestAssetInheritance
        AssetEditorFetchAutoCompleteData AssetEditorUpdateJsonAsset AssetEditorUndoChanges AssetEditorRedoChanges
        AssetEditorUpdateAsset AssetEditorCreateAsset AssetEditorRenameAsset AssetEditorDeleteAsset
        AssetEditorCreateDirectory AssetEditorDeleteDirectory AssetEditorRenameDirectory AssetEditorCreateAssetPack
    }
}
