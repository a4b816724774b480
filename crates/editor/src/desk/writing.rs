//! The requests that write, move and remove files and folders.

use std::path::PathBuf;
use std::{fs, io};

use hylith_content::{HitboxId, StatId, WeatherId};
use hylith_protocol::packets::*;
use hylith_voxel::{BlockId, EnvironmentId, FluidId};

use super::reading::latest;
use super::{Asker, Desk};
use crate::kinds::{Kind, id_of, is_within};
use crate::place;
use crate::refusal::{Outcome, because, known};
use crate::shelf::Shelf;

/// A file that may be written.
pub(super) struct Target {
    pub(super) shelf: Shelf,
    pub(super) path: String,
    pub(super) kind: &'static Kind,
    pub(super) place: PathBuf,
}

impl Desk {
    pub(super) fn target(&self, path: Option<&AssetPath>) -> Outcome<Target> {
        let (shelf, path) = self.locate(path)?;
        let place = place::resolve(shelf.writable()?, path)?;
        Ok(Target {
            kind: Kind::of(path).ok_or(known("directoryOutsideAssetTypeRoot"))?,
            shelf,
            path: path.into(),
            place,
        })
    }

    /// The existing file that an update names: by its path, or as the game does, by a type and an index.
    pub(super) fn updated(&self, path: Option<&AssetPath>, kind: Option<&str>, index: i32) -> Outcome<Target> {
        let target = match path {
            Some(_) => self.target(path)?,
            None => self.target(Some(&self.by_index(kind, index).ok_or(known("update.doesntExist"))?))?,
        };
        if target.place.is_file() { Ok(target) } else { Err(known("update.doesntExist")) }
    }

    fn by_index(&self, kind: Option<&str>, index: i32) -> Option<AssetPath> {
        let (content, kind, index) = (self.server.content(), Kind::named(kind?)?, u32::try_from(index).ok()?);
        // An index out of range gives a fixed entry, whose index is another.
        let (name, own) =
            match kind.id {
                "BlockType" => Some(&content.block(BlockId(index)).name)
                    .map(|name| (&**name, content.block_id(name).map(|id| id.0))),
                "Fluid" => Some(&content.fluid(FluidId(index)).name)
                    .map(|name| (&**name, content.fluid_id(name).map(|id| id.0))),
                "Environment" => Some(&content.environment(EnvironmentId(index)).name)
                    .map(|name| (&**name, content.environment_id(name).map(|id| id.0))),
                "Weather" => Some(&content.weather(WeatherId(index)).name)
                    .map(|name| (&**name, content.weather_id(name).map(|id| id.0))),
                "EntityStatType" => {
                    Some(&content.stat(StatId(index)).name).map(|name| (&**name, content.stat_id(name).map(|id| id.0)))
                }
                "BlockBoundingBoxes" => Some(&content.hitbox(HitboxId(index)).name)
                    .map(|name| (&**name, content.hitbox_id(name).map(|id| id.0))),
                "EntityEffect" => content
                    .effect_names()
                    .map(|name| (name, content.effect(name).map(|(own, _)| own as u32)))
                    .find(|&(_, own)| own == Some(index)),
                _ => None,
            }?;
        // Most blocks are defined in their item's file.
        let mut kinds = [Some(kind), Kind::named("Item").filter(|_| kind.id == "BlockType")].into_iter().flatten();
        let (shelf, path) =
            kinds.find_map(|kind| latest(self.shelves.iter(), kind, name)).filter(|_| own == Some(index))?;
        Some(shelf.path(&path))
    }

    pub(super) fn update(&mut self, asker: &Asker, update: &AssetEditorUpdateAsset) -> Outcome {
        let Target { shelf, path, place, .. } =
            self.updated(update.path.as_ref(), update.asset_type.as_deref(), update.asset_index)?;
        let data = update.data.as_ref().ok_or(known("update.failed"))?;
        place::write(&place, data)?;
        self.note(asker, &shelf, &path, Some(data), |_| {});
        let news = AssetEditorAssetUpdated { path: Some(shelf.path(&path)), data: update.data.clone() };
        self.tell(&news, |editor| editor.is_not(asker));
        Ok(())
    }

    pub(super) fn create(&mut self, asker: &Asker, create: &AssetEditorCreateAsset) -> Outcome {
        let target = self.target(create.path.as_ref())?;
        if target.is_taken(None) {
            return Err(known("createAsset.idAlreadyExists"));
        }
        let blank: &[u8] = if target.kind.is_json() { b"{}\n" } else { b"" };
        let data = create.data.as_deref().unwrap_or(blank);
        place::write(&target.place, data)?;
        self.note(asker, &target.shelf, &target.path, Some(data), |info| info.is_new = true);
        self.relist(&target.shelf, Some(asker));
        if let Some(button) = &create.button_id {
            self.server.reload();
            self.press(asker, Some(button), create.path.as_ref())
                .unwrap_or_else(|refusal| refusal.tell(&asker.link, None));
        }
        Ok(())
    }

    pub(super) fn rename(&mut self, asker: &Asker, rename: &AssetEditorRenameAsset) -> Outcome {
        let (from, to) = (self.target(rename.path.as_ref())?, self.target(rename.new_path.as_ref())?);
        if from.kind != to.kind {
            return Err(known("directoryOutsideAssetTypeRoot"));
        } else if !from.place.is_file() {
            return Err(known("update.doesntExist"));
        } else if to.is_taken(Some(&from)) {
            return Err(known("renameAsset.alreadyExists"));
        }
        fs::create_dir_all(to.place.parent().unwrap_or(&to.place))?;
        fs::rename(&from.place, &to.place)?;
        self.note_move(asker, (&from.shelf, &from.path), (&to.shelf, &to.path));
        [from, to].iter().for_each(|target| self.relist(&target.shelf, Some(asker)));
        Ok(())
    }

