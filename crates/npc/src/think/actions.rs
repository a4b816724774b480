//! Runs lists of actions, and the actions that concern only the NPC's own memory.

use hylith_npc_assets::ControllerKind;
use hylith_npc_assets::tree::*;
use hylith_voxel::BlockPos;
use hylith_world::Transform;

use super::{Sensed, Thinker};
use crate::Npc;
use crate::geometry::{draw, draw_weighted};
use crate::memory::Timer;
use crate::trace::Outcome;

/// The most entities to which an NPC has an overridden attitude. A further one replaces the oldest.
const MAX_ATTITUDE_OVERRIDES: usize = 32;
/// A leash point is not moved by less than this. Each move has to be saved, and followers move theirs all the time.
const MIN_LEASH_MOVE: f64 = 1.0;

impl<'a> Thinker<'a> {
    /// Runs a list once, and tells whether it has come to its end. `instruction` is the one that it belongs to.
    pub(super) fn run_list(&mut self, list: &'a ActionList, instruction: NodeId, sensed: Sensed) -> bool {
        match list.mode {
            ListMode::Plain => {
                for action in &list.actions {
                    self.try_action(action, instruction, sensed);
                }
                true
            }
            ListMode::Atomic => {
                if let Some(unready) = list.actions.iter().find(|action| !self.is_ready(action, sensed)) {
                    self.try_action(unready, instruction, sensed);
                    return false;
                }
                for action in &list.actions {
                    self.try_action(action, instruction, sensed);
                }
                true
            }
            ListMode::Blocking => {
                let cursor = self.memory.marks.get(list.owner).index;
                let Some(action) = list.actions.get(usize::from(cursor)) else { return true };
                if !self.try_action(action, instruction, sensed) {
                    return false;
                }
                let is_last = usize::from(cursor) + 1 == list.actions.len();
                self.memory.marks.entry(list.owner).index = if is_last { 0 } else { cursor + 1 };
                self.wake();
                is_last
            }
        }
    }

    /// Runs an action if it is ready, and tells whether it is done.
    fn try_action(&mut self, action: &'a Action, instruction: NodeId, sensed: Sensed) -> bool {
        self.begin(action.id);
        let is_done = self.is_ready(action, sensed) && self.run(action, instruction, sensed);
        if is_done && action.once {
            self.memory.marks.entry(action.id).has_run = true;
        }
        self.end(if is_done { Outcome::Ran } else { Outcome::Waiting });
        is_done
    }

