//! The requests that change nothing.

use std::collections::BTreeSet;

use hylith_protocol::packets::*;
use hylith_protocol::{Channel, FrameReader, Frames, Packet, Side};
use hylith_voxel::BlockId;

use super::{EditorService, Requester};
use crate::document;
use crate::error::{RequestResult, game_error};
use crate::export::{Export, ExportedFile};
use crate::kinds::{EditorAssetType, id_of};
use crate::pack_view::{FILE_BYTES, PackView};

/// The most completions in one answer.
const MAX_COMPLETIONS: usize = 100;
/// The most bytes of ancestors in one answer.
const MAX_ANCESTRY_BYTES: usize = 6 << 20;

/// A file with its text.
struct AssetFile<'a> {
    view: &'a PackView,
    path: String,
    text: String,
}

impl EditorService {
    pub(super) fn fetch(&self, requester: &Requester, fetch: &AssetEditorFetchAsset) -> RequestResult {
        let (view, path) = self.locate(fetch.path.as_ref())?;
        let contents = Some(view.read(path, FILE_BYTES)?.ok_or(game_error("fetchAsset.doesntExist"))?.into());
        requester.link.send(&AssetEditorFetchAssetReply {
            token: fetch.token,
            contents,
            is_read_only: view.root.is_none(),
        });
        Ok(())
    }

    pub(super) fn fetch_with_parents(
        &self,
        requester: &Requester,
        fetch: &AssetEditorFetchJsonAssetWithParents,
    ) -> RequestResult {
        let ancestry = self.ancestry(fetch.path.as_ref())?;
        let is_read_only = ancestry[0].view.root.is_none();
        let assets = Some(ancestry.into_iter().map(|found| (found.view.path(&found.path), found.text)).collect());
        requester.link.send(&AssetEditorFetchJsonAssetWithParentsReply { token: fetch.token, assets, is_read_only });
        Ok(())
    }

    pub(super) fn inheritance(
        &self,
        requester: &Requester,
        request: &AssetEditorRequestAssetInheritance,
    ) -> RequestResult {
        let asset = self.ancestry(request.asset_path.as_ref())?.into_iter().rev().fold(None, |parent, found| {
            Some(AssetInheritanceTreeNode {
                reference: Some(found.view.path(&found.path)),
                json_content: Some(found.text),
                ancestors: Some(Vec::from_iter(parent)),
                is_read_only: found.view.root.is_none(),
            })
        });
        requester.link.send(&AssetEditorRequestAssetInheritanceReply { token: request.token, asset });
        Ok(())
    }

    /// An asset and its ancestors, nearest first. A parent that is missing, or that closes a cycle, ends the list.
    fn ancestry(&self, path: Option<&AssetPath>) -> RequestResult<Vec<AssetFile<'_>>> {
        /// The most assets in the list, which limits how deeply an answer nests.
        const MAX_DEPTH: usize = 24;
        let (view, path) = (self.view(path.and_then(|path| path.pack.as_deref()))?, self.locate(path)?.1);
        let text = document::strict(view.text(path)?.ok_or(game_error("fetchAsset.doesntExist"))?);
        let mut ancestry = vec![AssetFile { view, path: path.into(), text }];
        while let Some(parent) = ancestry.last().and_then(|last| self.parent(last))
            && ancestry.len() < MAX_DEPTH
            && ancestry.iter().chain([&parent]).map(|found| found.text.len()).sum::<usize>() < MAX_ANCESTRY_BYTES
            && ancestry.iter().all(|found| (found.view.id(), &found.path) != (parent.view.id(), &parent.path))
        {
            ancestry.push(parent);
        }
        Ok(ancestry)
    }

    fn parent(&self, child: &AssetFile<'_>) -> Option<AssetFile<'_>> {
        let kind = EditorAssetType::of(&child.path).filter(|kind| kind.has_ids())?;
        let name = parent_named(kind, &child.text)?;
        let is_super = name.eq_ignore_ascii_case("super");
        let views = self.views.iter().take_while(|view| !is_super || view.id() != child.view.id());
        let (view, path) = latest(views, kind, if is_super { id_of(&child.path) } else { &name })?;
        Some(AssetFile { view, text: document::strict(view.text(&path).ok()??), path })
    }

    pub(super) fn children(&self, requester: &Requester, request: &AssetEditorRequestChildrenList) -> RequestResult {
        let (_, path) = self.locate(request.path.as_ref())?;
        let (id, mut children) = (id_of(path).to_ascii_lowercase(), BTreeSet::new());
        for (kind, view) in EditorAssetType::of(path)
            .filter(|kind| kind.has_ids())
            .into_iter()
            .flat_map(|kind| self.views.iter().map(move |view| (kind, view)))
        {
            let is_child = |file: &String| {
                let text = view.text(file).ok().flatten().filter(|text| text.to_ascii_lowercase().contains(&id));
                text.and_then(|text| parent_named(kind, &text)).is_some_and(|parent| parent.eq_ignore_ascii_case(&id))
            };
            children.extend(view.files_of(kind).filter(is_child).map(|file| id_of(&file).to_owned()));
        }
        let children_ids = Some(children.into_iter().collect());
        requester.link.send(&AssetEditorRequestChildrenListReply { path: request.path.clone(), children_ids });
        Ok(())
    }

    pub(super) fn complete(&self, requester: &Requester, fetch: &AssetEditorFetchAutoCompleteData) {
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
        all.truncate(MAX_COMPLETIONS);
        requester.link.send(&AssetEditorFetchAutoCompleteDataReply { token: fetch.token, results: Some(all) });
    }

    pub(super) fn dataset(&self, requester: &Requester, request: &AssetEditorRequestDataset) {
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
        requester.link.send(&AssetEditorRequestDatasetReply { name: request.name.clone(), ids: Some(ids) });
    }

    pub(super) fn export(&self, request: &AssetEditorExportAssets) -> Export {
        let wanted = |path: &AssetPath| {
            let found = self.locate(Some(path)).ok();
            let info = found.as_ref().and_then(|(view, path)| self.modified.get(&(view.id().into(), (*path).into())));
            ExportedFile {
                path: path.clone(),
                info: info.map(|(info, _)| info.clone()),
                view: found.map(|(view, _)| view),
            }
        };
        Export(request.paths.iter().flatten().map(wanted).collect())
    }
}

/// The last of the packs that has an asset, and its path there.
pub(super) fn latest<'a>(
    views: impl Iterator<Item = &'a PackView>,
    kind: &EditorAssetType,
    id: &str,
) -> Option<(&'a PackView, String)> {
    views.filter_map(|view| Some((view, view.find(kind, id)?))).last()
}

/// A role builds on its `Reference`, and any other asset on its `Parent`.
fn parent_named(kind: &EditorAssetType, text: &str) -> Option<String> {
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
