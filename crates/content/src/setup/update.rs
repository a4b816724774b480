//! The packets that bring a connected client from one snapshot's setup to the next.

use std::collections::HashMap;
use std::hash::Hash;

use hylith_protocol::packets::{self as p, Asset, UpdateType};
use hylith_protocol::{Frame, Frames, Packet};

use super::{CommonFile, Translations};
use crate::recording::{last, split};
use crate::{Content, ContentError};

/// The difference between two setups.
#[derive(Debug, Default)]
#[non_exhaustive]
pub struct SetupUpdate {
    /// The `Common` files that are new or have other bytes.
    pub files: Vec<CommonFile>,
    /// Those that are gone.
    pub removed_files: Vec<Asset>,
    /// The `AddOrUpdate` and `Remove` packets, with only the entries that differ.
    pub registries: Frames,
    translations: Translations,
}

impl SetupUpdate {
    /// The packets with the texts that differ in a language.
    pub fn translations(&self, language: &str) -> Frames {
        self.translations.get(language)
    }
}

impl Content {
    /// What a client with the setup of `earlier`, which this was [reloaded](Self::reload) from, has to be sent.
    ///
    /// # Errors
    ///
    /// The difference is more than the protocol can carry.
    pub fn update_from(&self, earlier: &Self) -> Result<SetupUpdate, ContentError> {
        if self.shares_registries_with(earlier) {
            return Ok(SetupUpdate::default());
        }
        let (old, new) = (earlier.setup(), self.setup());
        let is_known =
            |file: &&CommonFile| old.common_file_named(file.name()).is_some_and(|old| old.has_same_name_and_hash(file));
        let gone = old.common_files().iter().filter(|file| new.common_file_named(file.name()).is_none());
        Ok(SetupUpdate {
            files: new.common_files().iter().filter(|file| !is_known(file)).cloned().collect(),
            removed_files: gone.map(CommonFile::asset).collect(),
            registries: self.registry_updates(&split(&old.registries())?, &split(&new.registries())?)?,
            translations: Translations::combine(
                [&old.setup_packets.translations, &new.setup_packets.translations],
                text_updates,
            )?,
        })
    }

