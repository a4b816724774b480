//! The requests that change nothing.

use std::collections::BTreeSet;

use hylith_protocol::packets::*;
use hylith_protocol::{Channel, FrameReader, Frames, Packet, Side};
use hylith_voxel::BlockId;

use super::{Asker, Desk};
use crate::document;
use crate::export::{Export, Wanted};
use crate::kinds::{Kind, id_of};
use crate::refusal::{Outcome, known};
use crate::shelf::{FILE_BYTES, Shelf};

const MOST_COMPLETIONS: usize = 100;
/// The most bytes of ancestors in one answer.
const LINEAGE_BYTES: usize = 6 << 20;

/// A file with its text.
struct Found<'a> {
    shelf: &'a Shelf,
    path: String,
    text: String,
}

impl Desk {
    pub(super) fn fetch(&self, asker: &Asker, fetch: &AssetEditorFetchAsset) -> Outcome {
        let (shelf, path) = self.locate(fetch.path.as_ref())?;
        let contents = Some(shelf.read(path, FILE_BYTES)?.ok_or(known("fetchAsset.doesntExist"))?.into());
        asker.link.send(&AssetEditorFetchAssetReply {
            token: fetch.token,
            contents,
            is_read_only: shelf.root.is_none(),
        });
        Ok(())
    }

    pub(super) fn fetch_with_parents(&self, asker: &Asker, fetch: &AssetEditorFetchJsonAssetWithParents) -> Outcome {
        let lineage = self.lineage(fetch.path.as_ref())?;
        let is_read_only = lineage[0].shelf.root.is_none();
        let assets = Some(lineage.into_iter().map(|found| (found.shelf.path(&found.path), found.text)).collect());
        asker.link.send(&AssetEditorFetchJsonAssetWithParentsReply { token: fetch.token, assets, is_read_only });
        Ok(())
    }

    pub(super) fn inheritance(&self, asker: &Asker, request: &AssetEditorRequestAssetInheritance) -> Outcome {
        let asset = self.lineage(request.asset_path.as_ref())?.into_iter().rev().fold(None, |parent, found| {
            Some(AssetInheritanceTreeNode {
                reference: Some(found.shelf.path(&found.path)),
                json_content: Some(found.text),
                ancestors: Some(Vec::from_iter(parent)),
                is_read_only: found.shelf.root.is_none(),
            })
        });
        asker.link.send(&AssetEditorRequestAssetInheritanceReply { token: request.token, asset });
        Ok(())
    }

