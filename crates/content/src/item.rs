//! Items, with as much as a client needs to show one.

use hylith_packs::AssetType;
use hylith_packs::form::{Keys, float, string};
use hylith_protocol::packets::{self, GameMode};
use hylith_voxel::BlockId;

use crate::loader::{Loader, reference};
use crate::registry::Registry;
use crate::setup::CommonFiles;
use crate::{BlockType, ItemType};

/// The starter pack's icon, for items that name none.
const DEFAULT_ICON: &str = "Icons/Starter/Blocks.png";
/// The starter pack's model, for items that have neither a model nor a block.
const DEFAULT_MODEL: &str = "Blocks/Starter/Cube.blockymodel";
/// The texture that goes with [`DEFAULT_MODEL`].
const DEFAULT_TEXTURE: &str = "BlockTextures/Unknown.png";

/// An item, and its packet (without interactions) unless a recording supplies that.
type Entry = (ItemType, Option<Box<packets::ItemBase>>);

pub(crate) fn load(loader: &mut Loader<'_>, blocks: &Registry<BlockType>, files: &CommonFiles) -> Registry<Entry> {
    // Blocks are read from the same files. Using the same type name makes their diagnostics equal, so a mistake is
    // reported once.
    let kind = AssetType::new("item or block", "Item/Items");
    let wants_appearances = loader.wants_appearances;
    let items = loader.all(&kind, |id, keys| {
        let block = match keys.at("BlockType").value() {
            None => None,
            Some(value) if value.as_str().is_some() => {
                keys.optional("BlockType", reference("block", blocks), "the block that it places")
            }
            Some(_) => blocks.index(id),
        };
        let item = keys.forgiving(|keys| ItemType::decode(id, keys, block.map(BlockId)));
        let packet = wants_appearances.then(|| keys.forgiving(|keys| packet(&item, keys, files)).into());
        Some((item, packet))
    });
    Registry::new([], items)
}

fn packet(item: &ItemType, keys: &mut Keys<'_>, files: &CommonFiles) -> packets::ItemBase {
    let (id, block) = (&item.name, item.block);
    let [mut model, mut texture, icon] =
        ["Model", "Texture", "Icon"].map(|key| keys.optional(key, files.optional_form(), "a file below `Common`"));
    // An item without a model is drawn as its block.
    if block.is_none() {
        model.get_or_insert_with(|| DEFAULT_MODEL.to_owned());
        texture.get_or_insert_with(|| DEFAULT_TEXTURE.to_owned());
    }
    let name = keys.nested("TranslationProperties", "its texts", |keys| {
        keys.optional("Name", string(), "the translation key of its name")
    });
    packets::ItemBase {
        id: Some(id.to_owned()),
        model,
        texture,
        scale: keys.or("Scale", float(), 1.0, "the scale of its model"),
        icon: icon.or_else(|| Some(DEFAULT_ICON.into())),
        max_stack: item.max_stack,
        durability: item.max_durability,
        block_id: block.map_or(0, |block| block.0 as i32),
        translation_properties: Some(packets::ItemTranslationProperties {
            name: Some(name.unwrap_or_else(|| format!("server.items.{id}.name"))),
            ..Default::default()
        }),
        utility: Some(Default::default()),
        item_entity: Some(Default::default()),
        interaction_vars: Some(Vec::new()),
        interaction_config: Some(packets::InteractionConfiguration {
            display_outlines: true,
            use_distance: Some(vec![(GameMode::Adventure, 5.0), (GameMode::Creative, 6.0)]),
            ..Default::default()
        }),
        tag_indexes: Some(Vec::new()),
        ..Default::default()
    }
}
