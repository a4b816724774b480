//! Making, describing and deleting packs.

use std::fs;
use std::path::Path;

use hylith_packs::{Version, VersionRange};
use hylith_protocol::packets::*;
use serde_json::{Map, Value};

use super::{EditorService, Requester};
use crate::error::{RequestResult, error_text};
use crate::pack_view::{FILE_BYTES, PackView};
use crate::{document, files};

/// The permission to create a pack.
pub(super) const CREATE: &str = "hytale.editor.packs.create";
/// The permission to change a pack's manifest.
pub(super) const EDIT: &str = "hytale.editor.packs.edit";
/// The permission to delete a pack.
pub(super) const DELETE: &str = "hytale.editor.packs.delete";
/// The name of a pack's manifest.
const MANIFEST: &str = "manifest.json";

impl EditorService {
    pub(super) fn create_pack(&mut self, requester: &Requester, create: &AssetEditorCreateAssetPack) -> RequestResult {
        self.require(requester, CREATE)?;
        let manifest = create.manifest.clone().unwrap_or_default();
        let (id, text) = (self.unused_id(&manifest, None)?, updated_manifest("{}\n", &manifest)?);
        let folders = self.server.mod_folders();
        let folder = folders
            .get(create.target_directory_index.max(0) as usize)
            .ok_or_else(|| error_text("There is no such mods folder."))?;
        let root = folder.join(id.replace(':', "."));
        if root.symlink_metadata().is_ok() {
            return Err(error_text(format!("{} exists already.", root.display())));
        }
        files::write(&root.join(MANIFEST), text.as_bytes())?;
        tracing::info!("{} has made the pack {id:?}.", requester.name);
        self.reload_packs();
        if self.view(Some(&id)).is_err() {
            error_text(
                "The pack is made, but is not loaded. Look at Mods in the server's config.json, and at its log.",
            )
            .send_to(&requester.link, None);
        }
        Ok(())
    }

    pub(super) fn update_manifest(
        &mut self,
        requester: &Requester,
        update: &AssetEditorUpdateAssetPackManifest,
    ) -> RequestResult {
        self.require(requester, EDIT)?;
        let view = self.view(Some(&update.id))?;
        let file = view.writable()?.join(view.pack.file(MANIFEST).as_ref().map_or(MANIFEST, |file| file.path()));
        let own = view.pack.manifest();
        let keeps_id = (update.manifest.group.as_deref().unwrap_or_default(), update.manifest.name.as_deref())
            == (&own.group, Some(&own.name));
        if !keeps_id {
            self.unused_id(&update.manifest, Some(view))?;
            self.check_no_dependents(view)?;
        }
        if !file.symlink_metadata()?.is_file() {
            return Err(error_text("The manifest is a link, which the editor does not follow."));
        }
        let text = crate::pack_view::decode(&files::read(&file, FILE_BYTES)?)?;
        files::write(&file, updated_manifest(&text, &update.manifest)?.as_bytes())?;
        self.reload_packs();
        Ok(())
    }

    /// Deletes a pack by renaming its folder to a hidden name, under which it is not loaded. No file is destroyed.
    pub(super) fn delete_pack(&mut self, requester: &Requester, id: Option<&str>) -> RequestResult {
        self.require(requester, DELETE)?;
        let view = self.view(id)?;
        let root = view.writable()?;
        let real = root.canonicalize()?;
        let is_inside = |other: &Path| other.canonicalize().is_ok_and(|other| other.starts_with(&real));
        let base_game = self.server.content().packs().options().assets.clone();
        let mut others = self.server.mod_folders().into_iter().chain(self.server.universe_dir()).chain(base_game);
        if !view.is_deletable || others.any(|other| is_inside(&other)) {
            return Err(error_text("Only a pack that is a plain folder of its own in a mods folder can be deleted."));
        }
        self.check_no_dependents(view)?;
        let name = root.file_name().unwrap_or_default().to_string_lossy();
        let hidden = root.with_file_name(format!(".deleted-{}-{name:.50}", jiff::Timestamp::now().as_millisecond()));
        fs::rename(root, &hidden)?;
        tracing::info!("{} has deleted the pack {:?}. Its files are kept in {hidden:?}.", requester.name, view.id());
        self.reload_packs();
        Ok(())
    }

    fn reload_packs(&mut self) {
        self.server.reload();
        self.refresh_packs();
    }

    /// The id of a manifest, which no pack but `own` may have.
    fn unused_id(&self, manifest: &AssetPackManifest, own: Option<&PackView>) -> RequestResult<String> {
        let [group, name] = [&manifest.group, &manifest.name].map(|part| part.as_deref().unwrap_or_default());
        [group, name, &format!("{group}.{name}")].into_iter().try_for_each(files::check_name)?;
        let id = format!("{group}:{name}");
        let is_duplicate =
            |other: &PackView| other.id().eq_ignore_ascii_case(&id) && own.is_none_or(|own| own.id() != other.id());
        if id.eq_ignore_ascii_case("Hytale:Hytale") || self.views.iter().any(is_duplicate) {
            return Err(error_text(format!("There is a pack {id} already.")));
        }
        Ok(id)
    }

    /// Refuses if another pack depends on this one, because a server with a missing dependency would not start again.
    fn check_no_dependents(&self, view: &PackView) -> RequestResult {
        let is_match = |id: &String| id == view.id() || view.pack.manifest().sub_plugins.contains(id);
        let needs_it = |other: &&PackView| other.pack.manifest().dependencies.iter().any(|needed| is_match(&needed.id));
        match self.views.iter().find(needs_it) {
            Some(other) => Err(error_text(format!("The pack {} depends on it.", other.id()))),
            None => Ok(()),
        }
    }
}

/// A manifest's text with what the editor knows of it. Keys that the editor leaves out, or does not know, stay.
fn updated_manifest(text: &str, manifest: &AssetPackManifest) -> RequestResult<String> {
    let AssetPackManifest { group, name, version, description, website, server_version, authors } = manifest;
    if let Some(Err(error)) = version.as_deref().filter(|text| !text.is_empty()).map(Version::parse) {
        return Err(error_text(format!("The version must be like 1.0.0: {error}.")));
    }
    if let Some(Err(error)) = server_version.as_deref().filter(|text| !text.is_empty()).map(str::parse::<VersionRange>)
    {
        return Err(error_text(format!("The server version is not a range: {error}.")));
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
        let json = if value.is_empty() { None } else { Some(Value::from(value)) };
        text = document::with_key(&text, key, json.as_ref())?;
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
