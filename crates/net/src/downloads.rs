//! The files that clients are being sent, each in memory once however many clients are downloading it.

use std::collections::HashMap;
use std::sync::{Arc, Weak};

use hylith_content::CommonFile;
use hylith_protocol::Frames;
use hylith_protocol::packets::AssetPart;
use parking_lot::Mutex;

use crate::close::crash;
use crate::{Close, PART_SIZE};

/// From this many entries on, those of finished downloads are cleared out. It is well above the number of clients that
/// can be joining, each of which holds one file.
const MAX_ENTRIES: usize = 4096;

/// The place of one file. The first client to lock it reads the file, and the others wait for that.
type Slot = tokio::sync::Mutex<Option<Encoded>>;

/// The files in transit, by their hash. A file leaves memory with its last [`Download`].
#[derive(Default)]
pub(crate) struct Downloads(Mutex<HashMap<String, Weak<Slot>>>);

/// One client's share of a file.
pub(crate) struct Download {
    pub(crate) file: Encoded,
    _slot: Arc<Slot>,
}

/// A file as packets. Clones share the bytes, and so do the queues of the connections that they are sent on.
#[derive(Clone)]
pub(crate) struct Encoded {
    /// The length of the file itself.
    pub(crate) size: i32,
    pub(crate) parts: Vec<Frames>,
}

impl Downloads {
    /// Reads and encodes a file, unless another client is being sent it.
    pub(crate) async fn open(&self, file: &CommonFile) -> Result<Download, Close> {
        let (slot, file) = (self.slot(file.hash()), file.clone());
        let mut guard = slot.clone().lock_owned().await;
        if let Some(encoded) = guard.clone() {
            return Ok(Download { file: encoded, _slot: slot });
        }
        // The job owns the lock, so that a client who leaves meanwhile does not make the next one start a second job.
        let job = tokio::task::spawn_blocking(move || encode(&file).inspect(|encoded| *guard = Some(encoded.clone())));
        let encoded = job.await.map_err(|_| crash("The server failed to prepare a file."))??;
        Ok(Download { file: encoded, _slot: slot })
    }

    fn slot(&self, hash: String) -> Arc<Slot> {
        let mut slots = self.0.lock();
        if let Some(slot) = slots.get(&hash).and_then(Weak::upgrade) {
            return slot;
        }
        if slots.len() >= MAX_ENTRIES {
            slots.retain(|_, slot| slot.strong_count() > 0);
        }
        let slot = Arc::default();
        slots.insert(hash, Arc::downgrade(&slot));
        slot
    }
}

fn encode(file: &CommonFile) -> Result<Encoded, Close> {
    let name = file.name();
    let bytes = file.read().map_err(|error| {
        tracing::error!("The common file {name:?} cannot be read: {error}");
        crash(&format!("The server cannot read its file {name:?}."))
    })?;
    let size = bytes.len().try_into().map_err(|_| crash(&format!("The file {name:?} is too large to send.")))?;
    let parts = bytes.chunks(PART_SIZE).map(|part| Frames::of(&AssetPart { part: Some(bytes.slice_ref(part)) }));
    Ok(Encoded { size, parts: parts.collect::<Result<_, _>>()? })
}

#[cfg(test)]
mod tests {
    use hylith_content::Content;

    use super::*;

    #[tokio::test]
    async fn clients_share_one_copy_of_a_file_until_the_last_is_done() {
        let (content, downloads) = (Content::starter().unwrap(), Downloads::default());
        let file = &content.setup().common_files()[0];
        let (first, second) = tokio::join!(downloads.open(file), downloads.open(file));
        let (first, second) = (first.unwrap(), second.unwrap());
        let address = |download: &Download| download.file.parts[0].bytes().as_ptr();
        assert_eq!((address(&first), first.file.size as u64), (address(&second), file.size()));
        drop(first);
        assert_eq!(address(&downloads.open(file).await.unwrap()), address(&second));
        drop(second);
        assert_eq!(downloads.0.lock()[&file.hash()].strong_count(), 0);
    }
}
