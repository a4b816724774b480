//! Tests sensors. Those that search for entities are in `nearby`, and those for blocks and paths in `blocks`.

use hylith_blocks::Light;
use hylith_combat::Health;
use hylith_npc_assets::ControllerKind;
use hylith_npc_assets::tree::*;
use hylith_voxel::BlockPos;
use hylith_world::GameClock;

use super::{Sensed, Thinker};
use crate::geometry::{contains, is_in_sector};
use crate::trace::Outcome;
use crate::{Npc, flock};

impl<'a> Thinker<'a> {
    /// What a sensor gives, if it matches.
    #[inline]
    pub(super) fn sense(&mut self, sensor: &'a Sensor) -> Option<Sensed> {
        // Most of the sensors in a thought are of this type, and fail.
        if let (SensorKind::State(state), None) = (&sensor.kind, &self.trace) {
            return state.matches(self.memory.state).then_some(Sensed::Nothing);
        }
        self.begin(sensor.id);
        let sensed = self.sense_target(sensor);
        self.end(Outcome::of_test(sensed.is_some()));
        sensed
    }

    /// The sensors that can give a target.
    fn sense_target(&mut self, sensor: &'a Sensor) -> Option<Sensed> {
        match sensor.kind {
            SensorKind::And { ref sensors, auto_unlock } => {
                let mut given = Some(Sensed::Nothing);
                for member in sensors {
                    given = given.zip(self.sense(member)).map(|(earlier, own)| first_given(earlier, own));
                    if given.is_none() {
                        break;
                    }
                }
                self.unlock_unless(given, auto_unlock)
            }
            SensorKind::Or { ref sensors, auto_unlock } => {
                // Every member is tested, for its side effects.
                let given = sensors.iter().filter_map(|member| self.sense(member)).reduce(first_given);
                self.unlock_unless(given, auto_unlock)
            }
            SensorKind::Not { ref sensor, use_target_slot, auto_unlock } => {
                let has_failed = self.sense(sensor).is_none();
                let target = use_target_slot.and_then(|slot| self.target_in(slot));
                self.unlock_unless(has_failed.then_some(target.map_or(Sensed::Nothing, Sensed::Creature)), auto_unlock)
            }
            SensorKind::AdjustPosition { ref sensor, ref offset } => {
                Some(Sensed::Position(self.sense(sensor)?.position()? + **offset))
            }
            SensorKind::Target { slot, range, auto_unlock, ref filters } => {
                let sensed = self.sense_slot(slot, range, filters);
                self.unlock_unless(sensed, auto_unlock.then_some(slot))
            }
            SensorKind::Nearby(ref nearby) => self.sense_nearby(nearby).map(Sensed::Creature),
            SensorKind::Own(ref filters) => {
                self.passes_all(filters, self.own()).then_some(Sensed::Position(self.place.position))
            }
            SensorKind::Beacon { message, range, slot, consume } => self.sense_message(message, range, slot, consume),
            SensorKind::Event { listener, search, slot } => self.sense_event(listener, search, slot),
            SensorKind::Damage { kinds, slot } => self.sense_damage(kinds, slot),
            SensorKind::InflictedDamage(_) | SensorKind::FlockCombatDamage { .. } | SensorKind::Kill { .. } => {
                let sensed = self.sense_fight(&sensor.kind);
                self.check(sensed.is_some(), |_| {
                    ("that to have happened since the last tick", yes_or_no(sensed.is_some()))
                });
                sensed
            }
            SensorKind::FlockLeader => {
                let leader = flock::flock_of(self.world, self.entity).and_then(|flock| self.index.get(flock.leader?));
                self.check(leader.is_some(), |own| {
                    ("a flock with a leader", leader.map_or("none".into(), |it| own.describe(it)))
                });
                leader.map(Sensed::Creature)
            }
            SensorKind::Leash { range } => {
                let point = self.leash_point();
                let distance = self.distance_to(point);
                self.note_range(point, range);
                let texts = |_: &Self| (format!("over {range} from its leash point"), format!("{distance:.1}"));
                self.check(distance > range, texts).then_some(Sensed::Position(point))
            }
            SensorKind::ReadPosition { slot, use_marked_target, range } => {
                let position = if use_marked_target {
                    self.target_in(slot).map(|target| target.position)
                } else {
                    self.memory.positions[usize::from(slot)]
                };
                let distance = position.map(|position| self.distance_to(position));
                let is_in_range = distance.is_some_and(|distance| contains(range, distance));
                let actual = || distance.map_or("none stored".into(), |distance| format!("{distance:.1}"));
                self.check(is_in_range, |_| (format!("a position from {} to {} away", range[0], range[1]), actual()));
                if is_in_range { position.map(Sensed::Position) } else { None }
            }
            SensorKind::Block(ref search) => self.sense_block(search),
            SensorKind::BlockType { ref sensor, ref blocks } => {
                let sensed = self.sense(sensor)?;
                self.has_block_in(BlockPos::containing(sensed.position()?), blocks).then_some(sensed)
            }
            SensorKind::SearchRay(ref ray) => self.sense_ray(ray),
            SensorKind::CanPlaceBlock(placement) => self.sense_placement(placement),
            SensorKind::DroppedItem(ref search) => self.sense_item(search),
            SensorKind::Path(ref search) => self.sense_path(sensor.id, search),
            SensorKind::CombatActionEvaluator { target_in_range, deviation } => {
                self.sense_combat_target(target_in_range, deviation)
            }
            SensorKind::Custom(ref custom) => self.run_custom_sensor(custom),
            _ => self.test(sensor).then_some(Sensed::Nothing),
        }
    }

