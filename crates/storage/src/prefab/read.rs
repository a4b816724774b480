//! From a file's text to a prefab.

use std::borrow::Cow;

use glam::IVec3;
use hylith_voxel::{Block, BlockId, Cell, Filler, Fluid, FluidId, Region, Rotation, Volume};
use rustc_hash::FxHashMap;
use serde::{Deserialize, Deserializer, de};
use serde_json::{Map, Value};

use super::{EMPTY, Prefab, PrefabError, VERSION, invalid, too_large};
use crate::{NameError, Names, json_to_bson};

/// How far from 0 a coordinate may be.
const MAX_COORDINATE: i32 = 30_000_000;
/// The most different block names, or fluid names, in a file. Each unknown one uses up a placeholder.
const MAX_NAMES: usize = 4096;
/// The longest name of a block or a fluid.
const MAX_NAME_BYTES: usize = 256;
/// The optional keys of a file, which are refused in the wrong letter case.
const KEYS: &str = "version blockIdVersion anchorX anchorY anchorZ blocks fluids entities \
                    rotation filler support components level";

#[derive(Deserialize)]
#[serde(rename_all = "camelCase", expecting = "a prefab, in { and }")]
struct File<'a> {
    #[serde(default, deserialize_with = "optional")]
    version: Option<u32>,
    #[serde(default, deserialize_with = "optional")]
    block_id_version: Option<u32>,
    #[serde(default, deserialize_with = "optional")]
    anchor_x: Option<i32>,
    #[serde(default, deserialize_with = "optional")]
    anchor_y: Option<i32>,
    #[serde(default, deserialize_with = "optional")]
    anchor_z: Option<i32>,
    #[serde(borrow)]
    blocks: Option<Vec<Entry<'a>>>,
    #[serde(borrow)]
    fluids: Option<Vec<Entry<'a>>>,
    entities: Option<Vec<Map<String, Value>>>,
    #[serde(flatten)]
    rest: Map<String, Value>,
}

#[derive(Deserialize)]
#[serde(expecting = "a block or a fluid, in { and }")]
struct Entry<'a> {
    #[serde(deserialize_with = "whole")]
    x: i32,
    #[serde(deserialize_with = "whole")]
    y: i32,
    #[serde(deserialize_with = "whole")]
    z: i32,
    #[serde(borrow)]
    name: Cow<'a, str>,
    #[serde(default, deserialize_with = "optional")]
    rotation: Option<u8>,
    #[serde(default, deserialize_with = "optional")]
    filler: Option<u16>,
    #[serde(default, deserialize_with = "optional")]
    support: Option<u8>,
    #[serde(default, deserialize_with = "optional")]
    level: Option<u8>,
    #[serde(flatten)]
    rest: Map<String, Value>,
}