    /// An asset and its ancestors, nearest first. A parent that is missing, or that closes a circle, ends the list.
    fn lineage(&self, path: Option<&AssetPath>) -> Outcome<Vec<Found<'_>>> {
        /// Answers nest no deeper than this.
        const MOST: usize = 24;
        let (shelf, path) = (self.shelf(path.and_then(|path| path.pack.as_deref()))?, self.locate(path)?.1);
        let text = document::strict(shelf.text(path)?.ok_or(known("fetchAsset.doesntExist"))?);
        let mut lineage = vec![Found { shelf, path: path.into(), text }];
        while let Some(parent) = lineage.last().and_then(|last| self.parent(last))
            && lineage.len() < MOST
            && lineage.iter().chain([&parent]).map(|found| found.text.len()).sum::<usize>() < LINEAGE_BYTES
            && lineage.iter().all(|found| (found.shelf.id(), &found.path) != (parent.shelf.id(), &parent.path))
        {
            lineage.push(parent);
        }
        Ok(lineage)
    }

    fn parent(&self, child: &Found<'_>) -> Option<Found<'_>> {
        let kind = Kind::of(&child.path).filter(|kind| kind.has_ids())?;
        let name = parent_named(kind, &child.text)?;
        let is_super = name.eq_ignore_ascii_case("super");
        let shelves = self.shelves.iter().take_while(|shelf| !is_super || shelf.id() != child.shelf.id());
        let (shelf, path) = latest(shelves, kind, if is_super { id_of(&child.path) } else { &name })?;
        Some(Found { shelf, text: document::strict(shelf.text(&path).ok()??), path })
    }

    pub(super) fn children(&self, asker: &Asker, request: &AssetEditorRequestChildrenList) -> Outcome {
        let (_, path) = self.locate(request.path.as_ref())?;
        let (id, mut children) = (id_of(path).to_ascii_lowercase(), BTreeSet::new());
        for (kind, shelf) in Kind::of(path)
            .filter(|kind| kind.has_ids())
            .into_iter()
            .flat_map(|kind| self.shelves.iter().map(move |shelf| (kind, shelf)))
        {
            let is_child = |file: &String| {
                let text = shelf.text(file).ok().flatten().filter(|text| text.to_ascii_lowercase().contains(&id));
                text.and_then(|text| parent_named(kind, &text)).is_some_and(|parent| parent.eq_ignore_ascii_case(&id))
            };
            children.extend(shelf.files_of(kind).filter(is_child).map(|file| id_of(&file).to_owned()));
        }
        let children_ids = Some(children.into_iter().collect());
        asker.link.send(&AssetEditorRequestChildrenListReply { path: request.path.clone(), children_ids });
        Ok(())
    }

    pub(super) fn complete(&self, asker: &Asker, fetch: &AssetEditorFetchAutoCompleteData) {
        let (content, query) = (self.server.content(), fetch.query.as_deref().unwrap_or_default().to_lowercase());
        let mut all: Vec<String> = match fetch.dataset.as_deref() {
            Some("BlockGroups") => {
                let blocks = (0..content.block_names().count() as u32).map(|index| content.block(BlockId(index)));
                blocks.filter_map(|block| block.group.clone()).collect()
            }
            Some("LocalizationKeys") => {
                let texts = find::<UpdateTranslations>(&content.setup().translations("en-US"));
                texts.and_then(|texts| texts.translations).into_iter().flatten().map(|(key, _)| key).collect()
            }
            _ => Vec::new(),
        };
        all.retain(|value| value.to_lowercase().contains(&query));
        all.sort_by_cached_key(|value| (!value.to_lowercase().starts_with(&query), value.clone()));
        all.dedup();
        all.truncate(MOST_COMPLETIONS);
        asker.link.send(&AssetEditorFetchAutoCompleteDataReply { token: fetch.token, results: Some(all) });
    }

    pub(super) fn dataset(&self, asker: &Asker, request: &AssetEditorRequestDataset) {
        fn flatten(above: &str, categories: Option<Vec<ItemCategory>>, ids: &mut Vec<String>) {
            for category in categories.into_iter().flatten() {
                let id = format!("{above}{}", category.id.unwrap_or_default());
                ids.push(id.clone());
                flatten(&format!("{id}."), category.children, ids);
            }
        }
        let mut ids = Vec::new();
        if request.name.as_deref() == Some("ItemCategories") {
            let all = find::<UpdateItemCategories>(&self.server.content().setup().registries());
            flatten("", all.and_then(|all| all.item_categories), &mut ids);
        }
        asker.link.send(&AssetEditorRequestDatasetReply { name: request.name.clone(), ids: Some(ids) });
    }

    pub(super) fn export(&self, request: &AssetEditorExportAssets) -> Export {
        let wanted = |path: &AssetPath| {
            let found = self.locate(Some(path)).ok();
            let info = found.as_ref().and_then(|(shelf, path)| self.modified.get(&(shelf.id().into(), (*path).into())));
            Wanted {
                path: path.clone(),
                info: info.map(|(info, _)| info.clone()),
                shelf: found.map(|(shelf, _)| shelf),
            }
        };
        Export(request.paths.iter().flatten().map(wanted).collect())
    }
}

/// The last of the packs that has an asset, and its path there.
pub(super) fn latest<'a>(
    shelves: impl Iterator<Item = &'a Shelf>,
    kind: &Kind,
    id: &str,
) -> Option<(&'a Shelf, String)> {
    shelves.filter_map(|shelf| Some((shelf, shelf.find(kind, id)?))).last()
}

/// A role builds on its `Reference`, and any other asset on its `Parent`.
fn parent_named(kind: &Kind, text: &str) -> Option<String> {
    let key = if kind.id == "NPCRole" { "Reference" } else { "Parent" };
    Some(document::value(text)?.get(key)?.as_str()?.into())
}

/// The last packet of a type among frames, without decoding the others.
pub(super) fn find<P: Packet>(frames: &Frames) -> Option<P> {
    let mut reader = FrameReader::new(Side::Client, Channel::Default);
    reader.push(frames.bytes());
    let all = std::iter::from_fn(|| reader.next(|_| Some(usize::MAX)).ok()?);
    all.filter(|frame| frame.info() == P::INFO).last()?.decode_as().ok()
}
