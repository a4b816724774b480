//! Items, with as much as a client needs to show one.

use hylith_packs::{AssetType, Field};
use hylith_protocol::packets::{self, GameMode};
use hylith_voxel::BlockId;

use crate::loading::{Loading, reference};
use crate::registry::Registry;
use crate::setup::CommonFiles;
use crate::{BlockType, ItemType};

// The starter pack has all three.
const ICON: &str = "Icons/Starter/Blocks.png";
const MODEL: &str = "Blocks/Starter/Cube.blockymodel";
const TEXTURE: &str = "BlockTextures/Unknown.png";

/// An item, and its packet without the interactions if that is wanted.
type Entry = (ItemType, Option<Box<packets::ItemBase>>);

pub(crate) fn load(loading: &mut Loading<'_>, blocks: &Registry<BlockType>, files: &CommonFiles) -> Registry<Entry> {
    // Blocks come from the same files. Under the same name, a fault in one is reported once.
    let kind = AssetType::new("item or block", "Item/Items");
    let wants_looks = loading.wants_looks;
    let items = loading.all(&kind, |id, asset| {
        let block_type = asset.get("BlockType");
        let block = match block_type.value() {
            None => None,
            Some(value) if value.as_str().is_some() => reference(block_type, "block", blocks),
            Some(_) => blocks.index(id),
        };
        let item = ItemType::decode(id, asset.forgiving(), block.map(BlockId));
        let packet = wants_looks.then(|| packet(&item, asset.forgiving(), files).into());
        Some((item, packet))
    });
    Registry::new([], items)
}

fn packet(item: &ItemType, asset: Field<'_>, files: &CommonFiles) -> packets::ItemBase {
    let (id, block) = (&item.name, item.block);
    let file = |key| asset.get(key).str().and_then(|path| files.named(path)).map(|file| file.name().to_owned());
    // An item without a model is drawn as its block.
    let model_part = |key, fallback: &str| file(key).or_else(|| block.is_none().then(|| fallback.to_owned()));
    let name = asset.get("TranslationProperties").get("Name").str();
    packets::ItemBase {
        id: Some(id.to_owned()),
        model: model_part("Model", MODEL),
        texture: model_part("Texture", TEXTURE),
        scale: asset.get("Scale").f32().unwrap_or(1.0),
        icon: file("Icon").or_else(|| Some(ICON.into())),
        max_stack: item.max_stack,
        durability: item.max_durability,
        block_id: block.map_or(0, |block| block.0 as i32),
        translation_properties: Some(packets::ItemTranslationProperties {
            name: Some(name.map_or_else(|| format!("server.items.{id}.name"), str::to_owned)),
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
