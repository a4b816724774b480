//! An entity's cooldowns. Times are those of the engine's clock, so nothing has to count down.

use hylith_content::Root;
use hylith_protocol::packets::{GameMode, InteractionCooldown, InteractionType};

/// The cooldown of a root that has none of its own.
const DEFAULT_SECONDS: f32 = 0.35;
/// A chain may start this much early, since it can start only in a tick. The next cooldown still counts from the end
/// of this one, so the slack does not add up.
const SLACK: f64 = 1.0 / 60.0;
/// The most cooldowns that one entity keeps. Beyond that, those that have run out are forgotten.
const MAX_KEPT: usize = 32;

#[derive(Default)]
pub(crate) struct Cooldowns(Vec<Cooldown>);

struct Cooldown {
    id: String,
    seconds: f64,
    ends_at: f64,
    /// The seconds that each charge takes to return, by the number in hand. Without any, charges do not matter.
    charge_times: Vec<f32>,
    charges: usize,
    /// When the charge that is on its way began to return.
    refilling_since: f64,
}

/// The cooldown that a root has for a game mode and a type of chain, with its id filled in.
pub(crate) fn of_root(root: &Root, mode: GameMode, kind: InteractionType) -> InteractionCooldown {
    use InteractionType::*;
    let mut cooldown = stated(root, mode).cloned().unwrap_or_else(|| {
        let is_free = matches!(kind, CollisionEnter | CollisionLeave | OnBreak | OnBreakImpact | GameModeSwap)
            || matches!(kind, ProjectileSpawn | ProjectileHit | ProjectileMiss | ProjectileBounce)
            || matches!(kind, EntityStatEffect | Pickup);
        InteractionCooldown { cooldown: if is_free { 0.0 } else { DEFAULT_SECONDS }, ..Default::default() }
    });
    cooldown.cooldown_id.get_or_insert_with(|| root.id.clone());
    cooldown
}

fn stated(root: &Root, mode: GameMode) -> Option<&InteractionCooldown> {
    let of_mode = root.sent.settings.iter().flatten().find(|(own, _)| *own == mode);
    of_mode.and_then(|(_, settings)| settings.cooldown.as_ref()).or(root.sent.cooldown.as_ref())
}

impl Cooldowns {
    /// Whether a root's cooldown has time left at `moment`.
    pub(super) fn has_time_left(&self, root: &Root, mode: GameMode, moment: f64) -> bool {
        let id = stated(root, mode).and_then(|own| own.cooldown_id.as_ref()).unwrap_or(&root.id);
        self.0.iter().any(|own| own.id == *id && own.seconds > 0.0 && own.ends_at > moment + SLACK)
    }

    /// Whether the cooldown with an id would hold a chain back.
    pub(crate) fn is_holding_back(&mut self, id: &str, now: f64) -> bool {
        self.get(id, now).is_some_and(|cooldown| {
            cooldown.seconds > 0.0 && (cooldown.ends_at > now + SLACK || cooldown.lacks_a_charge())
        })
    }

    /// When the cooldown with an id last ran out, or will.
    pub(super) fn end_of(&mut self, id: &str, now: f64) -> Option<f64> {
        self.get(id, now).map(|cooldown| cooldown.ends_at)
    }

    /// The full time and the charge times of a cooldown that is live.
    pub(crate) fn settings_of(&mut self, id: &str, now: f64) -> Option<(f32, Vec<f32>)> {
        self.get(id, now).map(|cooldown| (cooldown.seconds as f32, cooldown.charge_times.clone()))
    }

    /// Restarts the time from `from`, and takes a charge.
    pub(crate) fn trigger(&mut self, settings: &InteractionCooldown, from: f64) {
        let Some(cooldown) = self.restart(settings, from) else { return };
        if cooldown.charges == cooldown.charge_times.len() || settings.interrupt_recharge {
            cooldown.refilling_since = from;
        }
        cooldown.charges = cooldown.charges.saturating_sub(1);
    }

    /// Restarts the time from `from`, and fills the charges.
    pub(crate) fn reset(&mut self, settings: &InteractionCooldown, from: f64) {
        if let Some(cooldown) = self.restart(settings, from) {
            cooldown.charges = cooldown.charge_times.len();
        }
    }

    /// Adds to the time that is left, to the charges in hand, and to the progress of the next charge.
    pub(crate) fn increment(
        &mut self,
        id: &str,
        now: f64,
        (seconds, charges, progress): (f32, i32, f32),
        interrupts: bool,
    ) {
        let Some(cooldown) = self.get(id, now) else { return };
        cooldown.ends_at = now + ((cooldown.ends_at - now).max(0.0) + f64::from(seconds)).clamp(0.0, cooldown.seconds);
        cooldown.charges = cooldown.charges.saturating_add_signed(charges as isize).min(cooldown.charge_times.len());
        cooldown.refilling_since = if interrupts { now } else { cooldown.refilling_since - f64::from(progress) };
    }

    fn restart(&mut self, settings: &InteractionCooldown, from: f64) -> Option<&mut Cooldown> {
        let (id, seconds) = (settings.cooldown_id.as_deref()?, f64::from(settings.cooldown).max(0.0));
        let charge_times = settings.charge_times.as_deref().unwrap_or_default();
        if self.get(id, from).is_none() {
            if self.0.len() >= MAX_KEPT {
                self.0.retain(|other| other.ends_at > from || other.charges < other.charge_times.len());
            }
            let (id, charges) = (id.to_owned(), charge_times.len());
            self.0.push(Cooldown {
                id,
                seconds,
                ends_at: from,
                charge_times: Vec::new(),
                charges,
                refilling_since: from,
            });
        }
        let cooldown = self.0.iter_mut().find(|cooldown| cooldown.id == id)?;
        charge_times.clone_into(&mut cooldown.charge_times);
        cooldown.charges = cooldown.charges.min(charge_times.len());
        (cooldown.seconds, cooldown.ends_at) = (seconds, from + seconds);
        Some(cooldown)
    }

    /// A cooldown, with the charges that have returned by `now`.
    fn get(&mut self, id: &str, now: f64) -> Option<&mut Cooldown> {
        let cooldown = self.0.iter_mut().find(|cooldown| cooldown.id == id)?;
        while let Some(&seconds) = cooldown.charge_times.get(cooldown.charges)
            && cooldown.refilling_since + f64::from(seconds) <= now + SLACK
        {
            cooldown.refilling_since += f64::from(seconds);
            cooldown.charges += 1;
        }
        Some(cooldown)
    }
}

impl Cooldown {
    fn lacks_a_charge(&self) -> bool {
        self.charges == 0 && !self.charge_times.is_empty()
    }
}