    fn unlock_unless(&mut self, sensed: Option<Sensed>, slot: Option<Name>) -> Option<Sensed> {
        if sensed.is_none() {
            self.memory.set_slot(slot, None);
        }
        sensed
    }

    fn sense_slot(&mut self, slot: Name, range: f64, filters: &'a [Filter]) -> Option<Sensed> {
        let target = self.target_in(slot);
        let is_in_range = target.is_some_and(|target| self.distance_to(target.position) <= range);
        self.note_range(self.place.position, range);
        self.check(is_in_range, |own| {
            let within = if range.is_finite() { format!(" within {range}") } else { String::new() };
            (
                format!("{}{within}", own.tree.target_slots.get(slot)),
                target.map_or("an empty slot".into(), |it| own.describe(it)),
            )
        });
        target.filter(|&target| is_in_range && self.passes_all(filters, target)).map(Sensed::Creature)
    }

    /// The sensors that test what the NPC remembers, and give no target.
    fn test(&mut self, sensor: &'a Sensor) -> bool {
        let (tree, state) = (self.tree, self.memory.state);
        match sensor.kind {
            SensorKind::Constant(holds) => holds,
            SensorKind::State(wanted) => self.check(wanted.matches(state), |_| {
                (tree.state_name(wanted.main, wanted.sub), tree.state_name(state.main, Some(state.sub)))
            }),
            SensorKind::LocalState { copy, state: wanted } => {
                let actual = self.memory.local_states[copy];
                self.check(actual == wanted, |_| (tree.sub_states.get(wanted), tree.sub_states.get(actual)))
            }
            SensorKind::Flag { flag, set } => {
                let actual = self.memory.flags[usize::from(flag)];
                self.check(actual == set, |_| (format!("{} to be {set}", tree.flags.get(flag)), actual))
            }
            SensorKind::Timer { timer, state, remaining } => {
                let own = self.memory.timers[usize::from(timer)];
                self.check(state.is_none_or(|state| state == own.state) && contains(remaining, own.value), |_| {
                    let state = state.map(|state| format!(" {state:?}")).unwrap_or_default();
                    let wanted =
                        format!("{}{state}, from {} to {}", tree.timers.get(timer), remaining[0], remaining[1]);
                    (wanted, format!("{:?} at {:.2}", own.state, own.value))
                })
            }
            SensorKind::Alarm { alarm, state, clear } => {
                let actual = self.alarm_state(alarm);
                if clear && actual == AlarmState::Passed && state == actual {
                    self.set_alarm(alarm, None);
                }
                self.check(actual == state, |_| {
                    (format!("{} {state:?}", tree.alarms.get(alarm)), format!("{actual:?}"))
                })
            }
            SensorKind::Random { true_duration, false_duration } => {
                let mut mark = self.memory.lasting_marks.get(sensor.id);
                if mark.time.is_none_or(|end| self.is_due(end)) {
                    mark.has_run = if mark.time.is_some() { !mark.has_run } else { self.rng.bool() };
                    let end = self.deadline(if mark.has_run { true_duration } else { false_duration });
                    let own = self.memory.lasting_marks.entry(sensor.id);
                    (own.has_run, own.time) = (mark.has_run, Some(end));
                }
                mark.has_run
            }
            SensorKind::Nav { ref states, throttle_duration, target_delta } => {
                self.test_navigation(states, throttle_duration, target_delta)
            }
            SensorKind::IsBackingAway => self.memory.is_backing_away,
            SensorKind::IsBusy => tree.busy_states.iter().any(|busy| busy.matches(state)),
            SensorKind::Animation { slot, ref animation } => {
                let playing = self.memory.animations[slot as usize].clone();
                self.check(playing.as_deref() == Some(animation), |_| {
                    (animation, playing.clone().unwrap_or("none".into()))
                })
            }
            SensorKind::HasHostileTargetMemory => {
                self.memory.combat.as_ref().is_some_and(|combat| combat.knows_hostiles())
            }
            SensorKind::CanInteract { .. } | SensorKind::HasInteracted | SensorKind::InteractionContext(_) => {
                self.test_current_player(&sensor.kind)
            }
            _ => self.test_surroundings(&sensor.kind),
        }
    }

