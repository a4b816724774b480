//! JSON Schemas for editors. The decoders describe themselves, so these say what is really read.

use serde_json::{Value, json};

use hylith_content::BlockSet;
use hylith_content::reading::AssetKind;

/// The JSON Schema of one type of asset.
#[derive(Debug, Clone)]
#[non_exhaustive]
pub struct Schema {
    /// A name that suits a file, such as `world-spawn`.
    pub name: String,
    /// The folder of a pack in and below which such assets lie, such as `Server/NPC/Spawn/World`.
    pub folder: String,
    /// The schema, in draft 7. It allows what both vanilla and Hylith load.
    pub json: Value,
}

impl Schema {
    /// The schemas of roles, spawn rules and the types that they lean on.
    pub fn all() -> Vec<Self> {
        let mut described = hylith_npc_assets::schemas();
        described.push((AssetKind::BLOCK_SET, BlockSet::schema()));
        described.into_iter().map(|(kind, body)| Self::new(kind, body)).collect()
    }

    fn new(kind: AssetKind, body: Value) -> Self {
        let mut json =
            json!({"$schema": "http://json-schema.org/draft-07/schema#", "title": format!("Hytale {}", kind.name)});
        if let (Value::Object(head), Value::Object(body)) = (&mut json, body) {
            head.extend(body);
        }
        Self { name: kind.name.to_lowercase().replace(' ', "-"), folder: format!("Server/{}", kind.folder), json }
    }
}
