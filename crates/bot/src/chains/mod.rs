//! Runs interaction chains as the game's client does: ahead of the server, from the records that it was sent.
//!
//! Nothing here uses the server's assets or its compiled roots, so the two sides agree only if both follow the protocol.
//! A click waits in a queue until the chain before it has ended. Each step is predicted from what the client knows, and
//! reported. Where only the server can decide, the step waits for the server's record. If the server turns out to have
//! decided a predicted step otherwise, the chain goes back to that step.

mod chain;
mod compile;
mod known;
mod predict;
mod shots;

use std::collections::VecDeque;

use chain::{Chain, Heard, MAX_FORKS, path_of};
use glam::DVec3;
use hylith_protocol::AnyPacket;
use hylith_protocol::packets::*;
use hylith_voxel::BlockPos;
pub(crate) use known::Known;
use rustc_hash::FxHashMap;

use crate::Mirror;
use crate::inventory::{HOTBAR, TOOLS, UTILITY};

/// The index that stands for no interaction and for no root.
const NO_INDEX: i32 = i32::MIN;
/// The seconds for which a chain that has ended here is kept, in case the server has more to say about it.
const LINGER_SECONDS: f64 = 5.0;
/// The cooldown of a root that names none.
const DEFAULT_COOLDOWN: f32 = 0.35;

/// One press of a button or a key, with what the player aims at.
#[derive(Clone, Debug)]
#[non_exhaustive]
pub struct Click {
    /// The type of chain that it starts.
    pub kind: InteractionType,
    /// The block that is aimed at.
    pub block: Option<BlockPos>,
    /// The face of that block.
    pub face: BlockFace,
    /// How a block that it places is turned.
    pub rotation: BlockRotation,
    /// The network ids of the entities that it is to hit. The player looks at the first.
    pub entities: Vec<i32>,
    /// For how many seconds the button is held.
    pub hold_seconds: f32,
    /// The hotbar slot to change to.
    pub slot: i32,
}

/// What has become of a client's chains.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
#[non_exhaustive]
pub struct ChainStats {
    /// How many it has started, without their forks.
    pub started: u64,
    /// How many chains and forks the server has cancelled.
    pub cancelled: u64,
    /// How often it had to go back to a step that it had predicted wrongly.
    pub corrected: u64,
}

#[derive(Default)]
pub(crate) struct Chains {
    pub(crate) known: Known,
    clicks: VecDeque<Click>,
    runs: Vec<Run>,
    shots: Vec<shots::Shot>,
    last_id: i32,
    /// The seconds for which the client has run.
    now: f64,
    /// When each cooldown ends, by its id.
    cooldowns: FxHashMap<String, f64>,
    /// For each combo, the entry that it last ran, and when.
    combos: FxHashMap<String, (usize, f64)>,
    stats: ChainStats,
}

/// A chain with all its forks.
struct Run {
    id: i32,
    /// The chain itself comes first.
    chains: Vec<Chain>,
    heard: Heard,
    /// Whether a click has started it, so that it holds back the next.
    is_click: bool,
    last_active: f64,
}

impl Click {
    /// A short click at nothing.
    pub fn new(kind: InteractionType) -> Self {
        let (block, rotation, entities) = Default::default();
        Self { kind, block, face: BlockFace::Up, rotation, entities, hold_seconds: 0.0, slot: NO_INDEX }
    }

    /// The same, at the top of a block.
    #[must_use]
    pub fn on_block(self, pos: BlockPos) -> Self {
        Self { block: Some(pos), ..self }
    }

    /// The same, at the entity with a network id too.
    #[must_use]
    pub fn on_entity(mut self, network_id: i32) -> Self {
        self.entities.push(network_id);
        self
    }

    /// The same, with the button held for some seconds.
    #[must_use]
    pub fn held_for(self, hold_seconds: f32) -> Self {
        Self { hold_seconds, ..self }
    }
}

impl Mirror {
    /// Queues a click. It starts when the chains of the earlier ones have ended, and its cooldown is over.
    pub fn click(&mut self, click: Click) {
        self.chains.clicks.push_back(click);
    }

    /// Queues a change of the hotbar's active slot.
    pub fn select_slot(&mut self, slot: i32) {
        self.click(Click { slot, ..Click::new(InteractionType::SwapFrom) });
    }

    /// Queues the placing of the block in hand, by a click on the top of the cell below.
    pub fn place_block(&mut self, pos: BlockPos, rotation: BlockRotation) {
        self.click(Click {
            rotation,
            ..Click::new(InteractionType::Secondary).on_block(BlockPos { y: pos.y - 1, ..pos })
        });
    }

    /// Queues one hit on a block.
    pub fn hit_block(&mut self, pos: BlockPos) {
        self.click(Click::new(InteractionType::Primary).on_block(pos));
    }

    /// Queues a press of the use key on a block.
    pub fn use_block(&mut self, pos: BlockPos) {
        self.click(Click::new(InteractionType::Use).on_block(pos));
    }

