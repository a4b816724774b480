//! A chunk's entities, block entities and foreign components as documents, in whichever layout it has.

use std::collections::BTreeMap;

use bson::{Bson, Document, doc};
use hylith_voxel::{BlockPos, CELLS, HEIGHT, SECTIONS};

use super::extras::section_components;
use super::tree::{Doc, Value};
use super::{DecodeError, Extras, Limits, invalid};

/// The components of a column that this crate reads and writes itself.
const FORMAT_COMPONENTS: [&str; 8] = [
    "WorldChunk",
    "BlockChunk",
    "ChunkColumn",
    "HeightmapColumn",
    "EnvironmentChunk",
    "EntityChunk",
    "BlockComponentChunk",
    "BlockHealthChunk",
];

/// What lives in a chunk. An entity is a *holder*: `{"Components": {id: document}}`.
#[derive(Clone, Debug, Default, PartialEq)]
#[non_exhaustive]
pub struct Contents {
    /// The entities.
    pub entities: Vec<Document>,
    /// The block entities, by a position whose x and z are within the column, from 0 to 31.
    pub block_entities: BTreeMap<BlockPos, Document>,
}

/// Where one kind of holder is kept: the column's component, the sections' component, and the field in either.
struct HolderLocation {
    column: &'static str,
    section: &'static str,
    field: &'static str,
    empty: fn() -> Bson,
}

/// Where entities are stored.
const ENTITIES: HolderLocation =
    HolderLocation { column: "EntityChunk", section: "Entity", field: "Entities", empty: || Bson::Array(Vec::new()) };
/// Where block entities are stored.
const BLOCK_ENTITIES: HolderLocation = HolderLocation {
    column: "BlockComponentChunk",
    section: "BlockComponent",
    field: "BlockComponents",
    empty: || doc! {}.into(),
};

impl Extras {
    /// Returns the entities and block entities. It fails for a chunk that could not take them back, even if it has none.
    pub fn contents(&self) -> Result<Contents, DecodeError> {
        if self.entity_count() + self.block_entity_count() == 0 && !self.stored_parts().has_malformed_value {
            return Ok(Contents::default());
        }
        Ok(take_contents(child(&mut self.document()?, "Components")))
    }

    /// Replaces the entities and block entities. They go where the chunk's layout keeps them.
    pub fn set_contents(&mut self, contents: Contents) -> Result<(), DecodeError> {
        let mut skeleton = self.skeleton()?;
        drop_holders(&mut skeleton);
        let mut root = to_document(&skeleton)?;
        let components = child(&mut root, "Components");
        take_contents(components);
        let [entities_in_sections, block_entities_in_sections] = [ENTITIES, BLOCK_ENTITIES].map(|kind| {
            sections(components).any(|(_, parts)| parts.contains_key(kind.section))
                || self.stored_parts().has_separate_heightmap && !components.contains_key(kind.column)
        });
        for entity in contents.entities {
            let section =
                if entities_in_sections { Some(height(&entity).clamp(0, HEIGHT - 1) as usize / 32) } else { None };
            if let Bson::Array(list) = ENTITIES.place(components, section) {
                list.push(entity.into());
            }
        }
        for (pos, holder) in contents.block_entities.into_iter().filter(|(pos, _)| (0..HEIGHT).contains(&pos.y)) {
            let section = if block_entities_in_sections { Some(pos.y as usize / 32) } else { None };
            let key = pos.cell().index() + if section.is_some() { 0 } else { pos.y as usize / 32 * CELLS };
            if let Bson::Document(map) = BLOCK_ENTITIES.place(components, section) {
                map.insert(key.to_string(), holder);
            }
        }
        self.set_document(&root)
    }

    /// Returns the column's components that are not part of the chunk format, such as a plugin's, by id.
    pub fn components(&self) -> Result<Document, DecodeError> {
        let all = std::mem::take(child(&mut self.document()?, "Components"));
        Ok(all.into_iter().filter(|(id, _)| !FORMAT_COMPONENTS.contains(&id.as_str())).collect())
    }

    /// Replaces what [`Extras::components`] gives.
    pub fn set_components(&mut self, foreign: Document) -> Result<(), DecodeError> {
        if let Some(id) = foreign.keys().find(|id| FORMAT_COMPONENTS.contains(&id.as_str())) {
            return Err(invalid(format_args!("the component id {id} belongs to the chunk format")));
        }
        let mut root = self.document()?;
        let components = child(&mut root, "Components");
        let kept = std::mem::take(components).into_iter();
        *components =
            kept.filter(|(id, _)| FORMAT_COMPONENTS.contains(&id.as_str()) || foreign.contains_key(id)).collect();
        components.extend(foreign);
        self.set_document(&root)
    }

