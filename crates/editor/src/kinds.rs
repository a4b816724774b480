//! The types of asset that the editor is offered, and their schemas.

use hylith_check::Schema;
use hylith_protocol::packets::AssetEditorEditorType::{self, JsonConfig, JsonSource, Text, Texture};
use hylith_protocol::packets::{AssetEditorAssetType, SchemaFile};
use serde_json::json;

#[derive(Debug, PartialEq)]
pub(crate) struct EditorAssetType {
    pub(crate) id: &'static str,
    /// The folder of a pack in and below which its files lie.
    pub(crate) folder: &'static str,
    pub(crate) extension: &'static str,
    editor: AssetEditorEditorType,
}

const fn json(id: &'static str, folder: &'static str) -> EditorAssetType {
    EditorAssetType { id, folder, extension: ".json", editor: JsonConfig }
}

const fn common(id: &'static str, extension: &'static str, editor: AssetEditorEditorType) -> EditorAssetType {
    EditorAssetType { id, folder: "Common", extension, editor }
}

/// Every type of asset that the editor is offered.
static KINDS: &[EditorAssetType] = &[
    json("Item", "Server/Item/Items"),
    json("BlockType", "Server/Item/Block/Blocks"),
    json("BlockBoundingBoxes", "Server/Item/Block/Hitboxes"),
    json("BlockSet", "Server/Item/Block/Sets"),
    json("BlockMigration", "Server/Item/Block/Migrations"),
    json("Fluid", "Server/Item/Block/Fluids"),
    json("ItemToolSpec", "Server/Item/Unarmed/Gathering"),
    json("Interaction", "Server/Item/Interactions"),
    json("RootInteraction", "Server/Item/RootInteractions"),
    json("ItemDropList", "Server/Drops"),
    json("Environment", "Server/Environments"),
    json("Weather", "Server/Weathers"),
    json("ModelAsset", "Server/Models"),
    json("EntityStatType", "Server/Entity/Stats"),
    json("EntityEffect", "Server/Entity/Effects"),
    json("MovementConfig", "Server/Entity/MovementConfig"),
    json("GameplayConfig", "Server/GameplayConfigs"),
    json("ResponseCurve", "Server/ResponseCurves"),
    json("NPCRole", "Server/NPC/Roles"),
    json("NPCGroup", "Server/NPC/Groups"),
    json("FlockAsset", "Server/NPC/Flocks"),
    json("WorldNPCSpawn", "Server/NPC/Spawn/World"),
    json("BeaconNPCSpawn", "Server/NPC/Spawn/Beacons"),
    json("SpawnMarker", "Server/NPC/Spawn/Markers"),
    json("SpawnSuppression", "Server/NPC/Spawn/Suppression"),
    json("CompanionBlockSpawner", "Server/NPC/Spawn/CompanionBlockSpawners"),
    EditorAssetType { id: "ServerLanguage", folder: "Server/Languages", extension: ".lang", editor: Text },
    common("Texture", ".png", Texture),
    common("Model", ".blockymodel", JsonSource),
    common("Animation", ".blockyanim", JsonSource),
    common("Sound", ".ogg", AssetEditorEditorType::None),
    common("UI", ".ui", Text),
    common("Language", ".lang", Text),
];

impl EditorAssetType {
    /// The type of the file at a path below a pack's root.
    pub(crate) fn of(path: &str) -> Option<&'static Self> {
        KINDS.iter().find(|kind| is_within(path, kind.folder) && path.ends_with(kind.extension))
    }

    pub(crate) fn named(id: &str) -> Option<&'static Self> {
        KINDS.iter().find(|kind| kind.id == id)
    }

    /// Whether a folder is in a type's folder, is that, or is on the way to it.
    pub(crate) fn allows_folder(path: &str) -> bool {
        KINDS.iter().any(|kind| path == kind.folder || is_within(path, kind.folder) || is_within(kind.folder, path))
    }

    /// Whether a file's name is an id, which must be the only one of this type in its pack.
    pub(crate) fn has_ids(&self) -> bool {
        self.editor == JsonConfig
    }

    pub(crate) fn is_json(&self) -> bool {
        matches!(self.editor, JsonConfig | JsonSource)
    }
}

pub(crate) fn is_within(path: &str, folder: &str) -> bool {
    path.strip_prefix(folder).is_some_and(|rest| rest.starts_with('/'))
}

/// A file's name without its folders and its extension.
pub(crate) fn id_of(path: &str) -> &str {
    let name = path.rsplit('/').next().unwrap_or(path);
    name.rsplit_once('.').map_or(name, |(id, _)| id)
}

pub(crate) fn types() -> Vec<AssetEditorAssetType> {
    let describe = |kind: &EditorAssetType| AssetEditorAssetType {
        id: Some(kind.id.into()),
        path: Some(kind.folder.into()),
        file_extension: Some(kind.extension.into()),
        editor_type: kind.editor,
        ..Default::default()
    };
    KINDS.iter().map(describe).collect()
}

/// The schemas of roles and spawn rules say what is read. That of any other type allows every key.
pub(crate) fn schemas() -> Vec<SchemaFile> {
    let exact = Schema::of_npcs();
    let describe = |kind: &EditorAssetType| {
        let permissive = || {
            json!({"$schema": "http://json-schema.org/draft-07/schema#", "type": "object",
                "properties": {"Parent": {"type": "string"}}, "additionalProperties": true})
        };
        let mut schema =
            exact.iter().find(|own| own.folder == kind.folder).map_or_else(permissive, |own| own.json.clone());
        schema["$id"] = format!("{}.json", kind.id).into();
        schema["title"] = kind.id.into();
        schema["hytale"] = json!({"path": &kind.folder["Server/".len()..], "extension": kind.extension});
        SchemaFile { content: Some(schema.to_string()) }
    };
    KINDS.iter().filter(|kind| kind.has_ids()).map(describe).collect()
}
