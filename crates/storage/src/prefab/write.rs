//! From a prefab to a file's text.

use bson::{Bson, Document};
use glam::IVec3;
use hylith_voxel::{BlockId, Cell, FluidId};
use serde_json::{Map, Value, json};

use super::{EMPTY, Prefab, PrefabError, RECENT_BLOCK_IDS, VERSION, invalid, too_large};
use crate::{Names, bson_to_json};

impl Prefab {
    /// Writes the content of a `.prefab.json` of version 8, with a line for each block, fluid and entity.
    pub fn to_json(&self, names: &dyn Names) -> Result<String, PrefabError> {
        let block_ids = match (self.unknown_keys.block_id_version, names.migration_count()) {
            (Some(read), count) => read.max(count),
            (None, 0) => RECENT_BLOCK_IDS,
            (None, count) => count,
        };
        let IVec3 { x, y, z } = self.anchor;
        let head = json!({"version": VERSION, "blockIdVersion": block_ids, "anchorX": x, "anchorY": y, "anchorZ": z});
        let mut text = String::from("{");
        for (key, value) in head.as_object().into_iter().flatten().chain(&self.unknown_keys.top) {
            text += &format!("\n  {}: {value},", json!(key));
        }
        let cells = || self.cells.iter();
        list(&mut text, "blocks", cells().filter_map(|(pos, cell)| self.block(pos, cell, names).transpose()))?;
        list(&mut text, "fluids", cells().filter_map(|(pos, cell)| self.fluid(pos, cell, names).transpose()))?;
        list(&mut text, "entities", self.entities.iter().map(|entity| Ok(holder(entity))))?;
        text.pop();
        text += "\n}\n";
        if text.len() > Self::MAX_BYTES { Err(too_large()) } else { Ok(text) }
    }

    fn block(&self, pos: IVec3, cell: Cell, names: &dyn Names) -> Result<Option<Value>, PrefabError> {
        let Some(block) = cell.block else { return Ok(None) };
        let mut entry =
            entry(pos, if block.id == BlockId::EMPTY { Some(EMPTY.into()) } else { names.block_name(block.id) })?;
        let numbers = [
            ("support", cell.support.into()),
            ("filler", block.filler.bits()),
            ("rotation", block.rotation.index().into()),
        ];
        entry.extend(
            numbers.into_iter().filter(|&(_, value)| value != 0).map(|(key, value)| (key.into(), value.into())),
        );
        entry.extend(self.block_entities.get(&pos.into()).map(|entity| ("components".into(), holder(entity))));
        entry.extend(self.unknown_keys.blocks.get(&pos.into()).cloned().unwrap_or_default());
        Ok(Some(entry.into()))
    }

    fn fluid(&self, pos: IVec3, cell: Cell, names: &dyn Names) -> Result<Option<Value>, PrefabError> {
        let Some(fluid) = cell.fluid else { return Ok(None) };
        let mut entry =
            entry(pos, if fluid.id == FluidId::EMPTY { Some(EMPTY.into()) } else { names.fluid_name(fluid.id) })?;
        entry.insert("level".into(), fluid.level.into());
        entry.extend(self.unknown_keys.fluids.get(&pos.into()).cloned().unwrap_or_default());
        Ok(Some(entry.into()))
    }
}

fn entry(pos: IVec3, name: Option<std::borrow::Cow<'_, str>>) -> Result<Map<String, Value>, PrefabError> {
    let name = name.ok_or_else(|| invalid(format_args!("what is at {pos} has no name")))?;
    let members = [("x", pos.x.into()), ("y", pos.y.into()), ("z", pos.z.into()), ("name", name.into())];
    Ok(members.into_iter().map(|(key, value)| (key.into(), value)).collect())
}

fn holder(document: &Document) -> Value {
    bson_to_json(&Bson::Document(document.clone()))
}

fn list(
    text: &mut String,
    key: &str,
    entries: impl Iterator<Item = Result<Value, PrefabError>>,
) -> Result<(), PrefabError> {
    *text += &format!("\n  \"{key}\": [");
    for (index, entry) in entries.enumerate() {
        *text += &format!("{}\n    {}", if index == 0 { "" } else { "," }, entry?);
        if text.len() > Prefab::MAX_BYTES {
            return Err(too_large());
        }
    }
    *text += "\n  ],";
    Ok(())
}
