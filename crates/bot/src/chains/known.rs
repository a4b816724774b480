//! What a client has been told that its chains depend on.

use std::sync::Arc;

use hylith_protocol::AnyPacket;
use hylith_protocol::packets::*;
use rustc_hash::{FxHashMap, FxHashSet};

use super::compile::{Operation, compile};
use crate::inventory::{HOTBAR, Inventory, TOOLS, UTILITY};

/// The index of the root for each type of chain.
pub(super) type Roots = Vec<(InteractionType, i32)>;

#[derive(Default)]
pub(crate) struct Known {
    pub(super) interactions: FxHashMap<i32, Interaction>,
    roots: FxHashMap<i32, RootInteraction>,
    /// Each root is compiled when it is first run.
    compiled: FxHashMap<i32, Arc<[Operation]>>,
    unarmed: Roots,
    items: FxHashMap<String, KnownItem>,
    pub(crate) blocks: FxHashMap<u32, KnownBlock>,
    pub(super) projectiles: FxHashMap<String, ProjectileConfig>,
    /// The roots that other entities have, by network id.
    pub(super) entity_roots: FxHashMap<i32, Roots>,
    pub(super) game_mode: GameMode,
    /// The player's own stats, by index.
    pub(super) stats: FxHashMap<i32, KnownStat>,
    /// The modifiers of each of those, by their keys.
    modifiers: FxHashMap<i32, FxHashMap<String, Modifier>>,
    /// The indexes of the effects that the player is under.
    pub(super) effects: FxHashSet<i32>,
}

struct KnownItem {
    roots: Roots,
    variables: Vec<(String, i32)>,
    /// Whether the left hand's item acts for the secondary button while this one is held.
    leaves_secondary: bool,
}

pub(crate) struct KnownBlock {
    pub(super) roots: Roots,
    pub(super) item: Option<String>,
    pub(crate) is_solid: bool,
}

#[derive(Clone, Copy, Default)]
pub(super) struct KnownStat {
    pub(super) value: f32,
    pub(super) min: f32,
    pub(super) max: f32,
    /// The maximum of its asset, without the modifiers, which are taken to be flat amounts.
    own_max: f32,
}

pub(super) fn find(roots: &[(InteractionType, i32)], kind: InteractionType) -> Option<i32> {
    roots.iter().find(|(own, _)| *own == kind).map(|&(_, root)| root)
}

impl Known {
    pub(super) fn track(&mut self, packet: &AnyPacket, own_id: Option<i32>) {
        match packet {
            AnyPacket::UpdateInteractions(update) => {
                self.interactions.extend(update.interactions.iter().flatten().cloned());
                self.compiled.clear();
            }
            AnyPacket::UpdateRootInteractions(update) => {
                self.roots.extend(update.interactions.iter().flatten().cloned());
                self.compiled.clear();
            }
            AnyPacket::UpdateUnarmedInteractions(update) => {
                self.unarmed = update.interactions.clone().unwrap_or_default()
            }
            AnyPacket::UpdateProjectileConfigs(update) => {
                self.projectiles.extend(update.configs.iter().flatten().cloned())
            }
            AnyPacket::UpdateItems(update) => {
                for (id, item) in update.items.iter().flatten() {
                    let (roots, variables) = (
                        item.interactions.clone().unwrap_or_default(),
                        item.interaction_vars.clone().unwrap_or_default(),
                    );
                    let leaves_secondary = item.utility.as_ref().is_some_and(|utility| utility.compatible);
                    self.items.insert(id.clone(), KnownItem { roots, variables, leaves_secondary });
                }
            }
            AnyPacket::UpdateBlockTypes(update) => {
                for (id, block) in update.block_types.iter().flatten() {
                    let (roots, is_solid) =
                        (block.interactions.clone().unwrap_or_default(), block.material == BlockMaterial::Solid);
                    self.blocks.insert(*id as u32, KnownBlock { roots, item: block.item.clone(), is_solid });
                }
            }
            AnyPacket::UpdateEntityStatTypes(update) => {
                for (index, stat) in update.types.iter().flatten() {
                    let known =
                        self.stats.entry(*index).or_insert(KnownStat { value: stat.value, ..KnownStat::default() });
                    (known.min, known.max, known.own_max) = (stat.min, stat.max, stat.max);
                }
            }
            AnyPacket::SetGameMode(set) => self.game_mode = set.game_mode,
            AnyPacket::EntityUpdates(updates) => {
                for id in updates.removed.iter().flatten() {
                    self.entity_roots.remove(id);
                }
                for update in updates.updates.iter().flatten() {
                    for component in update.updates.iter().flatten() {
                        self.track_component(update.network_id, Some(update.network_id) == own_id, component);
                    }
                }
            }
            _ => {}
        }
    }

