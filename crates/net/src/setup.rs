//! Sends a client the files that it lacks, and the registries.

use hylith_content::{CommonFile, Setup};
use hylith_protocol::Frames;
use hylith_protocol::packets::*;

use crate::downloads::Downloads;
use crate::{Close, Host, Peer};

/// The largest part of a file that the client takes.
pub const PART_SIZE: usize = 2_621_440;

pub(crate) async fn send_assets(
    host: &impl Host,
    downloads: &Downloads,
    setup: &Setup,
    peer: &Peer,
    wanted: Option<&[Asset]>,
    language: &str,
) -> Result<(), Close> {
    let files = match wanted {
        Some(wanted) => find_files(setup, wanted)?,
        None => setup.common_files().iter().collect(),
    };
    let count = files.len();
    for (index, file) in files.into_iter().enumerate() {
        // The old content of a file that was edited meanwhile is gone. The reload for that edit sends the new one.
        let is_outdated =
            || host.content().setup().common_file_named(file.name()).is_none_or(|now| now.hash() != file.hash());
        if !is_outdated() {
            send_file(peer, downloads, file, percent(index, count)).await?;
        }
    }
    if count > 0 {
        peer.write(&Frames::of(&RequestCommonAssetsRebuild {})?).await;
    }
    peer.write(&setup.registries()).await;
    peer.write(&setup.translations(language)).await;
    let status = Some(FormattedMessage::translated("client.general.worldLoad.loadingWorld"));
    peer.write(&Frames::of(&WorldLoadProgress { status, ..WorldLoadProgress::default() })?).await;
    peer.write(&Frames::of(&WorldLoadFinished {})?).await;
    Ok(())
}

/// The files that a client asks for, each once. They are found by hash, and by name among equal files.
fn find_files<'a>(setup: &'a Setup, wanted: &[Asset]) -> Result<Vec<&'a CommonFile>, Close> {
    let find = |Asset { hash, name }: &Asset| {
        let named = setup.common_file_named(name);
        let file = named.filter(|file| file.hash() == *hash).or_else(|| setup.common_file(hash));
        file.ok_or_else(|| Close::text(format!("No file has the hash {hash:?}.")))
    };
    let mut files = wanted.iter().map(find).collect::<Result<Vec<_>, _>>()?;
    files.sort_unstable_by_key(|file| file.name());
    files.dedup_by_key(|file| file.name());
    Ok(files)
}

async fn send_file(peer: &Peer, downloads: &Downloads, file: &CommonFile, percent_complete: i32) -> Result<(), Close> {
    let (asset, download) = (file.asset(), downloads.open(file).await?);
    let (size, parts) = (download.file.size, &download.file.parts);
    let status =
        FormattedMessage::translated("client.general.worldLoad.loadingAsset").with_param("assetName", &asset.name);
    peer.write(&Frames::of(&AssetInitialize { asset, size })?).await;
    for (index, part) in parts.iter().enumerate() {
        let percent_complete_subitem = percent(index, parts.len());
        let progress = WorldLoadProgress { status: Some(status.clone()), percent_complete, percent_complete_subitem };
        peer.write(&Frames::of(&progress)?).await;
        peer.write(part).await;
    }
    peer.write(&Frames::of(&AssetFinalize {})?).await;
    Ok(())
}

fn percent(done: usize, of: usize) -> i32 {
    (100 * done / of) as i32
}