impl Prefab {
    /// Reads the content of a `.prefab.json` of any version up to 8. A name that `names` lacks gets a placeholder.
    pub fn from_json(bytes: &[u8], names: &dyn Names) -> Result<Self, PrefabError> {
        if bytes.len() > Self::MAX_BYTES {
            return Err(too_large());
        }
        let text = hylith_text::decode(bytes).map_err(invalid)?;
        let file: File<'_> = serde_json::from_str(&text).map_err(invalid)?;
        if let Some(version) = file.version.filter(|&version| version > VERSION) {
            return Err(invalid(format_args!("`version` is {version}, and the newest that is known is {VERSION}")));
        }
        check_case(&file.rest).map_err(invalid)?;
        let blocks = file.blocks.ok_or_else(|| invalid("it has no `blocks`"))?;
        let (fluids, entities) = (file.fluids.unwrap_or_default(), file.entities.unwrap_or_default());
        let anchor = IVec3::from([file.anchor_x, file.anchor_y, file.anchor_z].map(Option::unwrap_or_default));
        let cells = blocks.iter().chain(&fluids).map(|entry| Region::new(entry.pos(), entry.pos()));
        let region = cells.reduce(Region::union).unwrap_or(Region::new(anchor, anchor));
        let allowed = Region::new(IVec3::splat(-MAX_COORDINATE), IVec3::splat(MAX_COORDINATE));
        if ![anchor, region.min(), region.max()].into_iter().all(|pos| allowed.contains(pos)) {
            return Err(invalid(format_args!("a coordinate may be at most {MAX_COORDINATE} from 0")));
        }
        if entities.len().max(blocks.iter().filter(|entry| entry.rest.contains_key("components")).count())
            > Self::MAX_ENTITIES
        {
            return Err(invalid(format_args!("it has more than {} entities or block entities", Self::MAX_ENTITIES)));
        }

        if let Some(index) = entities.iter().position(|entity| !has_numbers(entity)) {
            return Err(invalid(format_args!(
                "`entities[{index}]`: `X`, `Y` and `Z` of its `Position` must be numbers"
            )));
        }

        let mut prefab = Self { anchor, ..Self::new(Volume::new(region).map_err(invalid)?) };
        let holder = |entity| json_to_bson(&Value::Object(entity)).as_document().cloned();
        prefab.entities = entities.into_iter().filter_map(holder).collect();
        let migration_count = file.block_id_version.unwrap_or(8);
        (prefab.unknown_keys.top, prefab.unknown_keys.block_id_version) = (file.rest, Some(migration_count));
        let mut known = FxHashMap::default();
        for (index, entry) in blocks.into_iter().enumerate() {
            let id =
                |name: &str| intern(&mut known, name, |name| names.block_id(&names.migrate(name, migration_count)));
            prefab.add_block(entry, id).map_err(|problem| invalid(format_args!("`blocks[{index}]`: {problem}")))?;
        }
        let mut known = FxHashMap::default();
        for (index, entry) in fluids.into_iter().enumerate() {
            let id = |name: &str| intern(&mut known, name, |name| names.fluid_id(name));
            prefab.add_fluid(entry, id).map_err(|problem| invalid(format_args!("`fluids[{index}]`: {problem}")))?;
        }
        Ok(prefab)
    }

    fn add_block(&mut self, mut entry: Entry<'_>, id: impl FnOnce(&str) -> Outcome<BlockId>) -> Outcome<()> {
        check_case(&entry.rest)?;
        let pos = entry.pos();
        if entry.name.contains('|') {
            entry.take_suffixes()?;
        }
        if entry.name == "Editor_Anchor" {
            self.anchor = pos;
        }
        let is_air = [EMPTY, "Editor_Empty", "Editor_Anchor"].contains(&&*entry.name);
        let mut cell = self.cells.get(pos);
        cell.block = Some(Block {
            id: if is_air { BlockId::EMPTY } else { id(&entry.name)? },
            rotation: Rotation::from_index(entry.rotation.unwrap_or(0)).ok_or("`rotation` is from 0 to 63")?,
            filler: Filler::from_bits(entry.filler.unwrap_or(0)).ok_or("`filler` is from 0 to 32767")?,
        });
        cell.support = entry.support.unwrap_or(0);
        if cell.support > 15 {
            return Err("`support` is from 0 to 15".into());
        }
        if let Some(holder) = entry.rest.shift_remove("components").filter(|holder| !holder.is_null()) {
            let holder = json_to_bson(&holder).as_document().cloned().ok_or("`components` must be an object")?;
            self.block_entities.insert(pos.into(), holder);
        }
        if !entry.rest.is_empty() {
            self.unknown_keys.blocks.insert(pos.into(), entry.rest);
        }
        self.put(pos, cell)
    }

    fn add_fluid(&mut self, entry: Entry<'_>, id: impl FnOnce(&str) -> Outcome<FluidId>) -> Outcome<()> {
        check_case(&entry.rest)?;
        let (pos, id) = (entry.pos(), if entry.name == EMPTY { FluidId::EMPTY } else { id(&entry.name)? });
        let level = entry.level.unwrap_or(1);
        if level > 15 {
            return Err("`level` is from 0 to 15".into());
        }
        let mut cell = self.cells.get(pos);
        cell.fluid = Some(Fluid::new(id, level));
        if !entry.rest.is_empty() {
            self.unknown_keys.fluids.insert(pos.into(), entry.rest);
        }
        self.put(pos, cell)
    }

