//! Some items of one kind.

use bson::{Bson, Document, doc};
use hylith_content::{Content, ItemType};
use hylith_ecs::CodecError;
use hylith_protocol::packets::ItemWithAllMetadata;
use hylith_storage::{bson_to_json, json_to_bson};
use serde_json::Value;

const METADATA: &str = "Metadata";

/// Some items of one kind. Whatever else its stored form holds goes with it wherever it is moved.
#[derive(Clone, Debug, PartialEq)]
#[non_exhaustive]
pub struct Stack {
    /// The item's id.
    pub id: String,
    /// How many there are.
    pub quantity: i32,
    /// How much use is left in it.
    pub durability: f64,
    /// How much use it had when new, or 0 if it does not wear.
    pub max_durability: f64,
    /// The other keys of its stored form.
    rest: Document,
}

impl Stack {
    /// New items.
    pub fn new(item: &ItemType, quantity: i32) -> Self {
        let (durability, max_durability) = (item.max_durability, item.max_durability);
        Self { id: item.name.clone(), quantity, durability, max_durability, rest: Document::new() }
    }

    /// Items that do not wear, by an id that no pack need have.
    pub fn named(id: impl Into<String>, quantity: i32) -> Self {
        Self { id: id.into(), quantity, durability: 0.0, max_durability: 0.0, rest: Document::new() }
    }

    /// What plugins and tools have noted on it.
    pub fn metadata(&self) -> Option<Value> {
        self.rest.get(METADATA).filter(|metadata| metadata.as_document().is_some()).map(bson_to_json)
    }

    /// Replaces its metadata, which must be an object.
    pub fn set_metadata(&mut self, metadata: &Value) {
        self.rest.insert(METADATA, json_to_bson(metadata));
    }

    /// Whether it has worn out.
    pub fn is_broken(&self) -> bool {
        self.max_durability > 0.0 && self.durability <= 0.0
    }

    /// Takes some durability, if it wears.
    pub fn wear(&mut self, loss: f64) {
        self.durability = (self.durability - loss).max(0.0);
    }

    /// Whether the two differ in nothing but their number. A key that is `false` is as good as an absent one.
    pub fn is_like(&self, other: &Self) -> bool {
        let covers = |a: &Self, b: &Self| {
            a.rest.iter().all(|(key, value)| b.rest.get(key).unwrap_or(&Bson::Boolean(false)) == value)
        };
        (&self.id, self.durability, self.max_durability) == (&other.id, other.durability, other.max_durability)
            && covers(self, other)
            && covers(other, self)
    }

    /// Another number of the same items.
    #[must_use]
    pub fn with_quantity(&self, quantity: i32) -> Self {
        Self { quantity, ..self.clone() }
    }

    /// Its form for clients, if they know the item.
    pub fn packet(&self, content: &Content) -> Option<ItemWithAllMetadata> {
        Some(ItemWithAllMetadata {
            item_id: content.item_name(&self.id)?.into(),
            quantity: self.quantity,
            durability: self.durability,
            max_durability: self.max_durability,
            quality: 0,
            override_dropped_item_animation: self.rest.get_bool("OverrideDroppedItemAnimation").unwrap_or(false),
            metadata: self.metadata().map(|metadata| metadata.to_string()),
        })
    }

    /// Reads the stored form.
    pub fn read(document: &Document) -> Result<Self, CodecError> {
        let mut rest = document.clone();
        let mut number = |key, absent| match rest.remove(key).map(bson::deserialize_from_bson::<f64>).transpose()? {
            Some(number) if !number.is_finite() => Err(CodecError::from(format!("`{key}` is not a number"))),
            number => Ok(number.unwrap_or(absent)),
        };
        let (quantity, durability) = (number("Quantity", 1.0)? as i32, number("Durability", 0.0)?);
        let max_durability = number("MaxDurability", 0.0)?;
        rest.remove("Id");
        Ok(Self { id: document.get_str("Id")?.into(), quantity, durability, max_durability, rest })
    }

    /// Its stored form.
    pub fn document(&self) -> Document {
        let Self { id, quantity, durability, max_durability, rest } = self;
        let mut document =
            doc! {"Id": id, "Quantity": quantity, "Durability": durability, "MaxDurability": max_durability};
        document.extend(rest.clone());
        document
    }
}
