//! Benches in the form that the game stores them.

use bevy_ecs::prelude::*;
use bson::{Bson, Document};
use hylith_ecs::{Codec, CodecError};
use hylith_items::{Container, Stack};
use serde::{Deserialize, Serialize};

use crate::{BenchBlock, Processor};

pub(crate) const BENCH: &str = "BenchBlock";
pub(crate) const PROCESSOR: &str = "ProcessingBenchBlock";
/// The name of `BENCH` in early 2026.
const OLD_BENCH: &str = "crafting";
/// The name of `PROCESSOR` then. It holds the tier too.
const OLD_PROCESSOR: &str = "processingBench";
pub(crate) const IDS: [&str; 4] = [BENCH, PROCESSOR, OLD_BENCH, OLD_PROCESSOR];
/// The keys of a processor's containers, in the order of its slots.
const CONTAINERS: [&str; 3] = ["FuelContainer", "InputContainer", "OutputContainer"];
/// The most slots that one of those may have.
const MAX_SLOTS: u16 = 1024;

#[derive(Serialize, Deserialize)]
#[serde(rename_all = "PascalCase")]
struct StoredWork {
    #[serde(default)]
    progress: f64,
    #[serde(default)]
    fuel_time: f64,
    #[serde(default)]
    active: bool,
    next_extra: Option<i32>,
    #[serde(skip_serializing_if = "Option::is_none")]
    recipe_id: Option<String>,
    #[serde(skip_serializing_if = "Option::is_none")]
    last_tick_game_time: Option<String>,
}

pub(crate) fn codecs() -> [Codec; 4] {
    [bench(BENCH), bench(OLD_BENCH), processor(PROCESSOR), processor(OLD_PROCESSOR)]
}

/// The id of the component that holds the tier of a processor which is stored under `id`.
pub(crate) fn id_of_tier(id: &str) -> &'static str {
    if id == OLD_PROCESSOR { OLD_PROCESSOR } else { BENCH }
}

fn bench(id: &'static str) -> Codec {
    let encode = move |entity: EntityRef<'_>, _| Ok(write_tier(entity, id));
    Codec::custom::<BenchBlock>(id, encode, move |document, entity| {
        if entity.contains::<BenchBlock>() {
            return Err("the block has a second tier".into());
        }
        entity.insert(read_tier(document, id)?);
        Ok(())
    })
}

fn processor(id: &'static str) -> Codec {
    let encode = move |entity: EntityRef<'_>, _| {
        let Ok((processor, slots)) = entity.get_components::<(&Processor, &Container)>() else { return Ok(None) };
        if processor.saved_as != id {
            return Ok(None);
        }
        let mut document = bson::serialize_to_document(&StoredWork {
            progress: processor.progress.into(),
            fuel_time: processor.fuel_seconds.into(),
            active: processor.is_active,
            next_extra: Some(processor.next_extra),
            recipe_id: processor.recipe.clone(),
            last_tick_game_time: processor.last_worked.map(|time| time.to_string()),
        })?;
        for (key, part) in CONTAINERS.into_iter().zip(processor.layout.split(slots)) {
            document.insert(key, part.document());
        }
        document.extend(write_tier(entity, id).into_iter().flatten());
        Ok(Some(document))
    };
    let codec = Codec::custom::<Processor>(id, encode, move |document, entity| read_processor(document, entity, id));
    codec.also_when_changed::<Container>().also_when_changed::<BenchBlock>()
}

fn read_processor(document: &Document, entity: &mut EntityWorldMut<'_>, id: &'static str) -> Result<(), CodecError> {
    if entity.contains::<Container>() {
        return Err("the block has a second container".into());
    }
    let mut parts = Vec::new();
    for key in CONTAINERS {
        let mut part = match document.get(key) {
            None | Some(Bson::Null) => Container::new(0),
            Some(_) => Container::read(document.get_document(key)?, 0)?,
        };
        let needed = part.iter().map(|(slot, _)| slot.saturating_add(1)).max().unwrap_or(0);
        part.grow(needed.saturating_sub(part.capacity()));
        if part.capacity() > MAX_SLOTS {
            return Err(format!("`{key}` has more than {MAX_SLOTS} slots").into());
        }
        parts.push(part);
    }
    let stored: StoredWork = bson::deserialize_from_document(document.clone())?;
    let (layout, slots) = crate::slots::Layout::join(&parts);
    let seconds = |stored: f64| if stored.is_finite() { stored.clamp(0.0, 1e9) as f32 } else { 0.0 };
    let processor = Processor {
        is_active: stored.active,
        progress: seconds(stored.progress),
        fuel_seconds: seconds(stored.fuel_time),
        next_extra: stored.next_extra.unwrap_or(-1),
        recipe: stored.recipe_id,
        last_worked: stored.last_tick_game_time.and_then(|time| time.parse().ok()),
        layout,
        ..Processor::new(id)
    };
    if id == OLD_PROCESSOR {
        entity.insert_if_new(read_tier(document, id)?);
    }
    entity.insert((processor, slots));
    Ok(())
}

fn write_tier(entity: EntityRef<'_>, id: &str) -> Option<Document> {
    let bench = entity.get::<BenchBlock>().filter(|bench| bench.saved_as == id)?;
    let items: Vec<_> = bench.upgrade_items.iter().map(Stack::document).collect();
    Some(bson::doc! {"TierLevel": bench.tier, "UpgradeItems": items})
}

fn read_tier(document: &Document, saved_as: &'static str) -> Result<BenchBlock, CodecError> {
    let mut upgrade_items = Vec::new();
    if document.get("UpgradeItems").is_some_and(|items| *items != Bson::Null) {
        for stack in document.get_array("UpgradeItems")? {
            upgrade_items.push(Stack::read(stack.as_document().ok_or("a stack is not an object")?)?);
        }
    }
    let tier = document.get("TierLevel").cloned().map(bson::deserialize_from_bson::<f64>).transpose()?;
    Ok(BenchBlock { tier: tier.map_or(1, |tier| tier as i32).max(1), upgrade_items, saved_as })
}
