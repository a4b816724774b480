//! Writes the difference between two of Hylith's own encodings into recorded registries.

use std::collections::{BTreeMap, HashMap, HashSet};

use hylith_protocol::{Frame, Frames, Packet, Record, packets as p};
use serde_json::Value;

use super::{last, split};
use crate::ContentError;
use crate::placeholder::SavedRegistries;

/// The recorded registries while they are being patched.
pub(super) struct Patcher {
    pub(super) frames: Vec<Frame>,
    /// The registries as Hylith encodes them, before and after the edit.
    pub(super) own: [Vec<Frame>; 2],
    /// The names of the patched entries, in lower case.
    pub(super) names: HashSet<String>,
    /// Every text in the fields that were written. Some name files.
    pub(super) texts: HashSet<String>,
}

impl Patcher {
    pub(super) fn registries(&mut self, stored: &SavedRegistries) -> Result<(), ContentError> {
        // Patches one numbered registry. Tags, groups and roots are blanked on both sides first, because only the recorded
        // server knew their numbers.
        macro_rules! table {
            ($packet:ident.$field:ident, $entry:ident.$name:ident, $place:expr, $translate:expr) => {{
                let mut packet: p::$packet = last(&self.frames)?;
                let own = [last::<p::$packet>(&self.own[0])?.$field, last::<p::$packet>(&self.own[1])?.$field];
                let entries = packet.$field.get_or_insert_default();
                let name = |_: &i32, entry: &p::$entry| entry.$name.clone().unwrap_or_default();
                if self.entries(entries, own, name, $place, $translate)? {
                    packet.max_id = entries.iter().map(|(index, _)| index + 1).fold(packet.max_id, i32::max);
                    self.replace(&packet)?;
                }
            }};
        }

        fn next<T>(_: &str, entries: &[(i32, T)], _: &mut T) -> Result<i32, ContentError> {
            Ok(entries.iter().map(|(index, _)| index + 1).max().unwrap_or(0))
        }
        let blank = || Some(Vec::new());
        let (shapes, blocks) = (self.hitboxes()?, self.block_indexes(stored)?);
        let at = |table: &[i32], index: i32| table.get(index as usize).copied().unwrap_or(0);

        let place = |name: &str, _: &_, _: &mut _| Ok(stored.intern(&stored.fluids, name)? as i32);
        table!(UpdateFluids.fluids, Fluid.id, place, |_, fluid: &mut p::Fluid| fluid.tag_indexes = blank());
        let place = |name: &str, _: &_, _: &mut _| Ok(stored.intern(&stored.environments, name)? as i32);
        table!(UpdateEnvironments.environments, WorldEnvironment.id, place, |_, place: &mut p::WorldEnvironment| {
            place.tag_indexes = blank()
        });
        let place = |name: &str, _: &_, _: &mut _| Ok(stored.intern(&stored.blocks, name)? as i32);
        table!(UpdateBlockTypes.block_types, BlockType.name, place, |side: usize, block: &mut p::BlockType| {
            (block.tag_indexes, block.group, block.interactions) = (blank(), 0, Some(Vec::new()));
            block.hitbox = at(&shapes[side], block.hitbox);
            block.interaction_hitbox = at(&shapes[side], block.interaction_hitbox);
            for (_, state) in block.states.iter_mut().flatten() {
                *state = at(&blocks[side], *state);
            }
        });
        table!(UpdateWeathers.weathers, Weather.id, next, |_, weather: &mut p::Weather| weather.tag_indexes = blank());
        table!(UpdateEntityStatTypes.types, EntityStatType.id, next, |_, _: &mut p::EntityStatType| {});
        table!(UpdateEntityEffects.entity_effects, EntityEffect.id, next, |_, _: &mut p::EntityEffect| {});

        let mut packet: p::UpdateItems = last(&self.frames)?;
        let own = [last::<p::UpdateItems>(&self.own[0])?.items, last::<p::UpdateItems>(&self.own[1])?.items];
        let place = |name: &str, others: &[(String, p::ItemBase)], item: &mut p::ItemBase| {
            item.interactions = Some(usual_interactions(others, item.block_id != 0));
            Ok(name.to_owned())
        };
        let translate = |side: usize, item: &mut p::ItemBase| {
            (item.block_id, item.interactions) = (at(&blocks[side], item.block_id), None);
            item.interaction_vars = Some(Vec::new());
        };
        if self.entries(packet.items.get_or_insert_default(), own, |id, _| id.clone(), place, translate)? {
            self.replace(&packet)?;
        }
        Ok(())
    }

