//! Making, describing and deleting packs.

use std::fs;
use std::path::Path;

use hylith_packs::{Version, VersionRange};
use hylith_protocol::packets::*;
use serde_json::{Map, Value};

use super::{Asker, Desk};
use crate::refusal::{Outcome, because};
use crate::shelf::{FILE_BYTES, Shelf};
use crate::{document, place};

pub(super) const CREATE: &str = "hytale.editor.packs.create";
pub(super) const EDIT: &str = "hytale.editor.packs.edit";
pub(super) const DELETE: &str = "hytale.editor.packs.delete";
const MANIFEST: &str = "manifest.json";

impl Desk {
    pub(super) fn create_pack(&mut self, asker: &Asker, create: &AssetEditorCreateAssetPack) -> Outcome {
        self.require(asker, CREATE)?;
        let manifest = create.manifest.clone().unwrap_or_default();
        let (id, text) = (self.free_id(&manifest, None)?, described("{}\n", &manifest)?);
        let folders = self.server.mod_folders();
        let folder = folders
            .get(create.target_directory_index.max(0) as usize)
            .ok_or_else(|| because("There is no such mods folder."))?;
        let root = folder.join(id.replace(':', "."));
        if root.symlink_metadata().is_ok() {
            return Err(because(format!("{} exists already.", root.display())));
        }
        place::write(&root.join(MANIFEST), text.as_bytes())?;
        tracing::info!("{} has made the pack {id:?}.", asker.name);
        self.reload_packs();
        if self.shelf(Some(&id)).is_err() {
            because("The pack is made, but is not loaded. Look at Mods in the server's config.json, and at its log.")
                .tell(&asker.link, None);
        }
        Ok(())
    }

    pub(super) fn update_manifest(&mut self, asker: &Asker, update: &AssetEditorUpdateAssetPackManifest) -> Outcome {
        self.require(asker, EDIT)?;
        let shelf = self.shelf(Some(&update.id))?;
        let file = shelf.writable()?.join(shelf.pack.file(MANIFEST).as_ref().map_or(MANIFEST, |file| file.path()));
        let own = shelf.pack.manifest();
        let keeps_id = (update.manifest.group.as_deref().unwrap_or_default(), update.manifest.name.as_deref())
            == (&own.group, Some(&own.name));
        if !keeps_id {
            self.free_id(&update.manifest, Some(shelf))?;
            self.check_unneeded(shelf)?;
        }
        if !file.symlink_metadata()?.is_file() {
            return Err(because("The manifest is a link, which the editor does not follow."));
        }
        let text = crate::shelf::decode(&place::read(&file, FILE_BYTES)?)?;
        place::write(&file, described(&text, &update.manifest)?.as_bytes())?;
        self.reload_packs();
        Ok(())
    }

    /// Nothing is destroyed: the pack's folder gets a hidden name, under which it is not loaded.
    pub(super) fn delete_pack(&mut self, asker: &Asker, id: Option<&str>) -> Outcome {
        self.require(asker, DELETE)?;
        let shelf = self.shelf(id)?;
        let root = shelf.writable()?;
        let real = root.canonicalize()?;
        let is_inside = |other: &Path| other.canonicalize().is_ok_and(|other| other.starts_with(&real));
        let base_game = self.server.content().packs().options().assets.clone();
        let mut others = self.server.mod_folders().into_iter().chain(self.server.universe_dir()).chain(base_game);
        if !shelf.is_deletable || others.any(|other| is_inside(&other)) {
            return Err(because("Only a pack that is a plain folder of its own in a mods folder can be deleted."));
        }
        self.check_unneeded(shelf)?;
        let name = root.file_name().unwrap_or_default().to_string_lossy();
        let hidden = root.with_file_name(format!(".deleted-{}-{name:.50}", jiff::Timestamp::now().as_millisecond()));
        fs::rename(root, &hidden)?;
        tracing::info!("{} has deleted the pack {:?}. Its files are kept in {hidden:?}.", asker.name, shelf.id());
        self.reload_packs();
        Ok(())
    }

    fn reload_packs(&mut self) {
        self.server.reload();
        self.restock();
    }

    /// The id of a manifest, which no pack but `own` may have.
    fn free_id(&self, manifest: &AssetPackManifest, own: Option<&Shelf>) -> Outcome<String> {
        let [group, name] = [&manifest.group, &manifest.name].map(|part| part.as_deref().unwrap_or_default());
        [group, name, &format!("{group}.{name}")].into_iter().try_for_each(place::check_name)?;
        let id = format!("{group}:{name}");
        let is_twin =
            |other: &Shelf| other.id().eq_ignore_ascii_case(&id) && own.is_none_or(|own| own.id() != other.id());
        if id.eq_ignore_ascii_case("Hytale:Hytale") || self.shelves.iter().any(is_twin) {
            return Err(because(format!("There is a pack {id} already.")));
        }
        Ok(id)
    }

    /// A server with a missing dependency would not start again.
    fn check_unneeded(&self, shelf: &Shelf) -> Outcome {
        let is_it = |id: &String| id == shelf.id() || shelf.pack.manifest().sub_plugins.contains(id);
        let needs_it = |other: &&Shelf| other.pack.manifest().dependencies.iter().any(|needed| is_it(&needed.id));
        self.shelves
            .iter()
            .find(needs_it)
            .map_or(Ok(()), |other| Err(because(format!("The pack {} depends on it.", other.id()))))
    }
}

/// A manifest's text with what the editor knows of it. Keys that the editor leaves out, or does not know, stay.
fn described(text: &str, manifest: &AssetPackManifest) -> Outcome<String> {
    let AssetPackManifest { group, name, version, description, website, server_version, authors } = manifest;
    if let Some(Err(error)) = version.as_deref().filter(|text| !text.is_empty()).map(Version::parse) {
        return Err(because(format!("The version must be like 1.0.0: {error}.")));
    }
    if let Some(Err(error)) = server_version.as_deref().filter(|text| !text.is_empty()).map(str::parse::<VersionRange>)
    {
        return Err(because(format!("The server version is not a range: {error}.")));
    }
    let keys = [
        ("Group", group),
        ("Name", name),
        ("Version", version),
        ("Description", description),
        ("Website", website),
        ("ServerVersion", server_version),
    ];
    let mut text = text.to_owned();
    for (key, value) in keys.into_iter().filter_map(|(key, value)| Some((key, value.as_deref()?))) {
        text = document::with_key(&text, key, Some(&value.into()).filter(|_| !value.is_empty()))?;
    }
    let author = |author: &AuthorInfo| {
        let keys = [("Name", &author.name), ("Email", &author.email), ("Url", &author.url)].into_iter();
        keys.filter_map(|(key, value)| Some((key.to_owned(), Value::from(value.clone()?)))).collect::<Map<_, _>>()
    };
    match authors {
        Some(authors) => document::with_key(&text, "Authors", Some(&authors.iter().map(author).collect())),
        None => Ok(text),
    }
}