    fn is_ready(&mut self, action: &'a Action, sensed: Sensed) -> bool {
        if action.once && self.memory.marks.get(action.id).has_run {
            return self.check(false, |_| ("its first run, since it has `Once`", "it has run before"));
        }
        let has_target = match action.kind {
            ActionKind::Timeout { delay, delay_after, action: ref inner } => {
                return inner.as_ref().is_none_or(|inner| self.is_ready(inner, sensed))
                    && (delay_after && !self.memory.marks.get(action.id).has_run || self.has_waited(action.id, delay));
            }
            ActionKind::Sequence(ref list) => return self.is_list_ready(list, sensed),
            ActionKind::Random(ref options) => {
                let picked = usize::from(self.memory.marks.get(action.id).index);
                let candidates =
                    if picked == 0 { &options[..] } else { options.get(picked - 1..picked).unwrap_or_default() };
                return candidates.iter().any(|(_, option)| self.is_ready(option, sensed));
            }
            ActionKind::Attack(_) => return self.can_attack(),
            ActionKind::CombatAbility => return self.can_attack() && self.has_pending_ability(),
            ActionKind::PickUpItem(_) | ActionKind::DropItem(_) => return self.is_ready_for_items(action, sensed),
            ActionKind::Spawn(ref spawn) => {
                let is_busy = self.memory.extras.as_ref().is_some_and(|extras| extras.pending_spawns.is_some());
                !is_busy && (!spawn.launch_at_target || sensed.position().is_some())
            }
            ActionKind::Inventory(ref inventory) => self.can_change_inventory(inventory, sensed),
            ActionKind::OverrideAltitude(_) => {
                self.mover().is_some_and(|mover| mover.controller.kind() == ControllerKind::Fly)
            }
            ActionKind::PlaceBlock => {
                sensed.position().and_then(|at| self.block_to_place_at(BlockPos::containing(at))).is_some()
            }
            ActionKind::StorePosition(_) => sensed.position().is_some(),
            ActionKind::SetLeashPosition { to_target: true } | ActionKind::Remove { use_target: true } => {
                sensed.entity().is_some()
            }
            ActionKind::SetMarkedTarget(_)
            | ActionKind::OverrideAttitude { .. }
            | ActionKind::AddToHostileTargetMemory
            | ActionKind::JoinFlock { .. }
            | ActionKind::ApplyEntityEffect { use_target: true, .. } => sensed.creature().is_some(),
            ActionKind::TriggerSpawnBeacon { slot: Some(slot), .. } => self.target_in(slot).is_some(),
            ActionKind::LockOnInteractionTarget(_) | ActionKind::SetInteractable { .. } => {
                self.current_player.is_some()
            }
            ActionKind::Beacon { .. } | ActionKind::FlockBeacon { .. } | ActionKind::Notify { .. } => {
                self.can_send(&action.kind, sensed)
            }
            _ => true,
        };
        has_target || self.check(false, |_| ("a target, an item, a flock or a controller", "it lacks what it needs"))
    }

    fn is_list_ready(&mut self, list: &'a ActionList, sensed: Sensed) -> bool {
        match list.mode {
            ListMode::Plain => {
                list.actions.is_empty() || list.actions.iter().any(|action| self.is_ready(action, sensed))
            }
            ListMode::Atomic => list.actions.iter().all(|action| self.is_ready(action, sensed)),
            ListMode::Blocking => {
                let current = list.actions.get(usize::from(self.memory.marks.get(list.owner).index));
                current.is_none_or(|action| self.is_ready(action, sensed))
            }
        }
    }

    /// Starts a `Timeout`'s wait unless it is running, and tells whether it is over.
    fn has_waited(&mut self, id: NodeId, delay: Range) -> bool {
        let deadline = self.memory.marks.get(id).time.unwrap_or_else(|| {
            let deadline = self.deadline(delay);
            *self.memory.marks.entry(id).time.insert(deadline)
        });
        self.is_due(deadline)
            || self.check(false, |own| ("its wait to end", format!("{:.2} s are left", deadline - own.memory.now)))
    }

    /// Tells whether the action is done.
    fn run(&mut self, action: &'a Action, instruction: NodeId, sensed: Sensed) -> bool {
        match action.kind {
            ActionKind::Timeout { delay_after, action: ref inner, .. } => {
                if let Some(inner) = inner {
                    self.try_action(inner, instruction, sensed);
                }
                self.memory.marks.remove(action.id);
                if delay_after {
                    self.memory.marks.entry(action.id).has_run = true;
                }
                // The next wait starts when it is next asked.
                self.wake();
                true
            }
            ActionKind::Sequence(ref list) => self.run_list(list, instruction, sensed),
            ActionKind::Random(ref options) => {
                // The mark holds the position of the pick, counted from 1.
                let mut picked = self.memory.marks.get(action.id).index;
                if picked == 0 {
                    let ready: Vec<_> =
                        options.iter().zip(1..).filter(|((_, option), _)| self.is_ready(option, sensed)).collect();
                    picked =
                        draw_weighted(self.rng, ready.into_iter().map(|((weight, _), at)| (*weight, at))).unwrap_or(1);
                }
                let option = options.get(usize::from(picked) - 1);
                let is_done = option.is_none_or(|(_, option)| self.try_action(option, instruction, sensed));
                self.memory.marks.entry(action.id).index = if is_done { 0 } else { picked };
                is_done
            }
            ActionKind::Attack(ref attack) => self.attack(action.id, attack, instruction),
            ActionKind::CombatAbility => self.use_pending_ability(action.id, instruction),
            ActionKind::Custom(ref custom) => self.run_custom_action(custom, sensed),
            _ => {
                self.remember(action, sensed);
                true
            }
        }
    }

