//! What a client carries, and the interaction chains with which it places, breaks, uses and hits.

use std::collections::BTreeMap;

use hylith_protocol::packets::*;
use hylith_voxel::BlockPos;

use crate::Mirror;

/// The id of the hotbar's inventory section.
const HOTBAR: i32 = -1;
/// The index that means no root interaction. A bot does not run interactions, so its steps name none.
const NO_ROOT: i32 = i32::MIN;

#[derive(Default)]
pub(crate) struct Inventory {
    /// By section id and slot. A window's id is its section's.
    items: BTreeMap<(i32, i32), ItemWithAllMetadata>,
    active_slot: i32,
    last_chain: i32,
    builder_tools: Vec<String>,
}

impl Inventory {
    pub(crate) fn track(&mut self, packet: &AnyPacket) {
        match packet {
            AnyPacket::UpdatePlayerInventory(all) => {
                let sections = [&all.hotbar, &all.storage, &all.armor, &all.utility, &all.tools, &all.backpack];
                [HOTBAR, -2, -3, -5, -8, -9].into_iter().zip(sections).for_each(|(id, section)| self.set(id, section));
            }
            AnyPacket::BuilderToolsEnabledTools(tools) => {
                self.builder_tools = tools.tool_ids.clone().unwrap_or_default()
            }
            AnyPacket::OpenWindow(window) => self.set(window.id, &window.inventory),
            AnyPacket::UpdateWindow(window) => self.set(window.id, &window.inventory),
            AnyPacket::CloseWindow(window) => self.set(window.id, &Some(InventorySection::default())),
            AnyPacket::SetActiveSlot(set) if set.inventory_section_id == HOTBAR => self.active_slot = set.active_slot,
            _ => {}
        }
    }

    fn set(&mut self, id: i32, section: &Option<InventorySection>) {
        if let Some(section) = section {
            self.items.retain(|&(other, _), _| other != id);
            self.items.extend(section.items.iter().flatten().map(|(slot, item)| ((id, *slot), item.clone())));
        }
    }
}

impl Mirror {
    /// The items that the client is shown, by section id and slot. An open window's id is its section's.
    pub fn items(&self) -> &BTreeMap<(i32, i32), ItemWithAllMetadata> {
        &self.inventory.items
    }

    /// The ids of the builder tools that the player may use.
    pub fn builder_tools(&self) -> &[String] {
        &self.inventory.builder_tools
    }

    /// How many of an item the player's own sections hold.
    pub fn count(&self, item: &str) -> i32 {
        let own = self.items().iter().filter(|((section, _), stack)| *section < 0 && stack.item_id == item);
        own.map(|(_, stack)| stack.quantity).sum()
    }

    /// The first update of a new chain, with the slot and the item that the client believes to be in hand.
    pub fn new_chain(&mut self, interaction_type: InteractionType, aim: Option<BlockPos>) -> SyncInteractionChain {
        self.inventory.last_chain += 1;
        let data = InteractionChainData { entity_id: -1, block_position: aim.map(position), ..Default::default() };
        SyncInteractionChain {
            active_hotbar_slot: self.inventory.active_slot,
            active_utility_slot: -1,
            active_tools_slot: -1,
            item_in_hand_id: self.items().get(&(HOTBAR, self.inventory.active_slot)).map(|item| item.item_id.clone()),
            initial: true,
            override_root_interaction: NO_ROOT,
            interaction_type,
            chain_id: self.inventory.last_chain,
            data: Some(data),
            ..SyncInteractionChain::default()
        }
    }

    /// Queues a change of the hotbar's active slot.
    pub fn select_slot(&mut self, slot: i32) {
        let mut chain = self.new_chain(InteractionType::SwapFrom, None);
        if let Some(data) = &mut chain.data {
            data.target_slot = slot;
        }
        self.inventory.active_slot = slot;
        self.send_chain(chain);
    }

    /// Queues the placing of the block in hand, as the game reports it: the step is in a fork, and comes twice.
    pub fn place_block(&mut self, pos: BlockPos, rotation: BlockRotation) {
        let chain = self.new_chain(InteractionType::Secondary, Some(BlockPos { y: pos.y - 1, ..pos }));
        let placing = InteractionSyncData { block_rotation: Some(rotation), placed_block_id: -1, ..step(Some(pos)) };
        let fork = SyncInteractionChain {
            forked_id: Some(ForkedChainId { entry_index: 1, sub_index: 0, forked_id: None }),
            interaction_data: Some(vec![Some(placing)]),
            state: InteractionState::NotFinished,
            ..chain.clone()
        };
        let aiming = Some(vec![Some(InteractionSyncData { state: InteractionState::Failed, ..step(None) })]);
        let (new_forks, state) = (Some(vec![fork.clone()]), InteractionState::NotFinished);
        self.send_chain(SyncInteractionChain { interaction_data: aiming, new_forks, state, ..chain.clone() });
        let last =
            |update| SyncInteractionChain { initial: false, data: None, state: InteractionState::Finished, ..update };
        self.send(SyncInteractionChains { updates: vec![last(fork), last(chain)] });
    }

    /// Queues one hit on a block.
    pub fn hit_block(&mut self, pos: BlockPos) {
        let chain = self.new_chain(InteractionType::Primary, Some(pos));
        self.send_twice(chain, step(Some(pos)));
    }

    /// Queues a press of the use key on a block.
    pub fn use_block(&mut self, pos: BlockPos) {
        let chain = self.new_chain(InteractionType::Use, Some(pos));
        self.send_twice(chain, step(Some(pos)));
    }

    /// Queues one swing at the entity with a network id.
    pub fn attack(&mut self, network_id: i32) {
        let chain = self.new_chain(InteractionType::Primary, None);
        let hit_entities = Some(vec![SelectedHitEntity { network_id, ..Default::default() }]);
        self.send_twice(chain, InteractionSyncData { hit_entities, ..step(None) });
    }

    /// Reports a chain of one step while that runs, and again when it has finished.
    fn send_twice(&mut self, chain: SyncInteractionChain, step: InteractionSyncData) {
        for (initial, state) in [(true, InteractionState::NotFinished), (false, InteractionState::Finished)] {
            let interaction_data = Some(vec![Some(InteractionSyncData { state, ..step.clone() })]);
            self.send_chain(SyncInteractionChain { initial, state, interaction_data, ..chain.clone() });
        }
    }

    fn send_chain(&mut self, update: SyncInteractionChain) {
        self.send(SyncInteractionChains { updates: vec![update] });
    }
}

fn step(at: Option<BlockPos>) -> InteractionSyncData {
    InteractionSyncData { root_interaction: NO_ROOT, block_position: at.map(position), ..Default::default() }
}

fn position(BlockPos { x, y, z }: BlockPos) -> BlockPosition {
    BlockPosition { x, y, z }
}
