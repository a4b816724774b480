//! What a hit does.

use glam::{DVec3, Vec3};
use hylith_packs::form::{Form, Keys, entries, number, open_object, string};
use hylith_protocol::packets::VelocityConfig;

use crate::interaction::velocity_config;
use crate::loader::variants;
use crate::plain_keys::PlainKeys;

/// The damage and the push of one hit.
#[derive(Debug, Clone, Default, PartialEq)]
#[non_exhaustive]
pub struct Attack {
    /// The amount for each cause, such as `Physical`.
    pub damage: Vec<(String, f32)>,
    /// The fraction, from 0 to 1, by which each hit may be weaker or stronger.
    pub spread: f32,
    /// How it pushes the victim.
    pub knockback: Option<Knockback>,
}

/// The push of an [`Attack`].
#[derive(Debug, Clone, Copy, PartialEq)]
#[non_exhaustive]
pub struct Knockback {
    /// Which way it goes.
    pub kind: KnockbackKind,
    /// Its strength.
    pub force: f64,
    /// Its `Direction`, or else its `RelativeX`, `VelocityY` and `RelativeZ`.
    pub vector: DVec3,
    /// Whether it replaces the victim's velocity, instead of adding to it.
    pub replaces: bool,
    /// How a client lets it fade. Without this, the horizontal part is 25 times as strong.
    pub fading: Option<VelocityConfig>,
}

/// An asset in `Entity/Damage`, such as `Physical`.
#[derive(Debug, Clone, Default, PartialEq)]
#[non_exhaustive]
pub struct DamageCause {
    /// The cause whose resistances count for this one too.
    pub inherits: Option<String>,
    /// Whether it wears weapons and armour.
    pub wears_gear: bool,
    /// Whether no resistance counts against it.
    pub bypasses_resistances: bool,
}

/// The `Type` of a [`Knockback`].
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
#[non_exhaustive]
pub enum KnockbackKind {
    /// Along the line from the victim to the attacker, so a negative force pushes away.
    Directional,
    /// Away from the attacker.
    Point,
    /// In a direction that turns with the attacker.
    Force,
}

impl Attack {
    /// An attack of one cause, which does not push.
    pub fn new(cause: &str, amount: f32) -> Self {
        Self { damage: vec![(cause.into(), amount)], ..Self::default() }
    }

    /// An object with a `DamageCalculator`. A mistake in it costs only that value.
    pub(crate) fn form() -> impl Form<Value = Self> {
        open_object(Self::decode).forgiving()
    }

    fn decode(keys: &mut Keys<'_>) -> Option<Self> {
        let (damage, spread) = keys.nested("DamageCalculator", "the damage", |keys| {
            let amount = number().then(|_, amount| Some(amount.clamp(0.0, 1e9) as f32));
            let damage = keys.or_default("BaseDamage", entries(amount), "the amount for each cause");
            (damage, bounded(keys, "RandomPercentageModifier", "how much a hit varies").clamp(0.0, 1.0) as f32)
        });
        let knockback = keys.nested("DamageEffects", "what else a hit does", |keys| {
            keys.optional("Knockback", Knockback::form(), "how it pushes the victim")
        });
        (!damage.is_empty()).then_some(Self { damage, spread, knockback })
    }
}

impl DamageCause {
    pub(super) fn decode(keys: &mut Keys<'_>) -> Self {
        Self {
            inherits: keys.text("Inherits"),
            wears_gear: keys.flag("DurabilityLoss", false),
            bypasses_resistances: keys.flag("BypassResistances", false),
        }
    }
}

impl Knockback {
    pub(crate) fn form() -> impl Form<Value = Self> {
        open_object(Self::decode)
    }

    fn decode(keys: &mut Keys<'_>) -> Option<Self> {
        let kinds = variants!(KnockbackKind: Directional Point Force).forgiving();
        let kind = keys.optional("Type", kinds, "which way it pushes").unwrap_or(KnockbackKind::Directional);
        let direction = open_object(|keys| Some(["X", "Y", "Z"].map(|axis| bounded(keys, axis, "a component"))));
        let direction = keys.optional("Direction", direction, "the direction of a `Force`");
        let relative = ["RelativeX", "VelocityY", "RelativeZ"].map(|key| bounded(keys, key, "a component"));
        let vector = if kind == KnockbackKind::Force { direction.unwrap_or(relative) } else { relative };
        Some(Self {
            kind,
            force: bounded(keys, "Force", "its strength"),
            vector: vector.into(),
            replaces: keys.or_default("VelocityType", string(), "`Set` replaces the velocity") == "Set",
            fading: velocity_config(keys),
        })
    }

    /// The velocity, in blocks a second, that it gives a victim who stands `away` from an attacker facing `yaw`.
    pub fn velocity(&self, away: DVec3, yaw: f32) -> Vec3 {
        let (away, rotate) = (away.with_y(0.0).normalize_or_zero(), |v: DVec3| v.rotate_y(yaw.into()));
        let velocity = match self.kind {
            KnockbackKind::Force => rotate(self.vector.normalize_or_zero()) * self.force,
            KnockbackKind::Point => (away * self.force).with_y(self.vector.y),
            KnockbackKind::Directional => ((rotate(self.vector.with_y(0.0)) - away) * self.force).with_y(self.vector.y),
        };
        let horizontal_factor = if self.fading.is_some() { 1.0 } else { 25.0 };
        (velocity * DVec3::new(horizontal_factor, 1.0, horizontal_factor)).as_vec3()
    }
}

/// A number that is 0 by default, clamped so that velocities stay finite.
fn bounded(keys: &mut Keys<'_>, key: &'static str, meaning: &str) -> f64 {
    keys.or(key, number(), 0.0, meaning).clamp(-1e4, 1e4)
}
