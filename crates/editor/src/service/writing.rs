//! The requests that write, move and remove files and folders.

use std::path::PathBuf;
use std::{fs, io};

use hylith_content::{HitboxId, StatId, WeatherId};
use hylith_protocol::packets::*;
use hylith_voxel::{BlockId, EnvironmentId, FluidId};

use super::reading::latest;
use super::{EditorService, Requester};
use crate::error::{RequestResult, error_text, game_error};
use crate::files;
use crate::kinds::{EditorAssetType, id_of, is_within};
use crate::pack_view::PackView;

/// A file that may be written.
pub(super) struct Target {
    pub(super) view: PackView,
    pub(super) path: String,
    pub(super) kind: &'static EditorAssetType,
    pub(super) disk_path: PathBuf,
}

impl EditorService {
    pub(super) fn target(&self, path: Option<&AssetPath>) -> RequestResult<Target> {
        let (view, path) = self.locate(path)?;
        let disk_path = files::resolve(view.writable()?, path)?;
        Ok(Target {
            kind: EditorAssetType::of(path).ok_or(game_error("directoryOutsideAssetTypeRoot"))?,
            view,
            path: path.into(),
            disk_path,
        })
    }

    /// The existing file that an update names: by its path, or as the game does, by a type and an index.
    pub(super) fn update_target(
        &self,
        path: Option<&AssetPath>,
        kind: Option<&str>,
        index: i32,
    ) -> RequestResult<Target> {
        let target = match path {
            Some(_) => self.target(path)?,
            None => self.target(Some(&self.by_index(kind, index).ok_or(game_error("update.doesntExist"))?))?,
        };
        if target.disk_path.is_file() { Ok(target) } else { Err(game_error("update.doesntExist")) }
    }

    fn by_index(&self, kind: Option<&str>, index: i32) -> Option<AssetPath> {
        let (content, kind, index) =
            (self.server.content(), EditorAssetType::named(kind?)?, u32::try_from(index).ok()?);
        let name: &str = match kind.id {
            "BlockType" => &content.block(BlockId(index)).name,
            "Fluid" => &content.fluid(FluidId(index)).name,
            "Environment" => &content.environment(EnvironmentId(index)).name,
            "Weather" => &content.weather(WeatherId(index)).name,
            "EntityStatType" => &content.stat(StatId(index)).name,
            "BlockBoundingBoxes" => &content.hitbox(HitboxId(index)).name,
            "EntityEffect" => {
                content.effect_names().find(|name| content.effect(name).is_some_and(|(own, _)| own as u32 == index))?
            }
            _ => return None,
        };
        // An index out of range gives a fallback entry such as `Unknown`. Looking the name up again detects that.
        let index_of_name = match kind.id {
            "BlockType" => content.block_id(name)?.0,
            "Fluid" => content.fluid_id(name)?.0,
            "Environment" => content.environment_id(name)?.0,
            "Weather" => content.weather_id(name)?.0,
            "EntityStatType" => content.stat_id(name)?.0,
            "BlockBoundingBoxes" => content.hitbox_id(name)?.0,
            _ => index,
        };
        if index_of_name != index {
            return None;
        }
        // Most blocks are defined in their item's file.
        let mut found = latest(self.views.iter(), kind, name);
        if found.is_none() && kind.id == "BlockType" {
            found = latest(self.views.iter(), EditorAssetType::named("Item")?, name);
        }
        let (view, path) = found?;
        Some(view.path(&path))
    }

    pub(super) fn update(&mut self, requester: &Requester, update: &AssetEditorUpdateAsset) -> RequestResult {
        let Target { view, path, disk_path, .. } =
            self.update_target(update.path.as_ref(), update.asset_type.as_deref(), update.asset_index)?;
        let data = update.data.as_ref().ok_or(game_error("update.failed"))?;
        files::write(&disk_path, data)?;
        self.record_change(requester, &view, &path, Some(data), |_| {});
        let packet = AssetEditorAssetUpdated { path: Some(view.path(&path)), data: update.data.clone() };
        self.broadcast(&packet, |editor| editor.is_other_than(requester));
        Ok(())
    }

    pub(super) fn create(&mut self, requester: &Requester, create: &AssetEditorCreateAsset) -> RequestResult {
        let target = self.target(create.path.as_ref())?;
        if target.is_taken(None) {
            return Err(game_error("createAsset.idAlreadyExists"));
        }
        let blank: &[u8] = if target.kind.is_json() { b"{}\n" } else { b"" };
        let data = create.data.as_deref().unwrap_or(blank);
        files::write(&target.disk_path, data)?;
        self.record_change(requester, &target.view, &target.path, Some(data), |info| info.is_new = true);
        self.refresh_listing(&target.view, Some(requester));
        if let Some(button) = &create.button_id {
            self.server.reload();
            self.activate_button(requester, Some(button), create.path.as_ref())
                .unwrap_or_else(|error| error.send_to(&requester.link, None));
        }
        Ok(())
    }

    pub(super) fn rename(&mut self, requester: &Requester, rename: &AssetEditorRenameAsset) -> RequestResult {
        let (from, to) = (self.target(rename.path.as_ref())?, self.target(rename.new_path.as_ref())?);
        if from.kind != to.kind {
            return Err(game_error("directoryOutsideAssetTypeRoot"));
        } else if !from.disk_path.is_file() {
            return Err(game_error("update.doesntExist"));
        } else if to.is_taken(Some(&from)) {
            return Err(game_error("renameAsset.alreadyExists"));
        }
        fs::create_dir_all(to.disk_path.parent().unwrap_or(&to.disk_path))?;
        fs::rename(&from.disk_path, &to.disk_path)?;
        self.record_move(requester, (&from.view, &from.path), (&to.view, &to.path));
        self.refresh_listing(&from.view, Some(requester));
        self.refresh_listing(&to.view, Some(requester));
        Ok(())
    }

