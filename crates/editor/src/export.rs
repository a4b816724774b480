//! Sends files for the editor to save on its own machine, as fast as it reads them.

use bytes::Bytes;
use hylith_net::{Link, PART_SIZE};
use hylith_protocol::Frames;
use hylith_protocol::packets::*;
use tokio::task::spawn_blocking;

use crate::pack_view::PackView;

pub(crate) struct Export(pub(crate) Vec<ExportedFile>);

pub(crate) struct ExportedFile {
    pub(crate) path: AssetPath,
    pub(crate) view: Option<PackView>,
    /// What editors have done to it since the start.
    pub(crate) info: Option<AssetInfo>,
}

impl Export {
    pub(crate) async fn send(self, link: &Link) {
        let (mut exported, mut deleted) = (Vec::new(), Vec::new());
        for ExportedFile { path, view, info } in self.0 {
            link.room().await;
            if link.is_closed() {
                return;
            }
            let name = path.path.clone().unwrap_or_default();
            let read = spawn_blocking(move || {
                let bytes = Bytes::from(view?.read(&name, hylith_packs::limits::FILE_BYTES).ok()??);
                Some((hex::encode(ring::digest::digest(&ring::digest::SHA256, &bytes)), bytes))
            });
            let (hash, bytes) = read.await.ok().flatten().unzip();
            let (asset, info) = (AssetEditorAsset { hash, path: Some(path.clone()) }, info.unwrap_or_default());
            let timestamp = (info.last_modification_date > 0)
                .then(|| jiff::Timestamp::from_millisecond(info.last_modification_date).ok());
            let reference = TimestampedAssetReference {
                path: Some(path),
                timestamp: timestamp.flatten().map(|time| time.to_string()),
            };
            if bytes.is_none() && info.is_deleted {
                deleted.push(asset);
                exported.push(reference);
                continue;
            }
            let (size, failed) = (bytes.as_ref().map_or(0, |bytes| bytes.len() as i32), bytes.is_none());
            link.send(&AssetEditorExportAssetInitialize { asset: Some(asset), old_path: info.old_path, size, failed });
            let Some(bytes) = bytes else { continue };
            for part in bytes.chunks(PART_SIZE) {
                let part = AssetEditorExportAssetPart { part: Some(bytes.slice_ref(part)) };
                let Ok(frames) = spawn_blocking(move || Frames::of(&part)).await else { return };
                link.send_encoded(&frames);
                link.room().await;
            }
            link.send(&AssetEditorExportAssetFinalize {});
            exported.push(reference);
        }
        if !deleted.is_empty() {
            link.send(&AssetEditorExportDeleteAssets { asset: Some(deleted) });
        }
        link.send(&AssetEditorExportComplete { assets: Some(exported) });
        link.flush();
    }
}