    /// The sensors that test the NPC's body and the world round it, and give no target.
    fn test_surroundings(&mut self, sensor: &'a SensorKind) -> bool {
        let is_obstructed = self.body.is_some_and(|body| body.is_obstructed);
        let controller = self.mover().map(|mover| mover.controller.kind());
        let is_on_ground = controller == Some(ControllerKind::Walk) && self.body.is_some_and(|body| body.is_held);
        match *sensor {
            SensorKind::Count(ref count) => self.test_count(count),
            SensorKind::Time(ref window) => {
                let second = self.world.resource::<GameClock>().second_of_day();
                let [from, to] = window.hours.unwrap_or([0.0, 24.0]);
                self.check(window.has_time(second), |_| {
                    (format!("hour {from} to {to}"), format!("{:.2}", window.hour(second)))
                })
            }
            SensorKind::Age(range) => {
                let born = self.world.get::<Npc>(self.entity).and_then(Npc::spawned_at);
                let age = born.map_or(0.0, |born| (self.game_second() - born.as_second()) as f64);
                self.check(contains(range, age), |_| (format!("{} to {} game seconds", range[0], range[1]), age))
            }
            SensorKind::Weather(ref patterns) => {
                let weather = hylith_play::weather_at(self.world, BlockPos::containing(self.place.position));
                let name = weather.map_or("unknown", |weather| &self.content.weather(weather).name);
                self.check(weather.is_some() && patterns.matches(name), |_| (patterns, name))
            }
            SensorKind::Light(ref ranges) => {
                let light =
                    self.world.get_resource::<Light>().and_then(|light| light.get(BlockPos::containing(self.eye())));
                let Some(light) = light else {
                    return self.check(false, |_| ("light that is known", "not computed here"));
                };
                let (levels, sun) = (
                    [light.sky(), light.red(), light.green(), light.blue()],
                    self.world.resource::<GameClock>().sunlight(),
                );
                ranges.iter().all(|range| {
                    let (level, [min, max]) = (range.kind.level(levels, sun), range.levels());
                    self.check(range.contains(level), |_| (format!("{:?} of level {min} to {max}", range.kind), level))
                })
            }
            SensorKind::MotionController(wanted) => {
                let name = |kind: Option<ControllerKind>| kind.map_or("a plugin's".into(), |kind| format!("{kind:?}"));
                self.check(wanted.is_some() && wanted == controller, |_| (name(wanted), name(controller)))
            }
            SensorKind::Blocked => self.check(is_obstructed, |_| ("blocked", is_obstructed)),
            SensorKind::Eval(ref eval) => {
                let health =
                    self.world.get::<Health>(self.entity).map_or(1.0, |health| f64::from(health.value / health.max));
                let holds = eval.holds(health, is_obstructed).unwrap_or(false);
                self.check(holds, |_| {
                    (eval.text.as_str().unwrap_or_default(), format!("health {health:.2}, blocked {is_obstructed}"))
                })
            }
            SensorKind::OnGround => is_on_ground,
            SensorKind::InAir => !is_on_ground && !self.blocks().is_wet(self.place.position),
            SensorKind::InWater => self.blocks().is_wet(self.place.position),
            _ => false,
        }
    }