    /// Records that a file has moved. Its history, and the editors that have it open, follow it.
    fn record_move(&mut self, requester: &Requester, from: (&PackView, &str), to: (&PackView, &str)) {
        let [old_key, new_key]: [super::FileKey; 2] = [from, to].map(|(view, path)| (view.id().into(), path.into()));
        let [old, new] = [from, to].map(|(view, path)| Some(view.path(path)));
        let before = self.modified.remove(&old_key).unwrap_or_default().0;
        self.history.rename(&old_key, &new_key);
        self.record_change(requester, to.0, to.1, Some(&[]), |info| {
            info.is_new = before.is_new;
            info.old_path = if before.is_new { None } else { before.old_path.or(old.clone()) };
        });
        for editor in self.editors.values_mut().filter(|editor| editor.selected == old) {
            editor.selected.clone_from(&new);
        }
    }

    /// Moves a folder within its pack in one step. No file in it may change its type by that.
    pub(super) fn rename_folder(
        &mut self,
        requester: &Requester,
        rename: &AssetEditorRenameDirectory,
    ) -> RequestResult {
        let ((view, from), (other, to)) = (self.locate(rename.path.as_ref())?, self.locate(rename.new_path.as_ref())?);
        let (source, destination) = (files::resolve(view.writable()?, from)?, files::resolve(view.writable()?, to)?);
        if other.id() != view.id() || is_within(to, from) {
            return Err(error_text("A folder can be moved only within its pack, and not into itself."));
        } else if !source.is_dir() {
            return Err(game_error("update.doesntExist"));
        } else if destination.exists() {
            return Err(error_text("There is a file or a folder of that name already."));
        }
        let files = view.list(from).into_iter().filter(|(_, is_folder)| !is_folder);
        let moves: Vec<_> = files.map(|(old, _)| (old.replacen(from, to, 1), old)).collect();
        let keeps_types = moves.iter().all(|(new, old)| EditorAssetType::of(new) == EditorAssetType::of(old));
        if !(EditorAssetType::allows_folder(from) && EditorAssetType::allows_folder(to) && keeps_types) {
            return Err(game_error("directoryOutsideAssetTypeRoot"));
        }
        fs::create_dir_all(destination.parent().unwrap_or(&destination))?;
        fs::rename(source, destination)?;
        for (new, old) in moves.iter() {
            self.record_move(requester, (&view, old), (&view, new));
        }
        self.refresh_listing(&view, Some(requester));
        Ok(())
    }

    pub(super) fn delete(&mut self, requester: &Requester, path: Option<&AssetPath>) -> RequestResult {
        let Target { view, path, disk_path, .. } = self.target(path)?;
        if !disk_path.is_file() {
            return Err(game_error("deleteAsset.alreadyDeleted"));
        }
        fs::remove_file(disk_path)?;
        tracing::info!("{} has deleted {path:?} from the pack {:?}.", requester.name, view.id());
        self.record_change(requester, &view, &path, None, |_| {});
        self.refresh_listing(&view, Some(requester));
        Ok(())
    }

    pub(super) fn create_folder(&mut self, requester: &Requester, path: Option<&AssetPath>) -> RequestResult {
        let (view, path) = self.locate(path)?;
        let disk_path = files::resolve(view.writable()?, path)?;
        if !EditorAssetType::allows_folder(path) {
            return Err(game_error("directoryOutsideAssetTypeRoot"));
        } else if disk_path.exists() {
            return Err(error_text("There is a file or a folder of that name already."));
        }
        fs::create_dir_all(disk_path)?;
        self.refresh_listing(&view, Some(requester));
        Ok(())
    }

    pub(super) fn delete_folder(&mut self, requester: &Requester, path: Option<&AssetPath>) -> RequestResult {
        let (view, path) = self.locate(path)?;
        fs::remove_dir(files::resolve(view.writable()?, path)?).map_err(|error| match error.kind() {
            io::ErrorKind::DirectoryNotEmpty => game_error("deleteDirectory.notEmpty"),
            io::ErrorKind::NotFound => game_error("deleteAsset.alreadyDeleted"),
            _ => error.into(),
        })?;
        self.refresh_listing(&view, Some(requester));
        Ok(())
    }
}

impl Target {
    pub(super) fn key(&self) -> super::FileKey {
        (self.view.id().into(), self.path.clone())
    }

    /// Whether its pack has that path or that id in any letter case, other than in the file that is `moving` there.
    fn is_taken(&self, moving: Option<&Self>) -> bool {
        let moving = moving.filter(|moving| moving.view.id() == self.view.id() && moving.path != self.path);
        let is_duplicate = |other: &String| {
            if self.kind.has_ids() {
                id_of(other).to_lowercase() == id_of(&self.path).to_lowercase()
            } else {
                other.to_lowercase() == self.path.to_lowercase()
            }
        };
        // Where the disk ignores letter case, a file that only changes that is found under its new name too.
        let changes_case = moving.is_some_and(|moving| moving.path.to_lowercase() == self.path.to_lowercase());
        self.disk_path.exists() && !changes_case
            || self
                .view
                .files_of(self.kind)
                .any(|other| is_duplicate(&other) && moving.is_none_or(|moving| moving.path != other))
    }
}