    fn registry_updates(&self, old: &[Frame], new: &[Frame]) -> Result<Frames, ContentError> {
        let (r#type, mut updates) = (UpdateType::AddOrUpdate, Vec::new());
        macro_rules! numbered {
            // Placeholders may have taken clients beyond the setup's `maxId`, which is never lowered.
            ($packet:ident.$field:ident, $least:expr $(, $flag:ident)*) => {
                if let Some([old, new]) = differing::<p::$packet>(old, new)? {
                    let (entries, _) = difference(old.$field, new.$field);
                    if !entries.is_empty() {
                        let max_id = new.max_id.max($least as i32);
                        updates.push(Frames::of(&p::$packet { r#type, max_id, $field: Some(entries), $($flag: true),* })?);
                    }
                }
            };
        }
        numbered!(UpdateBlockHitboxes.block_base_hitboxes, 0);
        numbered!(UpdateFluids.fluids, self.fluid_names().count());
        numbered!(UpdateEnvironments.environments, self.environment_names().count(), rebuild_map_geometry);
        if let Some([old, new]) = differing::<p::UpdateBlockTypes>(old, new)? {
            let before: HashMap<_, _> =
                old.block_types.iter().flatten().map(|(index, block)| (*index, block)).collect();
            let mut entries = new.block_types.unwrap_or_default();
            entries.retain(|(index, block)| before.get(index) != Some(&block));
            // Clients take seconds to rebuild a cache, so each flag is set only if the data behind that cache has
            // changed.
            let any = |differs: fn(&p::BlockType, &p::BlockType) -> bool| {
                entries.iter().any(|(index, new)| before.get(index).is_none_or(|old| differs(old, new)))
            };
            let update = p::UpdateBlockTypes {
                r#type,
                max_id: new.max_id.max(self.block_names().count() as i32),
                update_block_textures: any(|a, b| {
                    a.cube_textures != b.cube_textures || a.cube_side_mask_texture != b.cube_side_mask_texture
                }),
                update_model_textures: any(|a, b| a.model_texture != b.model_texture),
                update_models: any(|a, b| {
                    (&a.model, &a.model_texture, a.model_scale, a.draw_type)
                        != (&b.model, &b.model_texture, b.model_scale, b.draw_type)
                }),
                update_map_geometry: true,
                block_types: None,
            };
            if !entries.is_empty() {
                updates.push(Frames::of(&p::UpdateBlockTypes { block_types: Some(entries), ..update })?);
            }
        }
        numbered!(UpdateWeathers.weathers, 0);
        numbered!(UpdateEntityStatTypes.types, 0);
        numbered!(UpdateEntityEffects.entity_effects, 0);
        numbered!(UpdateInteractions.interactions, 0);
        numbered!(UpdateRootInteractions.interactions, 0);
        if let Some([_, new]) = differing::<p::UpdateUnarmedInteractions>(old, new)? {
            updates.push(Frames::of(&p::UpdateUnarmedInteractions { r#type, ..new })?);
        }
        if let Some([_, new]) = differing::<p::UpdateProjectileConfigs>(old, new)? {
            updates.push(Frames::of(&p::UpdateProjectileConfigs { r#type, ..new })?);
        }
        // Recipes are left out: a client that is sent them after its join fails.
        if let Some([old, new]) = differing::<p::UpdateItems>(old, new)? {
            let (items, gone) = difference(old.items, new.items);
            let items_of =
                |r#type| p::UpdateItems { r#type, update_models: true, update_icons: true, ..Default::default() };
            if !gone.is_empty() {
                let removed_items = Some(gone.into_iter().map(|(id, _)| id).collect());
                updates.push(Frames::of(&p::UpdateItems { removed_items, ..items_of(UpdateType::Remove) })?);
            }
            if !items.is_empty() {
                updates.push(Frames::of(&p::UpdateItems { items: Some(items), ..items_of(r#type) })?);
            }
        }
        Ok(Frames::concat(updates))
    }
}

/// The packet of a type in each of two setups, unless their bytes are the same.
pub(crate) fn differing<P: Packet>(old: &[Frame], new: &[Frame]) -> Result<Option<[P; 2]>, ContentError> {
    let bytes = |frames: &[Frame]| frames.iter().rfind(|frame| frame.info() == P::INFO).map(Frames::from);
    Ok(if bytes(old) == bytes(new) { None } else { Some([last(old)?, last(new)?]) })
}

type Entries<K, V> = Vec<(K, V)>;

/// The entries that are new or differ, and those that are gone.
pub(crate) fn difference<K: Hash + Ord, V: PartialEq>(
    old: Option<Entries<K, V>>,
    new: Option<Entries<K, V>>,
) -> (Entries<K, V>, Entries<K, V>) {
    let (mut old, mut new): (HashMap<K, V>, _) = (old.into_iter().flatten().collect(), new.unwrap_or_default());
    new.retain(|(key, value)| old.remove(key).as_ref() != Some(value));
    let mut gone: Vec<_> = old.into_iter().collect();
    gone.sort_by(|a, b| a.0.cmp(&b.0));
    (new, gone)
}

fn text_updates([old, new]: [Frames; 2]) -> Result<Frames, ContentError> {
    let Some([old, new]) = differing::<p::UpdateTranslations>(&split(&old)?, &split(&new)?)? else {
        return Ok(Frames::default());
    };
    let (changed, gone) = difference(old.translations, new.translations);
    let packets = [(UpdateType::Remove, gone), (UpdateType::AddOrUpdate, changed)].into_iter();
    let frames = packets.filter(|(_, texts)| !texts.is_empty());
    let frames = frames.map(|(r#type, texts)| Frames::of(&p::UpdateTranslations { r#type, translations: Some(texts) }));
    Ok(Frames::concat(frames.collect::<Result<Vec<_>, _>>()?))
}