    fn document(&self) -> Result<Document, DecodeError> {
        to_document(&self.skeleton()?)
    }

    fn skeleton(&self) -> Result<Doc<'_>, DecodeError> {
        let skeleton = self.stored_parts().skeleton();
        if self.stored_parts().has_malformed_value
            && let Some(key) = skeleton.malformed_key()
        {
            return Err(invalid(format_args!("BSON: the value of {key:?} is malformed")));
        }
        Ok(skeleton)
    }

    fn set_document(&mut self, root: &Document) -> Result<(), DecodeError> {
        *self = Self::new(Doc::parse(&root.to_vec().map_err(invalid)?, Limits::JOURNAL)?, self.stored_parts().clone());
        Ok(())
    }
}

impl HolderLocation {
    /// The list or map in the column or in one section, which is added if there is none. In a section the field is
    /// found by its shape, since its name there is not confirmed.
    fn place<'a>(&self, components: &'a mut Document, section: Option<usize>) -> &'a mut Bson {
        let component = match section {
            Some(y) => child(child(section_holder(components, y), "Components"), self.section),
            None => child(components, self.column),
        };
        let empty = (self.empty)();
        let field = component
            .iter()
            .find(|(_, value)| value.element_type() == empty.element_type())
            .map(|(name, _)| name.clone());
        let field = field.unwrap_or_else(|| {
            component.insert(self.field, empty);
            self.field.into()
        });
        component.entry(field).or_insert(Bson::Null)
    }
}

fn to_document(skeleton: &Doc<'_>) -> Result<Document, DecodeError> {
    Document::from_reader(&skeleton.to_bytes()[..]).map_err(invalid)
}

/// Removes holders that [`take_contents`] would take, while they are still bytes. Making documents of them only to
/// throw those away would be most of the cost of replacing a column's contents.
fn drop_holders(root: &mut Doc<'_>) {
    let is_holder = |value: &Value<'_>| matches!(value, Value::Doc(_));
    let drop_in = |parts: &mut Doc<'_>, [entities, block_entities]: [&str; 2], cells: usize| {
        if let Ok(Some(component)) = parts.doc(entities) {
            for (_, field) in &mut component.0 {
                // The keys of an array are its indexes, so one that has other values too is left whole.
                if let Value::Array(list) = field
                    && list.0.iter().all(|(_, item)| is_holder(item))
                {
                    list.0.clear();
                }
            }
        }
        if let Ok(Some(component)) = parts.doc(block_entities) {
            for (_, field) in &mut component.0 {
                if let Value::Doc(map) = field {
                    map.0.retain(|(key, value)| !is_holder(value) || !key.parse().is_ok_and(|at: usize| at < cells));
                }
            }
        }
    };
    let Ok(Some(components)) = root.doc("Components") else { return };
    drop_in(components, [ENTITIES.column, BLOCK_ENTITIES.column], SECTIONS * CELLS);
    for (y, parts) in section_components(components) {
        if y < SECTIONS {
            drop_in(parts, [ENTITIES.section, BLOCK_ENTITIES.section], CELLS);
        }
    }
}

/// Moves every holder out of the column and its sections. What has another shape stays.
fn take_contents(components: &mut Document) -> Contents {
    let mut contents = Contents::default();
    let mut take = |parts: &mut Document, [entities, block_entities]: [&str; 2], base: usize, cells: usize| {
        for (_, field) in parts.get_document_mut(entities).into_iter().flat_map(Document::iter_mut) {
            let holders = field
                .as_array_mut()
                .into_iter()
                .flat_map(|list| list.extract_if(.., |item| item.as_document().is_some()));
            contents.entities.extend(holders.filter_map(|mut holder| holder.as_document_mut().map(std::mem::take)));
        }
        let maps = parts.get_document_mut(block_entities).into_iter().flat_map(Document::iter_mut);
        for map in maps.filter_map(|(_, field)| field.as_document_mut()) {
            for (key, value) in std::mem::take(map) {
                match (key.parse::<usize>().ok().filter(|&index| index < cells), value) {
                    (Some(index), Bson::Document(holder)) => {
                        let place = (base + index) as i32;
                        contents.block_entities.insert(BlockPos::new(place & 31, place >> 10, place >> 5 & 31), holder);
                    }
                    (_, value) => _ = map.insert(key, value),
                }
            }
        }
    };
    take(components, [ENTITIES.column, BLOCK_ENTITIES.column], 0, SECTIONS * CELLS);
    sections(components)
        .for_each(|(y, parts)| take(parts, [ENTITIES.section, BLOCK_ENTITIES.section], y * CELLS, CELLS));
    contents
}