    fn track_component(&mut self, network_id: i32, is_own: bool, component: &ComponentUpdate) {
        match component {
            ComponentUpdate::InteractionsUpdate(update) => {
                _ = self.entity_roots.insert(network_id, update.interactions.clone())
            }
            ComponentUpdate::EntityStatsUpdate(update) if is_own => {
                for (index, changes) in &update.entity_stat_updates {
                    let stat = self.stats.entry(*index).or_default();
                    for change in changes {
                        match change.op {
                            EntityStatOp::Init | EntityStatOp::Set => stat.value = change.value,
                            EntityStatOp::Add => stat.value += change.value,
                            _ => {}
                        }
                        let modifiers = self.modifiers.entry(*index).or_default();
                        let put = change.modifier_key.clone().zip(change.modifier);
                        modifiers.extend(change.modifiers.iter().flatten().cloned().chain(put));
                        stat.max = stat.own_max + modifiers.values().map(|modifier| modifier.amount).sum::<f32>();
                    }
                }
            }
            ComponentUpdate::EntityEffectsUpdate(update) if is_own => {
                for change in &update.entity_effect_updates {
                    match change.r#type {
                        EffectOp::Add => self.effects.insert(change.id),
                        EffectOp::Remove => self.effects.remove(&change.id),
                    };
                }
            }
            _ => {}
        }
    }

    pub(super) fn operations(&mut self, root: i32) -> Arc<[Operation]> {
        let links = self.roots.get(&root).map_or(&[][..], |root| &root.interactions);
        self.compiled.entry(root).or_insert_with(|| compile(&self.interactions, links).into()).clone()
    }

    pub(super) fn has_root(&self, root: i32) -> bool {
        self.roots.contains_key(&root)
    }

    /// The id of the item that acts for a type of chain.
    pub(super) fn item_for(&self, inventory: &Inventory, kind: InteractionType) -> Option<String> {
        let [tool, main, off] =
            [TOOLS, HOTBAR, UTILITY].map(|section| inventory.active_item(section).map(|item| &item.item_id));
        let leaves_secondary = main.and_then(|id| self.items.get(id)).is_some_and(|item| item.leaves_secondary);
        let item = match kind {
            InteractionType::HeldOffhand => off,
            InteractionType::Secondary if leaves_secondary => tool.or(off).or(main),
            InteractionType::Primary | InteractionType::Secondary | InteractionType::Pick => tool.or(main).or(off),
            _ => main,
        };
        item.cloned()
    }

    pub(super) fn item_root(&self, item: Option<&str>, kind: InteractionType) -> Option<i32> {
        find(&self.items.get(item?)?.roots, kind)
    }

    /// The root that a click starts, with its index.
    pub(super) fn root_for(&self, item: Option<&str>, kind: InteractionType) -> Option<(i32, &RootInteraction)> {
        let index = self.item_root(item, kind).or_else(|| find(&self.unarmed, kind))?;
        Some((index, self.roots.get(&index)?))
    }

    pub(super) fn variable(&self, item: Option<&str>, name: Option<&str>) -> Option<i32> {
        self.items.get(item?)?.variables.iter().find(|(own, _)| Some(&**own) == name).map(|&(_, root)| root)
    }
}
