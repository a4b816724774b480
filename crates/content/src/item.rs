//! Items, with as much as a client needs to show one.

use hylith_packs::AssetType;
use hylith_packs::form::{Keys, float};
use hylith_protocol::packets::{self, GameMode, PrioritySlot};
use hylith_voxel::BlockId;

use crate::loader::{Loader, reference};
use crate::plain_keys::PlainKeys;
use crate::registry::Registry;
use crate::setup::CommonFiles;
use crate::{BlockType, ItemType, Recipe};

/// The starter pack's icon, for items that name none.
const DEFAULT_ICON: &str = "Icons/Starter/Blocks.png";
/// The starter pack's model, for items that have neither a model nor a block.
const DEFAULT_MODEL: &str = "Blocks/Starter/Cube.blockymodel";
/// The texture that goes with [`DEFAULT_MODEL`].
const DEFAULT_TEXTURE: &str = "BlockTextures/Unknown.png";

/// The most states of one item.
const MAX_STATES: usize = 64;

/// An item, and its packet (without interactions) unless a recording supplies that.
type Entry = (ItemType, Option<Box<packets::ItemBase>>);

/// Loads the items, each followed by its states, and gives their recipes too.
pub(crate) fn load(
    loader: &mut Loader<'_>,
    blocks: &Registry<BlockType>,
    files: &CommonFiles,
) -> (Registry<Entry>, Vec<Recipe>) {
    // Blocks are read from the same files. Using the same type name makes their diagnostics equal, so a mistake is
    // reported once.
    let kind = AssetType::new("item or block", "Item/Items")
        .merging(&["Interactions", "InteractionVars"])
        .not_inheriting(&["Recipe", "State"])
        .checked_without_parent();
    let wants_appearances = loader.wants_appearances;
    let decode = |id: &str, keys: &mut Keys<'_>, block: Option<u32>| {
        keys.field().is_a("item");
        let item = keys.forgiving(|keys| ItemType::decode(id, keys, block.map(BlockId)));
        let packet = wants_appearances.then(|| keys.forgiving(|keys| packet(&item, keys, files)).into());
        (item, packet)
    };
    let families = loader.all(&kind, |id, keys| {
        let block = match keys.at("BlockType").value() {
            None => None,
            Some(value) if value.as_str().is_some() => {
                keys.optional("BlockType", reference("block", blocks), "the block that it places")
            }
            Some(_) => blocks.index(id),
        };
        let mut family = vec![decode(id, keys, block)];
        let base = keys.field().value()?;
        for (state, field) in keys.forgiving(|keys| keys.members("State")).into_iter().take(MAX_STATES) {
            if let Some(own) = field.value().filter(|own| own.as_object().is_some()) {
                let json = kind.inherit(&[], base, own);
                // A state places no block: the base item's would turn a full bucket into an empty one.
                let (item, packet) = decode(&state_id(id, state), &mut Keys::open(field.with_value(&json)), None);
                family.push((ItemType { state_of: Some(id.to_owned()), ..item }, packet));
            }
        }
        Some((family, keys.forgiving(|keys| Recipe::of_item(id, keys))))
    });
    let (families, recipes): (Vec<_>, Vec<_>) = families.into_iter().unzip();
    (Registry::new([], families.into_iter().flatten()), recipes.into_iter().flatten().collect())
}

/// The id of one of an item's states.
pub(crate) fn state_id(item: &str, state: &str) -> String {
    format!("*{item}_State_{state}")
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
    let resource =
        |(id, quantity): &(String, i32)| packets::ItemResourceType { id: Some(id.clone()), quantity: *quantity };
    let use_distance = |(mode, default)| {
        let own = item.use_distances.iter().find(|(own, _)| *own == mode);
        (mode, own.map_or(default, |&(_, distance)| distance as f32))
    };
    let mut priorities = Vec::new();
    for &(kind, [main, off]) in &item.priorities {
        let values = Some(vec![(PrioritySlot::MainHand, main), (PrioritySlot::OffHand, off)]);
        if priorities.iter().all(|(other, _)| *other != kind) {
            priorities.push((kind, packets::InteractionPriority { values }));
        }
    }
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
            name: Some(item.name_key.clone()),
            ..Default::default()
        }),
        resource_types: Some(item.resources.iter().map(resource).collect()),
        utility: Some(packets::ItemUtility { compatible: item.is_utility_compatible, ..Default::default() }),
        item_entity: Some(Default::default()),
        interaction_config: Some(packets::InteractionConfiguration {
            display_outlines: true,
            use_distance: Some([(GameMode::Adventure, 5.0), (GameMode::Creative, 6.0)].map(use_distance).into()),
            priorities: Some(priorities),
            ..Default::default()
        }),
        tag_indexes: Some(Vec::new()),
        ..Default::default()
    }
}
