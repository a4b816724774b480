//! Messages, events and flocks, and the types that plugins supply.

use bevy_ecs::prelude::*;
use hylith_npc_assets::tree::{ActionKind, Custom, Message, Name, SearchType};

use super::{Sensed, Thinker};
use crate::memory::Mail;
use crate::spatial::Creature;
use crate::{BehaviourCall, Mind, Target, flock};

impl Thinker<'_> {
    pub(super) fn sense_message(
        &mut self,
        message: Name,
        range: f64,
        slot: Option<Name>,
        consume: bool,
    ) -> Option<Sensed> {
        let (now, mailbox) = (self.memory.now, &mut self.memory.mailboxes[usize::from(message)]);
        mailbox.take_if(|mail| mail.expires_at < now);
        let mail = if consume { mailbox.take() } else { *mailbox };
        let carried = mail.and_then(|mail| self.index.get(mail.carried));
        let accepted = carried.filter(|carried| self.distance_to(carried.position) <= range);
        self.check(accepted.is_some(), |own| {
            let actual = carried.map_or("no message".into(), |carried| format!("one about {}", own.describe(carried)));
            (format!("{} about someone within {range}", own.tree.messages.get(message)), actual)
        });
        self.memory.set_slot(slot, Some(accepted?.entity));
        accepted.map(Sensed::Creature)
    }

    pub(super) fn sense_event(&mut self, listener: usize, search: SearchType, slot: Option<Name>) -> Option<Sensed> {
        let (now, range, feet) = (self.memory.now, self.tree.listeners[listener].range, self.place.position);
        self.note_range(feet, range);
        let by_players: &[bool] = match search {
            SearchType::PlayerOnly => &[true],
            SearchType::PlayerFirst => &[true, false],
            SearchType::NpcFirst => &[false, true],
            SearchType::NpcOnly => &[false],
        };
        let event = self.memory.extras.as_mut().and_then(|extras| {
            extras.events.retain(|event| event.expires_at >= now);
            let position = by_players.iter().find_map(|&is_by_player| {
                extras.events.iter().position(|event| {
                    event.listener == listener
                        && event.is_by_player == is_by_player
                        && event.position.distance(feet) <= range
                })
            });
            Some(extras.events.swap_remove(position?))
        });
        let causer = event.and_then(|event| self.index.get(event.causer));
        self.check(causer.is_some(), |own| {
            (
                format!("such an event within {range}"),
                causer.map_or("none".into(), |causer| format!("one by {}", own.describe(causer))),
            )
        });
        self.memory.set_slot(slot, Some(causer?.entity));
        causer.map(Sensed::Creature)
    }

    /// The entity that a message would carry.
    fn carried_by(&self, message: &Message) -> Option<Entity> {
        message.send_target_slot.map_or(Some(self.entity), |slot| self.memory.slot(slot))
    }

    fn addressee(&self, slot: Option<Name>, sensed: Sensed) -> Option<Creature> {
        slot.map_or(sensed.creature(), |slot| self.target_in(slot)).filter(|creature| creature.role.is_some())
    }

    pub(super) fn can_send(&self, action: &ActionKind, sensed: Sensed) -> bool {
        match action {
            ActionKind::Beacon { message, .. } => self.carried_by(message).is_some(),
            ActionKind::FlockBeacon { message, .. } => {
                self.carried_by(message).is_some() && flock::flock_of(self.world, self.entity).is_some()
            }
            ActionKind::Notify { use_target_slot, .. } => self.addressee(*use_target_slot, sensed).is_some(),
            _ => false,
        }
    }

    pub(super) fn send(&mut self, action: &ActionKind, sensed: Sensed) {
        let mut recipients = Vec::new();
        let message = match *action {
            ActionKind::Beacon { ref message, ref groups, range, send_count } => {
                self.index.for_npcs_within(self.place.position, range, |other| {
                    if other.entity != self.entity && groups.has(other.role, self.role.index) {
                        recipients.push(other.entity);
                    }
                });
                if let Some(count) = send_count {
                    self.rng.shuffle(&mut recipients);
                    recipients.truncate(count);
                }
                message
            }
            ActionKind::FlockBeacon { ref message, send_to_self, send_to_leader_only } => {
                let Some(flock) = flock::flock_of(self.world, self.entity) else { return };
                recipients.extend(if send_to_leader_only { flock.leader.as_slice() } else { &flock.members });
                recipients.retain(|&member| send_to_self || member != self.entity);
                message
            }
            ActionKind::Notify { ref message, use_target_slot } => {
                recipients.extend(self.addressee(use_target_slot, sensed).map(|other| other.entity));
                message
            }
            _ => return,
        };
        let Some(carried) = self.carried_by(message) else { return };
        self.note(|_| format!("{} to {}", message.name, recipients.len()));
        for recipient in recipients {
            if recipient != self.entity {
                if let Some(mut mind) = self.world.get_mut::<Mind>(recipient) {
                    mind.send(&message.name, carried, message.expiration_time);
                }
            } else if let Some(mailbox) = self.tree.messages.find(&message.name) {
                let expires_at = self.memory.now + message.expiration_time;
                self.memory.mailboxes[usize::from(mailbox)] = Some(Mail { carried, expires_at });
            }
        }
    }

    pub(super) fn act_on_flock(&mut self, action: &ActionKind, sensed: Sensed) {
        let npc = self.entity;
        match action {
            ActionKind::JoinFlock { force } => {
                if let Some(other) = sensed.entity() {
                    self.with_world(|world| flock::bring_together(world, npc, other, *force));
                }
            }
            ActionKind::LeaveFlock => self.with_world(|world| flock::leave(world, npc)),
            ActionKind::FlockState(state) => self.with_flock_mates(|mind| mind.set_state(state, None)),
            ActionKind::FlockTarget { slot, clear } => {
                let target = if *clear { None } else { sensed.entity() };
                self.memory.set_slot(self.tree.target_slots.find(slot), target);
                self.with_flock_mates(|mind| mind.set_target(slot, target));
            }
            _ => {}
        }
    }

    fn with_flock_mates(&mut self, change: impl Fn(&mut Mind)) {
        let members = flock::flock_of(self.world, self.entity).map(|flock| flock.members.clone()).unwrap_or_default();
        for member in members.into_iter().filter(|&member| member != self.entity) {
            if let Some(mut mind) = self.world.get_mut::<Mind>(member) {
                change(&mut mind);
            }
        }
    }

    /// Calls a plugin's handler, if it has registered one. One that panics is reported once, and counts as missing.
    pub(super) fn call_plugin<T>(
        &mut self,
        custom: &Custom,
        sensed: Sensed,
        handler: Option<&crate::types::Handler<T>>,
    ) -> Option<T> {
        let Some(handler) = handler else {
            self.note(|_| "no plugin supplies this type");
            return None;
        };
        let target = sensed.position().map(|position| Target { entity: sensed.entity(), position });
        let player = self.current_player.map(|player| player.entity);
        let call = BehaviourCall { npc: self.entity, keys: &custom.keys, target, player, seconds: self.seconds };
        let outcome = self.with_world(|world| hylith_ecs::contain(|| handler(world, &call)));
        outcome
            .map_err(|cause| self.types.report_once(format!("A plugin's `{}` has failed: {cause}", custom.type_name)))
            .ok()
    }

    pub(super) fn run_custom_sensor(&mut self, custom: &Custom) -> Option<Sensed> {
        let found = self.call_plugin(custom, Sensed::Nothing, self.types.sensor(&custom.type_name))??;
        Some(match found.target {
            None => Sensed::Nothing,
            Some(Target { entity, position }) => {
                entity.and_then(|entity| self.index.get(entity)).map_or(Sensed::Position(position), Sensed::Creature)
            }
        })
    }

    pub(super) fn run_custom_filter(&mut self, custom: &Custom, other: Creature) -> bool {
        self.call_plugin(custom, Sensed::Creature(other), self.types.filter(&custom.type_name)).unwrap_or(false)
    }

    pub(super) fn run_custom_action(&mut self, custom: &Custom, sensed: Sensed) -> bool {
        self.call_plugin(custom, sensed, self.types.action(&custom.type_name)).unwrap_or(true)
    }
}
