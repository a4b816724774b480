//! The state that all connected editors share, and the dispatch of their requests. Jobs run one at a time on a thread
//! that may block, so no two edits can interleave.

mod history;
mod notify;
mod packs;
mod preview;
mod queue;
mod reading;
mod writing;

use std::collections::{BTreeMap, BTreeSet, HashMap};
use std::sync::Arc;

use hylith_protocol::packets::{self as p, AnyPacket, AssetInfo, AssetPath};
use hylith_protocol::{Frames, Packet};
use hylith_server::Server;
pub(crate) use queue::{Job, JobQueue, Requester, work};
use tokio::sync::Notify;
use uuid::Uuid;

use crate::error::{RequestResult, error_text, game_error};
use crate::export::Export;
use crate::pack_view::{Entry, PackView};

/// A pack's id, and a path below its root.
type FileKey = (String, String);

struct EditorService {
    server: Server,
    /// Asks for a reload. Edits that come while one runs share the next.
    reload_needed: Arc<Notify>,
    editors: HashMap<Uuid, EditorSession>,
    /// The packs in load order.
    views: Vec<PackView>,
    /// The file list that editors were last sent for each writable pack.
    listings: HashMap<String, BTreeSet<Entry>>,
    history: history::History,
    /// The files that editors have changed since the start, each with the hash of the bytes last written.
    modified: BTreeMap<FileKey, (AssetInfo, Option<u64>)>,
}

/// One connected editor.
struct EditorSession {
    requester: Requester,
    selected: Option<AssetPath>,
    wants_counts: bool,
    preview: preview::Preview,
}

impl EditorService {
    fn new(server: Server, reload_needed: Arc<Notify>) -> Self {
        let (editors, views, listings, history, modified) = Default::default();
        Self { server, reload_needed, editors, views, listings, history, modified }
    }

    fn handle(&mut self, job: Job) {
        match job {
            Job::Join(requester) => self.on_join(requester),
            Job::Leave(requester) => self.on_leave(&requester),
            Job::Reloaded(reload) => self.on_reload(&reload),
            Job::Request { requester, packet, done, .. } => {
                let answered = hylith_ecs::contain(|| self.answer(&requester, &packet));
                let answered = answered.unwrap_or_else(|panic| {
                    tracing::error!("The editor's request {} failed: {panic}", packet.info().name);
                    Err(game_error("update.failed"))
                });
                let export = answered.unwrap_or_else(|error| {
                    error.send_to(&requester.link, token(&packet));
                    None
                });
                requester.link.flush();
                if let (Some(done), Some(export)) = (done, export) {
                    _ = done.send(export);
                }
            }
        }
        for editor in self.editors.values() {
            editor.requester.link.flush();
        }
    }

    /// Carries out a request, and answers it unless it is refused.
    fn answer(&mut self, requester: &Requester, packet: &AnyPacket) -> RequestResult<Option<Export>> {
        self.require(requester, crate::PERMISSION)?;
        if self.editors.is_empty() {
            self.refresh_packs();
        }
        let succeed = |outcome: RequestResult| {
            outcome.map(|()| requester.link.send(&p::SuccessReply { token: token(packet).unwrap_or(0), message: None }))
        };
        use AnyPacket::*;
        match packet {
            AssetEditorFetchAsset(fetch) => self.fetch(requester, fetch)?,
            AssetEditorFetchJsonAssetWithParents(fetch) => self.fetch_with_parents(requester, fetch)?,
            AssetEditorRequestAssetInheritance(request) => self.inheritance(requester, request)?,
            AssetEditorRequestChildrenList(request) => self.children(requester, request)?,
            AssetEditorFetchAutoCompleteData(fetch) => self.complete(requester, fetch),
            AssetEditorRequestDataset(request) => self.dataset(requester, request),
            AssetEditorFetchLastModifiedAssets(_) => self.list_modified(requester),
            AssetEditorSubscribeModifiedAssetsChanges(request) => self.subscribe(requester, request.subscribe),
            AssetEditorExportAssets(request) => return Ok(Some(self.export(request))),
            AssetEditorUpdateJsonAsset(update) => succeed(self.update_json(requester, update))?,
            AssetEditorUndoChanges(undo) => self.undo_or_redo(requester, undo.token, undo.path.as_ref(), true)?,
            AssetEditorRedoChanges(redo) => self.undo_or_redo(requester, redo.token, redo.path.as_ref(), false)?,
            AssetEditorUpdateAsset(update) => succeed(self.update(requester, update))?,
            AssetEditorCreateAsset(create) => succeed(self.create(requester, create))?,
            AssetEditorRenameAsset(rename) => succeed(self.rename(requester, rename))?,
            AssetEditorDeleteAsset(delete) => succeed(self.delete(requester, delete.path.as_ref()))?,
            AssetEditorCreateDirectory(create) => succeed(self.create_folder(requester, create.path.as_ref()))?,
            AssetEditorDeleteDirectory(delete) => succeed(self.delete_folder(requester, delete.path.as_ref()))?,
            AssetEditorRenameDirectory(rename) => succeed(self.rename_folder(requester, rename))?,
            AssetEditorDiscardChanges(_) => {
                return Err(error_text("Changes are saved at once, and cannot be discarded."));
            }
            AssetEditorCreateAssetPack(create) => succeed(self.create_pack(requester, create))?,
            AssetEditorUpdateAssetPackManifest(update) => self.update_manifest(requester, update)?,
            AssetEditorDeleteAssetPack(delete) => self.delete_pack(requester, delete.id.as_deref())?,
            AssetEditorSelectAsset(select) => self.select(requester, select.path.clone()),
            AssetEditorActivateButton(button) => self.activate_button(
                requester,
                button.button_id.as_deref(),
                self.editors.get(&requester.uuid).and_then(|own| own.selected.as_ref()),
            )?,
            AssetEditorSetGameTime(time) => self.preview_time(requester, time),
            AssetEditorUpdateWeatherPreviewLock(lock) => self.lock_weather(requester, lock.locked),
            other => self.server.traffic().count_unhandled(other.info()),
        }
        Ok(None)
    }

    /// Checks a permission. That is done for each request, because it may be revoked while its user is connected.
    fn require(&self, requester: &Requester, permission: &str) -> RequestResult {
        if self.server.allows(requester.uuid, permission) { Ok(()) } else { Err(game_error("usageDenied")) }
    }

    fn view(&self, id: Option<&str>) -> RequestResult<&PackView> {
        self.views.iter().find(|view| Some(view.id()) == id).ok_or(game_error("unknownAssetPack"))
    }

    /// The pack that a path names, and the path within it.
    fn locate<'a>(&self, path: Option<&'a AssetPath>) -> RequestResult<(PackView, &'a str)> {
        let view = self.view(path.and_then(|path| path.pack.as_deref()))?;
        Ok((view.clone(), path.and_then(|path| path.path.as_deref()).unwrap_or_default()))
    }

    /// Sends a packet to the editors that `is_recipient` picks, and that may still see the packs.
    fn broadcast<P: Packet>(&self, packet: &P, is_recipient: impl Fn(&EditorSession) -> bool) {
        let (recipients, mut frames) = (self.editors.values().filter(|editor| is_recipient(editor)), None);
        for editor in recipients.filter(|editor| self.server.allows(editor.requester.uuid, crate::PERMISSION)) {
            editor.requester.link.send_encoded(frames.get_or_insert_with(|| Frames::of(packet)));
        }
    }
}

impl EditorSession {
    /// Whether it is not the connection that asked.
    fn is_other_than(&self, requester: &Requester) -> bool {
        !requester.is_editor || self.requester.uuid != requester.uuid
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