    /// Queues one swing at the entity with a network id.
    pub fn attack(&mut self, network_id: i32) {
        self.click(Click::new(InteractionType::Primary).on_entity(network_id));
    }

    /// Whether a click waits, or the chain of one runs.
    pub fn is_clicking(&self) -> bool {
        !self.chains.clicks.is_empty() || self.chains.runs.iter().any(|run| run.is_click && run.is_running())
    }

    /// Whether there is any work for [`Mirror::advance`], or the server has yet to end a chain that a click has started.
    pub fn is_busy(&self) -> bool {
        let is_open = |run: &Run| run.is_running() || run.id > 0 && !run.heard.is_over();
        !self.chains.clicks.is_empty() || !self.chains.shots.is_empty() || self.chains.runs.iter().any(is_open)
    }

    /// What has become of the client's chains.
    pub fn chain_stats(&self) -> ChainStats {
        self.chains.stats
    }

    /// The first update of a new chain, with the slots and the items that the client believes to be in hand. It is for
    /// tests that report steps of their own making.
    pub fn new_chain(&mut self, interaction_type: InteractionType, aim: Option<BlockPos>) -> SyncInteractionChain {
        self.chains.last_id += 1;
        let data = chain_data(&Click { block: aim, ..Click::new(interaction_type) });
        self.first_update(self.chains.last_id, interaction_type, data)
    }

    /// Lets some seconds pass for the chains and the projectiles, and queues what the client has to report.
    pub fn advance(&mut self, seconds: f64) {
        let mut chains = std::mem::take(&mut self.chains);
        chains.now += seconds;
        let mut updates = Vec::new();
        chains.fly_shots(self, seconds);
        chains.tick(self, &mut updates);
        if !chains.runs.iter().any(|run| run.is_click && run.is_running()) && chains.start_click(self) {
            chains.tick(self, &mut updates);
        }
        self.chains = chains;
        for packet in SyncInteractionChains::split(updates) {
            self.send(packet);
        }
    }

    fn first_update(
        &self,
        chain_id: i32,
        interaction_type: InteractionType,
        data: InteractionChainData,
    ) -> SyncInteractionChain {
        let [hotbar, utility, tools] = [HOTBAR, UTILITY, TOOLS].map(|section| self.inventory.active_slot(section));
        let item = |section| self.inventory.active_item(section).map(|item| item.item_id.clone());
        SyncInteractionChain {
            active_hotbar_slot: hotbar,
            active_utility_slot: utility,
            active_tools_slot: tools,
            item_in_hand_id: item(HOTBAR),
            utility_item_id: item(UTILITY),
            tools_item_id: item(TOOLS),
            initial: true,
            override_root_interaction: NO_INDEX,
            interaction_type,
            chain_id,
            data: Some(data),
            state: InteractionState::NotFinished,
            ..SyncInteractionChain::default()
        }
    }

    pub(crate) fn track_chains(&mut self, packet: &AnyPacket) {
        let own_id = self.network_id();
        self.chains.known.track(packet, own_id);
        match packet {
            AnyPacket::SyncInteractionChains(all) => {
                for update in &all.updates {
                    let item = self.chains.known.item_for(&self.inventory, update.interaction_type);
                    self.chains.hear(update, item);
                }
            }
            AnyPacket::CancelInteractionChain(cancel) => {
                self.chains.stats.cancelled += 1;
                let path = path_of(cancel.forked_id.as_ref());
                if path.is_empty() {
                    self.chains.runs.retain(|run| run.id != cancel.chain_id);
                }
                if let Some(run) = self.chains.runs.iter_mut().find(|run| run.id == cancel.chain_id) {
                    // It may be named by the client's numbers or by the server's.
                    for chain in &mut run.chains {
                        if chain.path.starts_with(&path) || chain.has_servers_path(&path, &run.heard) {
                            chain.state = InteractionState::Failed;
                        }
                    }
                    run.heard.ended.insert(path);
                }
            }
            AnyPacket::JoinWorld(_) => (self.chains.runs, self.chains.shots) = Default::default(),
            _ => {}
        }
    }
}

impl Chains {
    /// Runs every chain until it has to wait. A new fork runs in the same tick.
    fn tick(&mut self, mirror: &mut Mirror, updates: &mut Vec<SyncInteractionChain>) {
        let mut runs = std::mem::take(&mut self.runs);
        for run in &mut runs {
            let mut next = 0;
            while next < run.chains.len() {
                if run.chains[next].state == InteractionState::NotFinished {
                    let mut chain = run.chains.remove(next);
                    let forks = chain.tick(self, mirror, (&run.heard, &run.chains), updates);
                    run.chains.insert(next, chain);
                    run.chains.extend(forks);
                    run.last_active = self.now;
                }
                next += 1;
            }
        }
        runs.retain(|run| self.now - run.last_active < LINGER_SECONDS);
        self.runs = runs;
    }