    /// The actions that change the NPC's memory.
    fn remember(&mut self, action: &'a Action, sensed: Sensed) {
        let tree = self.tree;
        match action.kind {
            ActionKind::Nothing => {}
            ActionKind::Log(ref message) => {
                tracing::debug!("{}: {message:?}", self.role.name);
                self.note(|_| message);
            }
            ActionKind::State { state, clear_state, clear_body_motion, clear_head_motion } => {
                if self.is_state_evaluator_on() {
                    return self.note(|_| "nothing, since the state evaluator is on");
                }
                self.memory.set_state(tree, state, clear_state);
                if let Some(transition) = &mut self.memory.transition {
                    (transition.keeps_body_motion, transition.keeps_head_motion) =
                        (!clear_body_motion, !clear_head_motion);
                }
                self.note(|_| tree.state_name(state.main, Some(state.sub)));
                self.wake();
            }
            ActionKind::LocalState { copy, state } => {
                if std::mem::replace(&mut self.memory.local_states[copy], state) != state {
                    self.wake();
                }
                self.note(|_| format!(".{}", tree.sub_states.get(state)));
            }
            ActionKind::ResetInstructions(ref names) => {
                self.memory.extras().pending_resets.push(names.clone());
                self.wake();
            }
            ActionKind::ToggleStateEvaluator(is_on) => self.memory.extras().is_state_evaluator_off = !is_on,
            ActionKind::SetFlag { flag, value } => {
                if std::mem::replace(&mut self.memory.flags[usize::from(flag)], value) != value {
                    self.wake();
                }
                self.note(|_| format!("{} = {value}", tree.flags.get(flag)));
            }
            ActionKind::TimerStart { timer, .. }
            | ActionKind::TimerModify { timer, .. }
            | ActionKind::TimerRestart(timer)
            | ActionKind::TimerStop(timer)
            | ActionKind::TimerPause(timer)
            | ActionKind::TimerContinue(timer) => self.change_timer(timer, &action.kind),
            ActionKind::SetAlarm { alarm, duration } => {
                let second = (duration[1] > 0.0).then(|| self.game_second() + draw(self.rng, duration) as i64);
                self.set_alarm(alarm, second);
            }
            ActionKind::SetMarkedTarget(slot) => self.memory.set_slot(Some(slot), sensed.entity()),
            ActionKind::LockOnInteractionTarget(slot) => {
                self.memory.set_slot(Some(slot), self.current_player.map(|player| player.entity));
            }
            ActionKind::ReleaseTarget(slot) => self.memory.set_slot(Some(slot), None),
            ActionKind::StorePosition(slot) => self.memory.positions[usize::from(slot)] = sensed.position(),
            ActionKind::SetLeashPosition { to_target } => {
                let of_target = sensed.entity().and_then(|target| self.world.get::<Transform>(target).copied());
                let place = if to_target { of_target.unwrap_or(self.place) } else { self.place };
                if self.leash_point().distance(place.position) >= MIN_LEASH_MOVE
                    && let Some(mut npc) = self.world.get_mut::<Npc>(self.entity)
                {
                    npc.set_leash(&place);
                }
            }
            ActionKind::OverrideAttitude { attitude, duration } => {
                let (Some(other), now) = (sensed.entity(), self.memory.now) else { return };
                let overrides = &mut self.memory.extras().attitude_overrides;
                overrides.retain(|&(own, _, end)| own != other && end > now);
                if overrides.len() >= MAX_ATTITUDE_OVERRIDES {
                    overrides.remove(0);
                }
                overrides.push((other, attitude, now + duration));
            }
            ActionKind::AddToHostileTargetMemory => {
                if let Some(other) = sensed.creature() {
                    self.remember_for_combat(other, hylith_npc_assets::Attitude::Hostile);
                }
            }
            ActionKind::ResetBlockSensors(ref sets) => self.memory.extras().found_blocks.retain(|found| {
                found.ray.is_some()
                    || !sets.is_empty() && !sets.iter().any(|set| set.eq_ignore_ascii_case(&found.set.name))
            }),
            ActionKind::ResetSearchRays(ref names) => self.memory.extras().found_blocks.retain(|found| {
                found.ray.as_ref().is_none_or(|ray| !names.is_empty() && !names.iter().any(|name| **name == **ray))
            }),
            ActionKind::SetBlockToPlace(ref block) => self.memory.extras().block_to_place = Some(block.clone()),
            ActionKind::OverrideAltitude(range) => self.altitude_override = Some(range),
            ActionKind::IgnoreForAvoidance(slot) => self.unavoided_slot = Some(slot),
            ActionKind::RecomputePath => self.memory.navigator.drop_path(),
            ActionKind::ResetPath => self.memory.extras().patrol_path.clear(),
            ActionKind::MakePath(ref legs) => self.make_path(legs),
            ActionKind::DelayDespawn(seconds) => self.memory.extras().no_despawn_until = self.memory.now + seconds,
            _ => self.act(action, sensed),
        }
    }

