//! What a client makes of each type of step.

use glam::IVec3;
use hylith_protocol::packets::*;
use hylith_voxel::BlockId;

use super::chain::Chain;
use super::known::{KnownBlock, find};
use super::{Chains, Click, NO_INDEX, position};
use crate::Mirror;
use crate::inventory::HOTBAR;

/// How far from its feet the box of an entity is taken to reach.
const BODY_RADIUS: f64 = 1.0;

#[derive(Clone, Copy, PartialEq)]
pub(super) enum Outcome {
    Running,
    Finished,
    Failed,
    /// It has finished, and goes on at one of its labels.
    Label(usize),
    /// It has finished, and enters a root.
    Enter(i32),
}

/// One tick of one step.
pub(super) struct Prediction<'a> {
    pub(super) chains: &'a mut Chains,
    pub(super) mirror: &'a mut Mirror,
    pub(super) chain: &'a mut Chain,
    pub(super) record: &'a mut InteractionSyncData,
    /// The server's record of the step, if that has come.
    pub(super) servers: Option<&'a InteractionSyncData>,
    /// The state of the step's latest fork.
    pub(super) latest_fork: Option<InteractionState>,
    pub(super) time: f32,
    pub(super) is_first_run: bool,
    pub(super) follows_server: bool,
    /// The root and the input of each new fork, and its victim if a selector makes it.
    pub(super) forks: Vec<(i32, Click, Option<i32>)>,
}