    /// Starts the oldest click unless a cooldown holds it back, and tells whether it has.
    fn start_click(&mut self, mirror: &mut Mirror) -> bool {
        let Some(kind) = self.clicks.front().map(|click| click.kind) else { return false };
        let item = self.known.item_for(&mirror.inventory, kind);
        let Some((index, root)) = self.known.root_for(item.as_deref(), kind) else {
            self.clicks.pop_front();
            return false;
        };
        let of_mode =
            root.settings.iter().flatten().find(|(mode, _)| *mode == self.known.game_mode).map(|(_, own)| own);
        let cooldown = of_mode.and_then(|own| own.cooldown.as_ref()).or(root.cooldown.as_ref());
        let id = cooldown.and_then(|own| own.cooldown_id.clone()).or(root.id.clone()).unwrap_or_default();
        let is_bypassed =
            cooldown.is_some_and(|own| own.click_bypass) || of_mode.is_some_and(|own| own.allow_skip_chain_on_click);
        if !is_bypassed && self.cooldowns.get(&id).is_some_and(|&end| self.now < end) {
            return false;
        }
        self.cooldowns.insert(id, self.now + f64::from(cooldown.map_or(DEFAULT_COOLDOWN, |own| own.cooldown)));
        let Some(click) = self.clicks.pop_front() else { return false };
        if let Some(target) = mirror.aim_of(&click) {
            mirror.look_at(target);
        }
        let data = chain_data(&click);
        self.start(mirror, index, (click, item), data);
        true
    }

    fn start(
        &mut self,
        mirror: &Mirror,
        root: i32,
        (click, item): (Click, Option<String>),
        data: InteractionChainData,
    ) {
        (self.last_id, self.stats.started) = (self.last_id + 1, self.stats.started + 1);
        let is_click = data.proxy_id.is_nil();
        let chain = Chain::new(mirror.first_update(self.last_id, click.kind, data), root, click, item, self.now);
        self.runs.push(Run {
            id: self.last_id,
            chains: vec![chain],
            heard: Heard::default(),
            is_click,
            last_active: self.now,
        });
    }

    /// Takes in the server's records. A chain that the server has started is run here too.
    fn hear(&mut self, update: &SyncInteractionChain, item: Option<String>) {
        let now = self.now;
        let told = |update: &SyncInteractionChain| {
            let block =
                update.data.as_ref().and_then(|data| data.block_position).map(|at| BlockPos::new(at.x, at.y, at.z));
            let template = SyncInteractionChain { initial: false, new_forks: None, ..update.clone() };
            let click = Click { block, ..Click::new(update.interaction_type) };
            Chain::new(template, update.override_root_interaction, click, item.clone(), now)
        };
        if update.initial && update.chain_id < 0 && update.forked_id.is_none() {
            let chains = vec![told(update)];
            self.runs.push(Run {
                id: update.chain_id,
                chains,
                heard: Heard::default(),
                is_click: false,
                last_active: now,
            });
        }
        let Some(run) = self.runs.iter_mut().find(|run| run.id == update.chain_id) else { return };
        run.heard.add(update);
        run.last_active = now;
        let path = path_of(update.forked_id.as_ref());
        let room_for_forks = MAX_FORKS.saturating_sub(run.chains.len());
        let Some(chain) = run.chains.iter_mut().find(|chain| chain.has_servers_path(&path, &run.heard)) else {
            return;
        };
        self.stats.corrected += u64::from(chain.go_back_if_wrong(update, now));
        // Only the server finds the blocks that a selector hits.
        let is_for_block = |fork: &&SyncInteractionChain| {
            fork.data.as_ref().is_some_and(|data| data.entity_id == -1)
                && path_of(fork.forked_id.as_ref()).last().is_some_and(|&(step, _)| chain.was_selector(step))
        };
        let forks: Vec<_> =
            update.new_forks.iter().flatten().filter(is_for_block).take(room_for_forks).map(told).collect();
        run.chains.extend(forks);
    }
}

impl Run {
    fn is_running(&self) -> bool {
        self.chains.iter().any(|chain| chain.state == InteractionState::NotFinished)
    }
}

impl Mirror {
    /// The point that a click aims at.
    fn aim_of(&self, click: &Click) -> Option<DVec3> {
        let entity = click.entities.first().and_then(|id| self.entities().get(id));
        entity.map(|entity| entity.position + DVec3::Y * 0.7).or(click.block.map(BlockPos::center))
    }
}

fn chain_data(click: &Click) -> InteractionChainData {
    InteractionChainData {
        entity_id: click.entities.first().copied().unwrap_or(-1),
        block_position: click.block.map(position),
        target_slot: click.slot,
        ..Default::default()
    }
}

fn position(BlockPos { x, y, z }: BlockPos) -> BlockPosition {
    BlockPosition { x, y, z }
}