    fn test_current_player(&mut self, sensor: &'a SensorKind) -> bool {
        let Some(player) = self.current_player else { return false };
        match sensor {
            SensorKind::CanInteract { view_sector, attitudes } => {
                let attitude = self.attitude_to(player.entity, None);
                let is_ahead =
                    is_in_sector(player.position - self.place.position, self.place.look.yaw.into(), *view_sector);
                self.check(attitudes.contains(attitude), |_| (attitudes, format!("{attitude:?}")))
                    && self.check(is_ahead, |_| ("the player in its `ViewSector`", yes_or_no(is_ahead)))
            }
            SensorKind::InteractionContext(wanted) => {
                let mut contexts = self.memory.recent.iter().flat_map(|recent| &recent.contexts);
                contexts.any(|(user, context)| *user == player.entity && **context == **wanted)
            }
            _ => {
                let Some(extras) = &mut self.memory.extras else { return false };
                extras.used_by.extract_if(.., |user| *user == player.entity).count() > 0
            }
        }
    }

    fn sense_damage(&mut self, wanted: DamageKinds, slot: Option<Name>) -> Option<Sensed> {
        let Some(recent) = &self.memory.recent else {
            self.check(false, |_| ("damage since the last tick", "none"));
            return None;
        };
        let (taken, attacker) = (recent.damage, recent.attacker.map(|(attacker, _)| attacker));
        let attacker = if wanted.friendly { recent.friendly_attacker } else { attacker };
        if let Some(attacker) = attacker.and_then(|attacker| self.index.get(attacker))
            && (wanted.combat || wanted.friendly)
        {
            self.memory.set_slot(slot, Some(attacker.entity));
            self.note(|own| format!("by {}", own.describe(attacker)));
            return Some(Sensed::Creature(attacker));
        }
        let is_wanted = wanted.combat && taken.combat && !wanted.friendly
            || wanted.drowning && taken.drowning
            || wanted.environment && taken.environment
            || wanted.other && taken.other;
        self.check(is_wanted, |_| ("damage of its kinds", yes_or_no(is_wanted))).then_some(Sensed::Nothing)
    }

    fn sense_fight(&mut self, sensor: &SensorKind) -> Option<Sensed> {
        let recent = self.memory.recent.as_ref()?;
        let entity = match *sensor {
            SensorKind::InflictedDamage(DamageDealer::Own) => recent.victim,
            SensorKind::InflictedDamage(dealer) => {
                recent.flock_victims[usize::from(dealer == DamageDealer::FlockLeader)]
            }
            SensorKind::FlockCombatDamage { leader_only } => recent.flock_attackers[usize::from(leader_only)],
            SensorKind::Kill { slot } => {
                let (victim, position) = recent.kill?;
                // The slot of a dead entity has already been emptied.
                let is_other = slot.and_then(|slot| self.memory.slot(slot)).is_some_and(|target| target != victim);
                return (!is_other).then_some(Sensed::Position(position));
            }
            _ => None,
        };
        self.index.get(entity?).map(Sensed::Creature)
    }

    pub(super) fn game_second(&self) -> i64 {
        self.world.resource::<GameClock>().now.as_second()
    }

    fn alarm_state(&mut self, alarm: Name) -> AlarmState {
        let known = self.memory.extras().alarms.iter().find(|(own, _)| *own == alarm).map(|&(_, second)| second);
        let second = known.unwrap_or_else(|| {
            let stored = self.world.get::<Npc>(self.entity).and_then(|npc| npc.alarm(self.tree.alarms.get(alarm)));
            self.memory.extras().alarms.push((alarm, stored.map(|instant| instant.as_second())));
            stored.map(|instant| instant.as_second())
        });
        match second {
            None => AlarmState::Unset,
            Some(second) if self.game_second() <= second => AlarmState::Set,
            Some(_) => AlarmState::Passed,
        }
    }

    /// Sets an alarm to a second of game time, or unsets it.
    pub(super) fn set_alarm(&mut self, alarm: Name, second: Option<i64>) {
        self.memory.extras().alarms.retain(|(own, _)| *own != alarm);
        if let Some(mut npc) = self.world.get_mut::<Npc>(self.entity) {
            let instant = second.map(|second| jiff::Timestamp::from_second(second).unwrap_or(jiff::Timestamp::MAX));
            npc.set_alarm(self.tree.alarms.get(alarm), instant);
        }
    }
}

/// What the first of two sensors gives, unless it gives nothing.
fn first_given(first: Sensed, second: Sensed) -> Sensed {
    if matches!(first, Sensed::Nothing) { second } else { first }
}

pub(super) fn yes_or_no(holds: bool) -> &'static str {
    if holds { "yes" } else { "no" }
}