    fn put(&mut self, pos: IVec3, cell: Cell) -> Outcome<()> {
        self.cells.set(pos, cell).map_err(|error| error.to_string())
    }
}

type Outcome<T> = Result<T, String>;

impl Entry<'_> {
    fn pos(&self) -> IVec3 {
        IVec3::new(self.x, self.y, self.z)
    }

    /// Moves what older files append to a name into its own keys. A suffix of another kind stays in the name.
    fn take_suffixes(&mut self) -> Outcome<()> {
        let (mut kept, mut turns) = (Vec::new(), [0; 3]);
        for part in self.name.split('|') {
            let (key, value) = part.split_once('=').unwrap_or_default();
            let unfit = || format!("the name's suffix {part:.60} has a value that is not known");
            if let Some(axis) = ["Yaw", "Pitch", "Roll"].iter().position(|&axis| axis == key) {
                let quarters = [["None", "0"], ["Ninety", "90"], ["OneEighty", "180"], ["TwoSeventy", "270"]];
                turns[axis] = quarters.iter().position(|words| words.contains(&value)).ok_or_else(unfit)? as u8;
                self.rotation = Some(Rotation::new(turns[0], turns[1], turns[2]).index());
            } else if key == "Filler" {
                let offset: Option<Vec<i32>> = value.split(',').map(|number| number.trim().parse().ok()).collect();
                let offset = offset.and_then(|offset| <[i32; 3]>::try_from(offset).ok());
                let filler = offset.and_then(|offset| Filler::from_offset(offset.into())).map(Filler::bits);
                self.filler = Some(filler.or(value.parse().ok()).ok_or_else(unfit)?);
            } else if key == "Support" {
                self.support = Some(value.parse().map_err(|_| unfit())?);
            } else {
                kept.push(part);
            }
        }
        self.name = kept.join("|").into();
        Ok(())
    }
}

fn intern<T: Copy>(
    known: &mut FxHashMap<String, T>,
    name: &str,
    id: impl FnOnce(&str) -> Result<T, NameError>,
) -> Outcome<T> {
    match known.get(name) {
        Some(&id) => Ok(id),
        None if known.len() == MAX_NAMES => Err(format!("there are more than {MAX_NAMES} different names")),
        None if name.is_empty() || name.len() > MAX_NAME_BYTES || name.trim() != name => {
            Err(format!("`name` has from 1 to {MAX_NAME_BYTES} bytes, with no space at either end"))
        }
        None => Ok(*known.entry(name.into()).or_insert(id(name).map_err(|error| error.to_string())?)),
    }
}

/// Refuses a key that differs from a known one only in its letter case, since it would silently do nothing.
fn check_case(rest: &Map<String, Value>) -> Outcome<()> {
    let meant = |key: &String| KEYS.split(' ').find(|known| known != key && known.eq_ignore_ascii_case(key));
    match rest.keys().find_map(|key| Some((key, meant(key)?))) {
        Some((key, known)) => Err(format!("`{key}` is in the wrong letter case; write `{known}`")),
        None => Ok(()),
    }
}

/// A whole number, which a script may have written as `3.0`.
fn whole<'de, D: Deserializer<'de>, T: TryFrom<i64>>(from: D) -> Result<T, D::Error> {
    optional(from)?.ok_or_else(|| de::Error::custom("expected a whole number, but found null"))
}

fn optional<'de, D: Deserializer<'de>, T: TryFrom<i64>>(from: D) -> Result<Option<T>, D::Error> {
    let fit = |number: f64| match T::try_from(number as i64) {
        Ok(whole) if number.fract() == 0.0 => Ok(whole),
        _ => Err(de::Error::custom(format_args!("{number:?} is not a whole number within this key's range"))),
    };
    Option::deserialize(from)?.map(fit).transpose()
}

/// Whether each coordinate that an entity has is a number.
fn has_numbers(entity: &Map<String, Value>) -> bool {
    let position = entity.get("Components").and_then(|parts| parts["Transform"]["Position"].as_object());
    position.is_none_or(|position| ["X", "Y", "Z"].iter().filter_map(|&axis| position.get(axis)).all(Value::is_number))
}