    /// Patches one registry, and tells whether it has changed. `translate` puts the recording's indexes into an entry
    /// from before (0) or after (1), and `place` finds a key for a new one.
    fn entries<K, T: Record + PartialEq>(
        &mut self,
        recorded: &mut Vec<(K, T)>,
        own: [Option<Vec<(K, T)>>; 2],
        name: impl Fn(&K, &T) -> String,
        place: impl Fn(&str, &[(K, T)], &mut T) -> Result<K, ContentError>,
        translate: impl Fn(usize, &mut T),
    ) -> Result<bool, ContentError> {
        let named = |side, entries: Option<Vec<(K, T)>>| -> BTreeMap<String, (String, T)> {
            let entry = |(key, mut entry): (K, T)| {
                translate(side, &mut entry);
                let name = name(&key, &entry);
                (name.to_lowercase(), (name, entry))
            };
            entries.into_iter().flatten().map(entry).collect()
        };
        let [before, after] = own;
        let (before, mut after) = (named(0, before), named(1, after));
        after.retain(|id, entry| before.get(id) != Some(&*entry));
        let places: HashMap<_, _> =
            (recorded.iter().zip(0..)).map(|((key, entry), at)| (name(key, entry).to_lowercase(), at)).collect();
        let has_changed = !after.is_empty();
        for (id, (name, mut entry)) in after {
            if let Some(&at) = places.get(&id) {
                let (_, kept): &mut (K, T) = &mut recorded[at];
                let (mut json, old) = (kept.to_json(), before.get(&id).map(|(_, old)| old.to_json()));
                // If no pack had this entry before the edit, there is no way to tell which fields the edit changed, so
                // the recorded entry stays.
                let Some(old) = old else { continue };
                merge(&mut json, &old, &entry.to_json(), &mut self.texts);
                *kept = T::from_json(&json).map_err(super::update_error)?;
            } else {
                let key = place(&name, recorded, &mut entry)?;
                collect_strings(&entry.to_json(), &mut self.texts);
                recorded.push((key, entry));
            }
            self.names.insert(id);
        }
        Ok(has_changed)
    }

    /// The recording's index for each own hitbox, before and after. They have no names, so they go by their shapes.
    fn hitboxes(&mut self) -> Result<[Vec<i32>; 2], ContentError> {
        let mut packet: p::UpdateBlockHitboxes = last(&self.frames)?;
        let (mut indexes, count) = ([Vec::new(), Vec::new()], packet.max_id);
        for (own, indexes) in self.own.iter().zip(&mut indexes) {
            for (_, shape) in last::<p::UpdateBlockHitboxes>(own)?.block_base_hitboxes.into_iter().flatten() {
                let shapes = packet.block_base_hitboxes.get_or_insert_default();
                let found = shapes.iter().find(|(_, other)| *other == shape).map(|&(index, _)| index);
                indexes.push(found.unwrap_or_else(|| {
                    shapes.push((packet.max_id, shape));
                    packet.max_id += 1;
                    packet.max_id - 1
                }));
            }
        }
        if packet.max_id != count {
            self.replace(&packet)?;
        }
        Ok(indexes)
    }

    /// The index that each own block has in the running server, before and after.
    fn block_indexes(&self, stored: &SavedRegistries) -> Result<[Vec<i32>; 2], ContentError> {
        let of = |own: &[Frame]| -> Result<Vec<i32>, ContentError> {
            let names =
                last::<p::UpdateBlockTypes>(own)?.block_types.into_iter().flatten().map(|(_, block)| block.name);
            let index =
                |name: String| stored.blocks.index(&name).map_or_else(|| stored.intern(&stored.blocks, &name), Ok);
            names.map(|name| Ok(index(name.unwrap_or_default())? as i32)).collect()
        };
        Ok([of(&self.own[0])?, of(&self.own[1])?])
    }

    fn replace<P: Packet>(&mut self, packet: &P) -> Result<(), ContentError> {
        let new = split(&Frames::of(packet)?)?;
        let old = self.frames.iter_mut().rfind(|frame| frame.info() == P::INFO);
        if let (Some(old), Some(new)) = (old, new.into_iter().next()) {
            *old = new;
        }
        Ok(())
    }
}

/// Writes into `kept` whatever differs between `old` and `new`.
fn merge(kept: &mut Value, old: &Value, new: &Value, texts: &mut HashSet<String>) {
    match (kept, old, new) {
        _ if old == new => {}
        (Value::Object(kept), Value::Object(old), Value::Object(new)) => {
            kept.retain(|key, _| new.contains_key(key) || !old.contains_key(key));
            for (key, new) in new.iter().filter(|&(key, new)| old.get(key) != Some(new)) {
                merge(kept.entry(key).or_insert(Value::Null), old.get(key).unwrap_or(&Value::Null), new, texts);
            }
        }
        (kept, ..) => {
            collect_strings(new, texts);
            kept.clone_from(new);
        }
    }
}

/// Adds every string in `value` to `texts`.
fn collect_strings(value: &Value, texts: &mut HashSet<String>) {
    match value {
        Value::String(text) => _ = texts.insert(text.clone()),
        Value::Array(items) => items.iter().for_each(|item| collect_strings(item, texts)),
        Value::Object(members) => members.values().for_each(|member| collect_strings(member, texts)),
        _ => {}
    }
}

/// The interactions for a new item: the most common list among the recorded items with a block, or among those without
/// one. Clients crash on an item that has none.
fn usual_interactions(items: &[(String, p::ItemBase)], has_block: bool) -> Vec<(p::InteractionType, i32)> {
    let mut counts = BTreeMap::<Vec<(u8, i32)>, (bool, usize, &[_])>::new();
    for (_, item) in items {
        let list = item.interactions.as_deref().unwrap_or_default();
        let key = list.iter().map(|&(input, root)| (input as u8, root)).collect();
        let (is_alike, count, _) = counts.entry(key).or_insert((false, 0, list));
        if (item.block_id != 0) == has_block {
            (*is_alike, *count) = (true, *count + 1);
        }
    }
    counts
        .into_values()
        .max_by_key(|&(is_alike, count, _)| (is_alike, count))
        .map_or(Vec::new(), |(.., list)| list.to_vec())
}