impl Prediction<'_> {
    pub(super) fn run(&mut self, index: i32, interaction: &Interaction) -> Outcome {
        use Interaction::*;
        let common = interaction.common();
        let timed = if self.time < common.run_time - 1e-4 { Outcome::Running } else { Outcome::Finished };
        (self.record.block_position, self.record.block_face) =
            (self.chain.click.block.map(position), self.chain.click.face);
        let is_servers =
            matches!(interaction, DamageEntityInteraction(_)) || common.wait_for_data_from == WaitForDataFrom::Server;
        if is_servers || self.follows_server {
            return self.take_servers(interaction);
        }
        let (kind, item) = (self.chain.click.kind, self.chain.item.clone());
        // A condition is tested once, and the step then sits out its time.
        let is_first_run = self.is_first_run;
        let test = |holds: bool| if holds || !is_first_run { timed } else { Outcome::Failed };
        match interaction {
            ReplaceInteraction(it) => self
                .enter(self.chains.known.variable(item.as_deref(), it.variable.as_deref()).or(Some(it.default_value))),
            RunRootInteraction(it) => self.enter(Some(it.root_interaction)),
            ParallelInteraction(it) => {
                self.forks.extend(it.next.iter().skip(1).map(|&root| (root, self.chain.click.clone(), None)));
                self.enter(it.next.first().copied())
            }
            RepeatInteraction(it) => self.repeat(it.fork_interactions, it.repeat),
            DragPlaceBlockInteraction(it) => self.drag(it.fork_interactions),
            DragEraseBlockInteraction(it) => self.drag(it.fork_interactions),
            ChangeActiveSlotInteraction(it) => self.change_slot(it.target_slot, timed),
            PlaceModeSelectInteraction(_) | MovementConditionInteraction(_) => Outcome::Label(0),

            ChainingInteraction(it) => self.next_in_combo(index, it),
            ChargingInteraction(it) => {
                self.charge(it.charged_next.as_deref().unwrap_or_default(), it.allow_indefinite_hold)
            }
            WieldingInteraction(it) => self.charge(it.charged_next.as_deref().unwrap_or_default(), true),
            FirstClickInteraction(_) if self.chain.click.hold_seconds > 0.0 => Outcome::Failed,
            FirstClickInteraction(_) => Outcome::Finished,
            ApplyForceInteraction(it) => self.land(it, timed),

            ConditionInteraction(it) if self.is_so(it) => Outcome::Finished,
            ConditionInteraction(_) => Outcome::Failed,
            StatsConditionInteraction(it) => test(self.can_afford(it)),
            EffectConditionInteraction(it) => {
                let is_own = it.entity_target != InteractionTarget::Target;
                let has = |effect| is_own && self.chains.known.effects.contains(effect);
                test(if it.r#match == Match::All {
                    it.entity_effects.iter().all(has)
                } else {
                    !it.entity_effects.iter().any(has)
                })
            }
            ChangeStatInteraction(it) if is_first_run => {
                self.change_stats(it);
                timed
            }

            SelectInteraction(it) if is_first_run => {
                self.select(it);
                timed
            }
            ProjectileInteraction(it) if is_first_run => {
                self.chains.shoot(self.mirror, it, &self.chain.click, self.record);
                timed
            }
            UseEntityInteraction(_) => {
                self.record.entity_id = self.chain.click.entities.first().copied().unwrap_or(-1);
                self.enter(
                    self.chains.known.entity_roots.get(&self.record.entity_id).and_then(|roots| find(roots, kind)),
                )
            }

            UseBlockInteraction(_) => self.enter(self.block().and_then(|(_, block)| find(&block.roots, kind))),
            PlaceBlockInteraction(_) => {
                let Click { block, face, rotation, .. } = self.chain.click;
                self.record.block_position = block.map(|pos| position(pos.offset(direction(face))));
                self.record.block_rotation = Some(rotation);
                timed
            }
            BlockConditionInteraction(it) => test(it.matchers.iter().flatten().any(|matcher| self.matches(matcher))),
            ChangeBlockInteraction(it) => test(
                self.block()
                    .is_some_and(|(id, _)| it.block_changes.iter().flatten().any(|&(old, _)| old == id.0 as i32)),
            ),
            BreakBlockInteraction(_) | SimpleBlockInteraction(_) | ChangeStateInteraction(_) => {
                test(self.block().is_some())
            }
            _ => timed,
        }
    }

    fn take_servers(&mut self, interaction: &Interaction) -> Outcome {
        let Some(servers) = self.servers else { return Outcome::Running };
        match (servers.state, interaction) {
            (InteractionState::NotFinished, _) => Outcome::Running,
            (InteractionState::Failed, _) => Outcome::Failed,
            (_, Interaction::DamageEntityInteraction(_)) => Outcome::Label(servers.next_label as usize),
            (_, Interaction::MemoriesConditionInteraction(_)) => Outcome::Label(servers.chaining_index as usize),
            _ if servers.entered_root_interaction != NO_INDEX => self.enter(Some(servers.entered_root_interaction)),
            _ => Outcome::Finished,
        }
    }

    fn enter(&mut self, root: Option<i32>) -> Outcome {
        match root.filter(|&root| self.chains.known.has_root(root)) {
            Some(root) => {
                self.record.entered_root_interaction = root;
                Outcome::Enter(root)
            }
            None => Outcome::Failed,
        }
    }

    fn repeat(&mut self, root: i32, count: i32) -> Outcome {
        match self.latest_fork {
            Some(InteractionState::Failed) => Outcome::Failed,
            Some(InteractionState::NotFinished) => Outcome::Running,
            _ if count < 0 || self.record.total_forks < count => {
                self.forks.push((root, self.chain.click.clone(), None));
                Outcome::Running
            }
            _ => Outcome::Finished,
        }
    }

    /// A bot drags over one block.
    fn drag(&mut self, root: i32) -> Outcome {
        self.forks.push((root, self.chain.click.clone(), None));
        self.record.fork_counts = Some(vec![(self.chain.click.kind, 1)]);
        Outcome::Finished
    }

    fn change_slot(&mut self, given: i32, timed: Outcome) -> Outcome {
        if self.is_first_run {
            let kind = InteractionType::SwapTo;
            self.mirror
                .inventory
                .set_active_slot(HOTBAR, if given == NO_INDEX { self.chain.click.slot } else { given });
            self.chain.item = self.chains.known.item_for(&self.mirror.inventory, kind);
            self.forks.extend(
                self.chains
                    .known
                    .item_root(self.chain.item.as_deref(), kind)
                    .map(|root| (root, Click::new(kind), None)),
            );
        }
        timed
    }

    fn next_in_combo(&mut self, index: i32, chaining: &ChainingInteraction) -> Outcome {
        let (id, now) = (chaining.chain_id.clone().unwrap_or_else(|| index.to_string()), self.chains.now);
        let allowance = f64::from(chaining.chaining_allowance);
        let entry = match self.chains.combos.get(&id) {
            Some(&(last, at)) if allowance <= 0.0 || now - at <= allowance => {
                (last + 1) % chaining.chaining_next.len().max(1)
            }
            _ => 0,
        };
        self.chains.combos.insert(id, (entry, now));
        self.record.chaining_index = entry as i32;
        Outcome::Label(entry)
    }

    fn charge(&mut self, branches: &[(f32, i32)], is_indefinite: bool) -> Outcome {
        if self.servers.is_some_and(|servers| servers.state == InteractionState::Failed) {
            return Outcome::Failed;
        }
        let longest =
            if is_indefinite { f32::MAX } else { branches.iter().map(|&(seconds, _)| seconds).fold(0.0, f32::max) };
        let charge = self.chain.click.hold_seconds.min(longest);
        if self.time < charge {
            return Outcome::Running;
        }
        // The button stays down for the rest of the time, which a later step may count.
        (self.record.charge_value, self.chain.click.hold_seconds) = (charge, self.chain.click.hold_seconds - charge);
        let reached = branches.iter().filter(|&&(seconds, _)| seconds <= charge).count();
        reached.checked_sub(1).map_or(Outcome::Finished, Outcome::Label)
    }

    /// A bot does not move itself, so it is on the ground as soon as that may count.
    fn land(&mut self, force: &ApplyForceInteraction, timed: Outcome) -> Outcome {
        let (state, outcome) = match force.wait_for_ground {
            _ if self.is_first_run || self.time < force.duration => return Outcome::Running,
            true if self.time >= force.ground_check_delay => (ApplyForceState::Ground, Outcome::Label(1)),
            false if timed == Outcome::Finished => (ApplyForceState::Timer, Outcome::Label(0)),
            _ => return Outcome::Running,
        };
        self.record.apply_force_state = state;
        outcome
    }

    fn is_so(&self, condition: &ConditionInteraction) -> bool {
        let own = self.mirror.movement_states;
        let tests = [
            (condition.jumping, own.jumping),
            (condition.swimming, own.swimming),
            (condition.crouching, own.crouching),
            (condition.running, own.running),
            (condition.flying, own.flying),
            (condition.gliding, own.gliding),
        ];
        condition.required_game_mode.is_none_or(|mode| mode == self.chains.known.game_mode)
            && tests.iter().all(|&(wanted, actual)| wanted.is_none_or(|wanted| wanted == actual))
    }

    fn can_afford(&self, condition: &StatsConditionInteraction) -> bool {
        condition.costs.iter().flatten().all(|(index, cost)| {
            let stat = self.chains.known.stats.get(index).copied().unwrap_or_default();
            let value = match condition.value_type {
                ValueType::Percent if stat.max > stat.min => 100.0 * (stat.value - stat.min) / (stat.max - stat.min),
                ValueType::Percent => 0.0,
                ValueType::Absolute => stat.value,
            };
            if condition.less_than {
                value < *cost
            } else {
                value >= *cost || condition.lenient && value > 0.0 && stat.min < 0.0
            }
        })
    }

    fn change_stats(&mut self, change: &ChangeStatInteraction) {
        for (index, amount) in change.stat_modifiers.iter().flatten() {
            let stat = self.chains.known.stats.entry(*index).or_default();
            let amount =
                if change.value_type == ValueType::Percent { amount / 100.0 * (stat.max - stat.min) } else { *amount };
            let value =
                if change.change_stat_behaviour == ChangeStatBehaviour::Add { stat.value + amount } else { amount };
            stat.value = value.min(stat.max).max(stat.min);
        }
    }

    /// Hits those of the click's entities that are within the shape's reach.
    fn select(&mut self, select: &SelectInteraction) {
        let reach = match &select.selector {
            Selector::HorizontalSelector(shape) => shape.end_distance,
            Selector::StabSelector(shape) => shape.end_distance,
            Selector::AOECircleSelector(shape) => shape.range,
            Selector::AOECylinderSelector(shape) => shape.range,
            Selector::RaycastSelector(shape) => shape.distance as f32,
            Selector::DonutSelector(shape) => shape.max_radius,
        };
        let Some(feet) = self.mirror.position() else { return };
        (self.record.attacker_pos, self.record.attacker_rot) =
            (Some(Position { x: feet.x, y: feet.y, z: feet.z }), Some(self.mirror.look));
        // A bot takes its victims to be NPCs that can be hurt.
        let holds =
            |matcher: &EntityMatcher| (matcher.r#type == EntityMatcherType::VulnerableMatcher) != matcher.invert;
        let root = select
            .hit_entity_rules
            .iter()
            .flatten()
            .rfind(|rule| rule.matchers.iter().all(holds))
            .map_or(select.hit_entity, |rule| rule.next);
        for &network_id in &self.chain.click.entities {
            let seen = self.mirror.entities().get(&network_id);
            if root != NO_INDEX
                && seen.is_some_and(|seen| seen.position.distance(feet) <= f64::from(reach) + BODY_RADIUS)
            {
                self.record
                    .hit_entities
                    .get_or_insert_default()
                    .push(SelectedHitEntity { network_id, ..Default::default() });
                self.forks.push((root, Click::new(self.chain.click.kind).on_entity(network_id), Some(network_id)));
            }
        }
    }

    /// The block that is aimed at, unless that is air.
    fn block(&self) -> Option<(BlockId, &KnownBlock)> {
        let pos = self.chain.click.block?;
        let id = self.mirror.column(pos.chunk())?.block_id(pos);
        if id == BlockId::EMPTY {
            return None;
        }
        Some((id, self.chains.known.blocks.get(&id.0)?))
    }

    /// A bot does not know the tags of blocks, so a matcher that names one does not hold.
    fn matches(&self, matcher: &BlockMatcher) -> bool {
        let Some((_, block)) = self.block() else { return false };
        let is_block =
            |wanted: &BlockIdMatcher| wanted.tag_index == NO_INDEX && (wanted.id.is_none() || wanted.id == block.item);
        [BlockFace::None, self.chain.click.face].contains(&matcher.face) && matcher.block.as_ref().is_none_or(is_block)
    }
}

fn direction(face: BlockFace) -> IVec3 {
    [IVec3::ZERO, IVec3::Y, IVec3::NEG_Y, IVec3::NEG_Z, IVec3::Z, IVec3::X, IVec3::NEG_X][face as usize]
}