    /// The actions that change the world.
    fn act(&mut self, action: &'a Action, sensed: Sensed) {
        use ActionKind::*;
        match &action.kind {
            Beacon { .. } | FlockBeacon { .. } | Notify { .. } => self.send(&action.kind, sensed),
            JoinFlock { .. } | LeaveFlock | FlockState(_) | FlockTarget { .. } => {
                self.act_on_flock(&action.kind, sensed)
            }
            Inventory(_) | PickUpItem(_) | DropItem(_) | SetStat { .. } | ApplyEntityEffect { .. } | PlaceBlock => {
                self.act_on_belongings(action, sensed);
            }
            Spawn(_)
            | TriggerSpawnBeacon { .. }
            | TriggerSpawners { .. }
            | Role(_)
            | Despawn { .. }
            | Remove { .. }
            | Die => {
                self.act_on_life(&action.kind, sensed);
            }
            _ => self.act_on_looks(&action.kind, sensed),
        }
    }

    /// Only `TimerStart` does anything to a timer that was never started, and it does nothing to any other.
    fn change_timer(&mut self, name: Name, action: &ActionKind) {
        let timer = &mut self.memory.timers[usize::from(name)];
        let (before, was_started) = (timer.state, timer.rate > 0.0);
        match *action {
            ActionKind::TimerStart { start, restart, rate, repeating, .. } if !was_started => {
                let value = draw(self.rng, start);
                *timer = Timer { state: TimerState::Running, value, rate, restart, is_repeating: repeating };
            }
            _ if !was_started => {}
            ActionKind::TimerRestart(_) => {
                (timer.state, timer.value) = (TimerState::Running, draw(self.rng, timer.restart))
            }
            ActionKind::TimerStop(_) => timer.state = TimerState::Stopped,
            ActionKind::TimerPause(_) if before == TimerState::Running => timer.state = TimerState::Paused,
            ActionKind::TimerContinue(_) if before == TimerState::Paused => timer.state = TimerState::Running,
            ActionKind::TimerModify { set_value, add_value, max_value, rate, .. } => {
                timer.value = if set_value > 0.0 { set_value } else { timer.value } + add_value;
                if max_value > 0.0 {
                    timer.value = timer.value.min(max_value);
                }
                if rate > 0.0 {
                    timer.rate = rate;
                }
                self.pause = 0.0;
            }
            _ => {}
        }
        let Timer { state, value, .. } = *timer;
        if state != before {
            self.wake();
        }
        self.note(|own| format!("{} is {state:?} at {value:.2}", own.tree.timers.get(name)));
    }
}
