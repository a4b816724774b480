//! What a hit does.

use glam::{DVec3, Vec3};
use hylith_packs::Value;

/// The damage and the push of one hit.
#[derive(Debug, Clone, Default, PartialEq)]
#[non_exhaustive]
pub struct Attack {
    /// The amount for each cause, such as `Physical`.
    pub damage: Vec<(String, f32)>,
    /// The share, from 0 to 1, by which each hit may be weaker or stronger.
    pub spread: f32,
    /// How it pushes the victim.
    pub knockback: Option<Knockback>,
}

/// The push of an [`Attack`].
#[derive(Debug, Clone, Copy, PartialEq)]
#[non_exhaustive]
pub struct Knockback {
    /// Which way it goes.
    pub push: Push,
    /// Its strength.
    pub force: f64,
    /// Its `Direction`, or else its `RelativeX`, `VelocityY` and `RelativeZ`.
    pub vector: DVec3,
    /// Whether it replaces the victim's velocity, instead of adding to it.
    pub replaces: bool,
    /// Whether the asset has a `VelocityConfig`. Without one, the level part is 25 times as strong.
    pub has_fading: bool,
}

/// The `Type` of a [`Knockback`].
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
#[non_exhaustive]
pub enum Push {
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

    /// The attack of the first object in or below `value` that has a `DamageCalculator.BaseDamage`. Interactions are
    /// not run, so what does not have that form is passed over in silence.
    pub fn find(value: &Value) -> Option<Self> {
        let members = value.as_object().unwrap_or_default().iter().map(|(_, member)| member);
        Self::read(value).or_else(|| members.chain(value.as_array().unwrap_or_default()).find_map(Self::find))
    }

    pub(crate) fn read(value: &Value) -> Option<Self> {
        let calculator = value.get("DamageCalculator")?;
        let causes = calculator.get("BaseDamage")?.as_object()?.iter();
        let damage: Vec<_> = causes
            .filter_map(|(cause, amount)| Some((cause.as_str()?.to_owned(), amount.as_f64()?.clamp(0.0, 1e9) as f32)))
            .collect();
        let spread = number(calculator, "RandomPercentageModifier").clamp(0.0, 1.0) as f32;
        let knockback = value.get("DamageEffects").and_then(|effects| effects.get("Knockback")).map(Knockback::read);
        (!damage.is_empty()).then_some(Self { damage, spread, knockback })
    }
}

impl Knockback {
    fn read(value: &Value) -> Self {
        let word = |key| value.get(key).and_then(Value::as_str).unwrap_or_default();
        let push = match word("Type") {
            "Force" => Push::Force,
            "Point" => Push::Point,
            _ => Push::Directional,
        };
        let vector = match value.get("Direction").filter(|_| push == Push::Force) {
            Some(direction) => ["X", "Y", "Z"].map(|axis| number(direction, axis)),
            None => ["RelativeX", "VelocityY", "RelativeZ"].map(|key| number(value, key)),
        };
        Self {
            push,
            force: number(value, "Force"),
            vector: vector.into(),
            replaces: word("VelocityType") == "Set",
            has_fading: value.get("VelocityConfig").is_some(),
        }
    }

    /// The velocity, in blocks a second, that it gives a victim who stands `away` from an attacker facing `yaw`.
    pub fn velocity(&self, away: DVec3, yaw: f32) -> Vec3 {
        let (away, turn) = (away.with_y(0.0).normalize_or_zero(), |v: DVec3| v.rotate_y(yaw.into()));
        let velocity = match self.push {
            Push::Force => turn(self.vector.normalize_or_zero()) * self.force,
            Push::Point => (away * self.force).with_y(self.vector.y),
            Push::Directional => ((turn(self.vector.with_y(0.0)) - away) * self.force).with_y(self.vector.y),
        };
        let level = if self.has_fading { 1.0 } else { 25.0 };
        (velocity * DVec3::new(level, 1.0, level)).as_vec3()
    }
}

fn number(object: &Value, key: &str) -> f64 {
    object.get(key).and_then(Value::as_f64).unwrap_or(0.0).clamp(-1e4, 1e4)
}
