//! An NPC's role, and what other code may read and set of its memory.

use std::sync::Arc;

use bevy_ecs::prelude::*;
use hylith_npc_assets::Role;

use crate::memory::{Mail, Memory};
use crate::trace::Trace;

/// An NPC's role, state and targets. One whose role is missing has none. It is not saved.
#[derive(Component, Debug)]
pub struct Mind {
    role: Arc<Role>,
    pub(crate) memory: Box<Memory>,
    pub(crate) schedule: Schedule,
    /// It is there only while someone watches.
    pub(crate) trace: Option<Box<Trace>>,
}

/// When an NPC thinks next.
#[derive(Clone, Copy, Debug, Default)]
pub(crate) struct Schedule {
    /// The seconds since it last thought.
    pub(crate) waited: f64,
    /// It thinks once that many have passed.
    pub(crate) pause: f64,
    /// How far it is from the players, from 0 for near. In a world without any there is none, and it thinks in each tick.
    pub(crate) band: Option<u8>,
    /// The seconds until that distance is measured again.
    pub(crate) band_age: f64,
    pub(crate) has_thought: bool,
}

/// Switches an NPC's own behaviour off, so that a plugin can steer its [`Body`](crate::Body).
#[derive(Component, Clone, Copy, Debug, Default)]
pub struct Scripted;

impl Mind {
    /// It runs no instructions for its first `lock_seconds`.
    pub(crate) fn new(role: Arc<Role>, lock_seconds: f64) -> Self {
        let memory = Box::new(Memory { locked_until: lock_seconds, ..Memory::new(role.tree()) });
        Self { role, memory, schedule: Schedule::default(), trace: None }
    }

    /// Goes on under the reloaded form of its role.
    pub(crate) fn reload(&mut self, role: Arc<Role>) {
        *self.memory = std::mem::take(&mut *self.memory).carry_over(self.role.tree(), role.tree());
        (self.role, self.schedule.has_thought, self.trace) = (role, false, None);
        self.wake();
    }

    /// Its role.
    pub fn role(&self) -> &Arc<Role> {
        &self.role
    }

    /// Its state, such as `Idle`.
    pub fn state(&self) -> &str {
        self.role.tree().states.get(self.memory.state.main)
    }

    /// Its sub-state, unless that is the role's default one.
    pub fn sub_state(&self) -> Option<&str> {
        let sub = self.memory.state.sub;
        (sub != 0).then(|| self.role.tree().sub_states.get(sub))
    }

    /// Puts it in a state, which may also be written as `Main.Sub`. One that its role does not have is ignored.
    pub fn set_state(&mut self, state: &str, sub_state: Option<&str>) {
        let (main, sub) = state.split_once('.').map_or((state, sub_state), |(main, sub)| (main, Some(sub)));
        if let Some(state) = self.role.tree().find_state(main, sub) {
            self.memory.set_state(self.role.tree(), state, true);
            self.wake();
        }
    }

    /// Whether its state is one of its role's `BusyStates`, in which no rule despawns it and no player can use it.
    pub fn is_busy(&self) -> bool {
        self.role.tree().busy_states.iter().any(|busy| busy.matches(self.memory.state))
    }

    /// The entity in a target slot.
    pub fn target(&self, slot: &str) -> Option<Entity> {
        self.memory.slot(self.role.tree().target_slots.find(slot)?)
    }

    /// Fills or empties a target slot, if its role names that slot. The slot is emptied again unless the entity is a
    /// living NPC, or a player whom NPCs can notice.
    pub fn set_target(&mut self, slot: &str, target: Option<Entity>) {
        self.memory.set_slot(self.role.tree().target_slots.find(slot), target);
        self.wake();
    }

    /// Whether a flag is set.
    pub fn flag(&self, name: &str) -> bool {
        self.role.tree().flags.find(name).is_some_and(|flag| self.memory.flags.get(usize::from(flag)) == Some(&true))
    }

    /// Sets a flag, if its role names that flag.
    pub fn set_flag(&mut self, name: &str, value: bool) {
        if let Some(own) = self.role.tree().flags.find(name).and_then(|at| self.memory.flags.get_mut(usize::from(at))) {
            *own = value;
            self.wake();
        }
    }

    /// Posts a message that carries an entity, and lasts for `seconds`. It is dropped unless the role has a `Beacon`
    /// sensor for it.
    pub fn send(&mut self, message: &str, carried: Entity, seconds: f64) {
        let (mailbox, expires_at) = (self.role.tree().messages.find(message), self.now() + seconds);
        if let Some(own) = mailbox.and_then(|at| self.memory.mailboxes.get_mut(usize::from(at))) {
            *own = Some(Mail { carried, expires_at });
            self.wake();
        }
    }

    /// The time on its own clock.
    pub(crate) fn now(&self) -> f64 {
        self.memory.now + self.schedule.waited
    }

    /// Has it think in the next tick, however far it is from the players.
    pub(crate) fn wake(&mut self) {
        self.schedule.pause = 0.0;
    }
}
