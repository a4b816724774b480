//! The types of asset that only roles refer to, or that they refer to by id alone.

use hylith_content::reading::AssetKind;

/// The files that say how roles regard one another.
pub const ATTITUDE_GROUP: AssetKind = AssetKind { name: "attitude group", folder: "NPC/Attitude/Roles" };
/// The files that say how roles regard items.
pub const ITEM_ATTITUDE_GROUP: AssetKind = AssetKind { name: "item attitude group", folder: "NPC/Attitude/Items" };
/// The files that a role's `CombatConfig` names.
pub const COMBAT_CONFIG: AssetKind = AssetKind { name: "combat config", folder: "NPC/Balancing" };
/// The conditions that evaluators name.
pub const CONDITION: AssetKind = AssetKind { name: "condition", folder: "NPC/DecisionMaking/Conditions" };
/// The options that combat evaluators name.
pub const COMBAT_ACTION: AssetKind = AssetKind { name: "combat action", folder: "NPC/DecisionMaking/CombatActions" };
/// Root interactions.
pub const ROOT: AssetKind = AssetKind { name: "root interaction", folder: "Item/RootInteractions" };
/// Items.
pub const ITEM: AssetKind = AssetKind { name: "item or block", folder: "Item/Items" };
/// Entity effects.
pub const EFFECT: AssetKind = AssetKind { name: "entity effect", folder: "Entity/Effects" };
/// Stats.
pub const STAT: AssetKind = AssetKind { name: "stat", folder: "Entity/Stats" };
/// Drop lists.
pub const DROP_LIST: AssetKind = AssetKind { name: "drop list", folder: "Drops" };