    /// Has a file's history, and the editors who have it open, follow it.
    fn note_move(&mut self, asker: &Asker, from: (&Shelf, &str), to: (&Shelf, &str)) {
        let [old_key, new_key]: [super::Key; 2] = [from, to].map(|(shelf, path)| (shelf.id().into(), path.into()));
        let [old, new] = [from, to].map(|(shelf, path)| Some(shelf.path(path)));
        let before = self.modified.remove(&old_key).unwrap_or_default().0;
        self.history.rename(&old_key, &new_key);
        self.note(asker, to.0, to.1, Some(&[]), |info| {
            info.is_new = before.is_new;
            info.old_path = before.old_path.or(old.clone()).filter(|_| !before.is_new);
        });
        for editor in self.editors.values_mut().filter(|editor| editor.selected == old) {
            editor.selected.clone_from(&new);
        }
    }

    /// Moves a folder within its pack in one step. No file in it may change its type by that.
    pub(super) fn rename_folder(&mut self, asker: &Asker, rename: &AssetEditorRenameDirectory) -> Outcome {
        let ((shelf, from), (other, to)) = (self.locate(rename.path.as_ref())?, self.locate(rename.new_path.as_ref())?);
        let (source, goal) = (place::resolve(shelf.writable()?, from)?, place::resolve(shelf.writable()?, to)?);
        if other.id() != shelf.id() || is_within(to, from) {
            return Err(because("A folder can be moved only within its pack, and not into itself."));
        } else if !source.is_dir() {
            return Err(known("update.doesntExist"));
        } else if goal.exists() {
            return Err(because("There is a file or a folder of that name already."));
        }
        let files = shelf.list(from).into_iter().filter(|(_, is_folder)| !is_folder);
        let moves: Vec<_> = files.map(|(old, _)| (old.replacen(from, to, 1), old)).collect();
        let keeps_types = moves.iter().all(|(new, old)| Kind::of(new) == Kind::of(old));
        if !(Kind::allows_folder(from) && Kind::allows_folder(to) && keeps_types) {
            return Err(known("directoryOutsideAssetTypeRoot"));
        }
        fs::create_dir_all(goal.parent().unwrap_or(&goal))?;
        fs::rename(source, goal)?;
        moves.iter().for_each(|(new, old)| self.note_move(asker, (&shelf, old), (&shelf, new)));
        self.relist(&shelf, Some(asker));
        Ok(())
    }

    pub(super) fn delete(&mut self, asker: &Asker, path: Option<&AssetPath>) -> Outcome {
        let Target { shelf, path, place, .. } = self.target(path)?;
        if !place.is_file() {
            return Err(known("deleteAsset.alreadyDeleted"));
        }
        fs::remove_file(place)?;
        tracing::info!("{} has deleted {path:?} from the pack {:?}.", asker.name, shelf.id());
        self.note(asker, &shelf, &path, None, |_| {});
        self.relist(&shelf, Some(asker));
        Ok(())
    }

    pub(super) fn create_folder(&mut self, asker: &Asker, path: Option<&AssetPath>) -> Outcome {
        let (shelf, path) = self.locate(path)?;
        let place = place::resolve(shelf.writable()?, path)?;
        if !Kind::allows_folder(path) {
            return Err(known("directoryOutsideAssetTypeRoot"));
        } else if place.exists() {
            return Err(because("There is a file or a folder of that name already."));
        }
        fs::create_dir_all(place)?;
        self.relist(&shelf, Some(asker));
        Ok(())
    }

    pub(super) fn delete_folder(&mut self, asker: &Asker, path: Option<&AssetPath>) -> Outcome {
        let (shelf, path) = self.locate(path)?;
        fs::remove_dir(place::resolve(shelf.writable()?, path)?).map_err(|error| match error.kind() {
            io::ErrorKind::DirectoryNotEmpty => known("deleteDirectory.notEmpty"),
            io::ErrorKind::NotFound => known("deleteAsset.alreadyDeleted"),
            _ => error.into(),
        })?;
        self.relist(&shelf, Some(asker));
        Ok(())
    }
}

impl Target {
    pub(super) fn key(&self) -> super::Key {
        (self.shelf.id().into(), self.path.clone())
    }

    /// Whether its pack has that path or that id in any letter case, other than in the file that is `moving` there.
    fn is_taken(&self, moving: Option<&Self>) -> bool {
        let moving = moving.filter(|moving| moving.shelf.id() == self.shelf.id() && moving.path != self.path);
        let is_twin = |other: &String| match self.kind.has_ids() {
            true => id_of(other).to_lowercase() == id_of(&self.path).to_lowercase(),
            false => other.to_lowercase() == self.path.to_lowercase(),
        };
        // Where the disk ignores letter case, a file that only changes that is found under its new name too.
        let changes_case = moving.is_some_and(|moving| moving.path.to_lowercase() == self.path.to_lowercase());
        self.place.exists() && !changes_case
            || self
                .shelf
                .files_of(self.kind)
                .any(|other| is_twin(&other) && moving.is_none_or(|moving| moving.path != other))
    }
}