fn sections(components: &mut Document) -> impl Iterator<Item = (usize, &mut Document)> {
    let holders = components.get_document_mut("ChunkColumn").and_then(|column| column.get_array_mut("Sections"));
    let holders = holders.into_iter().flatten().take(SECTIONS).enumerate();
    holders.filter_map(|(y, holder)| Some((y, holder.as_document_mut()?.get_document_mut("Components").ok()?)))
}

fn section_holder(components: &mut Document, y: usize) -> &mut Document {
    let holders = child(components, "ChunkColumn").entry("Sections").or_insert(Bson::Array(Vec::new()));
    match holders {
        Bson::Array(holders) => {
            holders.resize(holders.len().max(SECTIONS), Bson::Null);
            as_document(&mut holders[y])
        }
        other => as_document(other),
    }
}

/// The document under `key`, which replaces anything else that is there.
fn child<'a>(parent: &'a mut Document, key: &str) -> &'a mut Document {
    as_document(parent.entry(key).or_insert(Bson::Null))
}

fn as_document(value: &mut Bson) -> &mut Document {
    match value {
        Bson::Document(document) => document,
        other => {
            *other = doc! {}.into();
            as_document(other)
        }
    }
}

fn height(entity: &Document) -> i32 {
    let position =
        ["Components", "Transform", "Position"].into_iter().try_fold(entity, |parent, key| parent.get_document(key));
    position.and_then(|position| position.get_f64("Y")).unwrap_or(0.0) as i32
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::{Chunk, InternedNames};

    fn contents() -> Contents {
        let entity = |y| doc! {"Components": {"Transform": {"Position": {"Y": y}}, "Pet": {}}};
        let chest = (BlockPos::new(3, 70, 31), doc! {"Components": {"Chest": {"Slots": 9}}});
        Contents { entities: vec![entity(-5.0), entity(100.0)], block_entities: [chest].into() }
    }

    /// Saves a chunk, and gives its components and what is loaded from them.
    fn round_trip(chunk: &Chunk) -> (Document, Chunk) {
        let names = InternedNames::new();
        let bytes = chunk.to_document(&names).unwrap();
        let mut root = Document::from_reader(&bytes[..]).unwrap();
        (child(&mut root, "Components").clone(), Chunk::from_document(&bytes, &names).unwrap())
    }

    #[test]
    fn a_new_chunk_keeps_its_contents_in_the_column() {
        let mut chunk = Chunk::from(hylith_voxel::Column::new());
        chunk.extras.set_contents(contents()).unwrap();
        chunk.extras.set_components(doc! {"Claim": {"Owner": "Ada"}}).unwrap();
        assert!(chunk.extras.set_components(doc! {"BlockChunk": {}}).is_err());
        let (mut stored, loaded) = round_trip(&chunk);
        assert_eq!(child(&mut stored, "EntityChunk").get_array("Entities").unwrap().len(), 2);
        assert!(child(child(&mut stored, "BlockComponentChunk"), "BlockComponents").contains_key("72675"));
        assert_eq!(
            (loaded.extras.contents().unwrap(), loaded.extras.components().unwrap()),
            (contents(), doc! {"Claim": {"Owner": "Ada"}})
        );
    }

    #[test]
    fn a_chunk_in_the_section_layout_keeps_them_in_its_sections_under_their_own_names() {
        let (mut stored, _) = round_trip(&hylith_voxel::Column::new().into());
        let parts = child(section_holder(&mut stored, 3), "Components");
        parts.extend(doc! {"Entity": {"Version": 1, "Holders": []}, "BlockComponent": {"Map": {}}});
        let mut chunk =
            Chunk::from_document(&doc! {"Components": stored}.to_vec().unwrap(), &InternedNames::new()).unwrap();
        chunk.extras.set_contents(contents()).unwrap();
        let (mut stored, loaded) = round_trip(&chunk);
        let mut part = |y, id| child(child(section_holder(&mut stored, y), "Components"), id).clone();
        assert_eq!(part(3, "Entity"), doc! {"Version": 1, "Holders": [&contents().entities[1]]});
        assert!(part(2, "BlockComponent").get_document("BlockComponents").unwrap().contains_key("7139"));
        assert_eq!(loaded.extras.contents().unwrap(), contents());
    }
}
